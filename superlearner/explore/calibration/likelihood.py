"""How well settings fit one experiment, allowing for the measurement, the simulator's chance and the stand-in's error.

Misfits are in units of the measurement's error. Where that is the only error, their squares add up to the deviance, so
the likelihood is exact for counts too. The other errors are normal, with the covariance of the runs' own misses, times
a size that is unknown: it is drawn with the inputs, from the sizes that those misses have.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from superlearner.explore.calibration.observed import Measured
from superlearner.explore.calibration.stand_in import StandIn

MOST_DIRECTIONS, RUNS_FOR_EACH = 24, 5
LEAST_DOUBT = 0.25  # about the log of the error's size
ALLOWANCE_LENGTH, ALLOWANCE_FLOOR = 0.3, 0.1  # of the observed stretch of the axis; of the largest observed value


@dataclass(frozen=True, eq=False)
class Misfit:
    """At each of some settings."""

    along: np.ndarray  # the directions in which runs differ
    covariance: np.ndarray  # of those
    left: np.ndarray  # for each observation, the sum of squares in its other directions
    left_variance: np.ndarray  # of each of those

    def distances(self) -> tuple[np.ndarray, np.ndarray]:
        """The squared Mahalanobis distances and the log determinants. One Cholesky factor with a border gives both."""
        count, size = self.along.shape
        bordered = np.empty((count, size + 1, size + 1))
        bordered[:, :size, :size], bordered[:, size, size] = self.covariance, 1e200
        bordered[:, size, :size] = bordered[:, :size, size] = self.along
        factor = np.linalg.cholesky(bordered)
        return (factor[:, size, :size] ** 2).sum(axis=1), 2 * np.log(np.diagonal(factor, 0, 1, 2)[:, :size]).sum(axis=1)


class Likelihood:
    def __init__(
        self, measured: list[Measured], places: np.ndarray, runs: list[np.ndarray], allowance: float, seed: int
    ) -> None:
        """`runs` hold each observation's true values in the runs at the `places`."""
        self.measured, counts = measured, [len(each.values) for each in measured]
        self.owners = np.repeat(range(len(measured)), counts)
        self.errors = np.concatenate([np.sqrt(each.variance(each.values)) * each.slopes for each in measured])
        self.observed = np.concatenate([each.scaled(each.values) for each in measured])
        scaled = [each.scaled(own) for each, own in zip(measured, runs, strict=True)]
        is_random = any(each.trained.chance_share for each in measured)
        self.stand_in = StandIn(places, np.hstack(scaled), units_of(scaled), is_random, seed)

        most = max(2, min(MOST_DIRECTIONS, len(places) // RUNS_FOR_EACH) // len(measured))
        bases = [_directions(own / self.errors[self.owners == k], most) for k, own in enumerate(scaled)]
        self.basis, self.directions = block_diag(*bases), np.repeat(range(len(measured)), list(map(len, bases)))
        self.left_counts = np.array(counts) - list(map(len, bases))
        misses = self.stand_in.misses / self.errors
        self.covariance, self.weights, sizes = _covariance(misses @ self.basis.T)
        self.log_size, self.doubt = float(np.log(sizes).mean()), max(LEAST_DOUBT, float(np.log(sizes).std()))
        self.usual_miss = float(np.median(np.mean(misses**2, axis=1)))
        self.largest_size = float(sizes.max())
        self._variances = self.weights @ misses**2
        self._left_variances = np.median(self._left(misses), axis=0) / self.left_counts.clip(1)
        self.wrongness = allowance * block_diag(*map(_wrongness, measured)) / self.errors

    def misfit(self, means: np.ndarray, variances: np.ndarray, factors: np.ndarray) -> Misfit:
        """`variances` multiply the misses' covariance, and `factors` each observation's measurement error."""
        plain, squares = (self.observed - means) / self.errors, factors**2
        parts = np.hsplit(means, np.flatnonzero(np.diff(self.owners)) + 1)
        deviances = np.hstack(
            [each.deviance(each.unscaled(own)) for each, own in zip(self.measured, parts, strict=True)]
        )
        # The deviance is right for the measurement's share of the error, and the plain misfit for the rest.
        own, other = squares[:, self.owners], variances[:, None] * self._variances + (self.wrongness**2).sum(axis=0)
        misfits = plain * np.sqrt(deviances * (own + other) / (own * plain**2 + other * deviances + 1e-300))
        allowed = self.wrongness @ self.basis.T
        covariance = variances[:, None, None] * self.covariance + allowed.T @ allowed
        diagonal = np.arange(len(self.basis))
        covariance[:, diagonal, diagonal] *= 1 + 1e-10
        covariance[:, diagonal, diagonal] += squares[:, self.directions]
        return Misfit(misfits @ self.basis.T, covariance, self._left(misfits), squares + self._left_variances)

    def log_density(self, misfit: Misfit) -> np.ndarray:
        """The directions in which no runs differ tell only of the size of a measurement's error."""
        distances, log_determinants = misfit.distances()
        left = misfit.left / misfit.left_variance + self.left_counts * np.log(misfit.left_variance)
        return -0.5 * (distances + log_determinants + left @ [each.is_estimated for each in self.measured])

    def _left(self, misfits: np.ndarray) -> np.ndarray:
        rest = misfits - (misfits @ self.basis.T) @ self.basis
        return rest**2 @ (self.owners[:, None] == np.arange(len(self.measured)))


def units_of(blocks: list[np.ndarray]) -> np.ndarray:
    """For each column, how far the runs spread in its whole block."""
    return np.concatenate([np.full(each.shape[1], np.sqrt(each.var(axis=0).mean()) or 1) for each in blocks])


def _directions(runs: np.ndarray, most: int) -> np.ndarray:
    if runs.shape[1] <= most:
        return np.eye(runs.shape[1])
    return np.linalg.svd(runs - runs.mean(axis=0), full_matrices=False)[2][:most]


def _covariance(misses: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Tyler's estimate, in which a few large misses do not set the shape; each run's weight; and its own size."""
    count, width = misses.shape
    weights, shrinkage = np.full(count, 1 / count), min(0.5, 0.3 * width / count)
    for _ in range(4):
        covariance = misses.T @ (weights[:, None] * misses)
        covariance += np.diag(shrinkage * covariance.diagonal() + 1e-6)
        distances = np.sum(misses * np.linalg.solve(covariance, misses.T).T, axis=1)
        used, weights = weights, (width + 2) / (distances + 2) / count
    distances /= (1 - used * distances).clip(0.05)  # as if each run had been left out of the covariance
    return covariance, used, np.sqrt((distances + 2) / (width + 2))


def _wrongness(measured: Measured) -> np.ndarray:
    """Rows whose sum, under normal weights, is an error of the simulator itself that is smooth along a curve."""
    sizes = np.hypot(measured.values, ALLOWANCE_FLOOR * np.abs(measured.values).max()) * measured.slopes
    if measured.at is None or not np.ptp(measured.at):
        return sizes[None]
    along = (measured.at - measured.at.min()) / np.ptp(measured.at)
    bumps = np.exp(-(((along - np.linspace(-0.2, 1.2, 15)[:, None]) / (ALLOWANCE_LENGTH / 2)) ** 2))
    return sizes * bumps / np.linalg.norm(bumps, axis=0)
