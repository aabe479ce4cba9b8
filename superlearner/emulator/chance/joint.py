"""Several outputs of the same new runs, and the emulator's error as it runs on from one setting to the next."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import ndtri

from superlearner.emulator.chance.curves import CurveSampler
from superlearner.emulator.chance.endings import chance_of_yes, died_out, states_in
from superlearner.emulator.chance.samplers import LabelsSampler, Sampler, YesNoSampler, number_sampler
from superlearner.emulator.neighbourhood import place
from superlearner.emulator.outputs.curve import Curve
from superlearner.emulator.outputs.labels import Labels
from superlearner.emulator.outputs.yes_no import YesNo

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput

WAVES = 96
EVERYWHERE = 0.35  # the share of the error's variance that is the same at all settings
LENGTH, NOISY_LENGTH = 1.5, 0.22  # spacings of the runs; and ranges, since a noisy output is fitted smoothly


def sampler_of(trained: TrainedOutput, coded: np.ndarray) -> Sampler:
    kinds: dict[type, Callable[..., Sampler]] = {Curve: CurveSampler, Labels: LabelsSampler, YesNo: YesNoSampler}
    found = next((sampler for kind, sampler in kinds.items() if isinstance(trained.kind, kind)), number_sampler)
    return found(trained, coded)


def mixing_of(outputs: Sequence[TrainedOutput]) -> np.ndarray:
    """Independent normal scores times this go together as the outputs' held-out runs do: a Gaussian copula."""
    if len(outputs) < 2:
        return np.eye(len(outputs))
    luck = pd.DataFrame({position: _luck(each, position) for position, each in enumerate(outputs)})
    together = ndtri(luck.rank() / (luck.count() + 1)).corr(min_periods=10).fillna(0).to_numpy(copy=True)
    states = {each.state.name for each in outputs if each.state}
    is_state = np.array([each.name in states for each in outputs])
    together[is_state[:, None] != is_state] = 0  # the others' luck is counted within their states
    np.fill_diagonal(together, 1)
    values, vectors = np.linalg.eigh(together)
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    return root / np.linalg.norm(root, axis=0)


def error_fields(trained: TrainedOutput, coded: np.ndarray, worlds: int, seed: Sequence[int]) -> np.ndarray:
    """Settings x worlds: normal scores for the emulator's error, which near settings share.

    Each world is one way that the simulator may really be: a sum of random waves. The second half mirrors the first.
    """
    rng, seen = np.random.default_rng(seed), trained.errors.seen
    # Noise lends an input a little effect that it does not have, so there even an idle one moves the error.
    emphasis = np.sqrt(seen.emphasis) if trained.chance_share else seen.emphasis
    places, length = place(trained.space, coded, emphasis), LENGTH * seen.spacing
    length = max(length, NOISY_LENGTH) if trained.chance_share else length
    waves = np.cos(places @ rng.normal(0, 1 / length, (places.shape[1], WAVES)) + rng.uniform(0, 2 * np.pi, WAVES))
    local = waves / np.linalg.norm(waves, axis=1, keepdims=True) @ rng.normal(size=(WAVES, worlds // 2))
    shared = ndtri((np.arange(worlds // 2) + 0.5) / worlds)
    shared = rng.permutation(shared) * rng.choice([-1, 1], len(shared))
    half = np.sqrt(EVERYWHERE) * shared + np.sqrt(1 - EVERYWHERE) * local
    return np.hstack([half, -half])


def _luck(trained: TrainedOutput, seed: int) -> pd.Series:
    """By row of the table, a number that rises with how high the run came out for its setting and state."""
    kind, rows = trained.kind, np.arange(len(trained.rows))
    if trained.distribution:
        luck, rows = trained.distribution.shares_in_state, trained.distribution.rows
    elif isinstance(kind, YesNo):
        yes, anywhere = trained.held_out, np.random.default_rng(seed).random(len(rows))
        if state := trained.state:
            yes = chance_of_yes(trained, yes, state.held_out[state.rows.searchsorted(trained.rows)], states_in(trained))
        luck = np.where(trained.observed, 1 - anywhere * yes, anywhere * (1 - yes))  # among runs with that outcome
    else:
        luck = kind.gist(kind.scaled(trained.observed) - kind.centres(trained.held_out))
    return pd.Series(luck, trained.rows[rows])[~died_out(trained)[rows]]
