"""What happens at given settings: predictions with intervals, the curves through them, and warnings."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from superlearner.emulator import Covers, Curve, Emulator, Input, Ranges, TrainedOutput
from superlearner.errors import InputError
from superlearner.explore.doubt import likely_to_fail
from superlearner.explore.predictions import doubts, predict_settings, with_intervals
from superlearner.explore.sampling import grid_of

Setting = Mapping[str, Any]
SAMPLED_RUNS = 2000
NOTABLE_GUESS = 0.1  # of a curve's spread


@dataclass(frozen=True)
class Sweep:
    """One input's path through the current setting."""

    input: Input  # its range, stretched to take in the current value
    grid: np.ndarray  # coded
    code: float
    failing: np.ndarray  # at each point, whether a run is likely to fail


@dataclass(frozen=True)
class Response:
    output: str
    of: str  # what the interval covers: one new "run", or the "mean"
    predicted: float
    lower: float
    upper: float
    curves: list[np.ndarray]  # for each sweep: rows of predicted, lower and upper values
    log: bool  # whether it is drawn on a log scale

    @property
    def estimate(self) -> tuple[float, float, float]:
        return self.predicted, self.lower, self.upper


@dataclass(frozen=True)
class Profile:
    setting: dict[str, Any]
    level: float
    sweeps: list[Sweep]
    responses: list[Response]
    warnings: list[str]

    def to_frame(self) -> pd.DataFrame:
        rows = [
            (response.output, sweep.input.name, sweep.input.value(code), *values)
            for response in self.responses
            for sweep, curve in zip(self.sweeps, response.curves, strict=True)
            for code, values in zip(sweep.grid, curve.T, strict=True)
        ]
        return pd.DataFrame(rows, columns=["output", "input", "value", "predicted", "lower", "upper"])


@dataclass(frozen=True)
class Forecast:
    """A curve at one setting."""

    kind: Curve
    level: float
    of: str
    predicted: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        columns = {"output": self.kind.name, "predicted": self.predicted, "lower": self.lower, "upper": self.upper}
        return pd.DataFrame(columns, self.kind.axis.index()).reset_index(allow_duplicates=True)


def forecast(
    emulator: Emulator, setting: Setting, output: str, level: float = 0.9, of: Covers | None = None
) -> Forecast:
    """`setting` must be complete."""
    trained, kind = emulator.curve(output)
    curves = with_intervals(trained, coded_setting(emulator, setting), level, of)[:, 0]
    return Forecast(kind, level, kind.covers(of), *curves)


def warnings_at(emulator: Emulator, setting: Setting, ranges: Ranges | None) -> list[str]:
    coded = coded_setting(emulator, setting)
    found = [warning for warning, rows in doubts(emulator, coded, ranges).items() if rows[0]]
    for each in map(emulator.output, emulator.curve_outputs):
        if each.bands and each.bands.ends:
            guessed = each.bands.past_the_ends(emulator.space, coded).max() > NOTABLE_GUESS * np.nanstd(each.observed)
            text = (
                f"Runs near this setting stop early or start late, so part of {emulator.title(each.name)} is a guess."
            )
            found += [text] if guessed else []
    return found


def what_if(
    emulator: Emulator,
    setting: Setting | None = None,
    *,
    outputs: Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    ranges: Ranges | None = None,
    level: float = 0.9,
    of: Covers | None = None,
    points: int = 21,
) -> Profile:
    """Predict at one setting, and along each of `inputs` through it. Inputs left out take a typical value."""
    setting = complete_setting(emulator, setting, ranges)
    point = coded_setting(emulator, setting)
    space = emulator.space.restrict(ranges)
    columns = [space.index(name) for name in (emulator.inputs if inputs is None else inputs)]
    shown = [emulator.number(name) for name in (emulator.numbers if outputs is None else outputs)]
    sweeps = [_sweep(emulator, shown, space.inputs[column], point, points) for column in columns]
    sizes = [1, *(len(sweep.grid) for sweep in sweeps)]
    starts = np.cumsum(sizes)[:-1]
    coded = np.repeat(point, sum(sizes), axis=0)
    for column, sweep, start in zip(columns, sweeps, starts, strict=True):
        coded[start : start + len(sweep.grid), column] = sweep.grid

    failing = np.split(likely_to_fail(emulator, coded), starts)[1:]
    sweeps = [replace(sweep, failing=fails) for sweep, fails in zip(sweeps, failing, strict=True)]

    responses = []
    for trained in shown:
        at_point, *curves = np.split(with_intervals(trained, coded, level, of), starts, axis=1)
        predicted, lower, upper = at_point[:, 0].tolist()
        kind = trained.kind
        responses.append(Response(kind.name, kind.covers(of), predicted, lower, upper, curves, kind.log))
    return Profile(setting, level, sweeps, responses, warnings_at(emulator, setting, ranges))


