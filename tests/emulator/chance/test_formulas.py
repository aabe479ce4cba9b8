import copy
import io

import numpy as np
import pytest
import true_chances as true

import superlearner as sl
from superlearner.emulator import to_archive

TABLE = true.beams(60).rename(columns={"load": "load (N)"}).assign(kind=np.resize(["steel", "oak", "tin"], 60))
INPUTS = ["width", "height", "load (N)", "kind"]


@pytest.fixture(scope="module")
def trained():
    return sl.train(TABLE, ["stress", "mass"], INPUTS, preset="quick", n_jobs=1)


def having(trained, **formulas):
    emulator = copy.copy(trained)
    emulator.formulas = formulas
    return emulator


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("width * height^2", TABLE["width"] * TABLE["height"] ** 2),
        ("load (N) / `width` - -1", TABLE["load (N)"] / TABLE["width"] + 1),
        ("max(width, 2) if kind == 'oak' else sqrt(2)", TABLE["width"].clip(2).where(TABLE["kind"] == "oak", 2**0.5)),
        ("1.5 < width < 2 or not height > 3", TABLE["width"].between(1.5, 2) | (TABLE["height"] <= 3)),
        ("log(stress) * half", np.log(TABLE["stress"]) * TABLE["mass"] / 2),
    ],
)
def test_a_formula_is_an_output_and_is_saved(trained, text, expected):
    emulator = sl.load(io.BytesIO(to_archive(having(trained, half="mass / 2", it=text)).to_bytes()))
    assert emulator.predict(TABLE)["it"].to_numpy() == pytest.approx(expected.to_numpy(dtype=float), rel=0.02)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("widht * 2", "Did you mean 'width'"),
        ("width = 2", "Write =="),
        ("(width", "brackets"),
        ("kind * 2", "holds labels"),
        ("kind == 'elm'", "has no label 'elm'"),
        ("it + 1", "depends on itself"),
        ("width / 0", "no value"),
        ("9**9**9**9", "no value"),
        ("open('x')", "The functions are"),
        ("width.real", "may hold only"),
        ("[x for x in width]", "may hold only"),
        ("-" * 900 + "1", "too many steps|cannot be read"),
    ],
)
def test_a_mistake_is_explained_and_nothing_else_runs(trained, text, words):
    with pytest.raises(sl.InputError, match=words):
        having(trained, it=text).predict(TABLE)


def test_a_formula_needs_no_name(trained):
    found = having(trained, **{"width > 2": "width > 2"}).predict(TABLE)["width > 2"]
    assert found.tolist() == (TABLE["width"] > 2).tolist()


def test_a_formula_serves_in_every_question(trained):
    emulator = having(trained, area="width * height")
    assert sl.sobol(emulator, "area").loc["load (N)", "total"] == 0
    assert np.ptp(sl.pdp_ice(emulator, "width", "area", ranges={"height": 3}).pdp) == pytest.approx(6, rel=0.03)
    best = sl.optimise(emulator, minimise="area", require={"stress": (None, 300)}, ranges={"load (N)": 1000}).iloc[0]
    assert best["area"] == pytest.approx(20 / TABLE["height"].max(), rel=0.05)


def test_a_profile_leaves_out_where_a_formula_has_no_value(trained):
    found = sl.what_if(having(trained, it="sqrt(width - 1.5)"), {"width": 2.5}, outputs=["it"], inputs=["width"])
    assert found.responses[0].predicted == 1 and 1.5 <= found.sweeps[0].grid[0] < 1.7


def test_a_test_of_a_random_output_is_a_chance():
    emulator = sl.train(true.runs(true.skewed, true.settings(200), 5), "y", true.INPUTS, preset="quick", n_jobs=1)
    emulator.formulas = {"high": "y > 12", "top": "quantile(y, 0.9)"}
    new = true.settings(50, 3)
    truth, found = true.runs(true.skewed, new, 4000, 1)["y"].to_numpy().reshape(50, -1), emulator.predict(new)
    assert np.abs(found["high"] - (truth > 12).mean(axis=1)).mean() < 0.04
    assert np.abs(found["top"] / np.quantile(truth, 0.9, axis=1) - 1).mean() < 0.08


def test_settings_that_all_have_a_gap_come_back_without_a_prediction():
    table = true.runs(true.quiet, true.settings(20), 4)
    emulator = sl.train(table, "y", true.INPUTS, ["linear"], n_jobs=1)
    emulator.formulas["twice"] = "2 * y"
    assert sl.predict_settings(emulator, table[:1].assign(a=np.nan))["twice predicted"].isna().all()


def test_a_limit_that_nothing_can_keep_is_not_taken_for_an_open_end(trained):
    with pytest.raises(sl.InputError, match="finite"):
        sl.chance(trained, {"mass": (np.inf, None)})
