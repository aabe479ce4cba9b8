"""The Effects page's view of two inputs together."""

from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from superlearner.charts.axes import value_text
from superlearner.charts.maps import map_figure, map_reading, winner_figure, winner_reading
from superlearner.charts.style import plotly_safe
from superlearner.emulator import Emulator, Labels, YesNo
from superlearner.explore.maps import EffectMap, effect_map
from superlearner.explore.predictions import beyond_the_runs
from superlearner.explore.sampling import Others
from superlearner.explore.what_if import complete_setting
from superlearner.report.findings import Origin
from superlearner.ui import session
from superlearner.ui.live.component import Frame, slider
from superlearner.ui.navigation import go_to
from superlearner.ui.sections.effect_curves import CHARTS, HEIGHT, others_control, rows_note
from superlearner.ui.sections.profiler import move_setting, moved_to
from superlearner.ui.session import kept
from superlearner.ui.widgets import input_errors, pick_column, segments, show_chart
from superlearner.workspace import remembered

VIEWS = ["One input", "Two inputs"]


def open_map(across: str, up: str) -> None:
    """Go to the map of two inputs."""
    session.tab().view.controls.update({"effects-view": VIEWS[1], "map-across": across, "map-up": up})
    session.tab().save()
    go_to("effects")


def show_map(emulator: Emulator, output: str, toolbar: DeltaGenerator) -> None:
    names = emulator.by_importance([output])
    with toolbar:
        across = pick_column(emulator, "Across", names, "map-across", label_visibility="collapsed")
        names.remove(across)
        up = pick_column(emulator, "Up", names, "map-up", label_visibility="collapsed")
        names.remove(up)
    chart, options = st.columns([3.2, 1])
    with options:
        kind, style, threshold = emulator.output(output).kind, "Cells", None
        if not (kind.several or emulator.space[across].levels or emulator.space[up].levels):
            style = segments("Draw as", ["Contours", "Surface"], "map-style", shows_label=True)
        if not kind.several:
            usual, tie = 0.9 if isinstance(kind, YesNo) else None, kept(f"map-threshold-{output}")
            threshold = st.number_input("Threshold contour", value=usual, format="%g", placeholder="None", **tie)
        third = pick_column(emulator, "Slide a third input", names, "map-third", index=None, placeholder="None")
        held = st.radio("Other inputs", ["Averaged", "Fixed as in What if"], **kept("map-held")) != "Averaged"
        can_show_runs = emulator.shows_runs and not kind.several
        runs = can_show_runs and st.toggle("Show the runs", disabled=style == "Surface", **kept("map-runs"))
        with st.popover("Averaging", icon=":material/tune:", disabled=held):
            others = others_control(emulator)

    look = {"surface": style == "Surface", "threshold": threshold, "runs": runs}
    with chart:
        _show_chart(emulator, output, (across, up, third), names if held else [], others, look)


@st.fragment(key=CHARTS)
@input_errors()
def _show_chart(
    emulator: Emulator,
    output: str,
    axes: tuple[str, str, str | None],
    held: list[str],
    others: Others,
    look: dict[str, Any],
) -> None:
    """The third input's slider moves the What if page's setting, which is also where the `held` inputs are."""
    view, (across, up, third) = session.tab().view, axes
    ranges = view.ranges
    space = emulator.space.restrict(ranges)
    setting = complete_setting(emulator, view.setting, ranges)

    def map_at(changes: dict[str, Any]) -> EffectMap:
        fixed = {name: setting[name] for name in held} | changes
        compute = partial(effect_map, emulator, across, up, output, fixed=fixed, ranges=ranges, others=others)
        return remembered(emulator, ("map", across, up, output, repr([ranges, fixed]), others), compute)

    span, z_span, kind = None, None, emulator.output(output).kind
    if third:
        code = space[third].code(setting[third])
        span = space[third].spanning(min(space[third].low, code), max(space[third].high, code))
        ends = [map_at({third: span.value(each)}) for each in (span.low, span.high)]
        z_span = (min(end.z.min() for end in ends), max(end.z.max() for end in ends))

    def frame_at(changes: dict[str, Any]) -> Frame:
        effect, height = map_at(changes), HEIGHT - 30 * bool(third)
        if isinstance(kind, Labels):
            figure = winner_figure(effect, kind.labels, emulator.title, height)
            reading = winner_reading(effect, kind.labels)
        else:
            figure = map_figure(effect, emulator.title, z_span=z_span, height=height, **look)
            reading = map_reading(effect, emulator.title, look["threshold"])
        return Frame(figure, f"{beyond_the_runs(emulator, changes)} {reading}".strip())

    live: dict[str, Any] = {}
    now, held_at = {third: setting[third]} if third else {}, ""
    if span:
        held_at = f" at {emulator.title(span.name)} = {value_text(span, code)}"
        live = {
            "sliders": [slider(span, code, emulator.title(span.name))],
            "on_event": partial(move_setting, [span], session.tab().project),
        }
        live["follow"] = lambda moves: frame_at(now | moved_to([span], moves))
    frame, exported = frame_at(now), {"title": {"text": plotly_safe(f"{emulator.title(output)}{held_at}")}}
    fixed, is_averaged = {name: setting[name] for name in held} | now, not held and len(emulator.inputs) > 2 + len(now)
    origin = Origin(
        emulator,
        f"{emulator.title(output)} by {emulator.title(across)} and {emulator.title(up)}",
        "effect_map",
        {"x": across, "y": up, "output": output, "fixed": fixed, "ranges": ranges}
        | ({"others": others} if is_averaged else {}),
        outputs=[output],
        shows_runs=look["runs"] or others == "rows" or emulator.neighbourhood.dependent,
    )
    about = f"of {emulator.title(output)} by {across} and {up}{held_at}"
    show_chart(frame.figure, map_at(now).to_frame, "map", frame.note, about, origin=origin, for_export=exported, **live)
    st.caption("Other inputs are fixed at the What if page's setting." if held else rows_note(emulator, ranges, others))
