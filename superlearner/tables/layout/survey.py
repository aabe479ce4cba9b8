"""What the typical row of a Grid looks like, and which lines resemble it."""

from collections.abc import Iterable, Sized
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from superlearner.tables.formats.grid import Grid
from superlearner.tables.values.spellings import COMMENT_MARKS, NO_NUMBER, VALUE, matches

SAMPLE_ROWS = 200
BATCH = 20  # columns


@dataclass(frozen=True)
class Survey:
    used: list[int]  # the columns that hold anything
    numeric: list[int]  # those that hold mostly numbers, or true and false
    filled_lines: np.ndarray  # the lines that are not empty
    comment_lines: set[int]
    valued_lines: np.ndarray  # the lines with a value in a numeric column, comments apart

    def numeric_cells(self, row: list[str]) -> list[str]:
        """What a row has in the numeric columns."""
        return [row[j] for j in self.numeric if j < len(row) and row[j]]

    def covers_most(self, cells: Sized) -> bool:
        return 2 * len(cells) > len(self.numeric)


def survey_of(grid: Grid) -> Survey:
    filled = _any_match(grid, range(grid.width), "(?s).+")
    for line, row in grid.ragged.items():  # which may reach past the last column
        filled[line - 1] = any(row)
    positions = np.flatnonzero(filled & grid.regular)
    positions = positions[np.linspace(0, len(positions) - 1, min(len(positions), SAMPLE_ROWS)).astype(int)]
    sample = pa.concat_arrays([column.take(positions) for column in grid.columns])
    shape = grid.width, len(positions)
    values, blank = matches(sample, VALUE).reshape(shape), matches(sample, "").reshape(shape)
    words = ~values & ~matches(sample, NO_NUMBER).reshape(shape)

    comments = matches(grid.columns[0], f"(?s)({'|'.join(COMMENT_MARKS)}).*") & ~matches(grid.columns[0], NO_NUMBER)
    typical = values.any(axis=0)
    # Labels such as '#1' are no comments: they stand beside values, in a column without any.
    if (typical & comments[positions]).any() and not values[0].any():
        comments[grid.regular] = False
    typical = typical & ~comments[positions] if typical.any() else ~comments[positions]
    numbers = values[:, typical].sum(axis=1)
    numeric = np.flatnonzero((numbers > 0) & (numbers >= words[:, typical].sum(axis=1))).tolist()
    used = np.flatnonzero((~blank[:, typical]).sum(axis=1) > typical.sum() / 10).tolist()
    valued = _any_match(grid, numeric, VALUE) & ~comments
    lines = np.arange(1, grid.last_line + 1)
    return Survey(used, numeric, lines[filled], set(lines[comments].tolist()), lines[valued])


def _any_match(grid: Grid, columns: Iterable[int], pattern: str) -> np.ndarray:
    """Which lines match in any of the columns."""
    found = np.zeros(grid.last_line, dtype=bool)
    chosen = [grid.columns[j] for j in columns]
    for start in (0, *range(1, len(chosen), BATCH)) if chosen else ():  # the first column settles most lines
        left = np.flatnonzero(~found)
        cells = pa.concat_arrays([column.take(left) for column in chosen[start : start + (BATCH if start else 1)]])
        found[left] = matches(cells, pattern).reshape(-1, len(left)).any(axis=0)
        if found.all():
            break
    return found
