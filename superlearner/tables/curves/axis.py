"""What a curve runs along, and the curves of many runs on one such axis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.interpolate import PchipInterpolator

from superlearner.errors import InputError
from superlearner.tables.curves.periods import CYCLES, first_day, form_of, within_its_cycle
from superlearner.wording import quoted

FEWEST_POINTS, MAX_POINTS = 3, 10_000
MAX_CELLS = 30_000_000  # runs x points, of one curve
UNNAMED = "axis"
_DAY = pd.Timedelta(days=1)


@dataclass(frozen=True, eq=False)
class Axis:
    name: str
    values: np.ndarray  # rising
    origin: str = ""  # for dates, the one that the values count days from

    @classmethod
    def of_dates(cls, name: str, dates: pd.DatetimeIndex) -> Axis:
        """In the order given, which need not rise."""
        return cls(name, np.asarray((dates - dates.min()) / _DAY, dtype=float), dates.min().isoformat())

    def __len__(self) -> int:
        return len(self.values)

    def index(self, values: np.ndarray | None = None) -> pd.Index:
        """Its values, or others along it, as they were written: dates, whole numbers or numbers."""
        values = self.values if values is None else values
        if self.origin:
            return (pd.Timestamp(self.origin) + pd.to_timedelta(values, "D")).round("s").rename(self.name)
        is_whole = np.all(values % 1 == 0) and np.all(np.abs(values) < 2**53)
        return pd.Index(values.astype(np.int64) if is_whole else values, name=self.name)

    def texts(self, values: np.ndarray | None = None) -> list[str]:
        index = self.index(values)
        return index.astype("str").tolist() if self.origin else [f"{value:.12g}" for value in index]

    def positions(self, given: Any) -> np.ndarray:
        """Numbers or dates as values of this axis. They must lie on it."""
        given = pd.Series(np.atleast_1d(given))
        periods = {each: form for each in given.unique() if isinstance(each, str) and (form := form_of(each.strip()))}
        others = given.mask(given.isin(periods)) if periods else given
        values = pd.to_numeric(others, errors="coerce") if given.dtype.kind != "M" else pd.Series(np.nan, given.index)
        if self.origin and values.hasnans and others.notna().any():
            values = (read_dates(others.astype("str")) - pd.Timestamp(self.origin)) / _DAY
        found, slack = np.array(values, dtype=float), 1e-6 * np.ptp(self.values)
        for text, form in periods.items():
            found[given == text] = self._place_of(text.strip(), form)
        if not (inside := (found >= self.values[0] - slack) & (found <= self.values[-1] + slack)).all():
            first, last = self.texts(self.values[[0, -1]])
            stray = quoted(given.iloc[int(np.argmin(inside))])
            raise InputError(f"The curves run from {first} to {last}, and so have no value at {stray}.")
        return found.clip(self.values[0], self.values[-1])

    def _place_of(self, period: str, form: str) -> float:
        if form not in CYCLES:
            return (first_day(period, form) - pd.Timestamp(self.origin)) / _DAY if self.origin else np.nan
        place = np.nan if self.origin else within_its_cycle(period, form)
        return place + CYCLES[form] if place < self.values[0] else place


@dataclass(frozen=True, eq=False)
class RunCurves:
    axis: Axis
    values: np.ndarray  # runs x points, with NaN where a run has no value

    def on(self, axis: Axis) -> np.ndarray:
        """The values along another axis, with NaN where that goes on past a run's ends."""
        ours = self.axis.values
        if self.axis.origin and axis.origin:
            ours = ours + (pd.Timestamp(self.axis.origin) - pd.Timestamp(axis.origin)) / _DAY
        if np.array_equal(ours, axis.values):
            return self.values
        return np.array([resampled(ours, run, axis.values) for run in self.values]).reshape(-1, len(axis))


def gist(curves: np.ndarray) -> np.ndarray:
    """One number to stand for each curve: its mean, tilted so that curves of equal area still differ."""
    known, tilt = np.isfinite(curves), np.linspace(1, 2, curves.shape[-1])
    with np.errstate(invalid="ignore"):
        return np.where(known, curves, 0) @ tilt / (known @ tilt)


def resampled(along: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """One run at other places, by a cubic that does not overshoot. It has NaN past the run's own ends."""
    known = np.isfinite(values)
    if known.sum() < 2:
        return np.full(len(wanted), np.nan)
    return PchipInterpolator(along[known], values[known], extrapolate=False)(wanted)


def read_dates(texts: pd.Series | pd.Index) -> pd.DatetimeIndex:
    """NaT where one cannot be read. Of month first and day first, it takes the likelier reading."""
    codes, distinct = pd.factorize(texts)
    ways = [False] if pd.Index(distinct).str.match(r"\d{4}").any() else [False, True]
    readings = [pd.to_datetime(distinct, errors="coerce", format="mixed", dayfirst=way, utc=True) for way in ways]
    dates = min(readings, key=_unlikeliness).tz_localize(None)
    return dates.take(codes, allow_fill=True, fill_value=pd.NaT)


def _unlikeliness(dates: pd.DatetimeIndex) -> tuple[int, bool, pd.Timedelta]:
    """The first of each month is likelier than the first days of January, and otherwise a reading with no long gap."""
    return dates.isna().sum(), not (dates.dropna().day == 1).all(), dates.sort_values().diff().max()


def compact_dates(texts: pd.Index) -> pd.DatetimeIndex | None:
    """Where all are written as 202312 or as 20231231, which as numbers would leap at each new year."""
    for digits, form in ((2, "%Y%m"), (4, "%Y%m%d")):
        if texts.str.fullmatch(rf"(19|20)\d\d\d{{{digits}}}").all():
            dates = pd.to_datetime(texts, format=form, errors="coerce")
            return None if dates.hasnans else dates
    return None


def require_size(name: str, runs: int, points: int) -> None:
    if points > MAX_POINTS + 1 or runs * points > MAX_CELLS:  # 0 to 10,000 is one more
        raise InputError(
            f"The curve {quoted(name)} has {points:,} points in each of {runs:,} runs. The limits are {MAX_POINTS:,} "
            f"points, and {MAX_CELLS:,} in all. Keep fewer points."
        )
