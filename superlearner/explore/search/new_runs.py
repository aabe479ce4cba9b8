"""How well an emulator foresaw runs that were made later."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner.emulator import (
    Emulator,
    count_repeats,
    ensemble_scores,
    failures,
    has_value,
    observed_in,
    runs_of,
    without_failures,
)
from superlearner.errors import InputError
from superlearner.tables import Table, require_columns


@dataclass(frozen=True)
class RunCheck:
    scores: pd.DataFrame  # by output: runs, rmse, expected_rmse (cross-validated), r2, and the share covered
    points: pd.DataFrame  # output, observed, predicted, lower, upper
    level: float
    known: int  # how many of the runs are already in the table, results and all
    blank: np.ndarray  # which rows have no result


def check_runs(emulator: Emulator, runs: pd.DataFrame | Table, level: float = 0.9) -> RunCheck:
    """How well the emulator predicted runs that it has not seen. Rows with no result are left out."""
    runs = runs.frame if isinstance(runs, Table) else runs
    folded = runs_of(runs, emulator.recipe)
    present = [name for name in emulator.outputs if name in folded.frame]
    require_columns(folded.frame, emulator.inputs)
    worked = without_failures(folded.frame, failures(folded.frame, emulator.recipe)).reset_index(drop=True)
    results = {name: observed_in(folded, worked, emulator.output(name).kind) for name in present}
    finished = np.any([np.zeros(len(worked), dtype=bool), *map(has_value, results.values())], axis=0)
    if not finished.any():
        raise InputError(f"The new runs have no results. Fill in their columns: {', '.join(emulator.outputs)}.")
    coded = emulator.encode(worked[finished])[0]

    scores, points = {}, []
    for name, observed in ((name, each[finished]) for name, each in results.items() if has_value(each).any()):
        trained, known = emulator.output(name), has_value(observed)
        observed, predicted = observed[known], trained.predict(coded[known])
        lower = upper = predicted
        if not trained.by_label:
            lower, upper = trained.interval(coded[known], level, predicted=predicted)
        values = trained.kind.scaled(observed) if trained.by_label else observed
        columns = {"observed": values, "predicted": predicted, "lower": lower, "upper": upper}
        part = pd.DataFrame({heading: each.ravel() for heading, each in columns.items()}).dropna()
        found, inside = trained.kind.scores(observed, predicted, None), part.observed.between(part.lower, part.upper)
        scores[name] = {
            "runs": len(observed),
            "rmse": found["rmse"],
            "expected_rmse": ensemble_scores(emulator, name)["rmse"],
            "r2": found["r2"],
            "covered": inside.mean() if trained.kind.covers("run") == "run" else np.nan,
        }
        points.append(part.assign(output=name)[["output", *part.columns]])
    summary = pd.DataFrame.from_dict(scores, orient="index").rename_axis("output")
    blank = np.zeros(len(runs), dtype=bool)
    if len(worked) == len(runs):  # in a long table a row is no run, and every row is kept
        blank = folded.frame[present].isna().all(axis=1).to_numpy()
    repeats = _known(emulator, worked[finished], present)
    return RunCheck(summary, pd.concat(points, ignore_index=True), level, repeats, blank)


def _known(emulator: Emulator, runs: pd.DataFrame, outputs: list[str]) -> int:
    def coded(frame: pd.DataFrame) -> np.ndarray:
        results = [emulator.output(name).kind.encode(frame[name]) for name in outputs]
        return np.column_stack([emulator.space.encode(frame, strict=False), *results])

    return count_repeats(coded(runs), coded(emulator.frame))
