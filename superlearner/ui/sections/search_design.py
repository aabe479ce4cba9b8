"""A first design from typed ranges, which needs no table and no emulator."""

from typing import Any

import pandas as pd
import streamlit as st
from pandas.api.types import is_numeric_dtype

from superlearner.charts.next_runs import batch_figure
from superlearner.emulator import Input, Space, describe_input
from superlearner.errors import InputError
from superlearner.explore.search.design import MAX_RUNS, METHODS, first_design
from superlearner.report.findings import Origin
from superlearner.tables import typed_number
from superlearner.ui import session
from superlearner.ui.sections.search_controls import seed_box
from superlearner.ui.session import kept, kept_grid
from superlearner.ui.widgets import download_csv, input_errors, show_chart
from superlearner.workspace import remembered

NUMBER, WHOLE, LOG, LABELS, FLAG = "Number", "Whole number", "Number, log scale", "Labels", "True or false"
HEADINGS = ["Input", "Kind", "From", "To", "Labels"]
EXAMPLE = [
    ("releases", WHOLE, "1", "52", ""),
    ("fitness", NUMBER, "0.5", "1", ""),
    ("season", LABELS, "", "", "dry, wet"),
]
RUNS_PER_INPUT = 10


def show_first_design() -> None:
    editor, results = st.columns([1.25, 1], gap="medium")
    with editor:
        st.markdown("**A first batch of runs.** Replace these examples with your simulator's inputs, a row each.")
        typed = _typed_ranges()
        with st.container(horizontal=True):
            advice = f"{RUNS_PER_INPUT} runs for each input is a common start."
            count = st.number_input("Runs", 2, MAX_RUNS, 64, help=advice, **kept("design-runs"))
            method = st.selectbox("Design", list(METHODS), format_func=METHODS.__getitem__, **kept("design-method"))
            seed = seed_box("design-seed")
        label = "Outputs to leave blank columns for"
        outputs = st.text_input(label, placeholder="such as: reduction, cost", **kept("design-outputs"))
    with results, input_errors():
        options = _as_options(typed)
        options |= {"count": count, "method": method, "outputs": _words(outputs), "seed": seed}
        with st.spinner("Spreading the runs…"):
            design = remembered(session.tab(), ("design", repr(options)), lambda: first_design(**options))
        inputs = len(options["ranges"])
        reading = f"{count:,} runs cover the ranges evenly. Run them, fill in the outputs and open the file in Data."
        if count < RUNS_PER_INPUT * inputs:
            reading += f" For {inputs} inputs, {RUNS_PER_INPUT * inputs} runs or more would be better."
        if method == "sobol" and count & (count - 1):
            reading += " A Sobol sequence is most even at a power of two, such as 64 or 128."
        space = Space(tuple(_described(name, design[name]) for name in list(options["ranges"])[:2]))
        origin = Origin(None, "A first design", "first_design", options, shows_runs=False)
        show_chart(batch_figure(design, space), design, "design", reading, origin=origin)
        download_csv(design, "first design", "Download the design", type="primary")


def _described(name: str, values: pd.Series) -> Input:
    """Labels are labels, however many there are for so few runs."""
    return describe_input(name, values) if is_numeric_dtype(values) else Input.from_values(name, values, "category")


def _typed_ranges() -> pd.DataFrame:
    controls = session.tab().view.controls
    typed = pd.DataFrame(controls.get("design", EXAMPLE), columns=HEADINGS, dtype="str")
    kinds = [NUMBER, WHOLE, LOG, LABELS, FLAG]
    columns = {"Kind": st.column_config.SelectboxColumn(options=kinds, default=NUMBER)}
    columns["Labels"] = st.column_config.TextColumn(help="Separated by commas")

    def change(edited: pd.DataFrame) -> None:
        controls["design"] = edited.to_numpy(dtype=object, na_value=None).tolist()

    kept_grid("design", typed, change, num_rows="dynamic", column_config=columns, placeholder="")
    return typed


def _as_options(typed: pd.DataFrame) -> dict[str, Any]:
    options: dict[str, Any] = {"ranges": {}, "whole": [], "log": []}
    for name, kind, low, high, labels in typed.fillna("").map(str.strip).itertuples(index=False):
        if not (name or low or high or labels):
            continue
        if not name or name in options["ranges"]:
            raise InputError(f"Two inputs are called '{name}'. Rename one." if name else "Give every input a name.")
        if kind == FLAG:
            options["ranges"][name] = [False, True]
        elif kind == LABELS:
            if not _words(labels):
                raise InputError(f"'{name}' has no labels. Type them under Labels, with commas between.")
            options["ranges"][name] = _words(labels)
        else:
            options["ranges"][name] = _ends(name, low, high)
            if kind in (WHOLE, LOG):
                options["whole" if kind == WHOLE else "log"].append(name)
    return options


def _ends(name: str, low: str, high: str) -> tuple[float, float]:
    try:
        return typed_number(low), typed_number(high)
    except InputError as error:
        raise InputError(f"'{name}' needs a number under From and under To. {error}") from None


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
