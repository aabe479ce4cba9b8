"""From a table and a recipe to the numbers that the ensemble trains on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from superlearner.candidates import Shape
from superlearner.emulator.blind_spots import blind_spots, levelled_inputs
from superlearner.emulator.curves.ends import outlasted
from superlearner.emulator.grouping.groups import Groups, output_groups, splittable, table_groups
from superlearner.emulator.neighbourhood import place
from superlearner.emulator.outputs import kind_of
from superlearner.emulator.outputs.base import Kind
from superlearner.emulator.outputs.curve import Curve
from superlearner.emulator.outputs.log_number import LogNumber, has_proportional_errors
from superlearner.emulator.outputs.number import Number, is_wide, natural_limits
from superlearner.emulator.recipe import Recipe
from superlearner.emulator.rows import OutputRows
from superlearner.emulator.space import Input, Space
from superlearner.emulator.usable import MIN_ROWS, NOTABLE_SHARE, failed_settings, runs_of, usable_rows
from superlearner.emulator.wild import wild_runs
from superlearner.emulator.will_run import will_run_rows
from superlearner.errors import InputError
from superlearner.notes import Note, Topic
from superlearner.tables import Runs, column_kind, default_inputs, failed_runs, require_columns, setting_ids
from superlearner.wording import counted, listed

MAX_LEVELS = 200


@dataclass(frozen=True, eq=False)
class Dataset:
    recipe: Recipe  # with its inputs named
    runs: Runs
    space: Space
    settings: np.ndarray  # the distinct settings, coded
    features: np.ndarray  # the same, as candidates see them
    outputs: dict[str, OutputRows]
    notes: list[Note]
    wild: dict[str, OutputRows]  # by output, the rows that were set aside as wild
    will_run: OutputRows | None  # 1 for each run that worked and 0 for each that failed, if enough did

    def shape(self, rows: OutputRows) -> Shape:
        on_levels = bool(levelled_inputs(self.space, self.settings))
        return replace(rows.shape(self.features.shape[1]), on_levels=on_levels)


def prepare(table: pd.DataFrame, recipe: Recipe, marked: Sequence[str] = (), for_scores: bool = True) -> Dataset:
    """`marked` are the columns that the file marks as results. Unless it is `for_scores`, no groups are looked for."""
    recipe.check()
    runs = runs_of(table, recipe, marked)
    frame, marked, recipe = runs.frame, runs.marked, replace(recipe, inputs=_checked_inputs(runs, recipe))
    if len(frame) < MIN_ROWS:
        count = counted(len(frame), "row" if frame is table else "run")
        raise InputError(f"The table has {count}. Training needs at least {MIN_ROWS}.")
    notes = [note for note in runs.notes if note.output in (None, *recipe.outputs)]
    if results := [name for name in marked if name in (recipe.inputs or ())]:
        text = f"The file marks {listed(results)} as a result. If it is not known before a run, the score flatters."
        notes.append(Note(text, Topic.INPUTS, caveat=True))
    used, weight = usable_rows(frame, recipe, notes)
    kinds = [first_kind(runs, used[name], recipe) for name in recipe.outputs]
    space = Space(tuple(describe_input(name, used[name]) for name in recipe.inputs or ()))
    if all(each.fixed for each in space):
        raise InputError(f"No input varies: {', '.join(space.names)}. Choose inputs that change from run to run.")
    coded = space.encode(used)
    notes += _gap_notes(space, coded) + _code_notes(used[list(space.names)])
    failed, failed_at = failed_settings(frame, recipe, space)
    ids, settings = _shuffled_settings(np.vstack([coded, failed_at]), recipe.seed)
    ids, failed_ids = np.split(ids, [len(coded)])
    shared = table_groups(used, space, settings, ids, recipe) if for_scores else Groups(ids, are_settings=True)
    notes += blind_spots(space, settings) if for_scores else []
    places, outputs, splits, wild = place(space, settings), {}, {}, {}
    for kind in kinds:
        rows = OutputRows(kind, used.index.to_numpy(), ids, kind.encode(used[kind.name]), weight, shared.ids)
        rows = _with_values(rows, notes)
        if kind.name in runs.curves:
            rows = _without_outlasted(rows, runs, places, notes)
        else:
            rows = _on_its_scale(rows, places, recipe)
        if for_scores and (is_wild := _wild(rows, runs, places, recipe)).any():
            rows, wild[kind.name] = rows.subset(~is_wild), rows.subset(is_wild)
        groups = replace(shared, ids=rows.group)
        if for_scores:
            y = rows.kind.gist(rows.kind.scaled(rows.observed))
            groups = output_groups(groups, used.loc[rows.rows], space, settings, rows.setting_ids, y)
        outputs[kind.name], splits[kind.name] = _to_split(rows, groups, recipe)
    outputs, wild = (
        {name: _with_curves(rows, runs, recipe) for name, rows in each.items()} for each in (outputs, wild)
    )
    will_run = None
    if for_scores:
        worked = ~used.index.isin(failed) & used[list(recipe.outputs)].notna().any(axis=1).to_numpy()
        both = (used.index[worked], ids[worked]), (failed, failed_ids)
        will_run = will_run_rows(frame, space, settings, *both, recipe.seed)
    features = space.features(settings)
    return Dataset(recipe, runs, space, settings, features, outputs, notes + _by_output(splits), wild, will_run)


def log_scales(table: pd.DataFrame, runs: Runs, recipe: Recipe) -> dict[str, bool]:
    """Whether each output that is a positive number is on a log scale. As `prepare` decides it, if any can be."""
    results = usable_rows(runs.frame, recipe, [])[0][list(recipe.outputs)].select_dtypes("number")
    positive = {name: each.dropna() for name, each in results.items() if each.min() > 0 and name not in runs.curves}
    if recipe.inputs and any(is_wide(each.to_numpy(dtype=float)) for each in positive.values()):
        outputs = prepare(table, recipe, for_scores=False).outputs
        return {name: outputs[name].kind.log for name in positive}
    return {name: recipe.log.get(name, False) for name in positive}


def first_kind(runs: Runs, values: pd.Series, recipe: Recipe) -> Kind:
    """A curve is a number, its gist, until its rows have been chosen and grouped."""
    name = str(values.name)
    if name in runs.curves:
        if recipe.log.get(name):
            raise InputError(f"'{name}' is a curve, whose logarithm is tried in any case. Leave it out of `log`.")
        return Number(name)
    limits = recipe.limits.get(name)
    if (summary := runs.summaries.get(name)) and limits is None:
        curves = runs.curves[summary.curve]
        if summary.is_a_place:
            return Number(name, tuple(curves.axis.values[[0, -1]].tolist()))
        if np.nanmin(curves.values) >= 0 and natural_limits(values.dropna().to_numpy())[0] is None:
            limits = 0.0, None
    return kind_of(name, values, limits, recipe.log.get(name, False))


def _with_curves(rows: OutputRows, runs: Runs, recipe: Recipe) -> OutputRows:
    if not (curves := runs.curves.get(rows.kind.name)):
        return rows
    own = replace(curves, values=curves.values[rows.rows])
    return replace(
        rows, kind=Curve.of_runs(rows.kind.name, own, recipe.limits.get(rows.kind.name)), observed=own.values
    )


def _without_outlasted(rows: OutputRows, runs: Runs, places: np.ndarray, notes: list[Note]) -> OutputRows:
    name, curves = rows.kind.name, runs.curves[rows.kind.name]
    cut = outlasted(
        curves.axis.values, curves.values[rows.rows], runs.stops[name].cut[rows.rows], places[rows.setting_ids]
    )
    if not cut.any() or np.count_nonzero(~cut) < MIN_ROWS:
        return rows
    text = f"{counted(cut.sum(), 'run')} of '{name}' left out, which stopped on the way where others like them went on."
    notes.append(Note(text, Topic.ROWS, name, caveat=True))
    return rows.subset(~cut)


def _on_its_scale(rows: OutputRows, places: np.ndarray, recipe: Recipe) -> OutputRows:
    name = rows.kind.name
    if (
        name in recipe.log
        or type(rows.kind) is not Number
        or not has_proportional_errors(places, rows.setting_ids, rows.observed)
    ):
        return rows
    return replace(rows, kind=LogNumber.of(name, rows.observed, recipe.limits.get(name)))


def _wild(rows: OutputRows, runs: Runs, places: np.ndarray, recipe: Recipe) -> np.ndarray:
    wild = np.zeros(len(rows.rows), dtype=bool)
    if isinstance(rows.kind, Number) and not (recipe.keep_wild or recipe.keep_failed):
        order = np.random.default_rng(recipe.seed).permutation(np.lexsort([rows.observed, rows.setting_ids]))
        curves = runs.curves.get(rows.kind.name)
        values = np.nan_to_num(curves.values) if curves else rows.observed
        counts = bool(values.min() >= 0 and np.all(values % 1 == 0)) and not rows.kind.log
        wild[order] = wild_runs(places[rows.setting_ids[order]], rows.kind.scaled(rows.observed[order]), counts)
    return wild


def _with_values(rows: OutputRows, notes: list[Note]) -> OutputRows:
    name, present = rows.kind.name, np.isfinite(rows.observed)
    if missing := int(np.count_nonzero(~present)):
        text = f"{counted(missing, 'row')} with no finite value of '{name}' left out for that output."
        notes.append(Note(text, Topic.ROWS, name, caveat=missing > NOTABLE_SHARE * len(present)))
    _require_variation(name, rows.observed[present])
    return rows.subset(present)


def _to_split(rows: OutputRows, groups: Groups, recipe: Recipe) -> tuple[OutputRows, Note | None]:
    """The rows that fall in the trial's share, in groups that they can be split by."""
    kind = rows.kind
    if recipe.trial_share < 1:
        taken = replace(rows, group=splittable(groups, kind.name, recipe).ids).share(recipe.trial_share, recipe.seed)
        rows = replace(rows.subset(taken), kind=kind)  # the limits are still those that the Data page shows
        groups = replace(groups, ids=groups.ids[taken])
        _require_variation(kind.name, rows.observed, " in the trial's share of the rows")
    groups = splittable(groups, kind.name, recipe)
    say = 1 / np.bincount(groups.ids)[groups.ids] if groups.are_crowds else None
    return replace(rows, group=groups.ids, say=say, few_groups=groups.are_few), groups.note


