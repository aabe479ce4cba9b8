"""An output that is a curve for each run. Its prediction is a blend of several representations."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from superlearner.emulator.outputs.number import Number, natural_limits
from superlearner.ensemble.fits import Limits
from superlearner.predictors import Representation, brackets, evenly_picked, require, require_shape
from superlearner.tables import Axis, RunCurves, gist
from superlearner.wording import number

OPEN = 1e300
ROUNDING = 1e-9  # of the curves' range


@dataclass(frozen=True, eq=False)
class Member:
    label: str
    weight: float
    representation: Representation


@dataclass(frozen=True, eq=False, kw_only=True)
class Curve(Number):
    axis: Axis
    bounds: np.ndarray  # 2 x points: the limits, which close in where every run has the same value
    direction: int = 0  # 1 if no run ever falls, and -1 if none ever rises
    members: tuple[Member, ...] = ()  # their targets follow one another
    tried: dict[str, float] = field(default_factory=dict)  # each representation's own R², by its label
    several = True

    @classmethod
    def of_runs(cls, name: str, curves: RunCurves, limits: Limits | None) -> Self:
        plain = Number.of(name, curves.values[np.isfinite(curves.values)], limits)
        return cls(**vars(plain), axis=curves.axis, bounds=np.empty(0)).learned_from(curves.values)

    def learned_from(self, observed: np.ndarray) -> Self:
        lowest, highest = np.fmin.reduce(observed), np.fmax.reduce(observed)
        least, most = np.fmin.reduce(lowest), np.fmax.reduce(highest)
        limits = self.limits
        if self.natural:
            top = natural_limits(observed[observed == most])[1]
            limits = 0.0 if least >= 0 else None, 0.0 if most <= 0 else top if least >= 0 else None
        ends = [[sign * OPEN if end is None else end] for sign, end in zip((-1, 1), limits, strict=True)]
        is_settled = (lowest == highest) & (np.isfinite(observed).sum(axis=0) > len(observed) / 2)
        # Runs that have all yet to start, or have all ended, say nothing of a setting that is earlier or later.
        is_settled[1:-1] &= ~np.roll(is_settled, 1)[1:-1] & ~np.roll(is_settled, -1)[1:-1]
        steps, slack = np.diff(observed), ROUNDING * (most - least)
        direction = int((steps > slack).any()) - int((steps < -slack).any())
        return replace(self, limits=limits, bounds=np.where(is_settled, lowest, ends), direction=direction)

    @cached_property
    def along(self) -> np.ndarray:
        """The axis, from 0 to 1."""
        return (self.axis.values - self.axis.values[0]) / np.ptp(self.axis.values)

    def thinned(self, most: int) -> Self:
        """The same curve at fewer of its points."""
        points = evenly_picked(len(self.axis), most)
        return replace(self, axis=replace(self.axis, values=self.axis.values[points]), bounds=self.bounds[:, points])

    def decode(self, predictions: list[np.ndarray]) -> np.ndarray:
        scores = np.column_stack([each.ravel() for each in predictions])
        parts = np.hsplit(scores, np.cumsum([len(each.representation) for each in self.members])[:-1])
        pairs = zip(self.members, parts, strict=True)
        blend = sum(each.weight * self.rebuilt(each.representation, part) for each, part in pairs)
        return np.reshape(blend, (*predictions[0].shape, -1))

    def rebuilt(self, representation: Representation, scores: np.ndarray) -> np.ndarray:
        return self.held(representation.curves(scores, self.along))

    def held(self, curves: np.ndarray) -> np.ndarray:
        """Within the bounds, and going one way only if every run does."""
        curves = curves.clip(*self.bounds)
        return (self._one_way(curves, -1) + self._one_way(curves, 1)) / 2 if self.direction else curves

    def _one_way(self, curves: np.ndarray, side: int) -> np.ndarray:
        """The nearest curves that keep to the direction, above these for a `side` of 1, and below for -1."""
        if not self.direction:
            return curves
        order = slice(None, None, side * self.direction)
        return side * np.maximum.accumulate(side * curves[..., order], axis=-1)[..., order]

    def gist(self, values: np.ndarray) -> np.ndarray:
        return gist(values)

    def interval(self, predicted: np.ndarray, reach: np.ndarray, of: str) -> tuple[np.ndarray, np.ndarray]:
        """A curve that never falls stays above every earlier lower bound."""
        lower, upper = (self._one_way((predicted + side * reach).clip(*self.bounds), -side) for side in (-1, 1))
        return lower, upper

    def columns(self, predicted: np.ndarray, settings: pd.DataFrame) -> dict[str, np.ndarray]:
        if self.axis.name not in settings:
            return {f"{self.name}_{text}": each for text, each in zip(self.axis.texts(), predicted.T, strict=True)}
        rows = np.arange(len(predicted))
        below, share = brackets(self.axis.values, self.axis.positions(settings[self.axis.name]))
        return {self.name: predicted[rows, below] * (1 - share) + predicted[rows, below + 1] * share}

    def extent(self, observed: np.ndarray) -> str:
        first, last = self.axis.texts(self.axis.values[[0, -1]])
        values = f"{number(np.nanmin(observed))} to {number(np.nanmax(observed))}"
        return f"{values}, at {len(self.axis):,} points from {first} to {last}"

    def ensembles_needed(self) -> int:
        return sum(len(each.representation) for each in self.members)

    def check(self) -> None:
        super().check()
        require_shape(self.axis.values, None)
        require_shape(self.bounds, 2, len(self.axis))
        require(len(self.axis) > 1 and bool((np.diff(self.axis.values) > 0).all()), "a curve's axis does not rise")
        for each in self.members:
            each.representation.check()
