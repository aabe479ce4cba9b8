import numpy as np
import pandas as pd
import pytest
import true_functions as true

from superlearner import InputError, first_design, optimise, trade_off

QUICK = {"candidates": ["gp"], "folds": 3}


def test_the_optimum_of_branin_is_within_one_per_cent():
    assert true.branin_regret(0, **QUICK) < 0.01


def test_a_constrained_optimum_with_a_whole_number_is_within_one_per_cent():
    assert max(true.tank_regret(0, **QUICK)) < 0.01


def test_the_best_few_are_branins_three_minima():
    found = optimise(true.emulate(true.branin, first_design(true.BRANIN, 80), **QUICK), minimise="y")
    np.testing.assert_allclose(sorted(found.a[:3]), [-np.pi, np.pi, 3 * np.pi], atol=0.1)
    assert found.y.is_monotonic_increasing


def test_a_limited_optimum_in_45_inputs_matches_linear_programming():
    from scipy.optimize import linprog

    slopes = np.random.default_rng(0).normal(size=(45, 2))
    settings = first_design({f"x{i}": (0, 1) for i in range(45)}, 120)
    emulator = true.emulate(
        lambda x: pd.DataFrame(x.to_numpy() @ slopes, columns=["y", "z"]), settings, candidates=["linear"]
    )
    exact = linprog(slopes[:, 0], slopes[:, 1:].T, [-8], bounds=[(each.low, each.high) for each in emulator.space])
    assert optimise(emulator, minimise="y", require={"z": (None, -8)}).y[0] == pytest.approx(exact.fun, abs=0.01)


def test_ranges_levels_and_whole_numbers_are_respected(garden):
    ranges = {"soil": ["clay", "sand"], "<b>$x$": 2e-12, "doses": (2, 8)}
    found = optimise(garden, minimise="doses", require={"mass": (2.95e50, None)}, ranges=ranges)
    assert found.loc[0, ["doses", "soil", "shade"]].tolist() == [5, "sand", False]  # √5 + 0.4 + 0.4 = 3.04
    assert (found["<b>$x$"] == 2e-12).all() and found.doses.between(2, 8).all() and "loam" not in set(found.soil)
    assert found["meets limits"].all() and (found.mass >= 2.95e50).all()
    assert not found.duplicated(garden.inputs).any()


def test_a_target_is_hit_in_several_ways_and_the_seed_repeats_them(garden):
    found = optimise(garden, target={"mass": 3e50}, seed=3)
    np.testing.assert_allclose(garden.predict(found).mass, [3e50] * 5, rtol=1e-3)
    pd.testing.assert_frame_equal(found, optimise(garden, target={"mass": 3e50}, seed=3))


def test_cautious_mode_holds_the_whole_interval_within_the_limit(garden):
    goal = {"minimise": "mass", "require": {"ripe": (0.7, None)}}
    bold, careful = optimise(garden, **goal, cautious=False), optimise(garden, **goal)
    assert bold["ripe lower"][0] < 0.7 <= garden.interval(careful, of="mean")[0].ripe.min()


def test_an_impossible_limit_says_so_and_gives_the_closest(garden):
    with pytest.warns(UserWarning, match="closest"):
        found = optimise(garden, minimise="doses", require={"mass": (9e50, None)})
    assert not found["meets limits"].any()
    assert found.loc[0, ["doses", "soil", "shade"]].tolist() == [10, "loam", False]


def test_settings_that_may_fail_are_avoided_and_flagged_where_there_is_no_other(garden):
    best = optimise(garden, maximise="mass", ranges={"soil": "sand"}).iloc[0]
    assert best["doses"] <= 9 and "fail" not in best["emulator warning"]
    assert "fail" in optimise(garden, maximise="mass", ranges={"soil": "sand", "doses": 10})["emulator warning"][0]


def test_every_input_fixed_gives_that_one_setting(garden):
    fixed = {"doses": 3, "<b>$x$": 2e-12, "soil": "clay", "shade": True}
    assert optimise(garden, maximise="mass", ranges=fixed)[garden.inputs].to_dict("records") == [fixed]


def test_the_front_between_two_bowls_is_the_line_joining_them():
    def bowls(x):
        return pd.DataFrame({"near": (x.a - 0.2) ** 2 + (x.b - 0.2) ** 2, "far": (x.a - 0.8) ** 2 + (x.b - 0.8) ** 2})

    front = trade_off(true.emulate(bowls, first_design(true.SQUARE, 40), **QUICK), minimise=["near", "far"], count=10)
    assert len(front) == 10 and front.near.is_monotonic_increasing and front.far.is_monotonic_decreasing
    np.testing.assert_allclose(front.a, front.b, atol=0.01)
    np.testing.assert_allclose(front.a.iloc[[0, -1]], [0.2, 0.8], atol=0.01)


def test_a_front_along_a_whole_input_keeps_to_the_limits(garden):
    front = trade_off(garden, minimise="doses", maximise="mass", require={"mass": (3.9e50, None)})
    assert front.doses.tolist() == list(range(4, 11))
    np.testing.assert_allclose(front.mass / 1e50, np.sqrt(front.doses) + 2, atol=0.02)


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({}, "goal is empty"),
        ({"minimise": "height"}, "'height' is neither"),
        ({"minimise": "soil"}, "no order"),
        ({"minimise": "mass", "maximise": "mass"}, "different columns"),
        ({"minimise": ["mass", "ripe", "doses"]}, "most is two"),
        ({"target": {"mass": np.nan}}, "finite"),
        ({"require": {"mass": 3}}, "lower end"),
        ({"require": {"mass": (3, 2)}}, "no room"),
        ({"require": {"doses": (3, 5)}}, "ranges"),
    ],
)
def test_a_faulty_goal_is_named(garden, goal, words):
    with pytest.raises(InputError, match=words):
        optimise(garden, **goal)


def test_among_200_inputs_the_minor_ones_go_to_their_better_ends():
    slopes = np.random.default_rng(0).normal(size=200)
    settings = true.uniform({f"x{i}": (0, 1) for i in range(200)}, 300, 0)
    emulator = true.emulate(lambda x: pd.DataFrame({"y": x @ slopes}), settings, candidates=["linear"])
    exact = np.where(slopes > 0, settings.max(), settings.min()) @ slopes
    assert optimise(emulator, maximise="y", count=1).y[0] == pytest.approx(exact, rel=0.002)
