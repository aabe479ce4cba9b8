"""The Gaussian process as a candidate."""

from dataclasses import replace

import numpy as np

from superlearner.candidates.forms.transforms import LOGISTIC
from superlearner.candidates.gp.likelihood import Problem
from superlearner.candidates.gp.parameters import Design, Parameters
from superlearner.candidates.gp.posterior import Posterior
from superlearner.candidates.gp.tuning import tune
from superlearner.candidates.gp.warps import InputWarp, OutputWarp
from superlearner.candidates.linear import logistic_regression
from superlearner.candidates.predictor import Model
from superlearner.candidates.records import Task

CALIBRATION_ROWS = 3000


def pose(task: Task, design: Design, rng: np.random.Generator) -> Problem:
    inputs = InputWarp(task.X, task.x_zero)
    U = inputs.apply(inputs.logs(task.X), np.zeros((min(design.input_warp, 1), task.X.shape[1])))[0]
    U -= U.mean(axis=0)
    slopes = np.linalg.solve(U.T @ U + np.eye(U.shape[1]), U.T @ task.y)
    output = OutputWarp.of(task.y, task.y_zero) if design.output_warp else None
    return Problem(Parameters(design, slopes, rng), inputs, output, task.X, task.y, task.weight)


def fit(task: Task, design: Design, effort: float, centres: int) -> Model:
    rng = np.random.default_rng(task.seed)
    order = rng.permutation(len(task.y))
    task = replace(task, X=task.X[order], y=task.y[order], weight=task.weight[order])
    # With few distinct values, a warp could raise the likelihood without limit by squeezing them together.
    warpable = not task.binary and len(np.unique(task.y)) > 10
    problem = pose(task, replace(design, output_warp=design.output_warp and warpable), rng)
    theta = tune(problem, rng, effort)
    # Inducing points cost more per centre than the exact solution, so they pay only well past their number.
    posterior = Posterior(problem, theta, np.arange(len(order) if len(order) < 1.7 * centres else centres))
    if not (task.binary or problem.output):
        return posterior.model(posterior.link)

    latent, y, weight = posterior.left_out(CALIBRATION_ROWS), task.y[:CALIBRATION_ROWS], task.weight[:CALIBRATION_ROWS]
    if task.binary:
        shift, slopes = logistic_regression(latent[:, None] - task.mean, y, weight, penalty=0.02)
        if slopes[0] <= 0:  # with no signal, leaving a row out moves the prediction away from it
            return Model(offset=task.mean)
        return posterior.model(LOGISTIC, shift - float(slopes[0]) * task.mean, float(slopes[0]))
    # The way back from a warp gives the median. Rescale it so that predictions are right on average.
    link = posterior.link
    bias = np.clip((weight @ (y - link.shift)) / (weight @ (link.apply(latent) - link.shift)), 0.5, 2)
    return posterior.model(replace(link, stretch=link.stretch * float(bias)))
