"""Search: which settings reach my goal, and what should I run next?"""

import streamlit as st

from superlearner.ui import session
from superlearner.ui.sections.search_design import show_first_design
from superlearner.ui.sections.search_goal import show_goal
from superlearner.ui.sections.search_next import NEXT_RUNS, show_next_runs
from superlearner.ui.sections.summaries import require_numbers
from superlearner.ui.session import kept
from superlearner.ui.widgets import page_header, require_emulator

TABS = ["Reach a goal", NEXT_RUNS]

page_header("Search", "Which settings reach my goal? What should I run next?")
project = session.tab().project
emulator = project.emulator if project else None
tie = kept("search-tab")
goal, next_runs = st.tabs(TABS, key=tie["key"], on_change=tie["on_change"])

if next_runs.open:
    with next_runs:
        if emulator is None:
            show_first_design()
        else:
            show_next_runs(emulator)
else:
    with goal:
        if emulator is None:
            st.caption("No runs yet? **What to run next** makes a first batch from ranges that you type.")
        emulator = require_emulator()
        require_numbers(emulator)
        show_goal(emulator)
