"""Numbers that sum a curve up. Each is taken run by run, and is then an output like any other."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from superlearner.errors import InputError
from superlearner.tables.curves.axis import Axis, RunCurves
from superlearner.tables.values.numerals import typed_number


def _peak(along: np.ndarray, values: np.ndarray, _: float) -> float:
    return values.max()


def _time_of_peak(along: np.ndarray, values: np.ndarray, _: float) -> float:
    """The top of a parabola through the highest point and its neighbours, so that it moves smoothly."""
    top = int(values.argmax())
    if not 0 < top < len(values) - 1:
        return along[top]
    places = along[top - 1 : top + 2]
    before, after = np.diff(values[top - 1 : top + 2]) / np.diff(places)
    return (places[0] + places[1]) / 2 + (places[2] - places[0]) / 2 * before / (before - after)


def _total(along: np.ndarray, values: np.ndarray, step: float) -> float:
    """The area under the curve. With steps of one it is the plain sum, as daily counts call for."""
    return np.trapezoid(values, along) + ((values[0] + values[-1]) / 2 if step == 1 else 0)


def _final(along: np.ndarray, values: np.ndarray, _: float) -> float:
    return values[-1]


def _at(along: np.ndarray, values: np.ndarray, place: float) -> float:
    return float(np.interp(place, along, values, np.nan, np.nan))


def _reaching(along: np.ndarray, values: np.ndarray, level: float) -> float:
    """From whichever side it starts on. Infinite if it never does."""
    gaps = (level - values) * np.sign(level - values[0])
    if not (reached := np.flatnonzero(gaps <= 0)).size:
        return np.inf
    pair = [reached[0], max(reached[0] - 1, 0)]
    return float(np.interp(0, gaps[pair], along[pair]))


@dataclass(frozen=True)
class Measure:
    label: str
    name: str  # of the output, with the {curve} and perhaps a {value}
    take: Callable[[np.ndarray, np.ndarray, float], float]  # from one run's known points


SUMMARIES = {
    "time of peak": Measure("Time of peak", "time of peak of {curve}", _time_of_peak),
    "peak": Measure("Peak", "peak of {curve}", _peak),
    "total": Measure("Total", "total of {curve}", _total),
    "final": Measure("Final value", "final {curve}", _final),
    "crossing": Measure("First crossing of a level", "time until {curve} reaches {value}", _reaching),
    "at": Measure("Value at a point", "{curve} at {value}", _at),
}


@dataclass(frozen=True)
class Summary:
    way: str
    curve: str
    value: str = ""

    @classmethod
    def named(cls, name: str, curves: Collection[str] = ()) -> Summary | None:
        """A name such as 'final size at 2' can be read in two ways, and the `curves` settle which."""
        readings = []
        for key, way in SUMMARIES.items():
            if found := re.fullmatch(way.name.format(curve="(?P<curve>.+)", value="(?P<value>.+)"), name):
                readings.append(cls(key, **found.groupdict()))
        return min(readings, key=lambda each: each.curve not in curves, default=None)

    @property
    def name(self) -> str:
        return SUMMARIES[self.way].name.format(curve=self.curve, value=self.value)

    @property
    def is_a_place(self) -> bool:
        """Whether it lies along the axis, as a time does."""
        return self.way in ("time of peak", "crossing")

    def of_runs(self, curves: RunCurves) -> np.ndarray:
        """Infinite for a run that never reaches the level, and NaN for one that has no value there."""
        take, argument, along = SUMMARIES[self.way].take, self._argument(curves.axis), curves.axis.values
        if self.way == "total" and curves.axis.origin and np.ptp(np.diff(along)) < 0.15 * argument:
            along, argument = np.arange(float(len(along))), 1  # each date stands for its week or month
        found = np.full(len(curves.values), np.nan)
        for row, run in enumerate(curves.values):
            if (known := np.isfinite(run)).any():
                found[row] = take(along[known], run[known], argument)
        return found

    def _argument(self, axis: Axis) -> float:
        if self.way in ("at", "crossing") and not self.value:
            raise InputError(f"{SUMMARIES[self.way].label} needs a value. Type one beside it.")
        if self.way == "at":
            return float(axis.positions(self.value)[0])
        if self.way != "crossing":
            return float(np.median(np.diff(axis.values)))
        return typed_number(self.value)
