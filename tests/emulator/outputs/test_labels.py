"""An output of three or more labels, against the chances that drew them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from generated_tables import drawn
from scipy.special import softmax
from sklearn.metrics import log_loss

import superlearner as sl
from superlearner.emulator import ensemble_scores
from superlearner.report.live.page import live_html
from superlearner.report.page import report_html

LABELS = ["calm", "storm", "waves"]


def chances(runs):
    return softmax(np.column_stack([4 - 8 * runs["a"], 8 * runs["a"] - 4 - 3 * runs["b"], 1 + runs["b"]]), axis=1)


@pytest.fixture(scope="module")
def emulator():
    rng = np.random.default_rng(0)
    runs = drawn(rng, 500)
    return sl.train(
        runs.assign(sea=[rng.choice(LABELS, p=each) for each in chances(runs)]), "sea", preset="quick", n_jobs=1
    )


def test_probabilities_sum_to_one_and_are_near_the_truth(emulator, tmp_path):
    new = drawn(np.random.default_rng(1), 300)
    found = emulator.probabilities(new, "sea")
    assert list(found) == LABELS and np.allclose(found.sum(axis=1), 1)
    assert np.abs(found - chances(new)).mean(axis=None) < 0.05
    assert emulator.predict(new)["sea"].tolist() == found.idxmax(axis=1).tolist()
    lower, upper = emulator.interval(new)
    assert found["storm"].between(lower["sea: storm"], upper["sea: storm"]).all()
    emulator.save(tmp_path / "labels.emulator")
    pd.testing.assert_frame_equal(sl.load(tmp_path / "labels.emulator").probabilities(new), found)


def test_the_log_loss_is_scikit_learns(emulator):
    expected = log_loss(emulator.frame["sea"], emulator.output().held_out)
    assert ensemble_scores(emulator, "sea")["log_loss"] == pytest.approx(expected)


def test_each_label_can_be_explored(emulator):
    lines = sl.fan(emulator, "a", "sea", 9)
    np.testing.assert_allclose(sl.pdp_ice(emulator, "a", "sea: storm", 64, 9).pdp, lines.values[:, 1])
    assert sl.effect_map(emulator, "a", "b", "sea").z.argmax(axis=2)[0, [0, 12, -1]].tolist() == [0, 2, 1]
    assert sl.optimise(emulator, maximise="sea: calm", count=1)["a"][0] < 0.1
    assert 'download="confusion.csv"' in report_html(emulator)


def test_a_formula_can_ask_for_a_label(emulator):
    asking, new = replace(emulator, formulas={"rough": "sea != 'calm'"}), drawn(np.random.default_rng(1), 50)
    assert np.abs(asking.predict(new)["rough"] - (1 - chances(new)[:, 0])).mean() < 0.07
    found = sl.chance(asking, {"rough": (1, None)}, new)
    assert found.probability == pytest.approx(1 - chances(new)[:, 0].mean(), abs=0.06)
    assert np.mean(emulator.sample(new, "sea") == "calm") == pytest.approx(1 - found.probability, abs=0.02)
    assert "rough" in live_html(asking)
