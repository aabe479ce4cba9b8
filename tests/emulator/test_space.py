"""An input has one scale, and everything goes by it."""

import numpy as np
import pandas as pd
import pytest

from superlearner import ale, effect_map, history_match, pdp_ice, sobol, train, what_if
from superlearner.charts.effects import effect_figure
from superlearner.charts.maps import map_figure
from superlearner.charts.next_runs import batch_figure
from superlearner.charts.pairs import pairs_figure
from superlearner.charts.runs import scatter_figure
from superlearner.emulator.space import Input, Space
from superlearner.explore.runs import error_scatter


@pytest.fixture(scope="module")
def emulator():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"rate": 10 ** random.uniform(-4, 0, 120), "size": random.uniform(1, 500, 120)})
    return train(frame.assign(y=np.log10(frame["rate"]) + frame["size"] / 125), "y", list(frame), ["gp"], n_jobs=1)


def test_only_an_input_that_was_run_over_decades_is_on_a_log_scale(emulator):
    assert [each.log for each in emulator.space] == [True, False]
    assert not emulator.space.restrict({"rate": (0, 1)})["rate"].log


def test_sweeps_are_even_in_the_logarithm_unless_told_otherwise(emulator):
    profile = what_if(emulator, {"rate": emulator.space["rate"].rounded().low})
    for grid in (pdp_ice(emulator, "rate").x, effect_map(emulator, "rate", "size").x, profile.sweeps[0].grid):
        assert np.ptp(np.diff(np.log(grid))) < 1e-9
    assert np.ptp(np.diff(pdp_ice(emulator, "rate", log=False).x)) < 1e-9
    assert np.median(pdp_ice(emulator, "size").settings["rate"]) == pytest.approx(0.01, rel=0.2)


def test_sobol_indices_are_those_of_the_design_that_was_run(emulator):
    """Both terms are even over a span of 4. With rate even instead, its logarithm has a variance of 1 / ln(10)²."""
    assert sobol(emulator)["first"].tolist() == pytest.approx([0.5, 0.5], abs=0.02)
    share = np.log(10) ** -2 / (np.log(10) ** -2 + 16 / 12)
    assert sobol(emulator, log=[]).loc["rate", "first"] == pytest.approx(share, abs=0.01)


def test_every_chart_draws_it_on_a_log_axis_that_spans_its_runs(emulator):
    rate, match = emulator.space["rate"], history_match(emulator, {"y": (0, 0.5)})
    swept = [effect_figure(pdp_ice(emulator, "rate")), effect_figure(ale(emulator, "rate"))]
    for figure in [*swept, map_figure(effect_map(emulator, "rate", "size"))]:
        assert figure.layout.xaxis.type == "log"
        span = figure.layout.xaxis.autorangeoptions
        assert [span.clipmin, span.clipmax] == pytest.approx([rate.low, rate.high], rel=0.12)
    pairs = pairs_figure(Space((match.space["rate"],)), match.plausible[["rate"]])
    assert pairs.layout.xaxis.range == pytest.approx([-4.2, 0.2], abs=0.05)
    others = [
        scatter_figure(error_scatter(emulator, "y"), ["rate"], str, ""),
        batch_figure(emulator.frame, emulator.space),
    ]
    assert [figure.layout.xaxis.type for figure in [pairs, *others]] == ["log"] * 3


@pytest.mark.parametrize("kind", ["number", "whole"])
@pytest.mark.parametrize("log", [False, True])
def test_to_unit_undoes_from_unit(kind, log):
    each = Input("x", kind, 1, 1000, log=log)
    codes = each.from_unit(np.linspace(0, 1, 200))
    np.testing.assert_allclose(each.from_unit(each.to_unit(codes)), codes)


@pytest.mark.parametrize(
    ("values", "ends"),
    [(np.linspace(0.501, 0.998, 40), (0.5, 1)), (np.geomspace(1.04e-9, 9.6e-4, 40), (1e-9, 1e-3))],
)
def test_sliders_end_on_round_numbers(values, ends):
    rounded = Input.from_values("x", pd.Series(values), "number").rounded()
    assert (rounded.low, rounded.high) == ends
