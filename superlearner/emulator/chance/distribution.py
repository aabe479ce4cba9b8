"""The whole distribution of a noisy simulator's runs, on the scale on which the output's errors are measured."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from superlearner.emulator.chance.densities import FittedDensity
from superlearner.emulator.chance.quantiles import MIDDLE, stretched
from superlearner.emulator.neighbourhood import place
from superlearner.emulator.space import Space
from superlearner.predictors import Predictor, blocks, require, require_indices, require_shape
from superlearner.predictors.mixture import SCORES

SHOULDER, TAIL = 1.0, 1.6  # a normal score; and how much faster than a normal's a tail may go on from there
STRAY_SCORE = 2.3  # the least normal score that the furthest stray of all the runs can have, at any setting


@dataclass(frozen=True, eq=False)
class Part:
    """The distribution of all the runs, or of those in one state: a weighted mean of its members' quantiles."""

    span: tuple[float, ...]  # of the runs
    count: int  # of them
    members: tuple[FittedDensity, ...]  # none if they all gave one value
    stretch: float  # of the tails, so that held-out runs fall in them as often as they should
    losses: dict[str, float]  # by candidate, and for the "Blend": the mean quantile loss
    guide: Predictor | None = None  # of a state's own mean, which its runs lie around. Otherwise that is the output's
    stray: float = 0.0  # the furthest that a held-out run lay from its guide
    chance_share: float = 1.0  # of the runs' squared strays. The rest is the guide's own error
    mean: float = 0.0  # of the runs

    def means(self, features: np.ndarray) -> np.ndarray:
        return self.guide.predict(features) if self.guide else np.full(len(features), self.mean, like=features)

    def quantiles(self, features: np.ndarray, centres: np.ndarray) -> np.ndarray:
        found = np.full((len(features), len(SCORES)), self.span[0], like=features)
        if not self.members:
            return found
        centres = self.guide.predict(features) if self.guide else centres
        for rows in blocks(len(features), len(SCORES), cells=1 << 16):
            own = (each.weight * self.of_member(each, features[rows], centres[rows]) for each in self.members)
            found[rows] = sum(own)
        return self._reined_in(stretched(found, self.stretch))

    def of_member(self, member: FittedDensity, features: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """A faint, wide hump on a log scale would otherwise put a tail anywhere."""
        if self.stray:  # and a spread that grows towards a corner would grow without end
            reach = self.stray * np.maximum(np.abs(SCORES), 1) / STRAY_SCORE
            return member.quantiles(features, centres).clip(centres[:, None] - reach, centres[:, None] + reach)
        reach = 2 * np.ptp(self.span)
        low, high = np.minimum(centres, self.span[0]) - reach, np.maximum(centres, self.span[1]) + reach
        return member.quantiles(features, centres).clip(low[:, None], high[:, None])

    def _reined_in(self, quantiles: np.ndarray) -> np.ndarray:
        """A tail so thick that some run would have shown it may pass all the runs only as its shoulder suggests."""
        shown, side = np.abs(SCORES) <= ndtri(1 - 1 / self.count), (SCORES > 0).astype(int)
        centre, shoulders = quantiles[:, [MIDDLE]], quantiles[:, SCORES.searchsorted([-SHOULDER, SHOULDER])]
        reach = np.abs(shoulders - centre)[:, side] * TAIL * np.abs(SCORES) / SHOULDER
        low, high = np.minimum(self.span[0], centre - reach), np.maximum(self.span[1], centre + reach)
        excess = quantiles - quantiles.clip(low, high)
        # Further out, where no run could tell, it goes on as it was fitted.
        ends = np.flatnonzero(shown)[[0, -1]]
        return np.sort(quantiles - np.where(shown, excess, excess[:, ends[side]]))


@dataclass(frozen=True, eq=False)
class Distribution:
    columns: np.ndarray  # of the features that it sees
    parts: tuple[Part, ...]  # one; or one for each of two states
    rows: np.ndarray  # positions among the output's rows
    shares: np.ndarray  # for each of those: the share of its held-out distribution that lies below it
    shares_in_state: np.ndarray  # the same among the runs of its own state
    gives_mean: bool = False  # whether the states' means, combined, predict the output in place of its ensembles

    def means(self, space: Space, coded: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """Given the chance of the `upper` state."""
        features = place(space, coded)[:, self.columns]
        low, high = (each.means(features) for each in self.parts)
        return low + upper * (high - low)

    def quantiles(self, part: int, space: Space, coded: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """Some may pass the output's limits."""
        return self.parts[part].quantiles(place(space, coded)[:, self.columns], centres)

    def check(self, space: Space, rows: int) -> None:
        require_shape(self.columns, None)
        require_indices(self.columns, 0, sum(space.widths()))
        require_indices(self.rows, 0, rows)
        for shares in (self.shares, self.shares_in_state):
            require_shape(shares, len(self.rows))
        for part in self.parts:
            require(len(part.span) == 2 and part.count > 1, "a distribution is empty")
            for fitted in filter(None, [*part.members, part.guide]):
                fitted.check(len(self.columns))
