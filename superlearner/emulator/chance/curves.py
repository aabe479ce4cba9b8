"""New runs of a curve. Each is a real run from among the most alike, moved from its own prediction to the new one.

So a drawn curve is as rough as the runs are, errs in the same way all along its axis, and dies out as often.
"""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr

from superlearner.emulator.chance.samplers import Sampler
from superlearner.emulator.curves.landmarks import centre_and_width
from superlearner.emulator.neighbourhood import place
from superlearner.emulator.outputs.curve import Curve
from superlearner.predictors import brackets, evenly_picked, nearest
from superlearner.tables import gist

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput

MOST_RUNS, FEWEST_ALIKE = 2000, 25
FLOOR = 0.02  # of a curve's mean. Where it is lower, a ratio says little


def is_a_random_pulse(trained: "TrainedOutput") -> bool:
    """Whether it is a curve of counts that differ by chance, and rise from near zero."""
    if not (isinstance(trained.kind, Curve) and trained.chance_share and trained.is_whole):
        return False
    lowest, highest = np.nanmin(trained.observed, axis=1), np.nanmax(trained.observed, axis=1)
    return bool(lowest.min() >= 0 and np.median(lowest) < 0.1 * np.median(highest))


def died_out(trained: "TrainedOutput") -> np.ndarray:
    """The runs of a curve that are in its lower state, if it has two."""
    if not trained.state:
        return np.zeros(len(trained.rows), dtype=bool)
    return trained.state.observed[trained.state.rows.searchsorted(trained.rows)] == 0


class CurveSampler(Sampler):
    """Its own draws are of runs that do not die out."""

    def draw(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        chance, error, _ = np.broadcast_arrays(chance, error, self.predicted[:, :1])
        runs = np.take_along_axis(self._alike, _ranks(chance, self._alike.shape[1]), axis=1)
        _, observed, held_out = self._library
        if self._is_a_random_pulse:
            curves = self._carried(runs)
        else:
            patterns = (observed - held_out) / self._sizes(self._library_settings, held_out)[0]
            curves = self.predicted[:, None] + patterns[runs] * self._own_sizes[0][:, None]
        curves = curves + error[..., None] * self._own_sizes[1][:, None]
        return self._kind.held(curves.round() if self.trained.is_whole else curves)

    def in_states(self, states: np.ndarray, chance: np.ndarray, error: np.ndarray, whole_curves: bool) -> np.ndarray:
        """A run that dies out is a real one, as it was."""
        if not self.trained.state:
            return super().in_states(states, chance, error, whole_curves)
        small = self.trained.filled[died_out(self.trained)]
        small = small[np.argsort(gist(small))].round()
        if whole_curves:
            return np.where(states[..., None], self.draw(chance, error), small[_ranks(chance, len(small))])
        return np.where(states, self.numbers(chance, error), small.max(axis=1)[_ranks(chance, len(small))])

    def numbers(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        rows, tops = np.arange(len(self.coded)), self.predicted.argmax(axis=1)
        peaks = expected = self.predicted[rows, tops][:, None]
        if self.trained.chance_share:
            peaks = self.draw(chance, np.zeros((1, 1))).max(axis=-1)
        size = peaks / (expected + 1e-300) if self._is_a_random_pulse else 1  # a run that dies out stays small
        return peaks + error * size * self._mean_sd[rows, tops][:, None]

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
    def _is_a_random_pulse(self) -> bool:
        return is_a_random_pulse(self.trained)

    @cached_property
    def _library(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Positions among the output's rows, and those runs as they were and as they were predicted."""
        rows = np.flatnonzero(~died_out(self.trained))
        rows = rows[evenly_picked(len(rows), MOST_RUNS)]
        return rows, self.trained.filled[rows], self.trained.held_out[rows]

    @property
    def _library_settings(self) -> np.ndarray:
        return self.trained.settings[self.trained.setting_ids[self._library[0]]]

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
        return np.take_along_axis(found, np.argsort(gist(observed - held_out)[found], axis=1), axis=1)


def _ranks(scores: np.ndarray, count: int) -> np.ndarray:
    return (ndtr(scores) * count).astype(int).clip(max=count - 1)
