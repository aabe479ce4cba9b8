"""One candidate's standing on one problem, as its fits come in."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from superlearner.candidates import SQUARED_ERROR, Choice, Loss
from superlearner.ensemble.fits import ALL_ROWS, PROBES, FitResult, Problem
from superlearner.ensemble.scores import variance
from superlearner.predictors import Predictor


@dataclass(eq=False)
class Entry:
    problem: Problem
    choice: Choice
    expected_seconds: float
    failure: str | None = None
    stopped: bool = False
    seconds: float = 0.0
    predictor: Predictor | None = None
    running_r2: float | None = None
    held_out: dict[int, np.ndarray] = field(default_factory=dict)
    probes: dict[int, np.ndarray] = field(default_factory=dict)
    strays: dict[int, np.ndarray] = field(default_factory=dict)  # between levels, where the problem has any

    @property
    def active(self) -> bool:
        return self.failure is None and not self.stopped

    @property
    def status(self) -> str:
        if self.failure is not None:
            return "failed"
        return "ok" if len(self.held_out) == self.problem.folds else "partial" if self.stopped else "running"

    def record(self, fold: int, result: FitResult) -> None:
        self.seconds += result.seconds
        self.failure = self.failure or result.error
        if fold == ALL_ROWS:
            self.predictor = result.predictor
        elif result.predicted is not None:
            count = np.count_nonzero(self.problem.fold == fold)
            clipped = np.clip(result.predicted, *self.problem.fold_limits[fold])
            probes = min(PROBES, len(self.problem.distinct_ids))
            self.held_out[fold], self.probes[fold], rest = np.split(clipped, [count, count + probes])
            if self.problem.between:
                self.strays[fold] = self.problem.between.strays(rest)
            spread = variance(self.problem.y, self.problem.weight) or 1.0
            self.running_r2 = 1 - self.loss_so_far(SQUARED_ERROR) / spread

    def predictions(self) -> np.ndarray:
        """Out of fold, with NaN in the folds that are not finished."""
        predicted = np.full(len(self.problem.y), np.nan)
        for fold, values in self.held_out.items():
            predicted[self.problem.fold == fold] = values
        return predicted

    def loss_so_far(self, loss: Loss) -> float:
        predicted = self.predictions()
        rows = ~np.isnan(predicted)
        return loss(self.problem.y[rows], predicted[rows], self.problem.weight_of(rows)) + self.loss_between

    @property
    def loss_between(self) -> float:
        """The mean squared error that its straying between levels adds."""
        if not (self.problem.between and self.strays):
            return 0.0
        return float(np.mean([self.problem.between.shares @ self.strays[fold] ** 2 for fold in sorted(self.strays)]))

    def summary(self) -> dict[str, Any]:
        return {
            "output": self.problem.name,
            "candidate": self.choice.name,
            "label": self.choice.label,
            "status": self.status,
            "folds": 0 if self.failure else len(self.held_out),
            "seconds": self.seconds,
            "note": self.failure or ("Stopped early: far behind the best." if self.stopped else ""),
        }
