"""Effects: what does each input do?"""

import streamlit as st

from superlearner.ui.sections.effect_curves import CHARTS, show_curves
from superlearner.ui.sections.effect_fans import show_fans
from superlearner.ui.sections.effect_map import VIEWS, show_map
from superlearner.ui.sections.formulas import formula_menu, statistic_of
from superlearner.ui.sections.ranges import range_column
from superlearner.ui.widgets import page_header, pick_explorable, require_emulator, segments

page_header("Effects", "What does each input do?")
whole = require_emulator()
controls, charts = st.columns([1, 4.1], gap="medium")
with controls:
    emulator, output = pick_explorable(whole)
    output = statistic_of(emulator, output)
    range_column(emulator, redraw=CHARTS)
with charts:
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    with toolbar:
        has_map = output not in emulator.curve_outputs
        view = segments("View", VIEWS[: len(emulator.inputs)], "effects-view") if has_map else VIEWS[0]
    one_input = show_fans if emulator.output(output).kind.several else show_curves
    (one_input if view == VIEWS[0] else show_map)(emulator, output, toolbar)
with toolbar:
    formula_menu(whole)
