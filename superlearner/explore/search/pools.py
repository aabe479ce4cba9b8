"""Settings at which a new run could change a decision. Each pool comes with the learned outputs that it is about."""

import math

import numpy as np

from superlearner.emulator import Emulator, Ranges, sources_of
from superlearner.errors import InputError
from superlearner.explore.calibration.posterior import Posterior
from superlearner.explore.risk.inputs import Uncertain
from superlearner.explore.risk.limits import Requirements, closed_ends, room
from superlearner.explore.risk.outlook import Outlook, judged, outlook_for
from superlearner.explore.sampling import even_units
from superlearner.explore.search.goal import Goal
from superlearner.explore.search.optimum import reach
from superlearner.explore.search.variation import Variation

POOL, EACH_RUN = 4096, 15
LEAST_ERROR = 0.02  # of an output's spread, or an exact emulator would send the runs to where nothing is likely
WIDER, SPARE = 0.4, 1.3  # the share of the runs that go beyond the posterior; and settings for each run
NEARBY = (0.02, 0.06, 0.2)  # of each range, around the optimum


def where_an_optimum_may_lie(
    emulator: Emulator, goal: Goal, ranges: Ranges | None, count: int, seed: int
) -> tuple[np.ndarray, list[str]]:
    """The optimum, and then the settings that need the least error in the emulator to beat it within the limits."""
    space, (aim,) = emulator.space.restrict(ranges), goal.aims
    if goal.is_robust:  # what matters is then how the runs that are aimed at the optimum fall around the limits
        return _around_a_robust_optimum(emulator, goal, ranges, count, seed)
    best, unit = space.encode(reach(emulator, goal, ranges, 1, seed)), even_units(POOL, len(space), seed)
    nearby = [(space.to_unit(best) + width * (2 * unit[: POOL // 4] - 1)).clip(0, 1) for width in NEARBY]
    pool = np.vstack([best, space.from_unit(np.vstack([unit, *nearby]))])

    def estimate(name: str) -> tuple[np.ndarray, np.ndarray]:
        if name in space.names:
            each = emulator.space[name]
            return pool[:, space.index(name)], np.full(len(pool), 0.01 * (each.high - each.low) or 1)
        trained = emulator.number(name)
        predicted = trained.predict(pool)
        return predicted, trained.error_sd(pool, "mean", predicted) + 1e-3 * predicted.std() + 1e-300

    values, error = estimate(aim.name)
    needed = (aim.cost(values) - aim.cost(values[0])) / error
    for name, bounds in goal.require.items():
        values, error = estimate(name)
        for side, end in closed_ends(emulator, name, bounds):
            needed = np.maximum(needed, side * (end - values) / error)
    order = 1 + np.argsort(needed[1:], kind="stable")[: max(np.count_nonzero(needed < 1), EACH_RUN * count)]
    return pool[np.r_[0, order]], _learned(emulator, [aim.name, *goal.require])


def where_a_chance_is_decided(
    emulator: Emulator, limits: Requirements, uncertain: Uncertain | None, ranges: Ranges | None, count: int, seed: int
) -> tuple[np.ndarray, list[str]]:
    """The likely settings whose runs the emulator's error most often moves across a limit."""
    draws = outlook_for(emulator, limits, uncertain, ranges, seed)
    return _at_stake(draws, limits, count), _learned(emulator, list(limits))


def where_a_posterior_may_lie(
    emulator: Emulator, posterior: Posterior, ranges: Ranges | None, count: int, seed: int
) -> tuple[np.ndarray, list[str]]:
    """Its draws, and settings that it has not firmly ruled out, so that no mode is dropped while the emulator is rough.

    The pool is small, since spreading the runs over a large one would push them all to its rim.
    """
    space, rng, parts = emulator.space.restrict(ranges), np.random.default_rng(seed), []
    for table, share in ((posterior.draws, 1 - WIDER), (posterior.wider, WIDER)):
        coded = np.unique(emulator.encode(table)[0], axis=0)
        for column in map(space.index, ranges or {}):
            coded = coded[space.inputs[column].contains(coded[:, column])]
        parts.append(rng.permutation(coded)[: math.ceil(SPARE * share * count)])
    if not len(pool := rng.permutation(np.vstack(parts))):
        raise InputError("The posterior lies outside the ranges. Widen them.")
    for position, fit in enumerate(posterior.fits):  # each experiment gets its share of the runs
        for name, value in fit.known.items():
            pool[position :: len(posterior.fits), space.index(name)] = space[name].code(value)
    return pool, _learned(emulator, list(dict.fromkeys(fit.output for fit in posterior.fits)))


def _around_a_robust_optimum(
    emulator: Emulator, goal: Goal, ranges: Ranges | None, count: int, seed: int
) -> tuple[np.ndarray, list[str]]:
    space, names = emulator.space.restrict(ranges), [goal.aims[0].name, *goal.require]
    best, learned = space.encode(reach(emulator, goal, ranges, 1, seed)), _learned(emulator, names)
    variation = Variation.of(emulator, space, goal.tolerances, goal.uncertain)
    draws = variation.outlook(best[0], list(goal.require) or learned, seed)
    pool = _at_stake(draws, goal.require, count) if goal.require else draws.coded
    return np.vstack([best, pool]), learned


def _at_stake(draws: Outlook, limits: Requirements, count: int) -> np.ndarray:
    draws = draws.aimed_at(limits)
    rooms = room(draws.emulator, limits, draws.worlds).clip(-1e6, 1e6)
    gap = np.abs(rooms.mean(axis=1)) / (rooms.std(axis=1) + LEAST_ERROR)
    stake = np.log(draws.weights) - gap**2 / 2
    kept = max(np.count_nonzero(stake > np.sort(stake)[-count:].min() - 1), EACH_RUN * count)
    return draws.coded[np.argsort(-stake, kind="stable")[:kept]]


def _learned(emulator: Emulator, names: list[str]) -> list[str]:
    if not (sources := sources_of([judged(emulator, name) for name in names if name not in emulator.inputs])):
        raise InputError("This depends on the inputs alone, so no run can tell more about it. Add an output.")
    return [each for source in sources for each in source.by_label or [source.name]]
