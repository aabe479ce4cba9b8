"""The names and units of a table's columns."""

import re
from dataclasses import dataclass, field
from itertools import count

import numpy as np
import pandas as pd

from superlearner.tables.formats.grid import Grid
from superlearner.tables.formats.separators import SPACES, WIDE_GAPS, split_line
from superlearner.tables.layout.survey import Survey
from superlearner.tables.table import AmbiguityError
from superlearner.tables.values.spellings import are_units, bare_unit, is_comment, is_failure, is_word, plain
from superlearner.wording import counted, joined, listed

ROW_NAME = "row name"
LINES_ABOVE = 50


@dataclass(frozen=True)
class Header:
    names: list[str]  # one for each column of the grid, blank where the file gives none
    body_start: int
    lines: list[int] = field(default_factory=list)
    units: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def is_names_row(row: list[str], survey: Survey) -> bool:
    """Whether a row has words over most of the columns, and over at least one column of numbers."""
    # R and pandas leave the first name out.
    named = sum(j < len(row) and (bool(row[j]) or j == 0) for j in survey.used)
    words = [row[j] for j in survey.numeric or survey.used if j < len(row) and is_word(row[j])]
    return 2 * named > len(survey.used) and any(re.search(r"\w", word) for word in words)


def has_run_labels(grid: Grid, survey: Survey, row: list[str]) -> bool:
    """Whether a row shares a label with the first runs, which makes its other words strays and not names."""
    columns = [j for j in set(survey.used) - set(survey.numeric) if j < len(row) and row[j]]
    return any(row[j] in grid.cells(j, survey.valued_lines[:30]).text.to_pylist() for j in columns)


def find_header(grid: Grid, survey: Survey, first: int, header: bool | int | None) -> Header:
    """`first` is the first line with values. `header` is the user's word: False, True or the number of a line."""
    line = _names_line(grid, survey, first, bool(header)) if header is None or header is True else int(header)
    if not line:
        note = "Found no column names, so the columns are numbered."
        return Header([""] * grid.width, first if survey.numeric else 1, notes=[note])
    names = _aligned(grid, survey, line)
    if len(names) != grid.width:
        raise AmbiguityError(
            f"Line {line} has {counted(len(names), 'name')}, but the rows have {counted(grid.width, 'value')}. "
            "Give each column one name, and put quotation marks round any name or value that holds the separator. "
            "Or read the table without names.",
            "header",
            {"Skip that line and number the columns": False},
        )
    lines, units, notes = [line], {}, []
    if is_comment(mark := grid.row(line)[0]) and names[0] != mark:
        notes.append(f"Took the column names from line {line}, without its leading '{mark[0]}'.")
    if line > 1 and _is_group_row(groups := grid.row(line - 1), names):
        names = _with_groups(groups, names)
        lines.insert(0, line - 1)
        notes.append(f"Joined the column names on lines {line - 1} and {line}.")
    if line < survey.filled_lines[-1]:
        below = int(survey.filled_lines[survey.filled_lines > line][0])
        row = _aligned(grid, survey, below)
        # Under names that the user chose, or if it repeats itself, a further row of words can only describe them.
        settled = (header is not True and header == line) or _has_repeats(row)
        described = settled and below not in survey.comment_lines and _is_all_names(grid, survey, row)
        if len(row) == grid.width and (described or are_units(survey.numeric_cells(row))):
            units = dict(enumerate(map(bare_unit, row)))
            lines.append(below)
            notes.append(f"Read line {below} as the columns' units.")
    return Header([plain(name) for name in names], lines[-1] + 1, lines, units, notes)


