"""Where runs fail, as one more output: the rows that it learns from, and what is said of it."""

from typing import Any

import numpy as np
import pandas as pd

from superlearner.emulator.emulator import Emulator
from superlearner.emulator.grouping.groups import splittable, table_groups
from superlearner.emulator.outputs.yes_no import YesNo
from superlearner.emulator.recipe import Recipe
from superlearner.emulator.rows import OutputRows
from superlearner.emulator.space import Space
from superlearner.notes import Note, Topic
from superlearner.wording import counted, listed

WILL_RUN = "will it run?"
FEWEST_FAILED = 3  # settings
CAUSE = 0.15  # of the greatest importance

Runs = tuple[Any, np.ndarray]  # positions in the table, and among the settings


def will_run_rows(
    frame: pd.DataFrame, space: Space, settings: np.ndarray, worked: Runs, failed: Runs, seed: int
) -> OutputRows | None:
    """1 for each run that worked, and 0 for each that failed. Those may lack a group or a weight, so none is used."""
    if len(np.unique(failed[1])) < FEWEST_FAILED or WILL_RUN in frame:
        return None
    rows, ids = (np.concatenate(both) for both in zip(worked, failed, strict=True))
    plain = Recipe(seed=seed)
    groups = splittable(table_groups(frame.iloc[rows], space, settings, ids, plain), WILL_RUN, plain)
    outcomes = np.repeat([1.0, 0.0], [len(worked[1]), len(failed[1])])
    return OutputRows(YesNo(WILL_RUN), rows, ids, outcomes, None, groups.ids).subset(np.argsort(rows))


def failures_note(emulator: Emulator) -> Note:
    will_run = emulator.output(WILL_RUN)
    failed = counted(np.sum(will_run.observed == 0), "run")
    if not emulator.knows_failures:
        return Note(f"The inputs do not tell why {failed} failed.", Topic.FAILURES)
    shares = pd.Series(will_run.importance, emulator.inputs).sort_values(ascending=False)
    causes = listed(shares.index[shares > CAUSE * shares.max()])
    text = f"{failed} failed. Whether one does depends on {causes}, and searches keep out of where it may."
    return Note(text, Topic.FAILURES)
