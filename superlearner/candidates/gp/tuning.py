"""Finds a Gaussian process's parameters: many steps on a few hundred rows, then a few on more."""

from collections import deque

import numpy as np
from scipy.linalg import lapack

from superlearner.candidates.gp.likelihood import Likelihood, Problem
from superlearner.candidates.gp.parameters import O


class Search:
    """Damped Newton steps on the posterior, with the average information corrected by recent gradients."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.parameters = problem, problem.parameters
        self.theta = self.parameters.start
        self.precision = self.parameters.precision.copy()
        self.damping = O["lam"]
        self.trials = 0

    def _penalty(self, theta: np.ndarray) -> float:
        offset = theta - self.parameters.mean
        return 0.5 * offset @ self.precision @ offset

    def _likelihood(self, theta: np.ndarray, blocks: list[np.ndarray]) -> Likelihood | None:
        try:
            return Likelihood(self.problem, theta, blocks)
        except np.linalg.LinAlgError:
            return None

    def run(self, blocks: list[np.ndarray], trials: int) -> None:
        while not (current := self._likelihood(self.theta, blocks)):
            self.theta = self.theta.copy()
            self.theta[self.parameters.places["noise"]] += 2
        self.damping = max(self.damping, 1.0)
        secants: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=O["mem"])
        before = None
        last = self.trials + trials
        while self.trials < last:
            gradient, information = current.derivatives()
            if before:
                secants.append((self.theta - before[0], gradient - before[1]))
            before = self.theta, gradient
            if self.trials >= O["mk"] and self.parameters.shrinkable:
                self._learn_priors(information)
            gradient = gradient + self.precision @ (self.theta - self.parameters.mean)
            hessian = information + self.precision
            for move, change in secants:
                hessian = _secant_update(hessian, move, change + self.precision @ move)
            loss = current.loss + self._penalty(self.theta)
            while self.trials < last:
                step = self._step(gradient, hessian)
                hoped = -step @ (gradient + 0.5 * hessian @ step)
                if not hoped > O["tol"]:
                    return
                self.trials += 1
                trial = self._likelihood(self.theta + step, blocks)
                share = (loss - trial.loss - self._penalty(self.theta + step)) / hoped if trial else -1
                self.damping *= 1 / 3 if share > 0.6 else 1 if share > 0.25 else 2
                if trial and share > 0:
                    self.theta, current = self.theta + step, trial
                    break
                self.damping = 2 * self.damping + 0.3

    def _step(self, gradient: np.ndarray, hessian: np.ndarray) -> np.ndarray:
        """Raises the damping until no parameter moves too far. No step is possible from a broken Hessian."""
        for _ in range(60):
            *_, step, failed = lapack.dposv(hessian + np.diag(self.damping / self.parameters.step**2), -gradient)
            if not failed and np.abs(step / self.parameters.step).max() < O["cap"]:
                return step
            self.damping = 2 * self.damping + 0.05
        return np.zeros_like(gradient)

    def _learn_priors(self, information: np.ndarray) -> None:
        """MacKay's update: a group's prior variance becomes its sum of squares over how many the data determine."""
        factor, failed = lapack.dpotrf(information + self.precision)
        if failed:
            return
        variances = (lapack.dtrtri(factor)[0] ** 2).sum(axis=1)
        for group in self.parameters.shrinkable:
            now, first = self.precision[group[0], group[0]], self.parameters.precision[group[0], group[0]]
            determined = max(len(group) - now * variances[group].sum(), 0)
            wanted = (determined + 1e-3) / (self.theta[group] @ self.theta[group] + 1e-3 / first)
            self.precision[group, group] = min(max(wanted, now / 3, first / 10), now * 3, first * O["cut"])


def _secant_update(hessian: np.ndarray, move: np.ndarray, change: np.ndarray) -> np.ndarray:
    """BFGS with Powell's damping, which keeps the matrix positive definite."""
    expected = hessian @ move
    curvature = move @ expected
    if move @ change < 0.2 * curvature:
        share = 0.8 * curvature / (curvature - move @ change)
        change = share * change + (1 - share) * expected
    both = np.array([change, expected])
    return hessian + (both.T / [move @ change, -curvature]) @ both


def neighbourhoods(points: np.ndarray, rows: np.ndarray, size: int) -> list[np.ndarray]:
    """Splits rows into compact blocks of at most `size`, by cutting across their longest axis."""
    count = -(-len(rows) // size)
    if count == 1:
        return [rows]
    centred = points[rows] - points[rows].mean(axis=0)
    ordered = rows[np.argsort(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1], kind="stable")]
    return [
        block
        for half in np.split(ordered, [len(rows) * (count // 2) // count])
        for block in neighbourhoods(points, half, size)
    ]


def tune(problem: Problem, rng: np.random.Generator, effort: float) -> np.ndarray:
    search, parameters = Search(problem), problem.parameters
    order = rng.permutation(len(problem.y))
    if len(order) <= O["sub"]:
        search.run([order], round(effort * (O["it1"] + O["it2"])))
        return search.theta
    search.run([order[: O["sub"]]], round(effort * O["it1"]))
    U = problem.inputs.apply(problem.inputs.logs(problem.X), parameters.warp(search.theta))[0]
    points = U @ parameters.axes(search.theta, 0) if O["local"] else rng.random((len(U), 1))
    search.run(neighbourhoods(points, order[: O["rows2"]], O["block"]), round(effort * O["it2"]))
    return search.theta
