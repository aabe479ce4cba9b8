"""The steps that every candidate's fit shares: subsample, choose columns, scale, and call its factory."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from superlearner.candidates.choice import Choice, features_used, subsample_rows
from superlearner.candidates.losses import LOG_LOSS, Loss
from superlearner.candidates.records import Shape, Task
from superlearner.candidates.relevance import most_related
from superlearner.predictors import Model, Predictor


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it has its own BLAS, which must be loaded to be found)

    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Sums depend on the thread count, and results must not depend on the number of workers."""
    return _thread_pools().limit(limits=1)


def fit_candidate(
    choice: Choice, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None, *, loss: Loss, seed: int
) -> Predictor:
    """Fit to finite rows in raw units. Under log loss, y lies in [0, 1] and predictions are probabilities."""
    task, predictor = scaled_task(choice, X, y, weight, loss=loss, seed=seed)
    if not task:
        return predictor
    with one_thread():
        return predictor.around(choice.candidate.factory(task, **choice.hyperparameters))


def scaled_task(
    choice: Choice, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None, *, loss: Loss, seed: int
) -> tuple[Task | None, Predictor]:
    """The task, or None if there is nothing to learn but the mean, and a predictor that awaits its model."""
    shape = Shape(len(X), X.shape[1], loss)
    rng = np.random.default_rng(seed)
    y = np.asarray(y, dtype=float)
    weight = np.ones(len(y)) if weight is None else weight
    if count := subsample_rows(choice, shape):
        rows = np.sort(rng.choice(len(y), count, replace=False))
        X, y, weight = X[rows], y[rows], weight[rows]
    yeses = y * weight
    trials = float(weight.mean()) if loss == LOG_LOSS and np.allclose(yeses, yeses.round()) and np.any(y % 1) else 1.0
    weight = weight / weight.mean()
    mean = float(np.average(y, weights=weight))

    columns = np.flatnonzero(np.ptp(X, axis=0) > 0)
    if not (len(columns) and features_used(choice, shape) and np.ptp(y) > 0):
        constant = float(np.clip(mean, y.min(), y.max()))
        return None, Predictor(columns[:0], np.empty(0), np.empty(0), Model(), constant, 1.0)
    if len(columns) > features_used(choice, shape):
        columns = np.intersect1d(columns, most_related(X, y, features_used(choice, shape)))
    X = X[:, columns]
    centre, scale = _scaling(X, choice.scaler or choice.candidate.scaler)
    y_centre, y_scale = (0.0, 1.0) if loss == LOG_LOSS else (mean, float(_spread(y)))
    X, y = np.ascontiguousarray((X - centre) / scale), (y - y_centre) / y_scale
    zeros = -centre / scale, -y_centre / y_scale
    task = Task(X, y, weight, loss, int(rng.integers(2**31)), *zeros, y_scale, trials)
    return task, Predictor(columns, centre, scale, Model(), y_centre, y_scale)


def _spread(values: np.ndarray) -> np.ndarray:
    """The standard deviation, without squaring numbers that could overflow or vanish."""
    width = np.ptp(values, axis=0)
    return (values / width).std(axis=0) * width


def _scaling(X: np.ndarray, scaler: str) -> tuple[np.ndarray, np.ndarray]:
    if scaler == "standard":
        return X.mean(axis=0), _spread(X)
    if scaler == "minmax":
        return X.min(axis=0), np.ptp(X, axis=0)
    return np.zeros(X.shape[1]), np.ones(X.shape[1])
