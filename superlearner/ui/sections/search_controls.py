"""Controls that the tabs of the Search page share."""

import math
from collections.abc import Callable
from typing import Any

import joblib
import streamlit as st

from superlearner.emulator import MAX_SEED, Emulator, Ranges, YesNo, verdict
from superlearner.explore.predictions import beyond_the_runs
from superlearner.explore.what_if import complete_setting
from superlearner.ui.sections.ranges import range_controls
from superlearner.ui.session import kept
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import pick_columns
from superlearner.wording import r2_text
from superlearner.workspace import remembered

COLUMNS = (1, 2.7)


def search[T](doing: str, function: Callable[..., T], emulator: Emulator, *args: Any, **options: Any) -> T:
    """Call `function` under a progress bar, unless it has already answered the same question."""
    slot = st.empty()

    def compute() -> T:
        slot.progress(0.0, doing)
        try:
            return function(emulator, *args, **options, progress=lambda share: slot.progress(min(share, 1.0), doing))
        finally:
            slot.empty()

    return remembered(emulator, (function.__name__, joblib.hash([args, options])), compute)


def number_box(label: str, key: str, value: float | None, width: float, **options: Any) -> Any:
    """A box for a number in any units. Its starting value and step are rounded to suit a range of `width`."""
    power = math.floor(math.log10(width or 1)) - 1
    start = None if value is None else round(float(value), 1 - power)
    return st.number_input(label, value=start, step=10.0**power, format="%.10g", **options, **kept(key))


def output_span(emulator: Emulator, name: str) -> tuple[float, float]:
    """The middle of an output's values in the runs, and their range."""
    observed = emulator.output(name).observed
    middle = 0.5 if isinstance(emulator.output(name).kind, YesNo) else float(observed.mean())
    return middle, float(observed.max() - observed.min())


def where_to_search(emulator: Emulator) -> Ranges:
    """The ranges that all pages share, with any inputs that are held fixed for this page alone."""
    names = [name for name in emulator.by_importance() if not emulator.space[name].fixed]
    held = pick_columns(emulator, "Hold fixed", names, "held", placeholder="No inputs")
    typical = complete_setting(emulator, None) if held else {}
    fixed = {}
    for name in held:
        each, label, key = emulator.space[name], markdown_safe(emulator.title(name)), f"held-{name}"
        if each.levels:
            fixed[name] = st.selectbox(label, each.levels, each.levels.index(typical[name]), **kept(key))
        elif each.kind == "whole" and max(-each.low, each.high) < 2**53:
            fixed[name] = st.number_input(label, value=round(typical[name]), **kept(key))
        else:
            fixed[name] = number_box(label, key, typical[name], each.high - each.low)
    with st.popover("Ranges", icon=":material/tune:", width="stretch"), st.container(width=300):
        ranges = range_controls(emulator)
    if ranges:
        st.caption(f"Narrowed: {markdown_safe(', '.join(map(emulator.title, ranges)))}")
    if beyond := beyond_the_runs(emulator, {**ranges, **fixed}):
        st.warning(markdown_safe(beyond), icon=":material/warning:")
    return {**ranges, **fixed}


def seed_box(name: str = "seed") -> int:
    return int(st.number_input("Seed", 0, MAX_SEED, help="The same seed gives the same answer.", **kept(name)))


def warn_if_poor(emulator: Emulator, outputs: list[str]) -> None:
    for name in outputs:
        if (found := verdict(emulator, name)).poor:
            st.warning(
                f"The emulator predicts {markdown_safe(emulator.title(name))} poorly (R² {r2_text(found.r2)}). "
                "Take this as a guide to what to run, not as an answer.",
                icon=":material/warning:",
            )
