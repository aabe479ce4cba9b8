"""Decide what each column holds, and convert it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_bool_dtype, is_float, is_float_dtype, is_integer, is_integer_dtype

from superlearner.errors import InputError
from superlearner.tables.names import names_dates
from superlearner.tables.table import AmbiguityError, Table
from superlearner.tables.values.labels import kind_of_words, read_flags, read_labels
from superlearner.tables.values.numerals import Numerals, read_numerals
from superlearner.tables.values.spellings import (
    FAILURE,
    FORMULA_START,
    SHEET_ERROR,
    is_value,
    loose,
    matches,
    units_among,
    without_gaps,
)
from superlearner.wording import counted, joined, listed, plural, quoted

MOST_NOTES = 20  # about single columns
SERIAL_DATES = 25_569, 73_051  # the years 1970 to 2099, as spreadsheets count days


@dataclass(frozen=True)
class Cells:
    """A column as it was written, without the spaces round each cell."""

    text: pa.Array
    stored: np.ndarray | None = None  # the cells that were stored as numbers, which need no reading; NaN elsewhere

    @classmethod
    def from_objects(cls, objects: list[Any]) -> Cells:
        stored = np.array([cell if is_float(cell) or is_integer(cell) else np.nan for cell in objects], dtype=float)
        text = ["" if cell is None else str(cell).strip() for cell in objects]
        for position in np.flatnonzero(stored == np.round(stored)):
            text[position] = text[position].removesuffix(".0")
        return cls(pa.array(text, pa.string()), stored)


def column_kind(values: pd.Series) -> str:
    """'number', 'whole', 'flag', 'category', 'date', 'text' or 'empty'."""
    if pd.isna(values.array).all():
        return "empty"
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "category"
    if is_bool_dtype(values):
        return "flag"
    if is_integer_dtype(values):
        return "whole"
    if is_float_dtype(values):
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        # Every float past 2**53 is whole, whatever it measures.
        return "number" if np.any((np.floor(numbers) < numbers) | (np.abs(numbers) > 2**53)) else "whole"
    if values.dtype.kind in "mM":
        return "date"
    return kind_of_words(pa.array(values.astype("str"), pa.string()))


def tidy_frame(frame: pd.DataFrame) -> Table:
    """Interpret a DataFrame's columns as `read_table` does a file's. Rows and names stay as they are."""
    if not isinstance(frame, pd.DataFrame):
        given = type(frame).__name__
        raise InputError(f"The table must be a pandas DataFrame, not {given}. Use read_table(...).frame.")
    names = pd.Index([str(name) for name in frame.columns])
    if names.has_duplicates:
        raise InputError(f"The table has two columns called {quoted(names[names.duplicated()][0])}. Rename one.")
    return interpret(dict(zip(names, (as_column(values) for _, values in frame.items()), strict=True)))


def as_column(values: pd.Series) -> Cells | pd.Series:
    """A column in its final type if it has one, or else as cells to interpret."""
    values = values.reset_index(drop=True)
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values
    if is_bool_dtype(values):
        return values.astype("boolean" if values.hasnans else bool)
    if is_integer_dtype(values) and not values.hasnans and (values.empty or values.max() < 2**63):
        return values.astype(np.int64)
    if is_integer_dtype(values) or is_float_dtype(values):
        return values.astype(np.float64)
    written = values if values.dtype == object else values.astype("str")
    return Cells.from_objects(written.to_numpy(object, na_value=None).tolist())


def interpret(
    columns: Mapping[str, Cells | pd.Series],
    decimal: str | None = None,
    separator: str = ",",
    lines: np.ndarray | None = None,
) -> Table:
    """`lines` gives each row's line in the file, for the notes."""
    notes = _Notes(lines)
    columns = {name: _without_errors(name, column, notes) for name, column in columns.items()}
    texts = {name: cells for name, cells in columns.items() if isinstance(cells, Cells)}
    readings = {
        name: _as_numbers(cells) for name, cells in texts.items() if matches(cells.text, r"(?s).*[\d０-９].*").any()
    }
    numbers = {name: found for name, found in readings.items() if _has_only_strays(texts[name], found)}
    file_marks = {mark for numerals in numbers.values() for mark in numerals.marks}
    series = {}
    for name, column in columns.items():
        if not isinstance(column, Cells):
            values = column
        elif name in numbers:
            numerals = numbers[name]
            if numerals.doubtful:
                if not (decimal or file_marks):
                    notes.shared["Took the point for the decimal mark in {}: 1.234 is a little over one."].append(name)
                numerals = _as_numbers(column, decimal or _decimal_mark(name, column, numerals, file_marks, separator))
            for conversion in sorted(numerals.conversions):
                notes.shared[f"Read {conversion} in {{}}."].append(name)
            notes.strays(name, column.text, numerals.words, "numbers")
            values = pd.Series(numerals.values, copy=False)
        else:
            values = _as_words(name, without_gaps(column.text), notes)
        if values.dtype == np.float64 and (infinite := np.isinf(values.to_numpy())).any():
            notes.own.append(f"{quoted(name)} is infinite in {notes.rows(np.flatnonzero(infinite))}: read as missing.")
            values = values.mask(infinite)
        if _are_serial_dates(name, values):
            notes.shared["Set aside as dates, which spreadsheets save as numbers of days: {}."].append(name)
            values = pd.to_datetime(values, unit="D", origin="1899-12-30").dt.round("s").astype("str")
        series[name] = values
    units = {name: numerals.unit for name, numerals in numbers.items() if numerals.unit}
    return Table(pd.DataFrame(series, copy=False), notes.sentences(), units)


