"""What the names of a wide table's columns say: which belong to one curve, and where each lies along its axis."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from superlearner.tables.curves.axis import FEWEST_POINTS, UNNAMED, Axis, compact_dates, read_dates
from superlearner.tables.names import names_time, words_of

NAMELESS = "curve"
# The units that one curve's columns may mix, each as a size in the first.
SECONDS = {"s": 1, "ms": 0.001, "sec": 1, "min": 60, "h": 3600, "hr": 3600, "hrs": 3600, "d": 86400, "wk": 604800}
HERTZ = {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9}
SIZES = SECONDS | HERTZ
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "|".join([*MONTHS, "sept", *(each[:3] for each in MONTHS)])
_STEM = r"(?P<stem>.*?)(?:[\s_.@=:(\[]|(?<=[^\W_])-)*"
_DATE = r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d))(?:[ T]\d\d:\d\d(?::\d\d)?)?"
_NUMBER = r"(?P<at>-?\d+([.p]\d+)?([eE][-+]?\d+)?)"
_UNIT = r" ?(?P<unit>[^\W\d_]{0,3})[)\]]?"
_APART = r"(?<![^\W_])"  # from the stem, so that 'summar' holds no March
_AT_THE_END = {
    form: re.compile(rf"{_STEM}{place}")
    for form, place in {
        "date": rf"(?P<at>{_DATE})(?P<unit>)[)\]]?",
        "week": r"(?P<at>\d{4}[-_ ]?W\d\d?)(?P<unit>)",
        "quarter": r"(?P<at>\d{4}[-_ ]?Q[1-4])(?P<unit>)",
        "month of a year": rf"{_APART}(?P<at>(?i:{_MONTH})[-_ ]?(\d\d|\d{{4}}))(?P<unit>)",
        "month": rf"{_APART}(?P<at>(?i:{_MONTH}))(?P<unit>)",
        "clock": r"(?P<at>\d\d?(:[0-5]\d){1,2}|\d\d?(:[0-5]\d)? ?(?i:[ap]m))(?P<unit>)[)\]]?",
        "number": rf"{_NUMBER}{_UNIT}",
    }.items()
}
_WITHIN = re.compile(rf"{_STEM}{_NUMBER}{_UNIT}[\s_.:-]+(?P<rest>\D.*)")


class _Point(NamedTuple):
    """One reading of a column's name."""

    column: str
    form: str  # of its place
    stem: str
    at: str
    unit: str
    rest: str = ""


def curves_in(columns: Iterable[str]) -> dict[str, tuple[list[str], Axis]]:
    """By the name that some columns share, or NAMELESS: those columns, and their axis, in its rising order."""
    groups: dict[tuple[str, ...], list[_Point]] = defaultdict(list)
    for point in (point for column in columns for point in _readings(column)):
        unit = next((next(iter(units)) for units in (SECONDS, HERTZ) if point.unit in units), point.unit)
        groups[point.form, point.stem, unit, point.rest].append(point)
    found, taken = {}, set[str]()
    # A place at the end of the names is likelier than one within them, and a longer curve than a shorter.
    for points in sorted(groups.values(), key=lambda each: (bool(each[0].rest), -len(each))):
        name, names = _curve_name(points[0]), [each.column for each in points]
        if len(points) >= FEWEST_POINTS and name not in found and taken.isdisjoint(names) and (axis := _axis(points)):
            order = np.argsort(axis.values)
            found[name] = [names[k] for k in order], Axis(axis.name, axis.values[order], axis.origin)
            taken.update(names)
    return found


def _readings(column: str) -> Iterator[_Point]:
    for form, pattern in _AT_THE_END.items():
        if match := pattern.fullmatch(column):
            yield _Point(column, form, *match.group("stem", "at", "unit"))
            if form != "clock":  # 400pm may be a length
                break
    if match := _WITHIN.fullmatch(column):
        yield _Point(column, "number", *match.group("stem", "at", "unit", "rest"))


