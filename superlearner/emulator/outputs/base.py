"""What a kind of output must say about itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from superlearner.candidates import Loss
from superlearner.ensemble.fits import Limits
from superlearner.ensemble.scores import score
from superlearner.errors import InputError
from superlearner.predictors import require
from superlearner.wording import number


@dataclass(frozen=True)
class Kind(ABC):
    """An output's encoding, loss, scores and intervals.

    A column is encoded as *observed* values, which give one target or several. Each target gets its own ensemble, on
    the same folds. Their predictions are decoded into one, and that is what is scored, bounded and explored.
    """

    name: str
    limits: Limits = (None, None)
    loss: ClassVar[Loss]
    log: ClassVar[bool] = False  # whether it is drawn on a log scale
    several: ClassVar[bool] = False  # whether a prediction is a row of numbers

    @abstractmethod
    def encode(self, values: pd.Series) -> np.ndarray:
        """The observed values, with NaN where one is missing or infinite."""

    def learned_from(self, observed: np.ndarray) -> Self:
        """This kind as these rows alone would have it, so that the rows held out shape nothing."""
        return self

    def targets(self, observed: np.ndarray) -> list[tuple[np.ndarray, Limits]]:
        """What each ensemble learns, and the limits that it keeps to."""
        return [(observed, self.limits)]

    def decode(self, predictions: list[np.ndarray]) -> np.ndarray:
        """From a prediction for each target."""
        return predictions[0]

    def calibrated(self, observed: np.ndarray, held_out: np.ndarray) -> Self:
        """With whatever its decoding learns from the out-of-fold predictions."""
        return self

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """Values on the scale on which errors are measured."""
        return values

    def unscaled(self, values: np.ndarray) -> np.ndarray:
        return values

    def centres(self, predicted: np.ndarray) -> np.ndarray:
        """Where on that scale the runs with these predictions lie."""
        return predicted

    def gist(self, values: np.ndarray) -> np.ndarray:
        """One number for each row of scaled values."""
        return values

    def compared(self, observed: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The numbers that a score compares, and the row of each. Several in a row are each taken from their mean."""
        truth, centres = self.scaled(observed), self.centres(predicted)
        if not self.several:
            return truth, centres, np.arange(len(truth))
        known = np.isfinite(truth)
        mean = np.where(known, truth, 0).sum(axis=0) / known.sum(axis=0).clip(1)
        return (truth - mean)[known], (centres - mean)[known], np.nonzero(known)[0]

    def scores(
        self, observed: np.ndarray, predicted: np.ndarray, weight: np.ndarray | None, fold: np.ndarray | None = None
    ) -> dict[str, float]:
        truth, centres, rows = self.compared(observed, predicted)
        return score(truth, centres, *(None if each is None else each[rows] for each in (weight, fold)))

    def evidence(self, observed: np.ndarray, groups: np.ndarray) -> tuple[int, str]:
        """How many independent cases a score rests on, and the same in words."""
        count = len(np.unique(groups))
        return count, f"{count} held-out groups of rows"

    def covers(self, of: str | None) -> str:
        """What an interval is for when `of` is asked for: one new "run", or the "mean" of many."""
        if of not in (None, "run", "mean"):
            raise InputError(f"of is {of!r}. Use 'run' for one new run, or 'mean' for the mean of many.")
        return of or "run"

    def interval(self, predicted: np.ndarray, reach: np.ndarray, of: str) -> tuple[np.ndarray, np.ndarray]:
        """`reach` is on the scale of the errors."""
        return np.clip(predicted - reach, *self.limits), np.clip(predicted + reach, *self.limits)

    def in_own_units(self, predicted: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """A standard deviation on the scale of the errors, in the output's own units."""
        return sd

    def error_text(self, rmse: float, unit: str) -> str:
        return f"{number(rmse, 2)} {unit}".strip()

    def chance_sd(self, value: float, predicted: np.ndarray, of: str) -> np.ndarray | float:
        """The scatter of an observed `value` that the intervals leave out."""
        return 0.0

    def columns(self, predicted: np.ndarray, settings: pd.DataFrame) -> dict[str, np.ndarray]:
        """Predictions for these settings, as the columns of a table."""
        return {self.name: predicted}

    def ensembles_needed(self) -> int:
        return 1

    def check(self) -> None:
        """Of one that was read from a file."""
        require(len(self.limits) == 2 and self.ensembles_needed() > 0, "a part is missing")

    def title(self, label: str) -> str:
        return label

    def extent(self, observed: np.ndarray) -> str:
        return f"{number(observed.min())} to {number(observed.max())}"
