"""A formula as an output. Its prediction is its mean over new runs, so that of `peak > 300` is a chance."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from superlearner.emulator.chance.joint import chance_mixing, sampler_of
from superlearner.emulator.chance.samplers import NumberSampler, Sampler, YesNoSampler
from superlearner.emulator.formulas.parsing import QUANTILE, Term, parse
from superlearner.emulator.outputs.labels import Labels
from superlearner.emulator.outputs.number import Number
from superlearner.emulator.outputs.yes_no import YesNo
from superlearner.emulator.trained import TrainedOutput
from superlearner.ensemble.fits import fill_gaps, typical_values
from superlearner.errors import InputError
from superlearner.predictors import blocks, plain_sweep
from superlearner.wording import quoted

DRAWS = 256
MOST_TERMS = 2000  # once the formulas within it are written out


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula(TrainedOutput):
    term: Term
    used: tuple[TrainedOutput, ...]

    @property
    def sources(self) -> list[TrainedOutput]:
        return list(self.used)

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
        return self._in_blocks(coded, [np.zeros(len(self.used))])[0]

    def sweep(self, coded: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray:
        return plain_sweep(self.predict, coded, column, grid)

    def values(self, coded: np.ndarray, drawn: dict[str, np.ndarray]) -> np.ndarray:
        return self._evaluated(coded, drawn, self._samplers(coded), np.zeros(len(self.used)))

    def bounds(self, coded: np.ndarray, predicted: np.ndarray, level: float, of: str) -> tuple[np.ndarray, np.ndarray]:
        if of == "run" and self._random:
            ends = [self._run_bounds(coded[rows], level) for rows in blocks(len(coded), DRAWS, cells=1 << 19)]
            lower, upper = np.hstack(ends)
            return np.minimum(lower, predicted), np.maximum(upper, predicted)
        # Each output's error is tried alone, either way. They add in quadrature.
        errors = ndtri((1 + level) / 2) * np.vstack([np.eye(len(self.used)), -np.eye(len(self.used))])
        changes = self._in_blocks(coded, list(errors)).reshape(len(errors), len(coded)) - predicted
        lower, upper = (predicted + side * np.linalg.norm((side * changes).clip(0), axis=0) for side in (-1, 1))
        return np.clip(lower, *self.kind.limits), np.clip(upper, *self.kind.limits)

    def mean_reach(self, coded: np.ndarray, level: float) -> np.ndarray:
        return np.ptp(self.interval(coded, level, "mean"), axis=0) / 2

    def scaled_sd(self, coded: np.ndarray, of: str | None, predicted: np.ndarray) -> np.ndarray:
        return np.ptp(self.interval(coded, 0.9, of, predicted), axis=0) / (2 * ndtri(0.95))

    @cached_property
    def _random(self) -> list[str]:
        """The outputs whose chance it feels."""
        names = [each.name for each in self.used if each.chance_share or each.kind.loss.stratified]
        return [name for name in names if self.term.degree([name])]

    @cached_property
    def _luck(self) -> np.ndarray:
        """Outputs x 2 x draws: even scores for chance and error. They are fixed, so that a search can settle."""
        from scipy.stats import qmc

        scores = ndtri(qmc.Sobol(2 * len(self.used), rng=0).random(DRAWS)).reshape(DRAWS, 2, -1)
        return np.stack([scores[:, 0] @ chance_mixing(self.used), scores[:, 1]]).transpose(2, 0, 1)

    def _samplers(self, coded: np.ndarray) -> list[Sampler]:
        return [sampler_of(each, coded) for each in self.used]

    def _in_blocks(self, coded: np.ndarray, errors: list[np.ndarray]) -> np.ndarray:
        """A row of means for each set of scores for the outputs' errors."""
        found = np.empty((len(errors), len(coded)))
        for rows in blocks(len(coded), DRAWS if self._random else 8, cells=1 << 20):
            samplers = self._samplers(coded[rows])
            for position, scores in enumerate(errors):
                found[position, rows] = self._mean(coded[rows], samplers, scores)
        if not np.isfinite(found).all():
            raise InputError(
                f"{quoted(self.name)} has no value at some settings, as when it divides by zero. Narrow the ranges."
            )
        return found

    def _mean(self, coded: np.ndarray, samplers: list[Sampler], errors: np.ndarray) -> np.ndarray:
        term = self.term
        if term.operation in (">", "<=") and term.parts[1].is_a_number and self._random:
            (first, *_), level = samplers, term.parts[1].number
            if term.parts[0] == Term(name=first.trained.name) and isinstance(first, NumberSampler):
                above = first.chance_above(level, errors[0])  # exactly, and far faster than by drawing
                return above if term.operation == ">" else 1 - above
        is_straight, drawn = term.degree(self._random) <= 1, {}
        for position, (each, error) in enumerate(zip(samplers, errors, strict=True)):
            name = each.trained.name
            if name in self._random and not is_straight:
                drawn[name] = each.draw(self._luck[position, 0], np.array(error))
            else:
                drawn[name] = _shifted(each, error)[:, None]
        values = self._evaluated(coded, drawn, samplers, errors)
        known = np.isfinite(values)
        with np.errstate(invalid="ignore"):
            return np.where(known, values, 0).sum(axis=1) / np.where(known.mean(axis=1) > 0.5, known.sum(axis=1), 0)

    def _run_bounds(self, coded: np.ndarray, level: float) -> np.ndarray:
        samplers = self._samplers(coded)
        drawn = {each.trained.name: each.draw(*luck) for each, luck in zip(samplers, self._luck, strict=True)}
        values = self._evaluated(coded, drawn, samplers, np.zeros(len(samplers)))
        return np.quantile(
            np.where(np.isfinite(values), values, np.nanmedian(values)), [(1 - level) / 2, (1 + level) / 2], axis=1
        )

    def _evaluated(
        self, coded: np.ndarray, drawn: Mapping[str, np.ndarray], samplers: list[Sampler], errors: np.ndarray
    ) -> np.ndarray:
        def look_up(term: Term) -> np.ndarray:
            if term.name in self.space.names:
                return coded[:, [self.space.index(term.name)]]
            if term.operation != QUANTILE:
                return drawn[term.name]
            position = [each.name for each in self.used].index(term.name)
            return samplers[position].draw(ndtri([[term.number]]), errors[position])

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


