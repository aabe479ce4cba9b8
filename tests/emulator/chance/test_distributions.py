"""The distribution of a run, against the random simulators that made the tables."""

import io

import numpy as np
import pandas as pd
import pytest
import true_chances as true
import true_curves
from scipy.optimize import approx_fprime
from scipy.stats import kstest, norm

import superlearner as sl
from data import outbreak
from superlearner.candidates.fitters.mixtures import loss_and_slope
from superlearner.charts.risk import calibration_chart, distribution_reading
from superlearner.emulator import refitted, to_archive
from superlearner.emulator.dataset import prepare
from superlearner.predictors.mixture import LEAST_SD, SCORES, Mixture

QUICK = {"preset": "quick", "n_jobs": 1}
NEW = true.settings(60, 9)


@pytest.mark.parametrize(
    ("simulator", "settings", "replicates", "most"),
    [(true.two_states, 800, 1, 0.09), (true.counts, 200, 5, 0.13), (true.held_at_zero, 800, 1, 0.1)],
)
def test_draws_follow_the_simulator_and_agree_with_the_intervals(simulator, settings, replicates, most):
    trained = sl.train(true.runs(simulator, true.settings(settings), replicates), "y", true.INPUTS, **QUICK)
    emulator = sl.load(io.BytesIO(to_archive(trained).to_bytes()))
    draws, truth = emulator.sample(NEW, draws=2000), true.runs(simulator, NEW, 2000, 5)["y"].to_numpy().reshape(60, -1)
    assert np.array_equal(draws, trained.sample(NEW, draws=2000))
    assert true.distance(draws, truth) < most
    lower, upper = (each.to_numpy() for each in emulator.interval(NEW))
    assert 0.86 < np.mean((lower <= truth) & (truth <= upper)) < 0.97
    assert np.mean(draws < lower) < 0.06 and np.mean(draws <= upper) > 0.94 and np.mean(draws < upper) < 0.96
    assert (draws.min() == 0) == (truth.min() == 0) and np.all(draws % 1 == 0) == np.all(truth % 1 == 0)
    distribution = emulator.output().distribution
    gap = kstest(distribution.shares, "uniform").statistic
    assert gap < 0.07 and calibration_chart(distribution).reading.startswith("Calibrated") == (gap < 0.05)


def test_outputs_die_out_together():
    table = true.with_deaths(true.runs(true.takes_off, true.settings(150), 6))
    trained = sl.train(table, ["y", "deaths", "large", "grave"], true.INPUTS, **QUICK)
    emulator, at = sl.load(io.BytesIO(to_archive(trained).to_bytes())), {"a": 0.5, "b": 0.5, "c": 0.1, "idle": 0.5}
    emulator.formulas = {"more": "deaths > y", "share": "deaths / y", "counted": "y if large == 'yes' else 0"}
    found = emulator.predict(at).iloc[0]
    assert found["more"] == 0 and found["share"] == pytest.approx(0.06, abs=0.03)
    assert found["counted"] == pytest.approx(emulator.sample(at, "y", 5000).mean(), rel=0.05)
    assert sl.chance(emulator, {"y": (None, 30), "deaths": (15, None)}, at).upper < 0.001
    assert sl.chance(emulator, {"y": (None, 20), "grave": (1, None)}).upper < 0.001
    assert sum(sl.spread(emulator, "share").inputs) < 0.2 < sl.spread(emulator, "share").chance
    truth = true.takes_off(np.tile([[0.5], [0.5], [0.1]], 5000), np.random.default_rng(0))
    assert sl.chance(emulator, {"deaths": (None, 5)}, at).probability == pytest.approx(np.mean(truth < 80), rel=0.2)
    assert np.mean(np.abs(emulator.sample(at, "y") - 250) < 150) < 0.02  # nothing lies between the two states


def test_runs_that_take_off_follow_a_steep_mean():
    def totals(design, seed):
        """Of an epidemic in a town or a village. Near the threshold it is small, and far above it has little chance."""
        rng, people = np.random.default_rng(seed), np.where(design["idle"] < 0.5, 5000, 2000)
        r0, days = 1.3 + 2.2 * design["a"].to_numpy(), 2 + 3 * design["b"].to_numpy()
        ill = 1 + (4 * design["c"].to_numpy()).astype(int)
        healthy = start = people - ill
        for _ in range(60):
            new = rng.binomial(healthy, -np.expm1(-r0 / days * ill / people))
            healthy, ill = healthy - new, ill + new - rng.binomial(ill, 1 / days)
        return start - healthy

    design, near = true.settings(400), true.settings(20_000, 1).eval("a = a / 11").assign(idle=0.2)
    emulator = sl.train(design.assign(y=totals(design, 0), idle=design["idle"] < 0.5), "y", true.INPUTS, **QUICK)
    drawn, truth = near.assign(idle=True), totals(near, 1)
    found = sl.chance(emulator, {"y": (2000, None)}, drawn)
    assert found.lower < np.mean(truth >= 2000) < found.upper
    assert sl.chance(emulator, {"y": (5001, None)}, drawn).probability < 0.005


