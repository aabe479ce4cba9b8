"""One Gaussian process for many columns of results. They share its kernel, and so cost little more than one."""

import numpy as np
from scipy.linalg import lapack

from superlearner.candidates.choice import Choice
from superlearner.candidates.gp.process import Process

CHOICE = Choice("gp_light")


class SharedProcess:
    """Its variances are in the kernel's own units, so only their ratios mean anything."""

    def __init__(self, X: np.ndarray, Y: np.ndarray, seed: int) -> None:
        """The columns of Y have a mean of zero. Their sum, under random signs, is as smooth as they are on average."""
        signs = np.random.default_rng(seed).choice([-1, 1], Y.shape[1])
        process = Process.fitted(CHOICE, X, Y @ signs, seed, warps_output=False)
        self._predictor, self._posterior, order = process.predictor, process.posterior, process.data.order
        self._whitening = np.tril(lapack.dtrtri(self._posterior.factor, lower=1)[0])
        self._coefficients = self._whitening.T @ (self._whitening @ Y[order])
        precision, back = (self._whitening**2).sum(axis=0), np.argsort(order)
        self.noise = float(process.data.parameters.noise(process.theta))
        self.left_out_misses = (self._coefficients / precision[:, None])[back]
        self.left_out_variances = 1 / precision[back]

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._covariance(X) @ self._coefficients

    def predict_with_variance(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The variance leaves out the noise."""
        covariance = self._covariance(X)
        return covariance @ self._coefficients, self._posterior.unexplained(self._whitening @ covariance.T)

    def _covariance(self, X: np.ndarray) -> np.ndarray:
        scaled = (X[:, self._predictor.columns] - self._predictor.centre) / self._predictor.scale
        return self._posterior.covariance(self._posterior.warp.apply(scaled))
