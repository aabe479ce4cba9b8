"""Which inputs matter, as shares of the output's variance: Sobol indices, and the pairs that act together."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.stats import sobol_indices, t

from superlearner.checks import require_whole
from superlearner.emulator import LEAST_R2, Curve, Emulator, Grade, Input, Ranges, TrainedOutput, error_fields, verdict
from superlearner.emulator.formulas.output import Formula
from superlearner.errors import ExploringWarning, InputError
from superlearner.explore.predictions import beyond_the_runs
from superlearner.explore.risk.inputs import Uncertain, from_rows, uncertain_space
from superlearner.explore.sampling import even_units
from superlearner.explore.subject import CURVE_POINTS, DEPENDENT, AnyRanges, Explored, Subject, subject_of
from superlearner.predictors import blocks, evenly_picked
from superlearner.wording import r2_text

NEGLIGIBLE = 0.01
# A bootstrap treats a Sobol sequence as random and overstates its error, so intervals come from independent repeats.
REPEATS = 8
DEFAULT_PREDICTIONS = 120_000
MAX_SAMPLES, MAX_CURVE_SAMPLES = 2**20, 2**13
MANY_SETTINGS = 2500
ERROR_SAMPLES, ERROR_WORLDS, ERROR_POINTS = 256, 16, 24
UNTIED = "Inputs that are taken from rows are varied independently here, without their correlations."
MANY_INPUTS, FIRST_PASS_SAMPLES = 12, 1024


class Influence(StrEnum):
    """The "verdict" on an input."""

    FIXED = "fixed"
    NEGLIGIBLE = "negligible"
    JOINT = "acts only through interactions"
    DIRECT = ""


@dataclass(frozen=True)
class SobolAlong:
    """A curve's indices, overall and at each point. Those at a point have a row for each input."""

    overall: pd.DataFrame
    kind: Curve
    first: pd.DataFrame
    total: pd.DataFrame
    variance: np.ndarray  # of the curve at each point

    def to_frame(self) -> pd.DataFrame:
        both = pd.concat({"first": self.first.T, "total": self.total.T}, names=["index"])
        return both.reset_index(allow_duplicates=True)


