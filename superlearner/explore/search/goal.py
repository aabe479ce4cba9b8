"""Settings that reach a goal, and the trade-off between two aims."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from superlearner.checks import require_finite, require_whole
from superlearner.emulator import IDLE_SHARE, Emulator, Ranges, Space, emphasis_of, is_risky_choice, place
from superlearner.errors import InputError
from superlearner.explore.predictions import predict_settings, prediction_columns
from superlearner.explore.progress import OnProgress, quietly
from superlearner.explore.risk.inputs import Uncertain
from superlearner.explore.risk.limits import Requirements, closed_ends
from superlearner.explore.search.narrowing import narrowed
from superlearner.explore.search.optimiser import Optimiser
from superlearner.explore.search.variation import Variation
from superlearner.wording import listed

MEETS = "meets limits"
STARTING_RUNS = 1000
HOLDS = "holds"
RELIABILITY, MOST_ROUNDS = 0.99, 7
SAFETY = 1e-6  # of an output's range, so that rounding cannot push a setting over its limit

Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Aim:
    name: str  # an input or an output
    direction: str  # "minimise", "maximise" or "target"
    target: float = 0.0

    def cost(self, values: Any) -> Any:
        """Lower is better."""
        if self.direction == "target":
            return abs(values - self.target)
        return values if self.direction == "minimise" else -values


@dataclass(frozen=True)
class Goal:
    aims: tuple[Aim, ...]
    require: Requirements  # on outputs
    cautious: bool = True
    level: float = 0.9
    near_runs: bool = False
    tolerances: Mapping[str, float] = field(default_factory=dict)
    uncertain: Uncertain | None = None  # the inputs that are beyond control
    reliability: float | None = None

    @property
    def is_robust(self) -> bool:
        return bool(self.tolerances) or self.uncertain is not None or self.reliability is not None

    @property
    def plain(self) -> "Goal":
        return replace(self, tolerances={}, uncertain=None, reliability=None)


def optimise(
    emulator: Emulator,
    minimise: Names = None,
    maximise: Names = None,
    target: Mapping[str, float] | None = None,
    require: Requirements | None = None,
    *,
    ranges: Ranges | None = None,
    cautious: bool = True,
    level: float = 0.9,
    near_runs: bool = False,
    tolerances: Mapping[str, float] | None = None,
    uncertain: Uncertain | None = None,
    reliability: float | None = None,
    count: int | None = None,
    seed: int = 0,
    progress: OnProgress = quietly,
) -> pd.DataFrame:
    """The best few distinct settings, best first; with two aims, the trade-off front from one's best to the other's.

    `require` gives outputs a (low, high) pair, with None for an open end. The whole interval for the mean must lie
    within it, or with `cautious=False` just the prediction. Settings at which a run may fail come last, and with
    `near_runs` so do those far from the runs. When nothing meets the limits, the closest settings are returned with a
    warning, and their "meets limits" is False.

    `tolerances` gives inputs a standard deviation around the value that is chosen, and `uncertain` gives those beyond
    control a distribution, as in `chance`. The aims are then for the mean, and the limits must hold in a share
    `reliability` of runs, by default 0.99. The column "holds" gives that share, with its interval.
    """
    aims = [Aim(name, "minimise") for name in _names(minimise)] + [Aim(name, "maximise") for name in _names(maximise)]
    if not isinstance(target or {}, Mapping) or not isinstance(require or {}, Mapping):
        raise InputError("Name the column in `target` and `require`, as in target={'y': 1} and require={'y': (0, 2)}.")
    aims += [Aim(name, "target", value) for name, value in (target or {}).items()]
    goal = Goal(tuple(aims), require or {}, cautious, level, near_runs, tolerances or {}, uncertain, reliability)
    found = reach(emulator, goal, ranges, count, seed, progress)
    if not found[MEETS].any():
        warnings.warn("No setting was found that meets the limits. These are the closest.", stacklevel=2)
    return found


def trade_off(
    emulator: Emulator,
    minimise: Names = None,
    maximise: Names = None,
    target: Mapping[str, float] | None = None,
    require: Requirements | None = None,
    *,
    ranges: Ranges | None = None,
    cautious: bool = True,
    level: float = 0.9,
    near_runs: bool = False,
    tolerances: Mapping[str, float] | None = None,
    uncertain: Uncertain | None = None,
    reliability: float | None = None,
    count: int | None = None,
    seed: int = 0,
    progress: OnProgress = quietly,
) -> pd.DataFrame:
    """Settings at which neither of two aims can improve unless the other gets worse. See `optimise` for the rest."""
    if len(_names(minimise)) + len(_names(maximise)) + len(target or {}) != 2:
        raise InputError("A trade-off needs two aims. Name two columns among `minimise`, `maximise` and `target`.")
    return optimise(**locals())


def reach(
    emulator: Emulator,
    goal: Goal,
    ranges: Ranges | None = None,
    count: int | None = None,
    seed: int = 0,
    progress: OnProgress = quietly,
) -> pd.DataFrame:
    """A row a setting: its inputs, each output with its interval for the mean, "meets limits" and any warning."""
    _check(emulator, goal)
    count = (20 if len(goal.aims) == 2 else 5) if count is None else count
    require_whole("count", count, 1, 100)
    space = emulator.space.restrict(ranges)
    if not goal.is_robust:
        return _described(emulator, goal, _searched(_Objective(emulator, goal, space), count, seed, progress))
    variation = Variation.of(emulator, space, goal.tolerances, goal.uncertain)
    objective = _Objective(emulator, goal, variation.chosen, variation)
    if goal.require:
        objective.margin = _margin(objective, variation, seed, lambda share: progress(0.6 * share))
    coded = _searched(objective, count, seed, lambda share: progress(0.6 + 0.4 * share))
    return _described(emulator, goal, coded, variation, seed)


def plain_answer(
    emulator: Emulator, goal: Goal, ranges: Ranges | None = None, seed: int = 0, progress: OnProgress = quietly
) -> pd.DataFrame:
    """The best setting if nothing varied, and how often it would meet the limits of a robust goal."""
    variation = Variation.of(emulator, emulator.space.restrict(ranges), goal.tolerances, goal.uncertain)
    objective = _Objective(emulator, replace(goal.plain, aims=goal.aims[:1]), variation.chosen)
    return _described(emulator, goal, _searched(objective, 1, seed, progress), variation, seed)


def _margin(objective: "_Objective", variation: Variation, seed: int, progress: OnProgress) -> float:
    """How many standard deviations the mean must keep from each limit, for them all to hold often enough.

    That of a normal distribution is corrected by drawing many runs at the best setting, until the two agree.
    """
    goal, missed = objective.goal, 1 - (objective.goal.reliability or RELIABILITY)
    wanted, margin = ndtri(1 - 0.85 * missed), float(ndtri(1 - missed))
    too_small, too_large, enough = -math.inf, math.inf, math.inf
    for done in range(1, MOST_ROUNDS + 1):
        objective.margin = margin
        best = _searched(objective, 1, seed, quietly)
        found = variation.holding(best[0], goal.require, goal.level, seed)
        holds, slack = found.lower if goal.cautious else found.probability, objective.measure(best)[1].min()
        progress(done / MOST_ROUNDS)
        if holds >= 1 - missed:
            too_large = enough = margin
            if holds <= 1 - 0.6 * missed or slack > 0.01:  # near enough, or the limits cost nothing
                break
        elif slack < 0:  # no setting has that much room, though one with less may hold
            too_large = margin
        else:
            too_small = margin
        margin += -1.0 if slack < 0 else float(np.clip(1.5 * (wanted - ndtri(holds)), -1.2, 1.5))
        margin = margin if too_small < margin < too_large else (too_small + too_large) / 2
    return enough if enough < math.inf else max(margin, float(ndtri(1 - missed)))


def _searched(objective: "_Objective", count: int, seed: int, progress: OnProgress) -> np.ndarray:
    emulator, goal, space = objective.emulator, objective.goal, objective.space
    searched = narrowed(objective.measure, space, objective.importance, seed)
    starts = searched.space.to_unit(emulator.shown_runs[:STARTING_RUNS, searched.columns])
    optimiser = Optimiser(lambda coded: objective.measure(searched.widened(coded)), searched.space, starts, seed)

    if len(goal.aims) == 2 and (count > 1 or not goal.is_robust):
        # Stepping through an input lands on its round values, and the other aim is then a smooth thing to improve.
        stepped = int(goal.aims[1].name in emulator.inputs and goal.aims[0].name not in emulator.inputs)
        coded = optimiser.front(stepped, count, progress)
    else:
        # Two settings that differ only in inputs that do nothing count as the same.
        emphasis = emphasis_of(objective.importance[searched.columns], IDLE_SHARE / 10)
        coded = optimiser.best_few(count, partial(place, searched.space, emphasis=emphasis), progress)
    return searched.widened(coded)


def _names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or [])


def _check(emulator: Emulator, goal: Goal) -> None:
    if not goal.aims and not goal.require:
        raise InputError("The goal is empty. Choose something to minimise, maximise or hit, or limit an output.")
    if len(goal.aims) > 2:
        raise InputError(f"The goal has {len(goal.aims)} aims, and the most is two. Turn the others into limits.")
    if len({aim.name for aim in goal.aims}) < len(goal.aims):
        raise InputError(f"Both aims are about '{goal.aims[0].name}'. Choose two different columns.")
    added = {
        MEETS,
        *([HOLDS] if goal.is_robust else []),
        *(column for name in emulator.numbers for column in prediction_columns(name)),
    }
    if taken := added.intersection(emulator.inputs + emulator.numbers):
        raise InputError(f"The results need the column name {listed(taken)}. Rename the table's, and retrain.")
    for aim in goal.aims:
        if aim.name in emulator.outputs:
            emulator.number(aim.name)
        if aim.name not in emulator.inputs + emulator.numbers:
            known = ", ".join(emulator.inputs + emulator.numbers)
            raise InputError(f"'{aim.name}' is neither an input nor an output. Choose from: {known}.")
        if aim.name in emulator.inputs and emulator.space[aim.name].kind == "category":
            raise InputError(f"'{aim.name}' holds labels, which have no order. Limit its levels in the ranges instead.")
        require_finite(f"The target for '{aim.name}'", aim.target)
    for name, bounds in goal.require.items():
        closed_ends(emulator, name, bounds)
        if emulator.number(name).name not in emulator.numbers:
            raise InputError(f"To limit '{name}', first give it a name in the emulator's `formulas`.")
    if goal.reliability is not None and not 0.5 <= require_finite("reliability", goal.reliability) <= 0.99999:
        raise InputError(f"reliability is {goal.reliability:g}. It must be from 0.5 to 0.99999, such as 0.99.")


class _Objective:
    """The goal as numbers on one scale: a cost for each aim, and the room left by each end of each limit."""

    def __init__(self, emulator: Emulator, goal: Goal, space: Space, variation: Variation | None = None) -> None:
        self.emulator, self.goal, self.space, self.variation = emulator, goal, space, variation
        self.margin = 0.0  # in standard deviations of the runs that are aimed at a setting
        named = dict.fromkeys([*(aim.name for aim in goal.aims), *goal.require])
        self.outputs = {name: emulator.number(name) for name in named if name in emulator.numbers}
        self.spans = {each.name: (each.low, each.high) for each in space}
        self.spans |= {name: (each.observed.min(), each.observed.max()) for name, each in self.outputs.items()}
        importance = sum((each.importance for each in self.outputs.values()), np.zeros(len(space)))
        importance += np.isin(space.names, [aim.name for aim in goal.aims])
        self.importance = importance * [not each.fixed for each in space]

    def measure(self, coded: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        values = dict(zip(self.space.names, coded.T, strict=True))
        sds: dict[str, Any] = {}
        for name, each in self.outputs.items():
            values[name], sds[name] = (
                self.variation.moments(each, coded) if self.variation else (each.predict(coded), 0)
            )
        costs = [self._cost(aim, values[aim.name]) for aim in self.goal.aims]
        room = []
        for name, (low, high) in self.goal.require.items():
            lower = upper = values[name]
            if self.goal.cautious:
                lower, upper = self.outputs[name].interval(coded, self.goal.level, "mean", values[name])
            lower, upper = lower - self.margin * sds[name], upper + self.margin * sds[name]
            if low not in (None, -math.inf):
                room.append((lower - low) / self._width(name))
            if high not in (None, math.inf):
                room.append((high - upper) / self._width(name))
        slack = np.reshape(room, (len(room), len(coded))).T
        doubtful = is_risky_choice(self.emulator, coded)
        if self.goal.near_runs:
            doubtful |= self.emulator.neighbourhood.is_far(coded)
        # No room at all is a prediction held at the output's natural limit, which rounding cannot move.
        return np.column_stack(costs or [np.zeros(len(coded))]), slack - SAFETY * (slack != 0), doubtful

    def _width(self, name: str) -> float:
        return float(self.spans[name][1] - self.spans[name][0]) or 1.0

    def _cost(self, aim: Aim, values: np.ndarray) -> np.ndarray:
        low, width = self.spans[aim.name][0], self._width(aim.name)
        target = float(np.clip((aim.target - low) / width, -100, 100))
        return Aim(aim.name, aim.direction, target).cost((values - low) / width)


def _described(
    emulator: Emulator, goal: Goal, coded: np.ndarray, variation: Variation | None = None, seed: int = 0
) -> pd.DataFrame:
    found = predict_settings(
        emulator, emulator.space.decode(coded), outputs=emulator.numbers, level=goal.level, of="mean"
    )
    meets = np.ones(len(found), dtype=bool)
    for name, (low, high) in goal.require.items():
        predicted, lower, upper = (found[column].to_numpy() for column in prediction_columns(name))
        meets &= (lower if goal.cautious else predicted) >= (-math.inf if low is None else low)
        meets &= (upper if goal.cautious else predicted) <= (math.inf if high is None else high)
    found = found.rename(columns={prediction_columns(name)[0]: name for name in emulator.numbers})
    if variation and goal.require:
        chances = [variation.holding(each, goal.require, goal.level, seed) for each in coded]
        holds = np.array([(each.probability, each.lower, each.upper) for each in chances])
        for name, column in zip([HOLDS, *prediction_columns(HOLDS)[1:]], holds.T, strict=True):
            found.insert(len(found.columns) - 1, name, column)
        meets = holds[:, int(goal.cautious)] >= (goal.reliability or RELIABILITY)
    found.insert(len(found.columns) - 1, MEETS, meets)
    found = found[meets] if meets.any() else found
    if len(goal.aims) == 2 and meets.any():
        found = found.sort_values(goal.aims[0].name, key=goal.aims[0].cost)
    return found.reset_index(drop=True)
