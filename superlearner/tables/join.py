"""Put files of settings and files of results side by side: on their run id, or row by row where they have none."""

import re
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from superlearner.errors import InputError
from superlearner.tables.formats.files import Selection, as_names
from superlearner.tables.ids import counts_rows, find_id, id_codes, id_numbers, shared_columns
from superlearner.tables.layout.header import distinct_names
from superlearner.tables.names import names_runs
from superlearner.tables.rows import shared_steps
from superlearner.tables.table import AmbiguityError, Table
from superlearner.wording import counted, joined, listed, quoted

ROUNDING = 1e-3  # how far two exports of one setting may differ, as a share of its largest value


def join_tables(tables: list[Table], results: Selection, by_row_allowed: bool) -> Table:
    """`by_row_allowed` is the user's word that files without a common id have their runs in one order."""
    names, _ = distinct_names([table.name for table in tables])  # files of two folders may share a name
    tables = [replace(table, name=name) for table, name in zip(tables, names, strict=True)]
    roles = _holding_results(tables, results)
    pairs = sorted(zip(roles, tables, strict=True), key=lambda pair: pair[0])
    first = pairs[0][1]
    whole = Table(first.frame, [], first.units, first.name)
    if not first.melted_value:  # or else it is the settings that were melted
        whole = replace(whole, paired_outputs=first.paired_outputs)
    for holds_results, table in pairs[1:]:
        whole = _join(whole, table, holds_results, by_row_allowed)
    holders = listed(table.name for holds_results, table in pairs if holds_results)
    return replace(whole, notes=[*whole.notes, f"Took the results from {holders}."])


def _holding_results(tables: list[Table], results: Selection) -> list[bool]:
    names = [table.name for table in tables]
    if results is not None:
        chosen = {PurePath(name).name if name not in names else name for name in as_names(results)}
        if not chosen or not chosen < set(names):
            raise InputError(f"results must name some of {listed(names)}, but not all. It is {quoted(results)}.")
        return [name in chosen for name in names]
    signs = [_by_name(table) for table in tables]
    if signs.count(0) == 1 and len(set(signs)) == 2:  # the one file left over holds what the others do not
        signs[signs.index(0)] = -sum(set(signs))
    if set(signs) == {-1, 1}:
        return [sign > 0 for sign in signs]
    choices: dict[str, Selection] = {name: name for name in names}
    if len(names) > 2:
        choices |= {f"All but {name}": tuple(other for other in names if other != name) for name in names}
    question = f"The names of {listed(names)} do not say which holds the results. Choose it."
    raise AmbiguityError(question, "results", choices)


def _by_name(table: Table) -> int:
    """1 for results and -1 for settings, as a file picker may hand files over in any order."""
    if len(table.paired_outputs) >= table.frame.shape[1] - 1 > 1:  # it is all curves, but for an id
        return 1
    name = table.name.casefold()
    outputs = re.search(r"output|result|respons|target|outcome|(?<![a-z])(out|y)(?![a-z])", name)
    inputs = re.search(r"input|param|design|setting|(?<![a-z])(in|x)(?![a-z])", name)
    return bool(outputs) - bool(inputs)


def _join(left: Table, right: Table, holds_results: bool, by_row_allowed: bool) -> Table:
    shared = shared_columns(left.frame, right.frame)
    key = find_id(left.frame, right.frame)
    rows, notes = _on_id(left, right, key) if key else _by_row(left, right, by_row_allowed)
    ours = left.frame.iloc[rows["left"]].reset_index(drop=True)
    theirs = right.frame.reset_index(drop=True)
    if rows["right"].hasnans:
        theirs = theirs.astype(dict.fromkeys(theirs.select_dtypes(bool), "boolean"))
    theirs = theirs.reindex(rows["right"].fillna(-1).astype(int)).reset_index(drop=True)

    new = {}  # a column of the right -> its name in the whole
    for name in theirs:
        if name in key or counts_rows(right.frame[name]):
            continue
        if name in shared:
            _check_agreement(ours[shared[name]], theirs[name], right.name)
        else:
            new[name] = f"{right.name} {name}" if name in ours else name
    axis = _axis(right.frame, key, list(new))
    marked = right.paired_outputs or [name for name in new if name != axis]
    return Table(
        pd.concat([ours, theirs[list(new)].rename(columns=new)], axis=1),
        left.notes + notes,
        left.units | {new[name]: unit for name, unit in right.units.items() if name in new},
        left.name,
        left.paired_outputs + [new[name] for name in marked if holds_results and name in new],
        right.melted_value if holds_results and right.melted_value else left.melted_value,
    )


