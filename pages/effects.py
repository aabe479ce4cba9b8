"""Effects: what does each input do?"""

import streamlit as st

from superlearner.ui.sections.effect_curves import CHARTS, show_curves
from superlearner.ui.sections.effect_map import VIEWS, show_map
from superlearner.ui.sections.ranges import range_column
from superlearner.ui.widgets import page_header, pick_explorable, require_emulator, segments

page_header("Effects", "What does each input do?")
emulator = require_emulator()
controls, charts = st.columns([1, 4.1], gap="medium")
with controls:
    emulator, output = pick_explorable(emulator)
    range_column(emulator, redraw=CHARTS)
with charts:
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    with toolbar:
        view = segments("View", VIEWS[: len(emulator.inputs)], "effects-view")
    (show_curves if view == VIEWS[0] else show_map)(emulator, output, toolbar)
