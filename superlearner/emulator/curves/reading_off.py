"""Which of a training's first crossings are better read off their curves than learned on their own."""

from dataclasses import replace

import numpy as np

from superlearner.emulator import scoring
from superlearner.emulator.curves.crossing import Crossing
from superlearner.emulator.dataset import Dataset
from superlearner.emulator.trained import TrainedOutput
from superlearner.emulator.uncertainty import fit_error_model
from superlearner.tables import typed_number

CLEARLY_BETTER = 0.7  # times the error of the output's own super learner

Result = tuple[TrainedOutput, list[scoring.Row]]
Holdout = tuple[scoring.Check, np.ndarray, TrainedOutput]


def with_crossings(data: Dataset, results: dict[str, Result]) -> dict[str, Result]:
    found = dict(results)
    for name, summary in data.runs.summaries.items():
        if summary.way == "crossing" and {name, summary.curve} <= set(results):
            crossing = Crossing(results[summary.curve][0], typed_number(summary.value))
            found[name] = _read_off(data, *results[name], crossing) or results[name]
    return found


def crossings_alike(trained: dict[str, TrainedOutput], holdouts: list[Holdout]) -> list[Holdout]:
    """A check reads a crossing off as the emulator does, where it has a curve that saw none of the same runs."""
    found = []
    for check, held, own in holdouts:
        if crossing := trained[own.name].crossing:
            unseen = trained[own.name].rows[held]
            curves = (each for *_, each in holdouts if each.name == crossing.curve.name)
            if curve := next((each for each in curves if not np.isin(unseen, each.rows).any()), None):
                own = replace(own, crossing=replace(crossing, curve=curve))
        found.append((check, held, own))
    return found


def _read_off(data: Dataset, trained: TrainedOutput, scores: list[scoring.Row], crossing: Crossing) -> Result | None:
    """None for a random curve, whose mean crosses at another time than its runs do; and on a grid, where no fold can
    tell which is the better between the levels."""
    curve, whole = crossing.curve, scores[0]
    if curve.chance_share or trained.kind.log or "r2_at_runs" in whole or not np.isin(trained.rows, curve.rows).all():
        return None
    held_out = crossing.of(curve.held_out[curve.rows.searchsorted(trained.rows)])
    own = scoring.scores_of(data.outputs[trained.name], held_out)
    if not own["rmse"] < CLEARLY_BETTER * whole["rmse"]:
        return None
    trained = replace(trained, crossing=crossing, held_out=held_out, r2=own["r2"], instability=0.0, distribution=None)
    model = fit_error_model(trained, None)
    trained = replace(trained, state=None, error_model=replace(model, seen=model.seen.without_noise()))
    return trained, scoring.instead(scores, own, "read_off", "Read off the curve")
