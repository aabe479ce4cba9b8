"""A weighted sum of products of inputs: every linear, polynomial and generalised linear model."""

from dataclasses import dataclass

import numpy as np

from superlearner.predictors.base import Form, blocks, require, require_indices, require_shape

HIGHEST_DEGREE = 6
FARTHEST_FACTOR = 1e20

Term = tuple[int, ...]  # the inputs that are multiplied


def padded(terms: list[Term]) -> np.ndarray:
    """A row for each term, filled out with -1."""
    degree = max(map(len, terms), default=1)
    return np.array([term + (-1,) * (degree - len(term)) for term in terms], dtype=int).reshape(-1, degree)


def products(X: np.ndarray, terms: np.ndarray, farthest: float = FARTHEST_FACTOR) -> np.ndarray:
    """A column for each of the padded terms. Factors are held within `farthest`, so that no product overflows."""
    inputs = np.vstack([X.T, np.ones(len(X))])
    if terms.shape[1] > 1:
        inputs = inputs.clip(-farthest, farthest)
    result = inputs[terms[:, 0]]
    for factors in terms.T[1:]:
        result *= inputs[factors]
    return result.T


@dataclass(frozen=True, eq=False)
class Polynomial(Form):
    terms: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def linear(cls, coefficients: np.ndarray) -> Polynomial:
        return cls(np.arange(len(coefficients))[:, None], coefficients)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._combine(X, self.terms, self.coefficients)

    def sweep(self, X: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray:
        """Each row's curve is a polynomial in the swept input."""
        swept = self.terms == column
        powers = np.arange(self.terms.shape[1] + 1)
        by_power = self.coefficients[:, None] * (swept.sum(axis=1)[:, None] == powers)
        if len(powers) > 2:
            grid = grid.clip(-FARTHEST_FACTOR, FARTHEST_FACTOR)
        return self._combine(X, np.where(swept, -1, self.terms), by_power) @ grid ** powers[:, None]

    @staticmethod
    def _combine(X: np.ndarray, terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.concatenate([products(X[rows], terms) @ weights for rows in blocks(len(X), len(terms), 1 << 18)])

    def check(self, n_features: int) -> None:
        require_shape(self.terms, None, None)
        require(1 <= self.terms.shape[1] <= HIGHEST_DEGREE, "a polynomial's degree is out of range")
        require_indices(self.terms, -1, n_features)
        require_shape(self.coefficients, len(self.terms))
