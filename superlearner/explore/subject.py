"""One face for whatever is explored: an emulator's output, any fitted model, or a plain function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from superlearner.emulator import Emulator
from superlearner.emulator.space import Input, Space
from superlearner.errors import InputError

BATCH_ROWS = 100_000


@dataclass(frozen=True)
class Subject:
    output: str
    model: Any  # has predict(coded) and sweep(coded, column, grid)
    whole_space: Space
    space: Space  # within the user's ranges
    runs: np.ndarray  # coded; no rows where only ranges were given
    from_rows: bool  # whether other inputs come from `runs` unless the user chooses
    members: Mapping[str, Any] = field(default_factory=dict)

    def inside(self, coded: np.ndarray) -> np.ndarray:
        """Which rows the ranges leave."""
        kept = np.ones(len(coded), dtype=bool)
        for column, (narrow, whole) in enumerate(zip(self.space, self.whole_space, strict=True)):
            if replace(narrow, log=False) != whole:
                kept &= narrow.contains(coded[:, column])
        return kept


def subject_of(
    model: Any, output: Any = None, ranges: Any = None, data: Any = None, log: Sequence[str] = ()
) -> Subject:
    log = [log] if isinstance(log, str) else [str(name) for name in log]
    if not isinstance(model, Emulator):
        return _foreign_subject(model, output, ranges, data, log)
    fitted = model.model(output)
    runs = model.runs if data is None else _complete(model.space, model.space.encode(pd.DataFrame(data)))
    from_rows = model.dependent or data is not None
    return Subject(fitted.name, fitted, model.space, model.space.restrict(ranges, log), runs, from_rows, fitted.members)


def by_importance(emulator: Emulator, outputs: Sequence[str] | None = None) -> list[str]:
    """The inputs, those that matter most to `outputs` (by default, all) first."""
    importance = np.sum([emulator.model(output).importance for output in outputs or emulator.outputs], axis=0)
    return [emulator.inputs[position] for position in np.argsort(-importance, kind="stable")]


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
        rows = max(1, BATCH_ROWS // len(grid))
        batches = []
        for start in range(0, len(coded), rows):
            batch = np.repeat(coded[start : start + rows], len(grid), axis=0)
            batch[:, column] = np.tile(grid, len(batch) // len(grid))
            batches.append(self.predict(batch))
        return np.concatenate(batches).reshape(len(coded), len(grid))


def _foreign_subject(model: Any, output: Any, ranges: Any, data: Any, log: Sequence[str]) -> Subject:
    call = getattr(model, "predict_proba", None) or getattr(model, "predict", model)
    if not callable(call):
        raise InputError("The model must be an emulator, a fitted model with a predict method, or a function.")
    if data is None and ranges is None:
        raise InputError("Say where to explore this model: give `ranges` for its inputs, or its rows as `data`.")
    named = isinstance(ranges, Mapping) if data is None else isinstance(data, pd.DataFrame)
    if ranges is not None:
        pairs = ranges.items() if isinstance(ranges, Mapping) else enumerate(ranges)
        ranges = {str(name): limit for name, limit in pairs}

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
    for name in names:
        if name not in given:
            raise InputError(f"The model was fitted with '{name}'. Add it to `data` or `ranges`.")
    return names


def _result_column(model: Any, output: Any) -> Any:
    """For a classifier, the column of the class asked for, or of the second of two."""
    classes = list(getattr(model, "classes_", [])) if hasattr(model, "predict_proba") else []
    if output in classes:
        return classes.index(output)
    return 1 if len(classes) == 2 else output


def input_from_range(name: str, limit: Any) -> Input:
    if isinstance(limit, range):
        return Input(name, "whole", min(limit), max(limit))
    values = list(limit) if isinstance(limit, list | tuple | np.ndarray) else [limit]
    if values and all(isinstance(value, str | bool) for value in values):
        return _labelled(name, values)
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
    return _labelled(name, sorted(values.unique().tolist(), key=str))


def _labelled(name: str, levels: list[Any]) -> Input:
    kind = "flag" if all(isinstance(level, bool) for level in levels) else "category"
    return Input(name, kind, 0, len(levels) - 1, tuple(levels), tuple(range(len(levels))))


def _complete(space: Space, coded: np.ndarray) -> np.ndarray:
    gaps = np.isnan(coded).any(axis=0)
    if gaps.any():
        raise InputError(f"Column '{space.names[gaps.argmax()]}' of `data` has gaps. Fill them or drop those rows.")
    return coded