def formula_output(name: str, text: str, formulas: Mapping[str, str], outputs: Mapping[str, TrainedOutput]) -> Formula:
    """`outputs` are the learned ones, and the chances of their labels. It may use other `formulas` too."""
    first = next(iter(outputs.values()))
    labels = {each.name: each.levels for each in first.space if each.kind == "category"}
    labels |= {
        key: each.kind.labels
        for key, each in outputs.items()
        if isinstance(each.kind, Labels | YesNo) and each.kind.labels
    }
    names = [*first.space.names, *outputs, *(key for key, each in formulas.items() if key != each)]
    term, used = _written_out(name, text, formulas, names, labels), {}
    for each in term.walk():
        if each.name in outputs:
            used[each.name] = outputs[each.name]
            if outputs[each.name].bands:
                raise InputError(
                    f"In {quoted(name)}, {quoted(each.name)} is a curve. Use a number of it, such as its peak."
                )
        if each.operation == QUANTILE and not (each.name in outputs and isinstance(outputs[each.name].kind, Number)):
            raise InputError(
                f"In {quoted(name)}, a quantile is taken of {quoted(each.name)}, which is no learned number."
            )
    base = next(iter(used.values()), first)
    rows = np.flatnonzero(np.all([np.isin(base.rows, each.rows) for each in (base, *used.values())], axis=0))
    coded = fill_gaps(base.settings[base.setting_ids[rows]], typical_values(base.settings))

    def as_run(each: Term) -> np.ndarray:
        if each.name in used:
            return pd.Series(used[each.name].observed, used[each.name].rows)[base.rows[rows]].to_numpy()
        return coded[:, base.space.index(each.name)]

    observed = term.value(as_run) + np.zeros(len(rows))
    if not (known := np.isfinite(observed)).sum() > len(rows) / 2:
        raise InputError(f"{quoted(name)} has no value in most of the runs. It may divide by zero, or overflow.")
    kept: dict[str, Any] = {each: getattr(base, each)[rows[known]] for each in ("rows", "setting_ids", "groups")}
    kept |= {
        "observed": observed[known],
        "held_out": observed[known],
        "kind": (YesNo if term.is_a_test else Number)(name),
    }
    shared: dict[str, Any] = {each.name: getattr(base, each.name) for each in fields(TrainedOutput)}
    unlearned: dict[str, Any] = {
        "ensembles": (),
        "wild": None,
        "bands": None,
        "distribution": None,
        "error_model": None,
    }
    return Formula(**shared | kept | unlearned, term=term, used=tuple(used.values()))


def _written_out(name: str, text: str, formulas: Mapping[str, str], names: list[str], labels: Mapping) -> Term:
    """With each formula that it uses in its place."""
    count = 0

    def of(key: str, text: str, within: tuple[str, ...]) -> Term:
        if key in within:
            raise InputError(f"The formula {quoted(key)} depends on itself.")
        try:
            return expanded(parse(text, names, labels), (*within, key))
        except InputError as error:
            raise error if within else InputError(f"The formula {quoted(key)} has a mistake. {error}") from None

    def expanded(term: Term, within: tuple[str, ...]) -> Term:
        nonlocal count
        if (count := count + 1) > MOST_TERMS or len(within) > 6:
            raise InputError("It rests on too many other formulas.")
        if term.name in formulas and not term.operation:
            return of(term.name, formulas[term.name], within)
        return replace(term, parts=tuple(expanded(part, within) for part in term.parts))

    return of(name, text, ())
