"""Chances, differences and robust designs, against exact values."""

import io

import numpy as np
import pandas as pd
import pytest
import true_chances as true
from scipy.stats import norm, qmc

import superlearner as sl
from superlearner.emulator import to_archive
from superlearner.explore.risk.spread import first_limit
from superlearner.report.page import report_html

QUICK = {"preset": "quick", "n_jobs": 1}
DESIGN = pd.DataFrame(12 * qmc.LatinHypercube(2, rng=0).random(60) - 6, columns=["a", "b"])
NORMAL = {"a": norm(0, 1), "b": {"about": 0, "sd": 1}}
GOAL = {"minimise": "mass", "require": {"stress": (None, 400)}}


@pytest.fixture(scope="module")
def plane():
    table = DESIGN.assign(kind=np.resize(["p", "q", "r"], 60))
    table = table.assign(y=0.6 * table.a + 0.8 * table.b, z=0.8 * table.a - 0.6 * table.b + 9 * (table.kind == "r"))
    return sl.train(table, ["y", "z"], ["a", "b", "kind"], **QUICK)


@pytest.fixture(scope="module")
def noisy():
    table = DESIGN.loc[DESIGN.index.repeat(20)]
    shared, own = np.random.default_rng(0).normal(size=(2, len(table)))
    return sl.train(table.assign(y=table.a + shared, z=table.b + 0.8 * shared + 0.6 * own), ["y", "z"], **QUICK)


@pytest.fixture(scope="module")
def beams():
    return sl.train(true.beams(40), ["mass", "stress"], **QUICK)


@pytest.mark.parametrize("exact", [0.5, 0.12, 0.01, 1e-3, 1e-5])
def test_a_chance_and_its_complement_down_to_one_in_100000(plane, exact):
    found = sl.chance(plane, {"y": (norm.isf(exact), None)}, NORMAL)
    assert found.probability == pytest.approx(exact, rel=0.12)
    assert found.lower < exact < found.upper < 1.5 * exact
    assert 1 - sl.chance(plane, {"y": (None, norm.isf(exact))}, NORMAL).probability == pytest.approx(exact, rel=0.12)


def test_both_tails_several_outputs_labels_and_rows(plane):
    assert 1 - sl.chance(plane, {"y": (-4, 4)}, NORMAL).probability == pytest.approx(2 * norm.sf(4), rel=0.15)
    both = sl.chance(plane, {"y": (1, None), "z": (None, 0)}, NORMAL | {"kind": {"p": 3, "r": 1}})
    assert both.probability == pytest.approx(norm.sf(1) * 0.5 * 0.75, rel=0.06)
    a = norm.ppf(np.linspace(0.001, 0.999, 999))
    tied = sl.chance(plane, {"y": (1.4, None)}, pd.DataFrame({"a": a, "b": a, "note": "x"}))
    assert tied.probability == pytest.approx(norm.sf(1), rel=0.03)
    assert sl.chance(plane, {"y": (0, None)}, {"a": (0, 12), "b": 0}).beyond == pytest.approx(0.5, abs=0.03)


def test_chance_is_kept_apart_from_the_inputs_and_the_emulator(noisy):
    found = sl.chance(noisy, {"y": (2, None)}, {"a": norm(0, 1)})
    assert found.lower < norm.sf(2**0.5) < found.upper < 0.12
    shares = sl.spread(noisy, "y", {"a": norm(0, 1)})
    assert (shares.inputs["a"], shares.chance) == pytest.approx((0.5, 0.5), abs=0.05) and 0 < shares.emulator < 0.05
    together = sl.chance(noisy, {"y": (0, None), "z": (0, None)}, {"a": 0, "b": 0})
    alone = sl.chance(noisy, {"y": (0, None)}, {"a": 0, "b": 0})
    assert alone.lower < 0.5 < alone.upper
    assert together.probability / alone.probability == pytest.approx(0.5 + np.arcsin(0.8) / np.pi, abs=0.04)


def test_scenarios_are_compared(noisy):
    found = sl.scenario_differences(noisy, {"high": {"a": 1}, "low": {"a": 0}, "same": {"a": 0}}, "low", outputs=["y"])
    high, same = found.to_dict("records")
    assert 0.6 < high["lower"] < 1 < high["upper"] < 1.4 and (same["lower"], same["upper"]) == (0, 0)
    assert (high["chance higher"], same["chance higher"]) == pytest.approx((norm.cdf(0.5**0.5), 0.5), abs=0.04)


