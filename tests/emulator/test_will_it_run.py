"""Where runs fail is learned, shown, and kept out of."""

import io

import numpy as np
import pytest
from designs import SIMULATORS, crashes_by_design
from generated_tables import drawn, smooth

from superlearner import effect_map, load, optimise, pdp_ice, sobol, train, what_if
from superlearner.charts.effects import effect_figure
from superlearner.charts.maps import map_figure
from superlearner.emulator import WILL_RUN, to_archive, verdict
from superlearner.report.page import report_html

QUICK = {"preset": "quick", "n_jobs": 1}


def test_proposed_runs_and_optima_keep_out_of_the_crashes():
    found = [crashes_by_design(each, np.random.default_rng(0), preset="quick") for each in SIMULATORS.values()]
    proposed, optima = np.mean(found, axis=0)
    assert proposed < 0.1 and optima < 0.3  # a fifth of random runs crash, and every unguarded optimum


@pytest.mark.parametrize("mark", [np.nan, -999])
def test_the_cause_is_named_and_its_region_shaded(mark):
    table = drawn(np.random.default_rng(0), 150, "abc").assign(y=smooth)
    table.loc[table["b"] + 0.3 * table["c"] > 0.95, "y"] = mark
    emulator = load(io.BytesIO(to_archive(train(table, "y", list("abc"), **QUICK)).to_bytes()))
    assert list(emulator.predict(table)) == ["y"] and set(emulator.scores["output"]) == {"y"}
    assert "depends on 'b'" in " ".join(emulator.notes)
    assert sobol(emulator, WILL_RUN)["total"].sort_values().index.tolist() == list("acb")
    assert verdict(emulator, WILL_RUN).r2 > 0.7

    curves = pdp_ice(emulator, "b", ranges={"b": (0, 1), "c": 0.5})
    assert min(shape.x0 for shape in effect_figure(curves).layout.shapes) == pytest.approx(0.8, abs=0.05)
    assert not effect_figure(pdp_ice(emulator, "a")).layout.shapes
    sweep = what_if(emulator, {"b": 1.0, "c": 0.5}, inputs=["b"]).sweeps[0]
    assert sweep.grid[sweep.failing].min() == pytest.approx(0.8, abs=0.07)
    region = effect_map(emulator, "b", "c")
    assert np.mean((region.failing > 0.5) == (region.x + 0.3 * region.y[:, None] > 0.95)) > 0.95
    assert map_figure(region).layout.shapes[0].path.count("M") == np.sum(region.failing > 0.5)
    assert "will it run?" in report_html(emulator)


def test_failures_at_random_do_not_move_the_optimum():
    rng = np.random.default_rng(0)
    table = drawn(rng, 150).eval("y = a + b")
    emulator = train(table.assign(y=table["y"].mask(rng.random(150) < 0.1)), "y", **QUICK)
    assert not emulator.knows_failures and "do not tell why" in " ".join(emulator.notes)
    assert optimise(emulator, maximise="y")["y"][0] > 1.8


def test_a_solver_that_never_failed_is_searched_to_its_edge():
    rng = np.random.default_rng(3)
    table = drawn(rng, 180, "abc").eval("y = 3 * a + b + c")
    table.insert(0, "solver", rng.choice(["euler", "rk4", "implicit"], 180))
    table.loc[(table["a"] + table["c"] > 1.1) & (table["solver"] != "implicit"), "y"] = np.nan
    best = optimise(train(table, "y", **QUICK), maximise="y").iloc[0]
    assert best["solver"] == "implicit" and best["y"] >= table["y"].max()