def complete_setting(
    emulator: Emulator, setting: Setting | None = None, ranges: Ranges | None = None
) -> dict[str, Any]:
    """`setting` with a typical value, within the ranges, for each input that it leaves out."""
    space, known = emulator.space.restrict(ranges), emulator.neighbourhood
    typical = np.quantile(known.runs[:SAMPLED_RUNS], 0.5, axis=0, method="lower")
    if known.dependent and emulator.shows_runs:  # the medians together may be a combination that was never run
        typical = known.runs[known.nearest_runs(typical[None], 1)[1][0, 0]]
    values = {each.name: each.value(_tidy(each, code)) for each, code in zip(space, typical, strict=True)}
    return values | {name: space[name].value(space[name].code(value)) for name, value in (setting or {}).items()}


def compare_scenarios(
    emulator: Emulator,
    scenarios: Mapping[str, Setting] | None = None,
    *,
    ranges: Ranges | None = None,
    level: float = 0.9,
    of: Covers | None = None,
) -> pd.DataFrame:
    """A row for each named scenario (by default, those saved with the emulator), as in `predict_settings`."""
    scenarios = emulator.scenarios if scenarios is None else scenarios
    if not scenarios:
        raise InputError("There are no scenarios to compare. Pin or pass at least one.")
    settings = [complete_setting(emulator, setting) for setting in scenarios.values()]
    table = pd.DataFrame(settings, index=pd.Index(list(scenarios), name="scenario"))
    return predict_settings(emulator, table, outputs=emulator.numbers, ranges=ranges, level=level, of=of)


def nearest_runs(emulator: Emulator, setting: Setting, count: int = 5) -> pd.DataFrame:
    """The real runs closest to a setting, nearest first, indexed by their distance from it."""
    if not emulator.shows_runs:
        raise InputError("The runs of this emulator are not shown to visitors.")
    coded = coded_setting(emulator, complete_setting(emulator, setting))
    distances, nearest = emulator.neighbourhood.nearest_runs(coded, count)
    results = [name for name in emulator.outputs if name not in emulator.curve_outputs]
    runs = emulator.frame.iloc[emulator.neighbourhood.rows[nearest[0]]][[*results, *emulator.inputs]]
    return runs.set_axis(pd.Index(distances[0], name="distance"))


def slider_span(emulator: Emulator, narrow: Input, code: float) -> Input:
    """An input's range, stretched to take in its current value."""
    whole = emulator.space[narrow.name]
    span = whole.rounded() if narrow.fixed or narrow.levels or narrow == whole else narrow
    return span.spanning(min(span.low, code), max(span.high, code))


def _sweep(emulator: Emulator, shown: list[TrainedOutput], narrow: Input, point: np.ndarray, points: int) -> Sweep:
    column = emulator.space.index(narrow.name)
    code = point[0, column]
    span = slider_span(emulator, narrow, code)
    levels = [level for level in span.run_at if span.low <= level <= span.high]
    between = [] if span.kind == "whole" else np.add(levels[1:], levels[:-1]) / 2  # where the interval is widest
    grid = np.union1d(grid_of(span, points), [code, *levels, *between])
    settings = np.where(np.arange(point.shape[1]) == column, grid[:, None], point)
    grid = grid[np.all([each.has_value(settings) for each in shown], axis=0) | (grid == code)]
    return Sweep(span, grid, code, np.zeros(len(grid), dtype=bool))


def coded_setting(emulator: Emulator, setting: Setting) -> np.ndarray:
    """The one-row coded matrix of a setting that `complete_setting` has checked."""
    values = [(each, setting[each.name]) for each in emulator.space]
    return np.array([[each.levels.index(value) if each.levels else value for each, value in values]], dtype=float)


def _tidy(each: Input, code: float) -> float:
    """The allowed value nearest to `code`, without digits too fine to matter across the range."""
    if each.levels:
        return code if code in each.allowed else each.allowed[0]
    if not (each.run_at or each.fixed or code == 0):
        code = round(float(code), 1 - math.floor(math.log10(min(each.high - each.low, abs(code)))))
    return min(max(code, each.low), each.high)
