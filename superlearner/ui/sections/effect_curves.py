"""The Effects page's view of one input at a time: an enlarged panel, and a small one for every input."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from superlearner.charts import effects as charts
from superlearner.charts.axes import Span, scales_note
from superlearner.charts.effects import Look, shared_span
from superlearner.emulator import Emulator, Input, Ranges
from superlearner.errors import InputError
from superlearner.explore.effects import Curves, Effect, ale, pdp_ice
from superlearner.explore.predictions import beyond_the_runs
from superlearner.explore.sampling import MAX_POINTS, Others
from superlearner.explore.subject import subject_of
from superlearner.report.findings import Origin
from superlearner.tables import typed_numbers
from superlearner.ui import session
from superlearner.ui.live.component import Event, settings_of_traces
from superlearner.ui.sections.ranges import SHOWN_FIRST
from superlearner.ui.session import kept, widget_key
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import input_errors, open_in_what_if, pick_column, segments, show_chart
from superlearner.workspace import remembered

CHARTS = "effects-charts"  # the fragment that a range slider redraws
HEIGHT = 456
TRACE_COUNTS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000]
# A small panel has too few pixels to show more.
SMALL_TRACES, SMALL_POINTS = 500, 25
LISTED_ON_HOVER = 12
POINTS, LOG, STEP, LISTED = "Points", "Log spacing", "Step", "Listed values"
CORRELATED = "The inputs are correlated, so a PDP visits combinations that were never run."
OTHERS: dict[Others, str] = {"even": "Drawn evenly from their ranges", "rows": "Taken from the table's rows"}


def show_curves(emulator: Emulator, output: str, toolbar: DeltaGenerator) -> None:
    with toolbar:
        names = emulator.by_importance([output])
        enlarged = pick_column(emulator, "Enlarged input", names, "enlarged", label_visibility="collapsed")
        methods = {"PDP": "PDP", "ALE": "ALE (advised)" if emulator.neighbourhood.dependent else "ALE"}
        local = emulator.shows_runs and segments("Method", [*methods], "curves", format_func=methods.get) == "ALE"
        with st.popover("Show", icon=":material/visibility:"):
            look, scale, options = _look_controls(emulator, output, local)
        with st.popover("Traces", icon=":material/tune:", disabled=local):
            options["traces"] = st.select_slider("Traces", TRACE_COUNTS, 500, **kept("traces"))
            options["others"] = others_control(emulator)
            grid = _grid_controls(emulator, emulator.space.restrict(session.tab().view.ranges)[enlarged])
    _show_charts(emulator, output, enlarged, None if local else options, grid, look, scale == "Shared")


@st.fragment(key=CHARTS)
@input_errors()
def _show_charts(
    emulator: Emulator,
    output: str,
    enlarged: str,
    options: dict[str, Any] | None,
    grid: dict[str, Any],
    look: Look,
    shared: bool,
) -> None:
    """`options` and `grid` are keywords of `pdp_ice`. Without `options`, the curves are ALE."""
    ranges = session.tab().view.ranges
    names = emulator.by_importance([output])

    method: Callable[..., Effect] = pdp_ice if options else ale
    traces, points = (options or {}).get("traces", 0), grid.get("points", SMALL_POINTS)
    lighter = {"traces": min(traces, SMALL_TRACES), "points": min(points, SMALL_POINTS), "candidates": False}

    def arguments(changes: dict[str, Any]) -> dict[str, Any]:
        return {"output": output, "ranges": ranges} | (options | changes if options else {})

    def effects_of(inputs: list[str], changes: dict[str, Any]) -> list[Effect]:
        key = "effects", repr([inputs, given := arguments(changes)])
        return remembered(emulator, key, lambda: [method(emulator, name, **given) for name in inputs])

    def small(inputs: list[str]) -> list[Effect]:
        return effects_of(inputs, lighter)

    def origin(swept: str | list[str], changes: dict[str, Any]) -> Origin:
        from_rows = not options or options["others"] == "rows"
        subject = emulator.title(swept) if isinstance(swept, str) else "each input"
        return Origin(
            emulator,
            f"The effect of {subject} on {emulator.title(output)}",
            method.__name__,
            {"input": swept} | arguments(changes),
            outputs=[output],
            cautions=[CORRELATED] if options and emulator.neighbourhood.dependent else [],
            lead=_colour_key(emulator, look) if options and not isinstance(swept, str) else "",
            shows_runs=from_rows or (look.rug and isinstance(swept, str)),
        )

    left, right = st.columns([1.45, 1])
    try:
        spacing = grid | ({"grid": typed_numbers(grid["grid"]) or None} if "grid" in grid else {})
        (large,) = effects_of([enlarged], spacing)
    except InputError as error:  # a slip in the grid is no reason to lose the panels
        (large,) = effects_of([enlarged], spacing := {})
        st.error(markdown_safe(error), icon=":material/error:")
    # Plain traces span the output's whole spread in every panel, so the enlarged one need not wait for the others.
    if shared and (not options or options["centred"] or not look.ice):
        look = replace(look, y_span=shared_span([large, *small(names[:SHOWN_FIRST])], look))
    with left:
        _show_enlarged(emulator, large, look, names, origin(enlarged, spacing))

    st.caption(_explanation(emulator, ranges, large, options["others"] if options else "rows"))
    rest = names[SHOWN_FIRST:]
    more = st.expander(f"{len(rest)} more inputs", key=widget_key("more-panels"), on_change="rerun") if rest else None
    first, others = small(names[:SHOWN_FIRST]), small(rest) if more and more.open else []
    if shared:
        look = replace(look, y_span=shared_span([large, *first, *others], look))
    with right:
        columns = 1 if len(first) < 4 else 2
        grid_shape = columns, HEIGHT // max(2, -(-len(first) // columns))
        _show_panels(emulator, first, look, enlarged, "panels", grid_shape, origin(names[:SHOWN_FIRST], lighter))
    if more and others:
        with more:
            _show_panels(emulator, others, look, enlarged, "more-panels", (5, 130), origin(rest, lighter))


def others_control(emulator: Emulator) -> Others:
    if not emulator.shows_runs:
        return "even"
    default = list(OTHERS).index("rows" if emulator.neighbourhood.dependent else "even")
    return st.radio("Other inputs are", list(OTHERS), default, format_func=OTHERS.__getitem__, **kept("others"))


def rows_note(emulator: Emulator, ranges: Ranges, others: str) -> str:
    """Where the other inputs come from, in words."""
    if others == "even":
        beyond = markdown_safe(beyond_the_runs(emulator, ranges))
        scales = markdown_safe(scales_note(emulator.space.restrict(ranges), emulator.title))
        return f"Other inputs are drawn evenly from their ranges. {scales}" + (f" :orange[{beyond}]" if beyond else "")
    runs = emulator.neighbourhood.runs
    left = subject_of(emulator, None, ranges, several=True).inside(runs).sum()
    rows = "rows" if len(runs) == len(emulator.used_rows) else "distinct settings"
    return f"Other inputs come from the table: the ranges leave {left:,} of its {len(runs):,} {rows}."


def _colour_key(emulator: Emulator, look: Look) -> str:
    """For small panels, which have no colour bar."""
    if not (look.ice and look.colour_by) or emulator.space[look.colour_by].levels:
        return ""
    return f"Traces are purple where {emulator.title(look.colour_by)} is low, and yellow where it is high."


def unpicked(panels: go.Figure) -> dict[str, Any]:
    """Layout without the frame and the bold type of the enlarged input's panel. Any shading stays."""
    layout = panels.layout.to_plotly_json()
    shapes, headings = layout.get("shapes", []), layout["annotations"]
    return {
        "shapes": [each for each in shapes if each["xref"] != "paper"],
        "annotations": [each | {"text": each["text"].removeprefix("<b>").removesuffix("</b>")} for each in headings],
    }