def test_smooth_curves_that_die_out_by_chance_over_decades_of_size():
    def cases(design, seed):
        rng, people = np.random.default_rng(seed), (1000 * 100 ** design["b"].to_numpy()).astype(int)
        healthy, found = people - 1, [np.ones_like(people)]
        for _ in range(24):
            found.append(rng.binomial(healthy, -np.expm1(-(1.4 + 2.5 * design["a"].to_numpy()) * found[-1] / people)))
            healthy = healthy - found[-1]
        return pd.DataFrame(np.column_stack(found[1:])).add_prefix("y_")

    design, at = true.settings(400)[["a", "b"]], pd.DataFrame({"a": [0.2], "b": 0.3})
    emulator = sl.train(design.join(cases(design, 0)), ["y", "total of y"], ["a", "b"], **QUICK)
    truth = cases(at.loc[[0] * 5000], 1)
    assert emulator.predict(at)["total of y"][0] == pytest.approx(truth.sum(axis=1).mean(), rel=0.2)
    found = sl.chance(emulator, {"y": (20, None)}, at.iloc[0].to_dict())
    assert found.probability == pytest.approx(np.mean(truth.max(axis=1) >= 20), rel=0.2)
    assert emulator.output("total of y").is_read_off
    assert sl.permutation_importance(emulator, "total of y", n_jobs=1).iloc[:, 0].idxmax() == "b"
    trained, data = emulator.output("total of y"), prepare(emulator.table, emulator.recipe)
    small = data.settings[trained.setting_ids, 1] < 0.3
    (refit,) = refitted(trained, data, [small], print, seed=0, n_jobs=1, dask=None, cache=False)
    assert refit.is_read_off and np.abs(refit.predict(data.settings) / trained.predict(data.settings) - 1).max() > 0.2


def test_a_ratio_of_two_random_outputs_scatters_as_the_runs_do():
    def runs(design):
        table = true.runs(true.skewed, design)
        noise = np.random.default_rng(0).normal(0, 0.02, len(table))
        return table.assign(part=table["y"] * (0.2 + 0.3 * table["idle"] + noise))

    emulator = sl.train(runs(true.settings(300)), ["y", "part"], true.INPUTS, **QUICK)
    emulator.formulas["share"] = "part / y"
    truth = runs(true.settings(50_000, 1)).eval("part / y")
    for limit in (0.3, 0.45):
        found, exact = sl.chance(emulator, {"share": (limit, None)}), np.mean(truth >= limit)
        assert found.lower < exact < found.upper and found.probability == pytest.approx(exact, rel=0.2)
    assert emulator.sample(NEW, "share").std(axis=1).mean() == pytest.approx(0.02, rel=0.3)


def test_a_label_that_decides_the_state_leaves_nothing_to_chance():
    table = true.runs(true.quiet, true.settings(100), 4).assign(kind=lambda runs: np.where(runs.idle > 0.5, "p", "q"))
    table["y"] += 30 * (table["kind"] == "p")
    emulator = sl.train(table, "y", ["a", "b", "c", "kind"], **QUICK)
    assert emulator.sample({"a": 0.5, "b": 0.5, "c": 0.5, "kind": "q"}, draws=5000).max() < 10


def test_a_rough_curve_shows_chance_without_replicates():
    emulator = sl.train(outbreak.table(), ["cases", "total of cases"], **QUICK)
    at = {"r0": 2.2, "latent": 3, "infectious": 5, "seeds": 1, "start": 40, "cut": 0.3}
    truth = np.mean(outbreak.simulate(pd.DataFrame([at] * 2000), np.random.default_rng(0)).sum(axis=1) <= 100)
    found = sl.chance(emulator, {"total of cases": (None, 100)}, at)
    assert found.lower < truth < found.upper and found.probability == pytest.approx(truth, abs=0.25)
    assert np.mean(emulator.sample(at, "cases").sum(axis=2) <= 100) == pytest.approx(truth, abs=0.25)
    assert sl.chance(emulator, {"cases": (2 * emulator.output().observed.max(), None)}).probability < 0.002
    assert emulator.bands(at)[0].max(axis=None) <= 1
    # Small outbreaks that took off must not be counted among those that died out.
    totals = outbreak.table().filter(like="cases_").sum(axis=1)
    for few in (0, 100):
        found = sl.chance(emulator, {"total of cases": (None, few)})
        assert found.probability == pytest.approx(np.mean(totals <= few), rel=0.2)


