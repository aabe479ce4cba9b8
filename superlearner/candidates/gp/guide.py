"""Gaussian processes that are asked for their own doubt, where no held-out run can show the error."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from superlearner.candidates.choice import Choice
from superlearner.candidates.fitting import scaled_task
from superlearner.candidates.gp.likelihood import Data, Likelihood
from superlearner.candidates.gp.parameters import Structure
from superlearner.candidates.gp.posterior import Posterior
from superlearner.candidates.gp.tuning import regress
from superlearner.candidates.losses import SQUARED_ERROR
from superlearner.predictors import Predictor, products

# One kernel with smooth warps. A second kernel, or bends in a warp, can fit each level and swing between them.
GUIDES = Choice("gp_light"), Choice("gp_light", {"warps": "shifted"}), Choice("gp_plain")
OWN_VARIANCE = 0.6  # the share of it that counts beside the guides' disagreement, which shows some of the same doubt
NUDGES, NUDGE = 4, 0.1  # steps in random directions, as a share of the doubt about the parameters
EXACT = 1e-7  # of the output's variance
EXACT_DOUBT = 0.4  # of the usual. Symmetry alone can put three levels on a line, or four on a parabola


@dataclass(frozen=True, eq=False)
class Process:
    """A candidate's fit, with the posterior that a predictor leaves behind."""

    data: Data
    theta: np.ndarray
    posterior: Posterior
    predictor: Predictor

    @classmethod
    def fitted(
        cls, choice: Choice, X: np.ndarray, y: np.ndarray, seed: int = 0, warps_output: bool = True
    ) -> "Process":
        """The output and at least one feature must vary."""
        task, predictor = scaled_task(choice, X, y, None, loss=SQUARED_ERROR, seed=seed)
        assert task is not None
        hyperparameters: dict = choice.hyperparameters
        effort, centres = hyperparameters.pop("effort"), hyperparameters.pop("centres")
        structure = Structure.of(task, **hyperparameters)
        data = Data.of(task, replace(structure, warps_output=structure.warps_output and warps_output))
        theta, posterior = regress(data, effort, centres)
        return cls(data, theta, posterior, predictor.around(posterior.model()))

    @property
    def loss(self) -> float:
        """The negative log marginal likelihood, in the output's own units. For an output that is not warped."""
        return self.posterior.loss + len(self.data.y) * np.log(self.predictor.y_scale)

    def left_out(self) -> np.ndarray:
        """For each row, the prediction from all the others."""
        latent = np.empty(len(self.data.y))
        latent[self.data.order] = self.posterior.left_out(len(latent))
        return self.predictor.y_centre + self.predictor.y_scale * self.predictor.model.link.apply(latent)

    def sd(self, X: np.ndarray) -> np.ndarray:
        """Of the function at these rows, given the parameters."""
        return self.predictor.y_scale * self.posterior.output_sd(X[:, self.predictor.columns], self.predictor.model)

    def variance(self, X: np.ndarray) -> np.ndarray:
        """With the doubt about the parameters, by Laplace's approximation. Two levels say nothing of a warp."""
        rows, rng = np.arange(len(self.data.y)), np.random.default_rng(0)
        information = Likelihood(self.data, self.theta, [rows]).derivatives()[1] + self.data.parameters.precision
        curvatures, axes = np.linalg.eigh(information)
        steps = rng.choice([-NUDGE, NUDGE], (NUDGES, len(axes))) / np.sqrt(curvatures.clip(1e-3)) @ axes.T
        nudged = (Posterior(self.data, self.theta + step, len(rows)).model() for step in steps)
        changes = np.array([self.predictor.around(model).predict(X) for model in nudged]) - self.predictor.predict(X)
        return self.sd(X) ** 2 + np.mean(changes**2, axis=0) / NUDGE**2


def guided(X: np.ndarray, y: np.ndarray, asked: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The guides' mean and variance at the `asked` rows. The surer a guide is of them, the more it counts."""
    guides = [Process.fitted(choice, X, y, seed) for choice in GUIDES]
    means = np.array([guide.predictor.predict(asked) for guide in guides])
    variances = np.array([guide.variance(asked) for guide in guides])
    doubts = variances.mean(axis=1) + 1e-30 * y.var()
    weights = doubts.min() / doubts / np.sum(doubts.min() / doubts)
    exact = _exact_polynomial(X, y, asked)
    mean, share = (weights @ means, 1) if exact is None else (exact, EXACT_DOUBT)
    return mean, share * weights @ (OWN_VARIANCE * variances + (means - mean) ** 2)


def _exact_polynomial(X: np.ndarray, y: np.ndarray, asked: np.ndarray) -> np.ndarray | None:
    """A line through three levels, or a parabola through four, is the best guess. A process would bend."""
    if X.shape[1] >= len(y) / 2:
        return None
    inputs = range(X.shape[1])
    lines = [(k, -1) for k in inputs]
    bends = [*combinations(inputs, 2), *((k, k) for k in inputs if len(np.unique(X[:, k])) > 3)]
    for terms in (np.array(each) for each in (lines, lines + bends) if len(each) < len(y) / 2):
        known, wanted = (products((rows - X.mean(axis=0)) / (np.ptp(X, axis=0) + 1e-300), terms) for rows in (X, asked))
        centre = known.mean(axis=0)
        slopes = np.linalg.lstsq(known - centre, y - y.mean())[0]
        if np.mean(((known - centre) @ slopes + y.mean() - y) ** 2) < EXACT * y.var():
            return (wanted - centre) @ slopes + y.mean()
    return None
