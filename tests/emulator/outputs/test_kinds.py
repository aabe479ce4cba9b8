import io
from dataclasses import dataclass

import numpy as np
import pytest
from samples import mixed, smooth, truth
from sklearn import metrics

from superlearner import learning_curve, load, pdp_ice, predict_settings, train, what_if
from superlearner.emulator import dataset, outputs
from superlearner.emulator.file import to_archive
from superlearner.emulator.outputs.number import Number
from superlearner.emulator.outputs.yes_no import YesNo


@dataclass(frozen=True)
class RiseAndFall(Number):
    """A number learned as two."""

    def targets(self, observed):
        return [(observed.clip(0), (0.0, None)), ((-observed).clip(0), (0.0, None))]

    def decode(self, predictions):
        return predictions[0] - predictions[1]

    def ensembles_needed(self):
        return 2


def test_a_kind_may_hold_several_models_and_a_decoder(monkeypatch):
    frame, new = smooth(120), smooth(200, seed=1)
    options = {"inputs": list("abc"), "candidates": ["linear", "gp_plain"], "n_jobs": 1, "finish_all": True}
    parts = frame.assign(rise=frame["y"].clip(0), fall=(-frame["y"]).clip(0))
    apart = train(parts, ["rise", "fall"], limits=dict.fromkeys(["rise", "fall"], (0, None)), **options)
    monkeypatch.setattr(dataset, "kind_of", lambda name, *_: RiseAndFall(name))
    monkeypatch.setitem(outputs.KINDS, "rise and fall", RiseAndFall)
    emulator = train(frame, "y", test=new, test_share=0.2, **options)

    np.testing.assert_allclose(emulator.predict(new)["y"], apart.predict(new).eval("rise - fall"), atol=1e-12)
    held_out = apart.output("rise").held_out - apart.output("fall").held_out
    assert emulator.scores["r2"][0] == pytest.approx(metrics.r2_score(frame["y"], held_out))
    assert emulator.scores["weight"].sum() == pytest.approx(1)
    assert emulator.checks["r2"].between(0.95, 1).tolist() == [True, True]
    lower, upper = emulator.interval(new)
    assert truth(new).between(lower["y"], upper["y"]).mean() > 0.8
    curves = pdp_ice(emulator, "a", traces=3, points=4)
    assert emulator.predict(curves.setting(1, 2))["y"].item() == pytest.approx(curves.ice[1, 2])
    assert learning_curve(emulator, n_jobs=1).gain > 0
    assert load(io.BytesIO(to_archive(emulator).to_bytes())).interval(new)[0].equals(lower)


def test_a_yes_or_no_has_scikit_learns_scores():
    random = np.random.default_rng(0)
    predicted, weight = random.uniform(0.05, 0.95, 200).round(1).clip(0.05, 0.95), random.uniform(1, 3, 200)
    y = (random.random(200) < predicted).astype(float)
    references = {
        "r2": metrics.r2_score,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "log_loss": metrics.log_loss,
        "brier": metrics.brier_score_loss,
        "auc": metrics.roc_auc_score,
    }
    expected = {name: measure(y, predicted, sample_weight=weight) for name, measure in references.items()}
    assert YesNo("y").scores(y, predicted, weight) == pytest.approx(expected)


def test_a_probability_has_one_interval_however_it_is_asked_for():
    emulator = train(mixed(), "state", ["dose", "visits", "site", "treated"], ["linear"], n_jobs=1)
    setting = emulator.frame.iloc[[(emulator.predict(emulator.frame)["state"] - 0.5).abs().argmin()]]
    for_the_mean = [bound["state"].item() for bound in emulator.interval(setting, of="mean")]
    assert 0.01 < for_the_mean[0] < for_the_mean[1] < 0.99
    assert [bound["state"].item() for bound in emulator.interval(setting, of="run")] == for_the_mean
    assert (
        predict_settings(emulator, setting, of="run")[["state lower", "state upper"]].iloc[0].tolist() == for_the_mean
    )
    response = what_if(emulator, setting[emulator.inputs].iloc[0].to_dict(), of="run").responses[0]
    assert [response.lower, response.upper] == pytest.approx(for_the_mean)


def test_a_folds_own_rows_do_not_set_its_limits():
    """The one run at zero proposes that limit. It must be predicted by a model that has not heard of it."""
    frame = smooth(40).assign(y=lambda rows: rows["a"] + 0.01)
    frame.loc[0, ["a", "y"]] = -1.0, 0.0
    emulator = train(frame, "y", list("abc"), ["linear"], nested=True, keep_wild=True, n_jobs=1)
    assert emulator.output().held_out[0] == pytest.approx(-0.99)
    assert emulator.checks["rmse"].item() > 0.99 / 40**0.5
    assert emulator.predict({"a": -5, "b": 0.5, "c": 0.5})["y"].item() == 0
