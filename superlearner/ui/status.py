"""The state of a training and of its results, as the pages show it."""

import math
from typing import Any

import streamlit as st

from superlearner.charts.leaderboard import board_table, leaderboard_figure, leaderboard_reading
from superlearner.ui import session
from superlearner.ui.live.component import live_chart
from superlearner.ui.text import markdown_safe
from superlearner.wording import counted
from superlearner.workspace import QUEUE, SITE, Job, Project, Status


def result_badges(project: Project) -> None:
    if project.emulator is None:
        return
    if (share := project.emulator.recipe.trial_share) < 1:
        advice = "Train on all the rows before you rely on it."
        st.badge(f"Quick trial on {share:.0%} of the rows", icon=":material/science:", color="orange", help=advice)
    if project.out_of_date and not project.training:
        advice = "The table or the settings have changed since these results were made. Train again."
        st.badge("Out of date", icon=":material/update:", color="orange", help=advice)
    if SITE.view_only:
        st.badge("View only", icon=":material/visibility:", color="gray")


@st.fragment(run_every=0.5)
def job_badge() -> None:
    job = _running_job()
    share = f" {job.progress.share:.0%}" if job.progress else "…"
    st.badge("Waiting to train" if job.status == Status.QUEUED else f"Training{share}", icon=":material/hourglass_top:")


@st.fragment(run_every=0.5)
def job_panel() -> None:
    job = _running_job()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.progress.share if job.progress else 0.0, _progress_text(job))
        if st.button("Cancel", icon=":material/stop_circle:"):
            QUEUE.cancel(job)
            st.rerun()
    if job.progress:
        board = board_table(job.progress.board)
        live_chart(leaderboard_figure(board), "leaderboard-live", "leaderboard", leaderboard_reading(board))


def _running_job() -> Job:
    job = session.project().job
    if job is None or not job.active:
        st.rerun()
    return job


def _progress_text(job: Job) -> str:
    if job.status == Status.QUEUED and (ahead := QUEUE.ahead_of(job)):
        return f"Waiting for {counted(ahead, 'other training')} to finish"
    if job.progress is None:
        return "Starting…"
    text, left = f"{job.progress.done} of up to {job.progress.total} fits done", job.progress.seconds_left
    if left is None:
        return text
    return f"{text}, about {f'{math.ceil(left)} s' if left < 90 else f'{left / 60:.0f} min'} left"


def result_of(job: Job, doing: str, can_cancel: bool = False) -> Any:
    """None until a job of further fits has ended. The page then reruns."""
    if job.active:
        _await(job, doing, can_cancel)
    elif job.result is None and not (can_cancel and job.status == Status.CANCELLED):
        st.info(markdown_safe(job.message))
    return job.result


@st.fragment(run_every=0.5)
def _await(job: Job, doing: str, can_cancel: bool) -> None:
    if not job.active:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(job.progress or 0.0, 1.0), "Waiting for a training to end…" if QUEUE.ahead_of(job) else doing)
        if can_cancel and st.button("Cancel", icon=":material/stop_circle:"):
            QUEUE.cancel(job)
            st.rerun()