def test_sensitivity_takes_the_distributions_and_the_emulators_error(plane):
    found = sl.sobol(plane, "y", uncertain={"a": norm(0, 2), "b": norm(0, 0.5)})
    assert found.loc["a", "total"] == pytest.approx(0.9, abs=0.01)
    rough = DESIGN[:25].assign(y=DESIGN.a + DESIGN.b + np.random.default_rng(1).normal(0, 3, 60))
    found = sl.sobol(sl.train(rough, "y", **QUICK)).loc["a"]
    assert found["total_low"] < 0.5 < found["total_high"] and found["total_high"] - found["total_low"] > 0.1


def test_a_robust_design_holds_where_the_plain_one_does_not(beams):
    varying = {"tolerances": {"width": 0.05, "height": 0.05}, "uncertain": {"load": norm(1000, 50)}}
    robust, plain = sl.optimise(beams, **GOAL, **varying).iloc[0], sl.optimise(beams, **GOAL, ranges={"load": 1000})
    assert 0.985 < true.beam_holds(robust) < 0.999 and true.beam_holds(plain.iloc[0]) < 0.7
    assert robust["meets limits"] and robust["holds"] == pytest.approx(true.beam_holds(robust), abs=0.005)
    with pytest.warns(UserWarning, match="No setting"):
        sl.optimise(beams, "mass", require={"stress": (None, 150)}, tolerances={"height": 0.5}, ranges={"load": 1000})


def test_next_runs_go_where_they_matter(beams, plane):
    runs = sl.propose_runs(beams, 8, **GOAL, ranges={"load": 1000})
    assert true.stress(runs["width"], runs["height"], 1000).to_numpy() == pytest.approx(400, rel=0.1)
    varying = {"tolerances": {"height": 0.1}, "uncertain": {"load": norm(1000, 80)}}
    runs = sl.propose_runs(beams, 8, **GOAL, **varying)
    assert true.stress(**runs.iloc[0, :3]) < 350 and runs["load"][1:].mean() > 1050
    assert true.stress(**runs.iloc[1:, :3]).to_numpy() == pytest.approx(400, rel=0.1)
    runs = sl.propose_runs(plane, 8, limits={"y": (3, None)}, uncertain=NORMAL)
    assert (0.6 * runs["a"] + 0.8 * runs["b"]).to_numpy() == pytest.approx(3, abs=0.3)


def test_a_study_is_saved_and_reported(plane):
    emulator = sl.load(io.BytesIO(to_archive(plane).to_bytes()))
    emulator.limits, emulator.uncertain = {"y": (1, None)}, {"a": {"median": 1, "factor": 2}, "b": 0}
    opened = sl.load(io.BytesIO(to_archive(emulator).to_bytes()))
    assert sl.chance(opened).probability == pytest.approx(norm.sf(np.log(1 / 0.6) / np.log(2) * 1.96), rel=0.03)
    assert "a log-normal (median 1" in report_html(opened)


@pytest.mark.parametrize(
    ("limits", "uncertain", "words"),
    [
        ({}, None, "needs a limit"),
        ({"a": (0, 1)}, None, "is an input"),
        ({"y": 3}, None, "needs a lower end"),
        ({"y": (0, 1)}, {"c": 1}, "not an input"),
        ({"y": (0, 1)}, {"a": norm(0, -1)}, "gives no numbers"),
        ({"y": (0, 1)}, {"a": {"about": 1, "sd": -1}}, "sd"),
        ({"y": (0, 1)}, {"kind": norm(0, 1)}, "holds labels"),
        ({"y": (0, 1)}, pd.DataFrame({"a": [1, None]}), "no value in some"),
    ],
)
def test_a_mistake_is_named(plane, limits, uncertain, words):
    with pytest.raises(sl.InputError, match=words):
        sl.chance(plane, limits, uncertain)


def test_a_first_limit_is_not_rounded_past_the_runs():
    values = np.random.default_rng(0).beta(0.2, 0.2, 5000)
    assert np.mean(values >= first_limit(values)) == pytest.approx(0.125, abs=0.04)


def test_a_few_draws_beyond_a_log_scale_are_not_all_of_the_spread():
    table = pd.DataFrame({"dose": np.geomspace(0.001, 10, 40).repeat(4)})
    growth = table["dose"] / (table["dose"] + 0.1) * np.random.default_rng(0).lognormal(0, 0.3, len(table))
    found = sl.spread(sl.train(table.assign(y=growth), "y", **QUICK), "y", {"dose": {"about": 0.1, "sd": 0.033}})
    assert found.emulator < 0.2 and found.chance > 0.5
