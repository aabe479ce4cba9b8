"""Files that release 1.0.0 wrote open whole, whatever has become of the library since."""

import io
import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from released.simulator import field_runs, mean_growth

from superlearner import InputError, learning_curve, load
from superlearner.candidates.library import LIBRARY
from superlearner.candidates.presets import PRESETS
from superlearner.emulator import migrations, seen
from superlearner.emulator.file import to_archive
from superlearner.emulator.training import train_by
from superlearner.emulator.verdicts import verdict
from superlearner.notes import Note, Topic
from superlearner.predictors import packing
from superlearner.report.digests import table_hash
from superlearner.report.methods import methods_paragraph
from superlearner.report.script import training_script

RELEASE = Path(__file__).parents[1] / "released" / "1.0.0"
SAID = json.loads((RELEASE / "field.json").read_text("utf-8"))


@pytest.fixture
def field():
    return load(RELEASE / "field.emulator")


def saved_again(emulator):
    return load(io.BytesIO(to_archive(emulator).to_bytes()))


def assert_predicts_as_released(emulator):
    expected = pd.read_csv(RELEASE / "every-candidate.csv")
    np.testing.assert_allclose(emulator.predict(expected), expected[emulator.outputs], rtol=1e-6)


@pytest.mark.parametrize("passage", [lambda emulator: emulator, saved_again], ids=["opened", "saved again"])
def test_predictions_table_scores_and_view_are_kept(field, passage):
    assert_predicts_as_released(passage(load(RELEASE / "every-candidate.emulator")))
    field = passage(field)
    np.testing.assert_allclose(field.predict(SAID["settings"]), pd.DataFrame(SAID["predicted"]), rtol=1e-9)
    assert table_hash(field.frame) in SAID["methods"]
    assert field.test_frame.shape == (20, 7)
    for name in ("scores", "checks"):
        expected = pd.DataFrame(SAID[name]).reset_index(drop=True).replace({None: np.nan}).infer_objects()
        pd.testing.assert_frame_equal(getattr(field, name), expected, atol=1e-13, rtol=0)
    assert field.notes == SAID["notes"]
    for name, said in SAID["verdicts"].items():
        now = str(verdict(field, name))
        assert now.split(".")[0] == said.split(".")[0] and now.split("). ", 1)[1] == said.split("). ", 1)[1]
    assert (field.title("dose"), field.title("growth")) == ("Dose of *fertiliser* (g/m²)", "Growth (cm)")
    assert field.ranges == {"dose": (0.01, 2.0), "soil": ["clay", "sand"], "visits": (5, 20), "shade": [True]}
    assert field.scenarios["High"] == {"dose": 2.0, "split ratio": 0.25, "visits": 20, "soil": "sand", "shade": False}
    assert [each.name for each in field.space if each.log] == ["dose"]


def test_its_intervals_cover_new_runs_without_being_wide(field):
    new = field_runs(3000, seed=7)
    lower, upper = (bound["growth"] for bound in field.interval(new, 0.9))
    assert 0.85 < new["growth"].between(lower, upper).mean() < 0.95
    needed = 2 * (new["growth"] - field.predict(new)["growth"]).abs().quantile(0.9)
    assert (upper - lower).mean() == pytest.approx(needed, rel=0.2)
    lower, upper = (bound["growth"] for bound in field.interval(new, 0.9, "mean"))
    assert mean_growth(new).between(lower, upper).mean() > 0.8
    assert (upper - lower).mean() < 0.8 * needed


def test_an_old_file_takes_the_current_method_and_a_new_one_keeps_its_own(field, monkeypatch):
    new, stored = field_runs(20, seed=7), to_archive(field).to_bytes()
    before = field.interval(new)[1]
    monkeypatch.setattr(seen, "fit_powers", lambda *_: np.zeros(4))
    assert not np.allclose(load(RELEASE / "field.emulator").interval(new)[1], before)
    assert load(io.BytesIO(stored)).interval(new)[1].equals(before)


def test_a_new_field_with_a_default_does_not_stop_it(monkeypatch):
    @dataclass(frozen=True, eq=False)
    class Grown(packing.FORMS["kernel"]):
        extra: float = 1.0

    monkeypatch.setitem(packing.FORMS, "kernel", Grown)
    assert_predicts_as_released(load(RELEASE / "every-candidate.emulator"))


def test_a_changed_library_matters_only_on_retraining(monkeypatch):
    monkeypatch.delitem(LIBRARY, "sgd")
    monkeypatch.delitem(PRESETS, "quick")
    monkeypatch.setitem(LIBRARY, "polynomial", replace(LIBRARY["polynomial"], hyperparameters=()))
    assert_predicts_as_released(saved_again(load(RELEASE / "every-candidate.emulator")))
    field = load(RELEASE / "field.emulator")
    assert "sgd and Polynomial ridge 2 (degree 3" in methods_paragraph(field)
    assert "Choice('sgd')" in training_script(field)
    for changes, complaint in [({}, "no preset 'quick'"), ({"preset": "recommended"}, "no candidate 'sgd'")]:
        with pytest.raises(InputError, match=complaint):
            train_by(field.frame, replace(field.recipe, **changes))


def test_it_can_be_trained_further(field):
    assert learning_curve(field, "growth", n_jobs=1).points["rmse"].is_monotonic_decreasing
    again = train_by(field.frame, field.recipe, n_jobs=1)
    assert again.output().r2 == pytest.approx(field.output().r2, abs=0.01)


def test_its_notes_are_typed_by_what_wrote_them(field):
    assert [(note.topic, note.output) for note in field.notes] == [
        *[(Topic.READING, None)] * 2,
        *[(Topic.ROWS, None)] * 2,
        (Topic.GAPS, None),
        (Topic.SPLIT, None),
        (Topic.ROWS, "fruit"),
    ]
    assert "decimal commas" in SAID["methods"] and "decimal commas" not in methods_paragraph(field)


@pytest.mark.parametrize(
    ("text", "output"),
    [
        ("'y' has only 4 settings, so its rows were split one by one. Its score holds for those settings only.", "y"),
        ("The inputs include 'h', which may be outputs. If so, the score flatters: name the inputs.", None),
        (
            "1,200 rows hold 60 distinct settings. Replicates were split across folds, so the score holds for those "
            "settings only.",
            None,
        ),
        (
            "Rows with the same 'batch' stay together in every split. Settings recur in several groups, so the score "
            "holds for those settings only.",
            None,
        ),
    ],
)
def test_each_caveat_that_it_could_hold_stays_one(text, output):
    note = Note(**migrations._note_of_1(text))
    assert (note.caveat, note.output) == (True, output)
