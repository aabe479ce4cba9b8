"""The size of the error that no fold can show, at any setting."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from superlearner.emulator.neighbourhood import place
from superlearner.emulator.seen import FARTHEST, Seen
from superlearner.emulator.space import Space
from superlearner.emulator.survey import HIDDEN_BEND, Survey, Swell
from superlearner.predictors import nearest, require, require_shape

APART_POWER = 3  # of the distance to the nearest run, in a variance
BEYOND, BEYOND_POWER = 2, 1.5  # spreads, a whole range past an input's runs; and the power of that distance
BENDS_ALIKE = 0.3  # the correlation between the bends that inputs of two values hide: they often go the same way
OVERSHOOT = 0.5  # times the root of the relative error: the better the fit, the further its trend is trusted


@dataclass(frozen=True, eq=False)
class Unseen:
    swells: tuple[Swell, ...]  # between the levels of inputs
    apart: float  # the variance at a distance of one from a design that leaves most of the ranges empty
    emphasis: np.ndarray  # each input's part in the results' `spread`
    spread: float
    span: tuple[float, ...]  # the least and the greatest result
    overshoot: float  # the standard deviation, for each unit by which a prediction passes those

    def sd(self, space: Space, coded: np.ndarray, centres: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """The `distances` are to the nearest run."""
        variance = self.apart * distances.clip(max=FARTHEST) ** APART_POWER
        overshoots = np.abs(centres - centres.clip(self.span[0], self.span[1]))
        variance += (self.overshoot * overshoots) ** 2
        variance += self.between_levels(space, coded)
        for column, each in enumerate(space):
            if each.kind == "whole" and each.high - each.low == 1:  # a switch, unless it is asked about halfway
                along = np.nan_to_num(each.position(coded[:, column])).clip(0, 1)
                variance += (HIDDEN_BEND * self.spread * 4 * along * (1 - along)) ** 2
        lows, highs = np.array([(each.low, each.high) for each in space]).T
        for column in np.flatnonzero(((coded < lows) | (coded > highs)).any(axis=0)).tolist():
            if not (each := space.inputs[column]).fixed:
                past = np.nan_to_num(np.abs(each.rounded().position(coded[:, column]) - 0.5) - 0.5).clip(0, FARTHEST)
                variance += (BEYOND * self.emphasis[column] * (self.spread + overshoots) * past**BEYOND_POWER) ** 2
        return np.sqrt(variance)

    def between_levels(self, space: Space, coded: np.ndarray) -> np.ndarray:
        """A variance."""
        variance, bends, bend_variances = np.zeros((3, len(coded)))
        for swell in self.swells:
            added = swell.variance(space.inputs[swell.column].position(coded[:, swell.column]))
            variance = variance + added
            if len(swell.levels) == 2:
                bends, bend_variances = bends + np.sqrt(added), bend_variances + added
        return variance + BENDS_ALIKE * (bends**2 - bend_variances).clip(0)

    def scaled(self, factor: float) -> Unseen:
        """With so many times the variance between the levels."""
        return replace(self, swells=tuple(replace(each, peaks=factor * each.peaks) for each in self.swells))

    def check(self, space: Space) -> None:
        require_shape(self.emphasis, len(space))
        require(len(self.span) == 2 and self.apart >= 0, "its intervals have nothing to go by")
        for swell in self.swells:
            swell.check(space)


def fit_unseen(
    space: Space,
    y: np.ndarray,
    predict: Callable[[np.ndarray], np.ndarray],
    survey: Survey | None,
    seen: Seen,
    own_error: float,
) -> Unseen:
    """For the results `y`. `own_error` is their mean squared error in the folds, noise aside."""
    apart = 0.0
    if survey and (added := survey.error_apart(predict) - own_error) > 0:
        distances = nearest(place(space, survey.explored, seen.emphasis), seen.places, 1)[0]
        apart = float(added / (np.mean(distances**APART_POWER) or 1))
    overshoot = OVERSHOOT * float(own_error**0.5 / (y.std() or 1)) ** 0.5
    swells, emphasis = survey.swells(predict) if survey else (), seen.emphasis / np.linalg.norm(seen.emphasis)
    return Unseen(swells, apart, emphasis, y.std(), (y.min(), y.max()), overshoot)
