"""Data that leave more open than they seem to, or that the simulator cannot have produced."""

import numpy as np
import pandas as pd
import pytest
import true_chances
from scipy.stats import norm

import superlearner as sl
from superlearner import Observed
from superlearner.errors import ExploringWarning
from superlearner.explore.calibration.readings import readings
from superlearner.explore.calibration.stand_in import StandIn

QUICK = {"preset": "quick", "n_jobs": 1}
DAYS = np.arange(1.0, 31)


def logistic(rate, size):
    return size / (1 + (size / 10 - 1) * np.exp(-rate * DAYS))


def with_curves(design, curves):
    return design.assign(**{f"y_{day:.0f}": column for day, column in zip(DAYS, curves.T, strict=True)})


@pytest.fixture(scope="module")
def growth():
    design = sl.first_design({"rate": (0.1, 0.5), "size": (200.0, 1000.0)}, 60)
    table = with_curves(design, logistic(design[["rate"]].to_numpy(), design[["size"]].to_numpy()))
    return sl.train(table, "y", list(design), **QUICK)


@pytest.mark.parametrize(("mistake", "law"), [(1000, "sd"), (0.01, "sd"), (10, "relative")])
def test_an_estimated_error_does_not_hide_wrong_units(growth, mistake, law):
    seen = logistic(0.22, 600) * np.random.default_rng(0).lognormal(0, 0.04, len(DAYS))
    assert sl.calibrate(growth, {"y": Observed(seen, **{law: "estimate"})}).reproduced
    with pytest.warns(ExploringWarning, match="No setting reproduces"):
        sl.calibrate(growth, {"y": Observed(seen * mistake, **{law: "estimate"})})


def test_an_estimated_error_does_not_hide_a_trend_that_the_simulator_cannot_have(growth):
    days, rng = np.array([2.0, 5, 9, 14, 30]), np.random.default_rng(0)
    falling = [Observed(size * 3 ** -np.linspace(0, 1, 5), days, relative="estimate") for size in (150, 200, 250)]
    with pytest.warns(ExploringWarning, match="No setting reproduces"):
        assert readings(sl.calibrate(growth, {"y": falling})) == []
    noisy = [np.interp(days, DAYS, logistic(0.3, 500)) * rng.lognormal(0, 0.3, 5) for _ in range(3)]
    assert sl.calibrate(growth, {"y": [Observed(each, days, relative="estimate") for each in noisy]}).reproduced


def test_the_mean_of_skewed_runs_is_not_taken_for_their_middle():
    table = pd.DataFrame({"a": np.repeat(np.linspace(1, 3, 45), 8)})
    luck = np.exp(0.6 * norm.ppf((np.arange(8) + 0.5) / 8))
    emulator = sl.train(
        table.assign(y=table["a"] * np.resize(luck / luck.mean(), 360)), "y", ["a"], ["linear"], n_jobs=1
    )
    found = sl.calibrate(emulator, {"y": (2, 0.01)}, of="mean")
    assert found.draws["a"].median() == pytest.approx(2, abs=0.1)  # their middle would give 2.3


def test_a_mean_between_the_levels_of_a_grid_allows_for_the_error_there():
    runs = pd.DataFrame({"dose": np.repeat([0.01, 0.1, 1, 10, 100], 20)})
    noise = np.random.default_rng(0).normal(0, 0.3, 100)
    emulator = sl.train(runs.assign(y=20 + 80 * runs["dose"] / (runs["dose"] + 1) + noise), "y", **QUICK)
    for dose in (0.03, 0.3, 3, 30):
        found = sl.calibrate(emulator, {"y": (20 + 80 * dose / (dose + 1), 0.1)}, of="mean").summary().loc["dose"]
        assert found["lower"] < dose < found["upper"]


def test_one_outcome_is_not_taken_for_an_exact_share():
    design = sl.first_design({"a": (0.0, 1.0)}, 400)
    emulator = sl.train(design.assign(y=np.random.default_rng(0).random(400) < design["a"]), "y", ["a"], **QUICK)
    found = sl.calibrate(emulator, {"y": (1, 0.02)}).summary().loc["a", ["lower", "median", "upper"]]
    assert list(found) == pytest.approx(np.sqrt([0.05, 0.5, 0.95]), abs=0.08)


def test_a_quiet_start_does_not_end_an_outbreak_that_may_still_take_off():
    design, rng = sl.first_design({"rate": (0.2, 0.3)}, 200), np.random.default_rng(0)
    takes_off = rng.random((200, 1)) < 0.6
    cases = np.where(takes_off, 0.2 * np.exp(design[["rate"]].to_numpy() * DAYS), 0.2 * np.exp(-DAYS / 5))
    emulator = sl.train(with_curves(design, rng.poisson(cases)), "y", ["rate"], **QUICK)
    (fit,) = sl.calibrate(emulator, {"y": Observed([0, 0, 0], DAYS[:3], counts=True)}).fits
    assert fit.band[0, -1] < 5 and fit.band[2, -1] > 80  # the last day has none, or from 80 to 1,600