def sobol(
    model: Explored,
    output: Hashable | None = None,
    *,
    ranges: AnyRanges | None = None,
    log: Sequence[str] | None = None,
    uncertain: Uncertain | None = None,
    samples: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """First-order and total Sobol indices, with 95% intervals and a verdict in words.

    The intervals cover the sampling's error and an emulator's own. `uncertain` is as in `chance`.

    Inputs are drawn independently and evenly from `ranges`, each on its own scale; `log`, if given, names exactly
    those that are drawn log-uniformly. `samples` is rounded up to a power of two, and each one costs a prediction for
    every input and two more. Among many inputs, those that a first pass finds far below negligible keep its estimate.
    Those of a curve, or of several labels, are the shares of the variance summed over its points, or over them.
    """
    subject = _subject(model, output, ranges, log, uncertain)
    return _sobol(subject, samples, seed)[0]


def sobol_along(
    emulator: Emulator,
    output: str | None = None,
    *,
    ranges: Ranges | None = None,
    log: Sequence[str] | None = None,
    uncertain: Uncertain | None = None,
    samples: int | None = None,
    seed: int = 0,
) -> SobolAlong:
    """The indices of a curve at up to 300 of its points, as well as overall. See `sobol`."""
    trained, kind = emulator.curve(output)
    subject, kind = _subject(emulator, trained.name, ranges, log, uncertain), kind.thinned(CURVE_POINTS)
    overall, last = _sobol(subject, samples, seed)
    names = pd.Index(subject.space.names, name="input")
    first, total = (
        pd.DataFrame(each.T, names[last.table.index], kind.axis.index()) for each in last.by_point.clip(0, 1)
    )
    return SobolAlong(overall, kind, first, total, last.variance)


def _subject(
    model: Explored,
    output: Hashable | None,
    ranges: AnyRanges | None,
    log: Sequence[str] | None,
    given: Uncertain | None,
) -> Subject:
    subject = subject_of(model, output, ranges, log=log, several=True)
    subject = replace(subject, space=uncertain_space(subject.space, given))
    subject.warn_if_dependent()
    if len(from_rows(subject.space)) > 1:
        warnings.warn(UNTIED, ExploringWarning, stacklevel=3)
    return subject


class _Estimate(NamedTuple):
    table: pd.DataFrame  # the indices and their intervals, by the input's position
    by_point: np.ndarray  # first and total x points x inputs
    variance: np.ndarray  # at each point


def _sobol(subject: Subject, samples: int | None, seed: int) -> tuple[pd.DataFrame, _Estimate]:
    """Every input's indices, and the last pass."""
    if samples is not None:
        require_whole("samples", samples, 2 * REPEATS, MAX_SAMPLES)
    names, trained = pd.Index(subject.space.names, name="input"), subject.model
    columns, passes = free_columns(subject), []
    if len(columns) > MANY_INPUTS:
        passes.append(_estimate(subject, columns, FIRST_PASS_SAMPLES, seed + 1))
        reach = passes[0].table["total_high"].sort_values(ascending=False)
        columns = list(reach.index[reach >= NEGLIGIBLE / 10]) or columns
    affordable = max(2 * FIRST_PASS_SAMPLES, 2 ** int(np.log2(DEFAULT_PREDICTIONS / (len(columns) + 2))))
    if isinstance(trained, TrainedOutput) and isinstance(trained.kind, Curve):
        affordable, samples = FIRST_PASS_SAMPLES, samples and min(samples, MAX_CURVE_SAMPLES)
    elif isinstance(trained, TrainedOutput) and len(np.unique(trained.setting_ids)) > MANY_SETTINGS:
        affordable = max(2 * FIRST_PASS_SAMPLES, affordable // 2)  # each prediction costs in proportion to them
    if isinstance(trained, Formula) and trained.noisy:
        affordable = 2 * FIRST_PASS_SAMPLES  # each prediction is a mean over many runs
    passes.append(_estimate(subject, columns, samples or affordable, seed))
    table = pd.concat([each.table for each in passes]).groupby(level=0).last()
    table = table.reindex(range(len(names)), fill_value=0.0).set_axis(names)
    return table.assign(verdict=[_influence(each, table.loc[each.name]).value for each in subject.space]), passes[-1]


def interactions(
    model: Explored,
    output: Hashable | None = None,
    *,
    among: Sequence[str] | None = None,
    ranges: AnyRanges | None = None,
    log: Sequence[str] | None = None,
    uncertain: Uncertain | None = None,
    samples: int = 1024,
    seed: int = 0,
) -> pd.DataFrame:
    """For each pair of the inputs in `among`, the share of variance that needs both; the strongest pair first.

    This is the total interaction index. Its estimate is never negative, and is zero for inputs whose effects just add.
    """
    require_whole("samples", samples, 2 * REPEATS, MAX_SAMPLES)
    subject = _subject(model, output, ranges, log, uncertain)
    columns = free_columns(subject) if among is None else [subject.space.index(str(name)) for name in among]
    a, b = _two_designs(subject, columns, -(-samples // REPEATS), seed)
    f_a = subject.model.predict(a).reshape(len(a), -1)
    alone = dict(zip(columns, _swapped(subject, a, b, [[column] for column in columns]), strict=True))
    pairs = list(combinations(columns, 2))
    shares = np.zeros((REPEATS, len(pairs)))
    if _varies(f_a):
        spread = np.sqrt(np.mean(f_a.var(axis=0)))
        for position, ((one, other), both) in enumerate(zip(pairs, _swapped(subject, a, b, pairs), strict=True)):
            joint = f_a - alone[one] - alone[other] + both
            shares[:, position] = np.mean((joint / spread).reshape(REPEATS, -1) ** 2, axis=1) / 4
    names = subject.space.names
    table = pd.DataFrame([(names[one], names[other]) for one, other in pairs], columns=["input", "partner"])
    table = table.join(pd.DataFrame(with_interval("share", shares.mean(axis=0), shares)).clip(0, 1))
    return table.sort_values("share", ascending=False, ignore_index=True)


def cautions(emulator: Emulator, output: str | None = None, ranges: Ranges | None = None) -> list[str]:
    """Reasons to doubt the indices that their intervals do not cover."""
    found, reasons = verdict(emulator, emulator.output(output).name), []
    if found.poor:
        reasons.append(
            f"The emulator's R² is only {r2_text(found.r2)}. The indices describe the part that it has learned, and "
            "may say little about the simulator."
        )
    elif found.r2 < LEAST_R2[Grade.FAIR]:
        reasons.append(
            f"Repeats of a setting differ widely: the inputs decide only {found.reachable_r2:.0%} of the variance "
            "between runs. The indices describe that part."
        )
    if emulator.neighbourhood.dependent:
        reasons.append(DEPENDENT)
    if beyond := beyond_the_runs(emulator, ranges):
        reasons.append(beyond)
    return reasons


def free_columns(subject: Subject) -> list[int]:
    free = [column for column, each in enumerate(subject.space) if not each.fixed]
    if not free:
        raise InputError("The ranges fix every input, so nothing varies. Widen at least one range.")
    return free


def with_interval(name: str, estimate: np.ndarray, repeats: np.ndarray, other: Any = 0) -> dict[str, np.ndarray]:
    """Columns for an estimate and its 95% interval, from the spread over independent repeats (one a row).

    `other` is the standard deviation of a further error.
    """
    reach = t.ppf(0.975, len(repeats) - 1) * repeats.std(axis=0, ddof=1) / np.sqrt(len(repeats))
    reach = np.hypot(reach, 1.96 * other)
    return {name: estimate, f"{name}_low": estimate - reach, f"{name}_high": estimate + reach}


def _estimate(subject: Subject, columns: list[int], samples: int, seed: int) -> _Estimate:
    """A number is a curve of one point."""
    a, b = _two_designs(subject, columns, 2 ** (int(samples) - 1).bit_length() // REPEATS, seed)
    f_a, f_b = (subject.model.predict(each).reshape(len(a), -1) for each in (a, b))
    estimates, both = np.zeros((2, 1 + REPEATS, f_a.shape[1], len(columns))), np.concatenate([f_a, f_b])
    doubt = np.zeros((2, len(columns)))
    if _varies(both):
        f_ab = _swapped(subject, a, b, [[column] for column in columns])
        estimates = np.concatenate([_indices(f_a, f_b, f_ab, parts) for parts in (1, REPEATS)], axis=1)
        doubt = _emulators_error(subject.model, a, b, columns, np.concatenate([[f_a, f_b], f_ab]))
    variance = both.var(axis=0)
    first, total = np.average(estimates, axis=2, weights=variance if variance.any() else None)
    intervals = with_interval("first", first[0], first[1:], doubt[0])
    intervals |= with_interval("total", total[0], total[1:], doubt[1])
    return _Estimate(pd.DataFrame(intervals, index=columns).clip(0, 1), estimates[:, 0], variance)


def _emulators_error(model: Any, a: np.ndarray, b: np.ndarray, columns: list[int], values: np.ndarray) -> np.ndarray:
    """How far the two indices of each input move, when errors that the emulator may have are added to its values."""
    if not isinstance(model, TrainedOutput) or not model.sources:
        return np.zeros((2, len(columns)))
    size, points = min(ERROR_SAMPLES, len(a) // REPEATS), evenly_picked(values.shape[2], ERROR_POINTS)
    a, b, values = a[:size], b[:size], values[:, :size]
    coded = np.vstack([a, b, *(np.where(np.arange(a.shape[1]) == column, b, a) for column in columns)])
    sds = _error_sds(model, coded, values.reshape(len(coded), -1)).reshape(values.shape)[..., points]
    learned = next(iter(model.by_label.values()), model.sources[0])
    worlds = np.pad(error_fields(learned, coded, ERROR_WORLDS, [0]), ((0, 0), (1, 0))).T  # the first has no error
    indices = []
    for scores in worlds:
        f_a, f_b, *f_ab = values[..., points] + sds * scores.reshape(len(values), size, 1)
        by_point = _indices(f_a, f_b, np.array(f_ab), 1)[:, 0]
        indices.append(np.average(by_point, axis=1, weights=np.vstack([f_a, f_b]).var(axis=0) + 1e-300))
    return np.sqrt(np.mean((indices[1:] - indices[0]) ** 2, axis=0))


def _error_sds(model: TrainedOutput, coded: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Of the mean, shaped like the rows that were `predicted`."""
    if model.by_label:
        pairs = zip(model.by_label.values(), predicted.T, strict=True)
        return np.column_stack([each.error_sd(coded, "mean", own) for each, own in pairs])
    if model.bands:
        return model.bands.thinned(CURVE_POINTS).sd(model.space, coded, predicted, "mean")
    return model.error_sd(coded, "mean", predicted[:, 0])


def _two_designs(subject: Subject, leading: list[int], size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A Sobol sequence is most even in its first dimensions, so the `leading` columns get those."""
    width = len(subject.space)
    rank = np.argsort([*leading, *(column for column in range(width) if column not in leading)])
    units = np.vstack([even_units(size, 2 * width, seed * REPEATS + repeat) for repeat in range(REPEATS)])
    return subject.space.from_unit(units[:, 2 * rank]), subject.space.from_unit(units[:, 2 * rank + 1])


def _swapped(subject: Subject, a: np.ndarray, b: np.ndarray, swaps: Sequence[Sequence[int]]) -> np.ndarray:
    """Swaps x rows x points, for each swap of some columns of `a` for those of `b`. Large batches use every core."""
    predicted: list[np.ndarray] = []
    for part in blocks(len(swaps), a.size, cells=1 << 21):
        mixed = np.tile(a, (len(swaps[part]), 1, 1))
        for copy, columns in zip(mixed, swaps[part], strict=True):
            copy[:, columns] = b[:, columns]
        predicted.extend(subject.model.predict(mixed.reshape(-1, a.shape[1])).reshape(len(mixed), len(a), -1))
    return np.array(predicted)


def _varies(values: np.ndarray) -> bool:
    """Whether the output moves by more than rounding error, which has no sensitivity to share out."""
    if not np.isfinite(values).all():
        raise InputError("The model gives missing or infinite values within these ranges. Narrow them.")
    return bool(np.ptp(values, axis=0).max() > 1e-13 * np.abs(values).max())


def _indices(f_a: np.ndarray, f_b: np.ndarray, f_ab: np.ndarray, parts: int) -> np.ndarray:
    """First-order and total indices from each of `parts` slices of the samples: 2 x parts x points x inputs."""
    size, points = len(f_a) // parts, f_a.shape[1]

    def by_output(values: np.ndarray) -> np.ndarray:
        """SciPy takes each point of each slice for an output."""
        return values.reshape(-1, parts, size, points).swapaxes(2, 3).reshape(-1, parts * points, size)

    f_ab = np.vstack([f_ab, f_a[None]])  # SciPy fails on a single input, so an inert one goes along
    result = sobol_indices(func={"f_A": by_output(f_a)[0], "f_B": by_output(f_b)[0], "f_AB": by_output(f_ab)}, n=size)
    return np.reshape([result.first_order, result.total_order], (2, parts, points, -1))[..., :-1]


def _influence(each: Input, row: pd.Series) -> Influence:
    if each.fixed:
        return Influence.FIXED
    if row["total_high"] < NEGLIGIBLE:
        return Influence.NEGLIGIBLE
    # An input whose two indices both lie near the threshold is merely weak.
    if row["first"] < NEGLIGIBLE <= row["total"] and row["total"] > 2 * row["first"]:
        return Influence.JOINT
    return Influence.DIRECT
