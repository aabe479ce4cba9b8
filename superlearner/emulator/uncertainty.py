"""Intervals for a number: the error that the folds show, plus what no fold can."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtrit

from superlearner.emulator.seen import Seen, fit_seen
from superlearner.emulator.space import Space
from superlearner.emulator.survey import Survey
from superlearner.emulator.unseen import Unseen, fit_unseen

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput

UNSEEN_FREEDOM = 4  # the unseen error's size is itself an estimate, so it has the tails of Student's t


def unseen_reach(sd: np.ndarray, level: float | np.ndarray) -> np.ndarray:
    return stdtrit(UNSEEN_FREEDOM, (1 + level) / 2) * sd


@dataclass(frozen=True, eq=False)
class Uncertainty(ABC):
    """What every model of an output's error gives. Its sizes, and the `centres`, are on the scale of the errors."""

    seen: Seen

    def reach(self, space: Space, coded: np.ndarray, centres: np.ndarray, level: float, of: str) -> np.ndarray:
        """Half the width of the interval."""
        typical, shape, unseen = self.parts(space, coded, centres)
        return np.hypot(self.seen.reach(typical, level, of) * shape, unseen_reach(unseen, level))

    def sd(self, space: Space, coded: np.ndarray, centres: np.ndarray, of: str) -> np.ndarray:
        typical, shape, unseen = self.parts(space, coded, centres)
        return np.hypot(self.seen.sd(typical, of) * shape, np.sqrt(2) * unseen)

    def unseen_sd(self, space: Space, coded: np.ndarray, centres: np.ndarray) -> np.ndarray:
        return self.parts(space, coded, centres)[2]

    @abstractmethod
    def between_levels(self, space: Space, coded: np.ndarray) -> np.ndarray:
        """The variance that lying between the levels of a grid adds. For a curve, it is the mean over the points."""

    @abstractmethod
    def parts(self, space: Space, coded: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The typical error that the folds show, its shape along a curve, and the size of the error they cannot."""


@dataclass(frozen=True, eq=False)
class ErrorModel(Uncertainty):
    unseen: Unseen

    def parts(self, space: Space, coded: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        typical, distances = self.seen.typical(space, coded, centres)
        return typical, np.ones(1), self.unseen.sd(space, coded, centres, distances)

    def unseen_sd(self, space: Space, coded: np.ndarray, centres: np.ndarray) -> np.ndarray:
        if self.unseen.apart:
            return super().unseen_sd(space, coded, centres)
        return self.unseen.sd(space, coded, centres, np.zeros(len(coded)))  # which spares finding the nearest runs

    def between_levels(self, space: Space, coded: np.ndarray) -> np.ndarray:
        return self.unseen.between_levels(space, coded)

    def check(self, space: Space) -> None:
        self.seen.check(space)
        self.unseen.check(space)


def fit_error_model(trained: TrainedOutput, survey: Survey | None) -> ErrorModel:
    observed, held_out = trained.kind.scaled(trained.observed), trained.kind.centres(trained.held_out)
    seen = fit_seen(trained, (observed - held_out)[:, None], held_out, trained.instability)
    return ErrorModel(seen, fit_unseen(trained.space, observed, trained.centres, survey, seen, seen.own_error))
