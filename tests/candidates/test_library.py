import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from superlearner import InputError
from superlearner.candidates import choice as choices
from superlearner.candidates.choice import Choice, expected_seconds, subsample_rows, unavailable
from superlearner.candidates.fitting import fit_candidate, scaled_task
from superlearner.candidates.library import LIBRARY
from superlearner.candidates.losses import LOG_LOSS, SQUARED_ERROR
from superlearner.candidates.presets import PRESETS, preset
from superlearner.candidates.records import Shape
from superlearner.predictors.packing import pack, unpack

UNITS = np.array([1e-12, 1e60, 1, 1, 1])
LIGHTER = {"trees": 40, "learning_rate": 0.2, "effort": 0.4}


def light(key, **settings):
    offered = {parameter.name for parameter in LIBRARY[key].hyperparameters}
    return Choice(key, {name: value for name, value in LIGHTER.items() if name in offered} | settings)


def table(count, seed=0):
    """Tiny, huge, 0/1, constant and ordinary columns."""
    rng = np.random.default_rng(seed)
    unit = rng.random((count, 5))
    unit[:, 2], unit[:, 3] = unit[:, 2] > 0.5, 7
    X = unit * UNITS
    X.flags.writeable = False
    return X, 2 * unit[:, 0] - unit[:, 1] + 0.5 * unit[:, 2] + 0.5 * unit[:, 4] ** 2


@pytest.fixture(scope="module", params=[(key, binary) for key in LIBRARY for binary in (False, True)], ids=str)
def fitted(request):
    key, binary = request.param
    X, signal = table(200)
    y = (signal + np.random.default_rng(1).normal(0, 0.2, 200) > 1) * 1.0 if binary else 1e30 * signal
    return (
        key,
        binary,
        y.std(),
        lambda: fit_candidate(light(key), X, y, None, loss=LOG_LOSS if binary else SQUARED_ERROR, seed=3),
    )


@pytest.fixture(scope="module")
def predictor(fitted):
    return fitted[3]()


def test_it_learns_at_extreme_units_and_repeats_under_a_seed(fitted, predictor):
    key, binary, _, fit = fitted
    X, signal = table(300, seed=1)
    predicted = predictor.predict(X)
    np.testing.assert_array_equal(fit().predict(X), predicted)
    if key == "mean":
        assert np.ptp(predicted) == 0
    elif binary:
        assert predicted.min() >= 0 and predicted.max() <= 1
        assert np.mean((predicted > 0.5) == (signal > 1)) > 0.85
    else:
        assert np.std(predicted / 1e30 - signal) < 0.35 * signal.std()


def test_a_sweep_equals_predictions(fitted, predictor):
    X = table(60, seed=2)[0]
    for column in range(5):
        grid = UNITS[column] * np.array([0.5, -0.3, 0, 0.21, 0.21, 1, 1.4])
        expected = [predictor.predict(np.where(np.arange(5) == column, value, X)) for value in grid]
        np.testing.assert_allclose(predictor.sweep(X, column, grid).T, expected, rtol=0, atol=1e-6 * fitted[2])


def test_it_survives_packing_and_pickling(predictor):
    X = table(40, seed=2)[0]
    spec, arrays = pack(predictor)
    for copy in (
        unpack(json.loads(json.dumps(spec, allow_nan=False)), arrays, 5),
        pickle.loads(pickle.dumps(predictor)),
    ):
        np.testing.assert_allclose(copy.predict(X), predictor.predict(X), rtol=1e-7)


def test_it_stays_finite_far_away_and_takes_no_rows(predictor):
    X = table(10)[0]
    assert np.isfinite(predictor.predict(np.vstack([X * 1e40, X * -1e40]))).all()
    assert np.isfinite(predictor.sweep(X, 4, np.array([-1e40, 0, 1e40]))).all()
    assert predictor.predict(X[:0]).shape == (0,)
    assert predictor.sweep(X[:0], 0, np.zeros(3)).shape == (0, 3)


