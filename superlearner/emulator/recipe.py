"""Every choice that decides what a training gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from superlearner.candidates import Choice, Preset, Shape, preset
from superlearner.checks import require_whole
from superlearner.ensemble.fits import Limits
from superlearner.ensemble.meta import Meta, resolve_meta
from superlearner.errors import InputError
from superlearner.wording import listed

MAX_FOLDS, MAX_SEED = 50, 2**31 - 1
ENSEMBLE = "ensemble"  # stands among the candidates in the scores


@dataclass(frozen=True)
class Recipe:
    """`train` explains each field. A recipe may be unfinished, or name what the library has since lost: only `check`
    and `library` ask whether it can be trained by."""

    outputs: tuple[str, ...] = ()
    inputs: tuple[str, ...] | None = None
    candidates: tuple[Choice, ...] | None = None
    meta: Meta | None = None
    seed: int = 0
    preset: str = "recommended"
    add: tuple[Choice, ...] = ()
    skip: tuple[str, ...] = ()
    folds: int | None = None
    finish_all: bool = False
    group: str | None = None
    weight: str | None = None
    replicates: bool = True
    limits: dict[str, Limits] = field(default_factory=dict)
    keep: dict[str, Any] = field(default_factory=dict)
    failed_value: float | None = None
    keep_failed: bool = False
    keep_wild: bool = False
    log: dict[str, bool] = field(default_factory=dict)
    trial_share: float = 1.0
    test_share: float = 0.0
    nested: bool = False
    axis: str | None = None
    curves: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        tidied = {
            "outputs": _names(self.outputs),
            "seed": _plain(self.seed),
            "inputs": None if self.inputs is None else _names(self.inputs),
            "candidates": None if self.candidates is None else _choices(self.candidates),
            "meta": Choice.stored(**self.meta) if isinstance(self.meta, dict) else self.meta,
            "add": _choices(self.add),
            "skip": _names(self.skip),
            "group": None if self.group is None else str(self.group),
            "weight": None if self.weight is None else str(self.weight),
            "limits": {str(name): _limits(name, pair) for name, pair in (self.limits or {}).items()},
            "axis": None if self.axis is None or self.axis is False else str(self.axis),
            "curves": {str(name): _ends(name, columns) for name, columns in (self.curves or {}).items()},
            "log": _scales(self.log or {}),
            "keep": {str(name): _kept(name, values) for name, values in (self.keep or {}).items()},
        }
        for name, value in tidied.items():
            object.__setattr__(self, name, value)

    def check(self) -> None:
        require_whole("seed", self.seed, 0, MAX_SEED)
        if self.folds is not None:
            require_whole("folds", self.folds, 2, MAX_FOLDS)
        if not self.outputs:
            raise InputError("No output is chosen. Name at least one column to predict.")
        if not 0 < self.trial_share <= 1:
            raise InputError(f"trial_share is {self.trial_share}. It must be above 0 and at most 1.")
        if not 0 <= self.test_share <= 0.9:
            raise InputError(f"test_share is {self.test_share}. It must be from 0 to 0.9.")
        if self.axis in (*self.outputs, *(self.inputs or ())):
            raise InputError(f"'{self.axis}' is the curves' axis, so it is no input or output. Choose one role for it.")
        if strays := self.limits.keys() - set(self.outputs):
            raise InputError(f"Limits are given for {listed(strays)}, which is not an output.")
        if strays := self.log.keys() - set(self.outputs):
            raise InputError(f"A scale is given for {listed(strays)}, which is not an output.")

    def listed(self, shape: Shape) -> list[Choice]:
        """The candidates before any is skipped."""
        first = preset(self.preset, shape).choices if self.candidates is None else self.candidates
        suited = {choice.name for choice in first} if self.candidates is None else set()
        # A key that the preset has already, with settings to suit the table, is not a further candidate.
        return [*first, *(each for each in self.add if each.settings or each.scaler or each.name not in suited)]

    def library(self, shape: Shape) -> Preset:
        """The candidates, meta-learner and folds for one output, with the preset filling what is not set."""
        base = preset(self.preset, shape)
        choices = _choices(choice.checked() for choice in self.listed(shape) if choice.name not in self.skip)
        if not choices:
            raise InputError("No candidate is chosen. Tick at least one.")
        return replace(
            base,
            choices=choices,
            meta=resolve_meta(self.meta or base.meta),
            folds=self.folds or base.folds,
            finish_all=self.finish_all or base.finish_all,
        )

    def changed(self) -> dict[str, Any]:
        """The fields that differ from the defaults."""
        defaults = vars(Recipe())
        return {name: value for name, value in vars(self).items() if value != defaults[name]}

    def to_dict(self) -> dict[str, Any]:
        """Safe for JSON; `Recipe(**that)` is equal to this."""
        plain = _plain(vars(self))
        return plain | {"keep": {name: _plain_kept(values) for name, values in self.keep.items()}}


def _plain(value: Any) -> Any:
    if isinstance(value, Choice):
        return value.to_dict()
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return value.item() if isinstance(value, np.generic) else value


def _kept(name: str, values: Any) -> tuple[Any, ...] | list[Any]:
    """A tuple is a range and a list is a set of levels. JSON has no tuples, so there a range is an object."""
    if isinstance(values, dict):
        values = (values.get("low"), values.get("high"))
    if isinstance(values, tuple) and not any(isinstance(each, str | bool) for each in values):
        return _limits(name, values)
    return _plain(list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values])


def _plain_kept(values: Any) -> Any:
    return {"low": values[0], "high": values[1]} if isinstance(values, tuple) else list(values)


def _scales(given: Any) -> dict[str, bool]:
    if not isinstance(given, Mapping) or not all(isinstance(each, bool | np.bool_) for each in given.values()):
        raise InputError("`log` must give True or False for each output that it names, as in log={'y': False}.")
    return {str(name): bool(log) for name, log in given.items()}


def _ends(name: str, columns: Any) -> tuple[str, ...]:
    if len(ends := _names(columns)) != 2:
        raise InputError(f"Give the curve '{name}' its first and last column, as in curves={{'flow': ('q1', 'q50')}}.")
    return ends


def _names(names: Any) -> tuple[str, ...]:
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return tuple(dict.fromkeys(map(str, listed)))


def _choices(given: Any) -> tuple[Choice, ...]:
    """Distinct choices, with a number after the name of one that is added again with other hyperparameters."""
    seen: list[Choice] = []
    named: dict[str, Choice] = {}
    for each in [given] if isinstance(given, str | Choice) else given:
        if not isinstance(each, str | dict | Choice):
            raise InputError(
                f"A candidate must be a key such as 'linear', or a Choice; this is a {type(each).__name__}. "
                "To stack estimators of your own, use SuperLearner."
            )
        choice = each if isinstance(each, Choice) else Choice(each) if isinstance(each, str) else Choice.stored(**each)
        if choice in seen:
            continue
        seen.append(choice)
        names = (f"{choice.name} {copy}" if copy > 1 else choice.name for copy in range(1, len(named) + 3))
        name = next(name for name in names if name not in named and name != ENSEMBLE)
        named[name] = Choice.stored(choice.key, choice.settings, choice.scaler, name)
    return tuple(named.values())


def _limits(name: str, pair: Any) -> Limits:
    try:
        low, high = (None if end is None or not np.isfinite(end) else float(end) for end in pair or (None, None))
    except TypeError, ValueError:
        raise InputError(f"The limits of '{name}' must be a (low, high) pair, with None for an open end.") from None
    return low, high
