"""What one input does to a whole curve, or to the chances of several labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from superlearner.emulator import Curve, Emulator, Input, Labels, Ranges, TrainedOutput
from superlearner.errors import InputError
from superlearner.explore.doubt import FAILING_TRACES, failing_along
from superlearner.explore.sampling import Others, background, grid_of, require_room
from superlearner.explore.subject import CURVE_POINTS, subject_of
from superlearner.explore.what_if import coded_setting, complete_setting


@dataclass(frozen=True)
class Fan:
    input: Input
    kind: Curve | Labels
    grid: np.ndarray  # coded
    values: np.ndarray  # a row for each value of the input; a column for each point of the curve, or for each label
    covered: Input  # the range that was run
    failing: np.ndarray  # at each value of the input, the share of the settings at which a run is likely to fail

    def to_frame(self) -> pd.DataFrame:
        columns = self.kind.axis.texts() if isinstance(self.kind, Curve) else list(self.kind.labels)
        leading = pd.DataFrame({"input": self.input.name, "value": self.input.decode(self.grid)})
        return pd.concat([leading, pd.DataFrame(self.values, columns=columns)], axis=1)


def fan(
    emulator: Emulator,
    input: str,
    output: str | None = None,
    points: int = 7,
    *,
    at: Mapping[str, Any] | None = None,
    traces: int = 64,
    ranges: Ranges | None = None,
    others: Others | None = None,
    seed: int = 0,
) -> Fan:
    """A curve, or the chances of several labels, at `points` values of one input.

    The other inputs are averaged over, as in `pdp_ice`. With `at` they are held at that setting instead, and those
    that it leaves out at typical values.
    """
    subject = subject_of(emulator, output, ranges, several=True)
    if not (isinstance(subject.model, TrainedOutput) and isinstance(subject.model.kind, Curve | Labels)):
        raise InputError(f"'{subject.output}' is one number. Use pdp_ice for it.")
    column = subject.space.index(input)
    swept = subject.space.inputs[column]
    grid = grid_of(swept, points)
    if at is None:
        subject.warn_if_dependent()
        require_room(traces, len(grid) * CURVE_POINTS)
        rows = background(subject, traces, others, seed)
    else:
        rows = coded_setting(emulator, complete_setting(emulator, at, ranges))
    values = subject.model.sweep(rows, column, grid).mean(axis=0)
    failing = failing_along(emulator, rows[:FAILING_TRACES], column, grid).mean(axis=0)
    return Fan(swept, subject.model.kind, grid, values, subject.whole_space.inputs[column].rounded(), failing)
