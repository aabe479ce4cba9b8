import runpy

import numpy as np
from samples import AWKWARD, smooth

from superlearner import Choice, read_table, train
from superlearner.emulator.file import frame_to_parquet
from superlearner.report.digests import table_hash
from superlearner.report.methods import methods_paragraph
from superlearner.report.script import TEST_TABLE, TRAINING_TABLE, training_script
from superlearner.tables import Upload


def test_the_script_reproduces_the_training(tmp_path, monkeypatch, home):
    frame = smooth(noise=0.1).set_axis(AWKWARD[2:], axis=1)
    own = Choice("relu_network", {"layers": (4, 4)}, "minmax", 'it\'s "mine"')
    settings = {
        "candidates": ["linear", own],
        "meta": "ridge",
        "seed": 7,
        "folds": 3,
        "keep": {AWKWARD[2]: (0.1, None)},
    }
    original = train(
        frame, AWKWARD[5], test=frame[:9], limits={AWKWARD[5]: (-5, None)}, cache=False, n_jobs=1, **settings
    )
    monkeypatch.chdir(tmp_path)
    (tmp_path / TRAINING_TABLE).write_bytes(frame_to_parquet(original.frame))
    (tmp_path / TEST_TABLE).write_bytes(frame_to_parquet(original.test_frame))
    (tmp_path / "retrain.py").write_text(training_script(original), "utf-8")
    again = runpy.run_path("retrain.py")["emulator"]
    assert again.recipe == original.recipe
    assert np.array_equal(again.predict(frame), original.predict(frame))
    assert again.checks.equals(original.checks)


def test_the_methods_paragraph_follows_the_settings():
    frame = smooth().assign(w=2.0)
    emulator = train(
        frame, "y", candidates=["linear"], meta="nnls", seed=41, folds=7, weight="w", nested=True, n_jobs=1
    )
    paragraph = methods_paragraph(emulator)
    for fact in (
        "Linear",
        "'nnls'",
        "seed was 41",
        "7 shuffled",
        "weighted by w",
        "nested",
        np.__version__,
        table_hash(frame),
    ):
        assert fact in paragraph
    assert "held-out" not in paragraph


def test_the_hash_goes_by_content(tmp_path):
    frame = smooth()
    frame.to_csv(tmp_path / "runs.csv", index=False, sep=";", decimal=",")
    assert table_hash(read_table(tmp_path / "runs.csv").frame) == table_hash(frame)
    assert table_hash(frame.assign(y=np.nextafter(frame["y"], 9))) != table_hash(frame)


def test_only_notes_about_the_method_enter_it_whatever_the_columns_are_called():
    frame = smooth().rename(columns={"a": "split ratio", "b": "gaps left out"})
    frame.loc[3, "y"] = np.nan
    table = read_table(Upload("runs.csv", frame.to_csv(index=False, sep=";", decimal=",").encode()))
    emulator = train(table, "y", candidates=["linear"], n_jobs=1)
    assert any("decimal commas in 'split ratio'" in note for note in emulator.notes)
    assert "decimal commas" not in methods_paragraph(emulator)
    assert "1 row with no finite value" in methods_paragraph(emulator)