def _names_line(grid: Grid, survey: Survey, first: int, exists: bool) -> int | None:
    filled = survey.filled_lines
    above = (filled[filled < first][-LINES_ABOVE:] if survey.numeric else filled[:LINES_ABOVE]).tolist()
    rows = {line: _aligned(grid, survey, line) for line in above}
    named = {line: row for line, row in rows.items() if len(row) == grid.width and is_names_row(row, survey)}
    if grid.separator == SPACES:  # '% Table: Table 1 -' may have a word for each column by chance
        named = {
            line: row for line, row in named.items() if not (line in survey.comment_lines and row[0].endswith(":"))
        }
    if not survey.numeric:
        return next((line for line in named if line not in survey.comment_lines), above[0])
    if named:
        return _choose_names(grid, survey, named)
    if first <= grid.last_line and (exists or _is_header_with_numbers(grid, survey, first)):
        return first
    # Words just above the values, but too few or too many, must not be passed over as a title.
    misfits = [line for line in above[-1:] if line in grid.ragged and not _is_remark(grid, survey, line)]
    return next((line for line in misfits if len(rows[line]) > 1 and all(map(is_word, rows[line]))), None)


def _is_remark(grid: Grid, survey: Survey, line: int) -> bool:
    """A comment, unless it is single words between separators, as in '#,width,height'."""
    is_prose = grid.separator == SPACES or any(" " in cell.lstrip("#%/! ") for cell in grid.row(line))
    return line in survey.comment_lines and is_prose


def _aligned(grid: Grid, survey: Survey, line: int) -> list[str]:
    """A line's cells without its comment mark, one for each column if they can be made to fit."""
    row = grid.row(line)
    is_marked = is_comment(row[0])
    if grid.separator == SPACES and line in grid.ragged:  # names with spaces in them may have wider gaps between them
        written = "".join(re.split(r"\r\n?|\n", grid.head, maxsplit=line)[line - 1 : line])
        names = split_line(written.strip().lstrip("#%/!"), WIDE_GAPS)
        if len(names) == grid.width > 1 and '"' not in written:
            return names
    if is_marked and grid.head and f'"{row[0]}"' not in grid.head and not re.match(r"[#%] ?of ", row[0]):
        if bare := row[0].lstrip("#%/! "):
            row[0] = bare
        elif grid.separator == SPACES or (len(row) > grid.width and not any(row[grid.width + 1 :])):
            row.pop(0)
    if len(row) > grid.width and grid.separator == SPACES:
        row = re.findall(r"\S+(?: [(\[][^)\]]*[)\]]\S*)*", " ".join(row))  # 'Time (s)' is one name
    while len(row) > grid.width and not row[-1]:
        row.pop()
    if len(row) == grid.width - 1 and grid.width - 1 not in survey.used:
        return [*row, ""]
    if len(row) == grid.width - 1 and not is_marked and _starts_with_row_names(grid, survey, row):
        return ["", *row]
    return row


def _starts_with_row_names(grid: Grid, survey: Survey, row: list[str]) -> bool:
    firsts = [grid.row(line)[0] for line in survey.valued_lines[:20]]
    is_title = len(row) == 1 and f'"{row[0]}"' not in grid.head
    return not is_title and are_row_names(firsts)


