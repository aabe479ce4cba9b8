"""Runs that stop early or start late: how each is carried on for fitting, and how much of a guess that is."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from superlearner.predictors import nearest, require_shape
from superlearner.tables.curves.stops import last_points

TREND_SPAN = 0.03  # of the axis, from which the slope at an end is read
TREND_LIFE = 0.1  # of the axis, over which that slope fades at the latest
DOUBT = 0.5  # of the change that the slope would make if it did not fade
NEIGHBOURS, FEWEST_FURTHER, FURTHER = 5, 2, 0.15  # runs; and a share of the axis


@dataclass(frozen=True, eq=False)
class Ends:
    """Each array is runs x 2, for the first and the last value of a run, on an axis from 0 to 1."""

    places: np.ndarray
    slopes: np.ndarray  # outwards
    rooms: np.ndarray  # how far the run could go on in that direction

    @classmethod
    def of(cls, along: np.ndarray, curves: np.ndarray) -> Self:
        top = float(np.nanmax(curves))
        found = np.array([_ends(along[known], run[known], top) for run in curves for known in [np.isfinite(run)]])
        return cls(*found.transpose(2, 0, 1))

    def of_runs(self, runs: np.ndarray) -> Self:
        return type(self)(self.places[runs], self.slopes[runs], self.rooms[runs])

    def covers(self, places: np.ndarray) -> np.ndarray:
        return (places >= self.places[:, :1]) & (places <= self.places[:, 1:])

    def carried_on(self, along: np.ndarray) -> np.ndarray:
        """What each run adds to its end values beyond its ends: the slope there, fading."""
        life = np.minimum(TREND_LIFE, self.rooms / (np.abs(self.slopes) + 1e-300))[..., None] + 1e-300
        return np.sum(self.slopes[..., None] * life * -np.expm1(-self._beyond(along) / life), axis=1)

    def doubt(self, along: np.ndarray) -> np.ndarray:
        """The likely error of that, which is zero where the run has values."""
        return DOUBT * np.minimum(np.abs(self.slopes)[..., None] * self._beyond(along), self.rooms[..., None]).sum(1)

    def _beyond(self, along: np.ndarray) -> np.ndarray:
        return ((along - self.places[..., None]) * [[-1], [1]]).clip(0)

    def check(self, runs: int) -> None:
        for array in (self.places, self.slopes, self.rooms):
            require_shape(array, runs, 2)


def outlasted(along: np.ndarray, curves: np.ndarray, cut: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A mask of the runs that were `cut` off where others near them went on. Carried on, they would only mislead."""
    ends, found = along[last_points(curves)], np.zeros(len(curves), dtype=bool)
    if cut.any():
        nearby = nearest(places[cut], places, NEIGHBOURS + 1)[1]
        found[cut] = (ends[nearby] > ends[cut, None] + FURTHER * np.ptp(along)).sum(axis=1) >= FEWEST_FURTHER
    return found


def _ends(along: np.ndarray, values: np.ndarray, top: float) -> list[tuple[float, float, float]]:
    """The place, slope and room at each end of one run. It may rise to the `top` of all, and fall to zero."""
    found = []
    for places, run in ((along, values), (along[::-1], values[::-1])):
        inwards = np.abs(places - places[0])
        inner = min(inwards.searchsorted(TREND_SPAN), len(run) - 1)
        slope = (run[0] - run[inner]) / (inwards[inner] or 1)
        room = max(np.ptp(run), top - run[0]) if slope >= 0 else run[0] if run.min() >= 0 else np.ptp(run)
        found.append((places[0], slope, room))
    return found
