"""The marginal likelihood, its gradient and its average information, all by matrix products.

The n outputs y, warped and centred, have covariance v K, where K = 1 + the kernels + diag(noise / weight).
With alpha = K⁻¹ y, the loss is the negative log marginal likelihood

    (n log(2π v) + yᵀ alpha / v + log det K) / 2 - the log Jacobian of the output's warp.

The variance v is profiled out: it takes its best value, yᵀ alpha / n. Element-wise work is on packed lower triangles.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from superlearner.candidates.gp.parameters import Parameters, Structure
from superlearner.candidates.gp.warps import InputWarp, OutputWarp
from superlearner.candidates.records import Task
from superlearner.predictors import layers, slope_weights, squared_distances

JITTER = 1e-11  # of the prior variance: the least noise that double precision can carry


def _packed(symmetric: np.ndarray) -> np.ndarray:
    return lapack.dtrttp(symmetric, uplo="L")[0]


def _unpacked(n: int, packed: np.ndarray) -> np.ndarray:
    return lapack.dtpttr(n, packed, uplo="L")[0]


def _times(lower: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A symmetric matrix, given by its lower triangle, times some columns."""
    return blas.dsymm(1.0, lower, columns.T, side=1, lower=1).T


def factorised(build: Callable[[], np.ndarray], diagonal: np.ndarray | float, jitter: float) -> np.ndarray:
    """The lower Cholesky factor of build() + diagonal, in place, with as little jitter as works."""
    for extra in jitter * 100.0 ** np.arange(8):
        matrix = build()
        matrix[np.diag_indices(len(matrix))] += diagonal + extra
        factor, failed = lapack.dpotrf(matrix, lower=1, overwrite_a=1)
        if not failed:
            return factor
    raise np.linalg.LinAlgError("The Gaussian process's covariance is not positive definite.")


def gaussian_loss(misfit: float, pivots: np.ndarray, variance: float | None = None) -> tuple[float, float]:
    """The variance (profiled, unless given) and the loss, from the misfit yᵀ K⁻¹ y and K's Cholesky pivots."""
    variance = variance or max(float(misfit) / len(pivots), 1e-100)
    return variance, 0.5 * (len(pivots) * np.log(2 * np.pi * variance) + misfit / variance) + np.log(pivots).sum()


@dataclass(frozen=True)
class Data:
    """What the likelihood needs besides theta. The rows are shuffled, so that the first few are a random sample."""

    parameters: Parameters
    input_warp: InputWarp
    output_warp: OutputWarp | None
    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    order: np.ndarray  # each row's position in the task
    known_noise: bool = False  # a row's noise variance is one over its weight, which fixes the overall variance

    @classmethod
    def of(cls, task: Task, structure: Structure) -> Data:
        rng = np.random.default_rng(task.seed)
        order = rng.permutation(len(task.y))
        input_warp = InputWarp(task.X, task.x_zero, structure.warps, task.y)
        U = input_warp.apply(input_warp.logs(task.X), np.zeros((min(structure.warp_size, 1), task.X.shape[1])))[0]
        U -= U.mean(axis=0)
        parameters = Parameters(structure, np.linalg.solve(U.T @ U + np.eye(U.shape[1]), U.T @ task.y), rng)
        output_warp = OutputWarp.of(task.y, task.y_zero) if structure.warps_output else None
        return cls(parameters, input_warp, output_warp, task.X[order], task.y[order], task.weight[order], order)


