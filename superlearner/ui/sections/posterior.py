"""The Calibrate page's first tab: the posterior, and what can be done with it."""

from functools import partial
from typing import Any

import streamlit as st

from superlearner.charts import calibration as charts
from superlearner.charts.pairs import pairs_figure
from superlearner.charts.style import plotly_safe
from superlearner.emulator import MAX_SEED, Emulator, Space
from superlearner.explore.calibration.observed import measured_from
from superlearner.explore.calibration.posterior import Posterior
from superlearner.explore.calibration.readings import limit_reading, readings
from superlearner.explore.calibration.self_check import check_calibration
from superlearner.explore.calibration.tables import kept_observations
from superlearner.explore.risk.inputs import uncertain_space
from superlearner.report.findings import Origin
from superlearner.ui import session
from superlearner.ui.navigation import go_to
from superlearner.ui.sections.observations import known_inputs, option
from superlearner.ui.sections.pairs import pick_paired
from superlearner.ui.sections.question import UNKNOWN_CALIBRATION, calibration_asked, question_of
from superlearner.ui.sections.search_next import NEXT_RUNS, POSTERIOR
from superlearner.ui.sections.uncertain import uncertain_controls
from superlearner.ui.session import widget_key
from superlearner.ui.status import result_of
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import download_csv, open_in_what_if, show_chart
from superlearner.workspace import SITE, Job, remembered

FIRST_PAIRED = 4


def posterior_controls(emulator: Emulator) -> dict[str, Any]:
    """The keywords of `calibrate`, besides what the emulator holds."""
    with st.expander("Priors, and inputs to hold fixed", key=widget_key("priors"), on_change="rerun") as priors:
        if priors.open:
            with st.container(gap="xsmall"):
                uncertain_controls(emulator, "priors", known_inputs(emulator))
    with st.expander("More options"):
        meaning = "How wrong the simulator itself may be, as a share of the observed values. It widens the posterior."
        tie = option("allowance", 0.0)
        allowance = st.number_input("Allowance, in %", 0.0, 100.0, step=5.0, format="%g", help=meaning, **tie)
        seed = st.number_input("Seed", 0, MAX_SEED, help="The same seed gives the same answer.", **option("seed", 0))
    of = emulator.observations.get("of", "run")
    return {"ranges": emulator.ranges, "allowance": allowance / 100, "of": of, "seed": int(seed)}


def show_posterior(emulator: Emulator, options: dict[str, Any]) -> None:
    project, observed = session.project(), kept_observations(emulator)
    question = question_of(emulator, options)
    is_stale = emulator.posterior.get("question", question) != question
    posterior = Posterior.kept_in(emulator)
    if observed:
        measured_from(emulator, observed)  # a mistake is told now, and not when Calibrate is pressed
        uncertain_space(emulator.space, emulator.priors)
    elif not posterior:
        st.info("Type or upload what you observed, and this will find the settings that could have produced it.")
        return
    job = project.calibration
    if not (job and job.active) and (is_stale or not posterior or "question" not in emulator.posterior):
        _offer(question, options, bool(observed), bool(posterior) and is_stale)
    if job and not job.result:
        result_of(job, "Calibrating…", can_cancel=True)
    if posterior:
        _show(emulator, posterior)
        if observed and not SITE.view_only:
            _show_check(emulator, question, options["seed"])