def _explanation(emulator: Emulator, ranges: Ranges, effect: Effect, others: str) -> str:
    if not isinstance(effect, Curves):
        return f"ALE moves each run only a little, so it stays near what was run. {rows_note(emulator, ranges, others)}"
    text = f"Each of the {len(effect.ice):,} traces is one setting of the other inputs. "
    text += rows_note(emulator, ranges, others)
    if len(effect.ice) > SMALL_TRACES:
        text += f" The small panels show {SMALL_TRACES}."
    advice = f":orange[{CORRELATED} Try ALE.] "
    return advice + text if emulator.neighbourhood.dependent else text


def _fixed_span(emulator: Emulator, output: str, of_changes: bool) -> Span | None:
    observed, measure = emulator.output(output).observed, "change" if of_changes else "y"
    usual = (-np.ptp(observed) / 2, np.ptp(observed) / 2) if of_changes else (observed.min(), observed.max())
    low, high = (
        st.number_input(label, value=float(f"{end:.3g}"), format="%g", **kept(f"{measure}-{label}-{output}"))
        for label, end in zip(("From", "To"), usual, strict=True)
    )
    return (min(low, high), max(low, high)) if low != high else None


def _look_controls(emulator: Emulator, output: str, local: bool) -> tuple[Look, str, dict[str, Any]]:
    layers, scales = st.columns(2)
    with layers:
        pdp = st.toggle("Average (PDP)", True, disabled=local, **kept("pdp"))
        ice = st.toggle("Traces (ICE)", True, disabled=local, **kept("ice"))
        centred = st.toggle("Centre the traces", disabled=local, **kept("centred"))
        error = st.toggle("Emulator's error", True, disabled=local, **kept("error-band"))
        bands = st.toggle("Percentile bands", disabled=local, **kept("bands"))
        has_none = local or emulator.output(output).is_read_off
        candidates = st.toggle("Each candidate's PDP", disabled=has_none, **kept("candidates"))
        rug = st.toggle("Rug of the runs", True, **kept("rug"))
    with scales:
        box = {"index": None, "placeholder": "Nothing", "disabled": local}
        colour_by = pick_column(emulator, "Colour the traces by", emulator.inputs, "colour-by", **box)
        scale = st.radio("Y limits", ["Shared", "Each panel's own", "Fixed"], **kept("y-limits"))
        y_span = _fixed_span(emulator, output, local or centred) if scale == "Fixed" else None
    look = Look(pdp, ice, bands, rug, colour_by, y_span, y_fixed=y_span is not None, error=error)
    return look, scale, {"centred": centred, "candidates": candidates}