@pytest.mark.parametrize("key", LIBRARY)
def test_it_takes_two_rows_one_class_and_constant_inputs(key):
    X, y = table(2)
    for binary, target in ((False, y), (True, np.array([0.0, 1.0]))):
        assert np.isfinite(
            fit_candidate(light(key), X, target, None, loss=LOG_LOSS if binary else SQUARED_ERROR, seed=0).predict(X)
        ).all()
    assert (fit_candidate(light(key), X, np.ones(2), None, loss=LOG_LOSS, seed=0).predict(X) == 1).all()
    constant = fit_candidate(light(key), X[:, 3:4], y, np.array([1.0, 3.0]), loss=SQUARED_ERROR, seed=0)
    assert constant.predict(X[:1, 3:4])[0] == pytest.approx(0.25 * y[0] + 0.75 * y[1])


@pytest.mark.parametrize("key", LIBRARY)
@pytest.mark.parametrize("binary", [False, True])
def test_heavy_rows_outweigh_light_ones(key, binary):
    X = np.random.default_rng(0).random((240, 2))
    heavy = np.arange(240) % 2 == 0
    y = np.where(heavy, 0.8, 0.2) + 0.05 * X[:, 0]
    predictor = fit_candidate(
        light(key), X, y, np.where(heavy, 1e-4, 1e-6), loss=LOG_LOSS if binary else SQUARED_ERROR, seed=0
    )
    assert predictor.predict(np.random.default_rng(1).random((200, 2))).mean() > 0.7


@pytest.mark.parametrize("key", ["gp", "gp_rotated", "gp_light", "gp_matern"])
def test_gaussian_process_probabilities_are_near_the_truth(key):
    rng = np.random.default_rng(0)
    X = rng.random((1500, 3))
    truth = 1 / (1 + np.exp(-3 * np.sin(6 * X[:, 0]) - 2 * X[:, 1] + 1))
    for replicates, tolerance in ((1, 0.07), (200, 0.02)):
        y = rng.binomial(replicates, truth[:300]) / replicates
        predicted = fit_candidate(Choice(key), X[:300], y, np.full(300, replicates), loss=LOG_LOSS, seed=0).predict(
            X[300:]
        )
        assert np.abs(predicted - truth[300:]).mean() < tolerance


@pytest.mark.parametrize("key", ["gp", "linear", "lightgbm", "neighbours"])
def test_a_wide_table_keeps_the_columns_that_matter(key):
    X = np.random.default_rng(0).random((900, 2000))
    y = X[:, 1234] + X[:, 7]
    predictor = fit_candidate(light(key), X[:700], y[:700], None, loss=SQUARED_ERROR, seed=0)
    assert {7, 1234} <= set(predictor.columns) and len(predictor.columns) == LIBRARY[key].most_features
    assert np.corrcoef(predictor.predict(X[700:]), y[700:])[0, 1] > 0.5


def test_a_tiny_network_does_not_die_on_any_seed():
    rng = np.random.default_rng(0)
    y = rng.normal(size=150)
    X = y[:, None] + rng.normal(0, 0.2, (150, 4))
    meta = preset("pgsit", Shape(150, 4)).meta
    for seed in range(8):
        assert np.std(fit_candidate(meta, X, y, None, loss=SQUARED_ERROR, seed=seed).predict(X) - y) < 0.15


@pytest.mark.parametrize("key", LIBRARY)
def test_no_fit_is_handed_more_values_than_the_limit(key, monkeypatch):
    monkeypatch.setattr(choices, "MOST_CELLS", 1000)
    X = np.random.default_rng(0).random((2000, 5))
    task, _ = scaled_task(Choice(key), X, X[:, 0], None, loss=SQUARED_ERROR, seed=0)
    assert task is None if key == "mean" else task.X.shape == (200, 5)
    assert 0 < expected_seconds(Choice(key), Shape(10, 1)) <= expected_seconds(Choice(key), Shape(2000, 5))


