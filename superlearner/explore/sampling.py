"""Where an effect is evaluated: the grid along one input, and the settings of the others."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd
lazy from scipy.stats import qmc

from superlearner.checks import require_whole
from superlearner.emulator import Input
from superlearner.errors import InputError
from superlearner.explore.subject import Subject

MAX_POINTS = 1000
STOPS = 100  # of a slider
MAX_TRACES = 100_000
MAX_CELLS = 25_000_000  # of a table of curves, or of their settings: 200 MB
Others = Literal["even", "rows"]  # where the inputs that are not swept come from


def grid_of(
    swept: Input, points: int = 50, step: float | None = None, values: Sequence[Any] | None = None
) -> np.ndarray:
    """Rising codes within the input's range: `values` if listed, else every `step`, else `points` of them."""
    if values is not None:
        grid = swept.encode(pd.Series(list(values)))
    elif swept.levels:
        grid = np.array(swept.allowed, dtype=float)
    elif step is not None:
        grid = _stepped(swept, step)
    else:
        require_whole("points", points, 2, MAX_POINTS)
        grid = (np.geomspace if swept.log else np.linspace)(swept.low, swept.high, points).clip(swept.low, swept.high)
    if swept.kind == "whole":
        grid = np.round(grid)
    grid = np.unique(grid[swept.contains(grid)])
    if not len(grid):
        raise InputError(f"None of the listed values lies in the range of '{swept.name}'. List others, or widen it.")
    if len(grid) > MAX_POINTS:
        raise InputError(f"The grid of '{swept.name}' has {len(grid):,} values. List at most {MAX_POINTS:,}.")
    return grid


def through_the_runs(grid: np.ndarray, swept: Input, run: Input) -> np.ndarray:
    """An even grid that reaches past the runs, moved so that it has their ends, and half its points between them."""
    low, high = run.overlap(swept)
    if swept.levels or len(grid) < 6 or low >= high or not run.is_passed_by(swept):
        return grid
    sides = [side for side in ((swept.low, low), (swept.high, high)) if side[0] != side[1]]
    outside = min(int(np.sum(~run.contains(grid))), len(grid) // 2) // len(sides) or 1
    spaced = np.geomspace if swept.log else np.linspace
    inner = (np.geomspace if run.log else spaced)(low, high, len(grid) - outside * len(sides))
    moved = np.concatenate([inner, *(spaced(*side, outside, endpoint=False) for side in sides)])
    return np.unique(moved.round() if swept.kind == "whole" else moved)


def _stepped(swept: Input, step: float) -> np.ndarray:
    span = swept.high - swept.low
    if not (0 < step < math.inf and span / step < MAX_POINTS):
        raise InputError(f"A step of {step:g} does not suit '{swept.name}'. Use more than {span / MAX_POINTS:.3g}.")
    hair = 1e-9  # of a step: a last point that misses the end only by rounding is the end
    grid = swept.low + step * np.arange(int(span / step + hair) + 1)
    return np.where(swept.high - grid < hair * min(step, span), swept.high, grid)


def slider_stops(each: Input) -> np.ndarray:
    """The codes that a slider stops at: every level, or up to about STOPS round numbers and the range's ends."""
    if each.levels or each.fixed:
        return np.arange(len(each.levels), dtype=float) if each.levels else np.array([each.low])
    if each.log:
        # Over less than two decades, so many stops would fall together that the rest would be unevenly spread.
        decades = math.log10(each.high / each.low)
        digits = 2 if decades >= 2 else max(3, 3 - math.floor(math.log10(decades)))
        stops = [float(f"{stop:.{digits}g}") for stop in np.geomspace(each.low, each.high, STOPS)]
    else:
        rough = (each.high - each.low) / STOPS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * (1 - 1e-9))
        multiples = range(math.ceil(each.low / step + 0.25), math.floor(each.high / step - 0.25) + 1)
        stops = [float(f"{step * multiple:.14g}") for multiple in multiples]
    inner = np.round(stops) if each.kind == "whole" else np.array(stops)
    return np.unique([each.low, *inner.clip(each.low, each.high), each.high])


@lru_cache(maxsize=16)
def even_units(count: int, columns: int, seed: int) -> np.ndarray:
    """The start of a scrambled Sobol sequence, so that asking for more points keeps the earlier ones."""
    units = qmc.Sobol(columns, rng=seed).random_base2((int(count) - 1).bit_length())[:count]
    units.flags.writeable = False
    return units


def pick(kept: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Positions of up to `count` kept rows. A row that was picked stays picked when others are no longer kept."""
    if kept.sum() <= count:
        return np.flatnonzero(kept)
    order = _shuffled(len(kept), seed)
    return order[kept[order]][:count]


@lru_cache(maxsize=2)
def _shuffled(count: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(count)


def runs_in_ranges(subject: Subject, count: int, seed: int) -> np.ndarray:
    if not len(subject.runs):
        raise InputError("There are no rows to take the inputs from. Give them as `data`.")
    rows = subject.runs[pick(subject.inside(subject.runs), count, seed)]
    if not len(rows):
        raise InputError("The ranges leave none of the table's rows. Widen them, or draw the other inputs evenly.")
    return rows


def require_room(traces: int, numbers: int) -> None:
    """For that many `numbers` a trace."""
    require_whole("traces", traces, 1, MAX_TRACES)
    if traces * numbers > MAX_CELLS:
        raise InputError(
            f"{traces:,} traces of this size need {traces * numbers:,} numbers, and the limit is {MAX_CELLS:,}. "
            f"Ask for at most {MAX_CELLS // numbers:,} traces, or for fewer points."
        )


def background(subject: Subject, traces: int, others: str | None, seed: int) -> np.ndarray:
    """A coded setting for each trace, drawn evenly from the ranges or taken from the rows that they leave."""
    if others not in (None, "even", "rows"):
        raise InputError(f"`others` is {others!r}. It must be 'even' or 'rows'.")
    if others == "rows" or (others is None and subject.from_rows):
        return runs_in_ranges(subject, traces, seed)
    return subject.space.from_unit(even_units(traces, len(subject.space), seed))
