"""The candidates for the distribution of a run. Each is a mixture network on some scale."""

from dataclasses import dataclass, replace

import numpy as np

from superlearner.candidates.fitters.mixtures import fit_mixture
from superlearner.predictors import from_scale, require, require_shape, to_scale
from superlearner.predictors.mixture import Mixture


@dataclass(frozen=True)
class Density:
    label: str
    scale: str  # "plain", "root" or "log"
    humps: int
    penalty: float
    around: bool = False  # whether it is of the difference from the emulator's prediction
    guided: bool = True  # whether that prediction is one of its inputs
    steps: int = 60


ONE_HUMP = Density("One hump", "plain", 1, 5.0, around=True)
TWO_HUMPS = Density("Two humps", "plain", 2, 5.0)
LOG_NORMAL = Density("Log-normal", "log", 1, 2.0, guided=False)
DENSITIES = (
    ONE_HUMP,
    TWO_HUMPS,
    Density("Two humps, from the inputs alone", "plain", 2, 2.0, guided=False),
    Density("Two humps around the mean", "plain", 2, 12.0, around=True),
    Density("Two humps of roots", "root", 2, 12.0, around=True),
    Density("Three humps of roots", "root", 3, 5.0, around=True),
    LOG_NORMAL,
)
WITHIN_A_STATE = (
    ONE_HUMP,
    Density("One hump of roots", "root", 1, 2.0, around=True),
    Density("One free hump", "plain", 1, 2.0, guided=False, steps=120),
    Density("Two free humps", "plain", 2, 2.0, steps=120),
)
FOR_FEW_RUNS = (Density("One hump", "plain", 1, 20.0, guided=False), replace(LOG_NORMAL, penalty=20.0))


@dataclass(frozen=True, eq=False)
class Cases:
    """Runs to learn a distribution from, on the scale on which their errors are measured."""

    features: np.ndarray
    centres: np.ndarray  # their predictions, out of fold
    y: np.ndarray
    censored: np.ndarray  # -1 for a run on the lower limit, 1 on the upper, and else 0
    fold: np.ndarray

    def subset(self, kept: np.ndarray) -> Cases:
        return Cases(*(each[kept] for each in vars(self).values()))


@dataclass(frozen=True, eq=False)
class FittedDensity:
    density: Density
    offset: float  # is added before a logarithm is taken
    centre: np.ndarray  # of its inputs, and last of what it learns
    spread: np.ndarray
    mixtures: tuple[Mixture, ...] = ()  # one from each fold. The median of their quantiles is used
    weight: float = 1.0

    @classmethod
    def of(cls, density: Density, cases: Cases, folds: int) -> FittedDensity:
        bare = cls(density, 0.0 if cases.y.min() > 0 else 0.1 * float(cases.y.mean()), np.empty(0), np.empty(0))
        learned = bare._scaled(cases.y) - density.around * bare._scaled(cases.centres)
        table = np.column_stack([bare._inputs(cases.features, cases.centres), learned])
        centre, spread = table.mean(axis=0), np.where(np.ptp(table, axis=0) > 0, table.std(axis=0), 1)
        table, mixtures = (table - centre) / spread, []
        for k in range(folds):
            rows, censored = table[cases.fold != k], cases.censored[cases.fold != k]
            X, y = rows[:, :-1], rows[:, -1]
            mixtures.append(fit_mixture(X, y, censored, density.humps, density.penalty, density.steps, k))
        return replace(bare, centre=centre, spread=spread, mixtures=tuple(mixtures))

    def quantiles(self, features: np.ndarray, centres: np.ndarray) -> np.ndarray:
        X = ((self._inputs(features, centres) - self.centre[:-1]) / self.spread[:-1]).clip(-6, 6)
        found = np.sort(np.stack([each.quantiles(X) for each in self.mixtures]), axis=0)
        middle = (found[len(found) // 2] + found[(len(found) - 1) // 2]) / 2
        values = self.centre[-1] + self.spread[-1] * middle + self.density.around * self._scaled(centres)[:, None]
        return from_scale(values, self.density.scale, self.offset)

    def check(self, features: int) -> None:
        require(bool(self.mixtures), "a distribution is empty")
        for array in (self.centre, self.spread):
            require_shape(array, features + self.density.guided + 1)
        for mixture in self.mixtures:
            mixture.check(len(self.centre) - 1)

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return to_scale(values, self.density.scale, self.offset)

    def _inputs(self, features: np.ndarray, centres: np.ndarray) -> np.ndarray:
        return np.column_stack([features, self._scaled(centres)]) if self.density.guided else features
