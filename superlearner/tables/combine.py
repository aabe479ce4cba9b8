"""Make one table of several: stacked, side by side, or with runs added later."""

from dataclasses import replace

import numpy as np
import pandas as pd

from superlearner.errors import InputError
from superlearner.tables.curves.across import with_runs_down
from superlearner.tables.formats.files import Selection
from superlearner.tables.join import join_tables
from superlearner.tables.names import is_numbered, may_name_runs
from superlearner.tables.refusals import check_size
from superlearner.tables.table import AmbiguityError, Table
from superlearner.tables.values.columns import column_kind, tidy_frame
from superlearner.tables.values.labels import match_levels
from superlearner.tables.values.spellings import loose
from superlearner.wording import counted, joined, listed, quoted

WAYS = {"One under the other: more runs": "stack", "Side by side: inputs, then outputs": "pair"}


def combine_tables(tables: list[Table], combine: str | None, results: Selection) -> Table:
    if len(tables) == 1:
        return tables[0]
    tables = tables if combine == "stack" else with_runs_down(tables)
    if (combine or _evident_way(tables)) == "stack":
        combined = _stack(tables)
    else:
        batches = _batches(tables)
        parts = [_stack(batch) if len(batch) > 1 else replace(batch[0], notes=[]) for batch in batches]
        combined = join_tables(parts, results, by_row_allowed=combine == "pair")
        combined = replace(combined, notes=[note for part in parts for note in part.notes] + combined.notes)
    check_size(rows=len(combined.frame), columns=combined.frame.shape[1])
    shared = [note for note in tables[0].notes if all(note in table.notes for table in tables)]
    own = [f"{table.name}: {note}" for table in tables for note in table.notes if note not in shared]
    return replace(combined, notes=combined.notes + shared + own, name=joined((table.name for table in tables), 2))


def _evident_way(tables: list[Table]) -> str:
    names = [{loose(name) for name in table.frame} for table in tables]
    same = all(each == names[0] for each in names)
    same_length = len({len(table.frame) for table in tables}) == 1
    numbered = all(is_numbered(name) for each in names for name in each)
    if numbered and same and same_length:
        problem = f"{listed(table.name for table in tables)} have the same shape and no column names."
        raise AmbiguityError(f"{problem} Choose how they fit together.", "combine", WAYS)
    mostly_shared = not numbered and 2 * len(set.intersection(*names)) > max(map(len, names))
    have_ids = all(any(map(may_name_runs, table.frame)) for table in tables)
    return "stack" if same or (mostly_shared and not same_length and not have_ids) else "pair"


def _batches(tables: list[Table]) -> list[list[Table]]:
    """Files with the same columns together, as when one file of settings has two of results."""
    batches: dict[object, list[Table]] = {}
    for table in tables:
        names = table if all(map(is_numbered, table.frame)) else frozenset(map(loose, table.frame))
        batches.setdefault(names, []).append(table)
    return list(batches.values()) if len(batches) > 1 else [[table] for table in tables]


def append_runs(table: Table, more: Table) -> Table:
    """The table with the rows of `more` beneath it. Its own columns, units and labels stay as they are."""
    check_size(rows=len(table.frame) + len(more.frame))
    new = _named_like(table, more, dict(table.units)).reindex(columns=table.frame.columns)
    tidy = tidy_frame(pd.DataFrame({name: _extended(values, new[name]) for name, values in table.frame.items()}))
    added = f"{counted(len(new), 'row')} {'was' if len(new) == 1 else 'were'} added later."
    notes = [note for note in tidy.notes if note not in table.notes]
    return replace(table, frame=tidy.frame, notes=[*table.notes, *notes, added])


def _extended(values: pd.Series, more: pd.Series) -> pd.Series:
    """Read alone, the labels of a few runs may have become numbers or booleans, or have another spelling."""
    if (kind := column_kind(values)) not in ("flag", "category"):
        return pd.concat([values, more], ignore_index=True)
    levels = [False, True] if kind == "flag" else values.dropna().unique().tolist()
    cells = values.tolist()
    for cell, code in zip(more.tolist(), match_levels(more, levels), strict=True):
        if not np.isnan(code):
            cell = levels[int(code)]
        elif pd.api.types.is_number(cell) and not pd.isna(cell):
            is_flag, cell = isinstance(cell, bool), str(cell).removesuffix(".0")
            if is_flag or cell in levels:
                raise InputError(
                    f"{quoted(values.name)} was read as {cell} in a new run, which does not say which label it is. "
                    "Put the old and the new runs in one file."
                )
        cells.append(cell)
    return pd.Series(cells, dtype=object) if kind == "flag" else pd.Series(cells, dtype="str").astype("category")


def _named_like(first: Table, table: Table, units: dict[str, str]) -> pd.DataFrame:
    """A table's frame with its names spelt as in `first`. Its units must agree with `units`, which they join."""
    missing = {loose(name): name for name in first.frame if name not in table.frame}
    renamed = {name: name if name in first.frame else missing.pop(loose(name), name) for name in table.frame}
    for name, unit in table.units.items():
        if units.setdefault(renamed[name], unit) != unit:
            raise InputError(
                f"{quoted(name)} is in {unit} in {quoted(table.name)}, but in {units[renamed[name]]} in an earlier "
                "file. Convert them to one unit."
            )
    return table.frame.rename(columns=renamed)


def _stack(tables: list[Table]) -> Table:
    units: dict[str, str] = {}
    frames = [_named_like(tables[0], table, units) for table in tables]
    for table, frame in zip(tables, frames, strict=True):
        if odd := sorted(set(frame) ^ set(frames[0])):
            raise InputError(
                f"{quoted(tables[0].name)} and {quoted(table.name)} cannot be stacked, as only one has {listed(odd)}. "
                "Give both the same columns."
            )
    stacked = pd.concat(frames, ignore_index=True)
    # Labels are merged over all the files, so they go back to plain text first.
    tidy = tidy_frame(stacked.astype(dict.fromkeys(stacked.select_dtypes("category"), "str")))
    sizes = joined(f"{quoted(table.name)} ({counted(len(table.frame), 'row')})" for table in tables)
    new = [note for note in tidy.notes if all(note not in table.notes for table in tables)]
    marked = {
        name
        for table, frame in zip(tables, frames, strict=True)
        for name in frame.columns[table.frame.columns.isin(table.paired_outputs)]
    }
    outputs = [name for name in stacked if name in marked]
    melted_value = next((table.melted_value for table in tables if table.melted_value), "")
    return Table(tidy.frame, [f"Stacked {sizes}.", *new], units, tables[0].name, outputs, melted_value)
