"""Each plain form against the library that it was converted from, or against a direct calculation."""

import copy
import subprocess
import sys
from contextlib import suppress

import lightgbm
import numpy as np
import pytest
import statsmodels.api as sm
import xgboost
from hypothesis import given, settings, strategies as st
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.preprocessing import PolynomialFeatures, scale
from sklearn.svm import SVR

from superlearner import InputError
from superlearner.candidates.choice import Choice
from superlearner.candidates.fitters.linear import PENALTIES
from superlearner.candidates.fitters.networks import Schedule, Trainer
from superlearner.candidates.fitting import fit_candidate
from superlearner.candidates.losses import LOG_LOSS, SQUARED_ERROR
from superlearner.candidates.records import Task
from superlearner.predictors.base import nearest, plain_sweep
from superlearner.predictors.kernel import Kernel
from superlearner.predictors.packing import pack, unpack
from superlearner.predictors.transforms import Warp
from superlearner.predictors.trees import Trees

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 4))
X[:, 3] = X[:, 3].round()
Y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 3]
WEIGHT = RNG.uniform(0.5, 2, 400)
WEIGHT /= WEIGHT.mean()


def fit(key, y=Y, loss=SQUARED_ERROR, **options):
    return fit_candidate(Choice(key, options), X, y, WEIGHT, loss=loss, seed=0)


def capture(monkeypatch, owner, name):
    """Keeps what a library call was given and returned."""
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(
        owner, name, lambda *args, **kwargs: calls.append((args, real(*args, **kwargs))) or calls[-1][1]
    )
    return calls


def standard(predictor, rows=X):
    return (predictor.predict(rows) - predictor.y_centre) / predictor.y_scale


def test_lightgbm_trees_predict_as_lightgbm_does(monkeypatch):
    calls = capture(monkeypatch, lightgbm, "train")
    ours, rows = fit("lightgbm", trees=200), np.vstack([X, 2 * X[::-1, ::-1]])
    np.testing.assert_allclose(standard(ours, rows), calls[0][1].predict(rows) + ours.model.offset, atol=1e-12)


def test_xgboost_trees_predict_as_xgboost_does(monkeypatch):
    calls = capture(monkeypatch, xgboost, "train")
    ours = fit("xgboost", (Y > 0) * 1.0, LOG_LOSS, trees=50, depth=8)
    (_, data, _), booster = calls[0]
    np.testing.assert_allclose(ours.predict(X), booster.predict(data), atol=1e-5)


def test_a_forest_predicts_as_scikit_learn_does(monkeypatch):
    calls = capture(monkeypatch, RandomForestRegressor, "fit")
    ours = fit("random_forest", trees=30, leaf_rows=1)
    (_, ranks, *_), forest = calls[0]
    np.testing.assert_allclose(standard(ours), forest.predict(ranks), atol=1e-12)


def test_svr_predicts_as_scikit_learn_does(monkeypatch):
    calls = capture(monkeypatch, SVR, "fit")
    ours = fit("svr")
    (_, scaled, *_), machine = calls[0]
    np.testing.assert_allclose(standard(ours), machine.predict(scaled), atol=1e-10)


def test_linear_and_logistic_regression_equal_scikit_learns():
    np.testing.assert_allclose(fit("linear").predict(X), LinearRegression().fit(X, Y, WEIGHT).predict(X), atol=1e-10)
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    theirs = LogisticRegression(alpha=0.1, tol=1e-10).fit(scaled, Y > 0, WEIGHT).predict_proba(scaled)[:, 1]
    np.testing.assert_allclose(fit("linear", (Y > 0) * 1.0, LOG_LOSS).predict(X), theirs, atol=1e-6)


