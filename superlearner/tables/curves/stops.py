"""Runs that end before the axis does. Some had run their course, and others were cut off on the way."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner.tables.curves.axis import RunCurves
from superlearner.tables.roles.dependence import added_share
from superlearner.tables.rows import as_numbers

END_SHARE = 0.05  # of a curve's points. A run that lacks fewer at an end only has a gap there
FEWEST_WHOLE = 0.25  # of the runs. Where fewer finish, each has an end of its own
STILL_MOVING = 0.25  # of a run's range, that it would yet change by
NEAR_BOUND, SHARING_BOUND = 0.1, 1 / 3  # of a run's range; and of the short runs
STOPPING_AT_BOUND = 0.7  # of the runs that reach it
PREDICTABLE, CHANCE = 0.4, 1e-3  # the share of the ends' variance that the settings explain, and its significance
COMPARED_RUNS, MOST_SETTINGS = 200, 30


@dataclass(frozen=True, eq=False)
class Stops:
    """Masks of one curve's runs, each within the one before."""

    moving: np.ndarray  # those that stop while it is still on its way
    unfinished: np.ndarray  # and not at a bound, such as a battery's cut-off, that no run passes
    cut: np.ndarray  # and by accident, as the settings do not say when


def stops_of(
    curves: RunCurves, all_curves: Collection[RunCurves], settings: pd.DataFrame, crashed: np.ndarray
) -> Stops:
    """The runs that `crashed` are known to be cut off."""
    short = is_short(curves, -1)
    if not short.any():
        return Stops(short, short, short)
    died_out = np.any([_has_died_out(each.values) for each in all_curves], axis=0)
    moving = _is_moving(curves, short & ~died_out) | crashed
    at_a_bound = np.any([_is_at_a_bound(side * each.values, short) for each in all_curves for side in (1, -1)], axis=0)
    unfinished = (moving & ~at_a_bound) | crashed
    ends = np.where(unfinished, last_points(curves.values), len(curves.axis))[~crashed]
    by_accident = np.mean(~unfinished) >= FEWEST_WHOLE and not _is_predictable(ends, settings[~crashed])
    return Stops(moving, unfinished, unfinished if by_accident else crashed)


def with_finished_runs_held(curves: RunCurves, stops: Stops) -> RunCurves:
    """A run that ended at zero, or as a count at rest, stays there. Simulators often just stop writing."""
    finished = np.flatnonzero(is_short(curves, -1) & ~stops.moving)
    values, are_counts = curves.values.copy() if len(finished) else curves.values, _are_counts(curves.values)
    for run, end in zip(finished, last_points(values[finished]), strict=True):
        known = values[run, np.isfinite(values[run])]
        if known[-1] == 0 == known.min() or (are_counts and np.ptp(known[-2:]) <= 1):
            values[run, end:] = known[-1]
    return RunCurves(curves.axis, values)


def is_short(curves: RunCurves, side: int) -> np.ndarray:
    """A mask of the runs that have values, but none at the start (a `side` of 1) or at the end (-1)."""
    known, edge = np.isfinite(curves.values)[:, ::side], max(1, round(END_SHARE * len(curves.axis)))
    return known.any(axis=1) & ~known[:, :edge].any(axis=1)


def last_points(values: np.ndarray) -> np.ndarray:
    """The position of each run's last value."""
    return values.shape[1] - 1 - np.isfinite(values)[:, ::-1].argmax(axis=1)


def is_past_its_peak(values: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """A mask of those of the `runs` that had fallen halfway back, where others that had done so seldom rose higher."""
    found, ends = np.zeros(len(values), dtype=bool), last_points(values)
    for run in np.flatnonzero(runs):
        own, others = values[[run], : ends[run] + 1], values[ends > ends[run]][:COMPARED_RUNS]
        before, after = np.hsplit(others, [ends[run] + 1])
        alike = _has_fallen(before)
        rose = _highest(after[alike]) > _highest(before[alike])
        found[run] = _has_fallen(own)[0] and rose.sum() <= 0.1 * len(rose)
    return found


def _are_counts(values: np.ndarray) -> bool:
    return bool(np.all(np.nan_to_num(values) % 1 == 0))


def _highest(values: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(values, axis=1, initial=-np.inf)


def _ranges(values: np.ndarray) -> np.ndarray:
    return _highest(values) + _highest(-values)


def _last(values: np.ndarray) -> np.ndarray:
    return values[np.arange(len(values)), last_points(values)]


def _has_fallen(values: np.ndarray) -> np.ndarray:
    return _highest(values) - _last(values) > _ranges(values) / 2


def _has_died_out(values: np.ndarray) -> np.ndarray:
    return (_last(values) == 0) & (_highest(values) > 0)


def _is_at_a_bound(values: np.ndarray, short: np.ndarray) -> np.ndarray:
    """Of the `short` runs, those that rose to about the highest value that any run has, if that is where runs stop."""
    highest, ranges = _highest(values), _ranges(values)
    top = np.quantile(highest[np.isfinite(highest)], 0.95) if np.isfinite(highest).any() else np.nan
    reaching = (ranges > 0) & (top - highest < NEAR_BOUND * ranges)
    found = reaching & short & (_last(values) == highest)
    return found & (found.sum() >= max(3, SHARING_BOUND * short.sum(), STOPPING_AT_BOUND * reaching.sum()))


def _is_moving(curves: RunCurves, runs: np.ndarray) -> np.ndarray:
    """Of these `runs`, those that end on a slope, or in a lull that other runs went on from."""
    values, ends = curves.values, last_points(curves.values)
    found, are_counts = np.zeros(len(values), dtype=bool), _are_counts(values)
    for run in np.flatnonzero(runs):
        known = np.flatnonzero(np.isfinite(values[run]))
        if len(known) < 2:
            found[run] = not are_counts
            continue
        before, last, along = *known[-2:], curves.axis.values
        alike = np.vstack([values[[run]], values[ends > last][:COMPARED_RUNS]])
        steps = np.abs(alike[:, last] - alike[:, before])
        if are_counts and steps[0] <= 1:  # as near to rest as a count can show
            continue
        to_come, limits = (
            steps * (along[-1] - along[last]) / (along[last] - along[before]),
            STILL_MOVING * _ranges(alike),
        )
        went_on = (_ranges(alike[:, last:]) > limits)[1:][(to_come <= limits)[1:]]
        found[run] = to_come[0] > limits[0] or went_on.sum() > max(1, len(went_on) / 2)
    return found


def _is_predictable(ends: np.ndarray, settings: pd.DataFrame) -> bool:
    numbers = pd.DataFrame(
        dict(enumerate(as_numbers(values) for _, values in settings.iloc[:, :MOST_SETTINGS].items()))
    )
    numbers = numbers.rename(columns=str).assign(end=ends)
    return numbers.shape[1] > 1 and added_share(numbers, "end", [], list(numbers)[:-1], CHANCE) > PREDICTABLE
