"""The Search page's second tab: what to run next, and what to do with the results."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from superlearner.charts import next_runs as charts
from superlearner.emulator import Emulator, Space
from superlearner.errors import InputError
from superlearner.explore.calibration.posterior import Posterior
from superlearner.explore.calibration.tables import kept_observations
from superlearner.explore.search.learning import learning_curve
from superlearner.explore.search.new_runs import RunCheck, check_runs
from superlearner.explore.search.next_runs import MAX_RUNS, propose_runs
from superlearner.report.findings import Origin
from superlearner.tables import Table
from superlearner.ui import session, upload
from superlearner.ui.sections.question import UNKNOWN_CALIBRATION, calibration_asked
from superlearner.ui.sections.search_controls import COLUMNS, number_box, output_span, search, seed_box, where_to_search
from superlearner.ui.sections.search_design import show_first_design
from superlearner.ui.sections.search_goal import goal_keywords
from superlearner.ui.session import kept, kept_among
from superlearner.ui.status import result_of
from superlearner.ui.widgets import download_csv, input_errors, output_picker, show_chart
from superlearner.workspace import SITE, remembered

WHOLE, PLAUSIBLE, CONTOUR = "The whole space", "The plausible region", "A threshold contour"
OPTIMUM, CHANCE = "Improving my optimum", "Firming up the chance on Risk"
POSTERIOR, NEXT_RUNS = "Sharpening the posterior", "What to run next"
SHORT_NUMBER = st.column_config.NumberColumn(format="%.5g")


def show_next_runs(emulator: Emulator) -> None:
    controls, results = st.columns(COLUMNS, gap="medium")
    with controls, st.container(gap="xsmall"):
        output = output_picker([*emulator.numbers, *emulator.curve_outputs], emulator.title)
        options = _batch_controls(emulator, output)
    with results:
        batch, learning = st.columns(2)
        table = st.container()
        with batch, input_errors():
            st.markdown("**Runs to make next**")
            _show_batch(emulator, output, options, table)
        if not SITE.view_only:
            with st.container(border=True), input_errors():
                _show_new_results(emulator, output)
    with st.expander("Start afresh: a first design from typed ranges", key="first-design", on_change="rerun") as fresh:
        if fresh.open:
            show_first_design()
    with learning, input_errors():
        st.markdown("**Would more runs help?**")
        _show_learning(emulator, output)


def _batch_controls(emulator: Emulator, output: str) -> dict[str, Any]:
    options: dict[str, Any] = {"count": st.number_input("Number of runs", 1, MAX_RUNS, 20, **kept("batch-size"))}
    observed, posterior = {}, Posterior.kept_in(emulator)
    with suppress(InputError):  # the Calibrate page tells of it
        observed = kept_observations(emulator)
    aims = [WHOLE, CONTOUR, OPTIMUM] if output in emulator.numbers else [WHOLE]
    aims += [PLAUSIBLE] if observed else []
    aims += [POSTERIOR] if posterior else []
    aims += [CHANCE] if emulator.limits else []
    aim = st.radio("Aim them at", aims, **kept_among("batch-aim", aims))
    if aim == PLAUSIBLE:
        options |= {"observed": observed, "of": emulator.observations.get("of", "run")}
    elif aim == POSTERIOR:
        options["posterior"] = posterior
    elif aim == CONTOUR:
        options["output"] = output
        options["threshold"] = number_box("Threshold", f"batch-threshold-{output}", *output_span(emulator, output))
    elif aim == OPTIMUM:
        options |= goal_keywords(emulator)
    elif aim == CHANCE:
        options |= {"limits": emulator.limits, "uncertain": emulator.uncertain}
    elif len(emulator.outputs) > 1 and not st.toggle("For every output", True, **kept("every-output")):
        options["output"] = output
    options["ranges"] = where_to_search(emulator)
    with st.expander("More options"):
        options["seed"] = seed_box()
    return options


def _show_batch(emulator: Emulator, output: str, options: dict[str, Any], below: DeltaGenerator) -> None:
    batch = search("Choosing runs…", propose_runs, emulator, **options)
    varied = sorted(emulator.by_importance([output]), key=lambda name: -min(batch[name].nunique(), 3))
    runs = emulator.space.decode(emulator.shown_runs[: charts.MAX_DOTS])
    figure = charts.batch_figure(batch, Space(tuple(emulator.space[name] for name in varied)), runs, emulator.title)
    reading = charts.batch_reading(len(batch), options, emulator.title)
    show_chart(figure, batch, "where the runs go", reading, origin=_batch_origin(emulator, options))
    with below:
        if emulator.neighbourhood.dependent:
            advice = "The inputs depend on each other in the table. Check that your simulator accepts these runs."
            st.warning(advice, icon=":material/warning:")
        download_csv(batch, "next runs", "Download the runs", type="primary")
        short = {each.name: SHORT_NUMBER for each in emulator.space if each.kind == "number"}
        st.dataframe(batch[emulator.inputs], hide_index=True, height=213, column_config=short)


def _batch_origin(emulator: Emulator, options: dict[str, Any]) -> Origin:
    if "posterior" not in options:
        return Origin(emulator, "Runs to make next", "propose_runs", options)
    if (asked := calibration_asked(emulator)) is None:
        return Origin(emulator, "Runs to make next", cautions=[UNKNOWN_CALIBRATION])
    return Origin(emulator, "Runs to make next", "propose_runs", options | {"posterior": asked})


def _show_learning(emulator: Emulator, output: str) -> None:
    if SITE.view_only:
        st.info("A learning curve needs training, which is turned off in a view-only dashboard.")
        return
    if output in emulator.curve_outputs or output not in emulator.outputs:
        st.info("A learning curve needs an output that is trained as one number, such as a curve's peak.")
        return
    job = session.project().refitting(learning_curve, emulator, output=output)
    if curve := result_of(job, "Refitting on fewer runs…"):
        figure = charts.learning_figure(curve, emulator.title)
        title, reading = emulator.title(output), charts.learning_reading(curve)
        origin = Origin(
            emulator, f"Would more runs help {title}?", "learning_curve", {"output": output}, shows_runs=False
        )
        show_chart(figure, curve.points, "learning curve", reading, title, origin=origin)


def _show_new_results(emulator: Emulator, output: str) -> None:
    st.markdown("**When the results come back**")
    if table := upload.second_table("Fill in the outputs of the downloaded file, and add it here", "new-runs"):
        check = remembered(emulator, ("new runs", table), lambda: check_runs(emulator, table.frame))
        _show_check(emulator, table, check, output)


def _show_check(emulator: Emulator, table: Table, check: RunCheck, output: str) -> None:
    output = output if output in check.scores.index else check.scores.index[0]
    reading = charts.check_reading(check, output, emulator.title)
    flattered = f"{check.known:,} of these runs are already in the table, results and all. They flatter this score."
    origin = Origin(
        emulator, f"New runs of {emulator.title(output)}, as predicted", cautions=[flattered] if check.known else []
    )
    show_chart(charts.check_figure(check, output, emulator.title), check.points, "new runs", reading, origin=origin)
    if len(check.scores) > 1:
        st.dataframe(charts.check_table(check, emulator.title), hide_index=True)
    if check.known:
        st.warning(flattered, icon=":material/warning:")
    runs = table.frame
    if check.blank.any() and not st.checkbox(f"Count rows with no result ({check.blank.sum():,}) as failed runs"):
        runs = runs[~check.blank]
    if st.button("Add the runs and retrain", type="primary", icon=":material/add:"):
        project = session.project()
        project.add_runs(replace(table, frame=runs))
        session.tab().reading = None  # its files no longer give the whole table
        session.tab().notice = f"{reading} The table now has {project.state.rows:,} runs."
        upload.forget("new-runs")
        st.rerun()
