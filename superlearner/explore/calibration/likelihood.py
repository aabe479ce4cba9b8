"""How well settings fit one experiment, allowing for the measurement, the simulator's chance and the stand-in's error.

Misfits are in units of the measurement's error. Where that is the only error, their squares add up to the deviance, so
the likelihood is exact for counts too. The other errors are normal, with the covariance of the runs' own misses, times
a size that is unknown: it is drawn with the inputs, from the sizes that those misses have.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.special import logsumexp

from superlearner.explore.calibration.directions import Directions
from superlearner.explore.calibration.observed import Measured
from superlearner.explore.calibration.stand_in import StandIn

ALIKE, MOST_ALIKE = 100, 30  # runs
CAUTION = 0.45  # was set on the outbreak example's simulator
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
        self.measured = measured
        self.owners = np.repeat(range(len(measured)), [len(each.values) for each in measured])
        self.errors = np.concatenate([np.sqrt(each.variance(each.values)) * each.slopes for each in measured])
        self.observed = np.concatenate([each.scaled(each.values) for each in measured])
        self.wrongness = allowance * block_diag(*map(_wrongness, measured)) / self.errors
        scaled = [each.scaled(own) for each, own in zip(measured, runs, strict=True)]
        results, units = np.hstack(scaled), units_of(scaled)
        self.stand_in = StandIn(places, results, units, any(each.trained.chance_share for each in measured), seed)
        self._misses = self.stand_in.misses / self.errors
        self.usual_miss = float(np.median(np.mean(self._misses**2, axis=1)))
        self.spread = float(np.var(results / self.errors, axis=0).mean())
        # A curve that peaks late is missed in other ways than one that peaks early.
        gaps = (results - self.stand_in.misses - self.observed) / units
        self._alike = np.argsort(np.sum(gaps**2, axis=1), kind="stable")[:ALIKE]
        # On a scale of logarithms, the mean of many runs lies above their middle.
        is_log = np.array([each.floor is not None for each in measured])[self.owners]
        luck = min(1.0, self.stand_in.chance) ** 0.5 * self.stand_in.misses[self._alike] * is_log
        self.lift = logsumexp(luck - luck.mean(axis=0), axis=0, b=1 / len(luck))
        blocks = self.owners[:, None] == np.arange(len(measured))
        self.compare_in(Directions.of(results / self.errors, self._misses, blocks))

    def compare_in(self, directions: Directions) -> None:
        self.directions, self.weights = directions, np.zeros(len(self._misses))
        self.covariance, self.weights[self._alike], sizes = _covariance(self._misses[self._alike] @ directions.basis.T)
        self.log_size, self.doubt = float(np.log(sizes).mean()), max(LEAST_DOUBT, float(np.log(sizes).std()))
        self.largest_size, self._variances = float(sizes[:MOST_ALIKE].max()), self.weights @ self._misses**2

    @property
    def power(self) -> float:
        """Of the likelihood. It is less than one as far as that rests on misses, whose law is only roughly known."""
        variances = self.covariance.diagonal()
        return float(1 - CAUTION * np.mean(variances / (1 + variances)) * (1 - 1 / len(variances)))

    def sizes(self, scores: np.ndarray) -> np.ndarray:
        """Of the error, beside that of `covariance`, at some normal scores."""
        return np.exp(self.log_size + self.doubt * scores)

    def misfit(self, means: np.ndarray, variances: np.ndarray, factors: np.ndarray) -> Misfit:
        """`variances` multiply the misses' covariance, and `factors` each observation's measurement error."""
        plain, squares = (self.observed - means) / self.errors, factors**2
        pairs = zip(self.measured, np.hsplit(means, np.flatnonzero(np.diff(self.owners)) + 1), strict=True)
        deviances = np.hstack([each.deviance(each.unscaled(own)) for each, own in pairs])
        # The deviance is right for the measurement's share of the error, and the plain misfit for the rest.
        own, other = squares[:, self.owners], variances[:, None] * self._variances + (self.wrongness**2).sum(axis=0)
        misfits = plain * np.sqrt(deviances * (own + other) / (own * plain**2 + other * deviances + 1e-300))
        directions, diagonal = self.directions, np.arange(len(self.covariance))
        allowed = self.wrongness @ directions.basis.T
        covariance = variances[:, None, None] * self.covariance + allowed.T @ allowed
        covariance[:, diagonal, diagonal] *= 1 + 1e-10
        covariance[:, diagonal, diagonal] += squares[:, directions.owners]
        left_variance = squares + directions.left_variances + directions.left(self.wrongness).sum(axis=0)
        return Misfit(misfits @ directions.basis.T, covariance, directions.left(misfits), left_variance)

    def log_density(self, misfit: Misfit) -> np.ndarray:
        """What is left counts only where it is the measurement's error, or tells of that error's size."""
        distances, log_determinants = misfit.distances()
        left = misfit.left / misfit.left_variance + self.directions.left_counts * np.log(misfit.left_variance)
        counted = self.directions.is_left_to_measurement | [each.is_estimated for each in self.measured]
        return -0.5 * (distances + log_determinants + left @ counted)


def units_of(blocks: list[np.ndarray]) -> np.ndarray:
    """For each column, how far the runs spread in its whole block."""
    return np.concatenate([np.full(each.shape[1], np.sqrt(each.var(axis=0).mean()) or 1) for each in blocks])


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
