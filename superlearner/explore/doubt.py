"""What an emulator says against its own curves: how far off they may be, and where runs would fail."""

from functools import partial

import numpy as np

from superlearner.emulator import Emulator, TrainedOutput, may_fail
from superlearner.explore.subject import Explored
from superlearner.predictors import plain_sweep

LEVEL = 0.9
BAND_RUNS, FAILING_TRACES = 8, 32
LIKELY = 0.5


def error_band(
    emulator: Emulator, trained: TrainedOutput, column: int, grid: np.ndarray, mean: np.ndarray
) -> np.ndarray:
    """Lower and upper bounds about an average curve, as wide as the mean's interval is along that input.

    The other inputs stay as they were run, so that the band shows the doubt that this input adds.
    """

    reaches = plain_sweep(
        partial(trained.mean_reach, level=LEVEL), emulator.neighbourhood.runs[:BAND_RUNS], column, grid
    )
    return np.array(trained.kind.interval(mean, reaches.mean(axis=0), "mean"))


def likely_to_fail(model: Explored, coded: np.ndarray) -> np.ndarray:
    """Nowhere, unless it is an emulator that has learned where runs fail."""
    if isinstance(model, Emulator) and model.knows_failures:
        return may_fail(model, coded, LIKELY)
    return np.zeros(len(coded), dtype=bool)


def failing_along(model: Explored, rows: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray:
    """Rows x grid: 1 where a run is likely to fail, with one input set to each value in turn."""
    if not (isinstance(model, Emulator) and model.knows_failures):
        return np.zeros((len(rows), len(grid)))
    return plain_sweep(lambda coded: likely_to_fail(model, coded), rows, column, grid)
