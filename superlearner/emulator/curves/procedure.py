"""The whole of a curve's training. Each representation's scores are more problems for the same engine.

A fold learns its own representations from its own training runs. All are first tried with one candidate on one fold,
and only those that come near the best go on.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from superlearner.candidates import SQUARED_ERROR, Choice, Preset, Shape, expected_seconds, one_thread
from superlearner.emulator import scoring
from superlearner.emulator.curves.bands import fit_bands
from superlearner.emulator.curves.ways import Sample, Way, represented, ways_for
from superlearner.emulator.dataset import Dataset
from superlearner.emulator.outputs.curve import Curve, Member
from superlearner.emulator.procedure import trained_output
from superlearner.emulator.rows import OutputRows
from superlearner.emulator.space import Space
from superlearner.emulator.survey import survey
from superlearner.emulator.trained import TrainedOutput
from superlearner.ensemble.ensemble import Ensemble
from superlearner.ensemble.entry import Entry
from superlearner.ensemble.fits import Limits, Problem
from superlearner.ensemble.meta import convex_weights
from superlearner.ensemble.stacking import Plan, Stack
from superlearner.predictors import Components, Representation, evenly_picked

MAIN_SHAPES = 7  # the other components are not scouted, and get no candidate that costs more than the scout
RIVAL, THIRD_RIVAL = 1.7, 1.25  # times the best representation's error
SLIGHT_WEIGHT = 0.03
BLENDED_POINTS = 200
SURVEYED, SLIGHT_CHANGE = 5, 0.01  # scores; and a share of how the curves differ
# How far past the runs a score may be predicted, in ranges. Further out, an exponent or a minor shape would explode.
MARGIN, PLAIN_MARGIN, PLAIN_SHAPES = 0.35, 3.0, 3


@dataclass(frozen=True, eq=False)
class Entrant:
    """One way of representing the curves, as each fold has learned it, and last as all the runs have."""

    label: str
    learned: list[Representation]
    plans: list[Plan]


@dataclass(frozen=True, eq=False)
class CurveProcedure:
    rows: OutputRows
    fold: np.ndarray
    kinds: list[Curve]  # as each fold has learned it, and last as all the runs have
    entrants: list[Entrant]
    tried: dict[str, float]  # is filled in by `dropped`

    @classmethod
    def of(cls, data: Dataset, rows: OutputRows, library: Preset, shown: bool = True) -> CurveProcedure:
        kind, fold = rows.kind, rows.folds(library.folds, data.recipe.seed)
        assert isinstance(kind, Curve)
        learning = [fold != k for k in range(fold.max() + 2)]
        sample, shape = Sample.of(kind.along, rows.observed), data.shape(rows)
        scout = _scout(library.choices, shape)
        costlier = [each for each in library.choices if expected_seconds(each, shape) > expected_seconds(scout, shape)]
        entrants = []
        for way in ways_for(sample.curves):
            with one_thread():
                learned, taught = _learned(way, sample, learning)
            plans = []
            for position, scores in enumerate(taught):
                is_plain = way.find is None and way.scale == "plain" and position < PLAIN_SHAPES
                problem = _problem(rows, fold, scores, PLAIN_MARGIN if is_plain else MARGIN)
                plan = Plan(problem, library.choices, library.meta, library.finish_all, shown, scout)
                is_minor = MAIN_SHAPES <= position < len(learned[0].shape) and not library.finish_all
                plans.append(replace(plan, scout=None, spared=costlier) if is_minor else plan)
            entrants.append(Entrant(way.label, learned, plans))
        return cls(rows, fold, [kind.learned_from(rows.observed[each]) for each in learning], entrants, {})

    @property
    def plans(self) -> list[Plan]:
        return [plan for each in self.entrants for plan in each.plans]

    def dropped(self, scouts: dict[Plan, Entry]) -> list[Plan]:
        """The plans of the representations that rebuilt the first fold's runs clearly worse than the best did."""
        first, errors = self.rows.subset(self.fold == 0), {}
        for each in self.entrants:
            scores = np.zeros((len(first.rows), len(each.plans)))
            for position, plan in enumerate(each.plans):
                if plan in scouts:
                    scores[:, position] = scouts[plan].held_out.get(0, 0)
            rebuilt = self.kinds[0].rebuilt(each.learned[0], scores)
            found = first.kind.scores(first.observed, rebuilt, first.score_weight)
            errors[each], self.tried[each.label] = found["rmse"], found["r2"]
        if self.plans[0].finish_all:
            return []
        best, *others = sorted(errors, key=errors.__getitem__)
        rivals = zip(others, (RIVAL, THIRD_RIVAL), strict=False)
        kept = [best, *(each for each, reach in rivals if errors[each] < reach * errors[best])]
        return [plan for each in self.entrants if each not in kept for plan in each.plans]

    def result(self, data: Dataset, stack_of: dict[Plan, Stack]) -> tuple[TrainedOutput, list[scoring.Row]]:
        rows = self.rows
        stacks = {each: [stack_of[plan] for plan in each.plans] for each in self.entrants if each.plans[0] in stack_of}
        alone = {each: self._held_out(each, [stack.held_out for stack in stacks[each]]) for each in stacks}
        tried = dict(self.tried)
        for each, curves in alone.items():
            tried[each.label] = rows.kind.scores(rows.observed, curves, rows.score_weight)["r2"]
        tried = {label: r2 for label, r2 in tried.items() if np.isfinite(r2)}
        weights, held_out = self._blend(alone)
        members = tuple(Member(each.label, weight, each.learned[-1]) for each, weight in weights.items())
        kind = replace(self.kinds[-1], members=members, tried=tried)
        used = [stack for each in weights for stack in stacks[each]]
        probes = np.array([self._probes(k, weights, stacks) for k in range(self.fold.max() + 1)])
        trained = trained_output(data, replace(rows, kind=kind), self.plans[0], used, held_out, probes)

        def by_candidate(predictions: list[np.ndarray]) -> np.ndarray:
            pairs = zip(predictions, used, strict=True)
            parts = (np.where(np.isnan(own), stack.held_out, own) for own, stack in pairs)
            curves = [self._held_out(each, [next(parts) for _ in each.plans]) for each in weights]
            return np.tensordot(list(weights.values()), curves, 1)

        def error_between() -> float:
            sizes = (self._error_between(data, each, stacks[each], changes[each]) ** 0.5 for each in weights)
            return float(np.dot(list(weights.values()), list(sizes)) ** 2)

        changes = {each: self._changes(each) for each in weights}
        says = np.concatenate([weight * changes[each] / changes[each].sum() for each, weight in weights.items()])
        scores = scoring.cross_validated(rows, held_out, self.plans[0], used, by_candidate, says)
        bands, added = fit_bands(trained, self.fold.max() + 1, data.recipe.seed, rows.say is not None, error_between)
        spread = np.var(kind.compared(rows.observed, held_out)[0])
        scores = [scoring.raised(row, added, spread) for row in scores]
        return replace(trained, r2=scores[0]["r2"], bands=bands), scores

    def _held_out(self, entrant: Entrant, predictions: list[np.ndarray]) -> np.ndarray:
        scores, curves = np.column_stack(predictions), np.empty(self.rows.observed.shape)
        for k in range(self.fold.max() + 1):
            curves[self.fold == k] = self.kinds[k].rebuilt(entrant.learned[k], scores[self.fold == k])
        return curves

    def _blend(self, alone: dict[Entrant, np.ndarray]) -> tuple[dict[Entrant, float], np.ndarray]:
        """Weights for the rebuilt curves, and each run as weights that did not see its fold would blend it."""
        observed, weight = self.rows.observed, self.rows.score_weight
        points = observed.shape[1]
        counted = np.isfinite(observed) & np.isin(range(points), evenly_picked(points, BLENDED_POINTS))
        runs = np.nonzero(counted)[0]
        predictions, y = np.column_stack([each[counted] for each in alone.values()]), observed[counted]

        def weights_from(chosen: np.ndarray) -> np.ndarray:
            own_weight = None if weight is None else weight[runs[chosen]]
            found = convex_weights(predictions[chosen], y[chosen], own_weight, SQUARED_ERROR)
            found[found < SLIGHT_WEIGHT] = 0  # each representation slows every prediction
            return found / found.sum()

        held_out = np.empty(observed.shape)
        for k in range(self.fold.max() + 1):
            curves = [each[self.fold == k] for each in alone.values()]
            held_out[self.fold == k] = np.tensordot(weights_from(self.fold[runs] != k), curves, 1)
        weights = zip(alone, weights_from(np.ones(len(y), dtype=bool)).tolist(), strict=True)
        return {each: share for each, share in weights if share}, held_out

    def _probes(self, fold: int, weights: dict[Entrant, float], stacks: dict[Entrant, list[Stack]]) -> np.ndarray:
        kind = self.kinds[fold].thinned(BLENDED_POINTS)
        scores = {each: np.column_stack([stack.probes[fold] for stack in stacks[each]]) for each in weights}
        return np.sum([weights[each] * kind.rebuilt(each.learned[fold], scores[each]) for each in weights], axis=0)

    def _error_between(self, data: Dataset, entrant: Entrant, stacks: list[Stack], changes: np.ndarray) -> float:
        """The mean squared error that lying between levels adds to the curves, by way of its leading scores."""
        total, leading = 0.0, np.argsort(-changes)[:SURVEYED]
        leading = leading[changes[leading] > SLIGHT_CHANGE * changes.sum()]
        for position in leading:
            scores, ensemble = np.asarray(entrant.plans[position].problem.taught)[-1], stacks[position].ensemble
            if found := survey(data.space, data.settings, self.rows.setting_ids, scores, data.recipe.seed):
                error = found.error_between(partial(_predicted, ensemble, data.space))
                total += error / scores.var() * changes[position] / 2
        return total * changes.sum() / changes[leading].sum()

    def _changes(self, entrant: Entrant) -> np.ndarray:
        """For each score, the mean squared change in the rebuilt curves when it is swapped for another run's."""
        kind, whole = self.kinds[-1].thinned(BLENDED_POINTS), entrant.learned[-1]
        runs = np.argsort(self.rows.setting_ids, kind="stable")
        runs = np.random.default_rng(0).permutation(runs)[:50]  # neighbours in a table are often alike
        scores = np.column_stack([np.asarray(plan.problem.taught)[-1, runs] for plan in entrant.plans])
        swaps = (np.where(each, np.roll(scores, 1, axis=0), scores) for each in np.eye(len(whole), dtype=bool))
        base = kind.rebuilt(whole, scores)
        return np.array([np.mean((kind.rebuilt(whole, each) - base) ** 2) for each in swaps]) + 1e-300


