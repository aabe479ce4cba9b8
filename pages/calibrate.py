"""Calibrate: which settings fit what I observed?"""

import streamlit as st

from superlearner.ui.sections.matching import match_controls, show_match
from superlearner.ui.sections.observations import observation_controls
from superlearner.ui.sections.posterior import posterior_controls, show_posterior
from superlearner.ui.sections.search_controls import COLUMNS
from superlearner.ui.session import kept
from superlearner.ui.widgets import input_errors, page_header, require_emulator

TABS = ["Posterior", "History matching"]

page_header("Calibrate", "Which settings fit what I observed?")
emulator = require_emulator()
tie = kept("calibrate-tab")
posterior, matching = st.tabs(TABS, key=tie["key"], on_change=tie["on_change"])

with matching if matching.open else posterior:
    controls, results = st.columns(COLUMNS, gap="medium")
    with controls, st.container(gap="xsmall"):
        observation_controls(emulator, results.container())
        options = (match_controls if matching.open else posterior_controls)(emulator)
    with results, input_errors():
        (show_match if matching.open else show_posterior)(emulator, options)