class _Block:
    """The covariance of some rows, factorised."""

    def __init__(self, data: Data, theta: np.ndarray, rows: np.ndarray, y: np.ndarray) -> None:
        parameters = self.parameters = data.parameters
        self.U, self.warp_slopes = data.input_warp.apply(data.input_warp.logs(data.X[rows]), parameters.warp(theta))
        self.components = []
        total = np.ones(len(y) * (len(y) + 1) // 2)
        for c in range(parameters.structure.components):
            axes, weights = parameters.axes(theta, c), parameters.weights(theta, c)
            Z = self.U @ axes
            stack = layers(parameters.shape, _packed(squared_distances(Z, Z).T), len(weights))
            total += weights @ stack
            self.components.append((axes, weights, stack))
        self.noise = parameters.noise(theta) / data.weight[rows]
        self.factor = factorised(lambda: _unpacked(len(y), total), self.noise, JITTER * total[0])
        self.alpha = lapack.dpotrs(self.factor, y, lower=1)[0]

    def variates_and_traces(self) -> tuple[np.ndarray, np.ndarray]:
        """With Kₚ the derivative of K by parameter p: the working variate Kₚ alpha as a column, and tr(K⁻¹ Kₚ).

        A rate, direction or warp changes each squared distance by 2 (aᵢ - aⱼ)(bᵢ - bⱼ), for some columns a and b = U B.
        With S the kernel's slope by squared distance, W = K⁻¹ * S and * element-wise, no n x n x d array is needed:

            Kₚ alpha   = 2 (a * b * S alpha - a * S (alpha * b) - b * S (alpha * a) + S (alpha * a * b))
            tr(K⁻¹ Kₚ) = 4 ((a * b)ᵀ W 1 - aᵀ W b)
        """
        (n, d), places = self.U.shape, self.parameters.places
        U, alpha = self.U, self.alpha[:, None]
        variates, traces = np.zeros((n, len(self.parameters.start))), np.zeros(len(self.parameters.start))
        inverse = lapack.dpotri(self.factor, lower=1)[0]
        variates[:, places["noise"]] = self.noise[:, None] * alpha
        traces[places["noise"]] = self.noise @ inverse.diagonal()
        inverse[np.diag_indices(n)] /= 2  # so that a sum over the triangle is half the sum over the matrix
        inverse = _packed(inverse)
        U_and_1 = np.column_stack([U, np.ones(n)])
        warps = self.warp_slopes.reshape(n, -1)
        for c, (axes, weights, stack) in enumerate(self.components):
            for name, change in (("decay", -np.arange(len(weights)) * weights), ("height", weights)):
                place = places[f"{name}{c}"]
                if place.stop > place.start:
                    packed = change @ stack
                    variates[:, place.start] = blas.dspmv(n, 1.0, packed, self.alpha, lower=1)
                    traces[place] = 2 * packed @ inverse

            packed = slope_weights(self.parameters.shape, weights) @ stack
            S = _unpacked(n, packed)
            S_alpha_U, S_alpha = np.hsplit(_times(S, alpha * U_and_1), [d])
            W_U, W_1 = np.hsplit(_times(_unpacked(n, packed * inverse), U_and_1), [d])
            S_alpha_warps = _times(S, alpha * warps) if warps.size else warps
            count = axes.shape[1] - d  # of directions
            for place, a, S_alpha_a, B in (
                (places[f"rates{c}"], U, S_alpha_U, axes[:, :d] ** 2),
                (places["directions"], U.repeat(count, 1), S_alpha_U.repeat(count, 1), np.tile(axes[:, d:], d)),
                (places["warp"], warps, S_alpha_warps, np.tile(axes @ axes.T, warps.shape[1] // d)),
            ):
                if not a.size:
                    continue
                b = U @ B
                ab = a * b
                variates[:, place] += 2 * (ab * S_alpha - a * (S_alpha_U @ B) - b * S_alpha_a + _times(S, alpha * ab))
                traces[place] += 4 * (W_1[:, 0] @ ab - np.einsum("ij,ij->j", a, W_U @ B))
        return variates, traces


class Likelihood:
    """Of independent blocks of rows, which share theta and the variance: K is block diagonal."""

    def __init__(self, data: Data, theta: np.ndarray, blocks: list[np.ndarray]) -> None:
        self.data = data
        rows = np.concatenate(blocks)
        self._ends = np.cumsum([len(block) for block in blocks])[:-1]
        y, log_jacobian = data.y[rows], 0.0
        if data.output_warp:
            parameter = theta[data.parameters.places["output"]][0]
            y, self._y_slope, log_jacobian, self._jacobian_slope = data.output_warp.apply(y, parameter)
        self._weight = data.weight[rows]
        y = self._y = y - np.average(y, weights=self._weight)
        self._blocks = [_Block(data, theta, *part) for part in zip(blocks, np.split(y, self._ends), strict=True)]
        self._alpha = np.concatenate([block.alpha for block in self._blocks])
        pivots = np.concatenate([block.factor.diagonal() for block in self._blocks])
        known = 1 / data.parameters.noise(theta) if data.known_noise else None
        self.variance, loss = gaussian_loss(y @ self._alpha, pivots, known)
        self.loss = loss - log_jacobian

    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The loss's gradient, and the average of the observed and expected information, which stands for its Hessian.

        With the working variates uₚ = Kₚ alpha and the quadratic forms qₚ = alphaᵀ uₚ / v:

            gradientₚ     = (tr(K⁻¹ Kₚ) - qₚ) / 2
            informationₚᵣ = (uₚᵀ K⁻¹ uᵣ / v - qₚ qᵣ / n) / 2, where the last term comes from profiling v
        """
        by_block, traces = zip(*(block.variates_and_traces() for block in self._blocks), strict=True)
        variates, trace = np.vstack(by_block), np.sum(traces, axis=0)
        if self.data.output_warp:  # its parameter moves y, not K; these values make the same equations hold
            place = self.data.parameters.places["output"].start
            variates[:, place] = -2 * (self._y_slope - np.average(self._y_slope, weights=self._weight))
            trace[place] = -2 * self._jacobian_slope
        if self.data.known_noise:  # v is then 1 / noise, which takes K off the derivative by the log noise
            place = self.data.parameters.places["noise"].start
            variates[:, place] -= self._y
            trace[place] -= len(variates)
        quadratic = self._alpha @ variates / self.variance
        information = np.zeros((len(trace), len(trace)))
        if not self.data.known_noise:
            information += np.outer(quadratic, quadratic) * (-1 / len(variates))
        for block, part in zip(self._blocks, np.split(variates, self._ends), strict=True):
            whitened = blas.dtrsm(1.0, block.factor, part.T, side=1, lower=1, trans_a=1)
            information += whitened @ whitened.T / self.variance
        return 0.5 * (trace - quadratic), 0.5 * information
