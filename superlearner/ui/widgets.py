"""Pieces that several pages share."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NoReturn

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from superlearner.charts.axes import Titles
from superlearner.charts.drawing import whole_names
from superlearner.charts.style import csv_bytes, plotly_safe
from superlearner.emulator import Emulator, column_title
from superlearner.errors import InputError
from superlearner.report.findings import Numbers, Origin, Shown
from superlearner.ui import session
from superlearner.ui.live.component import Keeping, live_chart
from superlearner.ui.navigation import go_to, page_file
from superlearner.ui.session import kept, kept_among
from superlearner.ui.status import job_badge, job_panel, result_badges
from superlearner.ui.text import markdown_safe
from superlearner.workspace import remembered

MOST_NAMES = 300  # of a table's columns

PREVIEW_ROWS, PREVIEW_COLUMNS = 1000, 300


@contextmanager
def input_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        st.error(markdown_safe(error), icon=":material/error:")


def page_header(title: str, question: str, shows_training: bool = False) -> DeltaGenerator:
    """Draw the heading and the state of the results. Returns its row, which has room for a control on the right."""
    tab = session.tab()
    project, row = tab.project, st.container(horizontal=True, vertical_alignment="center")
    with row:
        st.header(title, anchor=False, width="content")
        st.markdown(f":gray[{question}]", width="stretch")
        if project:
            name = project.state.name
            st.badge(markdown_safe(name if len(name) < 36 else f"{name[:34]}…"), icon=":material/table:", color="gray")
            result_badges(project)
        if project and project.training and not shows_training:
            job_badge()
    unsaved = list(project.folder.unsaved.values()) if project else []
    # Always one slot, so that a message does not shift the elements beneath it and remount their charts.
    with st.container() if tab.notice or unsaved else st.empty():
        if tab.notice:
            st.info(markdown_safe(tab.notice), icon=":material/info:")
            tab.notice = ""
        if unsaved:
            st.warning(
                f"This work could not be written to disk ({markdown_safe(unsaved[0])}). It is safe while the dashboard "
                "runs. To keep it, download the emulator from the Share page.",
                icon=":material/warning:",
            )
    return row


def require_emulator() -> Emulator:
    """A page asks once, and passes it on: a training may end while the page is being drawn."""
    project = session.tab().project
    training, emulator = (project.training, project.emulator) if project else (False, None)
    if emulator is None:
        if training:
            st.markdown("This page will fill in as soon as the training ends.")
            job_panel()
        else:
            first_step()
        st.stop()
    return emulator


def first_step() -> None:
    """Say what comes first, and offer the example."""
    project = session.tab().project
    with st.container(border=True):
        st.subheader("Nothing to show yet", anchor=False)
        if project and project.job and project.job.message:
            st.warning(markdown_safe(project.job.message))
        if project:
            st.markdown(f"First train an emulator on {markdown_safe(project.state.name)}.")
        else:
            st.markdown("First open a table of runs and train an emulator on it. Or see how it works on an example.")
        with st.container(horizontal=True, vertical_alignment="center"):
            example_button("primary")
            step = "train" if project else "data"
            st.page_link(page_file(step), label=f"Go to {step.title()}")


def example_button(kind: Literal["primary", "secondary"]) -> None:
    if st.button("Try the example", type=kind, icon=":material/play_arrow:", help="Sterile males against mosquitoes"):
        session.tab().open_example()
        st.rerun()
    if st.button("Or one with curves", type="tertiary", help="A random outbreak, with its cases on each day"):
        session.tab().open_example("outbreak")
        st.rerun()


def output_picker(outputs: Sequence[str], title: Titles, **options: Any) -> str:
    """The choice holds on every page."""
    if len(outputs) == 1:
        return outputs[0]
    tie = kept_among("output", outputs)
    return st.selectbox("Output", outputs, format_func=option_titles(outputs, title), **options, **tie)


def pick_explorable(emulator: Emulator, derived: bool = True, **options: Any) -> tuple[Emulator, str]:
    """An output, or "will it run?", and the emulator that has it. With `derived`, also what follows from one."""
    names = dict.fromkeys([*emulator.explorable, *(emulator.numbers if derived else ())])
    output = output_picker(list(names), emulator.title, **options)
    return emulator.about(output), output


def segments(
    label: str, options: Sequence[str], name: str, default: str | None = None, shows_label: bool = False, **look: Any
) -> str:
    """A row of buttons, of which one is always chosen: at first `default`, or else the first."""
    look |= {"label_visibility": "visible" if shows_label else "collapsed", "required": True}
    return str(st.segmented_control(label, options, default=default or options[0], **look, **kept(name)))


def pick_column(emulator: Emulator, label: str, columns: Sequence[str], name: str, **look: Any) -> Any:
    usual = None if look.get("index", 0) is None else columns[look.get("index", 0)]
    return st.selectbox(label, columns, format_func=column_titles(emulator), **look, **kept(name, usual))


def pick_columns(emulator: Emulator, label: str, columns: Sequence[str], name: str, **look: Any) -> list[str]:
    return st.multiselect(label, columns, format_func=column_titles(emulator), **look, **kept(name))


def next_button(path: str, **look: Any) -> None:
    if st.button(f"Next: {path}", icon=":material/arrow_forward:", icon_position="right", **look):
        go_to(path)


def panel_pager(count: int, per_page: int, key: str) -> slice:
    """Which of a long list of inputs to show."""
    starts = range(0, count, per_page)
    if len(starts) < 2:
        return slice(None)
    wording = {at: f"Inputs {at + 1} to {min(at + per_page, count)} of {count}, clearest first" for at in starts}
    look: dict[str, Any] = {"format_func": wording.get, "label_visibility": "collapsed", "width": 300}
    start = st.selectbox("Inputs shown", starts, **look, **kept(f"pager-{key}"))
    return slice(start, start + per_page)


def option_titles(names: Sequence[str], title: Titles) -> Titles:
    """A select box tells its options apart by their text, so columns that share a label also show their names."""
    counts = Counter(map(title, names))
    return lambda name: title(name) if counts[title(name)] == 1 else f"{title(name)} [{name}]"


def column_titles(emulator: Emulator) -> Titles:
    return option_titles(list(dict.fromkeys([*emulator.inputs, *emulator.outputs, *emulator.numbers])), emulator.title)


def open_in_what_if(setting: dict[str, Any]) -> NoReturn:
    session.tab().view.setting.update(setting)
    session.tab().save()
    go_to("what-if")


def show_chart(
    figure: go.Figure,
    numbers: Numbers,
    name: str,
    reading: str | None = None,
    about: str = "",
    *,
    origin: Origin,
    **live: Any,
) -> dict[str, Any] | None:
    """A chart with its reading and downloads, whose names say what it is `about`.

    The `origin` goes with it into the report. `live` and the event returned are those of `live_chart`.
    """
    stem, reading = file_stem(f"{name} {about}"), reading or ""
    live["keeping"] = _keeping(Shown(origin, stem, numbers, reading, figure, live.get("for_export")))
    live["names"] = names_in(origin.source)
    with st.container(gap=None, horizontal_alignment="right"):
        event = live_chart(figure, f"chart-{file_stem(name)}", stem, reading, **live)
        download_csv(numbers, f"{name} {about}", icon=None, key=f"csv-{file_stem(name)}")
    return event


def add_button(origin: Origin, numbers: Numbers, name: str) -> None:
    """Adds a result that has no chart to the report."""
    if keeping := _keeping(Shown(origin, file_stem(name), numbers)):
        label = ":green[✓ In the report]" if keeping.kept else "Add to report"
        st.button(label, f"add-{file_stem(name)}", on_click=keeping.keep, args=[""], type="tertiary")


def names_in(source: Emulator | pd.DataFrame | None) -> list[str]:
    """Those that a download spells out."""
    if isinstance(source, Emulator):
        return remembered(source, "whole names", lambda: whole_names(source))
    view, columns = session.tab().view, () if source is None else source.columns[:MOST_NAMES]
    return [plotly_safe(column_title(name, view.labels, view.units)) for name in columns]


def _keeping(shown: Shown) -> Keeping | None:
    """The button adds what was drawn, to the project that it was drawn for, whatever has happened since."""
    if (project := session.tab().project) is None:
        return None

    def keep(seen: str) -> None:
        finding = shown.finding(seen)
        try:
            with project.changing_findings() as view:
                view.add_finding(finding)
        except InputError as error:
            session.tab().notice = str(error)
            st.rerun()  # the whole page, even from within a fragment

    alike = [each for each in project.view.findings if each.title == shown.origin.title]  # most need no digest
    return Keeping([each.seen for each in alike if each.digest == shown.digest], keep)


def download_csv(numbers: Numbers, name: str, label: str = "CSV", **options: Any) -> None:
    def content() -> bytes:
        return csv_bytes(numbers() if callable(numbers) else numbers)

    options = {"type": "tertiary", "icon": ":material/download:", "key": f"csv-{file_stem(name)}"} | options
    st.download_button(label, content, f"{file_stem(name)}.csv", "text/csv", on_click="ignore", **options)


def file_stem(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name).strip("-")[:80] or "superlearner"
