"""How the error falls as runs are added."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
lazy from scipy.optimize import nnls

from superlearner.candidates import Choice, Shape, expected_seconds
from superlearner.emulator import Emulator, OutputRows, TrainedOutput, ensemble_scores, members_of, prepare, refitted
from superlearner.errors import InputError
from superlearner.explore.progress import OnProgress, quietly
from superlearner.explore.sampling import pick

MIN_UNITS = 20
BUDGET = 5.0  # expected seconds of fitting, which decides the sizes and repeats in the same way on any machine
MAX_REPEATS = 6
TEST_ROWS = 4000


@dataclass(frozen=True)
class LearningCurve:
    output: str
    points: pd.DataFrame  # runs, rmse, and the lowest and highest over repeats; the last is the emulator's own score
    runs: int  # in the table now
    projected: pd.DataFrame  # runs and rmse along the fitted trend, up to twice the runs
    gain: float  # the share by which twice the runs would lower the error, on that trend
    noise: float | None  # the error that replicates show no emulator can beat
    r2: float


def learning_curve(
    emulator: Emulator,
    output: str | None = None,
    *,
    seed: int = 0,
    n_jobs: int = -1,
    dask: str | None = None,
    cache: bool = True,
    progress: OnProgress = quietly,
) -> LearningCurve:
    """The error of the ensemble's candidates when refitted on fewer runs, scored on the runs left out.

    The runs are split as they were in training, and `n_jobs`, `dask` and `cache` are as in `train`.
    """
    trained, data = emulator.refittable(output), prepare(emulator.table, emulator.recipe)
    rows, own = data.outputs[trained.name], ensemble_scores(emulator, trained.name)
    units, unit = np.unique(rows.group, return_inverse=True)
    if len(units) < MIN_UNITS:
        raise InputError(
            f"A learning curve needs {MIN_UNITS} distinct settings or groups, and '{trained.name}' has "
            f"{len(units)}. With so few, more will almost surely help."
        )
    scored_share = 1 - 1 / own.folds
    shares, repeats = _sizes(members_of(trained), data.shape(rows), scored_share, len(units))
    rng = np.random.default_rng([seed, 1])  # training's own seed would undo its shuffle, and give sorted settings
    turns = [rng.permutation(len(units))[unit] for _ in range(repeats)]
    samples = [turn < round(share * len(units)) for turn in turns for share in shares]

    smaller = refitted(trained, data, samples, progress, seed=seed, n_jobs=n_jobs, dask=dask, cache=cache)
    ratios = [
        _error_ratio(each, rows.subset(pick(~sample, TEST_ROWS, seed)), data.settings)
        for each, sample in zip(smaller, samples, strict=True)
    ]
    errors = own.rmse * np.column_stack([np.reshape(ratios, (repeats, -1)), np.ones(repeats)])
    return _curve(trained, np.round(np.append(shares, scored_share) * len(unit)).astype(int), errors, len(unit))


def _sizes(members: list[list[Choice]], shape: Shape, scored_share: float, units: int) -> tuple[np.ndarray, int]:
    """The shares of the table to fit on, and how many times, within the budget."""
    shares = scored_share / np.array([8, 4, 2])
    while True:
        shapes = [replace(shape, rows=max(2, int(share * shape.rows))) for share in shares]
        seconds = sum(expected_seconds(choice, each) for choices in members for choice in choices for each in shapes)
        if seconds <= BUDGET or shares[0] * units < 100:
            return shares[shares * units >= 3], int(np.clip(BUDGET // max(seconds, 0.01), 1, MAX_REPEATS))
        shares = shares / 2


def _error_ratio(smaller: TrainedOutput, test: OutputRows, settings: np.ndarray) -> float:
    """Its error on rows that it was not refitted on, over that of the emulator's out-of-fold predictions of them."""
    test = test.subset(np.isin(test.rows, smaller.rows))
    held_out = smaller.held_out[np.searchsorted(smaller.rows, test.rows)]
    rounding = 1e-12 * np.ptp(smaller.kind.scaled(smaller.observed))
    theirs, ours = (
        smaller.kind.scores(test.observed, predicted, test.score_weight)["rmse"] + rounding
        for predicted in (smaller.predict(settings[test.setting_ids]), held_out)
    )
    return float(theirs / ours)


def _curve(trained: TrainedOutput, runs: np.ndarray, errors: np.ndarray, runs_now: int) -> LearningCurve:
    """`errors` has a row for each repeat, and a column for each size in `runs`. The last is the emulator's own."""
    typical, own, noise = np.median(errors, axis=0), errors[0, -1], None
    points = pd.DataFrame({"runs": runs, "rmse": typical, "lowest": errors.min(axis=0), "highest": errors.max(axis=0)})
    if trained.ceiling is not None and trained.r2 < 1:
        noise = own * ((1 - trained.ceiling) / (1 - trained.r2)) ** 0.5
    ahead = np.array([runs[-1], runs_now, 2 * runs_now])
    trend = np.maximum(own * _trend(runs / runs[-1], typical / own, ahead / runs[-1]), min(noise or 0, own))
    projected = pd.DataFrame({"runs": ahead, "rmse": trend})
    return LearningCurve(trained.name, points, runs_now, projected, float(1 - trend[2] / trend[1]), noise, trained.r2)


def _trend(sizes: np.ndarray, errors: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """Fit squared error as a floor plus a power of the size, and follow it on from the last point, which is (1, 1)."""
    powers = np.linspace(0.25, 2, 15)
    trust = np.sqrt(sizes)  # the smallest fits are the most erratic, and the least like what comes next
    fits = [
        nnls(np.column_stack([np.ones(len(sizes)), sizes**-power]) * (trust / errors**2)[:, None], trust)
        for power in powers
    ]
    best = int(np.argmin([misfit for _, misfit in fits]))
    floor, falling = fits[best][0]
    return np.sqrt((floor + falling * ahead ** -powers[best]) / (floor + falling))
