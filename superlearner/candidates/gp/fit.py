"""The Gaussian process as a candidate."""

from dataclasses import replace

import numpy as np

from superlearner.candidates.gp.classifying import classify
from superlearner.candidates.gp.likelihood import Problem
from superlearner.candidates.gp.parameters import Design, Parameters
from superlearner.candidates.gp.posterior import Posterior
from superlearner.candidates.gp.tuning import noisier_while_better, tune
from superlearner.candidates.gp.warps import InputWarp, OutputWarp
from superlearner.candidates.predictor import Model
from superlearner.candidates.records import Task

CALIBRATION_ROWS = 2000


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
    # Where many runs share a value, a warp could raise the likelihood without limit by stretching the scale there.
    repeats = np.unique(task.y, return_counts=True)[1]
    warpable = not task.binary and len(repeats) > 10 and max(repeats[0], repeats[-1]) <= 1 + 0.03 * len(order)
    problem = pose(task, replace(design, output_warp=design.output_warp and warpable), rng)
    if task.binary:
        return classify(problem, effort, centres)
    theta, variance = tune(problem, effort)
    posterior = noisier_while_better(theta, problem, lambda theta: Posterior(problem, theta, centres), variance)[1]
    if not problem.output:
        return posterior.model(posterior.link)

    latent, y, weight = (
        posterior.left_out(CALIBRATION_ROWS),
        task.y[-CALIBRATION_ROWS:],
        task.weight[-CALIBRATION_ROWS:],
    )
    # The way back from a warp gives the median. Rescale it so that predictions are right on average.
    link = posterior.link
    bias = np.clip((weight @ (y - link.shift)) / (weight @ (link.apply(latent) - link.shift)), 0.5, 2)
    return posterior.model(replace(link, stretch=link.stretch * float(bias)))
