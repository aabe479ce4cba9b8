"""Curves with a row for each point: a run, a place along the axis, and the values there."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from superlearner.errors import InputError
from superlearner.tables.curves.axis import (
    FEWEST_POINTS,
    MAX_POINTS,
    Axis,
    RunCurves,
    compact_dates,
    read_dates,
    require_size,
    resampled,
)
from superlearner.tables.names import may_name_runs, names_runs, names_time, words_of
from superlearner.tables.roles.bookkeeping import counts_replicates
from superlearner.tables.rows import as_numbers, shared_steps, split_by
from superlearner.tables.runs import run_columns
from superlearner.tables.values.columns import column_kind
from superlearner.wording import counted, listed, quoted

FEWEST_RUNS = 10
FEWEST_WITH_AN_ID, FEWEST_WITHOUT = 5, 10  # points in a run, for its axis to be evident
_PLACE = re.compile(r"(wavelength|wavenumber|frequency|freq|depth|height|distance|position|age|angle|x|z)( \w{1,7})?")


@dataclass(frozen=True, eq=False)
class Gathered:
    """A long table as a row for each run."""

    frame: pd.DataFrame  # the columns that stay the same all through a run
    curves: dict[str, RunCurves]  # the numbers that do not
    notes: list[str]


def evident_axis(frame: pd.DataFrame, in_use: Collection[str] = ()) -> str | None:
    """The column that each run has a row for each value of: a time, or any other where the runs have an id.

    There is none if such a column is `in_use` already, as an input or in a filter.
    """
    ids = [name for name in frame if names_runs(name) and FEWEST_RUNS <= frame[name].nunique() <= len(frame) / 2]
    named = [name for name in frame if names_time(name) or (ids and _PLACE.fullmatch(words_of(name)))]
    fewest = FEWEST_WITH_AN_ID if ids else FEWEST_WITHOUT
    for name in dict.fromkeys([*named, *(_shared_steps(frame, ids[0]) if ids else [])]):
        if column_kind(frame[name]) not in ("number", "whole", "date") or frame[name].nunique() < fewest:
            continue
        along = _along(name, frame[name]).values
        if not np.isfinite(along).mean() > 0.9 or (not ids and len(pd.unique(along)) > 0.98 * len(frame)):
            continue
        runs = _runs(frame[np.isfinite(along)], name, along[np.isfinite(along)])
        sizes = np.bincount(runs)
        if len(sizes) >= FEWEST_RUNS and np.quantile(sizes, 0.75) >= fewest:
            return None if name in in_use else name
    return None


def spread_long(frame: pd.DataFrame, axis_name: str) -> Gathered:
    axis = _along(axis_name, frame[axis_name])
    placed = np.isfinite(axis.values)
    if not placed.any():
        raise InputError(f"Curves cannot run along {quoted(axis_name)}, since it holds no numbers or dates.")
    # A run that crashed may have a single row, with its settings and no place along the axis.
    along = np.where(placed, axis.values, axis.values[placed].min())
    runs = _runs(frame, axis_name, along)
    if np.count_nonzero(np.bincount(runs) >= FEWEST_POINTS) < 2:
        raise InputError(
            f"The rows do not fall into runs along {quoted(axis_name)}, so there are no curves. Choose another axis, "
            "or give the table a column with each run's number."
        )
    by_run = frame.drop(columns=axis_name).groupby(runs)
    changes = (by_run.nunique() > 1).any()
    numbers = [name for name in changes.index[changes] if is_numeric_dtype(frame[name])]
    numbers = [name for name in numbers if not may_name_runs(name) and not _counts_along(frame[name], along)]
    common = Axis(axis_name, _common_axis(along[placed], runs[placed]), axis.origin)
    require_size(numbers[0] if numbers else axis_name, runs.max() + 1, len(common))
    curves = {
        name: RunCurves(common, _on_axis(np.where(placed, as_numbers(frame[name]), np.nan), along, runs, common.values))
        for name in numbers
    }
    notes = [f"Read {counted(len(frame), 'row')} as {counted(runs.max() + 1, 'run')} along {quoted(axis_name)}."]
    if not np.isin(along, common.values).all():
        notes.append(f"The runs differ in {quoted(axis_name)}, and were read at {len(common):,} values of it.")
    # A label that changes, such as a status or an outcome, is taken where the run ends.
    order = np.argsort(along, kind="stable")
    ends = frame.iloc[order].drop(columns=axis_name).groupby(runs[order]).last()
    if labels := [name for name in changes.index[changes] if column_kind(frame[name]) == "category"]:
        notes.append(f"Took {listed(labels)} from each run's last row.")
    return Gathered(ends[[name for name in ends if not changes[name] or name in [*numbers, *labels]]], curves, notes)


def _along(name: str, values: pd.Series) -> Axis:
    if is_numeric_dtype(values):
        numbers = as_numbers(values)
        codes, distinct = pd.factorize(numbers)
        dates = compact_dates(pd.Index(map("{:.12g}".format, distinct))) if 0 < len(distinct) <= MAX_POINTS else None
        return Axis(name, numbers) if dates is None else Axis.of_dates(name, dates.take(codes, fill_value=pd.NaT))
    dates = read_dates(values.astype("str"))
    return Axis.of_dates(name, dates) if dates.notna().any() else Axis(name, np.full(len(values), np.nan))


def _shared_steps(frame: pd.DataFrame, run: str) -> list[str]:
    """Columns that tell a run's rows apart, in the same way in every run. Replicates lie along no axis."""
    return shared_steps(frame, [run], [name for name in frame if not (counts_replicates(name) or may_name_runs(name))])