def test_a_jump_in_a_curve_is_no_sign_of_chance():
    design, along = true.settings(40), np.linspace(0, 1, 40)
    shock = np.where(along < 0.2 + 0.6 * design[["a"]].to_numpy(), 1 + design[["b"]].to_numpy() * along, 0.1)
    emulator = sl.train(design.join(pd.DataFrame(shock).add_prefix("y_")), "y", true.INPUTS, **QUICK)
    assert not emulator.output().is_rough


def test_a_smooth_curve_that_is_poorly_learned_is_no_sign_of_chance():
    design, along = true.settings(40), np.arange(21)
    waves = (1 + 2 * design[["a"]].to_numpy()) * np.cos((3 * design[["b"]].to_numpy() - 1.5) * along)
    emulator = sl.train(design.join(pd.DataFrame(waves).add_prefix("y_")), "y", true.INPUTS, **QUICK)
    assert not emulator.output().chance_share
    assert emulator.bands(NEW, of="mean")[1].equals(emulator.bands(NEW)[1])
    found = sl.chance(emulator, {"y": (2.1, None)}, {"a": 0.6, "b": 0.8})  # the peak is 2.2
    assert found.upper > 0.95


def test_a_simulator_with_no_noise_learns_no_distribution():
    emulator = sl.train(true.beams(80), "stress", ["width", "height", "load"], **QUICK)
    new = true.beams(20, 1)
    assert emulator.output().distribution is None
    assert np.median(emulator.sample(new), axis=1) == pytest.approx(new["stress"], rel=0.03)


def test_drawn_curves_keep_the_runs_correlation_along_the_axis():
    design, rng = true_curves.settings(true_curves.bump, 40), np.random.default_rng(0)
    table = true_curves.wide(true_curves.bump, design.loc[design.index.repeat(5)].reset_index(drop=True))
    points = table.filter(like="y_").columns
    table[points] += rng.normal(0, 2, (200, 1)) + rng.normal(0, 1, (200, 60))
    draws = sl.train(table, "y", **QUICK).sample(design[:5], draws=500)
    assert draws.shape == (5, 500, 60)
    assert np.mean([np.corrcoef(each[:, 2], each[:, 57])[0, 1] for each in draws]) == pytest.approx(0.8, abs=0.15)
    assert draws.std(axis=1).mean() == pytest.approx(5**0.5, rel=0.3)


def test_a_mixtures_quantiles_and_slope():
    rng = np.random.default_rng(0)
    outer = np.zeros((4, 6))
    outer[-1] = [0, 1, -2, 1, -1, 0]
    found = Mixture(np.zeros((2, 2)), outer).quantiles(np.zeros((1, 1)))[0]
    below = (norm.cdf(found, -2, np.exp(-1) + LEAST_SD) + np.e * norm.cdf(found, 1, 1 + LEAST_SD)) / (1 + np.e)
    assert below == pytest.approx(norm.cdf(SCORES), abs=0.012)

    data = (
        np.c_[rng.normal(size=(10, 2)), np.ones(10)],
        np.arange(0, 30, 3),
        rng.normal(size=30),
        rng.integers(-1, 2, 30),
    )

    def at(weights):
        return loss_and_slope(Mixture(weights[:24].reshape(3, 8), weights[24:].reshape(11, 6)), *data, 2.0)

    weights = rng.normal(0, 0.3, 90)
    assert at(weights)[1] == pytest.approx(approx_fprime(weights, lambda each: at(each)[0]), abs=1e-3)


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (
            lambda rng: np.r_[rng.poisson(3, 2700), rng.normal(700, 30, 7300).round()],
            "27% die out; the rest lie near 700",
        ),
        (lambda rng: rng.normal(1, 2, 10_000).clip(0), "31% are 0; the rest"),
        (lambda rng: rng.lognormal(0, 1, 10_000), "Runs lie near"),
        (lambda rng: rng.poisson(6, 10_000), "Runs lie near 6"),
        (lambda rng: rng.beta(0.7, 0.7, 10_000), "Nine runs in ten lie anywhere from 0.02"),
    ],
)
def test_a_distribution_is_read(draw, words):
    assert distribution_reading(draw(np.random.default_rng(0))).startswith(words)


def test_a_broad_lower_hump_is_read_with_its_spread():
    values = np.r_[np.linspace(0, 0.1, 1800), np.linspace(0.5, 0.51, 200)]
    assert distribution_reading(values).startswith("90% stay near 0.05 (0.005 to 0.095); the rest lie near 0.50")
