"""Melted results: a row for each result of a run, with its name in one column and its value in another."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from superlearner.tables.layout.header import distinct_names
from superlearner.tables.names import names_rows, words_of
from superlearner.tables.refusals import check_size
from superlearner.tables.rows import as_numbers, setting_ids, split_by
from superlearner.tables.table import AmbiguityError, Table
from superlearner.tables.values.columns import column_kind
from superlearner.wording import counted, listed, quoted

# How many times larger one label's values are than another's. A label that is an input can shift or scale a result
# a long way, but then the labels' values rise and fall together.
FAR_APART, FAR_APART_IF_ALIKE = 10, 100
MOST_RESULTS = 2000
ALIKE = 0.8  # a rank correlation
_OF_SETTINGS = r"(parameter|param|input|setting)s?( name)?"
_LABEL = re.compile(
    r"(variable|var|metric|measure|measurement|quantity|qoi|output|result|response|outcome|statistic|stat|indicator"
    rf"|reporter|observable|key|name)s?( name)?|{_OF_SETTINGS}"
)
_VALUE = re.compile(r"(\w+ )?(value|val)s?|result|measurement|reading")


@dataclass(frozen=True)
class Melted:
    label: str  # the column that names each row's result
    value: str
    evident: bool  # whether the columns' names say so


def find_melted(frame: pd.DataFrame) -> Melted | None:
    """Melted by the columns' names, or else by values that lie on a clearly different scale for each label."""
    return _find(frame, on_any_scale=False)


def spread_melted(table: Table, melted: bool | None) -> Table:
    """The table with a column for each result, if it is melted. `melted` is the user's word."""
    found = None if melted is False else find_melted(table.frame)
    if melted and not found:
        found = _find(table.frame, on_any_scale=True)
    if not found:
        return table
    frame = table.frame
    codes, labels = pd.factorize(frame[found.label])
    if not (found.evident or melted):
        raise AmbiguityError(
            f"{quoted(found.value)} lies on a different scale for each label of {quoted(found.label)} "
            f"({listed(labels, 3)}), so these may name different results. Choose what they are.",
            "melted",
            {"They name results: make a column of each": True, "They are the levels of an input": False},
        )
    keys = _keys(frame, found, codes)
    runs = _runs(frame, keys, codes)
    wide = frame[keys].iloc[np.unique(runs, return_index=True)[1]].reset_index(drop=True)
    names, renamed = distinct_names([*keys, *map(str, labels)])
    results = names[len(keys) :]
    values = pd.DataFrame(_spread(frame[found.value], runs, codes), columns=results)
    notes = [
        f"Spread {quoted(found.value)} into a column for each {quoted(found.label)}, {listed(results)}, "
        f"which leaves {counted(len(wide), 'row')}.",
        *renamed,
    ]
    if dropped := [name for name in frame if name not in (*keys, found.label, found.value)]:
        notes.append(f"Left out {listed(dropped)}, which described single rows or labels.")
    are_settings = re.fullmatch(_OF_SETTINGS, words_of(found.label))
    return replace(
        table,
        frame=pd.concat([wide, values], axis=1),
        notes=table.notes + notes,
        units={name: unit for name, unit in table.units.items() if name in keys},
        paired_outputs=[name for name in table.paired_outputs if name in keys] + ([] if are_settings else results),
        melted_value="" if are_settings else found.value,
    )


def _find(frame: pd.DataFrame, on_any_scale: bool) -> Melted | None:
    kinds = frame.dtypes.to_dict()
    numeric = [name for name, kind in kinds.items() if is_numeric_dtype(kind) and not is_bool_dtype(kind)]
    for label in (name for name, kind in kinds.items() if kind.kind == "O"):
        codes, labels = _coded(frame[label])
        if not 2 <= len(labels) <= min(MOST_RESULTS, len(frame) / 2) or codes.min() < 0:
            continue
        if column_kind(frame[label]) == "date":  # a curve's axis
            continue
        named = [name for name in numeric if _VALUE.fullmatch(words_of(str(name)))]
        if len(named) == 1 and _LABEL.fullmatch(words_of(str(label))):
            found = Melted(label, named[0], evident=True)
            keys = _keys(frame, found, codes)
            if keys and _runs(frame, keys, codes).max() < 0.75 * len(frame) - 1:
                return found
        counts = np.bincount(codes)
        if counts.min() < max(3, 0.8 * counts.max()):
            continue
        ratios = {name: _scale_ratio(frame[name], codes) for name in numeric}
        value = max(ratios, key=ratios.__getitem__, default=None)
        if value is None or (ratios[value] < FAR_APART and not on_any_scale):
            continue
        found = Melted(label, value, evident=False)
        keys = _keys(frame, found, codes)
        if not keys or (runs := _runs(frame, keys, codes)).max() >= 1.1 * counts.max():
            continue
        if on_any_scale or ratios[value] >= FAR_APART_IF_ALIKE or not _are_alike(_spread(frame[value], runs, codes)):
            return found
    return None


def _coded(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """A DataFrame may hold lists, which cannot be hashed."""
    return pd.factorize(values.astype("str") if values.dtype == object else values)


def _scale_ratio(values: pd.Series, codes: np.ndarray) -> float:
    """The largest mean size of a label's values over the smallest, among the labels whose values vary."""
    sizes = np.abs(as_numbers(values))
    known = np.isfinite(sizes)
    sizes, codes = sizes[known], codes[known]
    counts = np.bincount(codes).clip(1)
    means = np.bincount(codes, sizes) / counts
    means = means[np.bincount(codes, np.abs(sizes - means[codes])) / counts > 1e-9 * means]
    return float(means.max() / means.min()) if len(means) else 0.0


def _keys(frame: pd.DataFrame, melted: Melted, codes: np.ndarray) -> list[str]:
    """The columns that describe a run, and not a row, as row names do, or a label, as its unit does."""
    keys = []
    for name in frame.columns.drop([melted.label, melted.value]):
        own, levels = _coded(frame[name])
        is_counter = names_rows(str(name)) or (melted.evident and words_of(str(name)) == "id")
        of_row = is_counter and len(levels) == len(frame)
        of_label = len(levels) > 1 and len(pd.unique(own * len(frame) + codes)) == codes.max() + 1
        if not of_row and not of_label:
            keys.append(name)
    return keys


def _runs(frame: pd.DataFrame, keys: list[str], codes: np.ndarray) -> np.ndarray:
    """Each row's run, from 0. Where a setting has a label again, a replicate begins."""
    ids = setting_ids(pd.DataFrame({name: _coded(frame[name])[0] for name in keys}, range(len(frame))))
    return split_by(ids, pd.Series(ids).groupby([ids, codes]).cumcount())


def _spread(values: pd.Series, runs: np.ndarray, codes: np.ndarray) -> np.ndarray:
    check_size(size=8 * int(runs.max() + 1) * int(codes.max() + 1))
    wide = np.full((runs.max() + 1, codes.max() + 1), np.nan)
    wide[runs, codes] = as_numbers(values)
    return wide


def _are_alike(wide: np.ndarray) -> bool:
    return bool(pd.DataFrame(wide[:2000, :50]).corr("spearman").min(axis=None) > ALIKE)
