import numpy as np
import pandas as pd
import pytest
from samples import AWKWARD, mixed, smooth, truth

from superlearner import Choice, InputError, train
from superlearner.emulator.outputs.number import Number, natural_limits
from superlearner.emulator.outputs.yes_no import YesNo
from superlearner.ensemble.meta import META_LEARNERS

INPUTS, OUTPUTS = ["dose", "visits", "site", "treated"], ["level", "state", "cases"]
CHEAP = {"candidates": ["mean", "linear", "polynomial"], "n_jobs": 1}


@pytest.fixture(scope="module")
def emulator():
    return train(mixed(), OUTPUTS, **CHEAP)


def test_defaults_emulate_a_smooth_function():
    emulator, new = train(smooth(), ["y"], n_jobs=1), smooth(300, seed=1)
    assert emulator.inputs == ["a", "b", "c"]
    assert np.std(emulator.predict(new)["y"] - truth(new)) < 0.01
    assert emulator.scores["weight"].sum() == pytest.approx(1)


def test_every_kind_of_input_and_output(emulator):
    new = mixed(300, seed=1).set_axis(range(1000, 1300))
    predicted = emulator.predict(new[INPUTS[::-1]])
    assert predicted.index.equals(new.index)
    assert np.std(predicted["level"] - new["level"]) < 0.1
    assert ((predicted["state"] > 0.5) == (new["state"] == "well")).mean() > 0.85
    assert emulator.title("state") == "state (probability of well)"
    has_auc = emulator.scores.groupby("output", sort=False)["auc"].count()
    assert has_auc.to_dict() == {"level": 0, "state": 4, "cases": 0}
    lower, upper = emulator.interval(new)
    assert ((lower <= predicted) & (predicted <= upper)).all(axis=None)
    assert lower["cases"].min() == 0
    assert 0 <= lower["state"].min() < upper["state"].max() <= 1


def test_each_output_is_as_when_trained_alone(emulator):
    alone = train(mixed(), "cases", INPUTS, cache=False, **CHEAP)
    assert alone.predict(mixed(9, 1))["cases"].equals(emulator.predict(mixed(9, 1))["cases"])


def test_labels_are_matched_as_users_type_them(emulator):
    setting = {"dose": 2e-7, "visits": 3, "site": "south", "treated": True}
    assert emulator.predict(setting | {"site": " South", "treated": 1}).equals(emulator.predict(setting))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop(columns="visits"), "no column 'visits'"),
        (lambda frame: frame.assign(site=["north", "east"]), "'site' is 'east' in row 2"),
        (lambda frame: frame.assign(visits=["3", "many"]), "'visits' is 'many' in row 2"),
        (lambda frame: frame.assign(dose=[1e-7, np.nan]), "'dose' has no .* in row 2"),
    ],
)
def test_bad_settings_to_predict_are_named(emulator, change, message):
    with pytest.raises(InputError, match=message):
        emulator.predict(change(mixed(2)))


@pytest.mark.parametrize("meta", [*META_LEARNERS, "svr"])
def test_every_meta_learner(meta):
    emulator, new = train(smooth(150, noise=0.05), "y", meta=meta, **CHEAP), smooth(200, seed=1)
    assert np.std(emulator.predict(new)["y"] - truth(new)) < 0.2
    scores = emulator.scores.set_index("candidate")
    shown, hidden = ("importance", "weight") if meta in ("mlp", "svr") else ("weight", "importance")
    assert scores[shown].idxmax() == "polynomial"
    assert scores[hidden].isna().all()


def test_the_pgsit_recipe_runs_whole():
    emulator = train(smooth(150), "y", preset="pgsit", n_jobs=1)
    assert emulator.scores["status"].tolist() == ["ok"] * 8
    assert emulator.output().meta.settings["layers"] == (3, 3)
    assert emulator.output().r2 > 0.8


def test_a_candidate_can_be_added_again():
    emulator = train(smooth(), "y", candidates=["linear", "linear", Choice("linear", scaler="minmax")], n_jobs=1)
    assert emulator.scores["candidate"].tolist() == ["ensemble", "linear", "linear 2"]


@pytest.mark.parametrize("unit", [1e-12, 1e60])
def test_any_units_and_any_names(unit):
    frame = smooth(60, noise=0.05)
    scaled = (frame * unit).set_axis(AWKWARD[:4], axis=1)
    plain, other = train(frame, "y", n_jobs=1), train(scaled, AWKWARD[3], n_jobs=1)
    assert other.predict(scaled).to_numpy() / unit == pytest.approx(plain.predict(frame).to_numpy(), abs=0.02)
    assert other.interval(scaled)[1].to_numpy() / unit == pytest.approx(plain.interval(frame)[1].to_numpy(), abs=0.05)


