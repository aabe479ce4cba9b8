"""Runs that failed, as a status column or a code in place of a result marks them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner.tables.names import words_of
from superlearner.tables.rows import require_columns
from superlearner.tables.values.columns import column_kind
from superlearner.wording import listed, quoted

NINES = [10.0**digits - step for digits in range(2, 13) for step in (1, 0.1, 0.01)]
CODES = [-1.0, -9.0, -999.25, *NINES, *(-code for code in NINES)]
# These are codes only where they recur, far from every real result.
RARER_CODES = [
    *(-float(digit * length) for digit in "12345678" for length in range(3, 10)),
    *(-(10.0**power) for power in range(2, 20)),
    *(10.0**power for power in range(9, 20)),
    -(2.0**15),
    -(2.0**31),
]
FAR = 100  # ranges of the real results, at which any value that recurs is a code
HUGE = 1e20  # such as 1e30 or the largest float, which some programs write for 'no result'

_WORKED = re.compile(
    r"ok|okay|done|fine|good|normal|valid|solved|optimal|converged|finished|completed?|succe(ss\w*|eded)"
)
_FAILED = re.compile(
    r".*(fail|error|crash|diverge|abort|timeout|timed out|killed|cancel|unstable|invalid|incomplete|out of memory).*"
    r"|(not|no|did not|un|non) ?(converge|finish|complete|solve|succe|ok).*|oom|err"
)
_DENIED = re.compile(r"\b(no|without|0) (error|failure)s?\b")
_ONLY_OF_RUNS = re.compile(r"ok|okay|done|solved|converged|completed|succe(ss|ssful|eded)|optimal")
_HARMLESS = re.compile(rf"{_DENIED.pattern}|warn|^(ok|okay|done|solved|converged|completed) (?!.*(error|fail))")
_PART = r"((run|sim|simulation|solver|job|is|has) )?"
_STATUS = re.compile(rf"{_PART}(status|message)")
_EXIT_CODE = re.compile(rf"{_PART}(status|(exit|return|error|status) ?(code|status)|rc|ierr)")
_TRUE_IF_WORKED = re.compile(
    rf"{_PART}(status|ok|valid|solved|converged|convergence|finished|completed|success|succeeded)"
)
_TRUE_IF_FAILED = re.compile(rf"{_PART}(failed|error|crash|crashed|diverged|aborted|timeout|timed out)")


@dataclass(frozen=True, eq=False)
class FailedRuns:
    value: float
    rows: np.ndarray  # True where every output has the value


@dataclass(frozen=True, eq=False)
class Failure:
    """One mark of failure, and the results that it voids."""

    rows: np.ndarray
    outputs: list[str]
    evidence: str  # completes "In 5 rows ..."


def find_failures(frame: pd.DataFrame, outputs: Iterable[str], in_use: Iterable[str] = ()) -> list[Failure]:
    """A column that is an output, or otherwise `in_use`, is no status: a structure that fails is a result."""
    outputs, found = list(outputs), []
    for name in frame.columns.difference([*outputs, *in_use], sort=False):
        if (rows := failed_by_status(name, frame[name])) is not None:
            found.append(Failure(rows, outputs, f"{quoted(name)} is {listed(frame[name][rows].unique(), 3)}"))
    numeric = [name for name in outputs if column_kind(frame[name]) in ("number", "whole")]
    results = frame[numeric].astype(float)
    while shared := failed_runs(results, numeric):
        subject = "every output" if len(numeric) > 1 else quoted(numeric[0])
        found.append(Failure(shared.rows, outputs, f"{subject} is {shared.value:g}"))
        results = results.mask(pd.Series(shared.rows, results.index), axis=0)
    for name in numeric if len(numeric) > 1 else ():
        while own := failed_runs(results, [name]):
            found.append(Failure(own.rows, [name], f"{quoted(name)} is {own.value:g}"))
            results[name] = results[name].mask(own.rows)
    return found


def failed_by_status(name: str, values: pd.Series) -> np.ndarray | None:
    """The rows that a status column marks as failed, or None if it is no such column or marks none."""
    words, kind = words_of(name), column_kind(values)
    if kind in ("category", "text") and values.nunique() <= 200:
        labels = {label: words_of(str(label)) for label in values.dropna().unique()}
        worked = [label for label, text in labels.items() if _WORKED.fullmatch(text)]
        failed = [label for label, text in labels.items() if _FAILED.fullmatch(text) and not _DENIED.search(text)]
        if any(_ONLY_OF_RUNS.fullmatch(text) for text in labels.values()):  # whatever else it says is then a failure
            failed = [label for label, text in labels.items() if label not in worked and not _HARMLESS.search(text)]
            worked = [label for label in labels if label not in failed]
        if _TRUE_IF_FAILED.fullmatch(words) and values.isna().mean() > 0.5:  # it is filled in only where one failed
            failed = [label for label, text in labels.items() if text and not _HARMLESS.search(text)]
        says_how_it_went = _STATUS.fullmatch(words) or _TRUE_IF_FAILED.fullmatch(words)
        marked = values.isin(failed) if says_how_it_went or (worked and len(worked + failed) == len(labels)) else None
    elif kind in ("flag", "whole") and words in ("exitflag", "exit flag"):  # MATLAB's solvers worked if it is positive
        marked = values <= 0
    elif kind == "whole" and _EXIT_CODE.fullmatch(words):
        # An exit code is 0 for a run that worked. A bare status of mostly 1 means the opposite.
        works = 1 if _STATUS.fullmatch(words) and values.mode()[0] == 1 else 0
        marked = values.notna() & (values != works) if np.mean(values == works) > 0.5 or " " in words else None
    elif kind in ("flag", "whole") and values.dropna().isin([0, 1]).all():
        marks = 0 if _TRUE_IF_WORKED.fullmatch(words) else 1 if _TRUE_IF_FAILED.fullmatch(words) else None
        marked = None if marks is None else values == marks
    else:
        return None
    rows = None if marked is None else marked.to_numpy(dtype=bool, na_value=False)
    return rows if rows is not None and 0 < rows.sum() < len(rows) else None


def failed_runs(frame: pd.DataFrame, outputs: Iterable[str]) -> FailedRuns | None:
    """The rows where a code such as -1 or -999 stands in for every output, if there are any."""
    outputs = list(outputs)
    require_columns(frame, outputs)
    numeric = [name for name in outputs if column_kind(frame[name]) in ("number", "whole")]
    if not numeric:
        return None
    values = frame[numeric].to_numpy(dtype=float, na_value=np.nan)
    lowest, highest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    shared = np.where(lowest == highest, lowest, np.nan)
    suspect = np.isin(shared, CODES + RARER_CODES) | (np.abs(shared) >= HUGE) | _recurs_at_an_end(shared)
    # The largest goes first, since beside it no other code would stand apart.
    for code in sorted(pd.Series(shared[suspect]).value_counts().index[:5], key=abs, reverse=True):
        rows = shared == code
        real = ~rows & ~(np.isin(shared, CODES + RARER_CODES) & (np.abs(shared) >= 999))
        others = [column[~np.isnan(column)] for column in values[real].T]
        # Several measured outputs do not all land on one round value by chance.
        coincidence = sum(np.any(column != np.round(column)) for column in others) > 1 and code not in values[~rows]
        if (coincidence and code in CODES) or any(_is_code(code, rows.sum(), column) for column in others):
            return FailedRuns(float(code), rows)
    return None


def _recurs_at_an_end(values: np.ndarray) -> np.ndarray:
    ends = [end for end in (np.fmin.reduce(values), np.fmax.reduce(values)) if end and np.sum(values == end) > 2]
    return np.isin(values, ends)


def _is_code(code: float, count: int, others: np.ndarray) -> bool:
    if not len(others):
        return False
    low, high, whole = others.min(), others.max(), np.all(others == np.round(others))
    gap = max(low - code, code - high)
    if abs(code) >= HUGE:  # an output that spans many decades may well reach it
        return bool(gap > (high - low if count > 1 else 1e9 * (high - low)))
    if code in RARER_CODES:
        return bool(count > 1 and gap > 3 * (high - low))
    if code not in CODES:
        return bool(len(np.unique(others)) >= 10 and gap > FAR * max(high - low, abs(high), abs(low)))
    if code == -1:  # among a few whole numbers it is one more
        return bool(low >= 0 and low < high and (not whole or high >= 10))
    if 0 < code < 999:  # a percentage may stop at 99 or 99.9
        return bool(gap > 5 * (high - low))
    recurs_exactly = count > 2 and abs(code) >= 999 and not whole and low < code < high
    return bool(low >= 0 > code or gap > high - low or recurs_exactly or (count > 2 and code <= -999 and gap > 0))
