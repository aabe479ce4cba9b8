"""Settings that reach a goal, and the trade-off between two aims."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from superlearner.checks import require_whole
from superlearner.emulator import Emulator, Ranges
from superlearner.errors import InputError
from superlearner.explore.predictions import predict_settings, prediction_columns
from superlearner.explore.progress import OnProgress, quietly
from superlearner.explore.risk.inputs import Uncertain
from superlearner.explore.risk.limits import Requirements
from superlearner.explore.search.goal import HOLDS, MEETS, Aim, Goal, check_goal
from superlearner.explore.search.objective import Objective, searched
from superlearner.explore.search.robust import robust_objective
from superlearner.explore.search.variation import Variation

Names = str | Sequence[str] | None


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
    check_goal(emulator, goal)
    count = (20 if len(goal.aims) == 2 else 5) if count is None else count
    require_whole("count", count, 1, 100)
    space = emulator.space.restrict(ranges)
    if not goal.is_robust:
        return _described(emulator, goal, searched(Objective(emulator, goal, space), count, seed, progress))
    variation = Variation.of(emulator, space, goal.tolerances, goal.uncertain)
    objective = robust_objective(variation, goal, seed, lambda share: progress(0.6 * share))
    coded = searched(objective, count, seed, lambda share: progress(0.6 + 0.4 * share))
    return _described(emulator, goal, coded, variation, seed)


def plain_answer(
    emulator: Emulator, goal: Goal, ranges: Ranges | None = None, seed: int = 0, progress: OnProgress = quietly
) -> pd.DataFrame:
    """The best setting if nothing varied, and how often it would meet the limits of a robust goal."""
    variation = Variation.of(emulator, emulator.space.restrict(ranges), goal.tolerances, goal.uncertain)
    objective = Objective(emulator, replace(goal.plain, aims=goal.aims[:1]), variation.chosen)
    return _described(emulator, goal, searched(objective, 1, seed, progress), variation, seed)


def _names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or [])


def _described(
    emulator: Emulator, goal: Goal, coded: np.ndarray, variation: Variation | None = None, seed: int = 0
) -> pd.DataFrame:
    settings = emulator.space.decode(coded)
    found = predict_settings(emulator, settings, outputs=emulator.numbers, level=goal.level, of="mean")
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
        meets = holds[:, int(goal.cautious)] >= goal.must_hold
    found.insert(len(found.columns) - 1, MEETS, meets)
    found = found[meets] if meets.any() else found
    if len(goal.aims) == 2 and meets.any():
        found = found.sort_values(goal.aims[0].name, key=goal.aims[0].cost)
    return found.reset_index(drop=True)