def test_a_share_of_yeses_counts_as_so_many_runs_of_each_outcome():
    share = np.random.default_rng(1).binomial(5, 1 / (1 + np.exp(-Y))) / 5
    theirs = LogisticRegression(alpha=0.1, tol=1e-10).fit(
        np.tile(scale(X), (2, 1)), np.repeat([0, 1], 400), np.r_[WEIGHT * (1 - share), WEIGHT * share]
    )
    np.testing.assert_allclose(
        fit("linear", share, LOG_LOSS).predict(X), theirs.predict_proba(scale(X))[:, 1], atol=1e-6
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("key", ["linear", "polynomial"])
def test_separated_classes_get_moderate_slopes(key):
    predictor = fit(key, (X[:, 0] > 0) * 1.0, LOG_LOSS)
    assert np.abs(predictor.model.parts[0].coefficients).max() < 50
    assert np.mean((predictor.predict(X) > 0.5) == (X[:, 0] > 0)) > 0.98


def test_the_polynomials_penalty_is_the_best_in_refits_without_each_row():
    rows, y, weight = X[:30], Y[:30], WEIGHT[:30] / WEIGHT[:30].mean()
    design = scale(PolynomialFeatures(2, include_bias=False).fit_transform(scale(rows)))

    def left_out_error(penalty):
        fits = (Ridge(penalty).fit(design[kept], y[kept], weight[kept]) for kept in ~np.eye(30, dtype=bool))
        return weight @ (y - [each.predict(design)[row] for row, each in enumerate(fits)]) ** 2

    theirs = Ridge(min(PENALTIES, key=left_out_error)).fit(design, y, weight).predict(design)
    ours = fit_candidate(Choice("polynomial"), rows, y, weight, loss=SQUARED_ERROR, seed=0)
    np.testing.assert_allclose(ours.predict(rows), theirs, atol=1e-8)


@pytest.mark.parametrize(("key", "unwanted"), [("linear", {"sklearn", "statsmodels"}), ("stepwise", {"sklearn"})])
def test_a_yes_no_fit_imports_no_more_than_it_needs(key, unwanted):
    script = f"""
import sys, numpy as np
from superlearner.candidates.choice import Choice
from superlearner.candidates.fitting import fit_candidate
from superlearner.candidates.losses import LOG_LOSS
X = np.random.default_rng(0).random((30, 2))
fit_candidate(Choice({key!r}), X, X[:, 0].round(), None, loss=LOG_LOSS, seed=0)
print(*sys.modules)
"""
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


@pytest.mark.parametrize("key", ["polynomial", "stepwise"])
def test_products_of_inputs_are_recovered(key):
    y = 3 + X[:, 0] - 2 * X[:, 1] * X[:, 2]
    np.testing.assert_allclose(fit(key, y).predict(X), y, atol=1e-6)


def test_poisson_regression_equals_statsmodels():
    counts = np.random.default_rng(1).poisson(np.exp(1 + 0.5 * X[:, 0])) * 1.0
    theirs = sm.GLM(counts, sm.add_constant(X), sm.families.Poisson(), var_weights=WEIGHT).fit().fittedvalues
    np.testing.assert_allclose(fit("glm", counts, family="poisson").predict(X), theirs, rtol=1e-5)
    with pytest.raises(InputError, match="above 0"):
        fit("glm", counts, family="gamma")


@pytest.mark.parametrize("activation", ["tanh", "relu", "silu"])
def test_backpropagation_equals_finite_differences_of_the_saved_network(activation):
    task = Task(X, Y, WEIGHT, SQUARED_ERROR, 0, np.zeros(4), 0.0, 1.0)
    trainer = Trainer(task, Schedule((4, 5, 3, 1), 0, 400), activation, np.random.default_rng(0))
    trainer.backpropagate(*(array.astype(np.float32) for array in (X, Y, WEIGHT)))
    network = trainer.train(0.01)
    for weights, gradient in zip(network.weights, trainer.layer_gradients, strict=True):
        losses = []
        for change in (1e-6, -2e-6):
            weights[1, 0] += change
            losses.append(np.mean(WEIGHT * (network.predict(X) - Y) ** 2) / 2)
        assert gradient[1, 0] == pytest.approx((losses[0] - losses[1]) / 2e-6, rel=1e-3, abs=1e-7)


def test_a_warp_is_scipys_hermite_spline_and_straight_beyond():
    knots, (values, slopes) = np.sort(X[:6, :2].T), X[6:12].T.reshape(2, 2, 6)
    inside = np.linspace(knots[:, 0], knots[:, -1], 50)
    warp = Warp(knots, values, slopes)
    expected = [CubicHermiteSpline(knots[j], values[j], slopes[j])(inside[:, j]) for j in range(2)]
    np.testing.assert_allclose(warp.apply(inside).T, expected, atol=1e-12)
    beyond = warp.apply(np.array([knots[:, 0] - 2, knots[:, -1] + 3]))
    np.testing.assert_allclose(beyond, [values[:, 0] - 2 * slopes[:, 0], values[:, -1] + 3 * slopes[:, -1]])


@pytest.mark.parametrize("steepness", [1e-3, 0.1, 0.4, 3, 100])
def test_a_rotated_multiscale_sweep_is_exact_at_any_length_scale(steepness):
    rng = np.random.default_rng(1)
    axes, weights, coefficients = steepness * rng.normal(size=(4, 6)), rng.random(5), rng.normal(size=100)
    kernel, grid = Kernel("gaussian", weights, axes, X[:100] @ axes, coefficients), X[:9, 1]
    swept = kernel.sweep(X, 1, grid)
    for value, curve in zip(grid, swept.T, strict=True):
        squares = cdist(np.where(np.arange(4) == 1, value, X) @ axes, kernel.centres, "sqeuclidean")
        expected = sum(weight * np.exp(-(4**k) * squares) for k, weight in enumerate(weights)) @ coefficients
        np.testing.assert_allclose(curve, expected, atol=1e-11 * (1 + 1e3 * steepness**2))


@pytest.mark.parametrize("count", [1, 5, 1000])
def test_nearest_equals_sorting_every_distance(count):
    points = np.vstack([X, np.random.default_rng(1).normal(size=(3000, 4))]) + 100  # more than one block
    distances, positions = nearest(points, X + 100, count)
    every = cdist(points, X + 100)
    np.testing.assert_array_equal(positions, every.argsort(axis=1)[:, :count])
    np.testing.assert_allclose(distances, np.sort(every)[:, :count], rtol=1e-14, atol=0)


def test_a_plain_sweep_goes_in_blocks_and_keeps_fractions():
    rows, grid, sizes = np.arange(6000).reshape(-1, 2), np.linspace(0, 1, 70), []

    def predict(block):
        sizes.append(len(block))
        return block.prod(axis=1)

    np.testing.assert_array_equal(plain_sweep(predict, rows, 1, grid), np.outer(rows[:, 0], grid))
    assert len(sizes) == 3 and max(sizes) <= 100_000
    assert plain_sweep(predict, rows[:0], 1, grid).shape == (0, 70)


def test_trees_that_loop_or_share_a_branch_are_refused():
    for left, right in (([0, -1, -1], [1, -1, -1]), ([1, -1, -1], [1, -1, -1]), ([1, -1, -1], [3, -1, -1])):
        with pytest.raises(InputError, match="damaged"):
            Trees(np.array([0, -1, -1]), np.zeros(3), np.array(left), np.array(right)).check(1)


@pytest.fixture(scope="module")
def packed():
    options = {"gp_rotated": {"effort": 0.1}, "lightgbm": {"trees": 3}, "tanh_network": {"effort": 0.1}}
    return [pack(fit(key, **options.get(key, {}))) for key in (*options, "polynomial", "neighbours")]


def places(node):
    """Every (container, key) in a description."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in [(node, key), *places(node[key])]]


DAMAGE = [
    lambda array: array[:-1],
    lambda array: array[:0],
    lambda array: array[..., :0],
    lambda array: array[None],
    lambda array: array.T,
    lambda array: array[::-1],
    lambda array: array.ravel()[0].reshape(()),
    lambda array: array + 10**6,
    lambda array: -array,
    lambda array: 0 * array,
    lambda array: array * np.nan,
    lambda array: array.astype(float),
    lambda array: array.astype(np.int8),
    lambda array: array.astype(str),
]


@settings(max_examples=600, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_a_damaged_file_is_refused_or_still_predicts(packed, data):
    spec, arrays = copy.deepcopy(packed[data.draw(st.integers(0, len(packed) - 1))])
    with np.errstate(all="ignore"):
        if data.draw(st.booleans()):
            name = data.draw(st.sampled_from(sorted(arrays)))
            arrays[name] = data.draw(st.sampled_from(DAMAGE))(arrays[name])
        else:
            node, key = places(spec)[data.draw(st.integers(0, len(places(spec)) - 1))]
            node[key] = data.draw(st.sampled_from([None, [], {}, [{}], -1, 10**30, 1e308, True, "trees", *arrays]))
        with suppress(InputError):
            predictor = unpack(spec, arrays, 4)
            assert predictor.predict(X[:5]).shape == (5,)
            assert predictor.sweep(X[:5], 1, np.zeros(3)).shape == (5, 3)


def test_a_predictor_for_other_columns_is_refused(packed):
    with pytest.raises(InputError, match="damaged"):
        unpack(*packed[0], 3)


@pytest.mark.parametrize("count", [1, 3, 5])
def test_the_compiled_kernel_agrees_with_the_formula(count):
    rng = np.random.default_rng(count)
    centres, X = rng.normal(size=(90, 3)), rng.normal(size=(9000, 3)) * rng.choice([0.1, 1, 1e4], (9000, 1))
    kernel = Kernel("gaussian", 0.2 ** np.arange(count), np.eye(3), centres, rng.normal(size=90))
    squares = ((X[:, None] - centres) ** 2).sum(axis=2)
    expected = sum(0.2**k * np.exp(-(4**k) * squares) for k in range(count)) @ kernel.coefficients
    np.testing.assert_allclose(kernel.predict(X), expected, atol=1e-11)
