"""Limits on outputs, and how far a run is from keeping them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from superlearner.checks import require_finite
from superlearner.emulator import Emulator
from superlearner.errors import InputError

Requirements = Mapping[str, tuple[float | None, float | None]]


def closed_ends(emulator: Emulator, name: str, bounds: Any) -> list[tuple[int, float]]:
    """Each end that is not open, after its side: 1 where values must be above it, and -1 where below."""
    if name in emulator.inputs:
        raise InputError(f"'{name}' is an input, and limits are for outputs. Give it in `ranges` instead.")
    if not isinstance(bounds, tuple | list) or len(bounds) != 2 or all(end is None for end in bounds):
        raise InputError(f"The limit on '{name}' needs a lower end, an upper end or both, as in (0.9, None).")
    sides = [(side, end) for side, end in zip((1, -1), bounds, strict=True) if end not in (None, -side * math.inf)]
    ends = [(side, require_finite(f"The limit on '{name}'", end)) for side, end in sides]
    if len(ends) == 2 and ends[0][1] >= ends[1][1]:
        raise InputError(f"The limits on '{name}' leave no room. Put the lower end below the upper one.")
    return ends


def room(emulator: Emulator, limits: Requirements, values: Mapping[str, np.ndarray], every: bool = True) -> np.ndarray:
    """0 or more where `every` limit is kept, or else any. It is in units of each output's spread over the runs."""
    rooms = []
    for name, bounds in limits.items():
        unit, own = float(np.nanstd(emulator.output(name).observed)) or 1.0, np.full(values[name].shape, np.inf)
        for side, end in closed_ends(emulator, name, bounds):
            own = np.minimum(own, side * (values[name] - end) / unit)
        rooms.append(np.where(np.isnan(own), -np.inf, own))  # a formula may have no value in a run
    return (np.min if every else np.max)(np.broadcast_arrays(*rooms), axis=0)
