"""Where runs fail, as one more output: the rows that it learns from, what it rules out, and what is said of it."""

from typing import Any

import numpy as np
import pandas as pd

from superlearner.emulator.emulator import Emulator
from superlearner.emulator.grouping.groups import splittable, table_groups
from superlearner.emulator.neighbourhood import emphasis_of
from superlearner.emulator.outputs.yes_no import YesNo
from superlearner.emulator.recipe import Recipe
from superlearner.emulator.rows import OutputRows
from superlearner.emulator.space import Space
from superlearner.notes import Note, Topic
from superlearner.wording import counted, listed

WILL_RUN = "will it run?"
FEWEST_FAILED, MANY_FAILED = 3, 12  # settings
RISKY, SLIGHT_RISK = 0.1, 0.005  # chances of failing
VOUCHING_RUNS, CLEAR_OF_FAILED = 5, 1.8  # that worked; and how many times as far the nearest failed run must be
CAUSE = 0.15  # of the greatest importance

Placed = tuple[Any, np.ndarray]  # positions in the table, and among the settings


def will_run_rows(
    frame: pd.DataFrame, space: Space, settings: np.ndarray, worked: Placed, failed: Placed, seed: int
) -> OutputRows | None:
    """1 for each run that worked, and 0 for each that failed. Those may lack a group or a weight, so none is used."""
    if len(np.unique(failed[1])) < FEWEST_FAILED or WILL_RUN in frame:
        return None
    rows, ids = (np.concatenate(both) for both in zip(worked, failed, strict=True))
    plain = Recipe(seed=seed)
    groups = splittable(table_groups(frame.iloc[rows], space, settings, ids, plain), WILL_RUN, plain)
    outcomes = np.repeat([1.0, 0.0], [len(worked[1]), len(failed[1])])
    return OutputRows(YesNo(WILL_RUN), rows, ids, outcomes, None, groups.ids).subset(np.argsort(rows))


def may_fail(emulator: Emulator, coded: np.ndarray, chance: float = RISKY) -> np.ndarray:
    """Whether each setting has that `chance` of failing, beyond twice that of a typical run that worked.

    Where the failures are too few to learn from, it is whether one lies near. Many with no pattern mark no place.
    """
    if not (emulator.will_run and emulator.knows_failures):
        return emulator.neighbourhood.near_failed(coded) & (len(emulator.neighbourhood.failed) < MANY_FAILED)
    anywhere = 1 - np.median(emulator.will_run.held_out[emulator.will_run.observed == 1])
    return 1 - emulator.will_run.predict(coded) > min(chance + 2 * anywhere, (1 + anywhere) / 2)


def is_risky_choice(emulator: Emulator, coded: np.ndarray) -> np.ndarray:
    """Stricter than `may_fail`, since a search presses against the edge and finds where the chance is too low.

    That is unless the runs themselves vouch for the setting, as they do for a solver that has never failed.
    """
    risky = may_fail(emulator, coded, SLIGHT_RISK)
    if emulator.will_run and emulator.knows_failures and risky.any():
        emphasis = emphasis_of(emulator.will_run.importance)
        clearance = emulator.neighbourhood.clearance(coded[risky], VOUCHING_RUNS, emphasis)
        risky[risky] = may_fail(emulator, coded[risky]) | (clearance < CLEAR_OF_FAILED)
    return risky


def failures_note(emulator: Emulator) -> Note:
    will_run = emulator.output(WILL_RUN)
    failed = counted(np.sum(will_run.observed == 0), "run")
    if not emulator.knows_failures:
        return Note(f"The inputs do not tell why {failed} failed.", Topic.FAILURES)
    shares = pd.Series(will_run.importance, emulator.inputs).sort_values(ascending=False)
    causes = listed(shares.index[shares > CAUSE * shares.max()])
    text = f"{failed} failed. Whether one does depends on {causes}, and searches keep out of where it may."
    return Note(text, Topic.FAILURES)