def _grid_controls(emulator: Emulator, swept: Input) -> dict[str, Any]:
    """`pdp_ice` keywords for the enlarged panel's grid."""
    if swept.levels:
        return {}
    ways, usual = [POINTS, LOG, STEP, LISTED] if swept.low > 0 else [POINTS, STEP, LISTED], LOG if swept.log else POINTS
    label = f"Grid along {markdown_safe(emulator.title(swept.name))}"
    way = segments(label, ways, f"grid-{swept.name}", usual, shows_label=True)
    if way == STEP:
        step = st.number_input("Step", value=None, format="%g", placeholder="Type a step", **kept(f"step-{swept.name}"))
        return {"step": step}
    if way == LISTED:
        hint = "Separate them with commas or spaces. Values outside the range are left out."
        listed = st.text_input("Values", placeholder="1, 2.5, 10", help=hint, **kept(f"listed-{swept.name}"))
        return {"grid": listed}
    return {"points": st.number_input("Points", 2, MAX_POINTS // 5, 50, **kept("points")), "log": way == LOG}


def _show_enlarged(emulator: Emulator, effect: Effect, look: Look, names: list[str], origin: Origin) -> None:
    settings = None
    if isinstance(effect, Curves):
        others = [name for name in names if name != effect.input.name][:LISTED_ON_HOVER]
        settings = settings_of_traces(effect, others, emulator.title, "Click to open in What if")
    figure = charts.effect_figure(effect, look, emulator.title, HEIGHT)
    reading = charts.effect_reading(effect, emulator.title)
    about = f"of {effect.input.name} on {emulator.title(effect.output)}"
    clicked = show_chart(figure, effect.to_frame, "effect", reading, about, origin=origin, trace_settings=settings)
    if clicked and isinstance(effect, Curves):
        open_in_what_if(effect.setting(clicked["trace"], clicked["point"]))


def _show_panels(
    emulator: Emulator,
    effects: list[Effect],
    look: Look,
    enlarged: str,
    name: str,
    shape: tuple[int, int],
    origin: Origin,
) -> None:
    """`shape` is the number of columns, and the height of a row."""

    def enlarge(event: Event) -> None:
        session.tab().view.controls["enlarged"] = effects[event["panel"]].input.name
        session.tab().save()

    def numbers() -> pd.DataFrame:
        return pd.concat([effect.to_frame() for effect in effects])

    figure = charts.panels_figure(effects, look, emulator.title, *shape, enlarged)
    reading = charts.panels_reading(effects, emulator.title, brief=True)
    exported = charts.panels_heading(effects[0], emulator.title) | unpicked(figure) | {"showlegend": True}
    about = emulator.title(effects[0].output)
    live: dict[str, Any] = {"on_event": enlarge, "choose_panel": True, "for_export": exported}
    if show_chart(figure, numbers, name, reading, about, origin=origin, **live):
        st.rerun()  # the choice of input lies outside this fragment
