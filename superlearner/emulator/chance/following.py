"""One random output given another of the same run, as deaths are given an outbreak's size.

Their two distributions are learned apart, so each errs in its own way, and a ratio or a difference of two draws
scatters far more than the runs' own do. In a formula one output therefore leads, and those that keep close follow it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.special import ndtr
lazy from sklearn.linear_model import RidgeCV

from superlearner.emulator.chance.endings import died_out
from superlearner.emulator.neighbourhood import place
from superlearner.predictors import products

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput

FEWEST_RUNS, MOST_RUNS, MOST_FEATURES = 40, 5000, 6
CLOSE = 0.7  # the share of its error that knowing the leader may leave
RUNS_IN_A_BIN, MOST_BINS, QUANTILES = 60, 8, 201
SHOWN = 2.5  # a normal score. A bin's runs show no rarer miss, so from there the tail goes on as a normal one
PENALTIES = np.logspace(-8, 0, 9)


@dataclass(frozen=True, eq=False)
class Line:
    """A ridge regression, and its leave-one-out misses among the runs for which it gives about as much."""

    coefficients: np.ndarray
    edges: np.ndarray  # between bins of its value
    misses: np.ndarray  # their quantiles in each bin
    doubt: float  # its own error, beside the misses

    @classmethod
    def fitted(cls, features: np.ndarray, y: np.ndarray) -> Self:
        """Twice, so that runs whose misses are small count for more."""
        sds, count = np.ones(len(y)), int(np.clip(len(y) // RUNS_IN_A_BIN, 1, MOST_BINS))
        for _ in range(2):
            sizes = np.linalg.norm(features / sds[:, None], axis=0) + 1e-300
            ridge = RidgeCV(PENALTIES, fit_intercept=False, store_cv_results=True, scoring="r2")
            ridge.fit(features / sds[:, None] / sizes, y / sds)
            misses = y - sds * ridge.cv_results_[:, PENALTIES.searchsorted(ridge.alpha_)]
            line = features @ (coefficients := ridge.coef_ / sizes)
            bins = np.array_split(np.argsort(line, kind="stable"), count)
            for each in bins:
                sds[each] = misses[each].std() + 1e-6 * y.std() + 1e-100
        quantiles = np.array([np.quantile(misses[each], np.linspace(0, 1, QUANTILES)) for each in bins])
        leverages = 1 - (y - line) / np.where(misses, misses, 1)
        edges = line[[each[0] for each in bins[1:]]]
        return cls(coefficients, edges, quantiles, float(np.sqrt(leverages.clip(0, 1).mean())))

    @property
    def scatter(self) -> float:
        return float(np.exp(np.log(self.misses.std(axis=1) + 1e-100).mean()))


@dataclass(frozen=True, eq=False)
class Follower:
    """A line in the leader's value, whose height and slope are quadratic in the inputs, plus a real run's miss."""

    leader: TrainedOutput
    trained: TrainedOutput
    columns: np.ndarray  # of the features
    span: np.ndarray | None  # where the line is in logarithms, the leader's least and greatest result
    line: Line

    def draw(self, coded: np.ndarray, led: np.ndarray, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        """Given the leader's values. The scores are independent of the leader's."""
        line, within = self.line, led if self.span is None else led.clip(*self.span)
        height, slope = line.coefficients.reshape(2, -1) @ _terms(self.trained, self.columns, coded).T
        values = height[:, None] + slope[:, None] * (within if self.span is None else np.log(within))
        bins, ranks = line.edges.searchsorted(values), np.rint(ndtr(chance) * (QUANTILES - 1)).astype(int)
        beyond = chance - chance.clip(-SHOWN, SHOWN)
        values = values + line.misses[bins, ranks] + line.misses.std(axis=1)[bins] * (beyond + line.doubt * error)
        if self.span is not None:  # beyond the leader's results, it keeps its proportion
            values = np.exp(values.clip(max=300)) * led / within
        return np.clip(values.round() if self.trained.is_whole else values, *self.trained.kind.limits)


def followers_among(outputs: Sequence[TrainedOutput]) -> list[Follower]:
    """Under the leader that leaves the least to chance."""
    random = [each for each in outputs if each.distribution]
    fits = [[_fitted(leader, each) for each in random if each is not leader] for leader in random]
    best = min(fits, key=lambda found: np.prod([left for _, left in found]), default=[])
    return [follower for follower, left in best if follower and left < CLOSE]


def _fitted(leader: TrainedOutput, trained: TrainedOutput) -> tuple[Follower | None, float]:
    """Also gives the share of the output's scatter that is left."""
    rows = np.intersect1d(*(each.rows[~died_out(each)] for each in (leader, trained)))
    if len(rows) < FEWEST_RUNS:
        return None, 1.0
    own = trained.rows.searchsorted(rows)
    own = own[np.lexsort([trained.observed[own], trained.setting_ids[own]])][:MOST_RUNS]
    led, y = leader.observed[leader.rows.searchsorted(trained.rows[own])], trained.observed[own]
    importance = np.repeat(leader.importance + trained.importance, trained.space.widths())
    columns = np.argsort(-importance, kind="stable")[:MOST_FEATURES]
    terms = _terms(trained, columns, trained.coded_rows(own))

    def on_scale(log: bool) -> tuple[float, Follower, float]:
        """First its scatter, in the output's own units."""
        x, z, held_out = (np.log(each.clip(1e-300)) if log else each for each in (led, y, trained.held_out[own]))
        line = Line.fitted(np.hstack([terms, terms * x[:, None]]), z)
        alone = Line.fitted(np.column_stack([terms, held_out]), z)
        follower = Follower(leader, trained, columns, np.quantile(led, [0, 1]) if log else None, line)
        return line.scatter * (np.exp(z.mean()) if log else 1), follower, line.scatter / alone.scatter

    found = [on_scale(log) for log in (False, True) if not log or min(led.min(), y.min()) > 0]
    return min(found, key=lambda each: each[0])[1:]


def _terms(trained: TrainedOutput, columns: np.ndarray, coded: np.ndarray) -> np.ndarray:
    features = place(trained.space, coded)[:, columns].clip(-0.2, 1.2) - 0.5
    pairs = np.array(list(combinations_with_replacement(range(len(columns)), 2)))
    return np.column_stack([np.ones(len(coded)), features, products(features, pairs)])
