"""Which candidates, and which meta-learner?"""

from typing import Any

import streamlit as st

from superlearner.candidates import PRESETS, Shape, preset
from superlearner.charts.leaderboard import board_table, leaderboard_figure, leaderboard_reading
from superlearner.emulator import MAX_FOLDS, MAX_SEED, Recipe, prepare
from superlearner.notes import Note, Topic
from superlearner.report.findings import Origin
from superlearner.tables import Table
from superlearner.ui import session, upload
from superlearner.ui.sections import candidates, columns
from superlearner.ui.session import kept, widget_key
from superlearner.ui.status import job_panel
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import first_step, input_errors, next_button, page_header, show_chart
from superlearner.workspace import Project, Status, remembered

project = session.tab().project
training = project is not None and project.training  # read once, since it may end while the page is being drawn
page_header("Train", "Which candidates, and which meta-learner?", shows_training=True)
if project is None:
    first_step()
    st.stop()
draft = project.draft
if draft.in_doubt:
    columns.roles_question(project)
    st.stop()


def looked_over(table: Table, recipe: Recipe) -> tuple[list[Shape], list[Note]]:
    data = prepare(table.frame, recipe, table.paired_outputs, for_scores=False)
    return [data.shape(rows) for rows in data.outputs.values()], data.notes


def drafted(name: str) -> dict[str, Any]:
    return kept(f"draft-{name}", getattr(draft.recipe, name), lambda value: draft.change(**{name: value}))


def percentage(name: str, least: int) -> dict[str, Any]:
    shown = max(least, round(100 * getattr(draft.recipe, name)))
    return kept(f"draft-{name}", shown, lambda value: draft.change(**{name: value / 100}))


def expert_options(project: Project) -> None:
    left, right = st.columns(2)
    advice = "More folds give a steadier score and take longer. Empty suits the table's size."
    left.number_input("Folds", 2, MAX_FOLDS, None, placeholder="automatic", help=advice, **drafted("folds"))
    right.number_input("Seed", 0, MAX_SEED, help="The same seed gives the same result.", **drafted("seed"))
    advice = "Use fewer for a quick trial."
    left.slider("Rows to use", 1, 100, format="%d%%", help=advice, **percentage("trial_share", 1))
    advice = "The whole procedure is also scored on these rows. The emulator is then refitted on all rows."
    right.slider("Test share", 0, 90, format="%d%%", help=advice, **percentage("test_share", 0))
    advice = "Replicates, and the rows of one run, stay in one fold, so that the score is for new settings."
    st.checkbox("Keep replicates together", help=advice, **drafted("replicates"))
    advice = "Otherwise the few results that have nothing to do with the runs around them are left out, and named."
    st.checkbox("Keep wild runs", help=advice, **drafted("keep_wild"))
    advice = "Repeats the whole training once per fold, for a score with no selection in it."
    st.checkbox("Nested cross-validation", help=advice, **drafted("nested"))
    advice = "Otherwise a candidate that is far behind after two folds is stopped, and its score is marked partial."
    st.checkbox("Finish every candidate", help=advice, **drafted("finish_all"))
    if project.test is not None:
        st.markdown(f"Test table: {markdown_safe(project.test.name)}, {len(project.test.frame):,} rows")
        st.button("Remove the test table", on_click=project.set_test, args=[None])
    elif test := upload.second_table("Test table: other runs to score on", "test"):
        upload.forget("test")
        with input_errors():
            project.set_test(test)
            st.rerun()


def results(project: Project) -> None:
    job, emulator = project.job, project.emulator
    if job and job.message:
        (st.error if job.status == Status.FAILED else st.info)(markdown_safe(job.message))
    if emulator is None:
        st.info("Press **Train**. The ticks already suit this table, and a leaderboard will fill in here.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if project.out_of_date:
            st.warning("These results are out of date: the settings have changed. Press **Train** again.")
        else:
            st.success(f"Trained in {job.seconds:.1f} s." if job and job.status == Status.DONE else "Trained.")
        next_button("scores")
    board = board_table(emulator.scores)
    origin = Origin(emulator, "The candidates, ranked by their error", shows_runs=False)
    show_chart(leaderboard_figure(board), emulator.scores, "leaderboard", leaderboard_reading(board), origin=origin)
    for (label, reason), rows in emulator.scores.query("status == 'failed'").groupby(["label", "note"], sort=False):
        where = "" if len(rows) == len(emulator.outputs) else f" for {', '.join(rows['output'])}"
        st.caption(f":orange[{markdown_safe(f'{label} was left out{where}. {reason}')}]")


controls, board_column = st.columns([1.05, 1], gap="medium")
shapes: list[Shape] = []
notes: list[Note] = []
with board_column, input_errors():
    table, recipe = project.table, draft.data_recipe
    shapes, notes = remembered(table, ("survey", repr(recipe)), lambda: looked_over(table, recipe))

with controls:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = PRESETS | {draft.recipe.preset: PRESETS.get(draft.recipe.preset, draft.recipe.preset)}
        tie = kept("preset", draft.recipe.preset, draft.choose_preset)
        st.selectbox("Preset", list(names), format_func=names.__getitem__, width=150, **tie)
        if shapes:  # a preset that the library has lost is refused here, beneath the box that changes it
            candidates.meta_picker(draft, preset(draft.recipe.preset, shapes[0]).meta)
        ready = bool(shapes) and not training
        pressed = st.button("Train", widget_key("train"), type="primary", disabled=not ready)
    with input_errors():
        if pressed:
            project.train()
            st.rerun()
    if shapes:
        candidates.candidate_ticks(draft, shapes)
    with st.expander("Folds, seed, quick trial and test set"):
        expert_options(project)
    with st.expander("A candidate with your own settings"):
        candidates.own_candidate_form(project)

with board_column:
    if training:
        job_panel()
    elif shapes:
        results(project)
    if project.emulator is not None and not project.out_of_date:
        notes = [note for note in project.emulator.notes if note.topic != Topic.READING]
    for note in notes:
        st.caption(markdown_safe(note))
