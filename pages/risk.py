"""Risk: how likely is it?"""

from copy import copy
from typing import Any

import pandas as pd
import streamlit as st

from superlearner.charts.risk import chance_texts, doubts_reading, limit_text
from superlearner.explore.risk.inputs import uncertain_space
from superlearner.explore.risk.outlook import Outlook
from superlearner.ui import session
from superlearner.ui.sections.formulas import formula_menu
from superlearner.ui.sections.limits import (
    chance_of,
    chance_origin,
    is_doubtful,
    is_mostly_chance,
    limit_on,
    show_limit,
)
from superlearner.ui.sections.question import posterior_doubts
from superlearner.ui.sections.search_controls import warn_if_poor
from superlearner.ui.sections.summaries import summary_menu
from superlearner.ui.sections.uncertain import uncertain_controls
from superlearner.ui.session import kept
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import add_button, column_titles, input_errors, page_header, require_emulator
from superlearner.wording import joined
from superlearner.workspace import remembered

MOST_OUTPUTS = 6

page_header("Risk", "How likely is it?")
emulator = require_emulator()
view = session.tab().view
offered = emulator.curves_and_numbers


def show_together(outlook: Outlook) -> None:
    limits = {name: limit_on(outlook, name) for name in outlook.names}
    found = chance_of(outlook, limits)
    if len(limits) > 1:
        every, some = ("**{}** ({})".format(*chance_texts(each)) for each in (found, chance_of(outlook, limits, False)))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"All of these at once: {every}. At least one of them: {some}.", width="stretch")
            events = joined((limit_text(emulator, *each) for each in limits.items()), None)
            lead = "{}, all at once: a chance of {} ({}).".format(events, *chance_texts(found))
            origin = chance_origin(outlook, limits, "The risk of several things at once", lead=lead)
            add_button(origin, pd.DataFrame([vars(found)]), "risk together")
    words = f"{markdown_safe(doubts_reading(found))} Intervals are 90%, and include the emulator's error."
    (st.warning if is_doubtful(found) else st.caption)(words)


def choose(names: list[str]) -> None:
    view.controls["risk-outputs"] = names
    for name in [name for name in view.limits if name not in names]:
        del view.limits[name]


controls, results = st.columns([1, 3], gap="medium")
with controls, st.container(height=560, gap="xsmall", key="uncertain"):
    uncertain_controls(emulator)
with results, input_errors():
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = [name for name in view.controls.get("risk-outputs", view.limits) if name in offered] or offered[:1]
        look: dict[str, Any] = {
            "format_func": column_titles(emulator),
            "max_selections": max(MOST_OUTPUTS, len(chosen)),
        }
        st.multiselect("Outputs", offered, label_visibility="collapsed", **look, **kept("risk-shown", chosen, choose))
        formula_menu(emulator)
        summary_menu(emulator.curve_outputs)
    space = uncertain_space(emulator.space.restrict(view.ranges), view.uncertain)
    key = "outlook", repr([chosen, view.ranges, view.uncertain])
    # Of a copy, since a remembered result that held its owner would keep that alive.
    outlook = remembered(emulator, key, lambda: Outlook.of(copy(emulator), chosen, space))
    warn_if_poor(emulator, [name for name in chosen if not is_mostly_chance(emulator, name)])
    together = st.container()
    if doubts := posterior_doubts(emulator):
        together.warning(" ".join(doubts), icon=":material/warning:")
    for name in chosen:
        show_limit(outlook, name)
    with together:
        show_together(outlook)
