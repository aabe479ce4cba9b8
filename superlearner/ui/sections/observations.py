"""Typing or uploading what was observed, and saying how it was measured."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from superlearner.emulator import Emulator, YesNo
from superlearner.errors import InputError
from superlearner.explore.calibration.observed import ESTIMATE, FEWEST_TO_ESTIMATE, MOST_POINTS
from superlearner.explore.calibration.tables import SD, TESTED, as_columns, observation_table, own_column
from superlearner.ui import session, upload
from superlearner.ui.session import kept, kept_grid
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import column_titles, input_errors
from superlearner.wording import listed
from superlearner.workspace import SITE

LAWS = {"sd": "Give or take", "relative": "Within a percentage", "counts": "A count", "trials": "Positives of so many"}
OBSERVED_AS = {"run": "One run or outcome", "mean": "An average over many"}
SIZES = {
    "sd": ("Uncertainty", "One standard deviation of the error. For a 95% interval, a quarter of its width."),
    "relative": ("Per cent", "One standard deviation, as a share of the value: two errors in three are smaller."),
    "trials": ("Number tested", f"A column headed '{TESTED}' in the file can give each row its own."),
}


def observation_controls(emulator: Emulator, wide: DeltaGenerator) -> None:
    """They write to the view's observations. A table of them goes in the `wide` place."""
    offered, kept_now = emulator.curves_and_numbers, _observations()
    if "measured" not in kept_now:
        _choose(emulator, offered[:1])
    names = [name for name in kept_now["measured"] if name in offered]
    tie = kept("observed", names, partial(_choose, emulator))
    st.multiselect("Observed outputs", offered, format_func=column_titles(emulator), **tie)
    table = _table(emulator, names)
    is_one_row = len(table) == 1 and list(table) == names
    for name in names:
        if len(names) > 1:
            st.caption(markdown_safe(emulator.title(name)))
        if is_one_row:
            tie = kept(f"seen-{name}", as_columns(table)[name][0], partial(_set_value, name))
            st.number_input("Observed", value=None, format="%.10g", placeholder="your value", **tie)
        _measured_as(emulator, name, table)
    if any(emulator.output(name).chance_share for name in names):
        meaning = "The simulator is noisy. Its scatter counts as error for one run, but not for an average."
        tie = option("of", "run")
        st.radio("What was observed", list(OBSERVED_AS), format_func=OBSERVED_AS.get, help=meaning, **tie)
    meaning = "Each gets a column. Rows with the same values are one experiment, and all share the other inputs."
    tie = kept("known-inputs", known_inputs(emulator), partial(_know, emulator))
    look: dict[str, Any] = {"format_func": column_titles(emulator), "help": meaning, "placeholder": "No inputs"}
    st.multiselect("Known in each experiment", emulator.inputs, **look, **tie)
    if not SITE.view_only:
        with input_errors():
            _from_a_file(emulator)
    if not is_one_row and names:
        with wide, st.expander("The observations: type, or paste from a spreadsheet", not session.tab().view.posterior):
            kept_grid("observations", table, _store, num_rows="dynamic", height=215, column_config=_headings(emulator))


def option(name: str, usual: Any) -> dict[str, Any]:
    """Keywords for a control whose value is saved with the observations."""
    value = _observations().get(name, usual)
    return kept(f"calibration-{name}", value, lambda value: _observations().update({name: value}))


def known_inputs(emulator: Emulator) -> list[str]:
    return [name for name in emulator.inputs if name in _observations().get("columns", {})]


def _observations() -> dict[str, Any]:
    return session.tab().view.observations


def _table(emulator: Emulator, names: list[str]) -> pd.DataFrame:
    """With a column for each thing that must be given, and at least one row."""
    stored = pd.DataFrame(_observations().get("columns", {}))
    axes = [emulator.curve(name)[1].axis for name in names if name in emulator.curve_outputs]
    extras = filter(None, (own_column(stored, name, word) for name in names for word in (SD, TESTED)))
    columns = dict.fromkeys([*known_inputs(emulator), *(axis.name for axis in axes), *names, *extras])
    table = stored.reindex(columns=list(columns))
    is_a_list = axes or known_inputs(emulator)  # whose blank rows are about to be filled in
    table = table.reindex(range(max(1, len(stored) if is_a_list else (table.last_valid_index() or 0) + 1)))
    texts = [axis.name for axis in axes if axis.origin] + [each.name for each in emulator.space if each.levels]
    numbers = {name: pd.to_numeric(column, errors="coerce").astype(float) for name, column in table.items()}
    return pd.DataFrame({name: table[name].astype("string") if name in texts else numbers[name] for name in table})


