"""Finds a Gaussian process's parameters: many steps on a few hundred rows, then a few on more."""

from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from superlearner.candidates.gp.likelihood import Data, Likelihood
from superlearner.candidates.gp.posterior import Posterior

FIRST_ROWS, FIRST_TRIALS = 280, 22
SECOND_ROWS, SECOND_TRIALS = 1000, 7
PATCHES, PATCH_ROWS = 4, 250
FREE_TRIALS = 1  # before the priors are learned, so that no group is switched off before it has moved
IDLE_GAP, IDLE_PULL = 1.2, 1.5  # in log rates
SECANTS = 6
LEAST_GAIN = 0.2  # in log likelihood
LONGEST_STEP = 2.0
SURPRISE = 3.0  # new rows surprise a fit if they call for this many times its variance


class Search:
    """Damped Newton steps on the posterior, with the average information corrected by recent gradients."""

    def __init__(self, data: Data) -> None:
        self.data, self.parameters = data, data.parameters
        self.theta = self.parameters.start
        self.mean, self.precision = self.parameters.mean.copy(), self.parameters.precision.copy()
        self.damping = 10.0
        self.trials = 0
        self.variance = np.inf

    def _penalty(self, theta: np.ndarray) -> float:
        offset = theta - self.mean
        return 0.5 * offset @ self.precision @ offset

    def run(self, blocks: list[np.ndarray], trials: int) -> None:
        self.theta, current = noisier_while_better(
            self.theta, self.data, lambda theta: Likelihood(self.data, theta, blocks), self.variance
        )
        self.variance = current.variance
        self.damping = max(self.damping, 1.0)
        secants: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=SECANTS)
        before = None
        last = self.trials + trials
        while self.trials < last:
            gradient, information = current.derivatives()
            if before:
                secants.append((self.theta - before[0], gradient - before[1]))
            before = self.theta, gradient
            if self.trials >= FREE_TRIALS:
                self._learn_priors(information)
                self._let_idle_inputs_go()
            gradient = gradient + self.precision @ (self.theta - self.mean)
            hessian = information + self.precision
            for move, change in secants:
                hessian = _secant_update(hessian, move, change + self.precision @ move)
            loss = current.loss + self._penalty(self.theta)
            while self.trials < last:
                step = self._step(gradient, hessian)
                hoped = -step @ (gradient + 0.5 * hessian @ step)
                if not hoped > LEAST_GAIN:
                    return
                self.trials += 1
                trial = Likelihood(self.data, self.theta + step, blocks)
                share = (loss - trial.loss - self._penalty(self.theta + step)) / hoped
                if share > 0.6:
                    self.damping *= 1 / 3
                elif not share > 0.25:  # also where the trial's loss is NaN
                    self.damping *= 2
                if share > 0:
                    self.theta, current, self.variance = self.theta + step, trial, trial.variance
                    break
                self.damping = 2 * self.damping + 0.3

    def _step(self, gradient: np.ndarray, hessian: np.ndarray) -> np.ndarray:
        """Raises the damping until no parameter moves too far. No step is possible from a broken Hessian."""
        for _ in range(60):
            *_, step, failed = lapack.dposv(hessian + np.diag(self.damping / self.parameters.step**2), -gradient)
            if not failed and np.abs(step / self.parameters.step).max() < LONGEST_STEP:
                return step
            self.damping = 2 * self.damping + 0.05
        return np.zeros_like(gradient)

    def _learn_priors(self, information: np.ndarray) -> None:
        """MacKay's update: a group's prior variance becomes its sum of squares over how many the data determine."""
        factor, failed = lapack.dpotrf(information + self.precision)
        if failed or not self.parameters.shrinkable:
            return
        variances = (lapack.dtrtri(factor)[0] ** 2).sum(axis=1)
        for group in self.parameters.shrinkable:
            now, first = self.precision[group[0], group[0]], self.parameters.precision[group[0], group[0]]
            determined = max(len(group) - now * variances[group].sum(), 0)
            wanted = (determined + 1e-3) / (self.theta[group] @ self.theta[group] + 1e-3 / first)
            self.precision[group, group] = min(max(wanted, now / 3, first / 10), now * 3, first * 300)

    def _let_idle_inputs_go(self) -> None:
        """A sparsity prior: its mean follows each rate that lies far below the leading ones, and lets it fall."""
        for component in range(self.parameters.structure.components):
            place = self.parameters.places[f"rates{component}"]
            below = np.quantile(self.theta[place], 0.8) - self.theta[place] - IDLE_GAP
            self.mean[place] = self.parameters.mean[place] - IDLE_PULL * below.clip(0, 6)


def _secant_update(hessian: np.ndarray, move: np.ndarray, change: np.ndarray) -> np.ndarray:
    """BFGS with Powell's damping, which keeps the matrix positive definite."""
    expected = hessian @ move
    curvature = move @ expected
    if move @ change < 0.2 * curvature:
        share = 0.8 * curvature / (curvature - move @ change)
        change = share * change + (1 - share) * expected
    both = np.array([change, expected])
    return hessian + (both.T / [move @ change, -curvature]) @ both


def noisier_while_better[Fitted: (Likelihood, Posterior)](
    theta: np.ndarray, data: Data, fit: Callable[[np.ndarray], Fitted], variance: float
) -> tuple[np.ndarray, Fitted]:
    """Fits more rows than `theta` was tuned on, and raises the noise if they surprise it.

    A sample can miss a table's few awkward runs, and passing exactly through those would swing the surface wildly.
    """
    best = fit(theta)
    surprised = best.variance > SURPRISE * variance
    while surprised:
        trial = fit(raised := data.parameters.noisier(theta))
        if not trial.loss < best.loss + 1:
            break
        theta, best = raised, trial
        surprised = data.parameters.noise(theta) < 1
    return theta, best


def _patches(data: Data, theta: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Groups of close neighbours. They show the fine detail that a sample is too sparse to see."""
    parameters, count = data.parameters, min(PATCHES, len(rows) // PATCH_ROWS)
    U = data.input_warp.apply(data.input_warp.logs(data.X[rows]), parameters.warp(theta))[0]
    points = np.hstack([U @ parameters.axes(theta, c) for c in range(parameters.structure.components)])
    patches = []
    for _ in range(count):
        nearest = np.argsort(((points - points[0]) ** 2).sum(axis=1), kind="stable")
        patches.append(rows[nearest[:PATCH_ROWS]])
        left = np.sort(nearest[PATCH_ROWS:])
        rows, points = rows[left], points[left]
    return patches


def regress(data: Data, effort: float, centres: int) -> tuple[np.ndarray, Posterior]:
    """The tuned theta, and the posterior that it gives on all the rows."""
    search, rows = Search(data), np.arange(len(data.y))
    first, second = (round(size * min(effort, 1) ** 0.5) for size in (FIRST_ROWS, SECOND_ROWS))
    if len(rows) <= first:
        search.run([rows], round(effort * (FIRST_TRIALS + SECOND_TRIALS)))
    else:
        search.run([rows[:first]], round(effort * FIRST_TRIALS))
        patches = _patches(data, search.theta, rows[second : round(effort * 20_000)])
        search.run([rows[:second], *patches], round(effort * (SECOND_TRIALS + len(patches))))
    return noisier_while_better(search.theta, data, lambda theta: Posterior(data, theta, centres), search.variance)
