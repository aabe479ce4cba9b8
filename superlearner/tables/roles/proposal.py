"""A proposed role for each column, and the inputs to use when none are named."""

import re
from collections.abc import Iterable

import pandas as pd

from superlearner.errors import InputError
from superlearner.tables.failures import failed_by_status
from superlearner.tables.layout.behaviorspace import reporters
from superlearner.tables.layout.melted import find_melted
from superlearner.tables.names import words_of
from superlearner.tables.roles.bookkeeping import INPUT_PREFIX, STATUS, find_bookkeeping
from superlearner.tables.roles.dependence import added_share
from superlearner.tables.roles.doubts import MOSTLY_EMPTY, NUMBERS_RUNS, SAMPLE_ROWS, doubtful_inputs
from superlearner.tables.roles.spread import CLEARLY_EVEN, even_columns, evenness
from superlearner.tables.roles.twins import restating
from superlearner.tables.rows import as_numbers, require_columns
from superlearner.tables.values.columns import column_kind, tidy_frame
from superlearner.wording import joined, quoted

ROLES = ("input", "output", "group", "weight", "ignored")
MOST_OUTPUT_LABELS = 20
FAIR_SHARE = 0.28  # of the runs: nearly a third
STATUS_OR_SET = "Unless you set it, it says which runs failed, and those are left out."
_OUTPUT_PREFIX = re.compile(r"o_|(?i:(out|output)[_.:])")
_OUTPUT_NAME = re.compile(r"(output|outcome|response|result|target|objective|obj fn|response fn) ?\d*|y ?\d+")


class RolesError(InputError):
    """Some columns could be inputs or results. Naming the inputs settles it, and `inputs` are the likely ones."""

    def __init__(self, message: str, inputs: list[str] | None = None) -> None:
        super().__init__(message)
        self.inputs = inputs or []


