"""Runs that end before the axis does. Some had run their course, and others were cut off on the way."""

from collections.abc import Collection

import numpy as np

from superlearner.tables.curves.axis import RunCurves

END_SHARE = 0.05  # of a curve's points. A run that lacks fewer at an end only has a gap there
FEWEST_WHOLE = 0.25  # of the runs. Where fewer reach the axis's end, each has an end of its own
STILL_MOVING = 0.25  # of a run's range, that its last slope would add before the axis ends


def is_short(curves: RunCurves, side: int) -> np.ndarray:
    """A mask of the runs that have values, but none at the start (a `side` of 1) or at the end (-1)."""
    known, edge = np.isfinite(curves.values)[:, ::side], max(1, round(END_SHARE * len(curves.axis)))
    return known.any(axis=1) & ~known[:, :edge].any(axis=1)


def last_points(values: np.ndarray) -> np.ndarray:
    """The position of each run's last value."""
    return values.shape[1] - 1 - np.isfinite(values)[:, ::-1].argmax(axis=1)


def cut_off(curves: RunCurves, all_curves: Collection[RunCurves]) -> np.ndarray:
    """A mask of the runs that stop while this curve is still on its way, and not because any curve has died out."""
    cut = is_short(curves, -1)
    if np.mean(~cut) < FEWEST_WHOLE:
        return np.zeros_like(cut)
    for run in np.flatnonzero(cut):
        has_died_out = any(_has_died_out(each.values[run]) for each in all_curves)
        cut[run] = not has_died_out and _is_moving(curves.axis.values, curves.values[run])
    return cut


def _has_died_out(run: np.ndarray) -> bool:
    values = run[np.isfinite(run)]
    return len(values) > 1 and bool(values[-1] == 0 < values.max())


def _is_moving(along: np.ndarray, run: np.ndarray) -> bool:
    places, values = along[np.isfinite(run)], run[np.isfinite(run)]
    if len(values) < 2:
        return True
    step = abs(values[-1] - values[-2])
    if step <= 1 and np.all(values % 1 == 0):  # as near to rest as a count can show
        return False
    return bool(step * (along[-1] - places[-1]) / (places[-1] - places[-2]) > STILL_MOVING * np.ptp(values))
