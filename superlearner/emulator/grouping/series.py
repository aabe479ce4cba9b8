"""A table that is one series in time, whose neighbouring rows give each other away."""

import warnings

import numpy as np
import pandas as pd

from superlearner.emulator.space import Space
from superlearner.tables import as_numbers, column_kind, names_time, smoothness
from superlearner.wording import quoted

BLOCKS = 5
FEWEST_ROWS = 20


def series_blocks(frame: pd.DataFrame, space: Space, y: np.ndarray) -> tuple[np.ndarray, str] | None:
    """The block of each row, and what the blocks lie along; or None if the table is no series."""
    if len(frame) < FEWEST_ROWS:
        return None
    inputs = {each.name: as_numbers(frame[each.name]) for each in space if not each.levels}
    measured = {name: values for name, values in inputs.items() if len(pd.unique(values)) > len(values) / 3}
    for name, times in _possible_times(frame).items():
        order = np.argsort(times, kind="stable")
        others = {other: values[order] for other, values in inputs.items() if other != name}
        sorted_by = [other for other, values in others.items() if pd.Series(values).is_monotonic_increasing]
        wandering = [_wander(others[other]) for other in measured if other != name and other not in sorted_by]
        # A sweep's runs have time stamps too, and follow one another in the order of its loops.
        is_sweep = name not in inputs and (sorted_by or not measured)
        is_time = name is not None and (column_kind(frame[name]) == "date" or _counts_time(name, times))
        follows = smoothness(y[order]) > max(0.3, 4 / np.sqrt(len(y)))
        if follows and ((is_time and not is_sweep) or (wandering and np.median(wandering) > 0.6)):
            return np.argsort(order) * BLOCKS // len(order), quoted(name) if name else "the order of the rows"
    return None


def _possible_times(frame: pd.DataFrame) -> dict[str | None, np.ndarray]:
    """Each column of dates or of even steps that has a value of its own in every row, and then the rows' order."""
    found: dict[str | None, np.ndarray] = {}
    for name, values in frame.items():
        if values.iloc[:1000].duplicated().any() or values.hasnans:
            continue
        if column_kind(values) == "date":
            with warnings.catch_warnings(action="ignore"):
                dates = pd.to_datetime(values, errors="coerce", utc=True)
            found[name] = np.arange(len(frame)) if dates.hasnans else dates.rank().to_numpy()
        elif pd.api.types.is_numeric_dtype(values):
            steps = np.diff(np.sort(as_numbers(values)))
            if steps.min() > 0 and np.mean(np.abs(steps / np.median(steps) - 1) < 0.12) > 0.8:
                found[name] = as_numbers(values)
    return found | {None: np.arange(len(frame))}


def _counts_time(name: str, times: np.ndarray) -> bool:
    """A duration that a design sets may have such a name too, but its rows are not in its order."""
    return bool(names_time(name) and (np.all(np.diff(times) > 0) or np.all(np.diff(times) < 0)))


def _wander(values: np.ndarray) -> float:
    """Near 1 for a path, which moves further in six rows than in one. Near 0 for a trend plus chance."""
    near, far = (np.nanmean((values[lag:] - values[:-lag]) ** 2) for lag in (1, 6))
    return float(1 - near / far) if far else 0.0
