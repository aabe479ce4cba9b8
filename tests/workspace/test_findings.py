"""Findings in a project: changed from several tabs and servers, and stored."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from findings import finding_of
from samples import smooth

from superlearner import InputError, train
from superlearner.workspace import Project
from superlearner.workspace.store import FINDINGS, STATE
from superlearner.workspace.view import MOST_FINDINGS, View


@pytest.fixture(scope="module")
def emulator():
    made = train(smooth(40), "y", candidates=["linear"], folds=3, n_jobs=1, cache=False)
    return replace(made, findings=[finding_of(made, name, shows_runs=name == "b") for name in "abc"])


@pytest.fixture
def project(tab, emulator):
    return tab.open(emulator, {"files": ["runs.emulator"]})


def titles(project):
    return [each.title for each in project.emulator.findings]


def test_order_captions_and_removals_outlast_a_restart(project, emulator, restart):
    a, b, c = emulator.findings
    with project.changing_findings() as view:
        view.move_finding(c.id, -1)
        view.move_finding(a.id, -1)
        view.set_caption(c.id, "In my own words")
        view.remove_finding(c.id)
        view.set_caption(c.id, "From a tab that has not heard")
    again = restart().project
    assert again is not project and again.emulator.findings == [a, b]
    with again.changing_findings() as view:
        view.add_finding(c)
        view.add_finding(c)
    assert again.emulator.findings == [a, replace(c, caption="In my own words"), b] and not again.view.removed


def test_tabs_that_add_at_the_same_moment_lose_nothing(project, emulator, restart):
    def add(seen):
        project.save()
        with project.changing_findings() as view:
            view.add_finding(replace(emulator.findings[0], seen=str(seen // 2)))

    path = project.folder.path
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(add, range(16)))
    assert project.folder.path == path and len(restart().project.view.findings) == 3 + 8


def test_two_servers_take_in_each_others_findings(project, emulator):
    other = Project.restore(project.folder.path)[0]
    for server, title in ((other, "Theirs"), (project, "Ours")):
        with server.changing_findings() as view:
            view.add_finding(replace(emulator.findings[0], title=title, digest=title))
    other.catch_up()
    assert titles(project) == titles(other) == ["On a", "On b", "On c", "Theirs", "Ours"]


def test_damage_to_one_part_of_the_folder_loses_no_other(project, emulator, tab):
    path = project.folder.path
    with project.changing_findings() as view:
        view.remove_finding(emulator.findings[0].id)
    state = (path / STATE).read_bytes()
    (path / STATE).write_text("{")
    tab.salvage(path)
    assert titles(tab.project) == ["On b", "On c"]
    (path / STATE).write_bytes(state)
    (path / FINDINGS).write_text("{")
    opened, notice = Project.restore(path)
    assert opened.emulator and FINDINGS in notice


def test_a_view_only_visitor_never_holds_a_finding_that_shows_runs(emulator):
    assert [each.title for each in View.of(replace(emulator, shows_runs=False)).findings] == ["On a", "On c"]


def test_a_full_report_says_so(emulator):
    view = View(findings=[replace(emulator.findings[0], seen=str(each)) for each in range(MOST_FINDINGS)])
    with pytest.raises(InputError, match="Remove one"):
        view.add_finding(emulator.findings[1])
