import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from superlearner import InputError, ale, effect_map, pdp_ice, train
from superlearner.emulator.space import Input
from superlearner.explore.sampling import grid_of, slider_stops

UNIT = {"a": (0, 1), "b": (0, 1), "c": (0, 1)}


def product(frame):
    return frame["a"] * frame["b"] + frame["c"]


def rows_of(count=80, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).random((count, 3)), columns=list(UNIT))


def reference(model, rows, name, grid, **options):
    return partial_dependence(model, rows, [name], custom_values={name: grid}, kind="both", method="brute", **options)


class AsRegressor(RegressorMixin, BaseEstimator):
    def __init__(self, emulator, output):
        self.emulator, self.output, self.fitted_ = emulator, output, True

    def fit(self, X, y):
        return self

    def predict(self, X):
        return self.emulator.predict(X)[self.output].to_numpy()


@pytest.mark.parametrize("output", ["yield", "passed"])
@pytest.mark.parametrize("name", ["dose *$x$*", "mass", "count", "site", "treated"])
def test_an_emulators_curves_equal_scikit_learns(medley, name, output):
    curves = pdp_ice(medley, name, output, traces=20, points=6)
    rows = curves.settings.assign(**{name: curves.x[0]}).astype({"count": float, "site": object})
    expected = reference(AsRegressor(medley, output), rows, name, curves.x)
    np.testing.assert_allclose(curves.ice, expected["individual"][0], rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(curves.pdp, expected["average"][0], rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("model", [RandomForestRegressor(5, random_state=0), LogisticRegression()])
def test_a_fitted_models_curves_equal_scikit_learns(model, named):
    frame = rows_of()
    rows, name = (frame, "b") if named else (frame.to_numpy(), 1)
    model.fit(rows, product(frame) > 0.7)
    curves = pdp_ice(model, name, data=frame.assign(extra=1.0) if named else rows, points=7)
    np.testing.assert_allclose(curves.ice, reference(model, rows, name, curves.x)["individual"][0], atol=1e-12)


def test_a_pipeline_gets_its_labels_back_as_they_were():
    frame = rows_of().assign(kind=pd.Categorical([3, 10, 20, 3] * 20))
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = make_pipeline(encoder, LinearRegression()).fit(frame, frame["a"] + 2.0 * frame["kind"].astype(int))
    curves = pdp_ice(model, "kind", data=frame)
    assert dict(zip(curves.x, curves.pdp - frame["a"].mean(), strict=True)) == pytest.approx({3: 6, 10: 20, 20: 40})


def test_a_plain_function_is_called_in_batches_on_even_draws():
    calls = []
    curves = pdp_ice(lambda frame: calls.append(len(frame)) or product(frame), "a", ranges=UNIT | {"b": (2, 4)})
    assert calls == [500 * 50]
    np.testing.assert_allclose(curves.pdp, 3 * curves.x + 0.5, atol=0.01)
    assert curves.settings["b"].between(2, 4).all()


def test_a_function_takes_unnamed_ranges_whole_numbers_and_labels():
    assert pdp_ice(lambda X: X[:, 0] + X[:, 1], 0, ranges=[(0, 2), 5], points=3).pdp.tolist() == [5, 6, 7]
    ranges = {"n": range(1, 4), "kind": ["x", "yy"]}
    curves = pdp_ice(lambda frame: frame["n"] * frame["kind"].str.len(), "n", ranges=ranges, traces=64)
    assert (curves.x.tolist(), curves.pdp.tolist()) == ([1, 2, 3], [1.5, 3, 4.5])


def test_traces_stay_put_between_calls_and_when_more_are_asked_for(medley):
    few, many = (pdp_ice(medley, "count", traces=traces, points=3) for traces in (10, 30))
    np.testing.assert_array_equal(few.rows, many.rows[:10])
    assert not np.array_equal(few.rows, pdp_ice(medley, "count", traces=10, points=3, seed=1).rows)


def test_ranges_limit_the_sweep_and_the_other_inputs(medley):
    ranges = {"count": (3, 7), "site": ["10"], "mass": (2e60, None)}
    for others in ("even", "rows"):
        curves = pdp_ice(medley, "count", ranges=ranges, others=others)
        assert curves.x.tolist() == [3, 4, 5, 6, 7]
        assert set(curves.settings["site"]) == {"10"} and curves.settings["mass"].min() >= 2e60
    assert len(curves.ice) == len(medley.frame.query("3 <= count <= 7 and site == '10' and mass >= 2e60"))
    with pytest.raises(InputError, match="none of the table's rows"):
        pdp_ice(medley, "count", ranges={"mass": 2e60}, others="rows")


@pytest.mark.filterwarnings("ignore::superlearner.errors.ExploringWarning")
def test_dependent_inputs_come_from_the_rows_by_default():
    frame = rows_of().assign(b=lambda rows: rows["a"] + 0.1 * rows["b"]).assign(y=product)
    emulator = train(frame, ["y"], list(UNIT), candidates=["linear"], n_jobs=1, cache=False)
    assert sorted(pdp_ice(emulator, "a").settings["b"]) == sorted(frame["b"])


def test_grids_by_step_list_and_log_spacing():
    def grid(**options):
        return pdp_ice(product, "a", ranges=UNIT | {"a": (0.1, 0.7)}, traces=1, **options).x

    np.testing.assert_allclose(grid(step=0.2), [0.1, 0.3, 0.5, 0.7])
    np.testing.assert_allclose(grid(step=0.25), [0.1, 0.35, 0.6])
    assert grid(grid=[0.5, 9, 0.2, 0.2]).tolist() == [0.2, 0.5]
    np.testing.assert_allclose(grid(log=True, points=3), [0.1, 0.07**0.5, 0.7])


@pytest.mark.parametrize("seed", range(30))
def test_grids_and_slider_stops_never_leave_the_range(seed):
    rng = np.random.default_rng(seed)
    whole, log = seed % 2, seed % 3 == 0
    low, high = np.sort(rng.integers(1, 10**4, 2) if whole else rng.random(2) * 10.0 ** rng.integers(-12, 60))
    each = Input("x", "whole" if whole else "number", float(low), float(high), log=log)
    for grid in (grid_of(each, 37), grid_of(each, step=(high - low) / 7), slider_stops(each)):
        assert grid[0] == low and grid[-1] == high and (np.diff(grid) > 0).all()
        assert not whole or (grid == np.round(grid)).all()


def test_centred_curves_start_at_zero_and_fan_out_with_an_interaction():
    curves = pdp_ice(product, "a", ranges=UNIT, traces=8, centred=True)
    np.testing.assert_allclose(curves.ice, np.outer(curves.settings["b"], curves.x), atol=1e-12)


def test_the_candidates_curves_blend_into_the_ensembles(medley):
    curves = pdp_ice(medley, "count", "passed", traces=10, candidates=True)
    weights = medley.scores.query("output == 'passed'").set_index("label")["weight"]
    np.testing.assert_allclose(sum(weights[label] * pdp for label, pdp in curves.members.items()), curves.pdp)


def test_a_point_on_a_trace_predicts_what_the_trace_shows(medley):
    curves = pdp_ice(medley, "site", traces=5)
    assert medley.predict(curves.setting(3, 2))["yield"].item() == pytest.approx(curves.ice[3, 2])


def test_ale_recovers_the_true_effect_where_a_pdp_is_misled():
    frame = rows_of(2000).assign(b=lambda rows: rows["a"] + 0.02 * rows["b"])

    def wild_away_from_the_runs(rows):
        return rows["a"] ** 2 + rows["b"] + 50 * (abs(rows["a"] - rows["b"]) > 0.2)

    effect = ale(wild_away_from_the_runs, "a", data=frame)
    np.testing.assert_allclose(effect.mean, effect.x**2 - np.mean(frame["a"] ** 2), atol=1e-3)
    assert np.ptp(pdp_ice(wild_away_from_the_runs, "a", data=frame).pdp - np.linspace(0, 1) ** 2) > 5


def test_ale_steps_through_labels(medley):
    effect = ale(medley, "site")
    by_site = dict(zip(effect.x, effect.mean, strict=True))
    assert by_site["%{x}"] - by_site["<b>low</b>"] == pytest.approx(3, abs=0.05)


def test_a_map_equals_scikit_learns_two_way_partial_dependence():
    frame = rows_of(40)
    model = RandomForestRegressor(3, random_state=0).fit(frame, product(frame))
    effect = effect_map(model, "a", "b", data=frame, points=4)
    expected = partial_dependence(
        model, frame, ["b", "a"], custom_values={"a": effect.x, "b": effect.y}, method="brute"
    )
    np.testing.assert_allclose(effect.z, expected["average"][0])


def test_a_map_holds_fixed_inputs_and_lists_its_numbers():
    numbers = effect_map(product, "a", "b", ranges=UNIT | {"b": (2, 3)}, fixed={"c": 10}, points=5).to_frame()
    np.testing.assert_allclose(numbers["prediction"], numbers["a"] * numbers["b"] + 10)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"input": "z"}, "'z' is not an input"),
        ({"traces": 0}, "traces"),
        ({"points": 2.5}, "points"),
        ({"step": 1e-9}, "step"),
        ({"step": -1}, "step"),
        ({"grid": [7]}, "range of 'a'"),
        ({"grid": ["low"]}, "must be a number"),
        ({"log": True}, "above zero"),
        ({"others": "rows"}, "no rows"),
        ({"others": "some"}, "others"),
        ({"ranges": None}, "give `ranges`"),
        ({"ranges": {"a": (1, 0)}}, "lower end first"),
        ({"ranges": {"a": (0, None)}}, "finite ends"),
        ({"model": lambda frame: frame}, "one number for each row"),
        ({"model": "linear"}, "must be an emulator"),
    ],
)
def test_mistakes_are_named(options, complaint):
    with pytest.raises(InputError, match=complaint):
        pdp_ice(**{"model": product, "input": "a", "ranges": UNIT, "traces": 2} | options)


def test_more_curves_than_memory_holds_are_refused_before_any_is_made():
    def never(_):
        raise AssertionError

    with pytest.raises(InputError, match="at most 25,000 traces"):
        pdp_ice(never, "a", traces=100_000, points=1000, ranges={"a": (0, 1), "b": (0, 1)})