@pytest.mark.parametrize(
    ("values", "limits"),
    [
        ([0, 3, 7], (0, None)),
        ([0, 0.5, 0.9], (0, None)),
        ([0.2, 1, 1], (0, 1)),
        ([0, 100, 100], (0, 100)),
        ([0.2, 0.5, 0.9], (None, None)),
        ([-1, 0, 1, 1], (None, None)),
    ],
)
def test_only_natural_limits_are_proposed(values, limits):
    assert natural_limits(np.array(values)) == limits


def test_limits_hold_and_can_be_edited():
    frame, beyond = smooth().assign(y=lambda rows: np.clip(2 * rows["a"] - 0.5, 0, 1)), {"a": [-9, 9], "b": 0, "c": 0}
    options = {"candidates": ["linear"], "n_jobs": 1}
    assert train(frame, "y", **options).predict(beyond)["y"].tolist() == [0, 1]
    assert train(frame, "y", limits={"y": (-2, 3)}, **options).predict(beyond)["y"].tolist() == [-2, 3]


def test_two_numbers_are_not_a_yes_or_no():
    assert isinstance(train(smooth().assign(y=lambda rows: 1 + (rows["a"] > 0.5)), "y", **CHEAP).output().kind, Number)


def test_gaps_are_counted_and_cost_only_their_own_output():
    frame = mixed()
    frame.loc[:2, "level"], frame.loc[3, "level"], frame.loc[10:14, "dose"] = np.nan, np.inf, np.nan
    emulator = train(frame, ["level", "cases"], INPUTS, **CHEAP)
    assert [len(model.rows) for model in emulator.trained.values()] == [116, 120]
    assert any("4 rows" in note and "'level'" in note for note in emulator.notes)
    assert any("'dose' is missing in 5 rows" in note for note in emulator.notes)
    filled = frame.fillna({"dose": frame["dose"].quantile(0.5, interpolation="lower")})
    assert emulator.predict(frame)["cases"].equals(emulator.predict(filled)["cases"])


def test_filters_failed_runs_and_trials_choose_the_rows():
    frame = smooth(100)
    frame.loc[frame["a"] > 0.9, "y"] = -999
    emulator = train(frame, "y", failed_value=-999, keep={"b": (0.2, None)}, **CHEAP)
    assert emulator.output().rows.tolist() == frame.index[(frame["a"] <= 0.9) & (frame["b"] >= 0.2)].tolist()
    assert emulator.neighbourhood.near_failed(np.array([[0.99, 0.5, 0.5], [0.1, 0.5, 0.5]])).tolist() == [True, False]
    assert len(train(smooth(100), "y", trial_share=0.3, **CHEAP).output().rows) == 30


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (smooth().assign(y=3.5), {}, "'y' is constant"),
        (smooth().assign(y=np.r_[1e300, np.arange(79)]), {"keep_failed": True}, "1e.300"),
        (smooth(9), {}, "9 rows"),
        (smooth(), {"outputs": "Y2"}, "no column 'Y2'"),
        (smooth(), {"inputs": ["a", "y"]}, "both an input and an output"),
        (smooth().assign(y=[f"{letter}{letter}" for letter in "abcdefghijklmnopqrstuvwxy" * 4][:80]), {}, "25 labels"),
        (smooth(), {"candidates": ["gauss"]}, "no candidate 'gauss'"),
        (smooth(), {"candidates": []}, "No candidate"),
        (smooth(), {"meta": "vote"}, "no meta-learner 'vote'"),
        (smooth(), {"folds": 1}, "folds is 1"),
        (smooth(), {"limits": {"y": (0, 1)}}, "outside its limits"),
        (smooth().assign(w=-1), {"weight": "w"}, "weight 'w'"),
        (smooth(), {"test": pd.DataFrame({"a": [1]})}, "no column 'y'"),
    ],
)
def test_mistakes_are_named(frame, options, message):
    with pytest.raises(InputError, match=message):
        train(frame, **{"outputs": "y", "n_jobs": 1} | options)


def test_a_raw_frame_predicts_as_it_was_read_for_training():
    frame = smooth().assign(switch=["yes", "no"] * 40, share=[f"{k}%" for k in range(80)])
    frame["share"] = frame["share"].sample(frac=1, random_state=0).to_numpy()
    emulator = train(frame, "y", ["a", "b", "switch", "share"], **CHEAP)
    assert emulator.predict(frame).equals(emulator.predict(emulator.frame))
    assert len(train(frame, "y", ["a", "b"], keep={"switch": "yes"}, **CHEAP).output().rows) == 40


def test_filters_apply_before_an_outputs_kind_is_decided_and_to_the_test_table():
    frame = smooth(120).assign(y=lambda rows: np.where(rows["c"] > 0.9, -1, rows["a"] > 0.5))
    emulator = train(frame, "y", list("abc"), failed_value=-1, test=frame[:50], **CHEAP)
    assert isinstance(emulator.output().kind, YesNo)
    assert emulator.checks["rows"].item() == (frame["y"][:50] >= 0).sum()
    assert isinstance(
        train(smooth().assign(y=list("pqrs") * 20), "y", keep={"y": ["p", "q"]}, **CHEAP).output().kind, YesNo
    )
