"""Which rows of a table are trained on: those that pass the filter, did not fail, and have some weight."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from superlearner.emulator.outputs.base import Kind
from superlearner.emulator.outputs.curve import Curve
from superlearner.emulator.recipe import Recipe
from superlearner.emulator.space import Space
from superlearner.errors import InputError
from superlearner.notes import Note, Topic
from superlearner.tables import Failure, Runs, as_runs, find_failures, rows_within
from superlearner.wording import counted

MIN_ROWS = 10
NOTABLE_SHARE = 0.1  # of the rows. Leaving out more, or filling more, changes what a score means


def runs_of(table: pd.DataFrame, recipe: Recipe, marked: Sequence[str] = (), unasked: bool = False) -> Runs:
    """The table as a row for each run. A filter on a long table's axis cuts its curves short."""
    if recipe.axis in recipe.keep and recipe.axis in table:
        table = table[rows_within(table, {recipe.axis: recipe.keep[recipe.axis]})].reset_index(drop=True)
    in_use = [*(recipe.inputs or ()), *filter(None, [recipe.group, recipe.weight])]
    return as_runs(table, recipe.outputs, recipe.axis, recipe.curves, in_use, marked, unasked)


def observed_in(runs: Runs, rows: pd.DataFrame, kind: Kind) -> np.ndarray:
    """An output's values in some `rows` of the runs' frame, which may have lost results that failed."""
    if not isinstance(kind, Curve):
        return kind.encode(rows[kind.name])
    if kind.name not in runs.curves:
        raise InputError(f"'{kind.name}' is a curve, but is one column in this table. Give it in the same form.")
    return np.where(rows[[kind.name]].isna(), np.nan, runs.curves[kind.name].on(kind.axis)[rows.index])


def has_value(observed: np.ndarray) -> np.ndarray:
    return np.isfinite(observed).reshape(len(observed), -1).any(axis=1)


def _kept(frame: pd.DataFrame, recipe: Recipe) -> np.ndarray:
    return rows_within(frame, {name: values for name, values in recipe.keep.items() if name != recipe.axis})


def failures(frame: pd.DataFrame, recipe: Recipe) -> list[Failure]:
    """The marks of failure that the recipe heeds: its own code, and unless it keeps them, those that are found."""
    outputs = [name for name in recipe.outputs if name in frame]
    found, numeric = [], frame[outputs].select_dtypes("number")
    if recipe.failed_value is not None and not numeric.empty:
        rows = (numeric == recipe.failed_value).all(axis=1).to_numpy(dtype=bool, na_value=False)
        found.append(Failure(rows, outputs, f"every output is {recipe.failed_value:g}"))
        frame = frame.assign(**numeric.mask(pd.Series(rows, frame.index), axis=0))
    if not recipe.keep_failed:
        found += find_failures(frame, outputs, [*(recipe.inputs or ()), *recipe.keep, recipe.group or ""])
    return [each for each in found if each.rows.any()]


def without_failures(frame: pd.DataFrame, found: list[Failure]) -> pd.DataFrame:
    """The table with a gap in place of each result that failed."""
    for failure in found:
        frame = frame.assign(**{name: _blanked(frame[name], failure.rows) for name in failure.outputs})
    return frame


def failed_rows(frame: pd.DataFrame, recipe: Recipe) -> np.ndarray:
    """A mask of the runs that pass the filter and have no result at all."""
    results = without_failures(frame, failures(frame, recipe))[list(recipe.outputs)]
    return results.replace([np.inf, -np.inf], np.nan).isna().all(axis=1).to_numpy() & _kept(frame, recipe)


def failed_settings(frame: pd.DataFrame, recipe: Recipe, space: Space) -> tuple[np.ndarray, np.ndarray]:
    """Their positions and coded settings. One with a gap, or with a label that no other run has, lies nowhere."""
    rows = np.flatnonzero(failed_rows(frame, recipe))
    coded = space.encode(frame.iloc[rows], strict=False)
    placed = ~np.isnan(coded).any(axis=1)
    return rows[placed], coded[placed]


def _blanked(values: pd.Series, rows: np.ndarray) -> pd.Series:
    return (values.astype("boolean") if values.dtype == bool else values).mask(rows)


def usable_rows(frame: pd.DataFrame, recipe: Recipe, notes: list[Note]) -> tuple[pd.DataFrame, np.ndarray | None]:
    """The rows to train on, indexed by their positions in the table, and their weights."""
    kept, found = np.ones(len(frame), dtype=bool), failures(frame, recipe)

    def leave_out(rows: np.ndarray, why: str, caveat: bool = False) -> None:
        if rows.any():
            notes.append(Note(f"{counted(rows.sum(), 'row')} {why}.", Topic.ROWS, caveat=caveat))
            kept[rows] = False

    leave_out(~_kept(frame, recipe), f"left out by the filter on {', '.join(recipe.keep)}")
    for failure in found:
        if len(failure.outputs) == len(recipe.outputs):
            why = f"left out as failed, since {failure.evidence}. The score is for runs that work"
            leave_out(kept & failure.rows, why, caveat=True)
        else:
            text = f"In {counted(failure.rows.sum(), 'row')} {failure.evidence}, which was read as no result."
            notes.append(Note(text, Topic.ROWS, failure.outputs[0], caveat=True))
    weight = None
    if recipe.weight is not None:
        weight = pd.to_numeric(frame[recipe.weight], errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        if (bad := np.flatnonzero(kept & ~(np.isfinite(weight) & (weight >= 0)))).size:
            value = frame[recipe.weight].iloc[bad[0]]
            raise InputError(f"The weight '{recipe.weight}' is '{value}' in row {bad[0] + 1}. It must be 0 or more.")
        leave_out(kept & (weight == 0), "with a weight of zero left out")
    if kept.sum() < MIN_ROWS:
        raise InputError(f"Only {kept.sum()} rows are left, and training needs {MIN_ROWS}. {' '.join(notes)}")
    used = without_failures(frame, found).reset_index(drop=True)
    return used if kept.all() else used[kept], None if weight is None else weight[kept] / weight[kept].mean()
