"""Constrained minimisation over mixed inputs, on batches of settings.

A Sobol sample surveys the space, differential evolution searches it, and then scans along each input and SLSQP
sharpen the best. Every setting tried is kept, and answers are chosen from them all.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import differential_evolution, minimize
lazy from scipy.spatial.distance import cdist

from superlearner.emulator import Space
from superlearner.explore.progress import OnProgress, quietly
from superlearner.explore.sampling import even_units

# From coded settings to the last three fields of _Tried.
Measure = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]

SURVEY = 4096
POPULATION = 64
SEARCHED = 8  # further answers are picked from the settings already tried
DISTINCT = 0.2  # the least distance between two answers, in shares of the ranges
STEP = 1e-4  # for slopes: wide enough to see past single-precision predictions
SCAN = np.outer([-1, 1], 0.5 ** np.arange(8)).ravel()
DOUBTFUL, BROKEN = 10.0, 20.0  # ranks that no cost can reach


class _Tried(NamedTuple):
    unit: np.ndarray  # the settings, in the unit cube
    costs: np.ndarray  # a column for each aim
    slack: np.ndarray  # a column for each requirement; negative where it is broken
    doubtful: np.ndarray


@dataclass(frozen=True)
class _Task:
    aim: int = 0
    cap: float | None = None  # on the cost of the other aim
    clearance: Callable[[np.ndarray], np.ndarray] | None = None  # from earlier answers; negative when too near

    def slack(self, tried: _Tried) -> np.ndarray:
        if self.cap is not None:
            return np.column_stack([tried.slack, self.cap - tried.costs[:, 1 - self.aim]])
        return tried.slack if self.clearance is None else np.column_stack([tried.slack, self.clearance(tried.unit)])

    def rank(self, tried: _Tried) -> np.ndarray:
        """Lower is better. Ties go to the better second aim, then to the most room within the requirements."""
        shortfall = np.maximum(-self.slack(tried), 0).sum(axis=1)
        room = tried.slack.min(axis=1) if tried.slack.size else 0
        cost = np.arctan(tried.costs[:, self.aim] + 1e-6 * tried.costs.sum(axis=1) - 1e-8 * np.arctan(room))
        return np.where(shortfall > 0, BROKEN + shortfall, cost + DOUBTFUL * tried.doubtful)


class Optimiser:
    """Works in the unit cube, which `Space.from_unit` maps to allowed settings only."""

    def __init__(self, measure: Measure, space: Space, starts: np.ndarray, seed: int) -> None:
        self.measure, self.space, self.rng = measure, space, np.random.default_rng(seed)
        self.free = np.flatnonzero([not each.fixed for each in space])
        self.smooth = np.flatnonzero([each.kind == "number" and not each.fixed for each in space])
        self.tried: list[_Tried] = []
        self._try(np.vstack([even_units(SURVEY, len(space), seed), starts]))

    def best_few(self, count: int, positions: Callable[[np.ndarray], np.ndarray], progress: OnProgress) -> np.ndarray:
        """Up to `count` coded settings, best first, whose `positions` are well apart."""

        def place(unit: np.ndarray) -> np.ndarray:
            return positions(self.space.from_unit(unit))

        def clearance(answers: np.ndarray, unit: np.ndarray) -> np.ndarray:
            return cdist(place(unit), answers).min(axis=1) - 1.01 * DISTINCT

        self._search(_Task(), 80, lambda share: progress(0.5 * share))
        for found in range(1, min(count, SEARCHED)):
            self._search(_Task(clearance=partial(clearance, place(self._distinct(found, place)))), 15)
            progress(0.5 + 0.5 * (found + 1) / min(count, SEARCHED))
        return self.space.from_unit(self._distinct(count, place))

    def front(self, stepped: int, count: int, progress: OnProgress) -> np.ndarray:
        """Up to `count` coded settings that no other beats on both aims, found by capping aim `stepped` in steps."""
        ends = [_Task(stepped), _Task(1 - stepped)]
        for done, task in enumerate(ends, 1):
            self._search(task, 40)
            progress(0.15 * done)
        tried = self._everything()
        low, high = (tried.costs[task.rank(tried).argmin(), stepped] for task in ends)
        tasks = [_Task(1 - stepped, cap) for cap in np.unique(np.linspace(low, high, count))]
        for done, task in enumerate(tasks, 1):
            self._search(task, 8)
            progress(0.3 + 0.7 * done / len(tasks))

        tried = self._everything()
        costs, best = tried.costs, np.array([task.rank(tried).argmin() for task in tasks])
        best = best[np.lexsort([costs[best, 1 - stepped], costs[best, stepped]])]
        other = costs[best, 1 - stepped]
        gains = np.append(True, other[1:] < np.minimum.accumulate(other)[:-1])
        return self.space.from_unit(tried.unit[best[gains]])

    def _try(self, unit: np.ndarray) -> _Tried:
        unit = unit.clip(0, 1)
        self.tried.append(_Tried(unit, *self.measure(self.space.from_unit(unit))))
        return self.tried[-1]

    def _everything(self) -> _Tried:
        self.tried = [_Tried(*map(np.concatenate, zip(*self.tried, strict=True)))]
        return self.tried[0]

    def _leaders(self, task: _Task, count: int) -> np.ndarray:
        tried = self._everything()
        return tried.unit[np.argsort(task.rank(tried), kind="stable")[:count]]

    def _distinct(self, count: int, place: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        tried = self._everything()
        rank, where = _Task().rank(tried), place(tried.unit)
        chosen: list[int] = []
        while len(chosen) < count and np.isfinite(rank).any():
            chosen.append(int(rank.argmin()))
            rank[np.linalg.norm(where - where[chosen[-1]], axis=1) < DISTINCT] = np.inf
        return tried.unit[chosen]

    def _search(self, task: _Task, generations: int, progress: OnProgress = quietly) -> None:
        if len(self.free):
            self._evolve(task, generations, progress)
            point = self._scan(task, self._leaders(task, 1)[0], rounds=2 + generations // 15)
            if len(self.smooth):
                self._descend(task, point)

    def _evolve(self, task: _Task, generations: int, progress: OnProgress) -> None:
        def report(intermediate_result: dict) -> None:
            progress(intermediate_result["nit"] / generations)

        # Earlier searches crowd round their own answers, so half the population comes from further down the list.
        leaders = self._leaders(task, SURVEY // 2)
        half = POPULATION // 2
        differential_evolution(
            # The margin makes the very ends of a range, where many optima lie, easy to land on.
            lambda unit: task.rank(self._try(unit.T)),
            [(-0.1, 1.1)] * len(self.space),
            init=np.vstack([leaders[:half], self.rng.choice(leaders[half:], half, replace=False)]),
            strategy="randtobest1bin",
            maxiter=generations,
            tol=0,
            polish=False,
            vectorized=True,
            updating="deferred",
            rng=self.rng,
            callback=report,
        )

    def _scan(self, task: _Task, point: np.ndarray, rounds: int) -> np.ndarray:
        """Move each input alone by steps of every size, then make the best moves together. This needs no slopes."""
        moves = np.eye(len(point))[self.free, None, :] * SCAN[:, None]
        for _ in range(rounds):
            ranks = task.rank(self._try(np.vstack([point, point + moves.reshape(-1, len(point))])))
            now, moved = ranks[0], ranks[1:].reshape(len(self.free), len(SCAN))
            helpful = [row for row in np.argsort(moved.min(axis=1)) if moved[row].min() < now]
            if not helpful:
                break
            together = (point + np.cumsum(moves[helpful, moved[helpful].argmin(axis=1)], axis=0)).clip(0, 1)
            point = together[task.rank(self._try(together)).argmin()]
        return point

    def _descend(self, task: _Task, point: np.ndarray) -> None:
        """Follow the continuous inputs' slopes, which is the only way to slide along a limit."""
        known: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}

        def at(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """The cost and then the slacks, and their slopes, from one batch."""
            if values.tobytes() not in known:
                steps = np.where(values > 0.5, -STEP, STEP)
                batch = np.tile(point, (len(values) + 1, 1))
                batch[:, self.smooth] = np.vstack([values, values + np.diag(steps)])
                tried = self._try(batch)
                both = np.column_stack([tried.costs[:, task.aim], task.slack(tried) - 1e-9])
                known[values.tobytes()] = both[0], np.ascontiguousarray((both[1:] - both[0]).T / steps)
            return known[values.tobytes()]

        def stop_when_stuck(intermediate_result: dict) -> None:
            if len(known) > 40:
                raise StopIteration

        start = point[self.smooth]
        kept = {"type": "ineq", "fun": lambda values: at(values)[0][1:], "jac": lambda values: at(values)[1][1:]}
        minimize(
            lambda values: (at(values)[0][0], at(values)[1][0]),
            start,
            jac=True,
            method="SLSQP",
            bounds=[(0, 1)] * len(start),
            constraints=[kept] if len(at(start)[0]) > 1 else [],
            callback=stop_when_stuck,
            options={"ftol": 1e-8},
        )
