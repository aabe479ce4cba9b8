"""Runs that failed."""

import numpy as np
import pandas as pd
import pytest
from samples import smooth, truth

from superlearner import train
from superlearner.tables import failed_runs, find_failures


@pytest.mark.parametrize(
    ("p", "q", "code"),
    [
        ([0.2, -1, 0.7, -1], [3, -1, 5, -1], -1),
        ([-2.5, -999, 0.7, -999], [-3, -999, 5, np.nan], -999),
        ([-2.5, 1e30, 0.7, 1e30], [-3, 1e30, 5, 1e30], 1e30),
        ([0.2, -888, 0.7, -888], [3, -888, 5, -888], -888),
        ([0.2, -1, 0.7, -1], [3, 4, 5, 6], None),
        ([1, -1, 1, -1], [1, -1, 1, -1], None),
        ([0, -1, 1, -1], [1, -1, 0, -1], None),
        ([-2, -1, 0, 1], [-3, -1, 4, 2], None),
        ([0.2, 0, 0.7, 0], [3, 0, 5, 0], None),
        ([12, 99, 80, 45], [30, 99, 100, 7], None),
        ([12, 1000, 80, 1000], [30, 1000, 100, 1000], None),
    ],
)
def test_a_code_for_every_output(p, q, code):
    found = failed_runs(pd.DataFrame({"p": p, "q": q}), ["p", "q"])
    assert (found and (found.value, found.rows.tolist())) == (code and (code, [False, True, False, True]))


@pytest.mark.parametrize(
    ("name", "worked", "failed", "is_status"),
    [
        ("k", "ok", "FAILED", True),
        ("k", "Converged", "not converged", True),
        ("Message", "all is well", "Error: mesh", True),
        ("exit_code", 0, 139, True),
        ("status", 0, 2, True),
        ("status", 1, 0, True),
        ("converged", True, False, True),
        ("crashed", 0, 1, True),
        ("solver", "OK", "ERR_42", True),
        ("k", "Converged", "Max iterations reached", True),
        ("k", "done", "blew up", True),
        ("k", "ok", "ok, with warnings", False),
        ("mesh", "fine", "coarse", False),
        ("test", "pass", "fail", False),
        ("treated", True, False, False),
        ("status", "single", "married", False),
    ],
)
def test_a_status_column(name, worked, failed, is_status):
    frame = pd.DataFrame({"a": range(6), name: [worked, failed, worked, worked, failed, worked], "y": range(6)})
    found = [np.flatnonzero(each.rows).tolist() for each in find_failures(frame, ["y"])]
    assert found == ([[1, 4]] if is_status else [])
    assert find_failures(frame, ["y", name]) == []


def test_failed_runs_are_left_out_unless_they_are_asked_for():
    frame = smooth(100).assign(z=lambda rows: rows["a"] + rows["c"], status="ok")
    frame.loc[:4, ["y", "z"]], frame.loc[5:7, ["y", "z"]], frame.loc[8:9, "z"] = -999, -9999, -1
    frame.loc[10:12, ["y", "status"]] = 0, "timeout"
    emulator = train(frame, ["y", "z"], candidates=["gp_light"], n_jobs=1)
    assert emulator.inputs == ["a", "b", "c"]
    assert [emulator.output(name).rows.tolist() for name in "yz"] == [[8, 9, *range(13, 100)], [*range(13, 100)]]
    assert np.abs(emulator.predict(smooth(50, 1))["y"] - truth(smooth(50, 1))).max() < 0.05
    assert len(emulator.neighbourhood.failed) == 11
    kept = train(frame, "y", list("abc"), ["linear"], keep_failed=True, n_jobs=1)
    assert len(kept.output().rows) == 100


@pytest.mark.parametrize(("value", "is_code"), [(1e6, True), (65535, True), (-999.25, True), (50, False), (0, False)])
def test_any_value_that_recurs_far_out_is_a_code(value, is_code):
    found = failed_runs(pd.DataFrame({"y": [*np.linspace(1, 4, 30), value, value, value]}), ["y"])
    assert (found is not None) == is_code


def test_an_exit_flag_is_positive_where_the_solver_worked():
    frame = pd.DataFrame({"exitflag": [1, 0, 2, -2], "y": [0.1, 0.2, 0.3, 0.4]})
    assert find_failures(frame, ["y"])[0].rows.tolist() == [False, True, False, True]


@pytest.mark.parametrize("worked", ["Completed without errors", "no errors", "Finished, 0 errors"])
def test_a_status_that_denies_an_error_marks_nothing(worked):
    frame = pd.DataFrame({"status": pd.Categorical([worked] * 18 + ["Failed"] * 2), "y": np.arange(20.0)})
    (failure,) = find_failures(frame, ["y"])
    assert np.flatnonzero(failure.rows).tolist() == [18, 19]
