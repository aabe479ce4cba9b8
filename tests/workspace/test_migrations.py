"""The workspace that each release stored opens whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from superlearner import Choice, Posterior, chance, load
from superlearner.candidates.choice import unavailable
from superlearner.candidates.library import LIBRARY
from superlearner.candidates.records import Shape
from superlearner.emulator.recipe import Recipe
from superlearner.report.digests import outdated
from superlearner.workspace.draft import Draft
from superlearner.workspace.project import Project
from superlearner.workspace.tab import Tab
from superlearner.workspace.view import View
from superlearner.workspace.visitor import Visitor

RELEASE = Path(__file__).parents[1] / "released" / "1.0.0"


@pytest.fixture(params=["opened", "saved again"])
def tab(home, request):
    shutil.copytree(RELEASE / "workspaces", home / "workspaces")
    if request.param == "saved again":
        for file in home.glob("workspaces/own/*/state.json"):
            Project.restore(file.parent)[0].save()
            assert json.loads(file.read_text())["version"] > 1
    return Tab(Visitor("0123456789abcdef01234567"))


def test_the_trained_project_is_open_as_it_was_left(tab):
    project, saved = tab.project, load(RELEASE / "field.emulator")
    said = json.loads((RELEASE / "field.json").read_text("utf-8"))
    assert not project.out_of_date and not tab.notice
    np.testing.assert_allclose(project.emulator.predict(said["settings"]), pd.DataFrame(said["predicted"]), rtol=1e-9)
    assert project.table.frame.equals(saved.frame) and project.table.notes == said["notes"][:2]
    assert (project.test.name, project.state.source["options"]) == ("later.csv", {"decimal": ","})
    assert project.view == View.of(saved) == View.of(project.emulator)
    assert len(project.view.ranges) == 4 and list(project.view.scenarios) == ["Low dose", "High"]
    assert project.draft.recipe.keep == {"visits": (2, None), "soil": ["clay", "loam", "sand"]}
    assert project.draft.chosen_roles["plot_id"] == "group"


def test_the_unfinished_project_is_listed_with_its_draft(tab):
    states, faults = tab.visitor.recent()
    assert len(states) == 2 and not faults
    tab.reopen(next(path for path, state in states.items() if not state.trained_table_id))
    project = tab.project
    assert (project.emulator, project.state.name, project.view.labels) == (
        None,
        "inputs.csv and results.csv",
        {"dose": "Dose"},
    )
    options = {
        "preset": "pgsit",
        "skip": ("svr",),
        "meta": Choice("svr", {"cost": 2.0}),
        "nested": True,
        "trial_share": 0.8,
    }
    assert project.draft == Draft(
        Recipe((), ("dose", "split ratio", "soil", "shade"), **options), {"visits": "ignored"}
    )


def test_a_candidate_that_the_library_has_lost_can_be_unticked(tab, monkeypatch):
    monkeypatch.delitem(LIBRARY, "sgd")
    draft, shapes = Project.restore(tab.project.folder.path)[0].draft, [Shape(90, 7)]
    lost = next(choice for choice, ticked in draft.offered(shapes).items() if ticked and choice.key == "sgd")
    assert "no candidate 'sgd'" in unavailable(lost, shapes[0])
    draft.tick(lost, False, shapes)
    assert [choice.key for choice in draft.recipe.library(shapes[0]).choices] == ["linear", "gp_light", "polynomial"]


def test_a_study_of_the_second_release_opens_with_every_kind_of_output(home):
    release = RELEASE.with_name("2.0.0")
    shutil.copytree(release / "workspaces", home / "workspaces")
    project, said = Tab(Visitor("0123456789abcdef01234567")).project, pd.read_csv(release / "study.csv")
    for emulator in (project.emulator, load(project.folder.path / "result.emulator")):
        pd.testing.assert_frame_equal(emulator.predict(said), said.iloc[:, 4:], check_dtype=False, rtol=1e-6)
        assert emulator.output("size").state and emulator.will_run and list(emulator.scenarios) == ["Usual"]
        assert len(Posterior.kept_in(emulator).draws) == 2000 and 0.5 < chance(emulator).probability < 0.95
    assert [each.caption for each in project.view.findings] == ["In my own words"] and len(project.view.removed) == 1
    assert not outdated(project.emulator) and not project.out_of_date
