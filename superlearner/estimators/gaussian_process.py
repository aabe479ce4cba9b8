"""The library's Gaussian process as a scikit-learn estimator."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from superlearner.candidates import SQUARED_ERROR, Choice, scaled_task
from superlearner.candidates.gp.likelihood import Likelihood
from superlearner.candidates.gp.process import Process
from superlearner.errors import InputError
from superlearner.estimators.validation import checked_rows


@dataclass(eq=False, repr=False)
class GaussianProcess(RegressorMixin, BaseEstimator):
    """Gaussian process regression with a length scale for each input and a learned noise level.

    The covariance is `variance_` times (1 + the kernels + a noise term), about the output's mean.

    kernel: "matern52", "matern32", "squared_exponential" or "multiscale", which learns how rough the output is.
    components: how many such kernels are added together, each with its own length scales.
    directions: how many combinations of the inputs the first kernel learns, beside the inputs themselves.
    warps: "none", "power", "log", "shifted" or "flexible": learned monotone maps of each input and of the output.
    effort: scales the number of tuning steps.
    centres: the most rows that are solved exactly; past that, inducing points are used.

    Like the library's candidate, it samples 250,000 rows of a larger table and keeps the 60 most related columns.

    Fitted attributes, which under a warp apply to the warped output and are averages over an input's range:

    length_scales_: (inputs,), of the first kernel, in each input's units as in scikit-learn; infinite for one not used.
    variance_, noise_: the prior variance of the first kernel, and the noise variance of a row of average weight.
    """

    kernel: str = "matern52"
    components: int = 1
    directions: int = 0
    warps: str = "none"
    effort: float = 1.0
    centres: int = 8000
    random_state: int | np.random.RandomState | None = 0

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X is (rows, inputs); y and sample_weight are (rows,). A row of weight w has 1 / w of the noise variance."""
        hyperparameters = self.get_params()
        seed = check_random_state(hyperparameters.pop("random_state")).randint(2**31)
        choice = Choice("gp", hyperparameters)
        X, y, weight = checked_rows(self, X, y, sample_weight)
        task, self._predictor = scaled_task(choice, X, y, weight, loss=SQUARED_ERROR, seed=seed)
        self._process, self.length_scales_, self.variance_, self.noise_ = None, np.full(X.shape[1], np.inf), 0.0, 0.0
        if not task:
            return self
        process = self._process = Process.of(choice, task, self._predictor)
        data, self.theta_, self._predictor = process.data, process.theta, process.predictor

        rates = np.linalg.norm(data.parameters.axes(self.theta_, 0), axis=1)
        convention = {"matern52": 5, "matern32": 3}.get(self.kernel, 0.5) ** 0.5
        self.length_scales_[self._predictor.columns] = convention * data.input_warp.unit / rates
        self.variance_ = process.posterior.variance * self._predictor.y_scale**2
        self.noise_ = self.variance_ * data.parameters.noise(self.theta_)
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """The mean as (rows,), for X of (rows, inputs). If asked, also its standard deviation, without the noise."""
        check_is_fitted(self, "_predictor")
        features = validate_data(self, X, reset=False, dtype=np.float64)
        mean = self._predictor.predict(features)
        if not return_std:
            return mean
        return mean, self._process.sd(features) if self._process else np.zeros(len(mean))

    def log_marginal_likelihood(
        self, theta: ArrayLike | None = None, eval_gradient: bool = False
    ) -> float | tuple[float, np.ndarray]:
        """Of the training output, at the best variance for `theta` (by default `theta_`). If asked, also its gradient.

        With the default hyperparameters, theta is (inputs + 1,): each log inverse length scale, then the log noise.
        """
        check_is_fitted(self, "_predictor")
        if not self._process:
            raise InputError("The output or every input was constant, so there is no likelihood.")
        data, rows = self._process.data, np.arange(len(self._process.data.y))
        likelihood = Likelihood(data, self.theta_ if theta is None else np.asarray(theta, dtype=float), [rows])
        value = -likelihood.loss - len(rows) * np.log(self._predictor.y_scale)
        return (value, -likelihood.derivatives()[0]) if eval_gradient else value
