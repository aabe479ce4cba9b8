"""Decode a text file, with no byte lost or replaced, and split it into a Grid."""

import io
import re
from functools import partial

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from superlearner.errors import InputError
from superlearner.tables.formats.grid import Grid
from superlearner.tables.formats.separators import SEPARATORS, SPACES, WIDE_GAPS, find_separator, split_line
from superlearner.tables.refusals import CHECK_SAVED, NOT_A_TABLE, SAVE_AGAIN, check_size
from superlearner.tables.table import AmbiguityError

SAMPLE_LENGTH = 2**18
LONGEST_LINE = 2**22  # bytes
UNNAMED_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
OFFERED_ENCODINGS = {
    "Western European": "cp1252",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Japanese": "cp932",
    "Simplified Chinese": "gb18030",
    "Korean": "cp949",
}

_CONTROL = re.compile("[\0-\x08\x0e-\x19\x1c-\x1f]")
_DOCUMENT = re.compile(r'\s*(<[?!]|<html|<table|\[?\s*\{\s*"|%PDF|\{\\rtf)', re.IGNORECASE)
_RUNS_SIDE_BY_SIDE = re.compile(r'(?:^|[\r\n])"?\[run number\]"?([,;\t])"?\d')


def read_text(data: bytes, encoding: str | None = None) -> Grid:
    line_count = max(data.count(b"\n"), data.count(b"\r"))
    check_size(lines=line_count)
    text, notes = _decode(data.removesuffix(b"\x1a"), encoding)  # the end-of-file mark of DOS
    _check_is_text(text)
    if spreadsheet := _RUNS_SIDE_BY_SIDE.search(text[:10_000]):  # BehaviorSpace's, often past the limit on columns
        lines = (split_line(line.rstrip("\n"), spreadsheet[1]) for line in io.StringIO(text, newline=None))
        rows = {number: [cell.strip() for cell in row] for number, row in enumerate(lines, 1)}
        return Grid([pa.array([row[0] for row in rows.values()])], rows, separator=spreadsheet[1], notes=notes)
    head, middle = (text[start : start + SAMPLE_LENGTH] for start in (0, len(text) // 2))
    separator, width = find_separator(head, middle)
    check_size(columns=width)
    if line_count * width > max(4 * len(text), 10**7):
        raise InputError(f"Most of its lines are far shorter than its rows of {width:,} values. {NOT_A_TABLE}")

    grid = _split(text.encode(), separator, width)
    grid.head = head
    grid.ends_mid_line = not text.rstrip(" \t").endswith(("\n", "\r"))
    grid.notes = [f"Values are separated by {SEPARATORS[separator]}.", *notes] if separator in SEPARATORS else notes
    return grid


def _decode(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding was a guess."""
    # Among digits a few letters are too little to tell all encodings apart: 'T (°C)' would pass for Thai.
    detect = partial(chardet.detect, max_bytes=len(data) + 1, include_encodings=UNNAMED_ENCODINGS)
    if not (name := encoding or detect(data)["encoding"]):
        raise InputError(f"It is a binary file, not a table. {NOT_A_TABLE}")
    try:
        text = data.decode(name).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = len(re.split("\r\n?|\n", error.object[: error.start].decode(name)))
        question = f"Line {line} is not {name} text. Choose the file's encoding, or type that line again."
        raise AmbiguityError(question, "encoding", OFFERED_ENCODINGS) from None
    except LookupError, ValueError:
        raise InputError(f"'{name}' is not a text encoding. Try one such as utf-8, cp1250 or cp1251.") from None
    if encoding or name != "Windows-1252" or text.isascii():
        return text, []
    return text, [f"Read as Western European ({name}) text. If letters look wrong, choose another encoding."]


def _check_is_text(text: str) -> None:
    start = text[:10_000]
    if len(_CONTROL.findall(start)) > 1 + len(start) / 100:
        raise InputError(f"It is a binary file, not a table. {NOT_A_TABLE}")
    if _DOCUMENT.match(start[:200]):
        raise InputError(f"It is a document (such as JSON, XML, HTML or PDF), not a table. {NOT_A_TABLE}")
    if not text.strip():
        raise InputError(f"It is empty. {CHECK_SAVED}")
    if text.endswith("\0"):
        raise InputError(f"It ends in blank bytes, so it was cut off while being written. {SAVE_AGAIN}")


def _split(data: bytes, separator: str, width: int) -> Grid:
    delimiter = separator
    if separator == SPACES:
        data = b"".join(b" ".join(line.split()) + b"\n" for line in data.splitlines())
    elif separator == WIDE_GAPS:
        data = b"\n".join(re.sub(rb"[ \t]{2,}", b"\t", line.strip()) for line in data.splitlines())
        delimiter, separator = "\t", SPACES
    elif (spaced := separator.encode() + b' "') in re.sub(rb'"[^"]*"', b'""', data[:SAMPLE_LENGTH]):
        data = data.replace(spaced, spaced.replace(b" ", b""))  # Arrow sees a quotation mark only at a cell's start
    ragged: dict[int, list[str]] = {}

    def keep_ragged(row: pyarrow.csv.InvalidRow) -> str:
        cells = split_line(row.text, delimiter)
        if cells[width : width + 1] == ["#"] and cells[0] != "#":  # a comment after the values
            cells = cells[:width]
        ragged[row.number] = [cell.strip() for cell in cells]
        return "skip"

    names = [str(j) for j in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            # Arrow knows a ragged line's number only on one thread.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=LONGEST_LINE),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=keep_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        raise InputError(f"It has a line of megabytes, or a quotation mark that never closes. {NOT_A_TABLE}") from None
    # The ragged lines go beneath the others, and then back to their places.
    places = [line - 1 - earlier for earlier, line in enumerate(ragged)]
    order = np.insert(np.arange(len(table)), places, len(table) + np.arange(len(ragged)))
    columns = []
    for j, column in enumerate(table.columns):
        more = pa.array([row[j] if j < len(row) else "" for row in ragged.values()], pa.string())
        columns.append(pc.utf8_trim_whitespace(pa.concat_arrays([*column.chunks, more])).take(order))
    grid = Grid(columns, ragged, separator=separator)
    last_cell = grid.row(grid.last_line)[-1].encode()
    if last_cell and data.rstrip().endswith(b'"' + last_cell) and data.count(b'"') % 2:
        raise InputError(f"A quotation mark on line {grid.last_line} never closes, so it may be cut off. {SAVE_AGAIN}")
    return grid