def _on_id(left: Table, right: Table, key: dict[str, str]) -> tuple[pd.DataFrame, list[str]]:
    """Which rows of the two go together, and notes."""
    ours, theirs = id_codes(left.frame, right.frame, key)
    right_id, left_id = next(iter(key.items()))
    our_ids, their_ids = left.frame[left_id], right.frame[right_id]
    both = f"{listed(key.values())} of {quoted(left.name)} and {listed(key)} of {quoted(right.name)}"
    if not ours.is_unique and not theirs.is_unique:
        if ours.equals(theirs):
            return _same_rows(len(ours)), [f"Matched row by row, as {both} repeat in the same way."]
        raise InputError(
            f"{both} both repeat ({_some(their_ids[theirs.duplicated()])}), so their rows cannot be matched. "
            "Give each run one row of settings."
        )
    orphans, crashed = ~theirs.isin(ours), ~ours.isin(theirs)
    if their_ids[orphans].count() and _is_off_by_one(our_ids, their_ids):
        raise InputError(f"{both} seem to be one apart, as if only one counted from 0. Number the runs alike in both.")
    if orphans.mean() > 0.5:
        raise InputError(
            f"{both} do not fit: {quoted(left.name)} lacks {_some(their_ids[orphans])}. "
            "Check that the files come from the same runs. To stack them, give them the same columns."
        )
    notes = [f"Joined on {both}."]
    if crashed.any():
        lacking = f"{counted(crashed.sum(), 'row')} that {quoted(right.name)} lacks"
        notes.append(f"Kept {lacking}, with gaps: {quoted(left_id)} {_some(our_ids[crashed])}.")
    if orphans.any():
        lacking = f"{counted(orphans.sum(), 'row')} of {quoted(right.name)} with no settings"
        notes.append(f"Left out {lacking}: {quoted(right_id)} {_some(their_ids[orphans])}.")
    if not theirs.is_unique:
        notes.append(f"{quoted(right.name)} has several rows for a run. Each was given that run's settings.")
    rows = pd.merge(ours.reset_index(name="id"), theirs.reset_index(name="id"), "left", on="id")
    return rows.rename(columns={"index_x": "left", "index_y": "right"}), notes


def _is_off_by_one(ours: pd.Series, theirs: pd.Series) -> bool:
    first, second = id_numbers(ours), id_numbers(theirs)
    if first is None or second is None:
        return False
    return any((second.dropna() + shift).isin(first).all() for shift in (-1, 1))


def _by_row(left: Table, right: Table, allowed: bool) -> tuple[pd.DataFrame, list[str]]:
    if len(left.frame) != len(right.frame):
        sizes = joined(f"{quoted(table.name)} has {counted(len(table.frame), 'row')}" for table in (left, right))
        raise InputError(
            f"{sizes}. Files with no run id in common are matched row by row, so they must be equally long. "
            "Give both a column with the run's number."
        )
    for table in () if allowed else (left, right):
        for name in filter(names_runs, table.frame):
            if (numbers := id_numbers(table.frame[name])) is not None and not numbers.is_monotonic_increasing:
                raise AmbiguityError(
                    f"{quoted(name)} is out of order in {quoted(table.name)}, and the other file has no such id. "
                    "Give it one, or confirm that both list the runs in the same order.",
                    "combine",
                    {"They are in the same order: match them row by row": "pair"},
                )
    note = f"Matched {listed([left.name, right.name])} row by row, as they have no run id in common."
    return _same_rows(len(left.frame)), [note]


def _same_rows(count: int) -> pd.DataFrame:
    return pd.DataFrame({"left": range(count), "right": range(count)})


def _some(ids: pd.Series) -> str:
    distinct = ids.drop_duplicates()
    return joined((str(each).removesuffix(".0") for each in distinct[:5]), total=len(distinct))


def _axis(frame: pd.DataFrame, key: dict[str, str], names: list[str]) -> str | None:
    """Where a run has several rows, the column such as time that tells them apart in the same way in every run."""
    if not key or len(names) == 1 or not frame.dropna(subset=list(key)).duplicated(list(key)).any():
        return None
    return next(iter(shared_steps(frame, list(key), names)), None)


def _check_agreement(first: pd.Series, second: pd.Series, file: str) -> None:
    if all(is_numeric_dtype(values) and not is_bool_dtype(values) for values in (first, second)):
        differs = (first - second).abs() > (ROUNDING * first.abs().max() if first.dtype.kind == "f" else 0)
    else:
        differs = (
            (first.astype("str").str.casefold() != second.astype("str").str.casefold()) & first.notna() & second.notna()
        )
    if differs.any():
        raise InputError(
            f"{quoted(second.name)} is in more than one file, and {quoted(file)} differs in row "
            f"{np.argmax(differs) + 1}. Check that the files hold the same runs, or rename one of the two. "
            "To stack them, give them the same columns."
        )
