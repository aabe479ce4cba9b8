"""Observations as a table, which is how they are typed, uploaded and saved."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from superlearner.emulator import Emulator
from superlearner.errors import InputError
from superlearner.explore.calibration.observed import Observed
from superlearner.tables import as_runs, words_of
from superlearner.wording import listed, quoted

TESTED, SD = "tested", "sd"  # columns that give each row's own number of trials, or standard deviation


def observation_table(emulator: Emulator, frame: pd.DataFrame) -> pd.DataFrame:
    """A file's columns under the emulator's names: outputs, their axes and any known inputs. Others are left out."""
    axes = {name: emulator.curve(name)[1].axis for name in emulator.curve_outputs}
    outputs = [*axes, *emulator.numbers]
    extras = [f"{name} {word}" for name in outputs for word in (TESTED, SD)]
    wanted = [*emulator.inputs, *dict.fromkeys(axis.name for axis in axes.values()), *outputs, *extras, TESTED, SD]
    spellings = {words_of(text): name for name in wanted for text in (emulator.labels.get(name) or name, name)}
    frame = frame.rename(columns=lambda name: name if name in wanted else spellings.get(words_of(name), name))
    frame = _lengthened(frame.loc[:, ~frame.columns.duplicated()], emulator)
    if not (given := [name for name in outputs if name in frame]):
        raise InputError(f"The table has no column for any output. Head one with the name of {listed(outputs, 20)}.")
    strangers = [name for name in frame if name not in wanted]
    for name in (name for name in given if name in axes and axes[name].name not in frame):
        if len(strangers) != 1:
            raise InputError(f"{quoted(name)} is a curve. Add a column headed {quoted(axes[name].name)}, for its axis.")
        frame = frame.rename(columns={strangers[0]: axes[name].name})
    return frame[[name for name in dict.fromkeys(wanted) if name in frame]]


def observations_in(
    emulator: Emulator, table: pd.DataFrame, measured: Mapping[str, Mapping[str, Any]]
) -> dict[str, list[Observed]]:
    """`measured` gives the keywords of each output's Observed. Rows with the same known inputs are one experiment."""
    inputs, found = [name for name in emulator.inputs if name in table], {}
    for name, how in measured.items():
        rows = table[table[name].notna()] if name in table else table[:0]
        experiments = [each for _, each in rows.groupby(inputs, dropna=False, sort=False)] if inputs else [rows]
        if len(rows):
            found[name] = [_observed(emulator, name, each, how) for each in experiments]
    return found


def as_columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    """Plain values that can be saved, with None for a gap."""
    table = table.assign(**table.select_dtypes(["datetime", "datetimetz"]).astype("string"))
    return {str(name): column.astype(object).where(column.notna(), None).tolist() for name, column in table.items()}


def kept_observations(emulator: Emulator) -> dict[str, list[Observed]]:
    """Those of the Calibrate page, for the outputs that the emulator still has."""
    kept, outputs = emulator.observations, emulator.curves_and_numbers
    measured = {name: how for name, how in kept.get("measured", {}).items() if name in outputs}
    return observations_in(emulator, pd.DataFrame(kept.get("columns", {})), measured)


def _observed(emulator: Emulator, name: str, rows: pd.DataFrame, how: Mapping[str, Any]) -> Observed:
    known = {each: rows[each].iloc[0] for each in emulator.inputs if each in rows and pd.notna(rows[each].iloc[0])}
    how, at = dict(how), None
    for keyword, word in (("trials", TESTED), ("sd", SD)):
        if keyword in how and (column := own_column(rows, name, word)):
            how[keyword] = rows[column].to_numpy()
    if name in emulator.curve_outputs:
        axis = emulator.curve(name)[1].axis.name
        if axis not in rows or rows[axis].hasnans:
            raise InputError(f"A value of {quoted(name)} has no {quoted(axis)} beside it. Fill that in.")
        at = rows[axis].to_numpy()
    return Observed(rows[name].to_numpy(), at, known=known, **how)


def own_column(table: pd.DataFrame, output: str, word: str) -> str | None:
    return next((name for name in (f"{output} {word}", word) if name in table), None)


def _lengthened(frame: pd.DataFrame, emulator: Emulator) -> pd.DataFrame:
    """A row for each point, where curves are given as the runs were: with a column for each point."""
    runs = as_runs(frame, [name for name in emulator.curve_outputs if name not in frame])
    parts = [runs.frame.drop(columns=list(runs.curves))]
    for name in (name for name in runs.curves if name in emulator.curve_outputs):
        curves, known = runs.curves[name], parts[0].filter(emulator.inputs)
        rows = known.loc[known.index.repeat(len(curves.axis))]
        places = np.tile(curves.axis.index(), len(known))
        parts.append(rows.assign(**{emulator.curve(name)[1].axis.name: places, name: curves.values.ravel()}))
    return pd.concat(parts, ignore_index=True) if parts[1:] else frame
