"""What the names of a wide table's columns say: which belong to one curve, and where each lies along its axis."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from superlearner.tables.curves.axis import FEWEST_POINTS, UNNAMED, Axis, compact_dates, read_dates
from superlearner.tables.curves.periods import CYCLES, PERIODS, first_day, within_its_cycle
from superlearner.tables.names import names_time, words_of

NAMELESS = "curve"
# The units that one curve's columns may mix, each as a size in the first.
SECONDS = {"s": 1, "ms": 0.001, "sec": 1, "min": 60, "h": 3600, "hr": 3600, "hrs": 3600, "d": 86400, "wk": 604800}
HERTZ = {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9}
SIZES = SECONDS | HERTZ
_STEM = r"(?P<stem>.*?)(?:[\s_.@=:(\[]|(?<=[^\W_])-)*"
_DATE = r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d))(?:[ T]\d\d:\d\d(?::\d\d)?)?"
_NUMBER = r"(?P<at>-?\d+([.p]\d+)?([eE][-+]?\d+)?)"
_UNIT = r" ?(?P<unit>[^\W\d_]{0,3})[)\]]?"
_AT_THE_END = {
    **{form: re.compile(rf"{_STEM}(?P<at>{at})(?P<unit>)[)\]]?") for form, at in ({"date": _DATE} | PERIODS).items()},
    "number": re.compile(rf"{_STEM}{_NUMBER}{_UNIT}"),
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
            if form != "hour":  # 400pm may be a length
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
    elif first.form in CYCLES:
        axis = _cyclic(places, first.form)
    elif _is_a_bare_clock(places):
        axis = _cyclic(places, "hour")
    else:
        unit = Counter(each.unit for each in points).most_common(1)[0][0]
        sizes = np.array([SIZES.get(each.unit, 1) / SIZES.get(unit, 1) for each in points])
        axis = Axis(unit or _axis_name(first), sizes * np.array(places.str.replace("p", "."), dtype=float))
    return axis if np.isfinite(axis.values).all() and len(np.unique(axis.values)) == len(points) else None


def _dates(places: pd.Index, form: str) -> pd.DatetimeIndex | None:
    """A week, a month or a quarter stands at its first day."""
    if form in PERIODS:
        return None if form in CYCLES else pd.DatetimeIndex([first_day(each, form) for each in places])
    return read_dates(places) if form == "date" else compact_dates(places)


def _is_a_bare_clock(places: pd.Index) -> bool:
    """Whether 0600, 0630, 0700 and so on are evenly spaced as times, where they are not as numbers."""
    if not places.str.fullmatch(r"([01]\d|2[0-4])[0-5]\d").all():
        return False
    as_times, as_numbers = _cyclic(places, "hour").values, places.astype(float)
    return bool(np.ptp(np.diff(np.sort(as_times))) < 1e-9 < np.ptp(np.diff(np.sort(as_numbers))))


def _cyclic(places: pd.Index, form: str) -> Axis:
    """Hours or months run on if they start again once, and end before where they began, as a night's do."""
    values = np.array([within_its_cycle(each, form) for each in places])
    falls = np.r_[False, np.diff(values) < 0]
    return Axis(form, values + CYCLES[form] * falls.cumsum() if falls.sum() == 1 and values[-1] < values[0] else values)


def _axis_name(point: _Point) -> str:
    """The columns cases_day_1, cases_day_2 and so on run along the day."""
    *others, last = words_of(point.stem).split(" ")
    return last if (others or point.rest) and _names_the_axis(last) else UNNAMED
