"""How one run is distributed at each setting: a mixture of normals, whose parameters come from a small network."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from superlearner.predictors.base import by_row, require, require_shape
from superlearner.predictors.placeholder import traceable

_UPPER = np.r_[ndtri(np.arange(26, 50) / 50), ndtri([0.95, 0.975]), 2.3, 2.6, 2.9, 3.2, 3.6, 4, 4.5, 5.2]
# A distribution is handed on as its quantiles at these normal scores.
SCORES = np.r_[-np.sort(_UPPER)[::-1], 0, np.sort(_UPPER)]
NODES = np.array([-5.5, -3, -2, -1.2, -0.4, 0.4, 1.2, 2, 3, 5.5])
LEAST_SD, LOG_SDS = 0.01, (-12, 6)


@dataclass(frozen=True, eq=False)
class Mixture:
    """With x a row and a one, [tanh(x @ inner), x] @ outer gives the log weights, the means and the log sds."""

    inner: np.ndarray
    outer: np.ndarray

    @traceable
    def quantiles(self, X: np.ndarray) -> np.ndarray:
        """A row for each row of X, and a column for each of SCORES."""
        rows = np.column_stack([X, np.ones(len(X))])
        logits, means, logs = np.hsplit(np.hstack([np.tanh(rows @ self.inner), rows]) @ self.outer, 3)
        sds = np.exp(logs.clip(*LOG_SDS)) + LEAST_SD
        if means.shape[1] == 1:
            return means + sds * SCORES
        # Between a few nodes of each hump, the normal score of the distribution function is nearly straight.
        nodes = np.sort((means[:, :, None] + sds[:, :, None] * NODES).reshape(len(X), -1))
        humps = zip(softmax(logits, axis=1).T, means.T, sds.T, strict=True)
        below = sum(weight[:, None] * ndtr((nodes - mean[:, None]) / sd[:, None]) for weight, mean, sd in humps)
        return by_row(SCORES, ndtri(np.clip(below, 1e-12, 1 - 1e-12)), nodes)

    def check(self, n_features: int) -> None:
        require_shape(self.inner, n_features + 1, None)
        require_shape(self.outer, sum(self.inner.shape), None)
        require(self.outer.shape[1] in (3, 6, 9), "a mixture has too many humps")
