"""A fitted candidate: plain arrays that predict without the library that fitted them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from superlearner.predictors.base import Form, blocks, require, require_indices, require_shape
from superlearner.predictors.placeholder import traceable
from superlearner.predictors.transforms import Link, Warp

# Scaled inputs are held inside this, so that no power or square of them overflows.
FARTHEST = 1e100
GRID_BLOCK = 128


@dataclass(frozen=True, eq=False)
class Model:
    """link(offset + the sum of the parts), with the parts evaluated on the warped inputs."""

    parts: tuple[Form, ...] = ()
    offset: float = 0.0
    link: Link = field(default_factory=Link)
    warp: Warp | None = None

    def predict(self, X: np.ndarray) -> np.ndarray:
        if self.warp:
            X = self.warp.apply(X)
        return self.link.apply(sum((part.predict(X) for part in self.parts), np.full(len(X), self.offset)))

    def sweep(self, X: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray:
        if self.warp:
            X, grid = self.warp.apply(X), self.warp.apply(grid[:, None], [column])[:, 0]
        start = np.full((len(X), len(grid)), self.offset)
        return self.link.apply(sum((part.sweep(X, column, grid) for part in self.parts), start))

    def check(self, n_features: int) -> None:
        self.link.check()
        if self.warp:
            self.warp.check(n_features)
        for part in self.parts:
            part.check(n_features)


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model between raw units: it picks and scales the columns, and unscales the answer."""

    columns: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    model: Model
    y_centre: float
    y_scale: float

    @traceable
    def predict(self, X: np.ndarray) -> np.ndarray:
        result = np.empty(len(X))
        for rows, scaled in self._scaled_blocks(X, 1):
            result[rows] = self.model.predict(scaled)
        return self.y_centre + self.y_scale * result

    def sweep(self, X: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray:
        """Predictions, a row per row of X, with `column` set to each value of the grid in turn."""
        if column not in self.columns or not len(grid):
            return np.repeat(self.predict(X)[:, None], len(grid), axis=1)
        place = self.columns.tolist().index(column)
        grid = ((np.asarray(grid, dtype=float) - self.centre[place]) / self.scale[place]).clip(-FARTHEST, FARTHEST)
        result = np.empty((len(X), len(grid)))
        for rows, scaled in self._scaled_blocks(X, min(len(grid), GRID_BLOCK)):
            for points in blocks(len(grid), 1, GRID_BLOCK):
                result[rows, points] = self.y_centre + self.y_scale * self.model.sweep(scaled, place, grid[points])
        return result

    def around(self, model: Model) -> Predictor:
        return replace(self, model=model)

    def _scaled_blocks(self, X: np.ndarray, answers: int) -> Iterator[tuple[slice, np.ndarray]]:
        for rows in blocks(len(X), len(self.columns) + answers, cells=1 << 20):
            yield rows, ((X[rows, self.columns] - self.centre) / self.scale).clip(-FARTHEST, FARTHEST)

    def check(self, n_features: int) -> None:
        require_shape(self.columns, None)
        require_indices(self.columns, 0, n_features)
        require(bool((np.diff(self.columns) > 0).all()), "its columns are out of order")
        require_shape(self.centre, len(self.columns))
        require_shape(self.scale, len(self.columns))
        require(bool((self.scale > 0).all()), "a scale is not positive")
        self.model.check(len(self.columns))
