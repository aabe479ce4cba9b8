"""An output's ensemble fitted again to some of its rows, as more plans for the same engine."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from superlearner.candidates import Choice
from superlearner.emulator.dataset import Dataset
from superlearner.emulator.trained import TrainedOutput
from superlearner.ensemble.stacking import Plan, Stacking


def members_of(trained: TrainedOutput) -> list[list[Choice]]:
    """For each of its ensembles, the candidates that it uses."""
    chosen = {choice.name: choice for choice in trained.choices}
    return [[chosen[name].checked() for name in ensemble.members] for ensemble in trained.ensembles]


def refitted(
    trained: TrainedOutput,
    data: Dataset,
    samples: Sequence[np.ndarray],
    progress: Callable[[float], object],
    **engine: Any,
) -> list[TrainedOutput]:
    """One for each mask of its rows in `samples`, with the same blend. `engine` holds the keywords of Stacking."""
    members, rows = members_of(trained), replace(data.outputs[trained.name], kind=trained.kind)
    plans = [
        Plan(problem, choices, trained.meta, finish_all=True, shown=False)
        for sample in samples
        for problem, choices in zip(rows.subset(sample).problems(), members, strict=True)
    ]
    fits = sum(len(plan.choices) for plan in plans)
    stacking = Stacking(data.features, plans, **engine, progress=lambda now: progress(now.done / fits))
    ensembles = iter(stacking.refit([ensemble.blend for _ in samples for ensemble in trained.ensembles]))
    bare = replace(trained, space=data.space, distribution=None)  # which has seen every row, and may predict
    return [replace(bare, ensembles=tuple(next(ensembles) for _ in members)) for _ in samples]
