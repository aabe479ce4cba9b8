"""What was observed, and how it was measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import xlogy
lazy from scipy.interpolate import Akima1DInterpolator

from superlearner.emulator import Curve, Emulator, TrainedOutput, YesNo
from superlearner.errors import InputError
from superlearner.wording import listed, quoted

ESTIMATE = "estimate"
FEWEST_TO_ESTIMATE, MOST_POINTS = 5, 10_000
EXACT = 1e-5  # of the runs' range: the least error that a measurement is taken to have

type Law = Literal["sd", "relative", "counts", "trials"]


@dataclass(frozen=True, eq=False)
class Observed:
    """Measurements of one output: a value, several of the same thing, or a curve's values `at` places on its axis.

    Say how they were measured, with one of these. Each may be a number, or have one for each value.
    sd: give or take, as one standard deviation. relative: the same as a share of the value (log-normal).
        Either may be "estimate".
    counts: each is a Poisson count, whose mean is the output.
    trials: each is the number of positives among so many, and the output is their share.
    known: the inputs whose values are known in this experiment.
    """

    values: Any
    at: Any = None
    sd: Any = field(default=None, kw_only=True)
    relative: Any = field(default=None, kw_only=True)
    counts: bool = field(default=False, kw_only=True)
    trials: Any = field(default=None, kw_only=True)
    known: Mapping[str, Any] | None = field(default=None, kw_only=True)


# By output: an Observed, a list of them for several experiments, or a value and its standard deviation.
type Observations = Mapping[str, Observed | Sequence[Observed] | tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Measured:
    """An observation that has been checked against an emulator, without its gaps."""

    trained: TrainedOutput
    values: np.ndarray  # in the output's own units, so a share where there were trials
    at: np.ndarray | None
    law: Law
    size: np.ndarray  # for each value: its sd, its relative sd, or its number of trials, which is 1 for a count
    is_estimated: bool  # the size is then only a first guess
    known: dict[int, float]  # codes, by column

    def read_off(self, results: np.ndarray) -> np.ndarray:
        """Rows x values, from a number or a whole curve for each row."""
        if self.at is None:
            return np.repeat(results[:, None], len(self.values), axis=1)
        assert isinstance(self.trained.kind, Curve)
        along = self.trained.kind.axis.values
        if np.isin(self.at, along).all():
            return results[:, along.searchsorted(self.at)]
        return Akima1DInterpolator(along, results, axis=1, method="makima")(self.at)

    @cached_property
    def rows(self) -> np.ndarray:
        """Positions in the table of the runs that have these values. A curve that stopped before them has not."""
        trained = self.trained
        if self.at is None or not isinstance(trained.kind, Curve):
            return trained.rows
        along, known = trained.kind.axis.values, np.isfinite(trained.observed)
        first, last = along[known.argmax(axis=1)], along[::-1][known[:, ::-1].argmax(axis=1)]
        slack = 2 * np.median(np.diff(along))
        return trained.rows[(first - slack <= self.at.min()) & (self.at.max() <= last + slack)]

    def variance(self, means: np.ndarray) -> np.ndarray:
        if self.law in ("sd", "relative"):
            return (self.size * (means if self.law == "relative" else 1)) ** 2 + np.zeros_like(means)
        expected = np.maximum(means * self.size, 0) + 0.5  # a count of zero is not exact
        others = (self.size * (1 - means).clip(0) + 0.5) / (self.size + 1) if self.law == "trials" else 1
        return expected * others / self.size**2

    def deviance(self, means: np.ndarray) -> np.ndarray:
        """Minus twice the log likelihood of each value, counted from that of a perfect fit."""
        y, size = self.values, self.size
        if self.law == "sd":
            return ((y - means) / size) ** 2
        means = np.maximum(means, 1e-3 * y if self.law == "relative" else 1e-6 / size)
        if self.law == "relative":
            return (np.log(y / means) / size) ** 2
        if self.law == "counts":
            return 2 * (xlogy(y, y / means) - y + means).clip(0)
        means = np.minimum(means, 1 - 1e-6 / size)
        return 2 * size * (xlogy(y, y / means) + xlogy(1 - y, (1 - y) / (1 - means))).clip(0)

    def of_a_run(self, truth: np.ndarray, rng: np.random.Generator) -> Measured:
        """The same measurements, made of other true values."""
        values: np.ndarray
        if self.law == "sd":
            values = rng.normal(truth, self.size)
        elif self.law == "relative":
            values = np.maximum(truth, 1e-3 * self.values.min()) * rng.lognormal(0, self.size)
        elif self.law == "counts":
            values = 1.0 * rng.poisson(truth.clip(0))
        else:
            values = rng.binomial(self.size.astype(int), truth.clip(0, 1)) / self.size
        return replace(self, values=values)

    @cached_property
    def floor(self) -> float | None:
        """Results that are never negative are compared as log(result + floor). The floor lies where detail is lost."""
        if np.nanmin(self.trained.observed) < 0:
            return None
        if self.law == "relative":
            return 0.2 * float(self.values.min())
        return float(max(0.02 * self.values.max(), 3 * np.sqrt(self.variance(0 * self.values)).max()))

    def scaled(self, results: np.ndarray) -> np.ndarray:
        return results if self.floor is None else np.log(np.maximum(results + self.floor, self.floor / 10))

    def unscaled(self, scaled: np.ndarray) -> np.ndarray:
        return scaled if self.floor is None else np.exp(scaled.clip(max=300)) - self.floor

    @property
    def slopes(self) -> np.ndarray:
        """Of that scale, at the values."""
        return np.ones(len(self.values)) if self.floor is None else np.exp(-self.scaled(self.values))


def measured_from(emulator: Emulator, observed: Observations) -> list[Measured]:
    found = []
    for name, given in as_lists(observed).items():
        checked = [_checked(emulator, name, each) for each in given]
        estimated = [each for each in checked if each.is_estimated]
        guess = _scatter(name, estimated) if estimated else 0
        found += [replace(each, size=np.maximum(each.size, guess)) if each.is_estimated else each for each in checked]
    return found


def as_lists(observed: Observations) -> dict[str, list[Observed]]:
    if not isinstance(observed, Mapping) or not observed:
        raise InputError("There is nothing to match. Give at least one output's observed value and its uncertainty.")
    lists = {}
    for name, given in observed.items():
        items: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
        if not (items and all(isinstance(each, Observed) for each in items)):
            if len(items) != 2 or any(np.ndim(each) for each in items):
                pair = "a pair: its value and its standard deviation"
                raise InputError(f"The observation of {quoted(name)} must be an Observed, or {pair}.")
            items = [Observed(items[0], sd=items[1])]
        lists[name] = items
    return lists


def _checked(emulator: Emulator, name: str, given: Observed) -> Measured:
    trained = emulator.output(name) if name in emulator.curve_outputs else emulator.number(name)
    values = _numbers(f"The observed {quoted(name)}", given.values)
    if not 0 < np.count_nonzero(kept := ~np.isnan(values)) <= MOST_POINTS:
        raise InputError(f"The observed {quoted(name)} has {kept.sum():,} values. Give from 1 to {MOST_POINTS:,}.")
    at, (law, size) = _places(trained, given, kept), _law(trained, given)
    known = {emulator.space.index(key): emulator.space[key].code(value) for key, value in (given.known or {}).items()}
    if is_estimated := isinstance(size, str) and size == ESTIMATE and law != "trials":
        size = 0.0
    sizes = _numbers(f"The uncertainty of {quoted(name)}", size)
    if len(sizes) not in (1, len(values)):
        raise InputError(f"{quoted(name)} has {len(values)} values, but {len(sizes)} of `{law}`. Give one or each.")
    values, sizes = values[kept], np.broadcast_to(sizes, len(values))[kept]
    _require_possible(trained, law, values, sizes)
    least = {"sd": EXACT * (np.nanmax(trained.observed) - np.nanmin(trained.observed) or 1), "relative": EXACT}
    values = values / sizes if law == "trials" else values
    return Measured(trained, values, at, law, np.maximum(sizes, least.get(law, 1)), is_estimated, known)


def _numbers(what: str, given: Any) -> np.ndarray:
    cells = pd.Series(np.ravel(np.array(given, dtype=object)))
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if (bad := ~np.isfinite(numbers) & (cells.notna().to_numpy() | (len(cells) == 1))).any():
        raise InputError(f"{what} is {cells[bad].iloc[0]!r}. It must be a finite number.")
    return numbers


def _places(trained: TrainedOutput, given: Observed, kept: np.ndarray) -> np.ndarray | None:
    name, kind = quoted(trained.name), trained.kind
    if not isinstance(kind, Curve):
        if given.at is not None:
            raise InputError(f"{name} is one number, so its observation has no `at`.")
        return None
    if given.at is None and len(kept) == len(kind.axis):
        return kind.axis.values[kept]
    if given.at is None or np.size(given.at) != len(kept):
        raise InputError(f"{name} is a curve. Give a place along {quoted(kind.axis.name)} for each observed value.")
    return kind.axis.positions(pd.Series(np.atleast_1d(given.at))[kept])


def _law(trained: TrainedOutput, given: Observed) -> tuple[Law, Any]:
    ways: dict[Law, Any] = {"sd": given.sd, "relative": given.relative, "counts": 1 if given.counts else None}
    ways["trials"] = given.trials
    chosen = {law: size for law, size in ways.items() if size is not None}
    if len(chosen) > 1:
        raise InputError(f"{quoted(trained.name)} is measured by {listed(chosen)}. Choose one of them.")
    if chosen:
        return chosen.popitem()
    return ("trials", 1) if isinstance(trained.kind, YesNo) else ("sd", ESTIMATE)


def _require_possible(trained: TrainedOutput, law: Law, values: np.ndarray, sizes: np.ndarray) -> None:
    name, least, most = quoted(trained.name), np.nanmin(trained.observed), np.nanmax(trained.observed)
    if not (sizes >= 0).all():
        raise InputError(f"The uncertainty of {name} is {sizes[~(sizes >= 0)][0]:g}. Give a number of 0 or more.")
    if law == "relative" and values.min() <= 0:
        raise InputError(f"{name} was observed as {values.min():g}. An error in per cent needs values above zero.")
    if law in ("counts", "trials") and (odd := values[(values < 0) | (values % 1 != 0)]).size:
        raise InputError(f"{name} was observed as {odd[0]:g}, which is no count. Give whole numbers from 0 up.")
    if law == "trials" and ((values > sizes) | (sizes < 1)).any():
        raise InputError(f"{name} has more positives than were tested, or none were tested. Check both numbers.")
    if law == "trials" and not -0.001 <= least <= most <= 1.001:
        extent = f"{name} runs from {least:g} to {most:g}"
        raise InputError(f"Positives need an output that is a share from 0 to 1, and {extent}.")
    if law != "trials" and isinstance(trained.kind, YesNo) and not 0 <= values.min() <= values.max() <= 1:
        odd = values[(values < 0) | (values > 1)]
        raise InputError(f"{name} is yes or no, and {odd[0]:g} was observed. Give a share from 0 to 1.")


def _scatter(name: str, measured: list[Measured]) -> float:
    """A first guess at the error that some experiments share, from how each value differs from those beside it."""
    series = [np.log(each.values) if each.law == "relative" else each.values for each in measured]
    if len(values := np.concatenate(series)) < FEWEST_TO_ESTIMATE:
        raise InputError(
            f"Say how exactly {quoted(name)} was measured, or add values. Its error can be estimated only from "
            f"{FEWEST_TO_ESTIMATE} values or more."
        )
    ordered = [own if each.at is None else own[np.argsort(each.at)] for each, own in zip(measured, series, strict=True)]
    bends = np.concatenate([np.diff(each, 2) for each in ordered])
    return float(np.abs(bends).mean() / 2 if len(bends) > 2 else values.std() / 5)
