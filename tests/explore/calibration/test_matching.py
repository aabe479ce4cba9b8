import numpy as np
import pandas as pd
import pytest
import true_functions as true

from superlearner import InputError, first_design, history_match, implausibility


@pytest.fixture(scope="module")
def copier():
    """Its outputs equal its first three inputs, so the plausible region is a box of known size."""
    settings = first_design(true.CUBE, 40)
    return true.emulate(lambda x: x[["a", "b", "c"]].add_prefix("seen "), settings, candidates=["linear"])


def test_the_true_setting_is_kept_and_most_of_the_space_ruled_out():
    kept, left = true.matching_trials(0, 200, error=0.01, candidates=["gp"], folds=5)
    assert kept >= 0.95
    assert 0 < left < 0.1


@pytest.mark.parametrize("error", [0.1, 0.01, 0.001])
def test_the_share_and_ranges_are_those_of_the_exact_box_however_small(copier, error):
    match = history_match(copier, dict.fromkeys(copier.outputs, (0.5, error)))
    exact = np.prod([6 * error / (each.high - each.low) for each in copier.space.inputs[:3]])
    assert match.share == pytest.approx(exact, rel=0.5 if exact < 0.01 else 0.02)
    ends = match.remaining.loc[["a", "b", "c"], ["low", "high"]]
    np.testing.assert_allclose(ends, [[0.5 - 3 * error, 0.5 + 3 * error]] * 3, atol=0.2 * error)
    assert match.remaining.share["d"] > 0.9
    np.testing.assert_allclose(
        match.plausible.implausibility, (match.plausible[["a", "b", "c"]] - 0.5).abs().max(axis=1) / error, atol=0.01
    )


def test_the_emulators_error_counts_as_well_as_the_observations(garden):
    settings, model = garden.frame.head(20), garden.output("mass")
    coded = garden.space.encode(settings)
    error = float(np.median(model.error_sd(coded)))
    expected = np.abs(model.predict(coded) - 3e50) / np.sqrt(error**2 + model.error_sd(coded) ** 2)
    np.testing.assert_allclose(implausibility(garden, settings, {"mass": (3e50, error)}), expected, rtol=0.02)


def test_levels_are_ruled_out_within_the_ranges(garden):
    options = {"observed": {"mass": (4.7e50, 2e48), "ripe": (1, 0)}, "ranges": {"doses": (1, 9)}}
    match = history_match(garden, **options)
    assert match.remaining.levels[["soil", "shade"]].tolist() == [["loam"], [False]]
    assert set(match.plausible.doses) == {7, 8, 9}
    pd.testing.assert_frame_equal(match.plausible, history_match(garden, **options).plausible)


def test_an_impossible_observation_leaves_nothing_but_shows_the_closest(copier):
    match = history_match(copier, {"seen a": (5, 0.1)})
    assert match.share == 0 and match.plausible.empty
    assert match.closest.a.min() > 0.95


@pytest.mark.parametrize(
    ("observed", "words"),
    [
        ({}, "nothing to match"),
        ({"mass": 3}, "pair"),
        ({"mass": (3, -1)}, "0 or more"),
        ({"ripe": (80, 5)}, "from 0 to 1"),
        ({"doses": (3, 1)}, "not an output"),
    ],
)
def test_a_faulty_observation_is_named(garden, observed, words):
    with pytest.raises(InputError, match=words):
        history_match(garden, observed)
