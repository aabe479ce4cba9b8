"""How much room a setting must leave from its limits, for them to hold as often as is asked."""

import math

import numpy as np
from scipy.special import ndtri

from superlearner.explore.progress import OnProgress, quietly
from superlearner.explore.search.goal import Goal
from superlearner.explore.search.objective import Objective, searched
from superlearner.explore.search.variation import Variation

MOST_ROUNDS = 7
AIMED_AT, NEAR_ENOUGH = 0.85, 0.6  # of the share of runs that may break a limit


def robust_objective(variation: Variation, goal: Goal, seed: int, progress: OnProgress) -> Objective:
    """The margin of a normal distribution is corrected by drawing many runs at the best setting, until they agree."""

    def with_margin(margin: float) -> Objective:
        return Objective(variation.emulator, goal, variation.chosen, variation, margin)

    if not goal.require:
        return with_margin(0)
    missed, normal = 1 - goal.must_hold, float(ndtri(goal.must_hold))
    margin, too_small, too_large, held = normal, -math.inf, math.inf, []
    for done in range(1, MOST_ROUNDS + 1):
        objective = with_margin(margin)
        best = searched(objective, 1, seed, quietly)
        found = variation.holding(best[0], goal.require, goal.level, seed)
        holds, slack = found.lower if goal.cautious else found.probability, objective.measure(best)[1].min()
        progress(done / MOST_ROUNDS)
        if holds >= goal.must_hold:
            held.append(margin)
            if holds <= 1 - NEAR_ENOUGH * missed or slack > 0.01:  # or the limits cost nothing
                break
        if holds >= goal.must_hold or slack < 0:  # where no setting has that much room, one with less may hold
            too_large = margin
        else:
            too_small = margin
        margin += -1.0 if slack < 0 else float(np.clip(1.5 * (ndtri(1 - AIMED_AT * missed) - ndtri(holds)), -1.2, 1.5))
        margin = margin if too_small < margin < too_large else (too_small + too_large) / 2
    return with_margin(min(held, default=max(margin, normal)))
