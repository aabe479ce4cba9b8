"""From the candidates' standings to a blend of those that are worth their time."""

from dataclasses import dataclass

import numpy as np

from superlearner.ensemble.entry import Entry
from superlearner.ensemble.fits import Problem
from superlearner.ensemble.meta import Meta, ValidatedBlend, validated_blend
from superlearner.ensemble.stopping import CHEAP_SECONDS

SLIGHT_WEIGHT, SLIGHT_LOSS = 0.1, 0.02


@dataclass(frozen=True, eq=False)
class Blended:
    entries: list[Entry]  # in the order of the blend's columns
    validated: ValidatedBlend
    held_out: np.ndarray  # for the problem's rows
    loss_between: float  # the mean squared error that the blend's straying between levels adds
    loss: float

    @property
    def used(self) -> list[Entry]:
        weights = self.validated.blend.weights
        if weights is None or not weights.any():
            return self.entries
        return [entry for entry, weight in zip(self.entries, weights, strict=True) if weight != 0]


def blended(problem: Problem, entries: list[Entry], meta: Meta, seed: int) -> Blended:
    """The default blend leaves out costly candidates that add next to nothing, since each slows every prediction."""
    whole = _blended(problem, entries, meta, seed)
    if meta != "convex":
        return whole
    weights = np.asarray(whole.validated.blend.weights)
    slight = [k for k in np.argsort(-weights) if weights[k] < SLIGHT_WEIGHT and _is_costly(entries[k])]
    for first in range(np.count_nonzero(weights[slight])):  # all of them, or else only the slightest
        kept = [entry for k, entry in enumerate(entries) if k not in slight[first:]]
        if kept and (lean := _blended(problem, kept, meta, seed)).loss <= (1 + SLIGHT_LOSS) * whole.loss:
            return lean
    return whole


def _is_costly(entry: Entry) -> bool:
    return entry.expected_seconds >= CHEAP_SECONDS


def _blended(problem: Problem, entries: list[Entry], meta: Meta, seed: int) -> Blended:
    count = len(problem.y)
    predictions, y = np.column_stack([entry.predictions() for entry in entries]), problem.y
    weight, fold = problem.score_weight, problem.fold
    if between := problem.between:
        # Each fold's probes join its rows, as if the guide's value had been observed there.
        folds, expected = range(problem.folds), between.expected[1]
        strayed = np.column_stack([np.concatenate([expected + entry.strays[k] for k in folds]) for entry in entries])
        predictions = np.vstack([predictions, np.clip(strayed, *problem.limits)])
        weight = np.ones(count) if weight is None else weight
        weight = np.r_[weight, np.tile(between.shares, len(folds)) * weight.sum() / len(folds)]
        y, fold = np.r_[y, np.tile(expected, len(folds))], np.r_[fold, np.repeat(folds, len(expected))]
    validated = validated_blend(meta, predictions, y, weight, fold, problem.loss, seed)
    strays = (validated.held_out - y)[count:].reshape(problem.folds, -1)
    loss_between = float(np.mean(strays**2 @ between.shares)) if between else 0.0
    loss = problem.loss(y, validated.blend.predict(predictions), weight)
    return Blended(entries, validated, validated.held_out[:count], loss_between, loss)
