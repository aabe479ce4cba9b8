"""The groups that every split keeps whole, and the words that say what they are."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from superlearner.emulator.grouping.crowds import crowds
from superlearner.emulator.grouping.levels import FEWEST_GROUPS, deciding_inputs
from superlearner.emulator.grouping.series import BLOCKS, series_blocks
from superlearner.emulator.recipe import Recipe
from superlearner.emulator.space import FEW_LEVELS, Space
from superlearner.errors import InputError
from superlearner.notes import Note, Topic
from superlearner.tables import constant_within, names_runs, run_columns, setting_ids
from superlearner.wording import listed

MIN_SETTINGS = 5
ONLY_THOSE = "score holds for those settings only"


@dataclass(frozen=True, eq=False)
class Groups:
    ids: np.ndarray  # for each row
    note: Note | None = None
    by: tuple[int, ...] = ()  # the inputs that a group shares, while the others may still be set aside
    are_settings: bool = False
    are_crowds: bool = False  # each then counts once in a score, however many runs it holds
    are_few: bool = False  # folds that lack one extrapolate, and would give all the weight to the mean


def table_groups(used: pd.DataFrame, space: Space, settings: np.ndarray, ids: np.ndarray, recipe: Recipe) -> Groups:
    """What the inputs alone show. `ids` gives each row's position among the distinct `settings`."""
    present, ids = np.unique(ids, return_inverse=True)  # some settings may be those of failed runs
    settings = settings[present]
    if recipe.group is not None:
        return _named(used, ids, recipe)
    found = f"{len(ids):,} rows hold {len(settings):,} distinct settings."
    if not recipe.replicates:
        text = f"{found} Replicates were split across folds, so the {ONLY_THOSE}."
        return Groups(np.arange(len(ids)), _note(text, caveat=True) if len(settings) < len(ids) else None)
    note = _note(f"{found} Replicates of a setting stay together in every split.")
    groups = Groups(ids, note if MIN_SETTINGS <= len(settings) < len(ids) else None, tuple(range(len(space))), True)
    groups = _runs(used, space, settings, ids) or groups
    if groups.by:
        shared = Space(tuple(space.inputs[column] for column in groups.by))
        if (clusters := crowds(shared, settings[:, groups.by], not groups.are_settings)) is not None:
            text = (
                f"Runs that lie much closer together than the settings that you can ask about were held out together "
                f"({clusters.max() + 1:,} clusters). Each cluster counts once in the scores."
            )
            return Groups(clusters[ids], _note(text), are_crowds=True)
    return groups


def output_groups(
    groups: Groups, used: pd.DataFrame, space: Space, settings: np.ndarray, ids: np.ndarray, y: np.ndarray
) -> Groups:
    """What one output shows besides. The arguments are for the rows that have it."""
    present, first, index = np.unique(ids, return_index=True, return_inverse=True)
    if (groups.are_settings or groups.are_crowds) and (series := series_blocks(used, space, y)):
        text = f"The table is one series along {series[1]}, so it was held out in {BLOCKS} unbroken blocks."
        return Groups(series[0][first][index], _note(f"{text} The score says nothing of another series.", caveat=True))
    if groups.by:
        means = np.bincount(index, y) / np.bincount(index)
        columns = deciding_inputs(space, np.nan_to_num(settings[present]), means, list(groups.by))
        if len(columns) < len(groups.by):
            found = _sharing(space, settings, ids, columns)
            if len(np.unique(found.ids)) >= FEWEST_GROUPS:
                return found
            text = f"{found.note} With so few the score is cautious. The weights were chosen on single settings."
            return replace(found, note=_note(text, caveat=True), are_few=True)
    return groups


def splittable(groups: Groups, name: str, recipe: Recipe) -> Groups:
    """Too few settings to hold any out are split row by row."""
    count = len(np.unique(groups.ids))
    if recipe.group is not None and count < 2:
        raise InputError(f"Every row used has the same '{recipe.group}'. Cross-validation needs two groups or more.")
    if count >= (MIN_SETTINGS if groups.are_settings else 2) or count == len(groups.ids):
        return groups
    text = f"'{name}' has only {count} settings, so its rows were split one by one. Its {ONLY_THOSE}."
    return Groups(np.arange(len(groups.ids)), Note(text, Topic.SPLIT, name, caveat=True))


