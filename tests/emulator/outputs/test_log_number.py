"""Outputs over decades, and counts."""

import io

import numpy as np
import pandas as pd
import pytest
from generated_tables import drawn, grid
from sklearn.metrics import r2_score

from superlearner import InputError, effect_map, load, pdp_ice, train, what_if
from superlearner.charts import scores
from superlearner.charts.effects import effect_figure
from superlearner.charts.maps import map_figure
from superlearner.charts.what_if import profile_figure
from superlearner.emulator import Recipe, prepare, to_archive, verdict

QUICK = {"preset": "quick", "n_jobs": 1}


def mean(runs):
    return 10 ** (4 * runs["a"] + 2 * runs["b"] ** 2 - 3)


def noisy(rows, sd, seed=0):
    rng = np.random.default_rng(seed)
    return drawn(rng, rows).assign(y=lambda runs: mean(runs) * rng.lognormal(-(sd**2) / 2, sd, rows))


@pytest.mark.parametrize("sd", [0.2, 0.8])
def test_predictions_are_means_in_the_outputs_own_units_at_every_size(sd):
    emulator, new = load(io.BytesIO(to_archive(train(noisy(600, sd), "y", **QUICK)).to_bytes())), noisy(2000, sd, 1)
    ratio, (lower, upper) = emulator.predict(new)["y"] / mean(new), emulator.interval(new)
    assert ratio.mean() == pytest.approx(1, abs=0.08) and ratio.between(0.6, 1.6).all()
    assert lower["y"].min() > 0
    assert new["y"].between(lower["y"], upper["y"]).groupby(mean(new) > 0.3).mean().between(0.85, 0.96).all()
    best_possible = r2_score(np.log(new["y"]), np.log(mean(new)) - sd**2 / 2)
    assert emulator.output().r2 == pytest.approx(best_possible, abs=0.015)
    assert "log scale" in str(verdict(emulator, "y"))


def test_it_is_drawn_on_a_log_scale_unless_it_is_switched_off():
    for log, axis in (({}, "log"), ({"y": False}, "linear")):
        emulator = train(noisy(80, 0.2), "y", log=log, **QUICK)
        figures = [effect_figure(pdp_ice(emulator, "a", traces=9)), profile_figure(what_if(emulator))]
        figures.append(scores.agreement_chart(emulator, "y").figure)
        assert [figure.layout.yaxis.type for figure in figures] == [axis] * 3
        assert bool(map_figure(effect_map(emulator, "a", "b")).data[0].colorbar.ticktext) == (axis == "log")
        assert emulator.interval(noisy(500, 0.2, 1))[0]["y"].min() >= 0


@pytest.mark.parametrize(
    "result",
    [
        lambda x, rng: x.a + 1e-3,
        lambda x, rng: 1e-9 + (x.a * 4 // 1) * (1 + x.b),
        lambda x, rng: np.exp(-(((x.a * 4 // 1 / 3 - 0.5) ** 2) / (0.004 + 0.05 * x.b))),
        lambda x, rng: x.a**4 + x.b**4 + 1e-4,
        lambda x, rng: 1 + rng.poisson(300 * x.a**3),
        lambda x, rng: 10 ** (3 * x.a) + 20 * rng.random(len(x)),
    ],
)
def test_errors_that_are_not_in_proportion_keep_a_linear_scale(result):
    rng = np.random.default_rng(0)
    table = drawn(rng, 150)
    assert not prepare(table.assign(y=result(table, rng)), Recipe("y", list("ab"))).outputs["y"].kind.log


@pytest.mark.parametrize("levels", [3, 4, 5])
@pytest.mark.parametrize(
    ("result", "log"),
    [
        ("cos(3.141592653589793 * (a - 0.5)) * (1 + b + c)", False),
        ("4 * a * (1 - a) * (1 + b + c) + 1e-3", False),
        ("(a + 1e-6) * (b + 1e-6) * (1 + c)", False),
        ("10 ** (5 * a) * (1 + b + c)", True),
    ],
)
def test_on_a_grid_near_zeros_are_told_from_decades(levels, result, log):
    table = grid(**dict.fromkeys("abc", np.linspace(0, 1, levels))).eval(f"y = {result}")
    assert prepare(table, Recipe("y", list("abc"))).outputs["y"].kind.log == log


def test_labels_that_lie_decades_apart_keep_the_log_scale():
    table = noisy(120, 0.2).assign(kind=["small", "large"] * 60)
    table["y"] = table["y"] ** 0.2 * np.where(table["kind"] == "large", 1e6, 1)
    assert prepare(table, Recipe("y", ["a", "b", "kind"])).outputs["y"].kind.log


def test_a_count_that_never_reaches_zero_still_stays_above_it():
    rng = np.random.default_rng(0)
    table = drawn(rng, 80).assign(y=lambda runs: 1 + rng.poisson(60 * runs["a"] ** 4))
    emulator = train(table, "y", candidates=["linear"], log={"y": False}, n_jobs=1)
    assert emulator.predict(table)["y"].min() == emulator.interval(table)[0]["y"].min() == 0


@pytest.mark.parametrize(
    ("log", "words"), [({"y": True}, "above zero"), ({"a": True}, "not an output"), (["y"], "True")]
)
def test_a_faulty_scale_is_named(log, words):
    with pytest.raises(InputError, match=words):
        train(noisy(30, 0.2).eval("y = y - 1"), "y", log=log, **QUICK)


def test_zeros_in_a_test_table_are_not_dropped_in_silence():
    runs = pd.DataFrame({"x": np.linspace(0, 1, 40)}).eval("y = 10 ** (5 * x)")
    test = runs.assign(x=runs["x"] + 0.01, y=runs["y"].mask(runs.index < 3, 0))
    emulator = train(runs, "y", ["x"], ["linear"], log={"y": True}, test=test, n_jobs=1)
    assert any(note.caveat and "3 test rows" in note for note in emulator.notes)
