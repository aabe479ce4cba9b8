"""Questions about a table's rows: which share a setting, which follow one another, and which pass a filter."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from superlearner.errors import InputError
from superlearner.tables.values.columns import column_kind
from superlearner.tables.values.labels import match_levels
from superlearner.wording import listed, quoted


def setting_ids(settings: pd.DataFrame | np.ndarray) -> np.ndarray:
    """Equal rows share an id, 0 to k-1 in order of first appearance. A gap equals a gap."""
    frame = pd.DataFrame(settings, copy=False)
    ids = np.zeros(len(frame), dtype=np.int64)
    for _, values in frame.items():
        ids = split_by(ids, values)
        if len(ids) and ids[-1] == len(ids) - 1:  # every row differs already
            break
    return ids


def split_by(ids: np.ndarray, values: pd.Series) -> np.ndarray:
    """Setting ids with one more column taken into account."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return pd.factorize(ids * len(distinct) + codes)[0]


def shared_steps(frame: pd.DataFrame, key: list[str], names: Iterable[str]) -> list[str]:
    """Those columns that tell apart the rows with one value of the `key`, in about the same way for every value."""
    longest = frame.value_counts(key).max()
    steps = (name for name in names if frame[name].nunique() <= 1.5 * longest)
    return [name for name in steps if not frame.duplicated([*key, name]).any()]


def as_numbers(values: pd.Series) -> np.ndarray:
    """With a code for each label, and NaN at the gaps."""
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(dtype=float, na_value=np.nan)
    return np.where(values.isna(), np.nan, pd.factorize(values, sort=True)[0])


def smoothness(numbers: np.ndarray) -> float:
    """From 0 for values in no order to 1 for a curve that moves little from row to row."""
    ranks = pd.Series(numbers[:20_000]).dropna().rank().to_numpy()
    return float(1 - np.mean(np.diff(ranks) ** 2) / (2 * ranks.var())) if len(np.unique(ranks)) > 1 else 0.0


def require_columns(frame: pd.DataFrame, names: Iterable[str], table: str = "The table") -> None:
    if missing := [name for name in names if name not in frame.columns]:
        close = get_close_matches(str(missing[0]), list(map(str, frame.columns)), 1)
        advice = f"Did you mean {quoted(close[0])}?" if close else f"Its columns are {listed(frame.columns, 30)}."
        raise InputError(f"{table} has no column {listed(missing)}. {advice}")


def rows_within(frame: pd.DataFrame, keep: Mapping[str, Any]) -> np.ndarray:
    """Which rows pass every filter: a (low, high) tuple, with None for an open end, or a list of levels."""
    require_columns(frame, keep)
    kept = np.ones(len(frame), dtype=bool)
    for name, wanted in keep.items():
        values = frame[name]
        if isinstance(wanted, tuple) and column_kind(values) in ("number", "whole"):
            if len(wanted) != 2 or not all(end is None or pd.api.types.is_number(end) for end in wanted):
                raise InputError(f"The filter on {quoted(name)} must be a (low, high) pair or a list of values.")
            low, high = wanted
            inside = values.between(-np.inf if low is None else low, np.inf if high is None else high)
        else:
            choices = pd.Series(list(wanted) if pd.api.types.is_list_like(wanted) else [wanted], dtype=object)
            # A label with no row left still counts, so that 'aa' is not taken for 'AA' in its absence.
            levels = values.astype("category").cat
            inside = levels.codes.isin(match_levels(choices, levels.categories.tolist()))
        passes = inside.to_numpy(dtype=bool, na_value=False)
        # Every value ticked, or both ends open, is no filter, and keeps the gaps too.
        if not (passes[values.notna()].all() and (wanted == (None, None) or not isinstance(wanted, tuple))):
            kept &= passes
    if keep and not kept.any():
        raise InputError(f"No row passes the filter on {listed(keep)}. Widen or remove it.")
    return kept
