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
    width = components * (1 + features / 25)
    tuning = 25 * (3e-4 + 3e-8 * min(rows, 300) ** 2 * width) + (rows > 300) * 6 * 3e-8 * min(rows, 1000) ** 2 * width
    kept = rows if rows < 1.7 * centres else centres
    return effort * tuning + rows * kept * (1.5e-8 * components + (3e-11 if kept == rows else 7e-11) * kept)
