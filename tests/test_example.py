import json
from pathlib import Path

import pandas as pd
import pytest

from data import mosquito
from superlearner.emulator.outputs.number import natural_limits

TABLE = pd.read_csv(Path(mosquito.__file__).with_suffix(".csv"))


def test_the_table_is_one_run_of_its_model():
    """NumPy's binomial draws differ between its releases, so the same seed gives the results only to within chance."""
    made, again = mosquito.example_table(), mosquito.simulate(TABLE, seed=1)
    pd.testing.assert_frame_equal(made[list(mosquito.RANGES)], TABLE[list(mosquito.RANGES)])
    ours, by_chance = ((each[list(again)] - again).abs().mean() for each in (TABLE, made))
    assert (ours < 1.4 * by_chance).all()


def test_the_table_covers_its_ranges_and_outcomes():
    for name, (low, high) in mosquito.RANGES.items():
        assert (TABLE[name].min(), TABLE[name].max()) == pytest.approx((low, high), abs=0.01)
    assert natural_limits(TABLE.reduction.to_numpy()) == (0, 1)
    assert (TABLE.reduction > 0.9).sum() >= 20
    assert 60 <= TABLE.eliminated.sum() <= 340


def test_every_column_has_a_label():
    about = json.loads(Path(mosquito.__file__).with_suffix(".json").read_text())
    assert list(about["labels"]) == list(TABLE) == [*mosquito.RANGES, *about["outputs"]]


def test_without_releases_the_population_holds():
    outcome = mosquito.simulate(TABLE.assign(ren=0))
    assert outcome.reduction.mean() < 0.02
    assert not outcome[["protection", "eliminated"]].any(axis=None)


@pytest.mark.parametrize("name", mosquito.RANGES)
def test_each_input_pushes_the_expected_way(name):
    low, high = (mosquito.simulate(TABLE.assign(**{name: end})).reduction.mean() for end in mosquito.RANGES[name])
    assert (low - high if name in ("mfr", "fvb") else high - low) > 0.03
