"""The Effects page's view of two inputs together."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from superlearner.charts.maps import map_figure, map_reading
from superlearner.emulator import Emulator
from superlearner.emulator.space import Ranges
from superlearner.explore.maps import EffectMap, effect_map
from superlearner.explore.subject import by_importance
from superlearner.explore.what_if import complete_setting
from superlearner.ui import workspace
from superlearner.ui.effect_curves import HEIGHT, others_control, rows_note
from superlearner.ui.live import Event, moved_value, slider
from superlearner.ui.ranges import kept, option_title, widget_key
from superlearner.ui.widgets import go_to, input_errors, show_chart

VIEWS = ["One input", "Two inputs"]


def open_map(across: str, up: str) -> None:
    """Go to the map of two inputs."""
    for name, value in {"effects-view": VIEWS[1], "map-across": across, "map-up": up}.items():
        st.session_state[widget_key(name)] = value
    go_to("effects")


def show_map(emulator: Emulator, output: str, ranges: Ranges, toolbar: DeltaGenerator) -> None:
    names = by_importance(emulator)
    if len(names) < 2:
        st.info("A map needs two inputs, and this emulator has one.")
        return
    naming: dict[str, Any] = {"format_func": option_title(emulator)}
    with toolbar:
        across = st.selectbox("Across", names, label_visibility="collapsed", **naming, **kept("map-across"))
        names.remove(across)
        up = st.selectbox("Up", names, label_visibility="collapsed", **naming, **kept("map-up"))
        names.remove(up)
    chart, options = st.columns([3.2, 1])
    with options:
        style = st.segmented_control(
            "Draw as", ["Contours", "Surface"], default="Contours", required=True, **kept("map-style")
        )
        threshold = st.number_input(
            "Threshold contour",
            value=0.9 if emulator.model(output).binary else None,
            format="%g",
            placeholder="None",
            **kept(f"threshold-{emulator.outputs.index(output)}"),
        )
        third = st.selectbox("Slide a third input", names, None, placeholder="None", **naming, **kept("map-third"))
        held = st.radio("Other inputs", ["Averaged", "Fixed as in What if"], **kept("map-held")) != "Averaged"
        runs = st.toggle("Show the runs", disabled=style == "Surface", **kept("map-runs"))
        with st.popover("Averaging", icon=":material/tune:", disabled=held):
            others = others_control(emulator)

    def map_at(value: Any) -> EffectMap:
        setting = complete_setting(emulator, workspace.current().point, ranges)
        fixed = ({name: setting[name] for name in names} if held else {}) | ({third: value} if third else {})
        return workspace.current().memo(
            ("map", across, up, output, repr(ranges), repr(fixed), others),
            lambda: effect_map(emulator, across, up, output, fixed=fixed, ranges=ranges, others=others),
        )

    @st.fragment
    def draw() -> None:
        with input_errors():
            value, limits, sliders = None, None, []
            if third:
                span = emulator.space.restrict(ranges)[third]
                value = complete_setting(emulator, workspace.current().point, ranges)[third]
                ends = [map_at(span.value(code)).z for code in (span.low, span.high)]
                limits = (min(z.min() for z in ends), max(z.max() for z in ends))
                sliders = [slider(span, span.code(value), emulator.title(third))]
            effect = map_at(value)
            look = {"surface": style == "Surface", "threshold": threshold, "limits": limits, "runs": runs}
            figure = map_figure(effect, emulator.title, height=HEIGHT - 30 * len(sliders), **look)
            reading = map_reading(effect, emulator.title, threshold)
            show_chart(figure, effect.to_frame, "map", reading, sliders=sliders, on_event=slide)

    def slide(event: Event) -> None:
        if third:
            workspace.current().point[third] = moved_value(emulator.space[third], event["moves"]["0"])

    with chart:
        draw()
    st.caption("Other inputs are fixed at the What if page's setting." if held else rows_note(emulator, ranges, others))
