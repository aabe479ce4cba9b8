"""An output's ensemble fitted again to some of its rows, as more plans for the same engine."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from superlearner.candidates import Choice
from superlearner.emulator.chance.endings import states_in
from superlearner.emulator.chance.fitting import with_means_of
from superlearner.emulator.dataset import Dataset
from superlearner.emulator.rows import OutputRows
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
    rows = replace(data.outputs[trained.name], kind=trained.kind)
    if not (trained.state and trained.is_read_off):
        return _refitted(trained, rows, data, samples, progress, engine)
    of_state = replace(rows, kind=trained.state.kind, observed=states_in(trained))
    states = _refitted(trained.state, of_state, data, samples, progress, engine)
    return [
        replace(trained, state=state, distribution=with_means_of(trained, sample, engine["seed"]))
        for state, sample in zip(states, samples, strict=True)
    ]


def _refitted(
    trained: TrainedOutput,
    rows: OutputRows,
    data: Dataset,
    samples: Sequence[np.ndarray],
    progress: Callable[[float], object],
    engine: dict[str, Any],
) -> list[TrainedOutput]:
    members = members_of(trained)
    plans = [
        Plan(problem, choices, trained.meta, finish_all=True, shown=False)
        for sample in samples
        for problem, choices in zip(rows.subset(sample).problems(), members, strict=True)
    ]
    fits = sum(len(plan.choices) for plan in plans)
    stacking = Stacking(data.features, plans, **engine, progress=lambda now: progress(now.done / fits))
    ensembles = iter(stacking.refit([ensemble.blend for _ in samples for ensemble in trained.ensembles]))
    return [replace(trained, ensembles=tuple(next(ensembles) for _ in members), space=data.space) for _ in samples]
