import random

import pytest
import true_curves
from samples import smooth

from superlearner import Choice
from superlearner.candidates.presets import PRESETS
from superlearner.candidates.records import Shape
from superlearner.emulator.recipe import Recipe
from superlearner.tables import Table
from superlearner.workspace.draft import Draft


@pytest.mark.parametrize("seed", range(20))
def test_what_is_ticked_is_what_is_trained_whatever_came_before(seed):
    chance, draft = random.Random(seed), Draft()
    for _ in range(40):
        shapes = [Shape(chance.choice([120, 250, 3000]), 4)]  # as after a change of filter, which changes the preset's
        if chance.random() < 0.1:
            draft.add_own(Choice("svr", {"cost": chance.uniform(1, 9)}))
        elif chance.random() < 0.1:
            draft.choose_preset(chance.choice(list(PRESETS)))
        before = {choice.name: ticked for choice, ticked in draft.offered(shapes).items()}
        choice, ticked = chance.choice([pair for pair in draft.offered(shapes).items() if pair[0].key != "linear"])
        draft.tick(choice, not ticked, shapes)
        after = {choice.name: ticked for choice, ticked in draft.offered(shapes).items()}
        assert after == before | {choice.name: not ticked}
        if any(after.values()):
            assert {each.name for each in draft.recipe.library(shapes[0]).choices} == {
                name for name in after if after[name]
            }


def test_ticking_and_unticking_leaves_results_up_to_date():
    draft, shapes = Draft(Recipe(("y",), ("a", "b"))), [Shape(100, 2)]
    trained_by = draft.recipe
    for key in ("gp", "svr"):
        choice, ticked = next(pair for pair in draft.offered(shapes).items() if pair[0].key == key)
        draft.tick(choice, not ticked, shapes)
        assert not draft.gives(trained_by) and draft.data_recipe == trained_by
        draft.tick(choice, ticked, shapes)
        assert draft.gives(trained_by)


def test_a_column_has_one_role_and_only_an_output_has_limits():
    table = Table(smooth())
    draft = Draft.proposed(table)
    draft.change(limits={"y": (0, None)})
    for column, role in [("y", "weight"), ("c", "output"), ("a", "group"), ("b", "group"), ("y", "input")]:
        draft.set_role(column, role, table)
    assert draft.recipe == Recipe(("c",), ("y",), group="b")
    assert [draft.role_of(name) for name in "abcy"] == ["ignored", "group", "output", "input"]


def test_columns_in_doubt_stay_so_until_the_user_says():
    table = Table(smooth(100).eval("c = a + 0.1 * c").eval("z = y * y").rename(columns={"y": "height"}))
    draft = Draft.proposed(table)
    assert draft.in_doubt == ["c", "height", "z"]
    draft.set_role("z", "ignored", table)
    assert draft.carried_to(table).in_doubt == ["c", "height"]
    draft.confirm_roles(["c"], table)
    assert (draft.in_doubt, draft.recipe.inputs, draft.recipe.outputs) == ([], ("a", "b", "c"), ("height",))


def test_a_change_of_preset_keeps_the_folds_and_a_candidate_of_ones_own():
    draft = Draft(Recipe(("y",), folds=3))
    own = draft.add_own(Choice("linear", scaler="minmax"))
    draft.choose_preset("quick")
    assert draft.recipe.folds == 3 and draft.offered([Shape(100, 3)])[own]


def test_a_curve_that_was_made_by_hand_outlasts_more_rows():
    frame = true_curves.wide(true_curves.dose, true_curves.settings(true_curves.dose, 30))
    frame.columns = [*frame.columns[:3], *"ABCDEFGHIJKLM"]
    draft = Draft.proposed(Table(frame[:20]))
    draft.regroup(Table(frame[:20]), curves={"flow": ("A", "M")})
    assert draft.carried_to(Table(frame)).recipe.outputs == ("flow",)


def test_a_summary_comes_back_with_its_axis():
    table = Table(true_curves.long(true_curves.dose, true_curves.settings(true_curves.dose, 20)))
    draft = Draft.proposed(table)
    draft.set_role("peak of y", "output", table)
    draft.regroup(table, axis=None)
    assert draft.recipe.outputs == ("y",) and "day" in draft.recipe.inputs
    draft.regroup(table, axis="day")
    assert draft.recipe.outputs == ("y", "peak of y")
