"""An emulator's two tables of scores. Each score is its kind's own, on decoded predictions."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from superlearner.emulator.dataset import Dataset
from superlearner.emulator.outputs.number import Number
from superlearner.emulator.recipe import ENSEMBLE
from superlearner.emulator.rows import OutputRows
from superlearner.emulator.survey import Survey
from superlearner.emulator.trained import TrainedOutput
from superlearner.emulator.usable import failures, has_value, observed_in, runs_of, without_failures
from superlearner.ensemble.meta import meta_learner
from superlearner.ensemble.scores import standard_errors
from superlearner.ensemble.stacking import Plan, Stack
from superlearner.errors import InputError
from superlearner.notes import Note, Topic
from superlearner.tables import require_columns, rows_within, setting_ids
from superlearner.wording import counted

SCORE_COLUMNS = ["output", "candidate", "r2", "rmse", "mae", "weight", "importance", "r2_sd", "rmse_sd", "r2_se"]
SCORE_COLUMNS += ["rmse_se", "log_loss", "brier", "auc", "seconds", "folds", "groups", "status", "label", "note"]
SCORE_COLUMNS += ["r2_at_runs", "accuracy"]
CHECK_COLUMNS = ["output", "check", "rows", "r2", "r2_se", "rmse", "rmse_se", "mae", "log_loss", "brier", "auc"]

LABELS_ALONE = 0.5  # the share of the variance that a label must explain for a score within its labels to be given

Row = dict[str, Any]


class Check(StrEnum):
    NESTED = "nested"
    TEST_SHARE = "test share"
    TEST_TABLE = "test table"
    WITHIN_LABELS = "within labels"
    WITH_WILD = "with wild runs"


def cross_validated(
    rows: OutputRows,
    held_out: np.ndarray,
    plan: Plan,
    stacks: list[Stack],
    decode: Callable[[list[np.ndarray]], np.ndarray],
    says: np.ndarray,
) -> list[Row]:
    """The ensemble's row, then each candidate's. `stacks` are those of the output's targets, and `says` are how much
    each counts in a candidate's weight. A candidate's standing is that on the target that counts most."""
    kind, fold, candidates = rows.kind, plan.problem.fold, []
    for entries in zip(*(stack.entries for stack in stacks), strict=True):
        shares = pd.DataFrame([stack.shares[entries[0].choice.name] for stack in stacks]).T @ (says / says.sum())
        summaries = [entry.summary() for entry, say in zip(entries, says, strict=True) if say == says.max()]
        row = min(summaries, key=lambda summary: summary["folds"]) | shares.to_dict()
        row["seconds"] = sum(entry.seconds for entry in entries)
        if (done := fold < row["folds"]).any():
            predicted = decode([entry.predictions() for entry in entries])[done]
            row |= kind.scores(rows.observed[done], predicted, rows.subset(done).score_weight, fold[done])
        candidates.append(row)
    note = meta_learner(plan.meta).label
    whole = {"output": kind.name, "candidate": ENSEMBLE, "label": "Super learner", "note": note}
    effort = {"status": "ok", "folds": plan.problem.folds, "seconds": sum(row["seconds"] for row in candidates)}
    scores = kind.scores(rows.observed, held_out, rows.score_weight, fold) | {"groups": len(np.unique(rows.group))}
    errors = _standard_errors(rows, held_out)
    return [whole | effort | scores | errors, *candidates]


def with_unseen_error(scores: list[Row], trained: TrainedOutput, stacks: list[Stack], survey: Survey) -> list[Row]:
    """The rows of `cross_validated`, with the error that the survey expects away from the runs added to each."""
    final = survey.error_between(trained.centres)
    between = [max(final, survey.doubt_between + sum(stack.loss_between for stack in stacks))]
    for entries in zip(*(stack.entries for stack in stacks), strict=True):
        between.append(survey.doubt_between + sum(entry.loss_between for entry in entries))
    apart = max(0.0, survey.error_apart(trained.centres) - scores[0]["rmse"] ** 2)
    # A grid's runs lie further out than the settings between them, and so overstate what there is to explain.
    spread = min(np.var(trained.kind.scaled(trained.observed)), np.var(survey.explored_means) + scores[0]["rmse"] ** 2)
    return [raised(row, added + apart, spread) for row, added in zip(scores, between, strict=True)]


def raised(row: Row, added: float, spread: float) -> Row:
    """With so much `added` to its mean squared error. `spread` is the variance that there is to explain."""
    if "rmse" not in row or not added > 0:
        return row
    rmse, r2 = np.hypot(row["rmse"], added**0.5), row["r2"] - added / max(spread, 1e-6 * added)
    mae = np.hypot(row["mae"], (2 * added / np.pi) ** 0.5)  # as for normal errors
    return row | {"r2_at_runs": row["r2"], "r2": r2, "rmse": rmse, "mae": mae}


def instead(scores: list[Row], own: Row, candidate: str, label: str) -> list[Row]:
    """An output's rows, where something that is no candidate has taken over from them, with its `own` scores."""
    whole = {name: value for name, value in scores[0].items() if not name.endswith("_sd")} | own
    unused = [row | {share: 0.0 for share in ("weight", "importance") if share in row} for row in scores[1:]]
    return [whole, whole | {"candidate": candidate, "label": label, "note": "", "weight": 1.0, "seconds": 0.0}, *unused]


