"""Any outputs and formulas of the same new runs."""

from collections.abc import Sequence

import numpy as np

from superlearner.emulator.chance.endings import can_die_out, died_out, runs_that_died
from superlearner.emulator.chance.following import Follower
from superlearner.emulator.chance.joint import error_fields, mixing_of, sampler_of
from superlearner.emulator.trained import TrainedOutput

SPREAD_ERROR = 0.7  # the doubt about the log of the chance's size, over that about the mean in units of the chance

Scores = Sequence[np.ndarray] | np.ndarray


class NewRuns:
    """Scores for chance and for error have a row for each of the `layers`, and broadcast to settings x draws.

    They are given independent, and are made to go together as the held-out runs did.
    """

    def __init__(self, outputs: Sequence[TrainedOutput], coded: np.ndarray, mixing: np.ndarray | None = None) -> None:
        self.outputs, self.coded, self.layers = outputs, coded, layers_of(outputs)
        self.samplers = {each.name: sampler_of(each, coded) for each in self.layers}
        self.mixing = mixing_of(self.layers) if mixing is None else mixing

    def draw(self, chance: np.ndarray, error: np.ndarray) -> dict[str, np.ndarray]:
        return self._drawn(self.mixed(chance), self.mixed(error), whole_curves=True)

    def sources(self, chance: np.ndarray, error: np.ndarray) -> dict[str, np.ndarray]:
        """The learned outputs behind the first, as it takes them."""
        scores = self.mixed(chance), self.mixed(error)
        return self._for(self.outputs[0], self._layers_drawn(*scores, whole_curves=True), *scores)

    def numbers(self, chance: np.ndarray, worlds: int = 0, seed: int = 0) -> dict[str, np.ndarray]:
        """Settings x worlds, with a curve's peak for the curve. With no worlds, the emulator is taken to be right."""
        luck, error = list(self.mixed(chance)), np.zeros((len(self.layers), 1, 1))
        if worlds:
            error = self._errors(worlds, seed)
            for layer, each in enumerate(self.layers):
                if each.distribution:  # how much runs scatter is an estimate too
                    doubt = SPREAD_ERROR * np.sqrt(1 - each.chance_share)
                    luck[layer] = luck[layer] * np.exp(doubt * error_fields(each, self.coded, worlds, [seed, layer, 1]))
        return self._drawn(luck, self.mixed(error), whole_curves=False, worlds=worlds)

    def at_random(self, draws: int, seed: int, batch: int = 0) -> dict[str, np.ndarray]:
        """Each is a run of its own, but draws in the same column share the emulator's error."""
        rng, shape = np.random.default_rng([seed, batch]), (len(self.layers), len(self.coded), draws)
        errors = self.mixed(self._errors(draws, seed))
        errors[[each.kind.covers("run") == "mean" for each in self.layers]] = 0  # a probability allows for it already
        found = self._drawn(self.mixed(rng.normal(size=shape)), errors, whole_curves=True)
        return {name: np.broadcast_to(each, (*shape[1:], *each.shape[2:])).copy() for name, each in found.items()}

    def mixed(self, scores: np.ndarray) -> np.ndarray:
        return np.tensordot(self.mixing.T, scores, 1)

    def _errors(self, worlds: int, seed: int) -> np.ndarray:
        fields = [
            error_fields(each, self.coded, worlds + worlds % 2, [seed, layer])[:, :worlds]
            for layer, each in enumerate(self.layers)
        ]
        return np.reshape(fields, (len(self.layers), len(self.coded), worlds))

    def _drawn(self, chance: Scores, error: np.ndarray, whole_curves: bool, worlds: int = 0) -> dict[str, np.ndarray]:
        drawn = self._layers_drawn(chance, error, whole_curves, worlds)
        return {each.name: each.values(self.coded, self._for(each, drawn, chance, error)) for each in self.outputs}

    def _for(
        self, output: TrainedOutput, drawn: dict[str, np.ndarray], chance: Scores, error: np.ndarray
    ) -> dict[str, np.ndarray]:
        return drawn | {each.trained.name: self._followed(each, drawn, chance, error) for each in output.followers}

    def _followed(self, follower: Follower, drawn: dict[str, np.ndarray], *scores: Scores) -> np.ndarray:
        leader, own = pair = follower.leader, follower.trained
        first, second = (list(self.samplers).index(each.name) for each in pair)
        shared = np.clip(self.mixing[:, first] @ self.mixing[:, second], -0.9999, 0.9999)
        apart = [(each[second] - shared * each[first]) / np.sqrt(1 - shared**2) for each in scores]
        values = follower.draw(self.coded, drawn[leader.name], *apart)
        for state in (each.state for each in pair if each.state and can_die_out(each)):
            values = np.where(drawn[state.name], values, drawn[own.name])  # real runs are in step already
        return values

    def _layers_drawn(
        self, chance: Scores, error: np.ndarray, whole_curves: bool, worlds: int = 0
    ) -> dict[str, np.ndarray]:
        drawn: dict[str, np.ndarray] = {}
        died: dict[str, np.ndarray] = {}
        luck = dict(zip(self.samplers, chance, strict=True))
        for (name, sampler), fault in zip(self.samplers.items(), error, strict=True):
            state = sampler.trained.state
            states = drawn[state.name] if state else np.ones((1, 1))
            drawn[name] = sampler.in_states(states, luck[name], fault, whole_curves)
            if state and can_die_out(sampler.trained):
                if state.name not in died:
                    died[state.name] = runs_that_died(state, self.coded, luck[state.name], worlds)
                real = _results(sampler.trained, died[state.name], whole_curves)
                drawn[name] = np.where(states[..., None] if real.ndim > 2 else states, drawn[name], real)
        return drawn


def _results(trained: TrainedOutput, rows: np.ndarray, whole_curves: bool) -> np.ndarray:
    """In the runs at these positions of the table. One that lacks this output gives way to the next that died out."""
    own = np.flatnonzero(died_out(trained))
    results = trained.filled[own].round() if trained.bands else trained.observed[own]
    results = results.max(axis=1) if trained.bands and not whole_curves else results
    return results[trained.rows[own].searchsorted(rows) % len(own)]


def sources_of(outputs: Sequence[TrainedOutput]) -> list[TrainedOutput]:
    return list({source.name: source for each in outputs for source in each.sources}.values())


def layers_of(outputs: Sequence[TrainedOutput]) -> list[TrainedOutput]:
    """What is drawn for some outputs: the states that they depend on, and then the learned outputs behind them."""
    sources = sources_of(outputs)
    return [*{each.state.name: each.state for each in sources if each.state}.values(), *sources]