def are_row_names(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and all(cell.isdigit() or is_word(cell) for cell in cells)


def _choose_names(grid: Grid, survey: Survey, rows: dict[int, list[str]]) -> int:
    """The nearest row of names above the values, passing over units, failed runs and remarks."""
    top, *lower = rows
    lines = [top, *(line for line in lower if not _is_failed_run(grid, survey, rows[line]))]
    lines = [line for line in lines if not (line - 1 in lines and _is_units_line(survey, line, rows))]
    uncommented = [line for line in lines if line not in survey.comment_lines]
    line = (uncommented or lines)[-1]
    # A title seldom has a cell for every column, unless there are only two, or spaces split it.
    rival = line - 1 in uncommented and rows[line - 1] != rows[line] and _is_all_names(grid, survey, rows[line - 1])
    if rival and grid.width > 2 and grid.separator != SPACES and not _is_group_row(rows[line - 1], rows[line]):
        raise AmbiguityError(
            f"Lines {line - 1} and {line} could both be the column names. Choose which.",
            "header",
            {f"{grid.excerpt(each)} (line {each})": each for each in (line - 1, line)},
        )
    return line


def _is_units_line(survey: Survey, line: int, rows: dict[int, list[str]]) -> bool:
    row, above = rows[line], rows[line - 1]
    # Just under a comment, 'm, s' is more likely the names than the units of names in the comment.
    if line - 1 in survey.comment_lines and line not in survey.comment_lines:
        return any(cell.startswith(("(", "[")) for cell in row) and are_units(survey.numeric_cells(row))
    repeats_under_names = len(row) > 2 and _has_repeats(row) and all(above) and not _has_repeats(above)
    return repeats_under_names or are_units(survey.numeric_cells(row))


def _has_repeats(row: list[str]) -> bool:
    given = list(filter(None, row))
    return len(set(given)) < len(given)


def _is_failed_run(grid: Grid, survey: Survey, row: list[str]) -> bool:
    return all(map(is_failure, filter(is_word, survey.numeric_cells(row)))) or has_run_labels(grid, survey, row)


def _is_all_names(grid: Grid, survey: Survey, row: list[str]) -> bool:
    words = list(filter(is_word, survey.numeric_cells(row)))
    return len(words) == len(survey.numeric) and not _is_failed_run(grid, survey, row)


def _is_header_with_numbers(grid: Grid, survey: Survey, line: int) -> bool:
    """Whether the first row with values is a header, as in 'dose, 0.1, 0.2' or '0, 1, 2'."""
    row = grid.row(line)
    later = [grid.row(each) for each in survey.valued_lines[survey.valued_lines > line][:20]]
    if len(row) != grid.width or not later:
        return False
    cells = survey.numeric_cells(row)
    values = [cell for run in later for cell in survey.numeric_cells(run)]
    others = set(values) - set(cells)
    only_it_is_quoted = others and f'"{cells[0]}"' in grid.head and not any(f'"{cell}"' in grid.head for cell in others)
    if only_it_is_quoted or any(is_word(cell) and not is_failure(cell) for cell in cells):
        return True
    if len(cells) < 2 or not all(re.fullmatch("[0-9]{1,9}", cell) for cell in cells):
        return False
    numbers = list(map(int, cells))
    evenly_rising = len(set(np.diff(numbers))) == 1 and numbers[0] < numbers[1]
    if not evenly_rising or 2 * sum(cell.isdigit() for cell in values) >= len(values):
        return False
    if numbers[:2] == [0, 1] and (len(numbers) > 2 or not row[0]):  # as pandas names columns
        return True
    raise AmbiguityError(
        f"Line {line} holds {joined(row)}, which may be the columns' names or the first run. Choose which.",
        "header",
        {"They are the names of the columns": True, "They are the first run": False},
    )


def _is_group_row(row: list[str], names: list[str]) -> bool:
    """Whether headings that each span several columns are needed to tell the names below them apart."""
    fits = len(row) == len(names) and any(row[1:])
    return fits and _has_repeats(names) and not _has_repeats(_with_groups(row, names))


def _with_groups(row: list[str], names: list[str]) -> list[str]:
    groups = pd.Series([heading or None for heading in row], dtype="str").ffill().fillna("")
    return [f"{group} {name}".strip() for group, name in zip(groups, names, strict=True)]


def distinct_names(names: list[str]) -> tuple[list[str], list[str]]:
    """The names with repeats numbered, and a note if there were any."""
    taken, result, changes = set(names), list(names), []
    for j in np.flatnonzero(pd.Index(names).duplicated()):
        result[j] = next(new for number in count(2) if (new := f"{names[j]} ({number})") not in taken)
        taken.add(result[j])
        changes.append(result[j])
    return result, [f"Numbered the repeated column names: {listed(changes)}."] if changes else []
