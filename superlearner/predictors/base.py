"""What the forms share: blocks of rows, distances, the plain sweep, and the checks made on a saved file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np
lazy from scipy.ndimage import uniform_filter1d

from superlearner.errors import InputError
from superlearner.predictors.placeholder import traceable

CACHE_CELLS = 1 << 15  # a working array of this many numbers stays in the processor's cache
SWEEP_PREDICTIONS = 100_000
TIE_BREAK = 1e-9  # of a squared distance, for each place further down the list: above rounding, and below any real gap


def blocks(rows: int, width: int, cells: int = CACHE_CELLS) -> Iterator[slice]:
    """Slices of rows such that rows x width is about `cells`."""
    step = max(1, cells // max(1, width))
    return (slice(start, start + step) for start in range(0, rows, step))


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Between each row of A and each row of B, by one matrix product."""
    left, right = distance_factors(A, B)
    squares = left @ right
    return np.abs(squares, out=squares)


def distance_factors(A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two matrices whose product is the squared distances, but for rounding, which can take one below zero."""
    left = np.column_stack([-2 * A, np.einsum("ij,ij->i", A, A), np.ones(len(A))])
    return left, np.vstack([B.T, np.ones(len(B)), np.einsum("ij,ij->i", B, B)])


@traceable
def nearest(
    points: np.ndarray, reference: np.ndarray, count: int, groups: tuple[np.ndarray, np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Distances to the `count` nearest reference rows, nearest first, and their positions.

    With the `groups` of the points and of the reference, a point passes over the rows of its own group.
    Of rows that are equally near, as they are on a grid, the earlier is taken, so that rounding does not choose.
    """
    count = min(count, len(reference) - (int(np.bincount(groups[1]).max()) if groups else 0))
    distances, positions = np.empty((len(points), count)), np.empty((len(points), count), dtype=np.intp)
    left, right = distance_factors(points, reference)
    right *= 1 + TIE_BREAK * np.arange(len(reference))
    for rows in blocks(len(points), len(reference), cells=1 << 20):
        ranking = left[rows] @ right
        if groups:
            ranking[groups[0][rows, None] == groups[1]] = np.inf
        chosen = ranking.argmin(axis=1)[:, None] if count == 1 else np.argpartition(ranking, count - 1)[:, :count]
        exact = np.linalg.norm(points[rows, None] - reference[chosen], axis=2)  # so a run is at 0 from itself
        order = np.argsort(exact, axis=1, kind="stable")
        distances[rows], positions[rows] = np.take_along_axis(exact, order, 1), np.take_along_axis(chosen, order, 1)
    return distances, positions


def plain_sweep(predict: Callable, X: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray:
    """Predictions, rows x grid, with `column` set to each value of the grid in turn."""
    parts = []
    for rows in blocks(len(X), len(grid), cells=min(SWEEP_PREDICTIONS, (1 << 20) // X.shape[1])):
        copies = np.repeat(X[rows, None, :], len(grid), axis=1).astype(float, copy=False)
        copies[:, :, column] = grid
        predicted = predict(copies.reshape(-1, X.shape[1]))
        parts.append(predicted.reshape(*copies.shape[:2], *predicted.shape[1:]))
    return np.concatenate(parts, dtype=float) if parts else np.empty((0, len(grid)))


class Form(ABC):
    @abstractmethod
    def predict(self, X: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def check(self, n_features: int) -> None:
        """Raise InputError unless the arrays fit each other and that many inputs."""

    def sweep(self, X: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray:
        return plain_sweep(self.predict, X, column, grid)


def require(holds: bool, problem: str) -> None:
    if not holds:
        raise InputError(f"A saved model is damaged: {problem}. Use another copy of the file, or train again.")


def require_shape(array: np.ndarray, *shape: int | None) -> None:
    """None stands for any length."""
    fits = array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape, strict=True))
    require(fits, "an array has the wrong shape")


def require_indices(array: np.ndarray, start: int, stop: int) -> None:
    require(array.dtype.kind == "i" and bool(((array >= start) & (array < stop)).all()), "an index is out of range")


def evenly_picked(count: int, most: int) -> np.ndarray:
    """Up to `most` positions, with the first and the last."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(int))


@traceable
def by_row(wanted: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`np.interp` for each row of `known` and `values`. Each row gets a stretch of its own on one long line."""
    wanted = np.clip(wanted, known[:, :1], known[:, -1:])
    shifts = (np.ptp(known) + 1) * np.arange(len(known))[:, None]
    return np.interp(wanted + shifts, (known + shifts).ravel(), values.ravel())


@traceable
def moving_mean(values: np.ndarray, width: int) -> np.ndarray:
    """Along the last dimension, over an odd `width`, with the end values carried on past the ends."""
    return uniform_filter1d(values, width, mode="nearest")
