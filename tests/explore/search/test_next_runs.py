import numpy as np
import pandas as pd
import pytest
import true_functions as true
from scipy.spatial.distance import pdist

from superlearner import InputError, check_runs, first_design, propose_runs

QUICK = {"candidates": ["gp"], "folds": 3}


@pytest.fixture(scope="module")
def bowl():
    return true.emulate(lambda x: pd.DataFrame({"y": x.a**2 + x.b**2}), first_design(true.SQUARE, 30), **QUICK)


def test_proposed_runs_beat_random_ones_on_a_sharp_feature():
    errors = [true.errors_after_more_runs(true.spike, true.SQUARE, 40, 20, seed, **QUICK) for seed in range(6)]
    proposed, random = np.mean(errors, axis=0)
    assert proposed < 0.9 * random


def test_a_nearly_exact_emulator_does_not_send_every_run_to_its_extremes():
    runs = pd.DataFrame(np.random.default_rng(0).random((150, 20))).add_prefix("x")
    emulator = true.emulate(lambda x: pd.DataFrame({"y": x.iloc[:, :6] @ np.arange(6, 0, -1)}), runs, **QUICK)
    predicted = emulator.predict(propose_runs(emulator, 30))["y"]
    assert predicted.between(emulator.frame.y.min(), emulator.frame.y.max()).mean() > 0.6


def test_a_batch_is_in_the_tables_columns_and_keeps_clear_of_failures(garden):
    batch = propose_runs(garden, 30, ranges={"doses": (4, 10), "shade": True})
    assert list(batch) == list(garden.frame) and len(batch.drop_duplicates()) == 30
    assert batch[["mass", "ripe", "plot"]].isna().all(axis=None) and (batch.year == 2020).all()
    assert batch.doses.dtype == int and batch.doses.min() >= 4 and batch.shade.all()
    assert not garden.neighbourhood.near_failed(garden.space.encode(batch)).any()
    pd.testing.assert_frame_equal(batch, propose_runs(garden, 30, ranges={"doses": (4, 10), "shade": True}))


def test_more_runs_than_settings_repeats_them_evenly(garden):
    batch = propose_runs(garden, 12, ranges={"doses": 2, "<b>$x$": 2e-12})
    assert batch.value_counts(["soil", "shade"]).tolist() == [2] * 6


@pytest.mark.parametrize("aim", [{"threshold": 0.5}, {"observed": {"y": (0.5, 0.005)}}])
def test_an_aimed_batch_is_spread_along_the_true_contour(bowl, aim):
    batch = propose_runs(bowl, 8, **aim)
    np.testing.assert_allclose(batch.a**2 + batch.b**2, 0.5, atol=0.02)
    assert pdist(batch[["a", "b"]]).min() > 0.04


@pytest.mark.parametrize(
    ("aim", "words"),
    [
        ({"threshold": 9}, "never 9"),
        ({"observed": {"y": (9, 0.1)}}, "No setting is plausible"),
        ({"count": 0}, "count"),
    ],
)
def test_an_aim_that_cannot_be_met_is_named(bowl, aim, words):
    with pytest.raises(InputError, match=words):
        propose_runs(bowl, **aim)


def test_new_runs_are_scored_against_the_old_emulator(bowl):
    runs = true.uniform(true.SQUARE, 10, 0)
    runs["y"] = bowl.predict(runs).y + np.repeat([0, 3, np.nan], [6, 2, 2])
    check = check_runs(bowl, runs)
    assert check.scores.loc["y", ["runs", "rmse", "covered"]].tolist() == pytest.approx([8, 1.5, 0.75])
    assert check.known == 0


def test_runs_already_in_the_table_are_recognised(garden):
    assert check_runs(garden, garden.frame.dropna().head(7)).known == 7


def test_a_batch_without_results_is_refused(garden):
    with pytest.raises(InputError, match="no results"):
        check_runs(garden, propose_runs(garden, 5))


@pytest.mark.parametrize("method", ["latin", "sobol"])
def test_a_first_design_fills_every_slice_of_every_range(method):
    ranges = {"x": (2, 4), "rate": (1e-8, 1e8), "n": (1, 8), "kind": ["p", "q"], "fixed": 7}
    design = first_design(ranges, 16, method, whole=["n"], log=["rate"], outputs=["y"], seed=1)
    assert list(design) == [*ranges, "y"] and design.y.isna().all() and (design.fixed == 7).all()
    assert sorted(np.floor((design.x - 2) * 8)) == sorted(np.floor(np.log10(design.rate) + 8)) == list(range(16))
    assert sorted(design.n) == sorted([*range(1, 9)] * 2) and (design.kind == "p").sum() == 8


@pytest.mark.parametrize(
    ("ranges", "options", "words"),
    [
        ({}, {}, "needs from 1"),
        ({"x": (2, 1)}, {}, "lower end first"),
        ({"x": (0, None)}, {}, "two finite ends"),
        ({"x": (0, 1)}, {"log": ["x"]}, "above zero"),
        ({"x": (0.2, 0.8)}, {"whole": ["x"]}, "holds none"),
        ({"x": (0, 1)}, {"outputs": ["x"]}, "both"),
    ],
)
def test_a_faulty_design_is_named(ranges, options, words):
    with pytest.raises(InputError, match=words):
        first_design(ranges, 10, **options)


def test_a_first_design_takes_one_name_and_refuses_a_range_with_steps():
    design = first_design({"dose": (1, 9)}, 4, whole="dose", outputs="yield")
    assert list(design) == ["dose", "yield"] and (design["dose"] % 1 == 0).all()
    with pytest.raises(InputError, match="every whole number"):
        first_design({"x": range(0, 101, 50)}, 4)
