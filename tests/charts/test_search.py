import pytest

from superlearner import history_match
from superlearner.charts.calibration import match_reading
from superlearner.charts.pairs import pairs_figure
from superlearner.charts.search import front_figure, goal_reading, settings_table
from superlearner.emulator import Space
from superlearner.explore.search.goal import Aim, Goal
from superlearner.explore.search.optimum import reach


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        (Goal((Aim("doses", "minimise"),), {"mass": (3.9e50, None)}), "Best setting: doses = 4; mass = "),
        (Goal((Aim("mass", "target", 9e50),), {}), "closest found to the target of 9e+50"),
        (Goal((Aim("doses", "maximise"), Aim("mass", "maximise")), {}), "do not conflict"),
        (Goal((), {"mass": (None, 0)}), "No setting was found"),
    ],
)
def test_the_reading_says_what_was_found(garden, goal, words):
    assert words in goal_reading(reach(garden, goal, count=3), goal)


def test_the_front_and_its_table_show_every_setting(garden):
    goal = Goal((Aim("mass", "maximise"), Aim("doses", "minimise")), {})
    found = reach(garden, goal, {"doses": (1, 4)})
    line = front_figure(found, goal).data[0]
    assert list(line.x) == [4, 3, 2, 1] and list(line.y) == found.mass.tolist()
    assert settings_table(found, ["doses"]).loc["doses"].tolist() == ["4", "3", "2", "1"]


def test_the_pairs_plot_keeps_names_literal_and_the_reading_names_what_narrowed(garden):
    match = history_match(garden, {"mass": (4.7e50, 2e48)})
    figure = pairs_figure(Space(tuple(match.space[name] for name in ["<b>$x$", "soil", "doses"])), match.plausible)
    assert [trace.type for trace in figure.data].count("scatter") == 3
    assert figure.layout.xaxis4.title.text == "&lt;b&gt;&#36;x&#36;"
    assert "soil" in match_reading(match)
