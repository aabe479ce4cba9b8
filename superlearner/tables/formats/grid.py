"""Every cell of a text file or a sheet, before the table in it has been found."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from superlearner.tables.values.columns import Cells
from superlearner.wording import quoted


@dataclass
class Grid:
    """Lines are numbered from 1."""

    columns: list[pa.Array]  # a trimmed cell for every line; a short line ends in blanks
    ragged: dict[int, list[str]] = field(default_factory=dict)  # the lines with more or fewer cells, as they are
    stored: list[np.ndarray] | None = None  # for a sheet, see Cells.stored
    separator: str = ""
    head: str = ""  # how a text file starts
    ends_mid_line: bool = False
    notes: list[str] = field(default_factory=list)
    merged: list[tuple[int, int, int]] = field(default_factory=list)  # column, first and last line of merged cells
    headings: list[int] = field(default_factory=list)  # lines that were read already, and blanked

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def last_line(self) -> int:
        return len(self.columns[0])

    @cached_property
    def regular(self) -> np.ndarray:
        """Which lines are not ragged."""
        return ~np.isin(np.arange(1, self.last_line + 1), list(self.ragged))

    def without(self, headings: list[int]) -> Grid:
        blank = np.isin(np.arange(1, self.last_line + 1), headings)
        ragged = {line: row for line, row in self.ragged.items() if not blank[line - 1]}
        columns = [pc.if_else(blank, "", column) for column in self.columns]
        return replace(self, columns=columns, ragged=ragged, headings=headings)

    def row(self, line: int) -> list[str]:
        return list(self.ragged.get(line) or (column[line - 1].as_py() for column in self.columns))

    def excerpt(self, line: int) -> str:
        return quoted(" ".join(filter(None, self.row(line))), 40)

    def cells(self, column: int, lines: np.ndarray) -> Cells:
        return Cells(self.columns[column].take(lines - 1), self.stored[column][lines - 1] if self.stored else None)
