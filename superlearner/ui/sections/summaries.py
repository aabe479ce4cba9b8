"""One click to make a number of a curve, such as its peak, an output of its own."""

from typing import Any

import streamlit as st

from superlearner.emulator import Emulator
from superlearner.tables import SUMMARIES, Summary
from superlearner.ui import session
from superlearner.ui.session import kept, widget_key
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import input_errors
from superlearner.workspace import SITE

HINTS = {"crossing": "The level", "at": "Where along the axis"}


def summary_menu(curves: list[str], train: bool = True) -> None:
    """Unless it is to `train` at once, the output only joins the draft."""
    project = session.project()
    if SITE.view_only or not (curves := [name for name in curves if name in project.runs.curves]):
        return
    # A new key closes it once one has been added.
    key = widget_key(f"summaries-{len(project.draft.recipe.outputs)}")
    with st.popover("Add a number", icon=":material/functions:", key=key), input_errors():
        st.caption("Each is taken run by run, and becomes an output for Effects, Sensitivity, Risk and Search.")
        curve = curves[0] if len(curves) == 1 else st.selectbox("Of the curve", curves, **kept("summarised"))
        for way, about in SUMMARIES.items():
            with st.container(horizontal=True, vertical_alignment="center"):
                value = ""
                if way in HINTS:
                    look: dict[str, Any] = {"placeholder": HINTS[way], "label_visibility": "collapsed", "width": 190}
                    value = st.text_input(HINTS[way], key=widget_key(f"summary-{way}"), **look).strip()
                summary = Summary(way, curve, value)
                is_there = summary.name in project.draft.recipe.outputs
                if st.button(about.label, widget_key(f"add-{way}"), disabled=is_there, width="stretch"):
                    project.add_summary(summary)
                    if train:
                        project.train()
                        session.tab().notice = f"Learning {summary.name}. It will be on show in a few seconds."
                    st.rerun()


def require_numbers(emulator: Emulator) -> None:
    """For a page that can only ask about numbers."""
    if not emulator.numbers:
        curve = markdown_safe(emulator.title(emulator.curve_outputs[0]))
        st.info(f"This needs one number, and {curve} is a curve. Add its peak, its total or its value at a point.")
        summary_menu(emulator.curve_outputs)
        st.stop()