def _offer(question: str, options: dict[str, Any], can_start: bool, is_stale: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if SITE.view_only:
            st.caption("Calibrating is turned off in a view-only dashboard. History matching is not.")
        elif st.button("Calibrate", type="primary", icon=":material/play_arrow:", disabled=not can_start):
            session.project().calibrate(question, **options)
            st.rerun()
        if is_stale:
            st.markdown(":orange[:material/update: The results below are for earlier data, choices or runs.]")


def _show(emulator: Emulator, posterior: Posterior) -> None:
    for fault in posterior.faults:
        st.error(fault, icon=":material/block:")
    said = ""
    if posterior.reproduced:
        said = " ".join(readings(posterior, emulator.title)) or "The data narrow no input much."
        st.markdown(f"**{markdown_safe(said)}**")
    origin = partial(_origin, emulator, posterior, calibration_asked(emulator))
    fit, exported = charts.fit_chart(emulator, posterior), _axis_titles(emulator, posterior)
    show_chart(*fit, origin=origin("The fit to the data", "posterior_fit"), for_export=exported)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Send the posterior to Risk", icon=":material/percent:"):
            _send_to_risk(posterior)
        if st.button("Best setting in What if", icon=":material/tune:"):
            open_in_what_if(posterior.best)
        download_csv(posterior.draws, "posterior draws", "Download the draws", type="secondary")
    if limit := limit_reading(posterior):
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(limit, width="stretch")
            if st.button("Propose runs", icon=":material/add:"):
                session.tab().view.controls |= {"search-tab": NEXT_RUNS, "batch-aim": POSTERIOR}
                go_to("search")
    reading = "Each input after the data, in blue, and before them, in grey."
    figure, table = charts.marginals_figure(emulator, posterior), charts.summary_table(emulator, posterior)
    summary = origin("The posterior of each input", "posterior_summary", lead=said, table=table)
    show_chart(figure, posterior.summary().reset_index(), "posterior", reading, origin=summary)
    st.table(table.map(markdown_safe), border="horizontal", hide_index=True)
    if len(posterior.unknown) > 1:
        _show_pairs(emulator, posterior, origin("The posterior of pairs of inputs", "posterior_draws"))


def _axis_titles(emulator: Emulator, posterior: Posterior) -> dict[str, Any]:
    """Layout that names the axis of each curve's panel."""
    return {
        f"xaxis{panel if panel > 1 else ''}": {"title": {"text": plotly_safe(emulator.title(axis.name))}}
        for panel, fit in enumerate(posterior.fits[: charts.MOST_FITS], 1)
        if len(fit.along) and (axis := emulator.curve(fit.output)[1].axis)
    }


def _origin(
    emulator: Emulator, posterior: Posterior, asked: dict[str, Any] | None, title: str, analysis: str, **more: Any
) -> Origin:
    cautions = [*posterior.faults, limit_reading(posterior) or "", "" if asked else UNKNOWN_CALIBRATION]
    return Origin(emulator, title, analysis if asked else "", asked or {}, cautions=cautions, shows_runs=False, **more)


def _show_pairs(emulator: Emulator, posterior: Posterior, origin: Origin) -> None:
    ordered = emulator.by_importance([each.output for each in posterior.fits])
    unknown = [name for name in ordered if name in posterior.unknown]
    chosen = pick_paired(emulator, unknown[:FIRST_PAIRED], "posterior-pairs")
    space = Space(tuple(charts.spanned(emulator.space[name], posterior.draws, tail=0) for name in chosen))
    reading = "A slanting cloud shows two inputs that can make up for each other."
    figure = pairs_figure(space, posterior.draws, emulator.title)
    show_chart(figure, posterior.draws, "posterior pairs", reading, origin=origin)


def _send_to_risk(posterior: Posterior) -> None:
    tab = session.tab()
    tab.view.uncertain.clear()
    tab.view.uncertain.update({name: posterior.as_uncertain(name) for name in posterior.draws})
    tab.notice = "The inputs are now drawn from the posterior. A chance here is for a new run, not the observed one."
    tab.save()
    go_to("risk")


def _show_check(emulator: Emulator, question: str, seed: int) -> None:
    jobs: list[Job] = remembered(emulator, ("self-check", question), list)
    if not (jobs and (jobs[-1].active or jobs[-1].result is not None)):
        meaning = "Calibrates to runs whose settings are known, and counts how often the intervals hold them."
        if st.button("Check on held-out runs", icon=":material/fact_check:", help=meaning):
            jobs.append(session.project().in_background(partial(check_calibration, emulator, seed=seed)))
            st.rerun()
    if jobs and (check := result_of(jobs[-1], "Calibrating to held-out runs…", can_cancel=True)) is not None:
        st.markdown(f"**{charts.check_reading(check)}**")
        table = check[["held", "width"]].map("{:.0%}".format).rename(index=emulator.title).reset_index()
        st.dataframe(table.set_axis(["Input", "Truth held", "Width, as a share of its range"], axis=1), hide_index=True)