def _without_errors(name: str, column: Cells | pd.Series, notes: _Notes) -> Cells | pd.Series:
    if not isinstance(column, Cells) or not pc.starts_with(column.text, "#").true_count:
        return column
    errors = matches(column.text, SHEET_ERROR)
    if errors.any():
        kinds, where = listed(pc.unique(column.text.filter(errors)).to_pylist(), 3), notes.rows(np.flatnonzero(errors))
        notes.own.append(f"{quoted(name)} has the spreadsheet error {kinds} in {where}: read as missing.")
    return replace(column, text=pc.if_else(errors, "", column.text))


def _are_serial_dates(name: str, values: pd.Series) -> bool:
    first, last = SERIAL_DATES
    return values.dtype.kind in "if" and names_dates(name) and first <= values.min() <= values.max() < last


def _as_numbers(cells: Cells, decimal: str | None = None) -> Numerals:
    if cells.stored is None or (typed := np.isnan(cells.stored)).all():
        return read_numerals(cells.text, decimal)
    numerals = read_numerals(pc.if_else(typed, cells.text, None), decimal)
    values = np.where(typed, numerals.values, cells.stored)
    is_whole = np.all((values == np.round(values)) & (np.abs(values) < 2**53)) and not numerals.doubtful
    return replace(numerals, values=values.astype(np.int64) if is_whole else values)


def _has_only_strays(cells: Cells, numerals: Numerals) -> bool:
    """Whether a column's words, if it has any, are few enough for it to be a column of numbers."""
    if not len(numerals.words):
        return True
    present = numerals.values[~np.isnan(numerals.values)]
    words = cells.text.take(numerals.words)
    words = words.filter(~matches(words, FAILURE))
    levels = len(pd.unique(present))
    measured = levels >= max(10, 3 * len(pc.unique(words)))
    rare = len(present) >= (3 if len(words) > 2 else 1) * len(words)
    # A word that comes about as often as each of a few numbers, like 'control' among doses, is one more level.
    repeats = len(words) / max(1, len(pc.unique(words)))
    is_level = repeats > 1 and 2 * levels <= len(present) < 1.5 * repeats * levels
    return levels > 0 and (measured or (rare and not is_level))


