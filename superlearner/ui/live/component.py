"""A Plotly figure that is redrawn in place, with sliders that report while they are dragged."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from superlearner.charts import drawing, sliders as shared
from superlearner.charts.axes import Titles, value_text
from superlearner.charts.drawing import Drawn, chart_message
from superlearner.charts.effects import y_title
from superlearner.emulator import Input
from superlearner.explore.effects import Curves
from superlearner.explore.sampling import slider_stops
from superlearner.ui.server.frames import Moves, Source

Event = dict[str, Any]
_SCRIPT = shared.SCRIPT + files(__package__).joinpath("live.js").read_text("utf-8")
_STYLE = shared.STYLE + files(__package__).joinpath("live.css").read_text("utf-8")


class Frame(NamedTuple):
    """What changes in a chart as its sliders move."""

    figure: go.Figure
    note: str
    warns: bool = False
    readouts: Sequence[dict[str, str]] = ()


class Keeping(NamedTuple):
    """What "Add to report" needs. Each text is a way of seeing the chart, as `Drawing.seen` tells it."""

    kept: list[str]
    keep: Callable[[str], None]


def live_chart(
    figure: go.Figure,
    key: str,
    name: str,
    note: str,
    *,
    warns: bool = False,
    on_event: Callable[[Event], None] = lambda event: None,
    sliders: Sequence[dict[str, Any]] = (),
    follow: Callable[[Moves], Frame] | None = None,
    readouts: Sequence[dict[str, str]] = (),
    trace_settings: dict[str, Any] | None = None,
    choose_panel: bool = False,
    for_export: dict[str, Any] | None = None,
    names: Sequence[str] = (),
    keeping: Keeping | None = None,
) -> Event | None:
    """Draw `figure` with the raw text `note` beneath, and return what the user has just done to it, if anything.

    `on_event` is told the same before the rerun. An event holds `moves` (by slider number, a code or what was typed);
    or, with `trace_settings`, the `trace` and `point` clicked; or, with `choose_panel`, the `panel` clicked. While a
    slider is held there is no event, and `follow` draws instead, outside Streamlit. `for_export` is layout that is
    added only to downloads, which spell out any of `names` that the figure has shortened.
    """

    def receive() -> None:
        event = st.session_state[key]["event"]
        st.session_state[f"{key}-answers"] = event["id"]  # the browser holds its next report until it sees this
        if "keep" not in event:
            on_event(event)
        elif keeping:
            keeping.keep(event["keep"])

    def draw(moves: Moves) -> bytes:
        assert follow
        frame = follow(moves)
        return chart_message(frame.figure, name, frame.note, warns=frame.warns, readouts=frame.readouts)

    source = st.session_state.setdefault(f"{key}-frames", Source(draw)) if follow else None
    if source:
        source.draw = draw
    shown = {
        "frames": source and source.token,
        "warns": warns,
        "sliders": sliders,
        "readouts": readouts,
        "for_export": for_export,
        "names": names,
        "kept": keeping and keeping.kept,
    }
    clicks = {"trace_settings": trace_settings, "choose_panel": choose_panel}
    message = chart_message(figure, name, note, answers=st.session_state.get(f"{key}-answers"), **shown, **clicks)
    event = _mount(key, message, receive)
    return None if event and "keep" in event else event


def stored_chart(figure: Drawn, key: str, name: str, names: Sequence[str]) -> None:
    """A finding's figure, which `key` must tell from every other."""
    still: dict[str, Any] = {"warns": False, "choose_panel": False, "sliders": (), "readouts": ()}
    _mount(key, chart_message(figure, name, "", stored=key, lazy=True, names=names, **still), lambda: None)


def _mount(key: str, message: bytes, on_event: Callable[[], None]) -> Event | None:
    # Plotly styles itself from the document's head, so it cannot live in a shadow root.
    component = st.components.v2.component(
        "live_chart", html=drawing.MARKUP, css=drawing.STYLE + _STYLE, js=drawing.SCRIPT + _SCRIPT, isolate_styles=False
    )
    return component(key=key, data=message, on_event_change=on_event).get("event")


def slider(each: Input, code: float, label: str) -> dict[str, Any]:
    """A slider over an input's range, with a box that holds the exact value."""
    stops = slider_stops(each)
    return {
        "label": label,
        "levels": _level_names(each),
        "stops": stops.tolist(),
        "stop": int(np.abs(stops - code).argmin()),
        "text": f"{code:.7g}",
    }


def settings_of_traces(curves: Curves, names: Sequence[str], title: Titles, hint: str) -> dict[str, Any]:
    """What hovering on a trace lists: the swept input's value there, and the trace's values of `names`."""
    inputs: list[dict[str, Any]] = [{"label": title(curves.input.name), "levels": _level_names(curves.input)}]
    for name in names:
        codes = curves.rows[:, curves.space.index(name)]
        inputs.append({"label": title(name), "levels": _level_names(curves.space[name]), "codes": codes})
    return {"output": y_title(curves, title), "inputs": inputs, "hint": hint}


def _level_names(each: Input) -> list[str]:
    return [value_text(each, code) for code in range(len(each.levels))]
