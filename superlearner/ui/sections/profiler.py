"""The What if page's profiler: a row of curves for each output, over a slider for each input."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from superlearner.charts.axes import Span
from superlearner.charts.what_if import COVERS, profile_figure, profile_labels, profile_reading
from superlearner.emulator import Emulator, Input
from superlearner.explore.what_if import Profile, what_if
from superlearner.report.findings import Origin
from superlearner.tables import typed_number
from superlearner.ui import session
from superlearner.ui.live.component import Event, Frame, slider
from superlearner.ui.sections.ranges import SHOWN_FIRST
from superlearner.ui.widgets import input_errors, show_chart
from superlearner.wording import estimate_text, joined
from superlearner.workspace import Project

ROW_HEIGHTS, LEAST_ROW_HEIGHT = {1: 300, 2: 195, 3: 130}, 112
POINTS_ACROSS = 168  # shared by the columns, so wider ones get smoother curves


@input_errors()
def show_profiler(emulator: Emulator, outputs: list[str], inputs: list[str], fit: bool, **options: Any) -> None:
    """`fit` scales each row to its curves, and not to the runs."""
    options |= {"outputs": outputs, "points": POINTS_ACROSS // min(len(inputs), SHOWN_FIRST)}
    spans = {} if fit else {output: _observed_range(emulator, output) for output in outputs}
    for position, bank in enumerate(np.array_split(inputs, -(-len(inputs) // SHOWN_FIRST))):
        _show_bank(emulator, position, spans, options | {"inputs": bank.tolist()})


def _show_bank(emulator: Emulator, position: int, spans: dict[str, Span], options: dict[str, Any]) -> None:
    setting = dict(session.tab().view.setting)
    profile = what_if(emulator, setting, **options)
    sliders = [each.input for each in profile.sweeps]

    def frame_of(shown: Profile) -> Frame:
        readouts = []
        for each in shown.responses:
            value, interval = estimate_text(*each.estimate)
            covers = f"{shown.level:.0%} for {COVERS[each.of]}"
            readouts.append({"label": emulator.title(each.output), "value": value, "interval": f"{interval}\n{covers}"})
        figure = profile_figure(shown, ROW_HEIGHTS.get(len(readouts), LEAST_ROW_HEIGHT), spans)
        reading = " ".join(shown.warnings) or profile_reading(shown, emulator.title)
        return Frame(figure, reading, bool(shown.warnings), readouts)

    figure, reading, warns, readouts = frame_of(profile)
    estimates = [(emulator.title(each.output), *estimate_text(*each.estimate)) for each in profile.responses]
    origin = Origin(
        emulator,
        f"{joined(map(emulator.title, options['outputs']))} around one setting",
        "what_if",
        {"setting": profile.setting, **options},
        outputs=options["outputs"],
        cautions=profile.warnings,
        lead=f"At this setting, {joined(('{} is {} ({})'.format(*each) for each in estimates), None)}.",
        shows_runs=emulator.neighbourhood.dependent,
    )
    show_chart(
        figure,
        profile.to_frame,
        f"what-if-{position + 1}",
        reading,
        emulator.title(profile.responses[0].output),
        origin=origin,
        warns=warns,
        readouts=readouts,
        on_event=partial(move_setting, sliders, session.tab().project),
        follow=lambda moves: frame_of(what_if(emulator, setting | moved_to(sliders, moves), **options)),
        sliders=[slider(each.input, each.code, emulator.title(each.input.name)) for each in profile.sweeps],
        for_export=profile_labels(profile, emulator.title),
    )


def moved_to(sliders: list[Input], moves: Mapping[Any, Any]) -> dict[str, Any]:
    """The inputs' values, from their sliders' codes or from what was typed."""
    values = {}
    for position, moved in moves.items():
        each, code = sliders[int(position)], typed_number(moved) if isinstance(moved, str) else moved
        values[each.name] = each.value(round(code) if each.kind == "whole" else code)
    return values


def move_setting(sliders: list[Input], drawn_for: Project | None, event: Event) -> None:
    def store(move: Mapping[Any, Any]) -> None:
        session.tab().view.setting |= moved_to(sliders, move)

    for position, moved in event["moves"].items():
        session.changed(drawn_for, partial(store, {position: moved}))
    st.rerun()  # the whole page, even from within a fragment


def _observed_range(emulator: Emulator, output: str) -> Span:
    observed = emulator.output(output).observed
    return observed.min(), observed.max()