def _headings(emulator: Emulator) -> dict[str, Any]:
    labelled = (each for each in emulator.space if each.levels)
    return {each.name: st.column_config.SelectboxColumn(options=list(map(str, each.levels))) for each in labelled}


def _store(table: pd.DataFrame) -> None:
    _observations()["columns"] = as_columns(table)


def _set_value(name: str, value: float | None) -> None:
    stored = pd.DataFrame(_observations().get("columns", {})).astype(object)
    stored.loc[0, name] = value
    _store(stored)


def _know(emulator: Emulator, names: list[str]) -> None:
    stored = pd.DataFrame(_observations().get("columns", {}))
    _store(stored.reindex(columns=[*names, *(name for name in stored if name not in emulator.inputs)]))


def _choose(emulator: Emulator, names: list[str]) -> None:
    before = _observations().get("measured", {})
    _observations()["measured"] = {name: before.get(name) or _first_way(emulator, name) for name in names}


def _first_way(emulator: Emulator, name: str) -> dict[str, Any]:
    if isinstance(emulator.output(name).kind, YesNo):
        return {"trials": 1}
    return {"sd": ESTIMATE} if name in emulator.curve_outputs else _usual(emulator, name, "sd")


def _usual(emulator: Emulator, name: str, law: str) -> dict[str, Any]:
    observed = emulator.output(name).observed
    sd = float(f"{(np.nanmax(observed) - np.nanmin(observed)) / 50:.1g}")
    return {law: {"sd": sd, "relative": 0.1, "counts": True, "trials": 100}[law]}


def _measured_as(emulator: Emulator, name: str, table: pd.DataFrame) -> None:
    def store(way: dict[str, Any]) -> None:
        _observations()["measured"][name] = way

    ((law, size),) = _observations()["measured"][name].items()
    tie = kept(f"law-{name}", law, lambda law: store(_usual(emulator, name, law)))
    st.selectbox("Measured as", list(LAWS), format_func=LAWS.__getitem__, **tie)
    if law == "counts" or (law != "relative" and own_column(table, name, TESTED if law == "trials" else SD)):
        return
    if law != "trials" and (size == ESTIMATE or table[name].count() >= FEWEST_TO_ESTIMATE):
        ways = {True: {law: ESTIMATE}, False: _usual(emulator, name, law)}
        tie = kept(f"estimate-{name}", size == ESTIMATE, lambda is_on: store(ways[is_on]))
        st.toggle("Estimate its size", **tie)
    if size != ESTIMATE:
        (label, meaning), unit = SIZES[law], 100 if law == "relative" else 1
        tie = kept(f"error-{law}-{name}", float(f"{size * unit:.12g}"), lambda value: store({law: value / unit}))
        st.number_input(label, min_value=0.0, format="%.10g", help=meaning, **tie)


def _from_a_file(emulator: Emulator) -> None:
    if (opened := upload.second_table("Or a file, with a column for each output", "observations")) is None:
        return
    table = observation_table(emulator, opened.frame)
    if len(table) > MOST_POINTS:
        raise InputError(f"The file has {len(table):,} rows of observations, and the limit is {MOST_POINTS:,}.")
    _store(table)
    _choose(emulator, [name for name in emulator.curves_and_numbers if name in table])
    for name, way in _observations()["measured"].items():
        if own_column(table, name, TESTED) and "trials" not in way:
            _observations()["measured"][name] = _usual(emulator, name, "trials")
    if len(opened.frame.columns) > len(table.columns):
        session.tab().notice = f"Read {listed(table.columns, 8)}. The file's other columns were left out."
    upload.forget("observations")
    session.tab().save()
    st.rerun()
