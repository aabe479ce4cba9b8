"""Python's defaults and warnings are those of the pages."""

import numpy as np
import pandas as pd
import pytest
from generated_tables import drawn, grid

from superlearner import effect_map, morris, pdp_ice, permutation_importance, predict_settings, sobol, train
from superlearner.charts.effects import effect_reading
from superlearner.errors import ExploringWarning
from superlearner.explore.predictions import WARNING, cut_to_the_runs


def trained(table, candidate="linear", **options):
    return train(table, "y", list(table.columns.drop("y")), [candidate], n_jobs=1, cache=False, **options)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_an_input_over_decades_is_swept_and_sampled_on_a_log_scale(rng):
    unit = drawn(rng, 120)
    emulator = trained(unit.assign(a=10 ** (4 * unit["a"]), y=unit["a"] + unit["b"]), "gp")
    assert np.ptp(np.diff(np.log(pdp_ice(emulator, "a").x))) < 1e-9
    np.testing.assert_allclose(sobol(emulator)["first"], 0.5, atol=0.03)


def test_morris_visits_every_label_and_does_not_overstate_a_flag(rng):
    table = drawn(rng, 300, "a").assign(kind=rng.choice(list("pqrstuv"), 300), flag=rng.random(300) < 0.5)
    emulator = trained(table.assign(y=table["a"] + table["flag"] + 7 * (table["kind"] == "q")))
    sizes = morris(emulator, trajectories=1000)["mu_star"]
    assert sizes["a"] == pytest.approx(1, abs=0.02) and sizes["flag"] == pytest.approx(1, abs=0.02)
    assert sizes["kind"] == pytest.approx(7 * 2 / 7, rel=0.15)  # two changes of label in seven involve q


def test_permutation_finds_nothing_in_noise_that_a_model_has_learnt_by_heart(rng):
    emulator = trained(drawn(rng, 200, "abc").assign(y=rng.normal(size=200)), "random_forest")
    assert permutation_importance(emulator, n_jobs=1, cache=False).iloc[:, 0].abs().max() < 0.15


@pytest.mark.parametrize("method", [sobol, morris, lambda emulator: pdp_ice(emulator, "a")])
def test_correlated_inputs_are_warned_of(rng, method):
    emulator = trained(drawn(rng, 100).eval("b = a + 0.1 * b").eval("y = a + b"))
    with pytest.warns(ExploringWarning, match="depend on each other"):
        method(emulator)


def test_idle_inputs_are_named_and_raise_no_warnings(rng):
    runs = pd.DataFrame(rng.random((600, 32))).add_prefix("x")
    emulator = trained(runs[:100].assign(y=runs["x0"] + runs["x1"] + rng.normal(0, 0.01, 600)))
    assert len(emulator.idle_inputs) >= 25 and not {"x0", "x1"} & set(emulator.idle_inputs)
    assert predict_settings(emulator, runs[100:])[WARNING].astype(bool).mean() < 0.1


@pytest.mark.parametrize("wide", [(0, 10), (0, 100), (-7, 1), (-50, 50)])
def test_a_reading_keeps_to_the_runs(wide):
    emulator = trained(grid(a=np.linspace(0, 1, 5), b=np.linspace(0, 1, 5)).eval("y = 2 * a + b"))
    curves = pdp_ice(emulator, "a", ranges={"a": wide})
    assert (len(curves.x), curves.x[0], curves.x[-1]) == (50, *wide)
    assert "rises by 2 as a goes from 0 to 1. The grey part lies beyond the runs." in effect_reading(curves)
    assert effect_map(emulator, "a", "b", ranges={"a": wide}).within_runs().z.max() == pytest.approx(3)
    assert cut_to_the_runs(emulator, {"a": wide, "b": (2, 3)}) == {"a": (0, 1), "b": (2, 3)}
