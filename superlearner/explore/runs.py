"""What the runs themselves show: a quantity against each input, and how an emulator's errors are spread."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
lazy from scipy.stats import binomtest

from superlearner.emulator import Emulator, Input, Labels, TrainedOutput, YesNo, describe_input, kind_of
from superlearner.errors import InputError

POINTS = 600
TREND_ROWS = 20_000
BINS = 10


@dataclass(frozen=True, eq=False)
class Scatter:
    inputs: dict[str, Input]  # the clearest trend first
    x: dict[str, np.ndarray]  # coded, for the sampled rows
    y: np.ndarray
    trends: dict[str, tuple[np.ndarray, np.ndarray]]  # the centres of bins, and the mean in each
    clear: list[str]  # the inputs whose trend is beyond chance
    rows: int
    row_numbers: np.ndarray  # of the sampled rows in the table, from 1
    yes_no: bool
    log: bool = False  # whether the quantity is drawn, and averaged, on a log scale
    labels: tuple[str, ...] = ()  # of an output that has several. `y` holds their positions

    def to_frame(self, y_name: str) -> pd.DataFrame:
        def values(name: str) -> list[object]:
            return [None if np.isnan(code) else self.inputs[name].value(code) for code in self.x[name]]

        y = np.array(self.labels)[self.y.astype(int)] if self.labels else self.y
        return pd.DataFrame({"row": self.row_numbers} | {name: values(name) for name in self.x} | {y_name: y})


def sample_rows(count: int, most: int) -> np.ndarray:
    return np.random.default_rng(0).choice(count, min(count, most), replace=False)


def output_scatter(frame: pd.DataFrame, inputs: list[str], output: str, log: bool = False) -> Scatter:
    kind, described = kind_of(output, frame[output], log=log), [describe_input(name, frame[name]) for name in inputs]
    if isinstance(kind, Labels):
        return replace(_scatter(frame, described, kind.encode(frame[output]), yes_no=False), labels=kind.labels)
    scatter = _scatter(frame, described, kind.scaled(kind.encode(frame[output])), isinstance(kind, YesNo))
    trends = {name: (centres, kind.unscaled(means)) for name, (centres, means) in scatter.trends.items()}
    return replace(scatter, y=kind.unscaled(scatter.y), trends=trends, log=kind.log)


def error_scatter(emulator: Emulator, output: str) -> Scatter:
    """The size of each run's out-of-fold error, against each input."""
    trained = emulator.output(output)
    errors = np.full(len(emulator.frame), np.nan)
    errors[trained.rows] = run_errors(trained)
    return _scatter(emulator.frame, list(emulator.space), errors, yes_no=False)


def run_errors(trained: TrainedOutput) -> np.ndarray:
    """The size of each run's out-of-fold error. A curve's is the root of the mean square over its points."""
    residuals = trained.kind.scaled(trained.observed) - trained.kind.centres(trained.held_out)
    return np.sqrt(np.nanmean(residuals.reshape(len(residuals), -1) ** 2, axis=1))


def confusion_table(emulator: Emulator, output: str) -> pd.DataFrame:
    """Counts of runs: a row for each label that came, and a column for each that was held likeliest out of fold."""
    trained = emulator.output(output)
    assert isinstance(trained.kind, Labels)
    counts = np.zeros((len(trained.kind.labels),) * 2, dtype=int)
    np.add.at(counts, (trained.observed.astype(int), trained.held_out.argmax(axis=1)), 1)
    return pd.DataFrame(counts, pd.Index(trained.kind.labels, name="observed"), list(trained.kind.labels))


def held_out_table(emulator: Emulator, output: str) -> pd.DataFrame:
    trained = emulator.output(output)
    columns = {"row": trained.rows + 1, "observed": trained.observed, "predicted": trained.held_out}
    return pd.DataFrame(columns | {"residual": trained.observed - trained.held_out})


def wild_table(emulator: Emulator, output: str) -> pd.DataFrame:
    """The wild runs, with their inputs if those may be seen."""
    wild, gist = emulator.output(output).wild, emulator.output(output).kind.gist
    assert wild
    table = pd.DataFrame({"Row": wild.rows + 1, "Observed": gist(wild.observed), "Predicted": gist(wild.predicted)})
    inputs = emulator.frame.iloc[wild.rows][emulator.inputs if emulator.shows_runs else []]
    return table.join(inputs.reset_index(drop=True).rename(columns=emulator.title), rsuffix=" (input)")


def calibration_table(emulator: Emulator, output: str) -> pd.DataFrame:
    """Runs binned by predicted probability, with the share in each bin that came true and its 95% Wilson interval."""
    runs = held_out_table(emulator, output)
    bins = runs.groupby(np.minimum(runs["predicted"] * BINS, BINS - 1).astype(int))
    table = bins.agg(predicted=("predicted", "mean"), observed=("observed", "mean"), runs=("row", "size"))
    tests = [binomtest(round(row.observed * row.runs), row.runs) for row in table.itertuples()]
    bounds = [test.proportion_ci(method="wilson") for test in tests]
    return table.assign(low=[each.low for each in bounds], high=[each.high for each in bounds]).reset_index(drop=True)


def _scatter(frame: pd.DataFrame, inputs: list[Input], values: np.ndarray, yes_no: bool) -> Scatter:
    present = np.flatnonzero(np.isfinite(values))
    if not len(present):
        raise InputError("No row has a value to plot. Choose another output, or widen the filter.")
    rows = present[sample_rows(len(present), TREND_ROWS)]
    y, x, trends, strength = values[rows], {}, {}, {}
    for each in inputs:
        codes = each.encode(frame[each.name].iloc[rows], strict=False)
        x[each.name] = codes[:POINTS]
        known = np.isfinite(codes)
        trends[each.name], strength[each.name] = _trend(each, codes[known], y[known])
    order = sorted(inputs, key=lambda each: -strength[each.name])
    clear = [each.name for each in order if strength[each.name] > max(4.0, 0.1 * strength[order[0].name])]
    numbers = frame.index.to_numpy()[rows[:POINTS]] + 1
    return Scatter({each.name: each for each in order}, x, y[:POINTS], trends, clear, len(present), numbers, yes_no)


def _trend(each: Input, x: np.ndarray, y: np.ndarray) -> tuple[tuple[np.ndarray, np.ndarray], float]:
    """Means in bins of equal count, and the F ratio of their differences."""
    if not len(x):
        return (x, y), 0.0
    edges = np.quantile(x, np.linspace(0, 1, max(2, min(BINS, len(x) // 15)) + 1)[1:-1])
    index = np.unique(x if each.levels or each.run_at else np.searchsorted(edges, x), return_inverse=True)[1]
    counts = np.bincount(index)
    means = np.bincount(index, y) / counts
    between = counts @ (means - y.mean()) ** 2 / max(len(counts) - 1, 1)
    within = np.sum((y - means[index]) ** 2) / max(len(y) - len(counts), 1)
    return (np.bincount(index, x) / counts, means), float(between / (within or 1e-12 * between or 1))
