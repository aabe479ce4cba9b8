"""New runs of one output at given settings.

A run's luck is two normal scores: one for the simulator's chance, and one for the emulator's error. Together they pick
a quantile of the one distribution that the intervals come from, so draws and intervals agree.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr

from superlearner.emulator.chance.endings import chance_of_yes, least_after_taking_off
from superlearner.emulator.chance.quantiles import MIDDLE, mixed_values_at, scores_of, truncated, values_at
from superlearner.emulator.uncertainty import unseen_reach
from superlearner.predictors.mixture import SCORES

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput

LEVELS = 2 * ndtr(np.abs(SCORES)) - 1  # of the intervals that end at those scores


class Sampler(ABC):
    def __init__(self, trained: TrainedOutput, coded: np.ndarray, predicted: np.ndarray | None = None) -> None:
        self.trained, self.coded = trained, coded
        self.predicted = trained.predict(coded) if predicted is None else predicted

    @abstractmethod
    def draw(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        """Settings x draws, and x points for a curve, from scores that broadcast to settings x draws."""

    def numbers(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        """The same with one number for each draw, which for a curve is its peak."""
        return self.draw(chance, error)

    def in_states(self, states: np.ndarray, chance: np.ndarray, error: np.ndarray, whole_curves: bool) -> np.ndarray:
        """Runs whose state, 0 or 1, is drawn already. It matters only to an output that has two."""
        return self.draw(chance, error) if whole_curves else self.numbers(chance, error)


class NumberSampler(Sampler):
    def __init__(
        self, trained: TrainedOutput, coded: np.ndarray, predicted: np.ndarray | None = None, part: int = 0
    ) -> None:
        """Of one `part` of its distribution, if that has two."""
        super().__init__(trained, coded, predicted)
        self.part = part

    def draw(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        own = self.own_share[:, None]
        return self.quantile(np.sqrt(1 - own) * chance + np.sqrt(own) * error)

    def quantile(self, scores: np.ndarray) -> np.ndarray:
        """At these normal scores, in the output's own units."""
        values = self.trained.kind.unscaled(self._values_at(scores))
        return np.clip(values.round() if self.trained.is_whole else values, *self.trained.kind.limits)

    def chance_above(self, level: float, error: float = 0.0) -> np.ndarray:
        """That a run is strictly above a level."""
        own, kind = self.own_share, self.trained.kind
        low, high = kind.limits
        if (low is not None and level < low) or (high is not None and level >= high) or (kind.log and level <= 0):
            return np.full(len(own), float(high is None or level < high))
        edge = kind.scaled(np.array(np.floor(level) + 0.5 if self.trained.is_whole else level))
        return ndtr((np.sqrt(own) * error - scores_of(self.table, edge)[:, 0]) / np.sqrt(1 - own).clip(1e-9))

    @property
    def table(self) -> np.ndarray:
        """Each setting's quantiles, on the scale of the errors."""
        return self._tabled[0]

    @property
    def own_share(self) -> np.ndarray:
        """The emulator's share of their variance."""
        return self._tabled[1]

    def _values_at(self, scores: np.ndarray) -> np.ndarray:
        return values_at(self.table, scores)

    @cached_property
    def _tabled(self) -> tuple[np.ndarray, np.ndarray]:
        trained, errors = self.trained, self.trained.errors
        centres, chance_share = trained.kind.centres(self.predicted), trained.chance_share
        if distribution := trained.distribution:
            table = distribution.quantiles(self.part, trained.space, self.coded, centres)
            chance_share = min(chance_share, distribution.parts[self.part].chance_share)
            middle, seen = table[:, [MIDDLE]], np.abs(table - table[:, [MIDDLE]])
            widths = [np.ptp(each.span) for each in distribution.parts]  # runs that die out stay small in any case
            unseen = errors.unseen_sd(trained.space, self.coded, centres) * widths[self.part] / (max(widths) or 1)
        else:
            typical, _, unseen = errors.parts(trained.space, self.coded, centres)
            middle, seen = centres[:, None], errors.seen.reach(typical[:, None], LEVELS, "run")
        whole = np.hypot(seen, unseen_reach(unseen[:, None], LEVELS))
        inner = np.abs(SCORES) < 2
        seen_share = (seen[:, inner] ** 2).sum(axis=1) / (whole[:, inner] ** 2).sum(axis=1).clip(1e-300)
        table = middle + np.sign(SCORES) * whole
        if self.part == 1 and (floor := least_after_taking_off(trained)) is not None:
            table = truncated(table, floor)
        return table, 1 - seen_share * chance_share


class TwoStateSampler(NumberSampler):
    """A number whose runs follow one of two distributions. Its quantiles are those of their mixture."""

    def __init__(self, trained: TrainedOutput, coded: np.ndarray, predicted: np.ndarray | None = None) -> None:
        super().__init__(trained, coded, predicted)
        assert trained.state
        self.state = YesNoSampler(trained.state, coded)
        self.parts = [NumberSampler(trained, coded, self.predicted, part) for part in (0, 1)]

    def in_states(self, states: np.ndarray, chance: np.ndarray, error: np.ndarray, whole_curves: bool) -> np.ndarray:
        return np.where(states, self.parts[1].draw(chance, error), self.parts[0].draw(chance, error))

    def chance_above(self, level: float, error: float = 0.0) -> np.ndarray:
        first, second = (each.chance_above(level, error) for each in self.parts)
        return first + (second - first) * self.state.probability(error * np.sign(second - first)[:, None])[:, 0]

    @property
    def own_share(self) -> np.ndarray:
        return np.maximum(*(each.own_share * (np.ptp(each.table, axis=1) > 0) for each in self.parts))

    def _values_at(self, scores: np.ndarray) -> np.ndarray:
        return mixed_values_at([each.table for each in self.parts], self.state.predicted, scores)


def number_sampler(trained: TrainedOutput, coded: np.ndarray, predicted: np.ndarray | None = None) -> NumberSampler:
    return (TwoStateSampler if trained.state else NumberSampler)(trained, coded, predicted)


class YesNoSampler(Sampler):
    def draw(self, chance: np.ndarray, error: np.ndarray) -> np.ndarray:
        return 1.0 * (ndtr(-chance) < self.probability(error))

    def in_states(self, states: np.ndarray, chance: np.ndarray, error: np.ndarray, whole_curves: bool) -> np.ndarray:
        if not self.trained.state:
            return self.draw(chance, error)
        upper = self.trained.state.predict(self.coded)[:, None]
        return 1.0 * (ndtr(-chance) < chance_of_yes(self.trained, self.probability(error), upper, states))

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
        own = [each.probability(sign[:, None] * error) + 1e-12 for each, sign in zip(ones, signs.T, strict=True)]
        chances = np.cumsum(np.stack(own), axis=0)
        return (chances[:-1] / chances[-1] < ndtr(chance)).sum(axis=0)
