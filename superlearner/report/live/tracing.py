"""Records what the emulator's own code does with one setting, so that no rule is written again in JavaScript.

A `Traced` stands for an array whose values are not known yet. It holds their slots in a `Program`. Whatever only moves
values about is done to the slots, here and now. Arithmetic, and each call of a plain form, becomes a step.

Code that is traced may not branch on a value, or put one in a real array. Both raise `UntraceableError`. So stack a
list before handing it to NumPy, and make an array that is to be filled with `like=`.
"""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from functools import partialmethod, reduce
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from superlearner.predictors import Placeholder, Predictor, Representation, brackets, by_row, moving_mean, nearest
from superlearner.predictors.mixture import SCORES, Mixture
from superlearner.report.live.program import Program

# NumPy's functions of single values that operations.js has, under the same names.
ARITHMETIC = {
    *("add", "subtract", "multiply", "divide", "power", "remainder", "minimum", "maximum", "hypot", "negative"),
    *(
        "absolute",
        "sign",
        "square",
        "sqrt",
        "exp",
        "log",
        "log10",
        "sin",
        "cos",
        "floor",
        "ceil",
        "rint",
        "ndtr",
        "ndtri",
    ),
    *("less", "less_equal", "greater", "greater_equal", "equal", "not_equal", "isnan", "isinf", "isfinite"),
    *("logical_and", "logical_or", "logical_not"),
}
ON_MASKS = {"bitwise_and": "logical_and", "bitwise_or": "logical_or", "invert": "logical_not"}
MOVES = {np.reshape, np.repeat, np.broadcast_to, np.hsplit}
JOINS = {np.stack, np.hstack, np.vstack, np.column_stack, np.concatenate}


class UntraceableError(TypeError):
    """The code needs a value that only the page will have."""


