"""Runs that end in one of two states by chance, as an outbreak dies out or takes off.

The state belongs to the run, and is learned as a yes/no output of its own. Every output that goes with it then has a
distribution for each state, so that in a new run they all die out together.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from superlearner.emulator.chance.endings import FATES, settled_outcomes, states_in
from superlearner.emulator.outputs.yes_no import YesNo
from superlearner.emulator.rows import OutputRows
from superlearner.emulator.trained import TrainedOutput
from superlearner.ensemble.scores import auc

APART = 4.0  # Ashman's D. The two halves of a normal distribution have 2.6, and those of an even one 3.5
LARGE = 100  # a count. One that stays under the root of a usual large count has died out
FEWEST_GROUPS = 4  # that end in each state
SURPRISES = 0.05  # of the runs in the rarer state
SURE, MANY_SURPRISES = 0.6, 0.3  # a probability; and a share of those runs again
GOES_WITH = 0.9  # an AUC


def states_of(outputs: list[TrainedOutput], rows: dict[str, OutputRows]) -> dict[str, OutputRows]:
    """By the name of each random output that has a state: the rows to learn it from, which several may share."""
    splits = {each.name: _split(each) for each in outputs}
    found: dict[str, OutputRows] = {}
    for trained in sorted(outputs, key=lambda each: -splits[each.name][0]):
        apart, upper, labels = splits[trained.name]
        if shared := next((each for each in found.values() if _goes_with(trained, each)), None):
            found[trained.name] = shared
        elif apart > APART and min(len(np.unique(trained.groups[side])) for side in (upper, ~upper)) >= FEWEST_GROUPS:
            kind = YesNo(f"the state of {trained.name}", labels=labels)
            found[trained.name] = replace(rows[trained.name], kind=kind, observed=upper.astype(float))
    return found


def is_left_to_chance(state: TrainedOutput) -> bool:
    """Not where the inputs decide the state, as a label does that shifts every result."""
    rarer = min(state.observed.sum(), (1 - state.observed).sum())
    return bool(np.count_nonzero(np.abs(state.held_out - state.observed) > 0.5) > max(2, SURPRISES * rarer))


def is_plainly_chance(state: TrainedOutput) -> bool:
    """With no other sign of chance, a few misses beside a sharp threshold will not do."""
    rarer = min(state.observed.sum(), (1 - state.observed).sum())
    return bool(np.count_nonzero(np.abs(state.held_out - state.observed) > SURE) > max(4, MANY_SURPRISES * rarer))


def dies_out(trained: TrainedOutput) -> bool:
    return _split(trained)[2] == FATES


def tied_to_a_state(trained: TrainedOutput, states: Iterable[TrainedOutput]) -> TrainedOutput:
    """A yes/no output with the state that settles it, if one does."""
    for state in (each for each in states if np.isin(trained.rows, each.rows).all()):
        tied = replace(trained, state=state)
        if np.ptp(states_in(tied)) and np.isfinite(settled_outcomes(tied)).any():
            return tied
    return trained


def _split(trained: TrainedOutput) -> tuple[float, np.ndarray, tuple[str, ...]]:
    """How far apart two clusters of the runs lie, the upper one's mask, and their names. Dying out is tried first."""
    y = trained.kind.gist(trained.kind.scaled(trained.observed))
    counts = y * trained.observed[0].size
    if trained.is_whole and not trained.kind.log and y.min() >= 0 and (large := np.quantile(counts, 0.75)) > LARGE:
        took_off = counts > np.sqrt(large)
        if (apart := _apart(np.log1p(counts), took_off)) > APART:
            return apart, took_off, FATES
    upper = y > _two_means_cut(y)
    return _apart(y, upper), upper, ("low", "high")


def _two_means_cut(values: np.ndarray) -> float:
    """The cut that leaves the least variance on its two sides."""
    rising, counts = np.sort(values), np.arange(1, len(values))
    between = np.cumsum(rising - rising.mean())[:-1] ** 2 / (counts * counts[::-1])
    return float(rising[np.where(np.diff(rising) > 0, between, 0).argmax()])


def _apart(values: np.ndarray, upper: np.ndarray) -> float:
    if upper.all() or not upper.any():
        return 0.0
    within = np.sqrt((values[upper].var() + values[~upper].var()) / 2)
    return float((values[upper].mean() - values[~upper].mean()) / (within + 1e-9 * values.std()))


def _goes_with(trained: TrainedOutput, state: OutputRows) -> bool:
    states = pd.Series(state.observed, state.rows).reindex(trained.rows).to_numpy()
    if set(states) != {0, 1}:
        return False
    kind, y = trained.kind, trained.kind.scaled(trained.observed)
    areas = np.array([auc(states, kind.gist(each), None) for each in (y, y - kind.centres(trained.held_out))])
    return bool(np.any(np.maximum(areas, 1 - areas) > GOES_WITH))
