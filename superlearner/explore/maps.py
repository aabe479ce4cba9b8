"""What two inputs do together."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from superlearner.checks import require_whole
from superlearner.emulator import Emulator, Input
from superlearner.errors import InputError
from superlearner.explore.doubt import FAILING_TRACES, failing_along
from superlearner.explore.sampling import Others, background, grid_of, pick, require_room, through_the_runs
from superlearner.explore.subject import AnyRanges, Explored, Rows, subject_of

MAX_SIDE = 200
RUN_MARKS = 400


@dataclass(frozen=True)
class EffectMap:
    across: Input
    up: Input
    output: str
    across_grid: np.ndarray  # coded
    up_grid: np.ndarray
    z: np.ndarray  # a row for each y, a column for each x; and for an output of several labels, a layer for each
    runs: np.ndarray  # the two inputs' codes in a sample of the runs that the ranges leave
    covered: tuple[Input, Input]  # their ranges as they were run
    fixed: dict[str, Any]
    failing: np.ndarray  # like z: the share of the other inputs' settings at which a run is likely to fail
    log: bool  # whether the output is drawn on a log scale
    layers: tuple[str, ...] = ()  # the names of the labels' chances

    def within_runs(self) -> EffectMap:
        """Without the part that lies beyond the runs, unless that is all of it."""
        across, up = self.covered[0].contains(self.across_grid), self.covered[1].contains(self.up_grid)
        z, failing = self.z[up][:, across], self.failing[up][:, across]
        inner = replace(self, across_grid=self.across_grid[across], up_grid=self.up_grid[up], z=z, failing=failing)
        return inner if inner.z.size else self

    @property
    def x(self) -> np.ndarray:
        return self.across.decode(self.across_grid)

    @property
    def y(self) -> np.ndarray:
        return self.up.decode(self.up_grid)

    def to_frame(self) -> pd.DataFrame:
        x, y = np.meshgrid(self.x, self.y)
        values = dict(zip(self.layers or [self.output], self.z.reshape(x.size, -1).T, strict=True))
        return pd.DataFrame(self.fixed | {self.across.name: x.ravel(), self.up.name: y.ravel()} | values)


def effect_map(
    model: Explored,
    x: str | int,
    y: str | int,
    output: Hashable | None = None,
    *,
    fixed: Mapping[str, Any] | None = None,
    traces: int = 64,
    points: int = 25,
    ranges: AnyRanges | None = None,
    log: Sequence[str] | None = None,
    data: Rows | None = None,
    others: Others | None = None,
    seed: int = 0,
) -> EffectMap:
    """The output over a grid of two inputs. Those in `fixed` are held, and the rest averaged as in `pdp_ice`.

    `log`, if given, names exactly the inputs that are on a log scale. The result's `z` has a row for each `y`.
    """
    require_whole("points", points, 2, MAX_SIDE)
    layers: tuple[str, ...] = ()
    if isinstance(model, Emulator):
        layers = tuple(model.output(None if output is None else str(output)).by_label)
    subject = subject_of(model, output, ranges, data, log, several=bool(layers))
    subject.warn_if_dependent()
    space = subject.space
    first, second = space.index(str(x)), space.index(str(y))
    if first == second:
        raise InputError(f"A map needs two different inputs, but both are '{x}'. Choose another.")
    held = {space.index(str(name)): space[str(name)].code(value) for name, value in (fixed or {}).items()}
    averaged = set(range(len(space))) - {first, second, *held}
    require_room(traces, points * max(points, len(space)))
    rows = background(subject, traces, others, seed) if averaged else np.zeros((1, len(space)))
    rows[:, list(held)] = list(held.values())

    across, up = space.inputs[first], space.inputs[second]
    across_grid, up_grid = (
        through_the_runs(grid_of(each, points), each, subject.whole_space[each.name]) for each in (across, up)
    )

    def averaged_over(rows: np.ndarray, sweep: Callable[[np.ndarray, int, np.ndarray], np.ndarray]) -> np.ndarray:
        stacked = np.tile(rows, (len(up_grid), 1))
        stacked[:, second] = np.repeat(up_grid, len(rows))
        swept = sweep(stacked, first, across_grid)
        return swept.reshape(len(up_grid), len(rows), *swept.shape[1:]).mean(axis=1)

    z, failing = (
        averaged_over(rows, subject.model.sweep),
        averaged_over(rows[:FAILING_TRACES], partial(failing_along, model)),
    )
    runs = subject.runs[pick(subject.inside(subject.runs), RUN_MARKS, seed)][:, [first, second]]
    covered = subject.whole_space.inputs[first].rounded(), subject.whole_space.inputs[second].rounded()
    marks = np.unique(runs, axis=0)
    drawn = across, up, subject.output, across_grid, up_grid, z
    return EffectMap(*drawn, marks, covered, dict(fixed or {}), failing, subject.log, layers)
