"""What is learned of the simulator's chance, once each output's mean is known."""

from dataclasses import replace
from typing import Any

from superlearner.candidates import for_states
from superlearner.emulator.chance.curves import is_a_random_pulse
from superlearner.emulator.chance.fitting import can_learn_a_distribution, with_distribution
from superlearner.emulator.chance.states import is_left_to_chance, states_of
from superlearner.emulator.curves.landmarks import smoothed
from superlearner.emulator.dataset import Dataset
from superlearner.emulator.outputs.curve import Curve
from superlearner.emulator.outputs.number import Number
from superlearner.emulator.procedure import Procedure
from superlearner.emulator.trained import TrainedOutput
from superlearner.emulator.uncertainty import fit_error_model
from superlearner.ensemble.stacking import Stacking
from superlearner.predictors import evenly_picked

JUDGED_RUNS = 400
ROUNDING = 3  # steps. Rounding alone makes a curve of whole numbers a little rough


def with_chance(data: Dataset, trained: dict[str, TrainedOutput], **engine: Any) -> dict[str, TrainedOutput]:
    """`engine` holds the keywords of Stacking."""
    rough = {name for name, each in trained.items() if _is_rough(each)}
    rough |= {name for name, summary in data.runs.summaries.items() if summary.curve in rough}
    trained = {name: replace(each, is_rough=name in rough) for name, each in trained.items()}
    numbers = [
        replace(each, error_model=each.error_model or fit_error_model(each, None))
        for each in trained.values()
        if isinstance(each.kind, Number) and not each.kind.several
    ]
    trained |= {each.name: each for each in numbers}
    random = [each for each in numbers if each.chance_share and can_learn_a_distribution(each)]
    pulses = [each for each in trained.values() if is_a_random_pulse(each) and can_learn_a_distribution(each)]
    states = _trained_states(data, [*random, *pulses], engine)
    trained |= {each.name: with_distribution(each, states.get(each.name), data.recipe.seed) for each in random}
    return trained | {each.name: replace(each, state=states.get(each.name)) for each in pulses}


def _trained_states(data: Dataset, outputs: list[TrainedOutput], engine: dict[str, Any]) -> dict[str, TrainedOutput]:
    if not (wanted := states_of(outputs, data.outputs)):
        return {}
    distinct = dict.fromkeys(wanted.values())
    procedures = {rows: Procedure.of(data, rows, for_states(data.shape(rows)), shown=False) for rows in distinct}
    plans = [plan for each in procedures.values() for plan in each.plans]
    stack_of = Stacking(data.features, plans, data.recipe.seed, progress=None, **engine).run()
    states = {rows: each.result(data, stack_of)[0] for rows, each in procedures.items()}
    return {name: states[rows] for name, rows in wanted.items() if is_left_to_chance(states[rows])}


def _is_rough(trained: TrainedOutput) -> bool:
    """Whether it is a curve that jumps about from point to point, which shows chance even without replicates."""
    if not isinstance(trained.kind, Curve):
        return False
    curves = trained.filled[evenly_picked(len(trained.rows), JUDGED_RUNS)]
    return smoothed(curves)[1] > (ROUNDING if trained.is_whole else 0)