def test_the_stated_subsample_is_the_one_used():
    X = np.random.default_rng(0).random((12_000, 2))
    predictor = fit_candidate(Choice("neighbours"), X, X[:, 0], None, loss=SQUARED_ERROR, seed=0)
    assert len(predictor.model.parts[0].points) == subsample_rows(Choice("neighbours"), Shape(12_000, 2)) == 10_000


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize(
    "shape", [Shape(10, 1), Shape(700, 45, LOG_LOSS), Shape(7000, 8), Shape(430_000, 2000, LOG_LOSS)]
)
def test_presets_hold_distinct_usable_choices(name, shape):
    choices = preset(name, shape).choices
    assert len({choice.name for choice in choices}) == len(choices)
    assert [unavailable(choice, shape) for choice in choices] == [None] * len(choices)


def test_the_pgsit_recipe():
    recipe = preset("pgsit", Shape(500, 8))
    assert [(choice.key, choice.scaler, choice.settings) for choice in recipe.choices] == [
        ("sgd", "minmax", {}),
        ("bayesian_ridge", "minmax", {}),
        ("tanh_network", "minmax", {"layers": (10, 10, 10, 10), "alpha": 2.75e-4}),
        ("svr", "standard", {}),
        ("lightgbm", "standard", {}),
        ("xgboost", "standard", {}),
        ("relu_network", "standard", {"layers": (10, 20, 10), "alpha": 2.75e-4}),
    ]
    assert recipe.meta == Choice("relu_network", {"layers": (3, 3)}) and recipe.finish_all


def test_a_choice_survives_json():
    choice = Choice("tanh_network", {"layers": [np.int64(4), 5], "alpha": 1}, "minmax", "Mine")
    assert Choice(**json.loads(json.dumps(choice.to_dict()))) == choice
    assert (choice.label, Choice("gp").label, Choice("gp").name) == ("Mine", "Gaussian process", "gp")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("forest",), "random_forest"),
        (("linear", {"depth": 2}), "depth"),
        (("linear", {}, "robust"), "minmax"),
        (("linear", {}, None, " "), "name"),
        (("linear", [1]), "dict"),
        (("lightgbm", {"trees": 2.5}), "whole number from 1 to 2000"),
        (("lightgbm", {"trees": True}), "trees"),
        (("svr", {"cost": float("nan")}), "cost"),
        (("relu_network", {"layers": ()}), "layers"),
        (("relu_network", {"layers": (10**6,)}), "512"),
        (("glm", {"family": "normal"}), "gaussian"),
    ],
)
def test_a_bad_choice_says_what_is_allowed(arguments, named):
    with pytest.raises(InputError, match=named):
        Choice(*arguments)


def test_the_gamma_family_needs_a_positive_output():
    gamma = Choice("glm", {"family": "gamma"})
    assert "above zero" in unavailable(gamma, Shape(100, 3, positive=False))
    assert unavailable(gamma, Shape(100, 3, positive=True)) is None


def test_a_missing_library_is_a_reason(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    assert "xgboost" in unavailable(Choice("xgboost"), Shape(100, 3))


def test_gaussian_processes_and_networks_import_nothing_heavy():
    script = """
import sys, numpy as np
from superlearner.candidates.choice import Choice
from superlearner.candidates.fitting import fit_candidate
from superlearner.candidates.losses import SQUARED_ERROR
X = np.random.default_rng(0).random((30, 2))
for key in ("linear", "gp", "relu_network"):
    fit_candidate(Choice(key), X, X[:, 0], None, loss=SQUARED_ERROR, seed=0)
print(*{"sklearn", "pandas", "lightgbm", "xgboost", "statsmodels", "scipy.stats"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.parametrize("candidate", LIBRARY.values(), ids=LIBRARY)
def test_the_manual_lists_each_record_as_it_is(candidate):
    settings = ", ".join(f"`{parameter.name}` {parameter.default}" for parameter in candidate.hyperparameters)
    limits = " | ".join(f"{most:,}" if most else "" for most in (candidate.most_rows, candidate.most_features))
    manual = (Path(__file__).parents[2] / "docs" / "reference" / "candidates.md").read_text(encoding="utf-8")
    assert f"| `{candidate.key}` | {candidate.description} | {settings} | {limits} |" in manual
