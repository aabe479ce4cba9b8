"""A weighted sum of bumps around centres: Gaussian processes and support vector regression."""

from dataclasses import dataclass

import numpy as np

from superlearner.candidates.forms.base import Form, blocks, require, require_shape, squared_distances


@dataclass(frozen=True, eq=False)
class Kernel(Form):
    centres: np.ndarray
    rates: np.ndarray
    coefficients: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        centres = self.centres * self.rates
        return np.concatenate(
            [
                np.exp(-squared_distances(X[rows] * self.rates, centres)) @ self.coefficients
                for rows in blocks(len(X), len(centres), 1 << 18)
            ]
        )

    def check(self, n_features: int) -> None:
        require_shape(self.centres, None, n_features)
        require_shape(self.rates, n_features)
        require_shape(self.coefficients, len(self.centres))
        require(len(self.centres) > 0, "a kernel has no centres")
