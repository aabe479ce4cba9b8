"""New runs at uncertain inputs, and the chance that they lie within limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri
lazy from sklearn.cluster import KMeans

from superlearner.checks import require_level
from superlearner.emulator import Emulator, NewRuns, Ranges, Space, TrainedOutput, layers_of, may_fail
from superlearner.errors import InputError
from superlearner.explore.predictions import outside_the_runs
from superlearner.explore.risk.inputs import Uncertain, drawn_settings, rarest_shown, uncertain_space
from superlearner.explore.risk.limits import Requirements, closed_ends, room
from superlearner.explore.sampling import even_units
from superlearner.tables import Summary

DRAWS, CURVE_DRAWS, WORLDS = 8192, 2048, 64
RARE = 0.02  # a chance below this is found from draws that are steered towards it
STEERED, ROUNDS, ELITE, CENTRES = 1024, 6, 120, 4
UNSEEN = 1e-7  # what is said of a chance that not even steered draws come upon


@dataclass(frozen=True)
class Chance:
    probability: float
    lower: float  # the interval is for the emulator's error and the sampling's
    upper: float
    level: float
    beyond: float  # the share of the draws that lies beyond the runs
    failing: float  # the share at which a run may fail. They are counted as if it worked


@dataclass(frozen=True, eq=False)
class Outlook:
    """Each draw is a row of normal scores: one for each input, and then one for the chance of each output."""

    emulator: Emulator
    names: tuple[str, ...]
    space: Space
    scores: np.ndarray
    weights: np.ndarray  # they sum to one, on average
    seed: int

    @classmethod
    def of(cls, emulator: Emulator, names: Sequence[str], space: Space, seed: int = 0, draws: int = DRAWS) -> Self:
        outputs = [judged(emulator, name) for name in names]
        draws = min(draws, CURVE_DRAWS) if any(each.bands for each in outputs) else draws
        scores = _normal_scores(draws, len(space) + len(layers_of(outputs)), seed)
        return cls(emulator, tuple(names), space, scores, np.full(draws, 1 / draws), seed)

    @cached_property
    def coded(self) -> np.ndarray:
        return drawn_settings(self.space, ndtr(self.scores[:, : len(self.space)]))

    @cached_property
    def values(self) -> dict[str, np.ndarray]:
        """Draws x 1, if the emulator is right."""
        return self._numbers(0)

    @cached_property
    def worlds(self) -> dict[str, np.ndarray]:
        """The same runs in each way that the emulator may be wrong."""
        return self._numbers(WORLDS)

    @cached_property
    def outside(self) -> np.ndarray:
        return np.any(list(outside_the_runs(self.emulator, self.coded).values()), axis=0) | self._is_far

    def chance(self, limits: Requirements, level: float = 0.9, every: bool = True, steer: bool = True) -> Chance:
        """Of lying within `every` limit, or else any. Without `steer` it is quick, but rough for a rare one."""
        is_common = self._share_within(limits, every) > 0.5  # then it is the rest that is counted
        draws = self.aimed_at(limits, every) if steer else self
        central, worlds = (
            (room(self.emulator, limits, each, every) >= 0) != is_common for each in (draws.values, draws.worlds)
        )
        shares = draws.weights * central[:, 0]
        found, sampling = float(shares.sum()), ndtri((1 + level) / 2) * shares.std() * np.sqrt(len(shares))
        low, high = np.quantile(draws.weights @ worlds, [(1 - level) / 2, (1 + level) / 2])
        lower = max(0.0, found - np.hypot(max(0, found - low), sampling))
        upper = max(found + np.hypot(max(0, high - found), sampling), UNSEEN if draws is not self else 3 / len(shares))
        upper = max(upper, found + rarest_shown(self.space))
        ends = np.clip([1 - found, 1 - upper, 1 - lower] if is_common else [found, lower, upper], 0, 1).tolist()
        return Chance(ends[0], ends[1], ends[2], level, float(self.outside.mean()), self._failing)

    def aimed_at(self, limits: Requirements, every: bool = True) -> Outlook:
        """These draws, or where one side of the limits is rare, others that are steered towards it."""
        share = self._share_within(limits, every)
        return self._steered(limits, -1 if share > 0.5 else 1, every) if min(share, 1 - share) < RARE else self

    def _share_within(self, limits: Requirements, every: bool) -> float:
        return float(np.mean(room(self.emulator, limits, self.values, every) >= 0))

    def _steered(self, limits: Requirements, side: int, every: bool) -> Outlook:
        """Weighted draws that lie often within the limits, or for a `side` of -1 without: the cross-entropy method.

        Each round centres a few normal clouds on the draws that came nearest, so that it can follow several routes.
        """
        draws, last, centres = self, -np.inf, None
        for _ in range(ROUNDS):
            nearness = side * room(self.emulator, limits, draws.values, every)[:, 0]
            reached = min(0.0, np.sort(nearness)[-ELITE])
            elite = nearness > reached if np.count_nonzero(nearness > reached) >= ELITE // 6 else nearness >= reached
            if reached <= last or elite.all():
                break
            centres, last = _centres(draws.scores[elite], draws.weights[elite]), reached
            if reached == 0:
                break
            draws = self._around(centres, STEERED)
        return self if centres is None else self._around(centres, len(self.scores) // 2)

    def _around(self, centres: np.ndarray, count: int) -> Outlook:
        centres = np.vstack([centres, np.zeros(centres.shape[1])])  # the plain cloud bounds every weight
        cloud = np.random.default_rng(self.seed).permutation(count) % len(centres)
        scores = _normal_scores(count, centres.shape[1], self.seed + 1) + centres[cloud]
        ratios = logsumexp(scores @ centres.T - (centres**2).sum(axis=1) / 2, axis=1, b=1 / len(centres))
        return Outlook(self.emulator, self.names, self.space, scores, np.exp(-ratios) / count, self.seed)

    def _numbers(self, worlds: int) -> dict[str, np.ndarray]:
        found = self._runs.numbers(self.scores[:, len(self.space) :].T[:, :, None], worlds, self.seed)
        return {name: found[each.name] for name, each in zip(self.names, self._runs.outputs, strict=True)}

    @cached_property
    def _runs(self) -> NewRuns:
        return NewRuns([judged(self.emulator, name) for name in self.names], self.coded)

    @cached_property
    def _is_far(self) -> np.ndarray:
        return self.emulator.neighbourhood.is_far(self.coded)

    @cached_property
    def _failing(self) -> float:
        return float(may_fail(self.emulator, self.coded[:STEERED]).mean())


def chance(
    emulator: Emulator,
    limits: Requirements | None = None,
    uncertain: Uncertain | None = None,
    *,
    ranges: Ranges | None = None,
    level: float = 0.9,
    seed: int = 0,
) -> Chance:
    """The chance that a new run lies within all the `limits`: a (low, high) pair by output, with None for an open end.

    A curve's limits are on its peak. `uncertain` gives an input a value, a (low, high) pair, a list of labels or a
    dict of their weights, or a frozen SciPy distribution; or it is a table, whose rows are drawn whole. Other inputs
    are spread evenly over `ranges`. Both default to those that are saved with the emulator.
    """
    require_level(level)
    limits = emulator.limits if limits is None else limits
    return outlook_for(emulator, limits, uncertain, ranges, seed).chance(limits, level)


def outlook_for(
    emulator: Emulator, limits: Requirements, uncertain: Uncertain | None, ranges: Ranges | None, seed: int = 0
) -> Outlook:
    if not isinstance(limits, dict) or not limits:
        raise InputError("A chance needs a limit on some output, as in {'peak': (300, None)}.")
    for name, bounds in limits.items():
        closed_ends(emulator, name, bounds)
    space = uncertain_space(emulator.space.restrict(ranges), emulator.uncertain if uncertain is None else uncertain)
    return Outlook.of(emulator, list(limits), space, seed)


def judged(emulator: Emulator, name: str) -> TrainedOutput:
    """What a limit on an output is held against. A curve's peak is known better if it was learned as a number."""
    if name in emulator.curve_outputs:
        return emulator.trained.get(Summary("peak", name).name, emulator.trained[name])
    return emulator.number(name)


def _normal_scores(count: int, columns: int, seed: int) -> np.ndarray:
    return ndtri(even_units(count, columns, seed).clip(1e-12, 1 - 1e-12))


def _centres(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # The root keeps a few heavy draws from deciding everything.
    clusters = KMeans(min(CENTRES, len(scores)), n_init=1, random_state=0)
    return clusters.fit(scores, sample_weight=np.sqrt(weights)).cluster_centers_
