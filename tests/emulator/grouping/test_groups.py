"""What is held out together, and what is said of it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from generated_tables import drawn, grid, smooth, steps_of_drawn_runs

from superlearner import learning_curve, predict_settings, train
from superlearner.emulator.verdicts import Grade, verdict

QUICK = {"preset": "quick", "n_jobs": 1}


def group_count(emulator):
    return len(np.unique(emulator.output().groups))


@pytest.mark.parametrize("levels", [(20, 20), (60, 8), (8, 8, 8), (200,)])
def test_a_smooth_function_on_a_fine_grid_keeps_its_score(levels):
    table = grid(**{name: np.linspace(0, 1, count) for name, count in zip("abc", levels, strict=False)})
    emulator = train(table.assign(y=smooth(table.assign(b=table.get("b", 1)))), "y", **QUICK)
    assert emulator.output().r2 > 0.9999
    assert group_count(emulator) == len(table)


def test_every_score_and_the_learning_curve_hold_out_whole_runs():
    rng = np.random.default_rng(0)
    table = drawn(rng, 40).assign(y=rng.normal(size=40)).merge(pd.DataFrame({"day": range(6)}), how="cross")
    table["y"] += rng.normal(0, 0.01, len(table))
    emulator = train(table, "y", candidates=["mean", "neighbours", "gp_light"], test_share=0.3, nested=True, n_jobs=1)
    assert max(emulator.output().r2, *emulator.checks["r2"]) < 0.2
    said = "Rows that have the same 'a' and 'b' and differ in 'day' were held out together (40 groups)."
    assert said in emulator.notes
    assert learning_curve(emulator, n_jobs=1).points["rmse"].min() > 0.7


def test_settings_as_new_as_the_runs_are_not_called_far():
    table, new = steps_of_drawn_runs(np.random.default_rng(1))
    assert (predict_settings(train(table, "y", **QUICK), new)["emulator warning"].str.contains("far")).mean() < 0.1


def test_a_run_id_groups_a_grid_whose_levels_are_all_that_can_be_set():
    runs = grid(a=range(1, 5), b=range(1, 5)).assign(run=range(16), y=np.random.default_rng(0).normal(size=16))
    emulator = train(runs.merge(pd.DataFrame({"step": range(5)}), how="cross"), "y", **QUICK)
    assert group_count(emulator) == 16


def test_a_family_of_rows_for_sobol_indices_stays_together():
    base, other = np.random.default_rng(0).random((2, 40, 5))
    rows = [np.where(np.arange(5) == j, b, a) for a, b in zip(base, other, strict=True) for j in range(-1, 5)]
    emulator = train(pd.DataFrame(rows, columns=list("abcde")).assign(y=smooth), "y", **QUICK)
    assert group_count(emulator) == 40


def test_materials_with_their_own_properties_are_not_held_out_whole():
    rng = np.random.default_rng(0)
    materials = pd.DataFrame({"material": list("pqrs"), "density": [2.7, 7.8, 4.5, 1.2], "modulus": [70, 90, 210, 99]})
    table = materials.sample(80, replace=True, random_state=0).reset_index(drop=True).join(drawn(rng, 80))
    assert group_count(train(table.assign(y=smooth), "y", list(table), **QUICK)) == 80


@pytest.mark.parametrize("time", ["date", "year", "meaningless", "none"])
def test_one_series_is_scored_in_blocks(time):
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.normal(size=(200, 3)).cumsum(axis=0), columns=["a", "b", "y"])
    if time != "none":
        table[time] = pd.date_range("2020-01-01", periods=200).astype(str) if time == "date" else range(1800, 2000)
        table = table.sample(frac=1, random_state=0) if time != "year" else table.assign(a=rng.normal(size=200))
    emulator = train(table, "y", ["a", "b"], **QUICK)
    blocks = pd.Series(emulator.output().groups, table.index).sort_index()
    assert blocks.tolist() == np.repeat(range(5), 40).tolist()
    assert "one series" in str(verdict(emulator, "y"))


def test_a_sweep_with_time_stamps_is_no_series():
    table = grid(a=np.linspace(0, 1, 10), b=np.linspace(0, 1, 10)).assign(y=smooth)
    table["started"] = pd.date_range("2020-01-01", periods=100, freq="min").astype(str)
    assert group_count(train(table, "y", **QUICK)) == 100


def test_melted_results_get_no_credit_for_their_scales():
    rng = np.random.default_rng(0)
    wide = drawn(rng, 30).assign(peak=1000 + rng.normal(size=30), share=rng.random(30))
    emulator = train(wide.melt(["a", "b"], var_name="k"), "value", ["a", "b", "k"], **QUICK)
    assert emulator.output().r2 > 0.999
    assert verdict(emulator, "value").grade == Grade.GUESSING


@pytest.mark.parametrize("levels", [{"a": [0.1, 0.35, 0.6, 0.95]}, dict.fromkeys("abc", (0.2, 0.9))])
def test_a_few_runs_over_time_are_not_trusted(levels):
    runs = grid(**levels)
    table = runs.assign(own=[1, -1, 0.6, -0.3, -0.8, 0.2, 0.9, 0][: len(runs)]).merge(grid(t=range(15)), how="cross")
    emulator = train(table.assign(y=table["own"] * (1 + table["t"] / 20)).drop(columns="own"), "y", **QUICK)
    assert group_count(emulator) <= len(runs)
    assert not verdict(emulator, "y").grade.trusted


@pytest.mark.parametrize(("levels", "least_r2"), [(3, 0.5), (4, 0.9), (5, 0.99)])
def test_a_smooth_function_on_a_few_levels_over_time_is_still_learned(levels, least_r2):
    emulator = train(grid(a=np.linspace(0, 1, levels), b=np.linspace(0, 1, 12)).assign(y=smooth), "y", **QUICK)
    assert emulator.output().r2 > least_r2
    new = drawn(np.random.default_rng(0), 500)
    assert np.mean((emulator.predict(new)["y"] - smooth(new)) ** 2) < 0.1 * smooth(new).var()


def test_runs_whose_settings_waver_are_held_out_whole():
    rng = np.random.default_rng(0)
    table = drawn(rng, 25, "abc").assign(y=rng.normal(size=25)).merge(grid(t=range(15)), how="cross")
    table[list("abc")] += rng.normal(0, 0.002, (len(table), 3))
    emulator = train(table.sample(frac=1, random_state=0), "y", list("abct"), **QUICK)
    assert group_count(emulator) >= 15
    assert emulator.output().r2 < 0.2


STEPS = np.linspace(0, 1, 30)


@pytest.mark.parametrize(
    ("design", "caveat"),
    [
        (pd.concat([grid(a=STEPS, b=[0.5]), grid(a=[0.5], b=STEPS)]), "changed one at a time"),
        (grid(a=np.linspace(0, 1, 80)).eval("b = a * a"), "The inputs go together"),
        (grid(a=STEPS, b=[0.2, 0.9]), "only two values of 'b', so none can show a bend"),
        (grid(a=STEPS, b=[-999, 0.2, 0.5, 0.9]), "'b' is -999 in 30 rows"),
        (grid(a=STEPS, b=STEPS[::5]), "at most 6 values of 'b'"),
        (grid(a=STEPS, b=[0, 1]), ""),
        (grid(a=STEPS, b=STEPS[::3]), ""),
        (drawn(np.random.default_rng(0), 40), ""),
    ],
)
def test_the_verdict_says_what_a_design_cannot_show(design, caveat):
    emulator = train(design.assign(y=smooth), "y", list("ab"), **QUICK)
    said = " ".join(verdict(emulator, "y").caveats)
    assert caveat in said if caveat else not said


def test_a_caveat_calls_a_column_by_its_label():
    emulator = train(grid(a=STEPS, b=[0.2, 0.9]).assign(y=smooth), "y", **QUICK)
    assert "values of 'Depth'" in verdict(replace(emulator, labels={"b": "Depth"}), "y").explanation


@pytest.mark.parametrize("levels", [(0, 1), (0.2, 0.9)])
def test_two_levels_over_time_are_not_trusted_however_smooth(levels):
    table = grid(a=levels, b=levels, t=range(15)).eval("y = a + 2 * b + t / 10")
    found = verdict(train(table, "y", list("abt"), **QUICK), "y")
    assert not found.grade.trusted and "only two values of 'a' and 'b'" in found.explanation
