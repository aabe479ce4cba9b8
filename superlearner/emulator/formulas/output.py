"""A formula as an output. Its prediction is its mean over new runs, so that of `peak > 300` is a chance."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri
lazy from scipy.stats import qmc

from superlearner.emulator.chance.following import Follower, followers_among
from superlearner.emulator.chance.joint import mixing_of, sampler_of
from superlearner.emulator.chance.runs import NewRuns, layers_of
from superlearner.emulator.chance.samplers import NumberSampler, Sampler, YesNoSampler
from superlearner.emulator.formulas.parsing import QUANTILE, Term
from superlearner.emulator.outputs.labels import Labels
from superlearner.emulator.trained import TrainedOutput
from superlearner.errors import InputError
from superlearner.predictors import blocks, plain_sweep
from superlearner.wording import quoted

DRAWS = 256


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula(TrainedOutput):
    term: Term
    used: tuple[TrainedOutput, ...]

    @property
    def sources(self) -> list[TrainedOutput]:
        return list(self.used)

    @cached_property
    def followers(self) -> list[Follower]:
        return followers_among([each for each in self.used if each.name in self._random])

    @property
    def members(self) -> dict[str, TrainedOutput]:
        return {}

    @property
    def noisy(self) -> bool:
        return bool(self._random)

    @property
    def chance_share(self) -> float:
        return max((each.chance_share for each in self.used if each.name in self._random), default=0.0)

    def predict(self, coded: np.ndarray) -> np.ndarray:
        return self._means(coded, np.zeros((1, len(self._mixing))))[0]

    def has_value(self, coded: np.ndarray) -> np.ndarray:
        return np.isfinite(self._means(coded, np.zeros((1, len(self._mixing))), strict=False)[0])

    def sweep(self, coded: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray:
        return plain_sweep(self.predict, coded, column, grid)

    def values(self, coded: np.ndarray, drawn: dict[str, np.ndarray]) -> np.ndarray:
        return self._evaluated(coded, drawn, {}, {})

    def bounds(self, coded: np.ndarray, predicted: np.ndarray, level: float, of: str) -> tuple[np.ndarray, np.ndarray]:
        if of == "run" and self._random:
            ends = [self._run_bounds(coded[rows], level) for rows in blocks(len(coded), DRAWS, cells=1 << 19)]
            lower, upper = np.hstack(ends)
            return np.minimum(lower, predicted), np.maximum(upper, predicted)
        # Each independent error is tried alone, either way. They add in quadrature.
        alone = ndtri((1 + level) / 2) * np.eye(len(self._mixing))
        changes = self._means(coded, np.vstack([alone, -alone])) - predicted
        lower, upper = (predicted + side * np.linalg.norm((side * changes).clip(0), axis=0) for side in (-1, 1))
        return np.clip(lower, *self.kind.limits), np.clip(upper, *self.kind.limits)

    def mean_reach(self, coded: np.ndarray, level: float) -> np.ndarray:
        return np.ptp(np.stack(self.interval(coded, level, "mean")), axis=0) / 2

    def scaled_sd(self, coded: np.ndarray, of: str | None, predicted: np.ndarray) -> np.ndarray:
        return np.ptp(self.interval(coded, 0.9, of, predicted), axis=0) / (2 * ndtri(0.95))

    @cached_property
    def _random(self) -> list[str]:
        """The outputs whose chance it feels."""
        names = [each.name for each in self.used if each.chance_share or each.kind.loss.stratified]
        return [name for name in names if self.term.degree([name])]

    @cached_property
    def _mixing(self) -> np.ndarray:
        return mixing_of(layers_of(self.used))

    @cached_property
    def _luck(self) -> np.ndarray:
        """Even scores for chance and for error. They are fixed, so that a search can settle."""
        return ndtri(qmc.Sobol(2 * len(self._mixing), rng=0).random(DRAWS)).T.reshape(2, -1, 1, DRAWS)

    def _means(self, coded: np.ndarray, errors: np.ndarray, strict: bool = True) -> np.ndarray:
        """A row of means for each row of scores for the emulator's errors."""
        found = np.empty((len(errors), len(coded)), like=coded)
        for rows in blocks(len(coded), DRAWS if self._random else 8, cells=1 << 20):
            runs = NewRuns([self], coded[rows], self._mixing)
            for position, scores in enumerate(errors):
                found[position, rows] = self._mean(runs, scores)
        if strict and not np.isfinite(found).all():
            raise InputError(
                f"{quoted(self.name)} has no value at some settings, as when it divides by zero. Narrow the ranges."
            )
        return found

    def _mean(self, runs: NewRuns, scores: np.ndarray) -> np.ndarray:
        term, errors = self.term, dict(zip(runs.samplers, runs.mixed(scores), strict=True))
        if term.operation in (">", "<=") and term.parts[1].is_a_number and self._random:
            name, level = self._random[0], term.parts[1].number
            if term.parts[0] == Term(name=name) and isinstance(sampler := runs.samplers[name], NumberSampler):
                above = sampler.chance_above(level, errors[name])  # exactly, and far faster than by drawing
                return above if term.operation == ">" else 1 - above
        random = [] if term.degree(self._random) <= 1 else self._random  # the mean of a straight one needs no draws
        drawn = runs.sources(self._luck[0], scores[:, None, None]) if random else {}
        for name in (each.name for each in self.used if each.name not in random):
            drawn[name] = _shifted(runs.samplers[name], errors[name])[:, None]
        values = self._evaluated(runs.coded, drawn, runs.samplers, errors)
        known = np.isfinite(values)
        with np.errstate(all="ignore"):
            return np.where(known, values, 0).sum(axis=1) / np.where(known.mean(axis=1) > 0.1, known.sum(axis=1), 0)

    def _run_bounds(self, coded: np.ndarray, level: float) -> np.ndarray:
        runs = NewRuns([self], coded, self._mixing)
        values = self._evaluated(coded, runs.sources(*self._luck), runs.samplers, {})
        return np.nanquantile(np.where(np.isinf(values), np.nan, values), [(1 - level) / 2, (1 + level) / 2], axis=1)

    def _evaluated(
        self,
        coded: np.ndarray,
        drawn: Mapping[str, np.ndarray],
        samplers: Mapping[str, Sampler],
        errors: Mapping[str, float],
    ) -> np.ndarray:
        """The `samplers` and `errors` are for its quantiles."""

        def look_up(term: Term) -> np.ndarray:
            if term.name in self.space.names:
                return coded[:, [self.space.index(term.name)]]
            if term.operation != QUANTILE:
                return drawn[term.name]
            trained = next(each for each in self.used if each.name == term.name)
            sampler = samplers.get(term.name) or sampler_of(trained, coded)
            return sampler.draw(ndtri([[term.number]]), np.array(errors.get(term.name, 0.0)))

        return self.term.value(look_up) + np.zeros((len(coded), 1))


def _shifted(sampler: Sampler, error: float) -> np.ndarray:
    """The mean, where the emulator's error has this normal score."""
    trained = sampler.trained
    if isinstance(trained.kind, Labels):
        return sampler.predicted.argmax(axis=1)
    if not error:
        return sampler.predicted
    if isinstance(sampler, YesNoSampler):
        return sampler.probability(np.array(error))[:, 0]
    return trained.interval(sampler.coded, 2 * ndtr(abs(error)) - 1, "mean", sampler.predicted)[int(error > 0)]