def _runs(frame: pd.DataFrame, axis_name: str, along: np.ndarray) -> np.ndarray:
    """Each row's run, from 0. A setting splits the table into whole runs, where a result would cut runs in pieces."""
    places, others = pd.Series(pd.factorize(along)[0]), frame.drop(columns=axis_name)

    def implied_runs(ids: np.ndarray) -> int:
        cells = split_by(ids, places)
        return int(pd.Series(np.bincount(cells)[cells]).groupby(ids).max().sum())

    ids = np.zeros(len(frame), dtype=np.int64)
    trusted = [name for name in others if names_runs(name) and others[name].nunique() <= len(frame) / 2]
    if not trusted and implied_runs(ids) < FEWEST_POINTS:  # no two runs share a place, not even the first
        trusted = run_columns(others)
    for name in trusted:
        ids = split_by(ids, others[name])
    count = implied_runs(ids)
    for name in others.nunique().sort_values(ascending=False, kind="stable").index:
        split = split_by(ids, others[name])
        if ids.max() < split.max() < 1.05 * count and implied_runs(split) <= 1.05 * count:
            ids = split
    # Where a setting comes to a place again, a replicate begins, unless that is only an event logged twice.
    again = places.groupby([ids, places]).cumcount().to_numpy()
    runs = split_by(ids, pd.Series(again))
    is_stray = (again > 0) & (np.bincount(runs)[runs] < np.minimum(FEWEST_POINTS, 0.1 * np.bincount(ids)[ids]))
    return split_by(ids, pd.Series(np.where(is_stray, 0, again)))


def _counts_along(values: pd.Series, along: np.ndarray) -> bool:
    """Whether a column is the axis again in other units, or only numbers the rows."""
    numbers = as_numbers(values)
    at_each_place = pd.Series(numbers).groupby(along).nunique()
    return bool((np.diff(numbers) == 1).all() or (len(at_each_place) < len(along) / 2 and at_each_place.max() == 1))


def _common_axis(along: np.ndarray, runs: np.ndarray) -> np.ndarray:
    distinct, longest = np.unique(along), np.bincount(runs).max()
    if len(distinct) <= 2 * longest:
        return distinct
    # As close together as the runs' own points are, and nowhere very far apart.
    count = int(np.clip(np.median(np.bincount(runs)), 40, 1000))
    spread = (np.quantile(along, np.linspace(0, 1, count)) + np.linspace(distinct[0], distinct[-1], count)) / 2
    return np.unique(spread)


def _on_axis(values: np.ndarray, along: np.ndarray, runs: np.ndarray, axis: np.ndarray) -> np.ndarray:
    wide = np.full((runs.max() + 1, len(axis)), np.nan)
    if np.isin(along, axis).all():
        wide[runs, axis.searchsorted(along)] = values
        return wide
    for run, rows in pd.Series(values, along).groupby(runs):
        points = rows.groupby(level=0).last()
        wide[run] = resampled(points.index.to_numpy(), points.to_numpy(), axis)
    return wide