def _curve_name(point: _Point) -> str:
    """'Conc at 4 h (mg/L)' is part of 'Conc (mg/L)', and 'day4_level' of 'level'."""
    if not point.rest:
        return re.sub(r"[(\[][^)\]]*$", "", point.stem) or point.stem or NAMELESS  # 'G(t=1)' is part of 'G'
    stem = "" if _names_the_axis(point.stem) else re.sub(r"[\s_]at$", "", point.stem)
    return f"{stem} {point.rest}".strip()


def _names_the_axis(word: str) -> bool:
    return " " not in words_of(word) and names_time(word)


def _axis(points: list[_Point]) -> Axis | None:
    """In the order of the points. None unless each has a place of its own."""
    places, first = pd.Index([each.at for each in points]), points[0]
    if (dates := _dates(places, first.form)) is not None:
        axis = Axis.of_dates("date", dates)
    elif first.form == "month":
        axis = Axis("month", _unwrapped(np.array([*map(_month, places)], dtype=float), 12))
    elif first.form == "clock" or _is_a_bare_clock(places):
        axis = Axis("hour", _unwrapped(np.array([*map(_hours, places)]), 24))
    else:
        unit = Counter(each.unit for each in points).most_common(1)[0][0]
        sizes = np.array([SIZES.get(each.unit, 1) / SIZES.get(unit, 1) for each in points])
        axis = Axis(unit or _axis_name(first), sizes * np.array(places.str.replace("p", "."), dtype=float))
    return axis if np.isfinite(axis.values).all() and len(np.unique(axis.values)) == len(points) else None


def _dates(places: pd.Index, form: str) -> pd.DatetimeIndex | None:
    """A week, a month or a quarter stands at its first day."""
    if form == "week":
        return pd.to_datetime(places.str.replace(r"\D+", " ", regex=True) + " 1", format="%G %V %u", errors="coerce")
    if form == "quarter":
        return pd.to_datetime(
            [f"{each[:4]}-{3 * int(each[-1]) - 2}" for each in places], format="%Y-%m", errors="coerce"
        )
    if form == "month of a year":
        years = places.str.extract(r"(\d+)", expand=False)
        texts = [f"{year}-{_month(each)}" for year, each in zip(years, places, strict=True)]
        return pd.to_datetime(texts, format="%y-%m" if len(years[0]) == 2 else "%Y-%m", errors="coerce")
    return read_dates(places) if form == "date" else compact_dates(places)


def _month(text: str) -> int:
    return 1 + [each[:3] for each in MONTHS].index(text[:3].casefold())


def _hours(text: str) -> float:
    parts = [text[:2], text[2:]] if text.isdigit() else re.findall(r"\d+", text)
    hours = sum(int(part) / 60**place for place, part in enumerate(parts))
    return hours % 12 + 12 * ("p" in text.casefold()) if text[-1] in "mM" else hours


def _is_a_bare_clock(places: pd.Index) -> bool:
    """Whether 0600, 0630, 0700 and so on are evenly spaced as times, where they are not as numbers."""
    if not places.str.fullmatch(r"([01]\d|2[0-4])[0-5]\d").all():
        return False
    as_times, as_numbers = _unwrapped(np.array([*map(_hours, places)]), 24), places.astype(float)
    return bool(np.ptp(np.diff(np.sort(as_times))) < 1e-9 < np.ptp(np.diff(np.sort(as_numbers))))


def _unwrapped(values: np.ndarray, period: float) -> np.ndarray:
    """Hours or months that rise, start again once, and end before where they began, as a night's do."""
    falls = np.r_[False, np.diff(values) < 0]
    return values + period * falls.cumsum() if falls.sum() == 1 and values[-1] < values[0] else values


def _axis_name(point: _Point) -> str:
    """The columns cases_day_1, cases_day_2 and so on run along the day."""
    *others, last = words_of(point.stem).split(" ")
    return last if (others or point.rest) and _names_the_axis(last) else UNNAMED
