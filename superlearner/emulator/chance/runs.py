"""Any outputs and formulas of the same new runs."""

from collections.abc import Sequence

import numpy as np

from superlearner.emulator.chance.joint import chance_mixing, error_fields, sampler_of
from superlearner.emulator.trained import TrainedOutput

SPREAD_ERROR = 0.7  # the doubt about the log of the chance's size, over that about the mean in units of the chance


class NewRuns:
    """Scores for chance and for error have a layer for each of the `sources`, and broadcast to settings x draws."""

    def __init__(self, outputs: Sequence[TrainedOutput], coded: np.ndarray) -> None:
        self.outputs, self.coded, self.sources = outputs, coded, sources_of(outputs)
        self.samplers = [sampler_of(each, coded) for each in self.sources]
        self.mixing = chance_mixing(self.sources)

    def draw(self, chance: np.ndarray, error: np.ndarray) -> dict[str, np.ndarray]:
        """The `chance` scores are independent, and are made to go together as in real runs."""
        layers = zip(self.samplers, np.tensordot(self.mixing.T, chance, 1), error, strict=True)
        return self._values({each.trained.name: each.draw(luck, fault) for each, luck, fault in layers})

    def numbers(self, chance: np.ndarray, worlds: int = 0, seed: int = 0) -> dict[str, np.ndarray]:
        """Settings x worlds, with a curve's peak for the curve. With no worlds, the emulator is taken to be right."""
        drawn, mixed = {}, np.tensordot(self.mixing.T, chance, 1)
        for layer, (sampler, luck) in enumerate(zip(self.samplers, mixed, strict=True)):
            trained, error = sampler.trained, np.zeros((1, 1))
            if worlds:
                error = error_fields(trained, self.coded, worlds, [seed, layer])
            if worlds and trained.distribution:  # how much runs scatter is an estimate too
                doubt = SPREAD_ERROR * np.sqrt(1 - trained.chance_share)
                luck = luck * np.exp(doubt * error_fields(trained, self.coded, worlds, [seed, layer, 1]))
            drawn[trained.name] = sampler.numbers(luck, error)
        return self._values(drawn)

    def at_random(self, draws: int, seed: int, batch: int = 0) -> dict[str, np.ndarray]:
        """Each is a run of its own, but draws in the same column share the emulator's error."""
        rng, shape = np.random.default_rng([seed, batch]), (len(self.sources), len(self.coded), draws)
        errors = [
            error_fields(each, self.coded, draws + draws % 2, [seed, layer])[:, :draws]
            for layer, each in enumerate(self.sources)
        ]
        found = self.draw(rng.normal(size=shape), np.reshape(errors, shape))
        return {name: np.broadcast_to(each, (*shape[1:], *each.shape[2:])).copy() for name, each in found.items()}

    def _values(self, drawn: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {each.name: each.values(self.coded, drawn) for each in self.outputs}


def sources_of(outputs: Sequence[TrainedOutput]) -> list[TrainedOutput]:
    return list({source.name: source for each in outputs for source in each.sources}.values())
