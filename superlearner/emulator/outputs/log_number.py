"""A positive output whose errors are in proportion to its size. It is fitted, blended and scored as its logarithm."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from superlearner.candidates import Choice, one_thread
from superlearner.emulator.outputs.number import Number, is_wide
from superlearner.ensemble.fits import Limits
from superlearner.errors import InputError
from superlearner.predictors import evenly_picked
from superlearner.wording import number, percent
lazy from superlearner.candidates.gp.process import Process

LARGEST_LOG = 250.0  # keeps the square of any prediction finite
SPREAD = 4.5  # between the quartiles. Values that are even from zero up have 3, though they too span decades
UPPER_HALF = 0.2  # the least share of the decades that the larger half of the values takes up
CHASM = 4  # decades with no run in them. One is enough if it is twice as wide as any other gap
TRIAL_ROWS, TRIAL = 150, Choice("gp_light", {"directions": 0, "effort": 0.4})


@dataclass(frozen=True)
class LogNumber(Number):
    lift: float = 1.0  # the mean of runs over their geometric mean, so that a prediction is still the mean
    top: float = LARGEST_LOG  # a logarithm well above the runs. Past it, predictions go on in a straight line
    log = True

    @classmethod
    def of(cls, name: str, observed: np.ndarray, limits: Limits | None) -> Self:
        if observed.min() <= 0:
            raise InputError(f"'{name}' goes down to {observed.min():g}, and a log scale needs values above zero.")
        return super().of(name, observed, limits or (0.0, None))

    def encode(self, values: pd.Series) -> np.ndarray:
        observed = super().encode(values)
        return np.where(observed > 0, observed, np.nan)

    def targets(self, observed: np.ndarray) -> list[tuple[np.ndarray, Limits]]:
        low, high = (math.log(end) if end and end > 0 else None for end in self.limits)
        return [(self.scaled(observed), (low, high))]

    def decode(self, predictions: list[np.ndarray]) -> np.ndarray:
        curved = predictions[0].clip(max=self.top)
        return np.clip(self.lift * self.unscaled(curved) * (1 + predictions[0] - curved), *self.limits)

    def calibrated(self, observed: np.ndarray, held_out: np.ndarray) -> Self:
        """Duan's smearing estimate, kept from resting on a few far misses."""
        residuals = self.scaled(observed) - self.centres(held_out)
        residuals -= residuals.mean()
        reach = 2 * np.quantile(np.abs(residuals), 0.9)
        lift, logs = max(1.0, float(np.exp(residuals.clip(-reach, reach)).mean())), self.scaled(observed)
        return replace(self, lift=lift, top=float(logs.max() + 1 + min(np.ptp(logs) / 3, 6)))

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return np.log(values)

    def unscaled(self, values: np.ndarray) -> np.ndarray:
        return np.exp(values.clip(-LARGEST_LOG, LARGEST_LOG))

    def centres(self, predicted: np.ndarray) -> np.ndarray:
        return np.log(predicted / self.lift)

    def interval(self, predicted: np.ndarray, reach: np.ndarray, of: str) -> tuple[np.ndarray, np.ndarray]:
        middle = self.centres(predicted) if of == "run" else self.scaled(predicted)
        lower, upper = (np.clip(self.unscaled(middle + sign * reach), *self.limits) for sign in (-1, 1))
        return np.minimum(lower, predicted), np.maximum(upper, predicted)

    def in_own_units(self, predicted: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """Three of these reach as far up as three on the log scale, so that nothing is ruled out too soon."""
        return predicted * (self.unscaled(3 * sd) - 1) / 3

    def error_text(self, rmse: float, unit: str) -> str:
        factor = math.exp(min(rmse, LARGEST_LOG))
        return f"{percent(factor - 1)} of the value" if factor < 1.5 else f"a factor of {number(factor, 2)}"


def has_proportional_errors(places: np.ndarray, setting_ids: np.ndarray, observed: np.ndarray) -> bool:
    """Whether a Gaussian process makes the runs likelier on a log scale than on a square-root or a linear one."""
    if not (is_wide(observed) and _fills_its_decades(np.log(observed))):
        return False
    order = np.lexsort([setting_ids, observed])  # so that the order of the rows has no effect
    rows = order[evenly_picked(len(order), TRIAL_ROWS)]
    X, logs = places[setting_ids[rows]], np.log(observed[rows]) - np.log(observed[rows]).mean()
    if not np.ptp(X, axis=0).any() or _has_a_chasm(X, logs):
        return False
    with one_thread():  # about a geometric mean of one, each of these has a Jacobian of one
        losses = [
            Process.fitted(TRIAL, X, y, warps_output=False).loss for y in (logs, 2 * np.exp(logs / 2), np.exp(logs))
        ]
    return bool(np.argmin(losses) == 0)


def _fills_its_decades(logs: np.ndarray) -> bool:
    """Not values that are even from zero up, nor ordinary ones with some that are zero but for rounding or a tail."""
    least, lower, middle, upper, most = np.quantile(logs, [0.02, 0.25, 0.5, 0.75, 0.98])
    return bool(upper - lower > np.log(SPREAD) and most - middle > UPPER_HALF * (most - least))


def _has_a_chasm(X: np.ndarray, logs: np.ndarray) -> bool:
    """Whether some runs lie decades below the rest, and no label explains it. Such are zeros in all but name."""
    labels = X[:, [len(np.unique(values)) == 2 for values in X.T]]
    labels = labels - labels.mean(axis=0)
    rest = np.sort(logs - labels @ np.linalg.lstsq(labels, logs)[0] if labels.size else logs)
    edge = len(rest) // 25  # these may be wild runs
    second, widest = np.sort(np.diff(rest[edge : len(rest) - edge]))[-2:] / np.log(10)
    return bool(widest > CHASM or widest > max(1, 2 * second))
