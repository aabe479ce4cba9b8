"""A trained ensemble: the refitted candidates and their meta-learner."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from joblib import cpu_count

from superlearner.candidates import one_thread
from superlearner.ensemble.fits import Limits, fill_gaps
from superlearner.ensemble.meta import Blend
from superlearner.predictors import FUSED_ROWS, Predictor, require, require_indices, require_shape


@dataclass(frozen=True, eq=False)
class Ensemble:
    members: dict[str, Predictor]  # by name, in the order of the blend's columns
    blend: Blend
    limits: Limits
    typical: np.ndarray  # fills a gap in each feature

    def predict(self, features: np.ndarray) -> np.ndarray:
        if len(features) < 2 * FUSED_ROWS:
            return self._predict(features)
        # The parts do not depend on the number of cores, so neither does the result.
        with one_thread(), ThreadPoolExecutor(cpu_count()) as threads:
            parts = np.array_split(features, len(features) // FUSED_ROWS)
            return np.concatenate(list(threads.map(self._predict, parts)))

    def _predict(self, features: np.ndarray) -> np.ndarray:
        features = fill_gaps(features, self.typical)
        return self._combine([member.predict(features) for member in self.members.values()], (len(features),))

    def sweep(self, features: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray:
        features = fill_gaps(features, self.typical)
        sweeps = [member.sweep(features, column, grid) for member in self.members.values()]
        return self._combine(sweeps, (len(features), len(grid)))

    def alone(self, name: str) -> Ensemble:
        return Ensemble({name: self.members[name]}, Blend(np.ones(1)), self.limits, self.typical)

    def check(self, n_features: int) -> None:
        low, high = self.limits
        require(bool(self.members) and (low is None or high is None or low < high), "an ensemble is empty")
        require_shape(self.typical, n_features)
        for member in self.members.values():
            member.check(n_features)
        require_indices(np.array(self.blend.ignored, dtype=int), 0, len(self.members))
        if self.blend.model:
            self.blend.model.check(len(self.members))
        else:
            require_shape(np.asarray(self.blend.weights), len(self.members))

    def _combine(self, predictions: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
        columns = np.clip(np.stack([each.ravel() for each in predictions]), *self.limits).T
        return np.clip(self.blend.predict(columns), *self.limits).reshape(shape)
