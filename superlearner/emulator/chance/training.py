"""What is learned of the simulator's chance, once each output's mean is known."""

from dataclasses import replace
from math import comb
from typing import Any

import numpy as np

from superlearner.candidates import for_states
from superlearner.emulator.chance.curves import fit_heights, is_a_random_pulse
from superlearner.emulator.chance.endings import can_die_out
from superlearner.emulator.chance.fitting import can_learn_a_distribution, with_distribution
from superlearner.emulator.chance.states import (
    dies_out,
    is_left_to_chance,
    is_plainly_chance,
    states_of,
    tied_to_a_state,
)
from superlearner.emulator.dataset import Dataset
from superlearner.emulator.outputs.curve import Curve
from superlearner.emulator.outputs.number import Number
from superlearner.emulator.outputs.yes_no import YesNo
from superlearner.emulator.procedure import Procedure
from superlearner.emulator.scoring import Row, instead, scores_of
from superlearner.emulator.trained import TrainedOutput
from superlearner.emulator.uncertainty import fit_error_model
from superlearner.ensemble.stacking import Stacking
from superlearner.predictors import evenly_picked

JUDGED_RUNS, FEWEST_POINTS = 400, 20
SLIGHT, ROUNDING = 0.002, 0.7  # a share of a curve's range; and what rounding to whole numbers can explain


def with_chance(data: Dataset, trained: dict[str, TrainedOutput], **engine: Any) -> dict[str, TrainedOutput]:
    """`engine` holds the keywords of Stacking."""
    rough = {name for name, each in trained.items() if _is_rough(each)}
    others = [each for name, each in trained.items() if isinstance(each.kind, Curve) and name not in rough]
    rough |= _dying_by_chance(data, [each for each in others if each.ceiling is None], engine)
    rough |= {name for name, summary in data.runs.summaries.items() if summary.curve in rough}
    trained = {name: replace(each, is_rough=name in rough) for name, each in trained.items()}
    numbers = [
        replace(each, error_model=each.error_model or fit_error_model(each, None))
        for each in trained.values()
        if isinstance(each.kind, Number) and not each.kind.several
    ]
    trained |= {each.name: each for each in numbers}
    smooth = {name for name, each in trained.items() if _is_judged(each) and each.ceiling is None} - rough
    smooth |= {name for name, summary in data.runs.summaries.items() if summary.curve in smooth and name in trained}
    trained |= {name: _without_chance(trained[name]) for name in smooth}
    numbers = [trained[each.name] for each in numbers]
    random = [each for each in numbers if each.chance_share and can_learn_a_distribution(each)]
    pulses = [each for each in trained.values() if is_a_random_pulse(each) and can_learn_a_distribution(each)]
    states = _trained_states(data, [*random, *pulses], engine)
    seed, is_weighted = data.recipe.seed, data.recipe.weight is not None
    trained |= {each.name: with_distribution(each, states.get(each.name), seed, is_weighted) for each in random}
    for each in pulses:
        each = replace(each, state=states.get(each.name))
        each = each if can_die_out(each) else replace(each, state=None)
        trained[each.name] = replace(each, heights=fit_heights(each, seed))
    in_use = [each.state for each in trained.values() if each.state]
    outcomes = [each for each in trained.values() if isinstance(each.kind, YesNo)]
    return trained | {each.name: tied_to_a_state(each, in_use) for each in outcomes}


def rescored(data: Dataset, trained: TrainedOutput, scores: list[Row]) -> tuple[TrainedOutput, list[Row]]:
    """With the scores of its states' combined mean, if that has taken over."""
    if not trained.is_read_off:
        return trained, scores
    own = scores_of(data.outputs[trained.name], trained.held_out)
    return replace(trained, r2=own["r2"]), instead(scores, own, "states", "Its two states, combined")


def _dying_by_chance(data: Dataset, curves: list[TrainedOutput], engine: dict[str, Any]) -> set[str]:
    """Curves of large counts can be smooth, and yet die out at settings like those at which others take off."""
    counts = [each for each in curves if each.is_whole and can_learn_a_distribution(each) and dies_out(each)]
    return {name for name, state in _trained_states(data, counts, engine).items() if is_plainly_chance(state)}


def _trained_states(data: Dataset, outputs: list[TrainedOutput], engine: dict[str, Any]) -> dict[str, TrainedOutput]:
    if not (wanted := states_of(outputs, data.outputs)):
        return {}
    distinct = dict.fromkeys(wanted.values())
    procedures = {rows: Procedure.of(data, rows, for_states(data.shape(rows)), shown=False) for rows in distinct}
    plans = [plan for each in procedures.values() for plan in each.plans]
    stack_of = Stacking(data.features, plans, data.recipe.seed, progress=None, **engine).run()
    states = {rows: each.result(data, stack_of)[0] for rows, each in procedures.items()}
    return {name: states[rows] for name, rows in wanted.items() if is_left_to_chance(states[rows])}


def _without_chance(trained: TrainedOutput) -> TrainedOutput:
    """From a few runs, an emulator's own misses look much like noise. A smooth curve is the better evidence."""
    if trained.bands:
        return replace(trained, bands=replace(trained.bands, seen=trained.bands.seen.without_noise()))
    model = trained.error_model
    return replace(trained, error_model=replace(model, seen=model.seen.without_noise())) if model else trained


def _is_judged(trained: TrainedOutput) -> bool:
    """Whether it is a curve with enough points to be called rough or smooth."""
    return isinstance(trained.kind, Curve) and len(trained.kind.axis) >= FEWEST_POINTS


def _is_rough(trained: TrainedOutput) -> bool:
    """Whether it is a curve that jumps about from point to point, which shows chance even without replicates."""
    if not _is_judged(trained):
        return False
    curves = trained.filled[evenly_picked(len(trained.rows), JUDGED_RUNS)]
    # Scaled like this, both are the size of white noise. A quantile passes over a smooth curve's few kinks and jumps.
    third, fourth = (np.quantile(np.abs(np.diff(curves, k)), 0.75, axis=1) / comb(2 * k, k) ** 0.5 for k in (3, 4))
    least = np.maximum(SLIGHT * np.ptp(curves, axis=1), ROUNDING if trained.is_whole else 0)
    return bool(np.mean((fourth > 0.85 * third) & (fourth > least)) > 0.5)