def with_wild_runs(trained: TrainedOutput) -> Row:
    assert trained.wild
    observed = np.concatenate([trained.observed, trained.wild.observed])
    predicted = np.concatenate([trained.held_out, trained.wild.predicted])
    each = np.arange(len(observed))
    return _check_row(Check.WITH_WILD, OutputRows(trained.kind, each, each, observed, None, each), predicted)


def held_out_checks(data: Dataset, holdouts: list[tuple[Check, np.ndarray, TrainedOutput]]) -> list[Row]:
    """Each holdout is a check, the rows that it left out, and what was trained on the others."""
    predictions: dict[tuple[str, Check], np.ndarray] = {}
    for check, held, trained in holdouts:
        coded = data.settings[data.outputs[trained.name].setting_ids[held]]
        found = trained.kind.unscaled(trained.centres(coded))  # as the rows' own kind would decode them
        predictions.setdefault((trained.name, check), np.full((len(held), *found.shape[1:]), np.nan))[held] = found
    checks = []
    for (name, check), predicted in predictions.items():
        held = ~np.isnan(predicted.reshape(len(predicted), -1)[:, 0])
        checks.append(_check_row(check, data.outputs[name].subset(held), predicted[held]))
    return checks


def within_labels(data: Dataset, rows: OutputRows, trained: TrainedOutput) -> list[Row]:
    """Where each run has a row for each label, as melted results do, telling the labels apart is no skill."""
    for each, codes in zip(data.space, data.settings[rows.setting_ids].T, strict=True):
        in_each_run = pd.Series(codes).groupby(rows.group).nunique().median() if each.levels else 0
        if in_each_run < 2 or rows.say is not None or trained.kind.loss.stratified or trained.kind.several:
            continue
        both = np.array([trained.kind.scaled(rows.observed), trained.kind.centres(trained.held_out)])
        by_label = pd.Series(both[0]).groupby(np.nan_to_num(codes, nan=-1))
        centre, spread = by_label.transform("mean").to_numpy(), by_label.transform("std").fillna(0).to_numpy()
        if np.var(centre) > LABELS_ALONE * np.var(both[0]) and (varies := spread > 0).any():
            observed, predicted = (both - centre) / np.where(varies, spread, 1)
            standardised = replace(rows, kind=Number(trained.name), observed=observed).subset(varies)
            row = _check_row(Check.WITHIN_LABELS, standardised, predicted[varies])
            return [{name: row[name] for name in ("output", "check", "rows", "r2", "r2_se")}]
    return []


class SecondTable:
    """The rows of a test table that the training table's filter and failed value leave."""

    def __init__(self, frame: pd.DataFrame, data: Dataset) -> None:
        recipe, runs = data.recipe, runs_of(frame, data.recipe)
        frame = runs.frame
        require_columns(frame, [*recipe.outputs, *data.space.names], "The test table")
        keep = {name: values for name, values in recipe.keep.items() if name in frame}
        usable = without_failures(frame, failures(frame, recipe))[rows_within(frame, keep)]
        usable = usable.dropna(subset=list(recipe.outputs), how="all")
        self._coded = data.space.encode(usable)
        self._observed = {name: observed_in(runs, usable, rows.kind) for name, rows in data.outputs.items()}
        for name, observed in self._observed.items():
            if (count := has_value(observed).sum()) < 2:
                raise InputError(f"The test table has {count} values of '{name}'. It needs at least two.")
        self.notes = []
        if left_out := len(frame) - len(usable):
            text = f"{left_out:,} of the test table's rows were left out, as filtered or failed."
            self.notes.append(Note(text, Topic.TEST))
        for name, observed in self._observed.items():
            if data.outputs[name].kind.log and (lost := usable[name].count() - np.isfinite(observed).sum()):
                text = f"In {counted(lost, 'test row')} '{name}' is not above zero, which a log scale cannot score."
                self.notes.append(Note(text, Topic.TEST, name, caveat=True))
        if seen := count_repeats(self._coded, data.settings):
            text = f"{seen:,} test rows repeat a training setting, so the test score does not show new settings."
            self.notes.append(Note(text, Topic.TEST, caveat=True))

    def check(self, trained: TrainedOutput) -> Row:
        observed, ids = self._observed[trained.name], setting_ids(self._coded)
        rows = OutputRows(trained.kind, np.arange(len(ids)), ids, observed, None, ids).subset(has_value(observed))
        return _check_row(Check.TEST_TABLE, rows, trained.predict(self._coded[rows.rows]))


def count_repeats(new: np.ndarray, old: np.ndarray) -> int:
    """How many rows of `new` equal one of `old`."""
    ids = setting_ids(np.vstack([old, new]))
    return int(np.isin(ids[len(old) :], ids[: len(old)]).sum())


def _standard_errors(rows: OutputRows, predicted: np.ndarray) -> dict[str, float]:
    truth, centres, each = rows.kind.compared(rows.observed, predicted)
    return standard_errors(
        truth, centres, None if rows.score_weight is None else rows.score_weight[each], rows.group[each]
    )


def scores_of(rows: OutputRows, predicted: np.ndarray) -> Row:
    return rows.kind.scores(rows.observed, predicted, rows.score_weight) | _standard_errors(rows, predicted)


def _check_row(check: Check, rows: OutputRows, predicted: np.ndarray) -> Row:
    return {"output": rows.kind.name, "check": check.value, "rows": len(predicted)} | scores_of(rows, predicted)
