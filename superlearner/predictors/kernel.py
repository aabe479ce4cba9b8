"""A weighted sum of bumps around centres: Gaussian processes and support vector regression."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from superlearner.predictors.base import Form, blocks, distance_factors, require, require_shape, squared_distances
lazy from superlearner.predictors.fused import summed_bumps

SHAPES = ("gaussian", "matern")
MOST_LAYERS = 8
NARROWING = 4.0  # each Gaussian layer is the fourth power of the last, so half as wide, and needs no new exp
FLOOR = 1e-35  # keeps fourth powers, and products of them, clear of the slow subnormal numbers
FUSED_ROWS, FUSED_PAIRS = 8192, 1 << 23  # a batch of so many rows, or rows x centres, is worth the compiled loop
FUSED_LAYERS = 5
LARGEST_EXPONENT = 120.0  # of a factor in a sweep; two such factors times FLOOR**4 are still negligible


def layers(shape: str, squares: np.ndarray, count: int) -> np.ndarray:
    """At these squared distances r², exp(-4**k r²) or r**k exp(-r) for each k. A bump is a weighted sum of them."""
    result = np.empty((count, *squares.shape))
    exponent = squares if shape == "gaussian" else np.sqrt(squares).clip(max=300)
    np.exp(np.maximum(-exponent, -320), out=result[0])
    for k in range(1, count):
        if shape == "gaussian":
            np.maximum(result[k - 1], FLOOR, out=result[k])
            result[k] *= result[k]
            result[k] *= result[k]
        else:
            np.multiply(result[k - 1], exponent, out=result[k])
    return result


def slope_weights(shape: str, weights: np.ndarray) -> np.ndarray:
    """The layer weights of the bump's derivative with respect to r²."""
    order = np.arange(len(weights))
    if shape == "gaussian":
        return -weights * NARROWING**order
    by_distance = np.append((weights * order)[1:], 0) - weights  # no constant term, for Matérn 3/2 and smoother
    return np.append(by_distance[1:], 0) / 2


@dataclass(frozen=True, eq=False)
class Kernel(Form):
    shape: str
    weights: np.ndarray  # of the layers
    axes: np.ndarray  # distances are measured between rows of X @ axes
    centres: np.ndarray  # already on those axes
    coefficients: np.ndarray

    def bumps(self, X: np.ndarray) -> np.ndarray:
        """Each centre's bump at each row."""
        return self._at(squared_distances(X @ self.axes, self.centres))

    def _at(self, squares: np.ndarray) -> np.ndarray:
        """Overwrites squared distances with the bump's height there."""
        flat = squares.reshape(-1)
        for part in blocks(len(flat), 1, cells=1 << 14):
            np.dot(self.weights, layers(self.shape, flat[part], len(self.weights)), out=flat[part])
        return squares

    def predict(self, X: np.ndarray) -> np.ndarray:
        is_large = len(X) >= FUSED_ROWS or len(X) * len(self.centres) >= FUSED_PAIRS
        if is_large and self.shape == "gaussian" and len(self.weights) <= FUSED_LAYERS:
            return self._fused(X)
        parts = blocks(len(X), len(self.centres), cells=1 << 18)
        return np.concatenate([self.bumps(X[rows]) @ self.coefficients for rows in parts])

    def _fused(self, X: np.ndarray) -> np.ndarray:
        left, right = distance_factors(X @ self.axes, self.centres)
        weights = tuple(np.pad(self.weights, (0, FUSED_LAYERS - len(self.weights))).tolist())
        parts = blocks(len(X), min(len(self.centres), 1024), cells=1 << 16)
        return np.concatenate([summed_bumps(left[rows] @ right, weights, self.coefficients, FLOOR) for rows in parts])

    def sweep(self, X: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray:
        """Every row moves along the same line, so its distance across that line to each centre is found once."""
        length = np.linalg.norm(self.axes[column])
        line = self.axes[column] / (length or 1)
        starts = np.delete(X, column, axis=1) @ np.delete(self.axes, column, axis=0)
        row_along, centre_along = starts @ line, self.centres @ line
        rows_across, centres_across = starts - np.outer(row_along, line), self.centres - np.outer(centre_along, line)
        moves = grid * length
        curves = self._factored if self.shape == "gaussian" else self._direct
        result = np.empty((len(X), len(grid)))
        order = np.argsort(row_along)
        for part in blocks(len(X), len(self.centres), cells=1 << 20):
            rows = order[part]
            across = squared_distances(rows_across[rows], centres_across)
            result[rows] = curves(across, row_along[rows], centre_along, moves)
        return result

    def _direct(self, across: np.ndarray, rows: np.ndarray, centres: np.ndarray, moves: np.ndarray) -> np.ndarray:
        gaps = rows[:, None] - centres
        return np.column_stack([self._at(across + (gaps + move) ** 2) @ self.coefficients for move in moves])

    def _factored(self, across: np.ndarray, rows: np.ndarray, centres: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """With p, q and t the row, the centre and the move along the line, r² = (across + p² - 2pq) + (t - q)² + 2pt.

        A Gaussian of r² is then a product of three factors, and the sum over centres is a matrix product.
        The factors grow with p, so the rows, which are sorted, go in groups, each measured from its own middle.
        """
        count = len(self.weights)
        reach = np.abs(moves).max() + max(rows[-1] - centres.min(), centres.max() - rows[0]) + np.ptp(rows) + 1e-9
        group_of = np.floor((rows - rows[0]) * reach * NARROWING ** (count - 1) / LARGEST_EXPONENT)
        ends = [0, *(np.flatnonzero(np.diff(group_of)) + 1), len(rows)]
        if len(ends) > len(rows) / 2:
            return self._direct(across, rows, centres, moves)
        result = np.empty((len(rows), len(moves)))
        for start, stop in pairwise(ends):
            middle = (rows[start] + rows[stop - 1]) / 2
            p, q = rows[start:stop, None] - middle, centres - middle
            by_centre = layers("gaussian", (moves - q[:, None]) ** 2, count)
            by_centre *= self.coefficients[:, None]
            for part in blocks(stop - start, len(centres), cells=1 << 15):  # all layers then stay in the cache
                by_row = layers("gaussian", across[start:stop][part] + p[part] * (p[part] - 2 * q), count)
                curves = (by_row @ by_centre) * layers("gaussian", 2 * p[part] * moves, count)
                result[start:stop][part] = np.tensordot(self.weights, curves, 1)
        return result

    def check(self, n_features: int) -> None:
        require(self.shape in SHAPES, "a kernel's shape is unknown")
        require_shape(self.weights, None)
        require_shape(self.axes, n_features, None)
        require_shape(self.centres, None, self.axes.shape[1])
        require_shape(self.coefficients, len(self.centres))
        require(self.centres.size > 0 and 1 <= len(self.weights) <= MOST_LAYERS, "a kernel is empty or too large")
