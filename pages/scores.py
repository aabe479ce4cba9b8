"""Can I trust it? What carries the weight?"""

from functools import partial

import streamlit as st

from superlearner.charts import scores
from superlearner.charts.curves import examples_chart, representations_table
from superlearner.charts.risk import calibration_chart, densities_table
from superlearner.charts.runs import PANELS, scatter_figure, scatter_reading
from superlearner.charts.style import Chart
from superlearner.emulator import WILL_RUN, Grade, verdict
from superlearner.explore.runs import error_scatter, wild_table
from superlearner.notes import Topic
from superlearner.report.findings import Origin
from superlearner.ui import session
from superlearner.ui.sections.columns import idle_inputs_offer
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import (
    download_csv,
    page_header,
    panel_pager,
    pick_explorable,
    require_emulator,
    show_chart,
)
from superlearner.wording import joined
from superlearner.workspace import SITE, remembered

heading = page_header("Scores", "Can I trust it? What carries the weight?")
whole = require_emulator()
with heading:
    emulator, output = pick_explorable(whole, derived=False, label_visibility="collapsed", width=300)

title = emulator.title(output)


def show(chart: Chart) -> None:
    origin = Origin(emulator, f"{chart.name.capitalize()}: {title}", outputs=[output], shows_runs=False)
    show_chart(*chart, about=title, origin=origin)


def show_errors() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Where the errors are", anchor=False)
        shown = panel_pager(len(emulator.inputs), PANELS, "errors")
    scatter = remembered(emulator, ("errors", output), lambda: error_scatter(emulator, output))
    figure = scatter_figure(scatter, list(scatter.inputs)[shown], emulator.title, "Size of the error", 370)
    reading = scatter_reading(scatter, emulator.title, "The error")
    numbers = partial(scatter.to_frame, f"size of the error in {title}")
    show_chart(figure, numbers, "errors", reading, title, origin=Origin(emulator, f"Where the errors are: {title}"))


def show_wild_runs() -> None:
    project = session.project()
    with st.expander("The wild runs that were left out", expanded=True):
        st.dataframe(wild_table(emulator, output), hide_index=True)
        can_retrain = not (SITE.view_only or project.out_of_date or project.training)
        if can_retrain and st.button("They are real: put them back and retrain"):
            project.draft.change(keep_wild=True)
            project.train()
            st.rerun()


found = verdict(emulator, output)
alert = st.success if found.grade.trusted else st.error if found.grade == Grade.GUESSING else st.warning
alert(f"**{found.grade}.** {markdown_safe(found.explanation)}")

for note in whole.shown_notes:
    if note.topic == Topic.FAILURES and whole.knows_failures:
        st.info(f"{markdown_safe(note)} To see where, choose **{WILL_RUN}** as the output here or on Effects.")
if emulator.output(output).wild:
    show_wild_runs()
idle_inputs_offer(whole)
ranking, agreement = st.columns([3, 2], gap="medium")
with ranking:
    st.subheader("Scores and weights", anchor=False)
    show(scores.weights_chart(emulator, output))
with agreement:
    chart = remembered(emulator, ("agreement", output), lambda: scores.agreement_chart(emulator, output))
    st.subheader(chart.name.capitalize(), anchor=False)
    show(chart)

if output in emulator.curve_outputs:
    st.subheader("Held-out runs", anchor=False)
    show(remembered(emulator, ("examples", output), lambda: examples_chart(emulator, output)))
    ways = representations_table(emulator, output)
    st.dataframe(ways.style.format(scores.formats_of(ways)), hide_index=True, width=520)
    st.caption("The curves are predicted in each of these ways, and blended. Those far behind were scored on one fold.")

if distribution := emulator.output(output).distribution:
    st.subheader("The distribution of a run", anchor=False)
    calibration, shapes = st.columns([3, 2], gap="medium")
    with calibration:
        show(calibration_chart(distribution))
    shapes.dataframe(densities_table(distribution), hide_index=True)

table = scores.scores_table(emulator, output)
st.dataframe(
    table.drop(columns="Note").style.format(scores.formats_of(table)), hide_index=True, height="content", placeholder=""
)
if emulator.output(output).kind.log:
    st.caption("The errors are of the natural logarithm, so 0.1 is about 10% of the value.")
for note, rows in table[table["Note"] != ""].groupby("Note", sort=False):
    st.caption(markdown_safe(f"{joined(rows['Candidate'], None)}: {note}"))
if len(checks := scores.checks_table(emulator, output)):
    st.dataframe(checks.style.format(scores.formats_of(checks)), hide_index=True)
    download_csv(emulator.checks, "checks")

if len(emulator.outputs) > 1:
    st.subheader("All outputs", anchor=False)
    overview = remembered(emulator, "overview", lambda: scores.overview_chart(emulator))
    show_chart(*overview, origin=Origin(emulator, "How well each output is predicted", shows_runs=False))

has_residuals = not emulator.output(output).kind.several
where, residuals = st.columns([3, 2], gap="medium") if emulator.shows_runs and has_residuals else [st.container()] * 2
if emulator.shows_runs:
    with where:
        show_errors()
if has_residuals:
    with residuals:
        st.container(horizontal=True, vertical_alignment="center").subheader("Residuals", anchor=False)
        show(scores.residuals_chart(emulator, output))
for note in emulator.shown_notes:
    if note not in found.caveats:
        st.caption(markdown_safe(note))