def _predicted(ensemble: Ensemble, space: Space, coded: np.ndarray) -> np.ndarray:
    return ensemble.predict(space.features(coded))


def _scout(choices: tuple[Choice, ...], shape: Shape) -> Choice:
    """A Gaussian process if one is ticked, and otherwise whichever can bend most, as its cost suggests."""
    processes = [each for each in choices if each.key.startswith("gp")]
    if light := [each for each in processes if each.key == "gp_light"]:
        return light[0]
    pick = min if processes else max
    return pick(processes or choices, key=lambda each: expected_seconds(each, shape))


def _learned(way: Way, sample: Sample, learning: list[np.ndarray]) -> tuple[list[Representation], np.ndarray]:
    """A representation from each set of runs, and the scores as targets x sets x runs.

    The meta-learner weighs a target over all the folds, so they are made to agree in number and in sign.
    """
    found = [represented(way, sample, each) for each in learning]
    shapes = max(len(each.shape) for each, _ in found)
    timings = max(len(each) - len(each.shape) for each, _ in found)
    learned: list[Representation] = []
    taught: list[np.ndarray] = []
    for each, scores in reversed(found):
        shape, timing = np.hsplit(scores, [len(each.shape)])
        shape = np.pad(shape, ((0, 0), (0, shapes - shape.shape[1])))
        timing = np.pad(timing, ((0, 0), (0, timings - timing.shape[1])))
        signs = np.where((shape * taught[0][:, :shapes]).sum(axis=0) < 0, -1, 1) if taught else np.ones(shapes)
        if alignment := each.alignment:
            alignment = replace(alignment, timing=_padded(alignment.timing, np.ones(timings - 1)))
        learned.append(replace(each, shape=_padded(each.shape, signs), alignment=alignment))
        taught.append(np.hstack([shape * signs, timing]))
    return learned[::-1], np.transpose(taught[::-1], (2, 0, 1))


def _padded(components: Components, signs: np.ndarray) -> Components:
    basis = np.pad(components.basis, ((0, len(signs) - len(components)), (0, 0)))
    return replace(components, basis=basis * signs[:, None])


def _problem(rows: OutputRows, fold: np.ndarray, taught: np.ndarray, margin: float) -> Problem:
    def limits(k: int) -> Limits:
        scores = taught[k, fold != k]
        room = margin * np.ptp(scores) + 1e-9 * np.abs(scores).max() + 1e-300
        return float(scores.min() - room), float(scores.max() + room)

    *fold_limits, whole = map(limits, range(len(taught)))
    y = taught[fold, np.arange(len(fold))]
    given = rows.kind.name, rows.setting_ids, y, rows.weight, fold, SQUARED_ERROR, whole, tuple(fold_limits)
    return Problem(*given, rows.score_weight, taught=np.ascontiguousarray(taught))
