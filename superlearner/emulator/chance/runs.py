"""Any outputs and formulas of the same new runs."""

from collections.abc import Sequence

import numpy as np

from superlearner.emulator.chance.joint import chance_mixing, error_fields, sampler_of
from superlearner.emulator.trained import TrainedOutput

SPREAD_ERROR = 0.7  # the doubt about the log of the chance's size, over that about the mean in units of the chance


class NewRuns:
    """Scores for chance and for error have a layer for each of the `sources`, and broadcast to settings x draws."""

    def __init__(self, outputs: Sequence[TrainedOutput], coded: np.ndarray, mixing: np.ndarray | None = None) -> None:
        self.outputs, self.coded, self.sources = outputs, coded, sources_of(outputs)
        self.samplers = [sampler_of(each, coded) for each in self.sources]
        self.mixing = chance_mixing(self.sources) if mixing is None and self.sources else mixing

    def draw(self, chance: np.ndarray, error: np.ndarray) -> dict[str, np.ndarray]:
        """The `chance` scores are independent, and are made to go together as in real runs."""
        mixed = np.tensordot(self.mixing.T, chance, 1) if self.mixing is not None else chance
        layers = zip(self.samplers, mixed, error, strict=True)
        drawn = {sampler.trained.name: sampler.draw(luck, fault) for sampler, luck, fault in layers}
        return {each.name: each.values(self.coded, drawn) for each in self.outputs}

    def at_random(self, draws: int, seed: int, batch: int = 0) -> dict[str, np.ndarray]:
        """Each is a run of its own, but draws in the same column share the emulator's error."""
        rng, shape = np.random.default_rng([seed, batch]), (len(self.sources), len(self.coded), draws)
        errors = self.errors(draws + draws % 2, seed)[:, :, :draws]
        found = self.draw(rng.normal(size=shape), errors)
        return {name: np.broadcast_to(each, (*shape[1:], *each.shape[2:])).copy() for name, each in found.items()}

    def errors(self, worlds: int, seed: int) -> np.ndarray:
        fields = [error_fields(each, self.coded, worlds, [seed, layer]) for layer, each in enumerate(self.sources)]
        return np.reshape(fields, (len(self.sources), len(self.coded), worlds))

    def stretches(self, worlds: int, seed: int) -> np.ndarray:
        """Factors for the chance scores in each world, since how much runs scatter is an estimate too."""
        doubts = [SPREAD_ERROR * np.sqrt(1 - each.chance_share) * bool(each.distribution) for each in self.sources]
        return np.exp(np.reshape(doubts, (-1, 1, 1)) * self.errors(worlds, seed + 1))


def sources_of(outputs: Sequence[TrainedOutput]) -> list[TrainedOutput]:
    return list({source.name: source for each in outputs for source in each.sources}.values())
