"""Trainings and learning curves, through the real queue and its process."""

import pytest
from samples import mixed, smooth

from superlearner import InputError, learning_curve, train
from superlearner.emulator.file import to_archive
from superlearner.emulator.recipe import Recipe
from superlearner.emulator.training import train_by
from superlearner.ensemble import workers
from superlearner.tables import Table, Upload
from superlearner.workspace.jobs import QUEUE, Job, Status
from superlearner.workspace.memo import remembered
from superlearner.workspace.uploads import Reading
from superlearner.workspace.view import View

INPUTS = ("dose", "visits", "site", "treated")


@pytest.fixture
def project(tab, finished):
    project = tab.open(Table(mixed(), units={"dose": "g"}), {})
    project.draft.change(outputs=["level"], inputs=INPUTS, candidates=["linear"])
    project.draft.confirm_roles([], project.table)
    project.train()
    assert finished(project.job).status == Status.DONE
    return project


def test_a_result_of_the_old_emulator_is_never_served_as_the_new_ones(project, finished):
    """A page takes the emulator, a training ends, and only then does the page ask for its result."""
    taken = project.emulator
    project.add_runs(Table(mixed(40, seed=1)))
    finished(project.job)
    assert remembered(taken, "runs", lambda: len(taken.frame)) == 120
    assert finished(project.refitting(learning_curve, taken, output="level")).result.runs == 120
    assert remembered(project.emulator, "runs", lambda: len(project.emulator.frame)) == 160
    assert finished(project.refitting(learning_curve, project.emulator, output="level")).result.runs == 160


def test_a_learning_curve_is_fitted_once_and_not_in_this_process(project, finished, monkeypatch):
    monkeypatch.setattr(workers, "run_fit", None)
    job = finished(project.refitting(learning_curve, project.emulator, output="level"))
    assert project.refitting(learning_curve, project.emulator, output="level") is job
    assert learning_curve(project.emulator, n_jobs=1).points.equals(job.result.points)  # all from the cache


def test_the_view_keeps_what_still_makes_sense_after_a_retraining(project, finished, restart):
    view = project.view
    view.ranges.update(visits=(3, 9), site=["west"])
    view.setting.update(site="west", visits=4)
    view.scenarios["far"] = {"dose": 2e-7, "visits": 40, "site": "west", "treated": True}
    view.controls["traces"] = 50
    project.draft.change(keep={"site": ["north", "south"], "visits": (2, None)})
    project.train()
    finished(project.job)
    for shown in (project, restart().project):
        assert shown.emulator.ranges == {"visits": (3, 9)} and shown.view.setting == {"visits": 4}
        assert shown.emulator.scenarios == {"far": {"dose": 2e-7, "visits": 40, "site": "south", "treated": True}}
        assert shown.view.controls == {"traces": 50}


def test_a_refusal_or_a_cancel_keeps_the_emulator(project, finished):
    emulator = project.emulator
    project.draft.change(limits={"level": (0, 1)})
    project.train()
    assert "outside its limits" in finished(project.job).message
    with QUEUE._changed:  # so that it cannot start
        project.train()
        project.cancel()
    assert project.job.status == Status.CANCELLED
    assert project.emulator is emulator and project.out_of_date and not project.state.training_in


def test_added_runs_must_share_the_tables_units_and_bookkeeping(project):
    with pytest.raises(InputError, match="mg"):
        project.add_runs(Table(mixed(5, seed=1), units={"dose": "mg"}))
    project.draft.change(weight="cases")
    with pytest.raises(InputError, match="'cases'"):
        project.add_runs(Table(mixed(5, seed=1).drop(columns="cases")))
    assert len(project.table.frame) == 120


def test_a_reading_asks_refuses_or_gives_its_table():
    marks = Upload("marks.txt", b"a\tb\n1,234\t5\n2,345\t6\n7,125\t9\n")
    assert Reading([marks]).result.option == "decimal"
    assert Reading([marks], {"decimal": ","}).result.frame["a"].tolist() == [1.234, 2.345, 7.125]
    saved = Upload(
        "a.emulator", to_archive(train_by(smooth(), Recipe(("y",), candidates=("linear",)), n_jobs=1)).to_bytes()
    )
    assert Reading([saved], takes_emulator=True).result.outputs == ["y"]
    assert "alone" in str(Reading([saved, marks], takes_emulator=True).result)
    assert isinstance(Reading([saved]).result, InputError)


def test_a_retraining_resets_only_the_controls_whose_column_has_gone_or_changed():
    options = {"candidates": ["linear"], "n_jobs": 1}
    old = train(mixed(), ["level", "cases"], ["dose", "visits", "site"], **options)
    new = train(mixed(), "level", ["dose", "site"], keep={"site": ["north", "west"]}, **options)
    kept = {"seen-level": 6.0, "traces": 50, "held-dose": 2e-7}
    view = View(controls=kept | {"held": ["dose", "site"], "held-site": "south", "enlarged": "visits", "seen-cases": 1})
    assert not view.carry_over(old, old)
    assert view.carry_over(old, new)
    assert view.controls == kept | {"held": ["dose"]}


def test_a_job_that_cannot_be_sent_fails_and_the_next_one_runs(finished):
    broken, sound = Job(lambda progress: 1), Job("done".format)
    for job in (broken, sound):
        QUEUE.submit(job)
    assert finished(broken).status == Status.FAILED and finished(sound).status == Status.DONE