def _decimal_mark(name: str, cells: Cells, numerals: Numerals, file_marks: set[str], separator: str) -> str:
    """The mark that the column proves, or else the file. Without proof, only an ordinary 1.234 goes unquestioned."""
    marks = numerals.marks or file_marks
    only_points = set(numerals.doubtful) == {"."} and not numerals.marks
    if only_points and separator == ",":  # here one quoted '1,5' elsewhere is too little to make 1.234 a thousand
        if marks != {","}:
            return "."
    elif len(marks) == 1:
        return next(iter(marks))
    elif only_points and not marks and separator != ";" and not matches(cells.text, r"-?\d{3}").any():
        return "."
    mark, row = min(numerals.doubtful.items())
    cell = cells.text[row].as_py()
    as_decimal, as_thousands = f"{cell} means {cell.replace(mark, '.')}", f"{cell} means {cell.replace(mark, '')}"
    raise AmbiguityError(
        f"{quoted(name)} holds {quoted(cell)} in row {row + 1}, and nothing settles whether the '{mark}' "
        "marks decimals or thousands. Choose the decimal mark.",
        "decimal",
        {f"{as_decimal} (decimals)": mark, f"{as_thousands} (thousands)": "," if mark == "." else "."},
    )


def _as_words(name: str, text: pa.Array, notes: _Notes) -> pd.Series:
    if text.null_count == len(text):
        return pd.Series(np.full(len(text), np.nan))
    if flags := read_flags(text):
        notes.strays(name, text, flags[1], "true and false")
        return flags[0]
    if (kind := kind_of_words(text)) != "category":
        what = "dates or times, which serve only as a curve's axis" if kind == "date" else "free text"
        notes.shared[f"Set aside as {what}: {{}}."].append(name)
        return pd.Series(pc.replace_substring_regex(text, f"^'({FORMULA_START})", r"\1"), dtype="str")
    labels, merged = read_labels(text)
    for label in labels.cat.categories:
        if not label.isascii() and label.encode().decode("cp1252", "replace") in labels.cat.categories:
            raise InputError(f"{quoted(name)} has {quoted(label)} in two encodings. Save all of the file as UTF-8.")
    words = [label for label in labels.cat.categories if not is_value(label)]
    if 0 < 2 * len(words) <= len(labels.cat.categories):
        notes.own.append(f"{quoted(name)} has {listed(words, 3)} too often for a column of numbers: read as labels.")
    if len(units := units_among(list(labels.cat.categories))) > 1:
        notes.own.append(f"{quoted(name)} has numbers in {listed(units)}: read as labels. Convert them to one unit.")
    spellings = {loose(label): label for label in labels.cat.categories}
    for label in labels.cat.categories:
        bare = re.sub(r"\.(?!\d)", "", label)
        if bare != label and (twin := spellings.get(loose(bare))):
            notes.own.append(
                f"In {quoted(name)}, {listed([twin, label])} differ only by a full stop: read as two labels."
            )
    if merged:
        changes = joined(f"{quoted(spelling)} as {quoted(label)}" for spelling, label in merged.items())
        notes.own.append(f"In {quoted(name)}, labels that differ only in case or spacing are one: read {changes}.")
    return labels


class _Notes:
    def __init__(self, lines: np.ndarray | None) -> None:
        self.lines = lines
        self.own: list[str] = []
        self.shared: dict[str, list[str]] = defaultdict(list)  # a sentence -> the columns that it is true of

    def rows(self, positions: np.ndarray) -> str:
        shown, count = positions[:5], len(positions)
        where = f"{plural(count, 'row')} {joined(shown + 1, total=count)}"
        if self.lines is None:
            return where
        return f"{where} ({plural(count, 'line')} {joined(self.lines[shown])} of the file)"

    def strays(self, name: str, text: pa.Array, positions: np.ndarray, expected: str) -> None:
        if len(positions):
            words = listed(pc.unique(text.take(positions)).to_pylist(), 3)
            where = self.rows(positions)
            self.own.append(f"{quoted(name)} holds {expected}, but has {words} in {where}: read as missing.")

    def sentences(self) -> list[str]:
        own = self.own[:MOST_NOTES]
        if more := len(self.own) - len(own):
            own.append(f"{counted(more, 'more column')} had such faults.")
        return own + [sentence.format(listed(names)) for sentence, names in self.shared.items()]
