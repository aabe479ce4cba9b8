"""What a run's state says of its results."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr

from superlearner.emulator.neighbourhood import emphasis_of, place
from superlearner.predictors import nearest

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput

FATES = ("died out", "took off")
SETTLED, UNUSUAL = 0.98, 0.1  # of a state's runs; and of the other state's, which have the other outcome
FEWEST_ALIKE, MOST_ALIKE, MOST_RUNS = 12, 40, 2000


def states_in(trained: TrainedOutput) -> np.ndarray:
    """For each of its rows, 0 or 1. Without two states, all are in the upper."""
    if not trained.state:
        return np.ones(len(trained.rows))
    return trained.state.observed[trained.state.rows.searchsorted(trained.rows)]


def can_die_out(trained: TrainedOutput) -> bool:
    return trained.state is not None and getattr(trained.state.kind, "labels", ()) == FATES


def died_out(trained: TrainedOutput) -> np.ndarray:
    return (states_in(trained) == 0) & can_die_out(trained)


def least_after_taking_off(trained: TrainedOutput) -> float | None:
    """On the scale of its errors. A run that stayed lower would have died out, and those are counted already."""
    if not (trained.distribution and can_die_out(trained)):
        return None
    (_, highest_dead), (lowest, highest) = (each.span for each in trained.distribution.parts)
    return min(lowest, (highest_dead + lowest) / 2) if highest_dead < (lowest + highest) / 2 else None


def settled_outcomes(trained: TrainedOutput) -> np.ndarray:
    """For each state, the outcome that a yes/no output always has in it, or NaN."""
    states = states_in(trained).astype(int)
    rates = np.bincount(states, trained.observed, 2) / np.bincount(states, minlength=2).clip(1)
    is_settled = (np.maximum(rates, 1 - rates) >= SETTLED) & (np.ptp(rates) > UNUSUAL)
    return np.where(is_settled, rates.round(), np.nan)


def chance_of_yes(trained: TrainedOutput, overall: np.ndarray, upper: np.ndarray, states: np.ndarray) -> np.ndarray:
    """In runs of these `states`, given its `overall` chance and that of the `upper` state."""
    settled, own_share = settled_outcomes(trained), np.where(states, upper, 1 - upper).clip(1e-6)
    own, other = np.where(states, settled[1], settled[0]), np.where(states, settled[0], settled[1])
    return np.where(np.isnan(own), ((overall - (1 - own_share) * other) / own_share).clip(0, 1), own)


def runs_that_died(state: TrainedOutput, coded: np.ndarray, scores: np.ndarray, worlds: int = 0) -> np.ndarray:
    """Settings x draws: positions in the table of like runs that died out, picked by the digits of the state's scores.

    Their results are a few whole numbers, which only real runs keep in step: never more deaths than cases. They are
    only a sample, so in each of some `worlds` every run gives way to one that is like it.
    """
    died = np.flatnonzero(state.observed == 0)
    died = died[np.argsort(state.setting_ids[died], kind="stable")][:MOST_RUNS]
    emphasis = emphasis_of(state.importance, idle_share=1)
    theirs, ours = (place(state.space, each, emphasis) for each in (state.coded_rows(died), coded))
    count = int(np.clip(len(died) // 5, FEWEST_ALIKE, MOST_ALIKE))
    alike = nearest(ours, theirs, count)[1]
    picked = np.take_along_axis(alike, (ndtr(scores) * 997 % 1 * alike.shape[1]).astype(int), axis=1)
    if worlds:
        swaps = np.random.default_rng(0).integers(alike.shape[1], size=(len(died), worlds))
        picked = np.take_along_axis(nearest(theirs, theirs, count)[1], swaps, axis=1)[picked, np.arange(worlds)]
    return state.rows[died[picked]]
