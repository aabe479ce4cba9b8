"""The rows that one output learns from, and the problems that they set the ensemble."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from superlearner.candidates import Shape
from superlearner.emulator.outputs.base import Kind
from superlearner.emulator.outputs.curve import Curve
from superlearner.ensemble.between import Between
from superlearner.ensemble.fits import Problem
from superlearner.ensemble.folds import assign_folds, take_share


@dataclass(frozen=True, eq=False)
class OutputRows:
    kind: Kind
    rows: np.ndarray  # positions in the table; the other arrays go with them
    setting_ids: np.ndarray
    observed: np.ndarray
    weight: np.ndarray | None
    group: np.ndarray  # the unit of every split: folds, test share, trial and learning curve
    say: np.ndarray | None = None  # in a score, where rows do not all count alike
    few_groups: bool = False  # too few to choose weights by

    def subset(self, kept: np.ndarray) -> OutputRows:
        arrays = {name: array[kept] for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        return replace(self, kind=self.kind.learned_from(self.observed[kept]), **arrays)

    @property
    def score_weight(self) -> np.ndarray | None:
        return self.weight if self.say is None else self.say * (1 if self.weight is None else self.weight)

    def shape(self, features: int) -> Shape:
        if isinstance(self.kind, Curve):
            return Shape(len(np.unique(self.setting_ids)), features, is_curve=True)
        return self.problems()[0].shape(features)

    def folds(self, count: int, seed: int) -> np.ndarray:
        return assign_folds(self.observed, count, self.group, stratify=self.kind.loss.stratified, seed=seed)

    def share(self, share: float, seed: int) -> np.ndarray:
        return take_share(self.observed, share, self.group, stratify=self.kind.loss.stratified, seed=seed)

    def problems(self, fold: np.ndarray | None = None, between: Between | None = None) -> list[Problem]:
        """One for each of its kind's targets. Without `fold` they cannot be cross-validated."""
        rests = [] if fold is None else [self.observed[fold != k] for k in range(fold.max() + 1)]
        by_fold = [self.kind.learned_from(rest).targets(rest) for rest in rests]
        targets = self.kind.targets(self.observed)
        fold_limits = [tuple(each[k][1] for each in by_fold) for k in range(len(targets))]
        fold = np.zeros(len(self.rows), dtype=np.int16) if fold is None else fold
        shared: dict[str, Any] = {"weight": self.weight, "score_weight": self.score_weight, "loss": self.kind.loss}
        problems = [
            Problem(self.kind.name, self.setting_ids, y, fold=fold, limits=limits, fold_limits=held_to, **shared)
            for (y, limits), held_to in zip(targets, fold_limits, strict=True)
        ]
        if between is None or not between.shares.any():
            return problems
        counted = between.shares > 0  # no whole number lies between some levels
        between = Between(between.features[:, counted], between.expected[:, counted], between.shares[counted])
        guided = self.kind.targets(np.clip(self.kind.unscaled(between.expected), *self.kind.limits))
        pairs = zip(problems, guided, strict=True)
        return [replace(each, between=replace(between, expected=expected)) for each, (expected, _) in pairs]
