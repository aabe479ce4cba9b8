"""From tuned parameters and all the rows to a model."""

from dataclasses import replace

import numpy as np
from scipy.linalg import blas, lapack

from superlearner.candidates.gp.likelihood import JITTER, Data, factorised, gaussian_loss
from superlearner.predictors import Kernel, Link, Model, blocks

NEGLIGIBLE = 1e-3  # a layer this far below the noise is left out, which saves time in every prediction
CALIBRATION_ROWS = 2000
INDUCING = (400, 800, 1600)  # the numbers of inducing points that are tried
UNEXPLAINED = 0.1  # centres suffice once the prior variance that they miss is this share of the noise
MOST_WORK = 6e10  # rows x centres squared, with inducing points


class Posterior:
    """The first rows become the centres. With all of them it is exact; fewer are inducing points (FITC)."""

    def __init__(self, data: Data, theta: np.ndarray, most_centres: int) -> None:
        self._data, parameters = data, data.parameters
        self.warp = data.input_warp.form(parameters.warp(theta))
        self._U = self.warp.apply(data.X)
        y, self.link = data.y, Link()
        if data.output_warp:
            parameter = theta[parameters.places["output"]][0]
            y, self.link = data.output_warp.apply(y, parameter)[0], data.output_warp.link(y, parameter)
        self.mean = float(np.average(y, weights=data.weight))
        self._y = y - self.mean
        self._noise = parameters.noise(theta) / data.weight

        self._components = []
        for c in range(parameters.structure.components):
            weights = parameters.weights(theta, c)
            if parameters.shape == "gaussian":
                felt = np.flatnonzero(weights > NEGLIGIBLE * self._noise.min())
                fewest = 1 if c == 0 else 0
                weights = weights[: max(fewest, felt.max(initial=-1) + 1)]
            if len(weights):
                self._components.append((parameters.shape, weights, parameters.axes(theta, c)))
        self.prior_variance = 1 + sum(w.sum() if shape == "gaussian" else w[0] for shape, w, _ in self._components)

        # Inducing points cost more per centre than the exact solution, so they must be well under the rows.
        affordable = min(most_centres, int(np.sqrt(MOST_WORK / len(y))))
        counts = [count for count in INDUCING if count < affordable]
        enough = any(self._suffices(count) for count in counts if 4 * count < len(y))
        self.exact = not enough and len(y) <= most_centres
        if self.exact:
            self._centre_on(len(y), self._noise)
            self.coefficients = lapack.dpotrs(self.factor, self._y, lower=1)[0]
            self.variance, self.loss = gaussian_loss(self._y @ self.coefficients, self.factor.diagonal())
        else:
            if not enough:
                self._suffices(min(affordable, INDUCING[-1]))
            self._induce()

    def _suffices(self, count: int) -> bool:
        """Centres on the first rows, and tries them on the last."""
        self._centre_on(count, 1e-4 * self._noise.min())
        return bool(np.mean(self.unexplained(self.whitened(self._U[-300:])) / self._noise[-300:]) < UNEXPLAINED)

    def _centre_on(self, count: int, diagonal: np.ndarray | float) -> None:
        centres = self._U[:count]
        self.kernels = [Kernel(*component, centres @ component[2], np.empty(0)) for component in self._components]
        jitter = JITTER * self.prior_variance
        self.factor = factorised(lambda: self.covariance(centres, triangle=True).T, diagonal, jitter)

    def covariance(self, U: np.ndarray, triangle: bool = False) -> np.ndarray:
        """Between warped rows and the centres, in units of the variance. If asked, only the upper triangle is right."""
        total = np.ones((len(U), len(self.kernels[0].centres)))
        for rows in blocks(*total.shape, cells=1 << 17):
            first = rows.start if triangle else 0
            for kernel in self.kernels:
                total[rows, first:] += replace(kernel, centres=kernel.centres[first:]).bumps(U[rows])
        return total

    def whitened(self, U: np.ndarray) -> np.ndarray:
        """Centres x rows. A column's squared length is the part of that row's prior variance that they explain."""
        return blas.dtrsm(1.0, self.factor, self.covariance(U).T, lower=1, overwrite_b=1)

    def unexplained(self, whitened: np.ndarray) -> np.ndarray:
        return (self.prior_variance - np.einsum("ij,ij->j", whitened, whitened)).clip(0)

    def _induce(self) -> None:
        count = len(self.factor)
        gram, moment = np.zeros((count, count), order="F"), np.zeros(count)
        for rows in blocks(len(self._y), count, cells=1 << 21):
            features = self.whitened(self._U[rows])
            self._noise[rows] += self.unexplained(features) + JITTER * self.prior_variance
            moment += features @ (self._y[rows] / self._noise[rows])
            features /= np.sqrt(self._noise[rows])
            gram = blas.dsyrk(1.0, features, beta=1.0, c=gram, lower=1, overwrite_c=1)
        self._inner = factorised(lambda: gram.copy(order="F"), 1.0, 1e-16 * gram.diagonal().max())
        self._solution = lapack.dpotrs(self._inner, moment, lower=1)[0]
        self.coefficients = blas.dtrsv(self.factor, self._solution, lower=1, trans=1)
        misfit = self._y @ (self._y / self._noise) - moment @ self._solution
        self.variance, self.loss = gaussian_loss(misfit, np.sqrt(self._noise))
        self.loss += np.log(self._inner.diagonal()).sum()

    def left_out(self, count: int) -> np.ndarray:
        """For each of the last rows, the latent prediction that all the other rows give."""
        y = self._y[-count:]
        if self.exact:
            precision = (lapack.dtrtri(self.factor[-count:, -count:], lower=1)[0] ** 2).sum(axis=0)
            return self.mean + y - self.coefficients[-count:] / precision
        features = self.whitened(self._U[-count:])
        leverage = self._doubt(features) / self._noise[-count:]
        return self.mean + y - (y - self._solution @ features) / (1 - leverage).clip(1e-6)

    def variance_without(self, groups: np.ndarray) -> float:
        """The mean variance of the latent function at a row whose whole group is left out. For an exact posterior."""
        traces = [np.trace(covariance) for _, covariance in self._without(groups)]
        return float(self.variance * (sum(traces) - self._noise.sum()) / len(groups))

    def misses_without(self, groups: np.ndarray) -> np.ndarray:
        """Each row's squared error, less the noise, when its whole group is left out. For an exact posterior."""
        misses = np.empty(len(groups))
        for rows, covariance in self._without(groups):
            misses[rows] = covariance @ self.coefficients[rows]
        return misses**2 - self.variance * self._noise

    def _without(self, groups: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each group's rows, and their covariance given all the other rows."""
        precision = np.tril(lapack.dpotri(self.factor, lower=1)[0])
        precision += np.tril(precision, -1).T
        members = [groups == k for k in np.unique(groups)]
        return [(rows, np.linalg.inv(precision[np.ix_(rows, rows)])) for rows in members]

    def sd(self, X: np.ndarray) -> np.ndarray:
        """Of the latent function."""
        features = self.whitened(self.warp.apply(X))
        return np.sqrt(self.variance * (self.unexplained(features) + (0 if self.exact else self._doubt(features))))

    def output_sd(self, X: np.ndarray, model: Model) -> np.ndarray:
        """The same, through the link of its `model`."""
        latent, spread = replace(model, link=Link()), np.empty(len(X))
        for rows in blocks(len(X), len(self.coefficients), cells=1 << 22):
            middle, sd = latent.predict(X[rows]), self.sd(X[rows])
            spread[rows] = np.abs(model.link.apply(middle + sd) - model.link.apply(middle - sd)) / 2
        return spread

    def _doubt(self, features: np.ndarray) -> np.ndarray:
        """The variance that comes from not knowing the function at the inducing points."""
        return (blas.dtrsm(1.0, self._inner, features, lower=1) ** 2).sum(axis=0)

    def model(self) -> Model:
        link = self.link
        if self._data.output_warp:  # the way back from a warp gives the median: rescale it to be right on average
            y, weight = self._data.y[-CALIBRATION_ROWS:], self._data.weight[-CALIBRATION_ROWS:]
            bias = weight @ (y - link.shift) / (weight @ (link.apply(self.left_out(len(y))) - link.shift))
            link = replace(link, stretch=link.stretch * float(np.clip(bias, 0.5, 2)))
        parts = tuple(replace(kernel, coefficients=self.coefficients) for kernel in self.kernels)
        return Model(parts, self.mean + float(self.coefficients.sum()), link, self.warp)
