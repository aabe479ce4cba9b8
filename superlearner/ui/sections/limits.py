"""The Risk page's charts: how each output is distributed, with a limit to drag."""

from typing import Any

import pandas as pd
import streamlit as st

from superlearner.charts import risk as charts
from superlearner.charts.risk import Bounds
from superlearner.charts.style import plotly_safe
from superlearner.emulator import Emulator, YesNo
from superlearner.explore.risk.outlook import Chance, Outlook
from superlearner.explore.risk.spread import fan_in, first_limit, spread_in
from superlearner.report.findings import Origin
from superlearner.tables import typed_number
from superlearner.ui import session
from superlearner.ui.live.component import Event, Frame, slider
from superlearner.ui.sections.question import posterior_doubts
from superlearner.ui.session import kept
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import show_chart
from superlearner.wording import joined
from superlearner.workspace import remembered

SIDES = ["At least", "At most"]
NOTABLY_BEYOND = 0.1
PAST_THE_ENDS = " Some runs stopped early, and beyond that the curves drawn are a guess."
FAN_KEY = "The bands hold half and nine tenths of the runs. As for their peaks: "


def limit_on(outlook: Outlook, name: str) -> Bounds:
    """The one that was set. The first is chosen from the draws."""
    limits = session.tab().view.limits
    if name not in limits:
        is_yes_no = isinstance(outlook.emulator.output(name).kind, YesNo)
        limits[name] = [0.5 if is_yes_no else first_limit(outlook.values[name]), None]
        session.tab().save()
    return limits[name][0], limits[name][1]


def chance_of(outlook: Outlook, limits: dict[str, Bounds], every: bool = True) -> Chance:
    return remembered(outlook, (repr(limits), every), lambda: outlook.chance(limits, every=every))


def chance_origin(outlook: Outlook, limits: dict[str, Bounds], title: str, **more: Any) -> Origin:
    """Each output that is drawn is named, with a limit or not, since together they decide the draws."""
    emulator, view, found = outlook.emulator, session.tab().view, chance_of(outlook, limits)
    named = {name: limits.get(name, (None, None)) for name in outlook.names}
    doubts = charts.doubts_reading(found) if is_doubtful(found) or found.failing >= charts.SLIGHT else ""
    event = joined((charts.limit_text(emulator, *each) for each in limits.items()), None)
    return Origin(
        emulator,
        title,
        "chance",
        {"limits": named, "uncertain": view.uncertain, "ranges": view.ranges},
        outputs=[name for name in limits if not is_mostly_chance(emulator, name)],
        cautions=[doubts, " ".join(posterior_doubts(emulator))],
        table=pd.DataFrame(
            {"Event": [event], "Chance (90% interval)": ["{} ({})".format(*charts.chance_texts(found))]}
        ),
        shows_runs=False,
        **more,
    )


def axis_titles(emulator: Emulator, name: str, is_curve: bool = False) -> dict[str, Any]:
    """Layout for a chart of new runs that is shown without the page's own heading."""
    output = emulator.title(name)
    titles = (emulator.title(emulator.curve(name)[1].axis.name), output) if is_curve else (output, "Share of runs")
    across, up = ({"title": {"text": plotly_safe(text), "standoff": 10}, "automargin": True} for text in titles)
    return {"xaxis": across, "yaxis": up, "margin": {"l": 64, "b": 48}}


def is_doubtful(found: Chance) -> bool:
    return max(found.beyond, found.failing) > NOTABLY_BEYOND


def is_mostly_chance(emulator: Emulator, name: str) -> bool:
    """A low R² is no fault where chance decides most of a run, and its distribution is what was learned."""
    return all(each.distribution and each.noisy for each in emulator.output(name).sources)


def show_limit(outlook: Outlook, name: str) -> None:
    emulator, values, bounds = outlook.emulator, outlook.values[name][:, 0], limit_on(outlook, name)
    side, is_yes_no = int(bounds[0] is None), isinstance(emulator.output(name).kind, YesNo)
    ends = [end for end in bounds if end is not None]
    span = charts.limit_span(emulator, name, values, [] if is_yes_no else ends)
    fan = remembered(outlook, ("fan", name), lambda: fan_in(outlook, name)) if name in emulator.curve_outputs else None
    spread = remembered(outlook, ("spread", name), lambda: spread_in(outlook, name))
    shape = "" if is_yes_no else f"{FAN_KEY if fan else ''}{charts.distribution_reading(values)} "
    bands = emulator.output(name).bands
    note = shape + charts.spread_reading(spread, emulator.title) + (PAST_THE_ENDS if bands and bands.ends else "")

    def moved(end: float) -> Bounds:
        return (bounds[0], end) if side else (end, bounds[1])

    def frame_at(limit: Bounds, found: Chance) -> Frame:
        value, interval = charts.chance_texts(found)
        readout = {"label": charts.limit_text(emulator, name, limit), "value": value, "interval": interval}
        if fan:
            return Frame(charts.fan_figure(emulator.curve(name)[1], *fan, span, limit), note, False, [readout])
        figure = charts.outcomes_figure(values, limit) if is_yes_no else charts.histogram_figure(values, span, limit)
        return Frame(figure, note, False, [readout])

    def follow(moves: dict[int, float]) -> Frame:
        return frame_at(moved(moves[0]), outlook.chance({name: moved(moves[0])}, steer=False))

    drawn_for = session.tab().project

    def let_go(event: Event) -> None:
        end = event["moves"]["0"]

        def store() -> None:
            session.tab().view.limits[name] = list(moved(typed_number(end) if isinstance(end, str) else end))

        session.changed(drawn_for, store)

    def turn(chosen: str) -> None:
        session.tab().view.limits[name] = [ends[0], None] if chosen == SIDES[0] else [None, ends[0]]

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{markdown_safe(emulator.title(name))}**", width="content")
        words = dict(zip(SIDES, ["Yes", "No"] if is_yes_no else SIDES, strict=True)).__getitem__
        tie = kept(f"limit-side-{name}", SIDES[side], turn)
        st.segmented_control("Side", SIDES, format_func=words, required=True, label_visibility="collapsed", **tie)
    frame = frame_at(bounds, chance_of(outlook, {name: bounds}))
    lead = "{label}: a chance of {value} ({interval}).".format(**frame.readouts[0])
    origin = chance_origin(outlook, {name: bounds}, f"The risk for {emulator.title(name)}", lead=lead)
    show_chart(
        frame.figure,
        lambda: charts.quantiles_table(values, name),
        f"risk-{outlook.names.index(name) + 1}",
        note,
        emulator.title(name),
        origin=origin,
        for_export=axis_titles(emulator, name, is_curve=bool(fan)),
        readouts=frame.readouts,
        on_event=let_go,
        follow=follow,
        sliders=[] if is_yes_no else [slider(span, ends[0], "Limit") | {"upright": bool(fan)}],
    )
