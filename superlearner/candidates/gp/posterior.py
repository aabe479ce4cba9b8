"""From tuned parameters and all the rows to a model."""

from dataclasses import replace

import numpy as np
from scipy.linalg import blas, lapack

from superlearner.candidates.forms.base import blocks
from superlearner.candidates.forms.kernel import Kernel
from superlearner.candidates.forms.transforms import Link
from superlearner.candidates.gp.likelihood import JITTER, Problem
from superlearner.candidates.predictor import Model

NEGLIGIBLE = 1e-3  # a layer this far below the noise is left out, which saves time in every prediction


class Posterior:
    """Exact when every row is a centre. With fewer, the centres are inducing points (the FITC approximation)."""

    def __init__(self, problem: Problem, theta: np.ndarray, centres: np.ndarray, prune: bool = True) -> None:
        parameters = problem.parameters
        self.warp = problem.inputs.form(parameters.warp(theta))
        self._U = self.warp.apply(problem.X)
        y, self.link = problem.y, Link()
        if problem.output:
            parameter = theta[parameters.places["output"]][0]
            y, self.link = problem.output.apply(y, parameter)[0], problem.output.link(y, parameter)
        self.mean = float(y.mean())
        self._y = y - self.mean
        noise = parameters.noise(theta) / problem.weight

        self.kernels = []
        for c in range(parameters.design.components):
            axes, weights = parameters.axes(theta, c), parameters.weights(theta, c)
            if prune and parameters.shape == "gaussian":
                weights = weights[: max(c == 0, np.flatnonzero(weights > NEGLIGIBLE * noise.min()).max(initial=-1) + 1)]
            if len(weights):
                self.kernels.append(Kernel(parameters.shape, weights, axes, self._U[centres] @ axes, np.empty(0)))
        covariance = self.covariance(self._U[centres])
        self.prior_variance = float(covariance[0, 0])
        self.exact = len(centres) == len(y)
        if self.exact:
            self.factor = _factorised(covariance, noise[centres])
            self._y = self._y[centres]
            self.coefficients = lapack.dpotrs(self.factor, self._y, lower=1)[0]
            self._order = np.argsort(centres)
        else:
            self.factor = _factorised(covariance, np.full(len(centres), 1e-4 * noise.min()))
            self._induce(noise)

    def covariance(self, U: np.ndarray) -> np.ndarray:
        """Between warped rows and the centres, in units of the variance."""
        total = self.kernels[0].bumps(U)
        total += 1
        for kernel in self.kernels[1:]:
            total += kernel.bumps(U)
        return total

    def whitened(self, U: np.ndarray) -> np.ndarray:
        """Centres x rows. A column's squared length is the part of that row's prior variance that they explain."""
        return blas.dtrsm(1.0, self.factor, self.covariance(U).T, lower=1, overwrite_b=1)

    def _induce(self, noise: np.ndarray) -> None:
        count = len(self.factor)
        gram, moment = np.zeros((count, count), order="F"), np.zeros(count)
        self._noise = noise + JITTER * self.prior_variance
        for rows in blocks(len(self._y), count, cells=1 << 22):
            features = self.whitened(self._U[rows])
            self._noise[rows] += (self.prior_variance - np.einsum("ij,ij->j", features, features)).clip(0)
            moment += features @ (self._y[rows] / self._noise[rows])
            features /= np.sqrt(self._noise[rows])
            gram = blas.dsyrk(1.0, features, beta=1.0, c=gram, lower=1, overwrite_c=1)
        self._inner = _factorised(gram.T, np.ones(count), jitter=1e-16)
        self._solution = lapack.dpotrs(self._inner, moment, lower=1)[0]
        self.coefficients = blas.dtrsv(self.factor, self._solution, lower=1, trans=1)

    def left_out(self, count: int) -> np.ndarray:
        """For each of the first rows, the latent prediction that the other rows give."""
        if self.exact:
            precision = (lapack.dtrtri(self.factor, lower=1)[0] ** 2).sum(axis=0)
            return self.mean + (self._y - self.coefficients / precision)[self._order][:count]
        features, y = self.whitened(self._U[:count]), self._y[:count]
        leverage = (blas.dtrsm(1.0, self._inner, features, lower=1) ** 2).sum(axis=0) / self._noise[:count]
        return self.mean + y - (y - self._solution @ features) / (1 - leverage).clip(1e-6)

    def model(self, link: Link, shift: float = 0.0, stretch: float = 1.0) -> Model:
        """link(shift + stretch * the latent mean)."""
        parts = tuple(replace(kernel, coefficients=stretch * self.coefficients) for kernel in self.kernels)
        return Model(parts, shift + stretch * (self.mean + float(self.coefficients.sum())), link, self.warp)


def _factorised(matrix: np.ndarray, diagonal: np.ndarray, jitter: float = JITTER) -> np.ndarray:
    """The lower Cholesky factor of matrix + diagonal, with as little jitter as works. Reads the upper triangle."""
    for extra in jitter * matrix.diagonal().max() * 100.0 ** np.arange(8):
        shifted = matrix.T.copy(order="F")
        shifted[np.diag_indices(len(matrix))] += diagonal + extra
        factor, failed = lapack.dpotrf(shifted, lower=1, overwrite_a=1)
        if not failed:
            return factor
    raise np.linalg.LinAlgError("The Gaussian process's covariance is not positive definite.")