def propose_roles(
    frame: pd.DataFrame, outputs: Iterable[str] = (), curves: Iterable[str] = (), traits: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row for each column: its kind, its role, the reason, and whether to `ask` the user before going by it.

    outputs: those that the file itself marks as results, which are `Table.paired_outputs`.
    curves: those that stand for a curve, or sum one up. Other columns may be results too.
    traits: those curves' `Runs.traits`.
    """
    frame, outputs = tidy_frame(frame).frame, list(outputs)
    roles = find_bookkeeping(frame)
    of_curves = {name: "It is a curve, or sums one up." for name in curves if name not in roles}
    usable = [name for name in frame if name not in roles]
    results = _marked_results(frame, usable, outputs)
    doubts: dict[str, str] = {}
    if of_curves and not results:
        doubts = _doubts(frame, [name for name in usable if name not in of_curves], list(of_curves), traits)
    results |= of_curves
    if not results:
        results, doubts = _likely_results(frame, usable, [name for name in roles if roles[name][1] == STATUS])
    doubts |= _doubtful_statuses(frame, outputs)
    for name, reason in (results | doubts).items():
        if column_kind(frame[name]) == "category" and frame[name].nunique() > MOST_OUTPUT_LABELS:
            roles[name] = "ignored", f"{reason} An output can have at most {MOST_OUTPUT_LABELS} labels."
        else:
            roles[name] = "ignored" if reason in (MOSTLY_EMPTY, NUMBERS_RUNS, STATUS_OR_SET) else "output", reason
    plain = "input", "It varies between runs, and nothing marks it as a result."
    rows = [(name, column_kind(frame[name]), *roles.get(name, plain), name in doubts) for name in frame]
    return pd.DataFrame(rows, columns=["column", "kind", "role", "reason", "ask"])


def default_inputs(
    frame: pd.DataFrame,
    outputs: Iterable[str],
    exclude: Iterable[str] = (),
    marked: Iterable[str] = (),
    traits: pd.DataFrame | None = None,
) -> list[str]:
    """Every column that is not an output, excluded, `marked` by the file as a result, or bookkeeping.

    If one of those could be a result too, a RolesError gives the inputs to name.
    """
    frame = tidy_frame(frame).frame
    outputs, exclude, marked = [outputs] if isinstance(outputs, str) else list(outputs), list(exclude), list(marked)
    require_columns(frame, outputs)
    if (melted := find_melted(frame)) and melted.value in outputs and melted.label not in exclude:
        raise RolesError(
            f"{quoted(melted.value)} seems to hold several results, which {quoted(melted.label)} names. One score for "
            "them all would be falsely good. Give each a column of its own, as read_table does, or name the inputs."
        )
    taken = {*exclude, *find_bookkeeping(frame)}
    usable = [name for name in frame if name not in taken or name in outputs]
    results = _marked_results(frame, usable, marked)
    inputs = [name for name in usable if name not in outputs and name not in results]
    doubts = {} if results else _doubts(frame, inputs, outputs, traits)
    doubts |= _doubtful_statuses(frame, [*outputs, *exclude, *marked])
    if doubts:
        likely = [name for name in inputs if name not in doubts]
        reasons = " ".join(f"{quoted(name)}: {doubts[name]}" for name in list(doubts)[:3])
        raise RolesError(
            f"{joined(map(quoted, doubts), 30)} may not have been set before the runs, and a result that is used as an "
            f"input gives a falsely good emulator. {reasons} Name the inputs. Without those in doubt, they are:\n"
            f"inputs={likely!r}",
            likely,
        )
    if not inputs:
        raise InputError("No input is left: the other columns are constant, empty, text or counters. Name the inputs.")
    return inputs


def _doubtful_statuses(frame: pd.DataFrame, results: Iterable[str]) -> dict[str, str]:
    """A bearing may be set to 'ok' or 'worn'. A design would then give each label a fair share of the runs."""
    labelled = [
        name for name in frame.columns.difference(list(results), sort=False) if column_kind(frame[name]) == "category"
    ]
    failed = {name: failed_by_status(name, frame[name]) for name in labelled}
    return {name: STATUS_OR_SET for name, rows in failed.items() if rows is not None and rows.mean() > FAIR_SHARE}


def _marked_results(frame: pd.DataFrame, columns: list[str], marked: Iterable[str]) -> dict[str, str]:
    """Where the file tells settings from results, all the results. Otherwise none."""
    marked = set(marked) or set(reporters(list(frame.columns)))
    return {name: "The file marks it as a result." for name in columns if name in marked}


def _by_prefix(columns: list[str]) -> dict[str, str]:
    if found := [name for name in columns if _OUTPUT_PREFIX.match(name)]:
        return dict.fromkeys(found, "Its prefix marks it as an output.")
    marked = [name for name in columns if INPUT_PREFIX.match(name)]
    if marked and (marked[0] == columns[0] or 2 * len(marked) >= len(columns)):  # one i_max is no convention
        return {name: "It lacks the prefix that marks the inputs." for name in columns if name not in marked}
    return {}


def _by_name(columns: list[str]) -> dict[str, str]:
    bare = () if {"x", "z"} & {name.casefold() for name in columns} else ("y", "Y")
    named = [name for name in columns if name in bare or _OUTPUT_NAME.fullmatch(words_of(name))]
    return dict.fromkeys(named, "Its name marks it as an output.") if len(named) < len(columns) else {}


def _doubts(
    frame: pd.DataFrame, inputs: list[str], outputs: list[str], traits: pd.DataFrame | None = None
) -> dict[str, str]:
    columns = [name for name in frame if name in inputs or name in outputs]
    by_names = _by_prefix(columns) or (_by_name(columns) if set(outputs) <= set(_by_name(columns)) else {})
    found = {name: reason for name, reason in by_names.items() if name in inputs}
    by_values = {} if traits is None or traits.empty else restating(frame[inputs].iloc[: len(traits)], traits)
    by_values |= doubtful_inputs(frame, [name for name in inputs if name not in found | by_values], outputs)
    return found | {name: reason for name, reason in by_values.items() if not INPUT_PREFIX.match(name)}


def _likely_results(
    frame: pd.DataFrame, columns: list[str], statuses: list[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The results that need no question, and the columns to ask about."""
    numeric = [name for name in columns if column_kind(frame[name]) != "category" or frame[name].nunique() == 2]
    if len(columns) < 2 or not numeric:
        return {}, {}
    if named := _by_prefix(columns) or _by_name(columns):
        return named, _doubts(frame, [name for name in columns if name not in named], list(named))
    last = ([name for name in numeric if column_kind(frame[name]) != "category"] or numeric)[-1]
    by_place = {last: "It is the last column of numbers, where the output usually is."}
    others = [name for name in columns if name != last]
    doubts = _doubts(frame, others, [last])
    sample = frame.sample(min(len(frame), SAMPLE_ROWS), random_state=0)
    numbers = pd.DataFrame({name: as_numbers(sample[name]) for name in columns})
    even = even_columns(numbers)
    chosen = [name for name in others if name in even and name not in doubts]
    # A last column that looks chosen is the output only if others that look chosen explain it.
    explained = added_share(numbers, last, [], chosen or others, 1e-2)
    if explained or evenness(numbers[last].to_numpy()) < 2 * CLEARLY_EVEN or len(frame) < 10:
        return ({}, doubts | by_place) if doubts else (by_place, {})
    doubts |= {name: "Its values bunch up, unlike the others'." for name in others if name not in [*even, *doubts]}
    doubts = doubts or doubtful_inputs(frame, columns, [])
    doubts = doubts or dict.fromkeys(statuses, "It says how each run ended, and no other column looks like a result.")
    return ({}, doubts) if doubts else (by_place, {})
