"""A goal as numbers for the optimiser, and the search that follows them."""

from functools import partial
from typing import Any

import numpy as np

from superlearner.emulator import IDLE_SHARE, Emulator, Space, emphasis_of, is_risky_choice, place
from superlearner.explore.progress import OnProgress
from superlearner.explore.risk.limits import closed_ends
from superlearner.explore.search.goal import Aim, Goal
from superlearner.explore.search.narrowing import narrowed
from superlearner.explore.search.optimiser import Optimiser
from superlearner.explore.search.variation import Variation

STARTING_RUNS = 1000
SAFETY = 1e-6  # of an output's range, so that rounding cannot push a setting over its limit


class Objective:
    """The goal as numbers on one scale: a cost for each aim, and the room left by each end of each limit."""

    def __init__(
        self, emulator: Emulator, goal: Goal, space: Space, variation: Variation | None = None, margin: float = 0.0
    ) -> None:
        """The `margin` from each limit is in standard deviations of the runs that are aimed at a setting."""
        self.emulator, self.goal, self.space, self.variation, self.margin = emulator, goal, space, variation, margin
        self.ends = {name: closed_ends(emulator, name, bounds) for name, bounds in goal.require.items()}
        self.outputs = {name: emulator.number(name) for name in goal.names if name in emulator.numbers}
        self.spans = {each.name: (each.low, each.high) for each in space}
        self.spans |= {name: (each.observed.min(), each.observed.max()) for name, each in self.outputs.items()}
        importance = sum((each.importance for each in self.outputs.values()), np.zeros(len(space)))
        importance += np.isin(space.names, [aim.name for aim in goal.aims])
        self.importance = importance * [not each.fixed for each in space]

    def measure(self, coded: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        values = dict(zip(self.space.names, coded.T, strict=True))
        sds: dict[str, Any] = {}
        for name, each in self.outputs.items():
            moments = self.variation.moments(each, coded) if self.variation else (each.predict(coded), 0)
            values[name], sds[name] = moments
        costs = [self._cost(aim, values[aim.name]) for aim in self.goal.aims]
        room = []
        for name, ends in self.ends.items():
            lower = upper = values[name]
            if self.goal.cautious:
                lower, upper = self.outputs[name].interval(coded, self.goal.level, "mean", values[name])
            for side, end in ends:
                nearer = lower if side > 0 else upper
                room.append((side * (nearer - end) - self.margin * sds[name]) / self._width(name))
        slack = np.reshape(room, (len(room), len(coded))).T
        doubtful = is_risky_choice(self.emulator, coded)
        if self.goal.near_runs:
            doubtful |= self.emulator.neighbourhood.is_far(coded)
        # No room at all is a prediction held at the output's natural limit, which rounding cannot move.
        return np.column_stack(costs or [np.zeros(len(coded))]), slack - SAFETY * (slack != 0), doubtful

    def _width(self, name: str) -> float:
        return float(self.spans[name][1] - self.spans[name][0]) or 1.0

    def _cost(self, aim: Aim, values: np.ndarray) -> np.ndarray:
        low, width = self.spans[aim.name][0], self._width(aim.name)
        target = float(np.clip((aim.target - low) / width, -100, 100))
        return Aim(aim.name, aim.direction, target).cost((values - low) / width)


def searched(objective: Objective, count: int, seed: int, progress: OnProgress) -> np.ndarray:
    emulator, goal, space = objective.emulator, objective.goal, objective.space
    narrow = narrowed(objective.measure, space, objective.importance, seed)
    starts = narrow.space.to_unit(emulator.shown_runs[:STARTING_RUNS, narrow.columns])
    optimiser = Optimiser(lambda coded: objective.measure(narrow.widened(coded)), narrow.space, starts, seed)

    if len(goal.aims) == 2 and (count > 1 or not goal.is_robust):
        # Stepping through an input lands on its round values, and the other aim is then a smooth thing to improve.
        stepped = int(goal.aims[1].name in emulator.inputs and goal.aims[0].name not in emulator.inputs)
        coded = optimiser.front(stepped, count, progress)
    else:
        # Two settings that differ only in inputs that do nothing count as the same.
        emphasis = emphasis_of(objective.importance[narrow.columns], IDLE_SHARE / 10)
        coded = optimiser.best_few(count, partial(place, narrow.space, emphasis=emphasis), progress)
    return narrow.widened(coded)
