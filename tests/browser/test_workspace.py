"""What a visitor's workspace does between pages, without a browser."""

import gc
import weakref

import pytest
from samples import mixed, smooth

from superlearner import train
from superlearner.tables import Table
from superlearner.ui import workspace


@pytest.fixture
def visitor(home):
    yield workspace.current()
    workspace._WORKSPACES.clear()


def test_an_idle_workspace_leaves_memory_and_comes_back(visitor, monkeypatch):
    visitor.open(train(smooth(), "y", candidates=["linear"], n_jobs=1), {"files": ["runs.emulator"]})
    visitor.ranges["a"] = (0.2, 0.4)
    visitor.keep_view()
    before = visitor.emulator.predict(smooth(5))
    workspace.release_idle()
    assert workspace.current() is visitor
    monkeypatch.setattr(workspace, "IDLE_SECONDS", -1)
    workspace.release_idle()
    emulator, visitor.work = weakref.ref(visitor.emulator), None
    gc.collect()
    assert emulator() is None
    again = workspace.current()
    assert again.emulator.predict(smooth(5)).equals(before)
    assert list(again.ranges["a"]) == [0.2, 0.4]
    assert not again.work.out_of_date


def test_work_that_is_not_on_disk_is_never_released(visitor, home, monkeypatch):
    home.write_text("a file where the folder should be")
    visitor.open(Table(mixed(), name="runs.csv"), {})
    monkeypatch.setattr(workspace, "IDLE_SECONDS", -1)
    workspace.release_idle()
    assert workspace.current() is visitor


def test_a_damaged_emulator_does_not_take_its_table_with_it(visitor):
    visitor.open(train(smooth(), "y", candidates=["linear"], n_jobs=1), {"files": ["runs.emulator"]})
    (visitor.work.folder / "result.emulator").write_bytes(b"PK")
    workspace._WORKSPACES.clear()
    assert workspace.current().emulator is None
    assert workspace.current().table.frame.equals(smooth())
