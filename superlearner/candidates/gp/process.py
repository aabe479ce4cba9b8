"""A fitted Gaussian process that can still be asked for its doubt, which a predictor cannot."""

from dataclasses import dataclass, replace

import numpy as np

from superlearner.candidates.choice import Choice
from superlearner.candidates.fitting import scaled_task
from superlearner.candidates.gp.likelihood import Data, Likelihood
from superlearner.candidates.gp.parameters import Structure
from superlearner.candidates.gp.posterior import Posterior
from superlearner.candidates.gp.tuning import regress
from superlearner.candidates.losses import SQUARED_ERROR
from superlearner.candidates.records import Task
from superlearner.predictors import Predictor

NUDGES, NUDGE = 4, 0.1  # steps in random directions, as a share of the doubt about the parameters


@dataclass(frozen=True, eq=False)
class Process:
    data: Data
    theta: np.ndarray
    posterior: Posterior
    predictor: Predictor

    @classmethod
    def fitted(cls, choice: Choice, X: np.ndarray, y: np.ndarray, seed: int = 0, warps_output: bool = True) -> Process:
        """The output and at least one feature must vary."""
        task, predictor = scaled_task(choice, X, y, None, loss=SQUARED_ERROR, seed=seed)
        assert task is not None
        return cls.of(choice, task, predictor, warps_output)

    @classmethod
    def of(cls, choice: Choice, task: Task, predictor: Predictor, warps_output: bool = True) -> Process:
        """From what `scaled_task` gives."""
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
