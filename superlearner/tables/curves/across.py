"""A file of curves with a column for each run, beside a file of settings with a row for each."""

import re
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from superlearner.tables.curves.axis import FEWEST_POINTS
from superlearner.tables.curves.wide import NAMELESS
from superlearner.tables.ids import id_numbers
from superlearner.tables.names import is_numbered, may_name_runs, names_rows
from superlearner.tables.table import Table
from superlearner.wording import counted, quoted

FEWEST_RUNS = 8
RUN = "run"


def with_runs_down(tables: list[Table]) -> list[Table]:
    """The tables, with each that has another's runs across its columns turned into the wide form."""
    stems = [PurePath(table.name).stem for table in tables]
    starts = (stems[0][: gap.end()] for gap in re.finditer(r"[\W_]+", stems[0]))
    shared = max((start for start in starts if all(stem.startswith(start) for stem in stems)), key=len, default="")
    turned = []
    for table, stem in zip(tables, stems, strict=True):
        found = (_run_columns(table.frame, other.frame) for other in tables if other is not table)
        runs = next(filter(None, found), None)
        turned.append(_turned(table, stem.removeprefix(shared) or NAMELESS, *runs) if runs else table)
    return turned


def _run_columns(frame: pd.DataFrame, settings: pd.DataFrame) -> tuple[list[str], str | None] | None:
    """The columns that are the runs of `settings`, and the column of `settings` that holds their ids."""
    if len(frame) < FEWEST_POINTS or frame.shape[1] <= max(settings.shape[1], FEWEST_RUNS):
        return None
    names = pd.Series(frame.columns)
    for key in (name for name in settings if settings[name].is_unique and not is_numeric_dtype(settings[name])):
        if (runs := names[names.isin(settings[key].astype("str"))]).size >= max(FEWEST_RUNS, len(names) - 2):
            return runs.tolist(), key
    stems = names.str.replace(r"\d+", "#", regex=True)
    stem = stems.mode()[0]
    runs = names[stems == stem]
    if "#" not in stem or len(runs) < len(names) - 2 or not all(map(is_numeric_dtype, frame[runs].dtypes)):
        return None
    if is_numbered(runs.iloc[0]) and len(runs) == len(settings) + 1 and _is_an_axis(frame[runs.iloc[0]]):
        runs = runs.iloc[1:]
    keys = [name for name in settings if may_name_runs(name) and not names_rows(name)]
    numbered_as_runs = may_name_runs(stem.replace("#", " ").strip(" _")) and len(runs) > len(settings) / 2
    has_ids = any(may_name_runs(name) and not names_rows(name) for name in names[stems != stem])
    if has_ids or not (numbered_as_runs or len(runs) == len(settings) != len(frame)):
        return None
    are_ids = keys and (numbered_as_runs or runs.iloc[0].isdigit())
    return runs.tolist(), keys[0] if are_ids else RUN if numbered_as_runs and len(runs) != len(settings) else None


def _turned(table: Table, name: str, runs: list[str], key: str | None) -> Table:
    frame = table.frame
    others = [column for column in reversed(frame.columns) if column not in runs and frame[column].is_unique]
    places = frame[others[0]] if others else pd.Series(range(1, len(frame) + 1))
    texts = [f"{place:.12g}" for place in places] if is_numeric_dtype(places) else places.astype("str")
    columns = [f"{name}_{text}" for text in texts]
    wide = pd.DataFrame(frame[runs].to_numpy(dtype=float, na_value=np.nan).T, columns=columns)
    if key:
        numbers = id_numbers(pd.Series(runs))
        wide.insert(0, key, runs if numbers is None else numbers.astype(np.int64))
    along = f" along {quoted(others[0])}" if others else ""
    note = f"Read each column as one run's curve {quoted(name)}, of {counted(len(frame), 'point')}{along}."
    return replace(table, frame=wide, notes=[*table.notes, note], units={}, paired_outputs=columns)


def _is_an_axis(values: pd.Series) -> bool:
    steps = np.diff(values)
    return bool(steps.min() > 0 and np.ptp(steps) < 1e-6 * steps.min())
