"""Results that have nothing to do with their neighbours are left out and named. Real features stay."""

import io

import numpy as np
import pandas as pd
import pytest
from designs import SIMULATORS, error_after_wild_runs
from generated_tables import drawn, grid, smooth
from sklearn.metrics import r2_score

from superlearner import load, train
from superlearner.emulator import Grade, Recipe, prepare, to_archive, verdict


def test_three_wild_runs_in_150_hardly_raise_the_error():
    trials = [
        error_after_wild_runs(each, np.random.default_rng(seed), noise=0.05, preset="quick")
        for seed, each in enumerate(SIMULATORS.values())
    ]
    assert [named for _, named in trials] == [[0, 1, 2]] * len(trials)
    assert np.mean([ratio for ratio, _ in trials]) < 1.3


@pytest.mark.parametrize(
    "design", [drawn(np.random.default_rng(0), 60), grid(a=np.linspace(0, 1, 7), b=np.linspace(0, 1, 7), k=range(3))]
)
def test_a_wild_run_is_named_and_scored_both_ways(design):
    table = design[["a", "b"]].assign(y=smooth)
    table.loc[17, "y"] = 40.0
    emulator = load(io.BytesIO(to_archive(train(table, "y", preset="quick", n_jobs=1)).to_bytes()))
    trained, found = emulator.output(), verdict(emulator, "y")
    assert found.grade == Grade.EXCELLENT and "1 wild run of 'y' left out (row 18)" in str(found)
    predicted = np.insert(trained.held_out, 17, emulator.predict(table[17:18])["y"])
    assert emulator.checks["r2"].item() == pytest.approx(r2_score(table["y"], predicted))
    assert len(train(table, "y", candidates=["linear"], keep_wild=True, n_jobs=1).output().rows) == len(table)


REAL = {
    "narrow peak": lambda x, rng: x.a + 5 * np.exp(-((x.a - 0.6) ** 2 + (x.b - 0.6) ** 2) / 0.01),
    "ridge": lambda x, rng: x.b + 5 * np.exp(-(((x.a - 0.6) / 0.015) ** 2)),
    "resonance": lambda x, rng: (1 + x.b) / np.hypot(1 - 4 * x.a**2, 0.04),
    "pole": lambda x, rng: (x.a - 0.5) / x.b,
    "heavy noise": lambda x, rng: x.a + 0.1 * rng.standard_t(2, len(x)),
    "heavy tail": lambda x, rng: (1 + x.a) * (1 + rng.pareto(1.5, len(x))),
    "rare outbreaks": lambda x, rng: rng.poisson(2, len(x)) + (rng.random(len(x)) < 0.1) * 500 * (1 + x.a),
}


@pytest.mark.parametrize("name", REAL)
def test_real_features_survive(name):
    for rng in map(np.random.default_rng, range(5)):
        table = drawn(rng, 150)
        assert not prepare(table.assign(y=REAL[name](table, rng)), Recipe("y", list("ab"))).wild


def test_the_few_outbreaks_that_die_out_are_not_wild():
    rng = np.random.default_rng(0)
    runs = pd.DataFrame({"r0": rng.uniform(2, 3, 200)})
    runs["size"] = rng.poisson(600 * runs["r0"] * rng.lognormal(0, 0.02, 200)) * (runs.index >= 3) + 1
    assert train(runs, "size", preset="quick", n_jobs=1).output().wild is None
