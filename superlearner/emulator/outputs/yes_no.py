"""An output with two outcomes. Its prediction is the probability of 1, of true, or of the second label."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner.candidates import LOG_LOSS, SQUARED_ERROR
from superlearner.emulator.outputs.base import Kind
from superlearner.emulator.space import Input
from superlearner.ensemble.fits import Limits
from superlearner.ensemble.scores import auc
from superlearner.wording import counted


@dataclass(frozen=True)
class YesNo(Kind):
    limits: Limits = (0.0, 1.0)
    labels: tuple[str, ...] = ()
    loss = LOG_LOSS

    def encode(self, values: pd.Series) -> np.ndarray:
        if self.labels:
            return Input.of_levels(self.name, self.labels).encode(values)
        return Input(self.name, "number", 0, 1).encode(values)

    def scores(
        self, observed: np.ndarray, predicted: np.ndarray, weight: np.ndarray | None, fold: np.ndarray | None = None
    ) -> dict[str, float]:
        return super().scores(observed, predicted, weight, fold) | {
            "log_loss": LOG_LOSS(observed, predicted, weight),
            "brier": SQUARED_ERROR(observed, predicted, weight),
            "auc": auc(observed, predicted, weight),
        }

    def evidence(self, observed: np.ndarray, groups: np.ndarray) -> tuple[int, str]:
        count, rarer = min((len(np.unique(groups[observed == outcome])), outcome) for outcome in (0, 1))
        return count, f"{counted(count, 'setting')} with the outcome '{(self.labels or ('no', 'yes'))[rarer]}'"

    def covers(self, of: str | None) -> str:
        """Always the mean, since one run is only ever 0 or 1."""
        super().covers(of)
        return "mean"

    def chance_sd(self, value: float, predicted: np.ndarray, of: str) -> np.ndarray | float:
        return np.sqrt(predicted * (1 - predicted)) if of == "run" and value in (0, 1) else 0.0

    def title(self, label: str) -> str:
        return f"{label} (probability of {self.labels[1]})" if self.labels else f"{label} (probability)"

    def extent(self, observed: np.ndarray) -> str:
        return f"{observed.mean():.1%} of runs"
