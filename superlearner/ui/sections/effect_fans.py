"""The Effects page for a curve, or for several labels: an enlarged panel, and a small one for every input."""

from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from superlearner.charts.fans import fan_figure, fan_reading, fans_figure, fans_reading
from superlearner.charts.style import plotly_safe
from superlearner.emulator import Curve, Emulator
from superlearner.explore.fans import Fan, fan
from superlearner.explore.what_if import complete_setting
from superlearner.report.findings import Origin
from superlearner.ui import session
from superlearner.ui.live.component import Event
from superlearner.ui.sections.effect_curves import CHARTS, HEIGHT, others_control, rows_note, unpicked
from superlearner.ui.sections.ranges import SHOWN_FIRST
from superlearner.ui.sections.summaries import summary_menu
from superlearner.ui.widgets import input_errors, pick_column, segments, show_chart
from superlearner.workspace import remembered

HELD, AVERAGED = "Others as in What if", "Others averaged"


def show_fans(emulator: Emulator, output: str, toolbar: DeltaGenerator) -> None:
    is_curve = output in emulator.curve_outputs
    with toolbar:
        names = emulator.by_importance([output])
        enlarged = pick_column(emulator, "Enlarged input", names, "enlarged", label_visibility="collapsed")
        held = (
            segments("Other inputs", [HELD, AVERAGED], f"fan-others-{output}", HELD if is_curve else AVERAGED) == HELD
        )
        options: dict[str, Any] = {"points": 7 if is_curve else 30, "traces": 64 if is_curve else 200}
        if held:
            options["at"] = dict(session.tab().view.setting)
        elif emulator.shows_runs:
            with st.popover("Averaging", icon=":material/tune:"):
                options["others"] = others_control(emulator)
        summary_menu([output])
    _show_charts(emulator, output, enlarged, options)


@st.fragment(key=CHARTS)
@input_errors()
def _show_charts(emulator: Emulator, output: str, enlarged: str, options: dict[str, Any]) -> None:
    ranges, names = session.tab().view.ranges, emulator.by_importance([output])[:SHOWN_FIRST]

    def fans_of(inputs: list[str]) -> list[Fan]:
        key = "fans", output, repr([inputs, ranges, options])
        return remembered(
            emulator, key, lambda: [fan(emulator, name, output, ranges=ranges, **options) for name in inputs]
        )

    def origin(swept: str | list[str]) -> Origin:
        subject = emulator.title(swept) if isinstance(swept, str) else "each input"
        arguments = {"input": swept, "output": output, "ranges": ranges} | options
        if "at" in options:  # in full, so that the finding says where every input was held
            setting = complete_setting(emulator, options["at"], ranges)
            arguments["at"] = {name: value for name, value in setting.items() if name != swept}
            del arguments["traces"]
        return Origin(
            emulator,
            f"The effect of {subject} on {emulator.title(output)}",
            "fan",
            arguments,
            outputs=[output],
            shows_runs=emulator.neighbourhood.dependent or options.get("others") == "rows",
        )

    def enlarge(event: Event) -> None:
        session.tab().view.controls["enlarged"] = names[event["panel"]]
        session.tab().save()

    left, right = st.columns([1.45, 1])
    with left:
        (large,), about = fans_of([enlarged]), f"of {enlarged} on {emulator.title(output)}"
        figure, reading = fan_figure(large, emulator.title, HEIGHT), fan_reading(large, emulator.title)
        show_chart(figure, large.to_frame, "fan", reading, about, origin=origin(enlarged))
    if "at" in options:
        st.caption("Other inputs are fixed at the What if page's setting.")
    else:
        st.caption(rows_note(emulator, ranges, options.get("others", "even")))
    with right:
        fans, columns = fans_of(names), 1 if len(names) < 4 else 2
        figure = fans_figure(fans, emulator.title, columns, HEIGHT // max(2, -(-len(names) // columns)), enlarged)
        numbers, reading = pd.concat([each.to_frame() for each in fans]), fans_reading(fans, emulator.title)
        along = f" by {emulator.title(large.kind.axis.name)}" if isinstance(large.kind, Curve) else ""
        heading = {"text": plotly_safe(emulator.title(output) + along)}
        exported = unpicked(figure) | {"title": heading, "showlegend": not isinstance(large.kind, Curve)}
        live: dict[str, Any] = {"on_event": enlarge, "choose_panel": True, "for_export": exported}
        if show_chart(figure, numbers, "fans", reading, emulator.title(output), origin=origin(names), **live):
            st.rerun()  # the choice of input lies outside this fragment
