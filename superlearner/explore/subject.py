"""One face for whatever is explored: an emulator's output, any fitted model, or a plain function."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from superlearner.emulator import Curve, Emulator, Input, Ranges, Space
from superlearner.errors import ExploringWarning, InputError
from superlearner.predictors import plain_sweep
from superlearner.wording import listed

CURVE_POINTS = 300
DEPENDENT = (
    "The inputs depend on each other in the table, but are varied independently here. The result includes "
    "combinations that were never run."
)


class Predicts(Protocol):
    def predict(self, X: Any, /) -> Any: ...


type Explored = Emulator | Predicts | Callable[..., Any]  # an emulator, any fitted model, or a function
type AnyRanges = Ranges | Sequence[Any]  # by position, for a model whose inputs have no names
type Rows = pd.DataFrame | np.ndarray


class Coded(Protocol):
    def predict(self, coded: np.ndarray) -> np.ndarray: ...
    def sweep(self, coded: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Subject:
    output: str
    model: Coded
    whole_space: Space
    space: Space  # within the user's ranges
    runs: np.ndarray  # coded; no rows where only ranges were given
    from_rows: bool  # whether other inputs come from `runs` unless the user chooses
    members: Mapping[str, Coded] = field(default_factory=dict)
    dependent: bool = False  # whether an emulator's inputs depend on each other in its table
    log: bool = False  # whether the output is drawn on a log scale

    def warn_if_dependent(self) -> None:
        """For whatever varies the inputs independently of each other."""
        if self.dependent:
            warnings.warn(DEPENDENT, ExploringWarning, stacklevel=3)

    def inside(self, coded: np.ndarray) -> np.ndarray:
        """Which rows the ranges leave."""
        kept = np.ones(len(coded), dtype=bool)
        for column, (narrow, whole) in enumerate(zip(self.space, self.whole_space, strict=True)):
            if replace(narrow, log=whole.log) != whole:
                kept &= narrow.contains(coded[:, column])
        return kept


def subject_of(
    model: Explored,
    output: Any = None,
    ranges: Any = None,
    data: Rows | None = None,
    log: Sequence[str] | None = None,
    several: bool = False,
) -> Subject:
    """With `several`, the output may be a curve, which is thinned out, or have several labels."""
    if not isinstance(model, Emulator):
        return _foreign_subject(model, output, ranges, data, log)
    trained, known = model.output(output) if several else model.number(output), model.neighbourhood
    if isinstance(trained.kind, Curve):
        trained = replace(trained, kind=trained.kind.thinned(CURVE_POINTS))
    runs = model.shown_runs if data is None else model.without_gaps(model.encode(pd.DataFrame(data))[0])
    space, from_rows = model.space.restrict(ranges, log), (known.dependent and model.shows_runs) or data is not None
    subject = Subject(trained.name, trained, model.space, space, runs, from_rows, trained.members, known.dependent)
    return replace(subject, log=trained.kind.log)


@dataclass(frozen=True)
class _Foreign:
    """Somebody else's model, given the kind of table that it expects."""

    call: Callable[[Any], Any]
    space: Space
    as_table: Callable[[pd.DataFrame], Any]
    column: Any  # which of several results to explore

    def predict(self, coded: np.ndarray) -> np.ndarray:
        result = self.call(self.as_table(self.space.decode(coded)))
        try:
            if isinstance(result, pd.DataFrame) and self.column in result.columns:
                result = result[self.column]
            values = np.asarray(result, dtype=float)
            if values.ndim == 2:
                values = values[:, 0 if values.shape[1] == 1 else int(self.column)]
            return values.reshape(len(coded))
        except (TypeError, ValueError, IndexError) as error:
            raise InputError(
                "The model must return one number for each row. If it returns several, choose one with `output`."
            ) from error

    def sweep(self, coded: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray:
        return plain_sweep(self.predict, coded, column, grid)


def _foreign_subject(model: Any, output: Any, ranges: Any, data: Any, log: Sequence[str] | None) -> Subject:
    call = getattr(model, "predict_proba", None) or getattr(model, "predict", model)
    if not callable(call):
        raise InputError("The model must be an emulator, a fitted model with a predict method, or a function.")
    if data is None and ranges is None:
        raise InputError("Say where to explore this model: give `ranges` for its inputs, or its rows as `data`.")
    named = isinstance(ranges, Mapping) if data is None else isinstance(data, pd.DataFrame)
    if ranges is not None:
        pairs = ranges.items() if isinstance(ranges, Mapping) else enumerate(ranges)
        ranges = {str(name): wanted for name, wanted in pairs}

    if data is None:
        names = _fitted_columns(model, list(ranges)) if named else list(ranges)
        whole = Space(tuple(input_from_range(name, ranges[name]) for name in names))
        runs, ranges, categorical = np.empty((0, len(names))), None, {}
    else:
        frame = pd.DataFrame(data)
        names = _fitted_columns(model, list(frame.columns)) if named else list(frame.columns)
        frame = frame[names].rename(columns=str)
        whole = Space(tuple(_input_from_column(name, frame[name]) for name in frame.columns))
        runs = whole.encode(frame)
        categorical = {name: kind for name, kind in frame.dtypes.items() if isinstance(kind, pd.CategoricalDtype)}
    wants_names = hasattr(model, "feature_names_in_") or (named and not hasattr(model, "n_features_in_"))
    headers = names if named else getattr(model, "feature_names_in_", names)

    def as_table(settings: pd.DataFrame) -> Any:
        return settings.astype(categorical).set_axis(headers, axis=1) if wants_names else settings.to_numpy()

    foreign = _Foreign(call, whole, as_table, _result_column(model, output))
    name = "prediction" if output is None else str(output)
    return Subject(name, foreign, whole, whole.restrict(ranges, log), runs, from_rows=data is not None)


def _fitted_columns(model: Any, given: list[Any]) -> list[Any]:
    names = list(getattr(model, "feature_names_in_", given))
    if missing := [name for name in names if name not in given]:
        raise InputError(f"The model was fitted with {listed(missing)}. Add that to `data` or `ranges`.")
    return names


def _result_column(model: Any, output: Any) -> Any:
    """For a classifier, the column of the class asked for, or of the second of two."""
    classes = list(getattr(model, "classes_", [])) if hasattr(model, "predict_proba") else []
    if output in classes:
        return classes.index(output)
    return 1 if len(classes) == 2 else output


def input_from_range(name: str, wanted: Any) -> Input:
    if isinstance(wanted, range):
        if not wanted or abs(wanted.step) != 1:
            raise InputError(f"The range of '{name}' is {wanted}. It must have every whole number on its way.")
        return Input(name, "whole", min(wanted), max(wanted))
    values = list(wanted) if isinstance(wanted, list | tuple | np.ndarray) else [wanted]
    if values and all(isinstance(value, str | bool) for value in values):
        return Input.of_levels(name, values)
    number = Input(name, "number", -np.inf, np.inf).restrict(values)
    if not np.isfinite(number.high - number.low):
        raise InputError(f"The range of '{name}' needs two finite ends.")
    return number


def _input_from_column(name: str, values: pd.Series) -> Input:
    if values.isna().all():
        raise InputError(f"Column '{name}' of `data` holds no values. Fill it or leave it out.")
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return Input.from_values(name, values, "whole" if pd.api.types.is_integer_dtype(values) else "number")
    if values.isna().any():
        raise InputError(f"Column '{name}' of `data` has missing labels. Fill them or drop those rows.")
    return Input.of_levels(name, sorted(values.unique().tolist(), key=str))
