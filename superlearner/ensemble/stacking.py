"""The super learner: cross-validate every candidate, fit the meta-learner, refit the candidates that it uses."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from superlearner.candidates import Choice, expected_seconds, one_thread, unavailable
from superlearner.ensemble.blending import Blended, blended
from superlearner.ensemble.cache import FitCache
from superlearner.ensemble.ensemble import Ensemble
from superlearner.ensemble.entry import Entry
from superlearner.ensemble.fits import ALL_ROWS, Fit, Problem, typical_values
from superlearner.ensemble.meta import Blend, Meta
from superlearner.ensemble.stopping import FIRST_FOLDS, hopeless
from superlearner.ensemble.workers import Workers
from superlearner.errors import InputError
from superlearner.notes import Note, Topic

WORKER_START_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Plan:
    problem: Problem
    choices: Sequence[Choice]
    meta: Meta
    finish_all: bool
    shown: bool = True  # False for the extra stacks behind a test share or nested cross-validation
    scout: Choice | None = None  # a choice that is tried on one fold first, after which the plan may be dropped
    spared: Sequence[Choice] = ()  # choices that are not worth their time here


@dataclass(frozen=True, eq=False)
class Stack:
    """What came of one plan."""

    ensemble: Ensemble
    entries: list[Entry]
    held_out: np.ndarray
    probes: np.ndarray  # folds x PROBES: what each fold's candidates predict, blended, at the same settings
    shares: dict[str, dict[str, float]]  # by candidate: its "weight", or else its "importance"
    loss_between: float


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    fitted: int  # of those done, the ones that were not in the cache
    share: float
    seconds_left: float | None
    board: list[dict[str, Any]]


class Stacking:
    """One training: any number of plans on one feature matrix, sharing workers, cache and progress."""

    def __init__(
        self,
        features: np.ndarray,
        plans: Sequence[Plan],
        seed: int,
        *,
        n_jobs: int,
        dask: str | None,
        cache: bool | Path,
        progress: Callable[[Progress], object] | None,
    ) -> None:
        self.features, self.plans, self.seed, self.report = features, plans, seed, progress
        self.workers = Workers(features, [plan.problem for plan in plans], seed, n_jobs, dask)
        self.cache = FitCache(features, seed, cache if isinstance(cache, Path) else None) if cache else None
        self.entries = {plan: [self._enter(plan, choice) for choice in plan.choices] for plan in plans}
        self._done = self._fitted = 0
        self._expected_spent = 0.0
        self._started = time.perf_counter()

    @property
    def notes(self) -> list[Note]:
        texts = self.workers.notes | (self.cache.notes if self.cache else set())
        return [Note(text, Topic.MACHINE) for text in sorted(texts)]

    def run(self, dropped: Callable[[dict[Plan, Entry]], Iterable[Plan]] = lambda scouts: ()) -> dict[Plan, Stack]:
        """`dropped` is shown the scouts, and gives the plans that are not worth going on with."""
        with self.workers, one_thread():
            scouts = {plan: each for plan in self.plans for each in self.entries[plan] if each.choice == plan.scout}
            self._fit((entry, 0) for entry in scouts.values() if entry.active)
            for plan in dropped(scouts):
                del self.entries[plan]
            self.plans = list(self.entries)
            self._fit((entry, k) for entry in self._active() for k in range(FIRST_FOLDS))
            leaders = [leader for plan in self.plans for leader in self._screen(plan)]
            later = [(entry, k) for entry in self._active() for k in range(FIRST_FOLDS, entry.problem.folds)]
            # A leader is all but sure to be refitted, and starting now keeps every core busy.
            self._fit(later + [(leader, ALL_ROWS) for leader in leaders if self.workers.several])
            stacks: dict[Plan, Stack] = {}
            while unfinished := [plan for plan in self.plans if plan not in stacks]:  # again if a refit fails
                blends = {plan: self._blend(plan) for plan in unfinished}
                used = [entry for each in blends.values() for entry in each.used]
                self._fit((entry, ALL_ROWS) for entry in used if entry.predictor is None)
                for plan, each in blends.items():
                    if all(entry.active for entry in each.entries):
                        stacks[plan] = self._finish(plan, each)
        return stacks

    def refit(self, blends: Sequence[Blend]) -> list[Ensemble]:
        """Where each plan's blend is already known, so that only the fits to all rows are needed."""
        with self.workers:
            self._fit((entry, ALL_ROWS) for entry in self._active())
        if failed := [entry for entries in self.entries.values() for entry in entries if not entry.active]:
            raise InputError(f"{failed[0].choice.label} could not be fitted again. {failed[0].failure}")
        pairs = zip(self.plans, blends, strict=True)
        return [self._ensemble(plan.problem, self.entries[plan], blend) for plan, blend in pairs]

    def _enter(self, plan: Plan, choice: Choice) -> Entry:
        shape = plan.problem.shape(self.features.shape[1])
        seconds, failure = expected_seconds(choice, shape), unavailable(choice, shape)
        return Entry(plan.problem, choice, seconds, failure, stopped=choice in plan.spared)

    def _active(self) -> list[Entry]:
        return [entry for entries in self.entries.values() for entry in entries if entry.active]

    def _fit(self, wanted: Iterable[tuple[Entry, int]]) -> None:
        waiting: dict[Fit, Entry] = {}
        for entry, fold in wanted:
            fit = Fit(entry.problem, entry.choice, fold)
            if fold in entry.held_out:
                continue
            if result := self.cache and self.cache.get(fit):
                entry.record(fold, result)
                self._done += 1
            else:
                waiting[fit] = entry
        if waiting or self._done:
            self._tell()
        # The longest go first, so that the workers finish together. Two quick ones lead, to show a score at once.
        queue = sorted(waiting, key=lambda fit: (-_cost(waiting[fit], fit.fold), -fit.fold))
        cheapest = {fit.choice.key: fit for fit in reversed(queue) if fit.fold == 0}
        quick = [] if self._fitted else list(cheapest.values())[:2]
        queue = quick + [fit for fit in queue if fit not in quick]
        for fit, result in self.workers.run(queue, here=self._expected_left() < WORKER_START_SECONDS):
            if self.cache:
                self.cache.put(fit, result)
            waiting[fit].record(fit.fold, result)
            self._done, self._fitted = self._done + 1, self._fitted + 1
            self._expected_spent += waiting[fit].expected_seconds
            self._tell()

    def _screen(self, plan: Plan) -> list[Entry]:
        """Stop the hopeless candidates, and return the leader if there is one."""
        entries = {entry.choice.name: entry for entry in self.entries[plan] if entry.active}
        losses = {name: entry.loss_so_far(plan.problem.loss) for name, entry in entries.items()}
        if plan.problem.folds > FIRST_FOLDS and not plan.finish_all:
            for name in hopeless(losses, {name: entry.expected_seconds for name, entry in entries.items()}):
                entries[name].stopped = True
        return [entries[name] for name in sorted(losses, key=losses.__getitem__)[:1]]

    def _blend(self, plan: Plan) -> Blended:
        problem = plan.problem
        entries = [entry for entry in self.entries[plan] if entry.active]
        if not entries:
            reasons = " ".join(f"{each.choice.label}: {each.summary()['note']}" for each in self.entries[plan])
            raise InputError(f"No candidate could be trained for '{problem.name}'. Choose others. {reasons}")
        return blended(problem, entries, plan.meta, self.seed)

    def _finish(self, plan: Plan, found: Blended) -> Stack:
        problem, entries, used, validated = plan.problem, found.entries, found.used, found.validated
        blend, held_out = validated.blend, found.held_out.copy()
        for fold, limits in enumerate(problem.fold_limits):
            held_out[problem.fold == fold] = np.clip(held_out[problem.fold == fold], *limits)
        probes = [blend.predict(np.column_stack([each.probes[k] for each in entries])) for k in range(problem.folds)]
        measure, values = ("importance", validated.importance) if blend.model else ("weight", blend.weights)
        share_of = dict(zip(entries, np.asarray(values).tolist(), strict=True))
        shares = {entry.choice.name: {measure: share_of.get(entry, 0.0)} for entry in self.entries[plan]}
        if blend.weights is not None:
            blend = replace(blend, weights=np.array([share_of[entry] for entry in used]))
        ensemble = self._ensemble(problem, used, blend)
        return Stack(ensemble, self.entries[plan], held_out, np.array(probes), shares, found.loss_between)

    def _ensemble(self, problem: Problem, entries: list[Entry], blend: Blend) -> Ensemble:
        members = {entry.choice.name: entry.predictor for entry in entries if entry.predictor}
        return Ensemble(members, blend, problem.limits, typical_values(self.features[problem.distinct_ids]))

    def _expected_left(self) -> float:
        return sum(_fits_left(entry) * entry.expected_seconds for entry in self._active())

    def _tell(self) -> None:
        if self.report is None:
            return
        left, spent = self._expected_left(), self._expected_spent
        share = spent / (spent + left) if left else 1.0
        seconds_left = (time.perf_counter() - self._started) * left / spent if share > 0.05 and spent else None
        firsts = {plan.problem.name: plan for plan in reversed(self.plans) if plan.shown}  # of each output's targets
        shown = [entry for plan in reversed(firsts.values()) for entry in self.entries[plan]]
        board = [entry.summary() | {"r2": entry.running_r2, "of": entry.problem.folds} for entry in shown]
        total = self._done + sum(map(_fits_left, self._active()))
        self.report(Progress(self._done, total, self._fitted, share, seconds_left, board))


def _fits_left(entry: Entry) -> int:
    return entry.problem.folds - len(entry.held_out) + (entry.predictor is None)


def _cost(entry: Entry, fold: int) -> float:
    """Measured seconds a fold where there are any, and more for the fit that has all rows."""
    seconds = entry.seconds / len(entry.held_out) if entry.held_out else entry.expected_seconds
    return seconds * (1.5 if fold == ALL_ROWS else 1.0)
