"""New runs of one output at given settings.

A run's luck is two normal scores: one for the simulator's chance, and one for the emulator's error. Together they pick
a quantile of the one distribution that the intervals come from, so draws and intervals agree.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr

from superlearner.emulator.chance.distribution import scores_of
from superlearner.emulator.uncertainty import unseen_reach
from superlearner.predictors import brackets
from superlearner.predictors.mixture import SCORES

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput

LEVELS = 2 * ndtr(np.abs(SCORES)) - 1  # of the intervals that end at those scores


class Sampler(ABC):
    def __init__(self, trained: "TrainedOutput", coded: np.ndarray, predicted: np.ndarray | None = None) -> None:
        self.trained, self.coded = trained, coded
        self.predicted = trained.predict(coded) if predicted is None else predicted

    @abstractmethod
    def draw(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        """Settings x draws, and x points for a curve, from scores that broadcast to settings x draws."""

    def numbers(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        """The same with one number for each draw, which for a curve is its peak."""
        return self.draw(chance, error)


class NumberSampler(Sampler):
    def draw(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        own = self._tabled[1][:, None]
        return self.quantile(np.sqrt(1 - own) * chance + np.sqrt(own) * error)

    def quantile(self, scores: np.ndarray) -> np.ndarray:
        """At these normal scores, in the output's own units."""
        values = self.trained.kind.unscaled(_looked_up(self._tabled[0], scores))
        return np.clip(values.round() if self.trained.is_whole else values, *self.trained.kind.limits)

    def chance_above(self, level: float, error: float = 0.0) -> np.ndarray:
        """That a run is strictly above a level."""
        (table, own), kind = self._tabled, self.trained.kind
        low, high = kind.limits
        if (low is not None and level < low) or (high is not None and level >= high) or (kind.log and level <= 0):
            return np.full(len(table), float(high is None or level < high))
        edge = kind.scaled(np.array(np.floor(level) + 0.5 if self.trained.is_whole else level))
        return ndtr((np.sqrt(own) * error - scores_of(table, edge)[:, 0]) / np.sqrt(1 - own).clip(1e-9))

    @cached_property
    def _tabled(self) -> tuple[np.ndarray, np.ndarray]:
        """Each setting's quantiles on the scale of the errors, and the emulator's share of their variance."""
        trained, errors = self.trained, self.trained.errors
        centres = trained.kind.centres(self.predicted)
        if trained.distribution:
            table = trained.distribution.quantiles(trained.space, self.coded, centres)
            middle, unseen = table[:, [len(SCORES) // 2]], errors.unseen_sd(trained.space, self.coded, centres)
            seen = np.abs(table - middle)
        else:
            typical, _, unseen = errors.parts(trained.space, self.coded, centres)
            middle, seen = centres[:, None], errors.seen.reach(typical[:, None], LEVELS, "run")
        whole = np.hypot(seen, unseen_reach(unseen[:, None], LEVELS))
        inner = np.abs(SCORES) < 2
        seen_share = (seen[:, inner] ** 2).sum(axis=1) / (whole[:, inner] ** 2).sum(axis=1).clip(1e-300)
        return middle + np.sign(SCORES) * whole, 1 - seen_share * trained.chance_share


class YesNoSampler(Sampler):
    def draw(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        return 1.0 * (ndtr(-chance) < self.probability(error))

    def probability(self, error: np.ndarray) -> np.ndarray:
        return (self.predicted[:, None] + error * (self._sd[:, None] if np.any(error) else 0)).clip(0, 1)

    @cached_property
    def _sd(self) -> np.ndarray:
        return self.trained.error_sd(self.coded, "mean", self.predicted)


class LabelsSampler(Sampler):
    def draw(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        """The labels' positions. A label's error is that of its likeliest rival, turned round."""
        ones = [
            YesNoSampler(each, self.coded, own)
            for each, own in zip(self.trained.by_label.values(), self.predicted.T, strict=True)
        ]
        signs = np.where(self.predicted == self.predicted.max(axis=1, keepdims=True), 1, -1)
        chances = np.cumsum(
            [each.probability(sign[:, None] * error) + 1e-12 for each, sign in zip(ones, signs.T, strict=True)], axis=0
        )
        return (chances[:-1] / chances[-1] < ndtr(chance)).sum(axis=0)


def _looked_up(table: np.ndarray, scores: np.ndarray) -> np.ndarray:
    below, share = brackets(SCORES, scores)
    rows = np.arange(len(table))[:, None]
    return table[rows, below] * (1 - share) + table[rows, below + 1] * share
