"""A first batch of runs from typed ranges, before there is any table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.stats import qmc

from superlearner.checks import require_whole
from superlearner.emulator import Input, Space
from superlearner.errors import InputError
from superlearner.explore.sampling import even_units
from superlearner.explore.subject import input_from_range

METHODS = {"latin": "Latin hypercube", "sobol": "Sobol sequence"}
MAX_RUNS = 100_000
MAX_INPUTS = 200
OPTIMISED_CELLS = 3000  # runs x inputs, up to which a hypercube's evenness is improved


def first_design(
    ranges: Mapping[str, Any],
    count: int,
    method: str = "latin",
    *,
    whole: Sequence[str] = (),
    log: Sequence[str] = (),
    outputs: Sequence[str] = (),
    seed: int = 0,
) -> pd.DataFrame:
    """`count` settings spread evenly over `ranges`, with a blank column for each of `outputs`.

    Each range is a (low, high) pair, one value, or a list of labels. Inputs named in `whole` take whole numbers, and
    those in `log` are spread evenly in their logarithm.
    """
    require_whole("count", count, 2, MAX_RUNS)
    if method not in METHODS:
        raise InputError(f"The design method is {method!r}. It must be 'latin' or 'sobol'.")
    if not isinstance(ranges, Mapping) or not 0 < len(ranges) <= MAX_INPUTS:
        raise InputError(f"A design needs from 1 to {MAX_INPUTS} inputs, each with a name and a range.")
    whole, outputs = ([each] if isinstance(each, str) else each for each in (whole, outputs))
    if both := [name for name in outputs if name in ranges]:
        raise InputError(f"'{both[0]}' is both an input and an output. Rename one.")
    space = Space(tuple(input_from_range(name, wanted) for name, wanted in ranges.items()))
    rounded = {name: _whole(space[name]) for name in whole}
    space = Space(tuple(rounded.get(each.name, each) for each in space)).restrict(log=log)
    unit = even_units(count, len(space), seed) if method == "sobol" else _hypercube(count, len(space), seed)
    return space.decode(space.from_unit(unit)).reindex(columns=[*space.names, *dict.fromkeys(outputs)])


def _whole(each: Input) -> Input:
    return each if each.levels else replace(each, kind="whole").restrict((each.low, each.high))


def _hypercube(count: int, inputs: int, seed: int) -> np.ndarray:
    improve = inputs > 1 and count * inputs <= OPTIMISED_CELLS
    return qmc.LatinHypercube(inputs, optimization="random-cd" if improve else None, rng=seed).random(count)
