"""Columns that could be results as well as inputs. Nothing is guessed about them: the user is asked.

The inputs of a plain design vary independently of each other, and raise none of these doubts.
"""

import numpy as np
import pandas as pd

from superlearner.tables.roles.bookkeeping import counts_replicates, is_count
from superlearner.tables.roles.dependence import centred_ranks, predicted_from_earlier
from superlearner.tables.roles.spread import even_columns, is_stepped
from superlearner.tables.roles.twins import classes, rare_outcomes, twins
from superlearner.tables.rows import as_numbers, setting_ids, split_by
from superlearner.tables.runs import constant_within, one_at_a_time, run_columns

SAMPLE_ROWS, FEWEST_ROWS, FEWEST_SETTINGS = 1500, 8, 4
# The chance of a false alarm, and the least share that counts: for a column that looks chosen, and for any other.
EVEN_CHANCE, EVEN_SHARE = 2e-6, 0.3
UNEVEN_CHANCE, UNEVEN_SHARE = 1e-4, 0.03

CHANGES = "It changes between the rows of one setting."
FOLLOWS = "It can be predicted from other columns."
AMONG_RESULTS = "It stands among columns that look like results."
MOSTLY_EMPTY = "It is empty in most rows."
NUMBERS_RUNS = "It seems to number the runs."


def doubtful_inputs(frame: pd.DataFrame, columns: list[str], outputs: list[str]) -> dict[str, str]:
    """Those of `columns` that may not have been set before the run, each with the reason."""
    found = {name: MOSTLY_EMPTY for name in columns if frame[name].isna().mean() > 0.5}
    found |= _missing_with(frame, [name for name in columns if name not in found], outputs)
    rest = [name for name in columns if name not in found]
    if len(rest) < 2 or len(frame) < FEWEST_ROWS:
        return found
    numbers = pd.DataFrame({name: as_numbers(frame[name]) for name in [*rest, *outputs]})
    # Two parameters that were tied together count as one.
    distinct = {numbers[name].to_numpy().tobytes(): name for name in reversed(rest) if numbers[name].nunique() > 1}
    rest = [name for name in rest if name in distinct.values()]
    found |= _changing_in_replicates(numbers[rest], [frame[name] for name in frame if counts_replicates(name)])
    settings = rest = [name for name in rest if name not in found]
    if of_run := run_columns(numbers[even_columns(numbers[rest])]):
        found |= _not_axes(numbers[rest], of_run)
        settings = constant_within(numbers[rest], setting_ids(numbers[of_run]))
    rest = [name for name in settings if name not in found]
    # Further rows of a setting are no further evidence.
    sample = numbers.iloc[np.unique(setting_ids(numbers[rest]), return_index=True)[1]]
    if len(rest) > 1 and len(sample) >= FEWEST_ROWS:
        sample = sample.sample(min(len(sample), SAMPLE_ROWS), random_state=0)
        rest = [name for name in rest if sample[name].nunique() > 1]
        varied_alone = one_at_a_time(sample[rest])
        found |= rare_outcomes(frame.iloc[sample.index], [name for name in rest if name not in varied_alone])
        rest = [name for name in rest if name not in found]
        found |= _by_values(sample, rest, outputs, [name for name in frame if name in numbers])
    # Results are usually written side by side.
    places = [frame.columns.get_loc(name) for name in [*found, *outputs]] if FOLLOWS in found.values() else [0]
    among = [name for name in frame.columns[min(places) : max(places)] if name in numbers and name not in outputs]
    found = dict.fromkeys(set(among) - set(even_columns(numbers[among])), AMONG_RESULTS) | found
    return {name: found[name] for name in columns if name in found}


def _by_values(sample: pd.DataFrame, columns: list[str], outputs: list[str], order: list[str]) -> dict[str, str]:
    varied_alone = one_at_a_time(sample[columns])
    even = list(dict.fromkeys([*varied_alone, *even_columns(sample[columns])]))
    found: dict[str, str] = {}
    for output in outputs:
        known = sample.dropna(subset=output)
        found |= twins(known, columns, even, output, order) | classes(known, columns, output)
    # The inputs go with a copy of the output too, and must not be blamed for it.
    rest = [name for name in columns if name not in found]
    following = _following(sample[rest], [name for name in even if name in rest]) if len(rest) > 1 else []
    return found | {name: FOLLOWS for name in following if name not in varied_alone}


def _missing_with(frame: pd.DataFrame, columns: list[str], outputs: list[str]) -> dict[str, str]:
    """Inputs are known before a run, so a column that is missing just when a result is, is one too."""
    crashed = frame[outputs].isna().all(axis=1) & frame[columns].notna().any(axis=1)
    if not outputs or crashed.sum() < 2:
        return {}
    return {name: "It is missing wherever the results are." for name in columns if frame[name][crashed].isna().all()}


def _not_axes(numbers: pd.DataFrame, of_run: list[str]) -> dict[str, str]:
    """What changes within a run is a result, unless the runs share its values as they would share time steps."""
    ids, even = setting_ids(numbers[of_run]), even_columns(numbers)
    constant = constant_within(numbers, ids)
    found = {name: NUMBERS_RUNS for name in of_run if is_count(numbers[name].groupby(ids).first())}
    for name in numbers.columns.difference(constant):
        if name not in even or numbers[name].nunique() > len(numbers) / 2:
            found[name] = CHANGES
    return found


def _changing_in_replicates(numbers: pd.DataFrame, counters: list[pd.Series]) -> dict[str, str]:
    stepped = [name for name in numbers if is_stepped(numbers[name])]
    ids = setting_ids(numbers[stepped])
    # A few balanced flags fall into equal sets by accident.
    fewest = FEWEST_SETTINGS if any(numbers[name].nunique() > 2 for name in stepped) else 2 * FEWEST_SETTINGS
    if ids.max() + 1 < fewest or not is_stepped(pd.Series(ids)):
        return {}
    changing = [name for name in numbers if not _is_crossed(numbers[name], ids)]
    # Unless a counter says that they are replicates, an input may be drawn at random within each cell of a grid.
    counted = any(counter.nunique() == np.bincount(ids).max() for counter in counters)
    fresh = [name for name in changing if numbers[name].nunique() > len(numbers) / 2]
    drawn = [] if counted or not even_columns(numbers[fresh]) else even_columns(numbers[changing])
    return {name: CHANGES for name in changing if name not in drawn}


def _is_crossed(values: pd.Series, ids: np.ndarray) -> bool:
    """Whether a column is the same all through each setting, or goes through the same values in each."""
    cells = split_by(ids, values).max() + 1
    if cells == ids.max() + 1:
        return True
    if cells < 0.9 * (ids.max() + 1) * values.nunique():
        return False
    return pd.crosstab(ids, values, normalize="index").round(6).value_counts(normalize=True).max() > 0.8


def _following(numbers: pd.DataFrame, even: list[str]) -> list[str]:
    """The columns that look chosen go first, so that of two which go together the likelier result is named."""
    order = [*even, *(name for name in numbers if name not in even)]
    is_even = np.arange(len(order)) < len(even)
    chance = np.where(is_even, EVEN_CHANCE, UNEVEN_CHANCE / max(1, len(order) - len(even)))
    shares = predicted_from_earlier(centred_ranks(numbers[order]), chance)
    return [order[position] for position in np.flatnonzero(shares > np.where(is_even, EVEN_SHARE, UNEVEN_SHARE))]
