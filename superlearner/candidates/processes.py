"""Gaussian process candidates. The work is in `gp`, which is imported on first use since it needs SciPy."""

from superlearner.candidates.gp.parameters import Design
from superlearner.candidates.predictor import Model
from superlearner.candidates.records import Task

WARPS = {"none": 0, "power": 1, "flexible": 3}


def fit_process(
    task: Task, kernel: str, components: int, directions: int, warps: str, effort: float, centres: int
) -> Model:
    from superlearner.candidates.gp.fit import fit

    design = Design(kernel, components, min(directions, task.X.shape[1] - 1), WARPS[warps], warps != "none")
    return fit(task, design, effort, centres)


def process_seconds(rows: int, features: int, components: int, effort: float, centres: int, **_: object) -> float:
    return 0.3
