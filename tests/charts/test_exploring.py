import numpy as np
import pytest

from superlearner import ale, effect_map, pdp_ice, sobol, what_if
from superlearner.charts.effects import Look, effect_figure, effect_reading, panels_figure
from superlearner.charts.maps import map_figure, map_reading
from superlearner.charts.sensitivity import sobol_reading
from superlearner.charts.what_if import profile_figure, profile_labels

UNIT = {"a": (0, 1), "b": (-1, 1)}


@pytest.mark.parametrize(
    ("function", "reading"),
    [
        (lambda x: 3 * x["a"] + x["b"], "On average, y rises by 3 as a goes from 0 to 1."),
        (
            lambda x: -x["a"] * (1 + 3 * x["b"]),
            "falls by 1 as a goes from 0 to 1. The effect depends on the other inputs.",
        ),
        (lambda x: -abs(x["a"] - 0.75), "On average, y is highest where a is 0.75, and 0.75 lower where it is 0."),
        (lambda x: x["b"], "On average, a hardly moves y."),
        (lambda x: x["a"] * x["b"], "On average, a hardly moves y. The effect depends on the other inputs."),
    ],
)
def test_a_reading_says_what_the_curves_show(function, reading):
    assert effect_reading(pdp_ice(function, "a", "y", traces=2048, points=5, ranges=UNIT)).endswith(reading)


@pytest.mark.parametrize("colour_by", [None, "site", "mass", "count"])
def test_every_trace_is_drawn_once_however_it_is_coloured(medley, colour_by):
    curves = pdp_ice(medley, "count", traces=40, candidates=True)
    figure = effect_figure(curves, Look(bands=True, colour_by=colour_by))
    drawn = {}
    for trace in figure.select_traces(lambda trace: bool(trace.meta)):
        drawn |= dict(zip(trace.meta["bundle"], trace.y.reshape(-1, len(curves.x) + 1)[:, :-1], strict=True))
    np.testing.assert_array_equal([drawn[row] for row in range(40)], curves.ice)
    assert {*curves.members, "Middle 90%", "Average (PDP)"} <= {trace.name for trace in figure.data}


def test_pdp_and_ice_switch_off_and_the_levels_run_are_marked(medley):
    curves = pdp_ice(medley, "depth", traces=5)
    without_ice = effect_figure(curves, Look(ice=False, rug=False, error=False))
    assert [trace.name for trace in without_ice.data] == ["Average (PDP)", "Levels that were run"]
    assert without_ice.data[1].x.tolist() == [0.5, 1.5, 4.0]
    assert [bool(trace.meta) for trace in effect_figure(curves, Look(pdp=False, rug=False)).data] == [True]


def test_labels_stay_literal_and_a_fixed_input_still_draws(medley):
    effects = [ale(medley, "site"), pdp_ice(medley, "count", traces=3, ranges={"count": 5})]
    layout = panels_figure(effects, title=lambda name: f"<i>{name}").layout
    assert [each.text for each in layout.annotations] == ["&lt;i&gt;site", "&lt;i&gt;count"]
    assert not any("%{" in tick or "<" in tick for tick in layout.xaxis.ticktext)
    assert effect_reading(effects[1]).startswith("count is held at 5.")


def test_a_map_draws_its_threshold_only_where_it_is_crossed():
    effect = effect_map(lambda x: x["a"], "a", "b", "y", ranges=UNIT, points=10)
    assert map_figure(effect, threshold=0.8).data[1].contours.start == 0.8
    assert (map_figure(effect, threshold=0.8, surface=True).data[0].z == 0.8).all()
    assert len(map_figure(effect, threshold=5).data) == 1
    assert map_reading(effect, threshold=0.8).endswith("It reaches 0.8 on 20% of the map.")


def test_the_profilers_points_lie_on_its_curves(medley):
    profile = what_if(medley, {"count": 30}, outputs=["passed"])
    figure = profile_figure(profile).update_layout(profile_labels(profile))
    curves, points = figure.data[2], figure.data[-1]
    drawn = ~np.isnan(curves.x)
    assert len(points.x) == len(medley.inputs)
    np.testing.assert_allclose(np.interp(points.x, curves.x[drawn], curves.y[drawn]), points.y)


def test_the_sobol_reading_names_each_verdict():
    indices = sobol(lambda x: 2 * x["a"] + x["a"] * x["b"], ranges=UNIT | {"c": (0, 1)})
    assert sobol_reading(indices, "y") == (
        "a matters most: it explains 75% of the variance in y on its own, and 81% with its interactions. Negligible: c."
    )