def _by_output(notes: dict[str, Note | None]) -> list[Note]:
    """One note where all the outputs have the same, and otherwise each output's own."""
    if len(set(notes.values())) == 1:
        return [note for note in set(notes.values()) if note]
    return [
        note if note.output else Note(f"For '{name}': {note}", note.topic, name, note.caveat)
        for name, note in notes.items()
        if note
    ]


def _checked_inputs(runs: Runs, recipe: Recipe) -> tuple[str, ...]:
    frame, special = runs.frame, [name for name in (recipe.group, recipe.weight) if name is not None]
    if recipe.axis and not runs.curves:
        raise InputError(f"No output changes along '{recipe.axis}', so there are no curves. Check `axis`.")
    require_columns(frame, [*recipe.outputs, *(recipe.inputs or ()), *special, *recipe.keep.keys() - {recipe.axis}])
    others = [*special, *runs.results]
    if (inputs := recipe.inputs) is None:
        inputs = tuple(default_inputs(frame, recipe.outputs, others, runs.marked, runs.traits))
    if results := [name for name in inputs if name in runs.results]:
        raise InputError(f"'{results[0]}' is a curve, or sums one up, so it cannot be an input. Leave it out.")
    if both := [name for name in inputs if name in recipe.outputs]:
        raise InputError(f"'{both[0]}' is both an input and an output. Choose one role for it.")
    if not inputs:
        raise InputError("No input is chosen. Name at least one column that the outputs depend on.")
    return tuple(inputs)


