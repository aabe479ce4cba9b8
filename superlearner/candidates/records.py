"""What describes a candidate, and what its factory is handed."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from superlearner.candidates.losses import SQUARED_ERROR, Loss
from superlearner.errors import InputError
from superlearner.predictors import Model

Value = int | float | str | tuple[int, ...]
MOST_LAYERS = 8


@dataclass(frozen=True)
class Shape:
    """The little that presets and cost estimates know about a table. `rows` counts distinct settings."""

    rows: int
    features: int
    loss: Loss = SQUARED_ERROR
    positive: bool = False
    on_levels: bool = False  # whether some input was run at a few values, and can be set between them
    is_curve: bool = False  # every candidate is then fitted to each of dozens of numbers


@dataclass(frozen=True)
class Task:
    """One fit's rows: X is scaled, y is standardised except under log loss, and the weights average one."""

    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    loss: Loss
    seed: int
    x_zero: np.ndarray  # where each input's own zero lies after scaling
    y_zero: float
    y_unit: float  # the size, in the output's own units, of one unit of y
    trials: float = 1.0  # the runs behind a weight of one, where y is the share of them that said yes

    @property
    def mean(self) -> float:
        return float(np.average(self.y, weights=self.weight))


@dataclass(frozen=True)
class Hyperparameter:
    """A hyperparameter that the user can edit. For layers, `low` and `high` bound each layer's width."""

    name: str
    label: str
    default: Value
    low: float | None = None
    high: float | None = None
    options: tuple[str, ...] = ()

    def checked(self, value: Any) -> Value:
        """The value in the default's type, or an InputError that says what is allowed."""
        if isinstance(self.default, str):
            if isinstance(value, str) and value in self.options:
                return value
            allowed = "one of " + ", ".join(self.options)
        elif isinstance(self.default, tuple):
            layers = value if isinstance(value, list | tuple) else ()
            if 1 <= len(layers) <= MOST_LAYERS and all(self._within(width, Integral) for width in layers):
                return tuple(int(width) for width in layers)
            allowed = f"1 to {MOST_LAYERS} whole numbers, each from {self.low:g} to {self.high:g}"
        else:
            whole = isinstance(self.default, int)
            if self._within(value, Integral if whole else Real):
                return int(value) if whole else float(value)
            allowed = f"a {'whole ' if whole else ''}number from {self.low:g} to {self.high:g}"
        raise InputError(f"The setting '{self.name}' ({self.label}) cannot be {value!r}. Give {allowed}.")

    def _within(self, value: Any, kind: type) -> bool:
        return not isinstance(value, bool) and isinstance(value, kind) and self.low <= value <= self.high  # type: ignore[operator]


@dataclass(frozen=True)
class Candidate:
    """One entry of the library. Tick boxes, the command line and the docs all read these records."""

    key: str
    label: str
    description: str
    factory: Callable[..., Model]  # (task, **settings)
    seconds: Callable[..., float]  # (rows, features, **settings): the rough cost of one fit
    hyperparameters: tuple[Hyperparameter, ...] = ()
    scaler: str = "standard"
    pools_replicates: bool = True
    most_rows: int | None = None  # past this it is fitted to a random subsample
    most_features: int | None = None  # past this it sees the columns most related to the output
    family: str = "Linear models"  # its heading on the Train page
    needs: str | None = None  # a library that may be missing or fail to load
