"""Scores, weights and intervals where no fold can look, against true functions."""

import io

import designs
import numpy as np
import pandas as pd
import pytest
from designs import SIMULATORS, design, emulated, on_new_settings
from generated_tables import drawn, grid, smooth

from superlearner import Choice, load, optimise, pdp_ice, predict_settings, train, what_if
from superlearner.emulator import to_archive, verdict

QUICK = {"preset": "quick"}


@pytest.mark.parametrize(("kind", "size"), [("grid", 3), ("grid", 5), ("one at a time", 5), ("random", 40)])
def test_intervals_cover_new_settings_and_are_not_far_too_wide(kind, size):
    found = []
    for seed, simulator in enumerate(SIMULATORS.values()):
        simulator, runs = design(kind, size, simulator, np.random.default_rng(seed))
        emulator = emulated(runs, folds=3)
        found.append([*on_new_settings(emulator, simulator), emulator.output().r2])
    cover, width, true_r2, r2 = np.transpose(found)
    assert cover.mean() > 0.8 and np.median(width) < 4
    assert np.all(r2 < true_r2.clip(0) + 0.15)


def test_trees_that_are_exact_on_a_grid_get_no_weight_for_their_steps():
    table = grid(**dict.fromkeys("abc", np.linspace(0.1, 1, 4))).eval("y = 3 * a + b * b + c")
    exact_trees = Choice("xgboost", {"learning_rate": 0.5, "depth": 1})
    emulator = train(table, "y", candidates=[exact_trees, "linear"], n_jobs=1)
    scores = emulator.scores.set_index("candidate")
    assert scores.loc["xgboost", "r2_at_runs"] > scores.loc["linear", "r2_at_runs"]
    assert scores.loc["linear", "weight"] > 0.7
    trees = train(table, "y", candidates=[exact_trees], n_jobs=1)
    new = 0.1 + 0.9 * drawn(np.random.default_rng(0), 999, "abc")
    true_rmse = np.sqrt(np.mean((trees.predict(new)["y"] - new.eval("3 * a + b * b + c")) ** 2))
    assert 0.8 * true_rmse < trees.scores["rmse"][0] < 2 * true_rmse


@pytest.mark.parametrize("levels", [(0, 1), (-1, 1), (0.2, 0.9)])
def test_the_centre_of_a_two_level_grid_is_doubted(levels):
    def truth(runs):
        return np.sin(1.4 * (runs - levels[0]) / np.ptp(levels)).sum(axis=1)

    table, centre = grid(**dict.fromkeys("abcde", levels)), pd.DataFrame(np.mean(levels), [0], list("abcde"))
    emulator = train(table.assign(y=truth), "y", n_jobs=1, **QUICK)
    found = predict_settings(emulator, pd.concat([centre, table[:1]], ignore_index=True))
    assert found["y lower"][0] < truth(centre)[0] < found["y upper"][0]
    assert found["y upper"][1] - found["y lower"][1] < 0.1
    assert "between the only two values" in found["emulator warning"][0] and not found["emulator warning"][1]
    assert "none can show a bend" in str(verdict(emulator, "y")) and emulator.output().r2 < 0.95


def test_a_two_level_grid_scores_the_same_however_its_levels_are_coded():
    table = grid(**dict.fromkeys("abcd", (0, 1))).eval("y = 3 * a + 2 * b + c * d")
    coded = (table.assign(**(low + step * table[list("abcd")])) for low, step in [(0, 1), (-1, 2), (10, 10), (0.5, 1)])
    assert np.ptp([train(each, "y", list("abcd"), n_jobs=1, **QUICK).output().r2 for each in coded]) < 0.03


@pytest.mark.parametrize("name", ["friedman", "growth", "saturating", "dose_response"])
def test_a_two_level_grid_does_not_flatter_a_simulator_that_bends(name):
    simulator, runs = designs.design("grid", 2, designs.SIMULATORS[name], np.random.default_rng(3))
    emulator = designs.emulated(runs, **QUICK)
    cover, _, true_r2 = designs.on_new_settings(emulator, simulator)
    assert emulator.output().r2 < max(true_r2, 0) + 0.2 and cover > 0.8


def test_levels_a_decade_apart_are_doubted_alike():
    table = grid(k=[1e-5, 1e-4, 1e-3, 1e-2], t=[20, 40, 60, 80], again=[0, 1]).eval("y = 20 + 2 * log10(k) + t / 10")
    table["y"] += np.random.default_rng(0).normal(0, 0.3, len(table))
    lower, upper = train(table, "y", ["k", "t"], n_jobs=1).interval({"k": [3e-5, 3e-4, 3e-3], "t": 40}, of="mean")
    assert (upper["y"] - lower["y"]).max() < 2 and (lower["y"] < [14.95, 16.95, 18.95]).all()


def test_one_at_a_time_is_never_trusted_though_every_run_is_predicted():
    table = pd.DataFrame(designs.one_at_a_time(15, 3), columns=list("abc")).eval("y = a + 2 * b + c")
    assert verdict(train(table, "y", n_jobs=1, **QUICK), "y").grade == "Fair"


def test_a_few_runs_over_time_that_miss_a_wave_are_not_called_excellent():
    table = grid(a=np.linspace(0, 1, 4), t=range(15)).eval("y = sin(14 * a) * (1 + t / 20)")
    assert train(table, "y", n_jobs=1, **QUICK).output().r2 < 0.9


