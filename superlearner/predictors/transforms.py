"""The smooth maps on either side of a model: a warp of each input, and a link to the output."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from superlearner.predictors.base import blocks, require, require_shape

LINKS = ("identity", "logistic", "power")


@dataclass(frozen=True, eq=False)
class Link:
    """shift + stretch * g(f), with f held between low and high. `power` is the inverse Box-Cox; 0 is exp.

    Past `low` and `high` it goes on in straight lines, with the slopes in `tails`.
    """

    kind: str = "identity"
    low: float = -1e150
    high: float = 1e150
    power: float = 0.0
    shift: float = 0.0
    stretch: float = 1.0
    tails: tuple[float, ...] = (0.0, 0.0)

    def apply(self, f: np.ndarray) -> np.ndarray:
        g = held = f.clip(self.low, self.high)
        if self.kind == "logistic":
            g = 0.5 + 0.5 * np.tanh(0.5 * held)
        elif self.kind == "power":
            g = np.exp(np.log1p(self.power * held) / self.power if self.power else held)
        if any(self.tails):
            g = g + (f - held) * np.where(f < held, *self.tails)
        return self.shift + self.stretch * g

    def check(self) -> None:
        require(self.kind in LINKS and self.low <= self.high and len(self.tails) == 2, "its link is unknown")
        require(min(self.power * self.low, self.power * self.high) > -1, "its link has no value at its limits")


LOGISTIC = Link("logistic", -30.0, 30.0)
PROBABILITY = Link("identity", 0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Warp:
    """For each input, a cubic through the given values and slopes at its knots, and straight beyond them."""

    knots: np.ndarray  # inputs x knots, rising
    values: np.ndarray
    slopes: np.ndarray

    def apply(self, X: np.ndarray, columns: list[int] | None = None) -> np.ndarray:
        chosen = np.arange(len(self.knots)) if columns is None else np.array(columns)
        warped, pieces = np.empty(X.shape), self._pieces.reshape(-1, 6)
        for rows in blocks(len(X), len(chosen), cells=1 << 13):
            x = X[rows]
            start, width, value, slope, square, cube = pieces.take(self._piece_of(x, chosen).T, axis=0).T
            along = x - start
            share = along / width
            warped[rows] = value + along * (slope + share * (square + share * cube))
        return warped

    def _piece_of(self, x: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """A binary search of every input at once. `searchsorted` is slower, since it mispredicts half its branches."""
        count = self.knots.shape[1]
        found, span = np.broadcast_to(chosen * count, x.shape), count
        while span > 1:
            half, span = span // 2, span - span // 2
            found = found + half * (self.knots.take(found + half) < x)
        return found + chosen + (self.knots.take(found) < x)  # each input has one piece more than knots

    @cached_property
    def _pieces(self) -> np.ndarray:
        """Inputs x pieces x 6: each piece's start, width and coefficients. The first and last are straight."""
        width, left, right = np.diff(self.knots), self.slopes[:, :-1], self.slopes[:, 1:]
        chord = np.diff(self.values) / width
        start, value, slope = (
            np.pad(each, ((0, 0), (1, 0)), "edge") for each in (self.knots, self.values, self.slopes)
        )
        bends = (np.pad(each, ((0, 0), (1, 1))) for each in (3 * chord - 2 * left - right, left + right - 2 * chord))
        return np.stack([start, np.pad(width, ((0, 0), (1, 1)), constant_values=np.inf), value, slope, *bends], axis=2)

    def check(self, n_features: int) -> None:
        require_shape(self.knots, n_features, None)
        require_shape(self.values, *self.knots.shape)
        require_shape(self.slopes, *self.knots.shape)
        rising = n_features > 0 and self.knots.shape[1] > 1 and bool((np.diff(self.knots) > 0).all())
        require(rising, "a warp's knots do not rise")
