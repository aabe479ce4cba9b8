"""The few directions in which observations are compared with the simulator. Every scale must use the same ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import block_diag

FEWEST, MOST, RUNS_FOR_EACH = 4, 20, 5
TELLING = 1.5  # times the variance of the misses
SLIGHT = 0.5  # a variance, beside that of the measurement


@dataclass(frozen=True, eq=False)
class Directions:
    """In units of the measurements' errors. What is left of each observation is kept as a sum of squares."""

    basis: np.ndarray  # a row for each
    owners: np.ndarray  # the observation behind each row
    blocks: np.ndarray  # points x observations, True where a point belongs to one
    left_variances: np.ndarray  # for each observation, of a run's miss in one of the directions that are left

    @classmethod
    def of(cls, runs: np.ndarray, misses: np.ndarray, blocks: np.ndarray) -> Self:
        most = max(2, min(MOST, len(runs) // RUNS_FOR_EACH) // blocks.shape[1])
        bases = [_telling(runs[:, own], misses[:, own], most) for own in blocks.T]
        bare = cls(block_diag(*bases), np.repeat(range(len(bases)), list(map(len, bases))), blocks, np.empty(0))
        return cls(bare.basis, bare.owners, blocks, np.median(bare.left(misses), axis=0) / bare.left_counts.clip(1))

    @property
    def left_counts(self) -> np.ndarray:
        return self.blocks.sum(axis=0) - np.bincount(self.owners)

    @property
    def is_left_to_measurement(self) -> np.ndarray:
        return self.left_variances < SLIGHT

    def left(self, misfits: np.ndarray) -> np.ndarray:
        return (misfits - (misfits @ self.basis.T) @ self.basis) ** 2 @ self.blocks


def _telling(runs: np.ndarray, misses: np.ndarray, most: int) -> np.ndarray:
    """The leading components, up to where the misses drown them. Those could only lend the noise a pattern."""
    centred = runs - runs.mean(axis=0)
    basis = np.linalg.svd(centred, full_matrices=False)[2][:most]
    spreads, errors = (np.var(each @ basis.T, axis=0) for each in (centred, misses))
    return basis[: max(FEWEST, 1 + np.flatnonzero(spreads > TELLING * errors).max(initial=0))]