def describe_input(name: str, values: pd.Series) -> Input:
    kind = column_kind(values)
    if kind in ("date", "text", "empty") or (kind == "number" and not np.isfinite(values).any()):
        holds = {"date": "holds dates", "text": "holds free text"}.get(kind, "has no values")
        raise InputError(f"'{name}' {holds}, so it cannot be an input. Leave it out.")
    described = Input.from_values(name, values, kind)
    if len(described.levels) > MAX_LEVELS:
        raise InputError(f"'{name}' has {len(described.levels)} labels; the limit is {MAX_LEVELS}. Leave it out.")
    return described


def _gap_notes(space: Space, coded: np.ndarray) -> list[Note]:
    notes = []
    for each, width, gaps in zip(space, space.widths(), np.isnan(coded).sum(axis=0), strict=True):
        if gaps:
            middle = "commonest value" if each.levels else "median"
            filling = "counted as none of its labels" if width > 1 else f"filled with the {middle} of the training rows"
            text = f"Input '{each.name}' is missing in {counted(gaps, 'row')}. Its gaps are {filling}."
            notes.append(Note(text, Topic.GAPS, caveat=bool(gaps > NOTABLE_SHARE * len(coded))))
    return notes


def _code_notes(inputs: pd.DataFrame) -> list[Note]:
    """Unlike a result, an input may be set to such a value on purpose, so it is kept."""
    suspect = inputs.select_dtypes("number").min() <= -999
    found = {name: failed_runs(inputs, [name]) for name in suspect.index[suspect]}
    text = "Input '{}' is {:g} in {}, and was used as that number. If it stands for 'unknown', empty those cells."
    return [
        Note(text.format(name, code.value, counted(code.rows.sum(), "row")), Topic.INPUTS, caveat=True)
        for name, code in found.items()
        if code and code.value <= -999
    ]


def _shuffled_settings(coded: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct settings at random, in a way that the order of the table's rows does not affect."""
    ids = setting_ids(coded)
    distinct = coded[np.unique(ids, return_index=True)[1]]
    order = np.random.default_rng(seed).permutation(np.lexsort(distinct.T[::-1]))
    return np.argsort(order)[ids], distinct[order]


def _require_variation(name: str, y: np.ndarray, where: str = "") -> None:
    if len(y) < MIN_ROWS:
        raise InputError(f"'{name}' has a value in only {len(y)} rows{where}. Training needs at least {MIN_ROWS}.")
    if y.min() == y.max():
        raise InputError(f"'{name}' is constant{where}, so there is nothing to predict. Choose another output.")
    if not 1e-100 < (size := np.abs(y).max()) < 1e100:  # beyond these, sums of squares overflow or vanish
        raise InputError(f"'{name}' reaches {size:g}, outside 1e-100 to 1e100. Change its unit, or filter the rows.")