class Traced(NDArrayOperatorsMixin, Placeholder):
    def __init__(self, program: Program, slots: np.ndarray) -> None:
        self.program, self.slots = program, np.asarray(slots)

    @classmethod
    def given(cls, program: Program, name: str, *shape: int) -> Any:
        """Values that the page supplies by that name."""
        return cls(program, program.add("given", int(np.prod(shape)), holds=name).reshape(shape))

    def lift(self, values: Any) -> Traced:
        """Any values, in the same program."""
        if isinstance(values, Traced):
            return values
        values = np.asarray(values, dtype=float)
        return self.at(self.program.add("constant", values.size, holds=values.ravel()).reshape(values.shape))

    def at(self, slots: np.ndarray) -> Traced:
        return Traced(self.program, slots)

    def swung(self, axis: int, to: int) -> Traced:
        return self.at(np.moveaxis(self.slots, axis, to))

    def each(self, operation: str, *arguments: Any) -> Traced:
        """A step on single values."""
        reads = np.broadcast_arrays(*(self.lift(each).slots for each in arguments))
        return self.at(self.program.add(operation, reads[0].size, reads).reshape(reads[0].shape))

    def along(self, operation: str, width: int, *others: Any, holds: Any = None) -> Traced:
        """A step that turns each of its rows, and the same row of the `others`, into `width` values."""
        rows = self.shape[:-1]
        slots = [np.atleast_1d(self.lift(each).slots) for each in (self, *others)]
        reads, times = [np.broadcast_to(each, (*rows, each.shape[-1])) for each in slots], int(np.prod(rows))
        return self.at(self.program.add(operation, times * width, reads, times, holds).reshape(*rows, width))

    def with_table(self, operation: str, *table: Any) -> Traced:
        """A step that looks each of its values up in the same table."""
        return self.ravel().along(operation, self.size, *table).reshape(self.shape)

    def over(self, operation: str, axis: int) -> Traced:
        """A step that turns each line along an axis into another."""
        return self.swung(axis, -1).along(operation, self.shape[axis]).swung(-1, axis)

    def reduced(self, operation: str, axis: int, keepdims: bool = False) -> Traced:
        found = self.swung(axis, -1).along(operation, 1)
        return found.swung(-1, axis) if keepdims else found[..., 0]

    def take_over(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if function in JOINS:
            options.pop("dtype", None)
            return self.at(function([self.lift(each).slots for each in arguments[0]], *arguments[1:], **options))
        if function in MOVES:
            moved = function(arguments[0].slots, *arguments[1:], **options)
            return [*map(self.at, moved)] if isinstance(moved, list) else self.at(moved)
        if function in (np.full, np.empty):
            return self.lift(np.full(arguments[0], arguments[1] if function is np.full else np.nan))
        if function not in FUNCTIONS:
            raise UntraceableError(f"{function.__name__} cannot be traced.")
        lifted = [self.lift(each) if isinstance(each, np.ndarray) else each for each in arguments]
        return FUNCTIONS[function](*lifted, **options)

    def __array_function__(self, function: Callable[..., Any], types: Any, arguments: Any, options: Any) -> Any:
        return self.take_over(function, *arguments, **options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *arguments: Any, **options: Any) -> Traced:
        name = ON_MASKS.get(ufunc.__name__, ufunc.__name__)
        if (name, method) == ("maximum", "accumulate"):
            return self.over("highest_so_far", options["axis"])
        if name == "matmul" and self.lift(arguments[1]).ndim == 1:
            return self.each("multiply", *arguments).sum(axis=-1)
        if name not in ARITHMETIC or method != "__call__":
            raise UntraceableError(f"{name} cannot be traced.")
        if name == "power" and np.isscalar(arguments[1]) and arguments[1] == 2:
            return self.each("square", arguments[0])
        return self.each(name, *arguments)  # and so `x += y` gives x a new meaning, and changes no other name for it

    def __getitem__(self, key: Any) -> Traced:
        if isinstance(key, Traced):
            stride = self.slots[0].size
            places = key.reshape(*key.shape, *[1] * (self.ndim - 1))
            places = places * stride + np.arange(stride).reshape(self.shape[1:]) if stride > 1 else places
            return places.with_table("take", self.ravel())
        if isinstance(key, tuple) and isinstance(key[-1], Traced) and self.shape[:-1] == (1,):
            return self[0][key[-1]]
        return self.at(self.slots[key])

    def __setitem__(self, key: Any, values: Any) -> None:
        self.slots = self.slots.copy()
        self.slots[key] = self.lift(values).slots

    def __len__(self) -> int:
        return len(self.slots)

    def __iter__(self) -> Iterator[Traced]:
        return map(self.at, self.slots)

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise UntraceableError("A traced value cannot go into a real array.")

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # NumPy looks for several that need not be there
            raise AttributeError(name)
        raise UntraceableError(f"{name} cannot be traced.")

    def __bool__(self) -> NoReturn:
        raise UntraceableError("Code cannot branch on a traced value.")

    shape = property(lambda self: self.slots.shape)
    ndim = property(lambda self: self.slots.ndim)
    size = property(lambda self: self.slots.size)
    T = property(lambda self: self.at(self.slots.T))

    def reshape(self, *shape: Any) -> Traced:
        return self.at(self.slots.reshape(*shape))

    def ravel(self) -> Traced:
        return self.reshape(-1)

    sum = partialmethod(reduced, "sum")
    min = partialmethod(reduced, "min")
    max = partialmethod(reduced, "max")
    argmax = partialmethod(reduced, "argmax")

    def mean(self, axis: int, keepdims: bool = False) -> Traced:
        return self.sum(axis, keepdims) / self.shape[axis]

    def any(self, axis: int | None = None) -> Traced | bool:
        """Of a whole array, this asks whether some work can be skipped. For an unknown setting, none can."""
        return True if axis is None else self.max(axis)

    def all(self) -> bool:
        """This asks whether to raise an error. The page shows a gap instead."""
        return True

    def clip(self, min: Any = None, max: Any = None) -> Traced:
        raised = self if min is None else self.each("maximum", self, min)
        return raised if max is None else self.each("minimum", raised, max)

    def round(self, decimals: int = 0) -> Traced:
        return self.each("rint", self * 10.0**decimals) / 10.0**decimals if decimals else self.each("rint", self)

    def searchsorted(self, values: Traced, side: str = "left") -> Traced:
        return values.with_table(f"search_{side}", self) if self.size else self.lift(np.zeros(values.shape))


class Table(np.ndarray):
    """A real array in which traced values can be looked up."""

    def __getitem__(self, key: Any) -> Any:
        return key.lift(self)[key] if isinstance(key, Traced) else super().__getitem__(key)

    def searchsorted(self, values: Any, side: Any = "left") -> Any:  # type: ignore[override]
        return (values.lift(self) if isinstance(values, Traced) else np.asarray(self)).searchsorted(values, side)


def with_tables(value: Any) -> Any:
    """A copy of a dataclass, with a `Table` for each array within it."""
    if isinstance(value, tuple):
        return tuple(map(with_tables, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{each.name: with_tables(getattr(value, each.name)) for each in fields(value)})
    return value.view(Table) if isinstance(value, np.ndarray) else value


def _where(*arguments: Any) -> Traced:
    return next(each for each in arguments if isinstance(each, Traced)).each("where", *arguments)


def _median(values: Traced, axis: int) -> Traced:
    rising, count = values.over("sort", axis).swung(axis, 0), values.shape[axis]
    return (rising[count // 2] + rising[(count - 1) // 2]) / 2


def _quantiles(values: Traced, levels: list[float], axis: int) -> Traced:
    return values.swung(axis, -1).along("quantiles", len(levels), levels).swung(-1, 0)


def _gradient(values: Traced, axis: int) -> Traced:
    lines, count = values.swung(axis, -1), values.shape[axis]
    before, after = (np.arange(count) - 1).clip(0), (np.arange(count) + 1).clip(max=count - 1)
    return ((lines[..., after] - lines[..., before]) / (after - before)).swung(-1, axis)


def _moving_mean(values: Traced, width: int) -> Traced:
    padded = values[..., np.arange(-(width // 2) - 1, values.shape[-1] + width // 2).clip(0, values.shape[-1] - 1)]
    totals = padded.over("sum_so_far", -1)
    return (totals[..., width:] - totals[..., :-width]) / width


def _nearest(points: Traced, reference: Traced, count: int) -> tuple[Traced, Traced]:
    count = min(count, len(reference))
    found = points.along("nearest", 2 * count, reference.ravel(), holds=count)
    return found[:, :count], found[:, count:]


def _by_row(wanted: Traced, known: Traced, values: Traced) -> Traced:
    rows = wanted.at(np.broadcast_to(wanted.slots, (len(known), wanted.shape[-1])))
    return rows.along("interpolate", wanted.shape[-1], known, values)


FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {
    np.where: _where,
    np.any: Traced.any,
    np.clip: Traced.clip,
    np.round: Traced.round,
    np.sum: lambda values, axis: values.sum(axis),
    np.mean: Traced.mean,
    np.median: _median,
    np.nanquantile: _quantiles,
    np.ptp: lambda values, **options: values.max(**options) - values.min(**options),
    np.linalg.norm: lambda values, axis: np.sqrt((values**2).sum(axis)),
    np.sort: lambda values, axis=-1: values.over("sort", axis),
    np.cumsum: lambda values, axis: values.over("sum_so_far", axis),
    np.diff: lambda values: values[..., 1:] - values[..., :-1],
    np.gradient: _gradient,
    np.nan_to_num: lambda values, nan=0.0: _where(np.isnan(values), nan, values),
    np.isin: lambda values, among: reduce(np.logical_or, (values == each for each in among)),
    np.flatnonzero: lambda mask: np.arange(mask.size),  # as with `any`, no work is skipped
    np.interp: lambda wanted, known, values: wanted.with_table("interpolate", known, values),
    np.take_along_axis: lambda table, places, axis: table[:, places],
    np.broadcast_arrays: lambda *arrays: [*map(arrays[0].at, np.broadcast_arrays(*(each.slots for each in arrays)))],
    brackets: brackets.__wrapped__,  # type: ignore[attr-defined]
    by_row: _by_row,
    moving_mean: _moving_mean,
    nearest: _nearest,
    # The plain forms, which forms.js mirrors.
    Predictor.predict: lambda form, rows: rows.along("predictor", 1, holds=form)[:, 0],
    Mixture.quantiles: lambda form, rows: rows.along("mixture", len(SCORES), holds=form),
    Representation.curves: lambda form, scores, along: scores.along("curve", len(along), along, holds=form),
}
