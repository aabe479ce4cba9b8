"""An output that is a number, perhaps within limits."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from superlearner.candidates import SQUARED_ERROR
from superlearner.emulator.outputs.base import Kind
from superlearner.emulator.space import Input
from superlearner.ensemble.fits import Limits
from superlearner.errors import InputError
from superlearner.wording import between

WIDE = 50  # the ratio of an output's large values to its small ones


@dataclass(frozen=True)
class Number(Kind):
    natural: bool = False  # whether the limits come from the runs, and not from the user
    loss = SQUARED_ERROR

    @classmethod
    def of(cls, name: str, observed: np.ndarray, limits: Limits | None) -> Self:
        if limits is None:
            return cls(name, natural_limits(observed), natural=True)
        if not np.array_equal(observed, np.clip(observed, *limits)):
            raise InputError(
                f"'{name}' runs from {observed.min():g} to {observed.max():g}, outside its limits "
                f"({between(*limits)}). Widen the limits, or filter those rows out."
            )
        return cls(name, limits)

    def encode(self, values: pd.Series) -> np.ndarray:
        return Input(self.name, "number", 0, 1).encode(values)

    def learned_from(self, observed: np.ndarray) -> Self:
        return replace(self, limits=natural_limits(observed)) if self.natural else self


def natural_limits(observed: np.ndarray) -> Limits:
    """Zero, one or a hundred, where runs sit on them, and zero for counts and for what spans decades.

    Never the observed extremes: a setting may beat every run.
    """
    if len(observed) == 0 or observed.min() < 0:
        return None, (0.0 if len(observed) and is_wide(-observed) else None)
    if observed.max() in (1, 100) and np.count_nonzero(observed == observed.max()) > 1:
        return 0.0, float(observed.max())
    stays_positive = observed.min() == 0 or np.all(observed % 1 == 0) or is_wide(observed)
    return (0.0 if stays_positive else None), None


def is_wide(observed: np.ndarray) -> bool:
    """Whether values are all positive and span decades, even without the very largest and smallest."""
    low, high = np.quantile(observed, 0.02, method="higher"), np.quantile(observed, 0.98, method="lower")
    return bool(observed.min() > 0 and high >= WIDE * low)
