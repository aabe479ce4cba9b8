"""Was my table read correctly? Which columns are inputs and outputs?"""

from functools import partial

import streamlit as st

from superlearner.charts.curves import runs_chart
from superlearner.charts.runs import PANELS, scatter_figure, scatter_reading
from superlearner.emulator import column_title, describe_input, usable_rows
from superlearner.explore.runs import output_scatter
from superlearner.report.findings import Origin
from superlearner.tables import describe_table
from superlearner.ui import session, upload
from superlearner.ui.sections import columns, opening
from superlearner.ui.sections.curve_grouping import curves_editor
from superlearner.ui.sections.summaries import summary_menu
from superlearner.ui.session import kept, widget_key
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import (
    PREVIEW_COLUMNS,
    PREVIEW_ROWS,
    example_button,
    input_errors,
    next_button,
    output_picker,
    page_header,
    panel_pager,
    show_chart,
)
from superlearner.workspace import Project, remembered

tab = session.tab()


def welcome() -> None:
    st.markdown(
        "Superlearner turns a table of simulator runs into an **emulator**: a fast stand-in that you can question "
        "in place of the simulator. Your table stays on the machine that runs this dashboard."
    )
    own, example = st.columns([3, 2], border=True)
    with own:
        st.subheader("Open your table", anchor=False)
        st.caption(f"A row for each run, and a column for each input and output. {upload.FORMS}; or a saved .emulator.")
        opening.uploader("Drop a file here, or browse for it")
    with example:
        st.subheader("Or see it work first", anchor=False)
        st.caption(
            "Releases of sterile males against mosquitoes: eight inputs and three outputs. "
            "It is an illustration from a small simulation, not published data."
        )
        example_button("primary")
    opening.recent_work()


def plot_runs(project: Project) -> None:
    recipe, frame, inputs = project.draft.data_recipe, project.runs.frame, list(project.draft.columns("input"))
    if not recipe.outputs or not inputs:
        st.info("Choose at least one output and one input, and they will be plotted here.")
        return
    title = partial(column_title, labels=project.view.labels, units=project.view.units)
    with st.container(horizontal=True, vertical_alignment="center"):
        output = output_picker(recipe.outputs, title, label_visibility="collapsed")
        if output in project.runs.curves:
            by = st.selectbox(
                "Colour by",
                inputs,
                format_func=lambda name: f"Coloured by {title(name)}",
                label_visibility="collapsed",
                **kept("curves-by"),
            )
        else:
            shown = panel_pager(len(inputs), PANELS, "data")
        summary_menu([output] if output in project.runs.curves else list(project.runs.curves), train=False)
    origin = Origin(project.table.frame, f"The runs: {title(output)}")
    if curves := project.runs.curves.get(output):
        used, described = usable_rows(frame, recipe, [])[0], describe_input(by, frame[by])
        codes = described.encode(frame[by].where(frame.index.isin(used.index)), strict=False)
        show_chart(*runs_chart(curves, output, described, codes, title), about=title(output), origin=origin)
        return
    scatter = remembered(
        project.table,
        ("scatter", output, repr(recipe)),
        lambda: output_scatter(
            usable_rows(frame, recipe, [])[0],
            inputs,
            output,
            (columns.proposed_scales(project) | recipe.log).get(output, False),
        ),
    )
    figure = scatter_figure(scatter, list(scatter.inputs)[shown], title, title(output), height=370)
    reading = scatter_reading(scatter, title, title(output))
    show_chart(figure, lambda: scatter.to_frame(output), "runs", reading, about=title(output), origin=origin)


def table_view(project: Project) -> None:
    summary, *notes = remembered(project.table, "summary", lambda: describe_table(project.table))
    notes += project.runs.notes
    st.markdown(" ".join([markdown_safe(summary), *(f":gray[{markdown_safe(note)}]" for note in notes)]))
    columns.roles_question(project)
    columns.failed_runs_notice(project)
    controls, chart = st.columns([1, 3], gap="medium")
    with controls:
        columns.role_picker(project, "output", "Outputs", "What the simulator gives. The emulator predicts these.")
        advice = "What you set. An output used as an input gives a falsely good emulator."
        columns.role_picker(project, "input", "Inputs", advice)
        next_button("train", type="primary", width="stretch", disabled=bool(project.draft.in_doubt))
    with chart, input_errors():
        plot_runs(project)

    names = ["Columns", "Preview", "Filter rows", "Limits and scales", "Curves", "Reading the file"]
    roles, preview, rows, limits, curves, reading = st.tabs(names, key=widget_key("data-tabs"))
    with roles:
        st.caption(
            "Double-click a role, label or unit to change it. Rows with the same **group** stay together in every "
            "split; a **weight** says how much each row counts."
        )
        columns.roles_editor(project)
    with preview:
        st.dataframe(
            project.table.frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS].rename(lambda row: row + 1), placeholder=""
        )
        if len(project.table.frame) > PREVIEW_ROWS:
            st.caption(f"The first {PREVIEW_ROWS:,} rows.")
        if project.table.frame.shape[1] > PREVIEW_COLUMNS:
            st.caption(f"The first {PREVIEW_COLUMNS:,} columns.")
    with rows:
        columns.filter_editor(project)
    with limits, input_errors():
        columns.limits_editor(project)
        columns.scales_editor(project)
        columns.check_limits(project)
    with curves:
        curves_editor(project)
    with reading, input_errors():
        if tab.reading:
            opening.reading_options(tab.reading, project.table)
        else:
            st.caption("To read the file another way, or to join another to it, open it again.")
    opening.recent_work()


heading, messages = st.container(), st.container()
with messages:
    opening.open_chosen_files()
with heading:
    row = page_header("Data", "Was my table read correctly? Which columns are inputs and outputs?")
if tab.project is None:
    welcome()
else:
    # A new key closes it once a file has been chosen.
    key = widget_key(f"another-{upload.uploads_so_far()}")
    with row, st.popover("Open another", icon=":material/folder_open:", key=key):
        opening.uploader("A table, or a saved emulator")
        example_button("secondary")
    table_view(tab.project)