def _note(text: str, caveat: bool = False) -> Note:
    return Note(text, Topic.SPLIT, caveat=caveat)


def _sharing(space: Space, settings: np.ndarray, ids: np.ndarray, columns: list[int]) -> Groups:
    group = setting_ids(settings[:, columns])[ids]
    shared = [space.names[column] for column in columns]
    others = [each.name for each in space if each.name not in shared and not each.fixed]
    text = f"Rows that have the same {listed(shared)} and differ in {listed(others)} were held out together"
    return Groups(group, _note(f"{text} ({len(np.unique(group)):,} groups)."), tuple(columns))


def _runs(used: pd.DataFrame, space: Space, settings: np.ndarray, ids: np.ndarray) -> Groups | None:
    """Several rows for each run, as a column of run ids says, or as the inputs' own values show."""
    coded = pd.DataFrame(settings).loc[:, [not each.fixed for each in space]]
    for name in (name for name in used if names_runs(name) and 2 < used[name].nunique() <= len(used) / 2):
        run = pd.factorize(used[name], sort=True, use_na_sentinel=False)[0]
        columns = constant_within(coded.iloc[ids].reset_index(drop=True), run)
        if 0 < len(columns) < coded.shape[1]:
            groups = _sharing(space, settings, ids, columns)
            if _has_new_settings(space, coded, columns) and groups.ids.max() + 1 >= min(MIN_SETTINGS, run.max() + 1):
                return groups
            text = f"Rows with the same '{name}' were held out together. Its settings recur, so the {ONLY_THOSE}."
            if groups.ids.max() < run.max():
                return Groups(run, _note(text, caveat=True))
    columns = run_columns(coded)
    if not _has_new_settings(space, coded, columns):
        return None
    groups = _sharing(space, settings, ids, columns)
    return _with_relatives(groups, coded.drop(columns=columns), ids)


def _has_new_settings(space: Space, coded: pd.DataFrame, columns: list[int]) -> bool:
    """Not where a few labels, such as materials, decide all of these inputs: users choose among the same labels."""
    if not columns:
        return False
    count, labels = setting_ids(coded[columns]).max() + 1, [each for each in columns if space.inputs[each].levels]
    return count > FEW_LEVELS or not labels or setting_ids(coded[labels]).max() + 1 < count


def _with_relatives(groups: Groups, rest: pd.DataFrame, ids: np.ndarray) -> Groups:
    """In a design for Sobol indices, each of a family of rows differs from the first in another input."""
    if len(others := run_columns(rest)) and _can_split(joined := _joined(groups.ids, setting_ids(rest[others])[ids])):
        text = f"Rows that have most of their inputs in common were held out together ({joined.max() + 1:,} groups)."
        return Groups(joined, _note(text))
    return groups


def _named(used: pd.DataFrame, ids: np.ndarray, recipe: Recipe) -> Groups:
    """Groups that share a setting are joined, unless that leaves too few to split by."""
    group = pd.factorize(used[recipe.group], sort=True)[0]
    if group.min() < 0:
        row = used.index[group.argmin()] + 1
        raise InputError(f"The group '{recipe.group}' is missing in row {row}. Filter such rows out first.")
    text, joined = f"Rows with the same '{recipe.group}' stay together in every split", _joined(group, ids)
    if joined.max() == group.max():
        return Groups(group, _note(f"{text} ({group.max() + 1:,} groups)."))
    if recipe.replicates and _can_split(joined):
        return Groups(joined, _note(f"{text}, as do replicates ({joined.max() + 1:,} groups)."))
    return Groups(group, _note(f"{text}. Settings recur in several groups, so the {ONLY_THOSE}.", caveat=True))


def _joined(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Groups that split neither of two others."""
    count = one.max() + 1
    links = coo_array((np.ones(len(one)), (one, count + other)), shape=(count + other.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][one]


def _can_split(group: np.ndarray) -> bool:
    sizes = np.bincount(group)
    return len(sizes) >= MIN_SETTINGS and bool(sizes.max() <= len(group) / 3)
