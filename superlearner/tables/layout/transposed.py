"""Tables with a column for each run, and their names down the first column."""

import re

import numpy as np
import pyarrow as pa

from superlearner.errors import InputError
from superlearner.tables.formats.grid import Grid
from superlearner.tables.layout.columns import Columns
from superlearner.tables.layout.header import ROW_NAME
from superlearner.tables.names import may_name_runs, names_runs, words_of
from superlearner.tables.refusals import MAX_COLUMNS, check_size
from superlearner.tables.table import AmbiguityError
from superlearner.tables.values.columns import Cells
from superlearner.tables.values.numerals import read_numerals
from superlearner.tables.values.spellings import DATE, are_units, bare_unit, is_comment, is_value, is_word, plain
from superlearner.wording import counted, listed

FEWEST_RUNS = 4
_OVER_NAMES = re.compile(r"(parameter|param|variable|quantity|property)s?( name)?")


def read_transposed(grid: Grid, transposed: bool | None) -> Columns | None:
    if transposed:
        check_size(columns=grid.last_line)
    elif transposed is False or grid.last_line > MAX_COLUMNS or grid.width <= FEWEST_RUNS:
        return None
    firsts = list(filter(None, grid.columns[0].to_pylist()))
    if not transposed and 2 * sum(map(is_word, set(firsts))) <= len(firsts):
        return None
    every = {line: grid.row(line) for line in range(1, grid.last_line + 1)}
    rows = {line: row for line, row in every.items() if sum(map(bool, row)) > 2 and not is_comment(row[0])}
    if not rows or not (transposed or _has_runs_across(list(rows.values()))):
        return None
    if ragged := [line for line in rows if line in grid.ragged and line > min(rows)]:
        raise InputError(f"Its runs lie across the columns, but line {ragged[0]} differs in length. Fill or remove it.")

    lines = np.array([line for line in rows if line not in grid.ragged])
    if not len(lines):
        return None
    names = [plain(rows[line][0]) or f"column {place}" for place, line in enumerate(lines, 1)]
    if not rows[lines[0]][0] or _OVER_NAMES.fullmatch(words_of(names[0])):
        names[0] = ROW_NAME
    runs = [j for j in range(1, grid.width) if any(rows[line][j] for line in lines)]
    units = {}
    if are_units([rows[line][1] for line in lines[1:] if rows[line][1]]):
        units = {place: bare_unit(rows[line][1]) for place, line in enumerate(lines) if names[place] != ROW_NAME}
        runs = runs[1:]
    stored = np.array(grid.stored)[runs] if grid.stored else None
    cells = [
        Cells(pa.array([rows[line][j] for j in runs], pa.string()), None if stored is None else stored[:, line - 1])
        for line in lines
    ]
    notes = [f"Read each column as a run, with the names in the first: {listed(names)}."]
    if skipped := [line for line, row in every.items() if any(row) and line not in lines]:
        notes.append(f"Skipped {counted(len(skipped), 'line')}, from {grid.excerpt(skipped[0])} (line {skipped[0]}).")
    return Columns(names, cells, notes, units)


def _has_runs_across(rows: list[list[str]]) -> bool:
    """Raises a question where the first column may hold either the names or a label for each run."""
    (corner, *top), names = rows[0], [row[0] for row in rows[1:]]
    top = list(filter(None, top))
    are_names = all(is_word(name) and not re.fullmatch(DATE, name, re.IGNORECASE) for name in names)
    if not names or not are_names or len(set(names)) < len(names) or is_value(corner):
        return False
    over_names = bool(_OVER_NAMES.fullmatch(words_of(corner)))
    stem, *others = _stems(names)
    are_numbered = len(names) > 1 and not others  # as runs are, but also x1 and x2
    if are_numbered and (may_name_runs(stem) or not (over_names or _stems([corner]) == {stem})):
        return False
    wide = len(top) > len(rows)
    if 5 * sum(map(is_word, top)) > len(top):
        stems = _stems(top[1:])  # the first may head the units
        if len(stems) == 1 and may_name_runs(*stems):
            return True
        is_row_of_labels = wide and 2 * len(set(top)) <= len(top) and not may_name_runs(corner)
        has_names_row = any(all(map(is_word, row)) and len(set(row)) == len(row) for row in rows[1:3])
        if has_names_row or not (over_names or is_row_of_labels or (wide and not corner and len(stems) == 1)):
            return False
    elif over_names or (names_runs(corner) and top == [str(run) for run in range(1, len(top) + 1)]):
        return True
    elif not wide:
        return False
    elif not are_numbered and len(top) >= 2 * len(rows) and _are_unlike(rows):
        return True
    raise AmbiguityError(
        f"Its first column holds {listed(filter(None, [corner, *names]), 3)}, which may be the names of the inputs and "
        "outputs, with a column for each run. Choose how the runs lie.",
        "transposed",
        {"Each column is a run": True, "Each row is a run": False},
    )


def _stems(labels: list[str]) -> set[str]:
    """'run 1' and 'run 2' have one stem, and so have 'A' and 'B'."""
    return {re.sub(r"\d+|\b[A-Z]$", "", label).strip() for label in labels}


def _are_unlike(rows: list[list[str]]) -> bool:
    """Whether the rows cannot be curves under their axis: the first does not run one way, or they differ in kind."""
    first = read_numerals(pa.array(rows[0][1:])).values
    steps = np.diff(first[np.isfinite(first)])
    if not (np.all(steps > 0) or np.all(steps < 0)):
        return True
    filled = [list(filter(None, row[1:])) for row in rows[1:]]
    kinds = {(all(map(str.isdigit, row)), all(map(is_word, row))) for row in filled if len(set(row)) > 1}
    return len(kinds) > 1