def test_readings_of_a_whole_number_and_of_an_input_that_spans_decades():
    design = sl.first_design({"power": (0.0, 4.0), "n": range(1, 7)}, 80)
    table = design.assign(k=10 ** design["power"], twice=2.0 * design["n"])
    emulator = sl.train(table, ["power", "twice"], ["k", "n"], **QUICK)
    said = " ".join(readings(sl.calibrate(emulator, {"power": (1, 0.25), "twice": (6, 0.1)})))
    assert "n is likeliest to be 3" in said
    assert float(said.partition("narrow k to ")[2].partition("%")[0]) == pytest.approx(100 * 3.29 * 0.25 / 3.6, abs=3)


def test_draws_where_every_run_failed_are_said_to_be_guesses():
    design = sl.first_design({"a": (0.0, 1.0), "b": (0.0, 1.0)}, 150)
    total = design["a"] + design["b"]
    emulator = sl.train(design.assign(y=total.where(total < 1.3)), "y", list(design), **QUICK)
    assert sl.calibrate(emulator, {"y": (0.6, 0.02)}).beyond < 0.1
    assert "beyond the runs that worked" in " ".join(readings(sl.calibrate(emulator, {"y": (1.55, 0.02)})))


def test_a_value_between_whole_levels_is_not_reproduced():
    table = pd.DataFrame({"a": np.repeat([1, 2, 3, 4], 30), "b": np.resize([0.1, 0.5, 0.9], 120)})
    emulator = sl.train(table.assign(y=table["a"] ** 2 + np.random.default_rng(0).normal(0, 0.2, 120)), "y", **QUICK)
    assert sl.calibrate(emulator, {"y": (9.3, 0.1)}).draws["a"].eq(3).all()
    with pytest.warns(ExploringWarning, match="No setting reproduces"):
        sl.calibrate(emulator, {"y": (6.25, 0.1)})


def test_results_of_one_run_share_its_state():
    table = true_chances.runs(true_chances.takes_off, true_chances.settings(300))
    table = table.assign(deaths=np.random.default_rng(0).binomial(table["y"], 0.02 + 0.1 * table["idle"]))
    emulator = sl.train(table.assign(large=table["y"] > 40), ["y", "deaths", "large"], true_chances.INPUTS, **QUICK)
    emulator.formulas["share"] = "deaths / y"
    idle = sl.calibrate(emulator, {"share": (0.07, 0.003)}).draws["idle"]
    assert idle.median() == pytest.approx(0.5, abs=0.07) and idle.std() < 0.18  # the prior has 0.29
    with pytest.warns(ExploringWarning, match="No setting reproduces"):
        sl.calibrate(emulator, {"y": (800, 20), "large": Observed(0)})


def test_runs_that_crowd_the_posterior_do_not_speak_for_settings_far_from_them():
    rng = np.random.default_rng(0)
    design = pd.DataFrame(
        np.vstack([rng.random((150, 2)), rng.normal([0.3, 0.6], 0.001, (450, 2))]), columns=["a", "b"]
    )
    table = design.eval("u = a + b ** 2").eval("v = a - b")
    emulator = sl.train(table, ["u", "v"], ["a", "b"], ["linear"], folds=2, n_jobs=1)
    found = sl.calibrate(emulator, {"u": (0.66, 0.02), "v": (-0.3, 0.02)})
    slopes = np.array([[1, 1.2], [1, -1]])
    exact = 0.02 * np.sqrt(np.diag(np.linalg.inv(slopes.T @ slopes)))
    assert found.converged and list(found.draws.mean()) == pytest.approx([0.3, 0.6], abs=0.004)
    assert list(found.draws.std()) == pytest.approx(exact, rel=0.15)


def test_a_stand_in_from_few_runs_does_not_trust_its_own_misses():
    def wavy(x):
        return 10 * np.sin(np.pi * x[:, :1] * x[:, 1:2]) + 20 * (x[:, 2:3] - 0.5) ** 2 + 10 * x[:, 3:4] + 5 * x[:, 4:5]

    held = []
    for seed in range(20, 28):
        runs, new = np.split(np.random.default_rng(seed).random((325, 7)), [25])
        stand_in = StandIn(runs, wavy(runs), wavy(runs).std(axis=0), False, seed)
        means, variances = stand_in.predict(new)
        errors = stand_in.optimism * np.sqrt(variances * np.mean(stand_in.misses**2))
        held.append(np.abs(means - wavy(new))[:, 0] < 1.645 * errors)
    assert 0.8 < np.mean(held) < 0.99
