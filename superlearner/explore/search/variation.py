"""How a chosen setting varies in practice: parts within a tolerance, and inputs that are beyond control."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from superlearner.checks import require_finite
from superlearner.emulator import Emulator, Space, TrainedOutput
from superlearner.errors import InputError
from superlearner.explore.risk.inputs import Uncertain, drawn_settings, uncertain_space
from superlearner.explore.risk.limits import Requirements
from superlearner.explore.risk.outlook import Chance, Outlook
from superlearner.explore.sampling import even_units

POINTS = 16  # around each setting that is tried, or more if many inputs vary


@dataclass(frozen=True, eq=False)
class Variation:
    emulator: Emulator
    space: Space  # with a distribution for each input that is beyond control
    free: list[int]  # the columns of those
    tolerances: dict[int, float]  # standard deviations, by column

    @classmethod
    def of(
        cls, emulator: Emulator, space: Space, tolerances: Mapping[str, float], uncertain: Uncertain | None
    ) -> Variation:
        if not isinstance(tolerances, Mapping):
            raise InputError("Name the input in `tolerances`, as in tolerances={'width': 0.05}.")
        drawn = uncertain_space(space, uncertain)
        free = [space.index(name) for name in space.names if uncertain is not None and name in uncertain]
        for name, size in tolerances.items():
            if space[name].levels or space.index(name) in free:
                raise InputError(f"'{name}' holds labels, or is beyond control, so it can have no tolerance.")
            if require_finite(f"The tolerance of '{name}'", size) < 0:
                raise InputError(f"The tolerance of '{name}' is {size:g}. Give a standard deviation of 0 or more.")
        return cls(emulator, drawn, free, {space.index(name): float(size) for name, size in tolerances.items()})

    @property
    def chosen(self) -> Space:
        """What is left to choose. An input that is beyond control stands at its middle."""
        inputs = list(self.space)
        for column in self.free:
            each = self.emulator.space.inputs[column]
            middle = np.quantile(inputs[column].from_unit(np.linspace(0, 1, 101)), 0.5, method="lower")
            inputs[column] = each.restrict([each.value(middle)])
        return Space(tuple(inputs))

    def moments(self, trained: TrainedOutput, coded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of runs that are aimed at each setting."""
        offsets, settings = self._pattern
        around = np.where(np.isnan(settings), coded[:, None] + offsets, settings)
        values = trained.predict(around.reshape(-1, coded.shape[1])).reshape(len(coded), -1)
        means, variances = values.mean(axis=1), values.var(axis=1)
        if trained.chance_share:
            variances += trained.chance_share * trained.error_sd(coded, "run", means) ** 2
        return means, np.sqrt(variances)

    def holding(self, setting: np.ndarray, require: Requirements, level: float, seed: int) -> Chance:
        """The chance that a run which is aimed at one coded setting meets the limits."""
        return self.outlook(setting, list(require), seed).chance(require, level)

    def outlook(self, setting: np.ndarray, names: list[str], seed: int) -> Outlook:
        """Runs that are aimed at one coded setting."""
        given: dict[str, object] = {}
        for column, (each, code) in enumerate(zip(self.emulator.space, setting, strict=True)):
            if column in self.tolerances:
                given[each.name] = {"about": code, "sd": self.tolerances[column]}
            elif column not in self.free:
                given[each.name] = [each.value(code)]
        own = uncertain_space(self.emulator.space, given)
        inputs = tuple((self.space if column in self.free else own).inputs[column] for column in range(len(own)))
        return Outlook.of(self.emulator, names, replace(own, inputs=inputs), seed, draws=4096)

    @cached_property
    def _pattern(self) -> tuple[np.ndarray, np.ndarray]:
        """The offsets of a few points, and their values of the inputs beyond control, with NaN for the others.

        Their normal scores have exactly no mean, no correlation and unit variance, so a straight effect is exact.
        """
        columns = [*self.free, *self.tolerances]
        half = ndtri(even_units(max(POINTS // 2, 2 * len(columns)), len(columns) or 1, 0))
        half = np.linalg.qr(half)[0] * np.sqrt(len(half))
        scores = np.zeros((2 * len(half) if columns else 1, len(self.space)))
        scores[:, columns] = np.vstack([half, -half]) if columns else 0
        sizes = np.array([self.tolerances.get(column, 0.0) for column in range(len(self.space))])
        is_free = np.isin(range(len(self.space)), self.free)
        return scores * sizes, np.where(is_free, drawn_settings(self.space, ndtr(scores)), np.nan)
