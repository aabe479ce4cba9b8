"""Turn a column of text into numbers, exactly, and gather the evidence on its decimal mark."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from superlearner.errors import InputError
from superlearner.tables.values.prefixes import shifted, split_prefixes
from superlearner.tables.values.spellings import FULL_WIDTH, GROUPING, INFINITY, NO_NUMBER, matches, without_gaps

_EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 is a little over one, or over a thousand
_UNGROUPED = r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?"
# By decimal mark, the numbers that have the other mark between their thousands.
_GROUPED = {
    ".": r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?",
    ",": r"[+-]?[1-9]\d{0,2}(\.\d{2,3})*\.\d{3}(,\d*)?",
}
_READABLE = "|".join([_UNGROUPED, *_GROUPED.values()])
_UNIT = r"(?P<unit> [\pL°µ%][\pL°µ/²³^·]*\d?|[\pL°µ][\pL/²³]+|°| ?[$€£])"
# (pattern, replacement, what to tell the user)
_RESPELLINGS = (
    (r"\s+#.*", "", "values without the comments after them"),
    ("[−–]", "-", ""),
    (r"^\(([\d.,]+)\)$", r"-\1", "brackets as minus signs"),
    (r"^([\d.,]+)-$", r"-\1", "trailing minus signs"),
    (rf"(\d){GROUPING}(\d\d\d)", r"\1\2", "thousands marks"),
    (rf"(\d){GROUPING}(\d\d\d)", r"\1\2", "thousands marks"),  # matches cannot overlap, so go twice
    (r"^([+-]?[\d.,]+)[dD]([+-]?\d+)$", r"\1e\2", "Fortran exponents"),
    (r"^([+-]?\d*\.\d+)([+-]\d{3})$", r"\1e\2", "Fortran exponents"),
    (r"([eE][+-]?\d+)[.,]0*$", r"\1", ""),
)


@dataclass
class Numerals:
    """A column read as numbers."""

    values: np.ndarray  # NaN at gaps and words
    words: np.ndarray  # positions of cells that are neither numbers nor gaps
    marks: set[str] = field(default_factory=set)  # the decimal marks that some cell proves
    doubtful: dict[str, int] = field(default_factory=dict)  # by mark, the position of the first cell such as 1,234
    conversions: set[str] = field(default_factory=set)
    unit: str = ""


def read_numerals(text: pa.Array, decimal: str | None = None) -> Numerals:
    """Without `decimal`, the mark in a cell such as 1,234 is taken for the decimal mark."""
    text = without_gaps(text)
    result = Numerals(np.full(len(text), np.nan), np.empty(0, dtype=int))
    if matches(text, r"[+-]?\d+").all():
        with suppress(pa.ArrowInvalid):  # past 64 bits, they are floats
            return replace(result, values=np.array(pc.ascii_ltrim(text, "+").cast(pa.int64())))
    if (matches(text[:100], r"[+-]?\d*\.\d+(e.*)?") & ~matches(text[:100], _EITHER_WAY)).any():
        with suppress(pa.ArrowInvalid):  # most columns prove their decimal point at once, and hold nothing odd
            return replace(result, values=np.array(text.cast(pa.float64())), marks={"."})
    readable, infinite = matches(text, _READABLE), matches(text, INFINITY)
    odd = ~readable & ~infinite & ~matches(text.fill_null(""), NO_NUMBER)
    rest = text.filter(odd)
    if prefixed := split_prefixes(rest, text.filter(readable)) if len(rest) else None:
        rest, result.unit = prefixed.bare, prefixed.unit
    elif len(rest) > readable.sum():
        rest, result.unit = _without_unit(rest)
    percent = np.flatnonzero(odd)[matches(rest, "[^#]*%")]
    rest, readable[odd], result.conversions = _respelt(rest)
    percent = percent[readable[percent]]
    result.words = np.flatnonzero(odd & ~readable)
    text = pc.if_else(readable, pc.replace_with_mask(text, odd, rest), None)
    text = _with_decimal_points(text, decimal, result)
    result.values[:] = text.cast(pa.float64())
    result.values[percent] = [_hundredth(cell) for cell in text.take(percent).to_pylist()]
    result.values[infinite] = np.inf
    if prefixed:
        result.values[odd] = list(map(shifted, result.values[odd].tolist(), prefixed.powers.tolist(), strict=True))
        result.conversions.add(prefixed.conversion)
    return result


def _hundredth(number: str) -> float:
    """An exponent put in the text rounds only once: 1.1% is exactly 0.011."""
    return float(number) * 0.01 if "e" in number.lower() else float(f"{number}e-2")


def _respelt(text: pa.Array) -> tuple[pa.Array, np.ndarray, set[str]]:
    """The cells in an ordinary spelling, which of them are now numbers, and the conversions that it took."""
    changes = [("per cent signs (50% is 0.5)", matches(text, "[^#]*%"))]
    text = pc.if_else(matches(text, FULL_WIDTH), pc.utf8_normalize(text, "NFKC"), text)
    text = pc.utf8_rtrim(text, "% \u00a0\u202f")
    for pattern, replacement, conversion in _RESPELLINGS:
        before, text = text, pc.replace_substring_regex(text, pattern, replacement)
        changes.append((conversion, np.array(pc.not_equal(before, text))))
    readable = matches(text, _READABLE)
    return text, readable, {conversion for conversion, changed in changes if conversion and (changed & readable).any()}


def _with_decimal_points(text: pa.Array, decimal: str | None, result: Numerals) -> pa.Array:
    """The numbers without thousands marks or decimal commas. What their marks show is put in `result`."""
    either_way = matches(text, _EITHER_WAY)
    counts = {mark: pc.count_substring(text, mark).fill_null(0).to_numpy() for mark in ".,"}
    for mark, other in (".,", ",."):
        alone = (counts[mark] == 1) & (counts[other] == 0)
        grouped = matches(text, _GROUPED[mark]) & ~either_way
        if (grouped | (alone & ~either_way)).any():
            result.marks.add(mark)
        if (doubtful := alone & either_way).any():
            result.doubtful[mark] = int(doubtful.argmax())
        if decimal == mark:
            grouped |= either_way & (counts[other] == 1)
        if grouped.any():
            result.conversions.add("thousands marks")
            text = pc.if_else(grouped, pc.replace_substring(text, other, ""), text)
        if mark == "," and (alone & ~(either_way & (decimal == "."))).any():
            result.conversions.add("decimal commas")
    if set(result.doubtful) == result.marks and len(result.marks) == 1:  # the column itself settles it
        result.doubtful = {}
    return pc.replace_substring(text, ",", ".")


def _without_unit(text: pa.Array) -> tuple[pa.Array, str]:
    """Take off a unit, as in '12 kg' or '$12', if no cell has another."""
    signed = pc.replace_substring_regex(text, r"^([$€£]) ?[−-]|^([$€£]) ?\((.*)\)$|^\(([$€£].*)\)$", r"-\1\2\3\4")
    for pattern in (
        rf"^(?P<sign>[+−-]?)(?P<digits>[\d.,]+(?:[eE][+-]?\d+)?){_UNIT}$",
        r"^(?P<sign>[+−-]?)(?P<unit>[$€£]) ?(?P<digits>[\d.,]+)$",
    ):
        parts = pc.extract_regex(signed, pattern)
        units = pc.unique(pc.utf8_trim_whitespace(pc.struct_field(parts, "unit"))).drop_null().to_pylist()
        if len(units) == 1 and units != ["%"]:
            bare = pc.binary_join_element_wise(pc.struct_field(parts, "sign"), pc.struct_field(parts, "digits"), "")
            return pc.coalesce(bare, text), units[0]
    return text, ""


def typed_number(text: str) -> float:
    """One number as a user typed it, read as it would be in a file."""
    numerals = read_numerals(pa.array([text.strip()]))
    if "," in numerals.doubtful:
        meanings = f"{text.strip().replace(',', '')} or {text.strip().replace(',', '.')}"
        raise InputError(f"'{text.strip()}' could mean {meanings}. Type it as one of those.")
    if not np.isfinite(numerals.values[0]):
        raise InputError(f"'{text.strip()}' is not a number. Type one such as 0.5, 1200 or 1e-7.")
    return float(numerals.values[0])


def typed_numbers(text: str) -> list[float]:
    """Commas separate them, unless spaces or semicolons do, or they could mark thousands."""
    parts = [part for part in re.split(r",?[\s;]+|,$", text.strip()) if part]
    if len(parts) == 1 and re.fullmatch(_GROUPED["."], parts[0]) and parts[0].count(",") > 1:
        raise InputError(f"'{parts[0]}' could be one number or several. Put spaces between numbers, and no commas.")
    if len(parts) == 1 and not re.fullmatch(_EITHER_WAY, parts[0]):
        parts = parts[0].split(",")
    return [typed_number(part) for part in parts]