def test_the_doubt_swells_between_levels_on_effects_and_what_if_and_in_a_saved_file():
    emulator = train(grid(a=[0, 0.5, 1], b=np.linspace(0, 1, 12)).assign(y=smooth), "y", n_jobs=1, **QUICK)
    emulator = load(io.BytesIO(to_archive(emulator).to_bytes()))
    band = np.diff(pdp_ice(emulator, "a", points=5).error, axis=0)[0]
    profile = what_if(emulator, inputs=["a"], points=5).to_frame()
    for widths in (band, (profile["upper"] - profile["lower"]).to_numpy()):
        assert widths[[1, 3]].min() > 10 * widths[[0, 2, 4]].max()


def test_the_optimum_passes_the_best_run_and_its_interval_holds_the_truth():
    borehole, held = SIMULATORS["borehole"], []
    for seed in range(5):
        emulator = emulated(design("random", 40, borehole, np.random.default_rng(seed))[1])
        held.append(designs.at_the_optimum(emulator, borehole, "maximise"))
        assert optimise(emulator, maximise="y", count=1)["y"][0] > 1.2 * emulator.frame["y"].max()
    covered, miss = np.mean(held, axis=0)
    assert covered >= 0.8 and miss < 0.05


@pytest.mark.parametrize("sign", [1, -1])
def test_beyond_the_runs_there_is_no_ceiling_no_explosion_and_no_certainty(sign):
    table = drawn(np.random.default_rng(0), 60).eval(f"y = {sign} * exp(2 * a + b) - 3")
    emulator, far = train(table, "y", n_jobs=1, **QUICK), pd.DataFrame({"a": [1.2, 1.5, 2, 50], "b": 1.0})
    predicted, (lower, upper) = sign * emulator.predict(far)["y"], emulator.interval(far)
    truth = far.eval(f"{sign} * exp(2 * a + b) - 3")
    assert predicted[:3].is_monotonic_increasing
    assert predicted[2] > 2.5 * table["y"].abs().max() and abs(predicted[3]) < 1e5
    assert truth.between(lower["y"], upper["y"])[:2].all()


def test_a_level_that_few_rows_cannot_show_is_still_reached():
    covered = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        table = drawn(rng, 1020).assign(y=lambda runs, rng=rng: runs["a"] + rng.normal(0, 0.3, 1020))
        lower, upper = train(table[:20], "y", list("ab"), ["linear"], n_jobs=1, cache=False).interval(table[20:], 0.99)
        covered.append(table["y"][20:].between(lower["y"], upper["y"]).mean())
    assert np.mean(covered) > 0.985


def test_the_mean_is_covered_where_runs_scatter_in_only_part_of_the_space():
    rng = np.random.default_rng(0)
    table, new = drawn(rng, 600, "abc"), drawn(rng, 1000, "abc")

    def chance(runs):
        return (1 - 1 / (0.2 + 3 * runs["a"] * (1 - 0.5 * runs["b"]))).clip(0)

    table["y"] = 1000 * chance(table) * (rng.random(600) < chance(table)) + rng.poisson(3, 600)
    emulator = train(table, "y", n_jobs=1, **QUICK)
    lower, upper = emulator.interval(new, of="mean")
    assert (1000 * chance(new) ** 2 + 3).between(lower["y"], upper["y"]).mean() > 0.8


def test_a_straight_line_through_three_levels_stays_straight():
    emulator = train(grid(**dict.fromkeys("abc", (0, 0.5, 1))).eval("y = a"), "y", n_jobs=1)
    assert emulator.predict({"a": 0.2, "b": 0.3, "c": 0.9})["y"][0] == pytest.approx(0.2, abs=1e-3)


def test_a_parabola_that_symmetry_puts_through_four_levels_is_still_doubted():
    formula = "y = sin(3.141592653589793 * a) + b + c"
    emulator = train(grid(**dict.fromkeys("abc", np.linspace(0, 1, 4))).eval(formula), "y", n_jobs=1, folds=3)
    new = drawn(np.random.default_rng(0), 500, "abc").eval(formula)
    assert new["y"].between(*(bound["y"] for bound in emulator.interval(new))).mean() > 0.7


def test_a_peak_at_the_middle_of_three_levels_stays_there():
    simulator, runs = design("grid", 3, SIMULATORS["hill"], np.random.default_rng(9))
    assert on_new_settings(emulated(runs, **QUICK), simulator)[2] > 0.95


def test_an_input_is_not_called_idle_where_the_design_cannot_tell():
    two_levels = grid(a=np.linspace(0, 1, 20), b=[-1.0, 1.0]).eval("y = a + b * b")
    one_by_one = pd.DataFrame(designs.one_at_a_time(7, 3), columns=list("abc")).eval("y = a + (b - 0.5) * (c - 0.5)")
    assert [train(each, "y", n_jobs=1, **QUICK).idle_inputs for each in (two_levels, one_by_one)] == [[], []]


@pytest.mark.parametrize("meta", ["ridge", "gp_plain", "best"])
def test_any_meta_learner_hears_of_the_levels_of_a_whole_number(meta):
    table = grid(a=[1, 2, 5, 10], b=[0.1, 0.4, 0.7, 1]).eval("y = log(a) + b")
    emulator = train(table, "y", candidates=["linear", "gp_light"], meta=meta, folds=2, n_jobs=1)
    assert emulator.predict({"a": 7, "b": 0.5})["y"][0] == pytest.approx(np.log(7) + 0.5, abs=0.15)
    assert emulator.scores["r2"][0] < emulator.scores["r2_at_runs"][0]


def test_a_switch_that_is_asked_about_halfway_is_in_doubt():
    runs = pd.DataFrame({"x": np.linspace(0, 1, 40), "on": [0, 1] * 20}).eval("y = x + on")
    lower, upper = train(runs, "y", ["x", "on"], preset="quick", n_jobs=1).interval({"x": 0.5, "on": [0, 0.5, 1]})
    at_zero, halfway, at_one = (upper - lower)["y"]
    assert max(at_zero, at_one) < 0.01 and halfway > 0.5
