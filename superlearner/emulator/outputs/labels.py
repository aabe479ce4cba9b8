"""An output with three or more labels. Each has an ensemble against the rest, and their chances sum to one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner.candidates import LOG_LOSS
from superlearner.emulator.outputs.base import Kind
from superlearner.emulator.outputs.yes_no import YesNo
from superlearner.emulator.space import Input
from superlearner.ensemble.fits import Limits
from superlearner.wording import counted, joined


@dataclass(frozen=True)
class Labels(Kind):
    limits: Limits = (0.0, 1.0)
    labels: tuple[str, ...] = ()
    loss = LOG_LOSS
    several = True

    def encode(self, values: pd.Series) -> np.ndarray:
        return Input.of_levels(self.name, self.labels).encode(values)

    def targets(self, observed: np.ndarray) -> list[tuple[np.ndarray, Limits]]:
        return [(np.ascontiguousarray(each), self.limits) for each in self.scaled(observed).T]

    def decode(self, predictions: list[np.ndarray]) -> np.ndarray:
        return _shares(predictions)

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return (values[:, None] == np.arange(len(self.labels))).astype(float)

    def gist(self, values: np.ndarray) -> np.ndarray:
        return values @ np.arange(len(self.labels))

    def scores(
        self, observed: np.ndarray, predicted: np.ndarray, weight: np.ndarray | None, fold: np.ndarray | None = None
    ) -> dict[str, float]:
        happened = self.scaled(observed)
        return super().scores(observed, predicted, weight, fold) | {
            "log_loss": float(-np.average(np.log((happened * predicted).sum(axis=1)), weights=weight)),
            "brier": float(np.average(((happened - predicted) ** 2).sum(axis=1), weights=weight)),
            "accuracy": float(np.average(predicted.argmax(axis=1) == observed, weights=weight)),
        }

    def evidence(self, observed: np.ndarray, groups: np.ndarray) -> tuple[int, str]:
        count, rarest = min((len(np.unique(groups[observed == code])), code) for code in np.unique(observed))
        return count, f"{counted(count, 'setting')} with the label '{self.labels[int(rarest)]}'"

    def covers(self, of: str | None) -> str:
        super().covers(of)
        return "mean"

    def columns(self, predicted: np.ndarray, settings: pd.DataFrame) -> dict[str, np.ndarray]:
        return {self.name: np.array(self.labels, dtype=object)[predicted.argmax(axis=1)]}

    def ensembles_needed(self) -> int:
        return len(self.labels)

    def extent(self, observed: np.ndarray) -> str:
        shares = self.scaled(observed).mean(axis=0)
        return joined((f"{label} ({share:.0%})" for label, share in zip(self.labels, shares, strict=True)), None)


@dataclass(frozen=True)
class OneLabel(YesNo):
    """Whether an output of several labels has one of them."""

    position: int = 0

    def decode(self, predictions: list[np.ndarray]) -> np.ndarray:
        return _shares(predictions)[..., self.position]


def _shares(predictions: list[np.ndarray]) -> np.ndarray:
    chances = np.stack(predictions, axis=-1).clip(*LOG_LOSS.bounds)
    return chances / chances.sum(axis=-1, keepdims=True)
