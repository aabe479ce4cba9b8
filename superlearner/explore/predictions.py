"""Predictions for a table of settings, with intervals and warnings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from superlearner.emulator import Covers, Emulator, Ranges, TrainedOutput, may_fail
from superlearner.errors import InputError
from superlearner.tables import Table
from superlearner.wording import joined

WARNING = "emulator warning"


def predict_settings(
    emulator: Emulator,
    table: pd.DataFrame | Table,
    *,
    outputs: Sequence[str] | None = None,
    ranges: Ranges | None = None,
    level: float = 0.9,
    of: Covers | None = None,
) -> pd.DataFrame:
    """`table` with each output's prediction and interval added, and a warning for settings not to be trusted."""
    table = table.frame if isinstance(table, Table) else table
    if table.empty:
        raise InputError("The table of settings has no rows. Add a row for each setting to predict.")
    coded = emulator.space.encode(table)
    complete = ~np.isnan(coded).any(axis=1)
    added: dict[str, Any] = {}
    for trained in map(emulator.output, [*emulator.numbers, *emulator.curve_outputs] if outputs is None else outputs):
        found = with_intervals(trained, coded[complete], level, of)
        values = np.full((3, len(table), *found.shape[2:]), np.nan)
        values[:, complete] = found
        predicted, lower, upper = (trained.kind.columns(each, table) for each in values)
        for name in predicted:
            added |= dict(zip(prediction_columns(name), (predicted[name], lower[name], upper[name]), strict=True))
    warnings = np.where(complete, "", "An input is missing.").astype(object)
    for warning, rows in doubts(emulator, coded[complete], ranges).items():
        warnings[np.flatnonzero(complete)[rows]] += warning + " "
    added[WARNING] = [warning.strip() for warning in warnings]
    return pd.concat([table.drop(columns=list(added), errors="ignore"), pd.DataFrame(added, table.index)], axis=1)


def prediction_columns(output: str) -> list[str]:
    return [f"{output} predicted", f"{output} lower", f"{output} upper"]


def with_intervals(trained: TrainedOutput, coded: np.ndarray, level: float, of: str | None) -> np.ndarray:
    """Rows of predicted, lower and upper values."""
    predicted = trained.predict(coded)
    return np.array([predicted, *trained.interval(coded, level, of, predicted)])


def doubts(emulator: Emulator, coded: np.ndarray, ranges: Ranges | None) -> dict[str, np.ndarray]:
    """Each warning, and the rows that it applies to."""
    found, outside = {}, outside_the_runs(emulator, coded)
    for whole, narrow, codes in zip(emulator.space, emulator.space.restrict(ranges), coded.T, strict=True):
        was_run, title = ~outside[whole.name], emulator.title(whole.name)
        found[f"'{title}' is outside the range that was run."] = ~was_run
        if narrow != whole:
            found[f"'{title}' is outside the range that you set."] = was_run & ~narrow.contains(codes)
    pairs = [(each, codes) for each, codes in zip(emulator.space, coded.T, strict=True) if len(each.run_at) == 2]
    if pairs:
        between = np.stack([(each.low < codes) & (codes < each.high) for each, codes in pairs]).max(axis=0)
        found["The setting lies between the only two values at which an input was run."] = between
    found["The setting is far from every run."] = emulator.neighbourhood.is_far(coded)
    failing = "A run at this setting may fail." if emulator.knows_failures else "Runs near this setting failed."
    found[failing] = may_fail(emulator, coded)
    return found


def outside_the_runs(emulator: Emulator, coded: np.ndarray) -> dict[str, np.ndarray]:
    """By input, the rows at which it lies outside the range that was run."""
    found = {}
    for each, codes in zip(emulator.space, coded.T, strict=True):
        # Just past the last run, an input that does nothing will still do nothing.
        slight = (np.abs(each.position(codes) - 0.5) < 0.75) & (each.name in emulator.idle_inputs)
        found[each.name] = ~(each.rounded().contains(codes) | slight)
    return found


def beyond_the_runs(emulator: Emulator, ranges: Ranges | None) -> str:
    """A warning, if any range reaches past what was run."""
    pairs = zip(emulator.space, emulator.space.restrict(ranges), strict=True)
    beyond = [run.name for run, each in pairs if run.is_passed_by(each)]
    if not beyond:
        return ""
    return (
        f"The runs do not cover the values chosen for {joined(map(emulator.title, beyond))}. Results there are guesses."
    )


def cut_to_the_runs(emulator: Emulator, ranges: Ranges) -> Ranges:
    """Each range without its part beyond the runs, unless that is all of it."""
    cut = dict(ranges)
    for run, each in zip(emulator.space, emulator.space.restrict(ranges), strict=True):
        low, high = run.overlap(each)
        if low < high and run.is_passed_by(each):
            cut[run.name] = run.value(low), run.value(high)
    return cut
