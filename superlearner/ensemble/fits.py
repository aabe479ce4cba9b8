"""The unit of work: one candidate, fitted to one output with one fold held out."""

import time
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from superlearner.candidates import LIBRARY, Choice, Loss, Shape, fit_candidate, one_thread
from superlearner.ensemble.between import Between
from superlearner.predictors import Predictor

ALL_ROWS = -1
PROBES = 200

Limits = tuple[float | None, float | None]  # that a prediction never leaves; None is an open end


@dataclass(frozen=True, eq=False)
class Problem:
    """One number to learn, for each row. `setting_ids` points into a matrix of settings that all problems share."""

    name: str
    setting_ids: np.ndarray
    y: np.ndarray
    weight: np.ndarray | None
    fold: np.ndarray
    loss: Loss
    limits: Limits
    fold_limits: tuple[Limits, ...]  # for each fold's predictions, so that its own rows need not have set them
    score_weight: np.ndarray | None = None  # what the blend goes by
    between: Between | None = None
    # Where each fold defines the number anew, as it does a curve's components: what each fold's fit learns, and last
    # what that to all rows does. `y` then holds each row as its own fold defines it.
    taught: np.ndarray | None = None

    @cached_property
    def folds(self) -> int:
        return int(self.fold.max()) + 1

    @cached_property
    def distinct_ids(self) -> np.ndarray:
        return np.flatnonzero(np.bincount(self.setting_ids))

    def weight_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.weight is None else self.weight[rows]

    def shape(self, features: int) -> Shape:
        return Shape(len(self.distinct_ids), features, self.loss, bool(self.y.min() > 0))


@dataclass(frozen=True, eq=False)
class Fit:
    problem: Problem
    choice: Choice
    fold: int  # the fold held out, or ALL_ROWS


@dataclass(frozen=True, eq=False)
class FitResult:
    seconds: float
    predicted: np.ndarray | None = None  # for the fold's rows, the first PROBES settings, and those between levels
    predictor: Predictor | None = None  # of a fit to all rows
    error: str | None = None


def typical_values(features: np.ndarray) -> np.ndarray:
    """What fills a gap: each column's median, taken from the values that occur."""
    with warnings.catch_warnings(action="ignore"):
        return np.nan_to_num(np.nanquantile(features, 0.5, axis=0, method="lower"))


def fill_gaps(features: np.ndarray, typical: np.ndarray) -> np.ndarray:
    gaps = np.isnan(features)
    return np.where(gaps, typical, features) if gaps.any() else features


def run_fit(features: np.ndarray, problem: Problem, choice: Choice, fold: int, seed: int) -> FitResult:
    started = time.perf_counter()
    try:
        with one_thread(), warnings.catch_warnings(action="ignore"):
            held = problem.fold == fold
            ids, y, weight = _training_rows(problem, fold, LIBRARY[choice.key].pools_replicates)
            if np.isnan(features).any():
                features = fill_gaps(features, typical_values(features[np.unique(ids)]))
            predictor = fit_candidate(choice, features[ids], y, weight, loss=problem.loss, seed=seed)
            asked = np.r_[problem.setting_ids[held], problem.distinct_ids[:PROBES]]
            wanted, position = np.unique(asked, return_inverse=True)
            predicted = predictor.predict(features[wanted])[position]
            if problem.between and fold != ALL_ROWS:
                predicted = np.r_[predicted, predictor.predict(problem.between.rows)]
        if not np.isfinite(predicted).all():
            raise ArithmeticError("its predictions are not all finite")
    except Exception as error:  # any candidate may fail, and the rest go on
        reason = " ".join(str(error).split())[:300] or type(error).__name__
        return FitResult(time.perf_counter() - started, error=reason)
    seconds = time.perf_counter() - started
    return FitResult(seconds, predictor=predictor) if fold == ALL_ROWS else FitResult(seconds, predicted=predicted)


def _training_rows(problem: Problem, fold: int, pool: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Settings are numbered at random, so putting rows in their order also shuffles them."""
    rows, taught = problem.fold != fold, problem.y if problem.taught is None else problem.taught[fold]
    ids, y, weight = problem.setting_ids[rows], taught[rows], problem.weight_of(rows)
    totals = np.bincount(ids, weight).astype(float)
    distinct = np.flatnonzero(totals)
    if pool and len(distinct) < len(ids):
        means = np.bincount(ids, y if weight is None else weight * y)[distinct] / totals[distinct]
        return distinct, np.clip(means, y.min(), y.max()), totals[distinct]
    order = np.argsort(ids, kind="stable")
    return ids[order], y[order], None if weight is None else weight[order]
