"""New runs of a curve. Each is a real run from among the most alike, moved from its own prediction to the new one.

So a drawn curve is as rough as the runs are, errs in the same way all along its axis, and dies out as often.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr

from superlearner.candidates import Choice, one_thread
from superlearner.emulator.chance.endings import died_out
from superlearner.emulator.chance.samplers import Sampler
from superlearner.emulator.curves.landmarks import centre_and_width
from superlearner.emulator.neighbourhood import place
from superlearner.emulator.outputs.curve import Curve
from superlearner.predictors import Predictor, brackets, evenly_picked, nearest
from superlearner.tables import gist
lazy from superlearner.candidates.gp.process import Process

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput

MOST_RUNS, FEWEST_ALIKE = 2000, 25
HEIGHT_RUNS = 600
FLOOR = 0.02  # of a curve's mean. Where it is lower, a ratio says little


def is_a_random_pulse(trained: TrainedOutput) -> bool:
    """Whether it is a curve of counts that differ by chance, and rise from near zero."""
    if not (isinstance(trained.kind, Curve) and trained.chance_share and trained.is_whole):
        return False
    lowest, highest = np.nanmin(trained.observed, axis=1), np.nanmax(trained.observed, axis=1)
    return bool(lowest.min() >= 0 and np.median(lowest) < 0.1 * np.median(highest))


@dataclass(frozen=True, eq=False)
class Heights:
    """The logarithm of a pulse's peak, in the runs that take off. The mean curve says little of it, as runs differ in
    their timing."""

    predictor: Predictor
    error: float  # its standard deviation


def fit_heights(trained: TrainedOutput, seed: int) -> Heights | None:
    rows = np.flatnonzero(~died_out(trained))
    rows = rows[np.lexsort([gist(trained.observed[rows]), trained.setting_ids[rows]])][:HEIGHT_RUNS]
    space, logs = trained.space, np.log1p(trained.filled[rows].max(axis=1))
    places = place(space, trained.coded_rows(rows))
    if not (np.ptp(logs) and np.ptp(places, axis=0).any()):
        return None
    with one_thread():
        process = Process.fitted(Choice("gp_light", {"effort": 0.5}), places, logs, seed, warps_output=False)
        explored = place(space, space.from_unit(np.random.default_rng(seed).random((200, len(space)))))
        return Heights(process.predictor, float(np.sqrt(np.mean(process.sd(explored) ** 2))))


class CurveSampler(Sampler):
    """Its own draws are of runs that do not die out."""

    def draw(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        chance, error, _ = np.broadcast_arrays(chance, error, self.predicted[:, :1])
        runs, (_, observed, held_out) = self._picked(chance), self._library
        if self.trained.heights:
            curves = self._carried(runs)
            curves *= (self._peaks(runs, error) / (curves.max(axis=2) + 1e-300))[..., None]
        else:
            patterns = (observed - held_out) / self._sizes(self._library_settings, held_out)[0]
            curves = self.predicted[:, None] + patterns[runs] * self._own_sizes[0][:, None]
            curves = curves + error[..., None] * self._own_sizes[1][:, None]
        return self._kind.held(curves.round() if self.trained.is_whole else curves)

    def numbers(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        if self.trained.heights:
            return self._peaks(self._picked(chance), error).round()
        rows, tops = np.arange(len(self.coded)), self.predicted.argmax(axis=1)
        peaks, sds = self.predicted[rows, tops][:, None], self._mean_sd[rows, tops][:, None]
        if self.trained.chance_share:
            return self.draw(chance, np.zeros((1, 1))).max(axis=-1) + error * sds
        # Like runs are missed alike, so a band that is even on both sides would put the peak where they show it is not.
        _, observed, held_out = self._library
        misses = (observed.max(axis=1) - held_out.max(axis=1))[self._alike]
        bias = np.median(misses, axis=1, keepdims=True)
        return peaks + bias + error * np.maximum(sds, np.sqrt(np.mean(misses**2, axis=1, keepdims=True)))

    def _picked(self, chance: np.ndarray) -> np.ndarray:
        ranks = (ndtr(chance) * self._alike.shape[1]).astype(int).clip(max=self._alike.shape[1] - 1)
        return self._alike[np.arange(len(self.coded))[:, None], ranks]

    def _peaks(self, runs: np.ndarray, error: np.ndarray) -> np.ndarray:
        assert self.trained.heights
        ours, overshoots = self._heights
        return np.expm1(ours[:, None] + overshoots[runs] + self.trained.heights.error * error).clip(0)

    @cached_property
    def _heights(self) -> tuple[np.ndarray, np.ndarray]:
        """As logarithms: the peak that is expected at each setting, and how far each real run passed its own."""
        assert self.trained.heights
        predict, space = self.trained.heights.predictor.predict, self.trained.space
        overshoots = np.log1p(self._library[1].max(axis=1)) - predict(place(space, self._library_settings))
        return predict(place(space, self.coded)), overshoots

    @cached_property
    def _mean_sd(self) -> np.ndarray:
        return self.trained.error_sd(self.coded, "mean", self.predicted)

    def _carried(self, runs: np.ndarray) -> np.ndarray:
        """Shifted and stretched as their predictions differ, and then scaled at each point by what is left."""
        along, (_, observed, held_out) = self._kind.along, self._library
        (start, end), (new_start, new_end) = np.moveaxis(self._marks[0][runs], -1, 0), self._marks[1].T[:, :, None]
        places = start[..., None] + (along - new_start[..., None]) * ((end - start) / (new_end - new_start))[..., None]
        below, share = brackets(along, places)
        run, expected = (
            each[runs[..., None], below] * (1 - share) + each[runs[..., None], below + 1] * share
            for each in (observed, held_out)
        )
        ours, theirs = self.predicted.mean(axis=1)[:, None, None], expected.mean(axis=2, keepdims=True)
        return run * (self.predicted[:, None] + FLOOR * ours) / (expected + FLOOR * theirs + 1e-300)

    @property
    def _kind(self) -> Curve:
        assert isinstance(self.trained.kind, Curve)
        return self.trained.kind

    @cached_property
    def _library(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Positions among the output's rows, and those runs as they were and as they were predicted."""
        rows = np.flatnonzero(~died_out(self.trained))
        rows = rows[evenly_picked(len(rows), MOST_RUNS)]
        return rows, self.trained.filled[rows], self.trained.held_out[rows]

    @property
    def _library_settings(self) -> np.ndarray:
        return self.trained.coded_rows(self._library[0])

    @cached_property
    def _marks(self) -> list[np.ndarray]:
        both = np.vstack([self._library[2], self.predicted])
        marks = centre_and_width(self._kind.along, both, np.arange(len(both)) < len(self._library[0]), 0)
        return np.vsplit(marks, [len(self._library[0])])

    @cached_property
    def _own_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        return self._sizes(self.coded, self.predicted)

    def _sizes(self, coded: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each point, the typical error that the folds show, and the standard deviation of what they cannot."""
        typical, shape, unseen = self.trained.errors.parts(self.trained.space, coded, predicted)
        return typical * shape, unseen

    @cached_property
    def _alike(self) -> np.ndarray:
        """For each setting, runs with a like prediction and like inputs, in order of how far they overshot theirs."""
        (_, observed, held_out), space = self._library, self.trained.space
        points = evenly_picked(len(self._kind.axis), 40)
        theirs, ours = (np.cbrt(each[:, points] - held_out.min()) for each in (held_out, self.predicted))
        unit = np.sqrt(theirs.var(axis=0).sum()) or 1.0
        theirs = np.hstack([theirs / unit, place(space, self._library_settings, self.trained.errors.seen.emphasis)])
        ours = np.hstack([ours / unit, place(space, self.coded, self.trained.errors.seen.emphasis)])
        found = nearest(ours, theirs, max(FEWEST_ALIKE, int(2.5 * len(theirs) ** 0.5)))[1]
        overshoots = self._heights[1] if self.trained.heights else gist(observed - held_out)
        return np.take_along_axis(found, np.argsort(overshoots[found], axis=1), axis=1)
