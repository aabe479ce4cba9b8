"""Gaussian process candidates."""

import numpy as np

from superlearner.candidates.forms.base import squared_distances
from superlearner.candidates.forms.kernel import Kernel
from superlearner.candidates.forms.transforms import PROBABILITY, Link
from superlearner.candidates.predictor import Model
from superlearner.candidates.records import Task


def fit_gp(task: Task) -> Model:
    from scipy.optimize import minimize

    d = task.X.shape[1]
    y = task.y - task.mean

    def solve(theta: np.ndarray, rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        Z = task.X[rows] * np.exp(theta[:d])
        K = np.exp(-squared_distances(Z, Z))
        return Z, K, K + np.diag(np.exp(theta[d]) / task.weight[rows])

    some = slice(None, None, -(-len(y) // 250))

    def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
        Z, K, C = solve(theta, some)
        inverse = np.linalg.inv(C)
        alpha = inverse @ y[some]
        variance = alpha @ y[some] / len(Z) + 1e-12
        W = inverse - np.outer(alpha, alpha) / variance
        G = W * K
        slopes = -4 * (G.sum(axis=1) @ Z**2 - (Z * (G @ Z)).sum(axis=0))
        noise = np.exp(theta[d]) * (W.diagonal() / task.weight[some]).sum()
        return len(Z) * np.log(variance) + np.linalg.slogdet(C)[1], np.append(slopes, noise)

    start = np.append(np.full(d, -0.5 * np.log(2 * d)), -3)
    bounds = [(-8, 3)] * d + [(-18, 4)]
    theta = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": 40}).x
    kernel = Kernel(task.X, np.exp(theta[:d]), np.linalg.solve(solve(theta, slice(None))[2], y))
    return Model((kernel,), task.mean, PROBABILITY if task.binary else Link())
