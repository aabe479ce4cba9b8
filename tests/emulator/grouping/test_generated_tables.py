"""Whatever the names and the order, the user is asked, or the score is no better than new runs bear out."""

import numpy as np
import pytest
from generated_tables import KINDS, disguised, plain_design, steps_of_a_few_runs

from superlearner import InputError, train
from superlearner.emulator import verdict
from superlearner.emulator.dataset import prepare
from superlearner.emulator.recipe import Recipe
from superlearner.tables import RolesError, default_inputs

QUICK = {"preset": "quick", "n_jobs": 1}


def true_r2(emulator, new, output):
    return 1 - np.mean((emulator.predict(new)[output] - new[output]) ** 2) / new[output].var()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_no_score_flatters(kind, seed):
    rng = np.random.default_rng([12, seed])
    table, new, output = disguised(rng, *kind(rng))
    inputs = sorted(set(new) - {output})
    try:
        assert default_inputs(table, output) == inputs
    except RolesError as error:
        assert set(error.inputs) <= set(inputs)
    emulator = train(table, output, inputs, **QUICK)
    # Below zero there is no skill to overstate.
    assert emulator.output().r2 <= max(true_r2(emulator, new, output), 0) + 0.15
    lower, upper = (bound[output] for bound in emulator.interval(new))
    assert new[output].between(lower, upper).mean() > 0.7


@pytest.mark.parametrize("seed", range(10))
def test_a_few_runs_over_time_are_held_out_whole_and_not_trusted(seed):
    """So few runs may be lucky, which no split can mend. The verdict allows for that."""
    rng = np.random.default_rng([12, seed])
    table, new, output = disguised(rng, *steps_of_a_few_runs(rng))
    emulator = train(table, output, sorted(set(new) - {output}), **QUICK)
    assert len(np.unique(emulator.output().groups)) <= len(table) / 15
    assert not verdict(emulator, output).grade.trusted


def test_plain_designs_are_seldom_asked_about_and_random_ones_are_not_grouped():
    asked = grouped = 0
    for seed in range(150):
        table = plain_design(np.random.default_rng([12, seed])).rename(columns={"y": "k"})
        try:
            assert default_inputs(table, "k") == list(table)[:-1]
        except InputError:
            asked += 1
        if table.iloc[:, :-1].nunique().min() == len(table):
            rows = prepare(table, Recipe("k", table.columns[:-1])).outputs["k"]
            grouped += len(np.unique(rows.group)) < len(table)
    assert asked <= 3
    assert grouped == 0
