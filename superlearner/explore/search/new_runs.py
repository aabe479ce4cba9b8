"""How well an emulator foresaw runs that were made later."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner.emulator import Emulator, count_repeats, ensemble_scores, failures, without_failures
from superlearner.errors import InputError
from superlearner.tables import require_columns


@dataclass(frozen=True)
class RunCheck:
    scores: pd.DataFrame  # by output: runs, rmse, expected_rmse (cross-validated), r2, and the share covered
    points: pd.DataFrame  # output, observed, predicted, lower, upper
    level: float
    known: int  # how many of the runs are already in the table, results and all
    blank: np.ndarray  # which rows have no result


def check_runs(emulator: Emulator, runs: pd.DataFrame, level: float = 0.9) -> RunCheck:
    """How well the emulator predicted runs that it has not seen. Rows with no result are left out."""
    require_columns(runs, emulator.inputs)
    present = [name for name in emulator.outputs if name in runs.columns]
    blank = runs[present].isna().all(axis=1).to_numpy()
    worked = without_failures(runs, failures(runs, emulator.recipe))
    results = pd.DataFrame({name: emulator.output(name).kind.encode(worked[name]) for name in present}, runs.index)
    finished = results.notna().any(axis=1).to_numpy()
    if not finished.any():
        raise InputError(f"The new runs have no results. Fill in their columns: {', '.join(emulator.outputs)}.")
    runs, results = runs[finished], results[finished]
    predicted, (lower, upper) = emulator.predict(runs), emulator.interval(runs, level)

    scores, points = {}, []
    for name in results.columns[results.notna().any()]:
        trained = emulator.output(name)
        columns = {"observed": results, "predicted": predicted, "lower": lower, "upper": upper}
        part = pd.DataFrame({heading: frame[name] for heading, frame in columns.items()}).dropna()
        found = trained.kind.scores(part.observed.to_numpy(), part.predicted.to_numpy(), None)
        inside = part.observed.between(part.lower, part.upper)
        scores[name] = {
            "runs": len(part),
            "rmse": found["rmse"],
            "expected_rmse": ensemble_scores(emulator, name)["rmse"],
            "r2": found["r2"],
            "covered": inside.mean() if trained.kind.covers("run") == "run" else np.nan,
        }
        points.append(part.assign(output=name)[["output", *part.columns]])
    summary = pd.DataFrame.from_dict(scores, orient="index").rename_axis("output")
    return RunCheck(summary, pd.concat(points, ignore_index=True), level, _known(emulator, runs, present), blank)


def _known(emulator: Emulator, runs: pd.DataFrame, outputs: list[str]) -> int:
    def coded(frame: pd.DataFrame) -> np.ndarray:
        results = [emulator.output(name).kind.encode(frame[name]) for name in outputs]
        return np.column_stack([emulator.space.encode(frame, strict=False), *results])

    return count_repeats(coded(runs), coded(emulator.frame))
