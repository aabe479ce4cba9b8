"""Training an emulator from a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from superlearner.candidates import Choice, for_failures
from superlearner.checks import explains_misspelt_keywords
from superlearner.emulator import scoring
from superlearner.emulator.chance.training import rescored, with_chance
from superlearner.emulator.curves.procedure import CurveProcedure
from superlearner.emulator.curves.reading_off import crossings_alike, with_crossings
from superlearner.emulator.dataset import prepare
from superlearner.emulator.emulator import Emulator
from superlearner.emulator.procedure import Procedure
from superlearner.emulator.recipe import Recipe
from superlearner.emulator.rows import OutputRows
from superlearner.emulator.scoring import Check
from superlearner.emulator.wild import WildRuns
from superlearner.emulator.will_run import WILL_RUN, failures_note
from superlearner.ensemble.cache import library_versions
from superlearner.ensemble.fits import Limits
from superlearner.ensemble.stacking import Progress, Stacking
from superlearner.errors import InputError
from superlearner.notes import Note
from superlearner.tables import Table, as_runs, evident_axis, tidy_frame
from superlearner.wording import listed


@explains_misspelt_keywords
def train(
    frame: pd.DataFrame | Table,
    outputs: str | Sequence[str],
    inputs: Sequence[str] | None = None,
    candidates: Sequence[str | Choice] | None = None,
    meta: str | Choice | None = None,
    seed: int = 0,
    n_jobs: int = -1,
    *,
    axis: str | Literal[False] | None = None,
    curves: Mapping[str, tuple[str, str]] | None = None,
    preset: str = "recommended",
    add: Sequence[str | Choice] = (),
    skip: Sequence[str] = (),
    folds: int | None = None,
    finish_all: bool = False,
    group: str | None = None,
    weight: str | None = None,
    replicates: bool = True,
    limits: Mapping[str, Limits] | None = None,
    keep: Mapping[str, Any] | None = None,
    failed_value: float | None = None,
    keep_failed: bool = False,
    keep_wild: bool = False,
    log: Mapping[str, bool] | None = None,
    trial_share: float = 1.0,
    test_share: float = 0.0,
    test: pd.DataFrame | Table | None = None,
    nested: bool = False,
    labels: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    dask: str | None = None,
    cache: bool = True,
    progress: Callable[[Progress], object] | None = None,
) -> Emulator:
    """Train a super learner for each output.

    frame: a row for each run. outputs, inputs: column names; by default every other column is an input, and an
        InputError asks for them if one of those could be a result.
        A curve is named by what its columns share, as "cases" is for cases_0, cases_1 and so on. Its summaries are
        "peak of cases", "time of peak of cases", "total of cases", "final cases", "cases at 30" and
        "time until cases reaches 100".
    axis: in a table with a row for each point of a run, the column that its curves run along. It is needed only where
        that is not evident; False says that there is none.
    curves: {name: (first column, last column)}, for a curve whose columns' names do not show it.
    preset: "recommended", "quick" or "pgsit". It supplies the candidates, meta-learner and folds that are not given.
    candidates, add, skip: keys or Choices to use, more to add to them, and names to take away.
    meta: the key of a meta-learner or of a candidate, or a Choice.
    seed, folds: decide the splits, which are the same for the same seed.
    finish_all: do not stop hopeless candidates early.
    group, weight: a column of groups that stay together in every split, and a column of row weights.
    replicates: keep together the rows that would give each other away, such as those with equal inputs.
    limits: {output: (low, high)} that no prediction leaves, with None for an open end.
    keep: a row filter, {column: (low, high)} or {column: [levels]}.
    failed_value: also leave out the rows in which every output has this value.
    keep_failed: train on the runs that a code such as -999, or a status column, marks as failed.
    keep_wild: train on the few runs, too, whose results have nothing to do with those around them.
    log: {output: True or False}, to overrule whether it is fitted, scored and drawn on a log scale.
    trial_share: train on this share of the rows.
    test_share, test, nested: also score on a share held out, on a second table, or by nested cross-validation.
    labels, units: {column: text}, for plots.
    n_jobs, dask: the number of worker processes (-1 for all cores), or the address of a Dask scheduler.
    cache: keep and reuse fits on disk. progress: is called as fits finish.
    """
    given = locals()
    recipe = Recipe(**{name: given[name] for name in vars(Recipe())})
    frame = frame if isinstance(frame, Table) else tidy_frame(frame)
    recipe = with_evident_axis(frame.frame, recipe) if axis is None else recipe
    emulator = train_by(frame, recipe, test=test, n_jobs=n_jobs, dask=dask, cache=cache, progress=progress)
    return replace(emulator, labels=dict(labels or {}), units={**emulator.units, **(units or {})})


def with_evident_axis(table: pd.DataFrame, recipe: Recipe) -> Recipe:
    """With the axis of a long table, if an output changes along it and the recipe has no other use for it."""
    in_use = [*recipe.outputs, *(recipe.inputs or ()), *recipe.keep, recipe.group or "", recipe.weight or ""]
    if recipe.axis or not (axis := evident_axis(table, in_use)):
        return recipe
    runs = as_runs(table, recipe.outputs, axis)
    if set(recipe.outputs) & set(runs.results) and set(in_use) & set(runs.curves) <= set(recipe.outputs):
        return replace(recipe, axis=axis)
    return recipe


def train_by(
    frame: pd.DataFrame | Table,
    recipe: Recipe,
    *,
    test: pd.DataFrame | Table | None = None,
    source: dict[str, Any] | None = None,
    n_jobs: int = -1,
    dask: str | None = None,
    cache: bool = True,
    progress: Callable[[Progress], object] | None = None,
) -> Emulator:
    """`train`, for the faces that already hold a recipe."""
    table = frame if isinstance(frame, Table) else tidy_frame(frame)
    if table.melted_value in set(recipe.outputs) - set(table.frame):
        spread = listed(table.paired_outputs)
        raise InputError(f"'{table.melted_value}' held several results, which are now {spread}. Name those instead.")
    data = prepare(table.frame, recipe, table.paired_outputs)
    test_frame = None if test is None else (test if isinstance(test, Table) else tidy_frame(test)).frame
    # Read first, since a fault in the test table should not wait for the end of the training.
    test_runs = None if test_frame is None else scoring.SecondTable(test_frame, data)

    main: dict[str, Procedure | CurveProcedure] = {}
    holdouts: list[tuple[Check, np.ndarray, Procedure | CurveProcedure]] = []
    for name, rows in data.outputs.items():
        library, procedure = recipe.library(data.shape(rows)), CurveProcedure if name in data.runs.curves else Procedure
        main[name] = procedure.of(data, rows, library)
        for check, held in _held_out_rows(rows, main[name].plans[0].problem.fold, recipe):
            holdouts.append((check, held, procedure.of(data, rows.subset(~held), library, shown=False)))
    if data.will_run:
        main[WILL_RUN] = Procedure.of(data, data.will_run, for_failures(data.shape(data.will_run)), shown=False)
    procedures = [*main.values(), *(each for *_, each in holdouts)]
    plans = [plan for each in procedures for plan in each.plans]
    engine: dict[str, Any] = {"n_jobs": n_jobs, "dask": dask, "cache": cache}
    stacking = Stacking(data.features, plans, recipe.seed, progress=progress, **engine)
    stack_of = stacking.run(lambda scouts: [plan for each in procedures for plan in each.dropped(scouts)])

    results = {name: each.result(data, stack_of) for name, each in main.items()}
    will_run, will_run_scores = results.pop(WILL_RUN) if data.will_run else (None, [])
    trained = with_chance(data, {name: output for name, (output, _) in results.items()}, **engine)
    results = with_crossings(
        data, {name: rescored(data, trained[name], scores) for name, (_, scores) in results.items()}
    )
    trained = {name: output for name, (output, _) in results.items()}
    for name, wild in data.wild.items():
        predicted = trained[name].predict(data.settings[wild.setting_ids])
        trained[name] = replace(trained[name], wild=WildRuns(wild.rows, wild.observed, predicted))
    inner = [(check, held, each.result(data, stack_of)[0]) for check, held, each in holdouts]
    checks = scoring.held_out_checks(data, crossings_alike(trained, inner))
    checks += [row for name, rows in data.outputs.items() for row in scoring.within_labels(data, rows, trained[name])]
    checks += [scoring.with_wild_runs(each) for each in trained.values() if each.wild]
    notes = [*map(Note, table.notes), *data.notes, *stacking.notes]
    notes += [each.wild.note(name) for name, each in trained.items() if each.wild]
    if test_runs is not None:
        checks += map(test_runs.check, trained.values())
        notes += test_runs.notes
    emulator = Emulator(
        frame=data.runs.frame.copy(),
        unfolded=table.frame.copy() if data.runs.curves else None,
        recipe=data.recipe,
        space=data.space,
        trained=trained,
        scores=pd.DataFrame([row for _, scores in results.values() for row in scores], columns=scoring.SCORE_COLUMNS),
        checks=pd.DataFrame(checks, columns=scoring.CHECK_COLUMNS),
        notes=notes,
        versions=library_versions(),
        name=table.name,
        test_frame=test_frame,
        source=source or {},
        units=dict(table.units),
        will_run=will_run,
        will_run_scores=pd.DataFrame(will_run_scores, columns=scoring.SCORE_COLUMNS),
    )
    if will_run:
        notes.append(failures_note(emulator))
    return emulator


def _held_out_rows(rows: OutputRows, fold: np.ndarray, recipe: Recipe) -> list[tuple[Check, np.ndarray]]:
    """For each check that repeats the whole procedure, the rows that it leaves out."""
    masks = [(Check.NESTED, fold == k) for k in range(fold.max() + 1)] if recipe.nested else []
    if recipe.test_share:
        masks.append((Check.TEST_SHARE, rows.share(recipe.test_share, recipe.seed + 1)))
    for check, held in masks:
        if len(np.unique(rows.group[~held])) < 2 or np.count_nonzero(~held) < 4:
            raise InputError(f"The {check} check leaves too few rows of '{rows.kind.name}' to train on. Turn it off.")
    return masks
