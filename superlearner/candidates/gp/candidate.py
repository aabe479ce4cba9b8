"""The library's way in to the Gaussian processes. What needs SciPy is imported on first use."""

from typing import Any

from superlearner.candidates.gp.parameters import Structure
from superlearner.candidates.losses import LOG_LOSS
from superlearner.candidates.records import Task
from superlearner.predictors import Model
lazy from superlearner.candidates.gp.classifying import classify
lazy from superlearner.candidates.gp.likelihood import Data
lazy from superlearner.candidates.gp.tuning import regress


def fit_process(task: Task, effort: float, centres: int, **hyperparameters: Any) -> Model:
    data = Data.of(task, Structure.of(task, **hyperparameters))
    if task.loss == LOG_LOSS:
        return classify(data, task.trials, effort, centres)
    return regress(data, effort, centres)[1].model()


def process_seconds(rows: int, features: int, components: int, effort: float, centres: int, **_: object) -> float:
    width = components * (1 + features / 30)
    tuning = 25 * (4e-4 + 2.2e-8 * min(rows, 280) ** 2 * width)
    if rows > 280:
        tuning += 1.7e-7 * min(rows, 1100) ** 2 * width
    if rows <= centres:
        return effort * tuning + rows**2 * (1.5e-8 * components + 1e-11 * rows)
    return effort * tuning + rows * min(centres, 1600, 2.5e5 / rows**0.5) * 6e-8
