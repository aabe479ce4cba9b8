"""Other views of which inputs matter: Morris screening, permutation importance, and PAWN on the runs themselves."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
lazy from SALib.analyze.pawn import analyze
lazy from SALib.sample.morris import sample

from superlearner.checks import require_whole
from superlearner.emulator import Emulator, Ranges, prepare, refitted
from superlearner.errors import InputError
from superlearner.explore.progress import OnProgress, quietly
from superlearner.explore.sampling import pick
from superlearner.explore.sensitivity.sobol import free_columns, with_interval
from superlearner.explore.subject import AnyRanges, Explored, subject_of

FEWEST_RUNS = 20
PERMUTED_RUNS, PERMUTED_FOLDS = 1000, 4
PAWN_RUNS = 4000
DECOYS = 10


def morris(
    model: Explored,
    output: Hashable | None = None,
    *,
    ranges: AnyRanges | None = None,
    log: Sequence[str] | None = None,
    trajectories: int = 200,
    seed: int = 0,
) -> pd.DataFrame:
    """Elementary effects, in the output's units for a move across an input's whole range.

    `mu_star` is their mean size, with a 95% interval; `mu` their mean; `sigma` their spread, which curvature and
    interactions raise.
    """
    require_whole("trajectories", trajectories, 2, 10_000)
    subject = subject_of(model, output, ranges, log=log)
    subject.warn_if_dependent()
    free_columns(subject)
    space, rng = subject.space, np.random.default_rng(seed)
    units = sample(_unit_cube(len(space)), trajectories, seed=seed).reshape(trajectories, -1, len(space))
    coded = space.from_unit(units.reshape(-1, len(space))).reshape(units.shape)
    for column, each in enumerate(space):
        if each.levels and not each.fixed:  # four evenly spaced steps would pass some labels by
            pairs = rng.permuted(np.tile(each.allowed, (trajectories, 1)), axis=1)[:, :2]
            coded[:, :, column] = np.take_along_axis(pairs, (units[:, :, column] != units[:, :1, column]) * 1, axis=1)
    changes = np.diff(subject.model.predict(coded.reshape(-1, len(space))).reshape(trajectories, -1))
    effects = np.zeros((trajectories, len(space)))
    for column, each in enumerate(space):
        moves = np.diff(each.position(coded[:, :, column]))
        # Any change of label counts as the whole range.
        effects[:, column] = (changes * np.sign(moves)).sum(axis=1) / (1 if each.levels else _sizes(moves))
    sizes = with_interval("mu_star", np.abs(effects).mean(axis=0), np.abs(effects))
    table = _by_input(space.names, sizes | {"mu": effects.mean(axis=0), "sigma": effects.std(axis=0, ddof=1)})
    return table.assign(mu_star_low=table["mu_star_low"].clip(lower=0))


def _sizes(moves: np.ndarray) -> np.ndarray:
    return np.where(moves.any(axis=1), np.abs(moves).sum(axis=1), 1)


def permutation_importance(
    emulator: Emulator,
    output: str | None = None,
    *,
    ranges: Ranges | None = None,
    repeats: int = 5,
    seed: int = 0,
    n_jobs: int = -1,
    dask: str | None = None,
    cache: bool = True,
    progress: OnProgress = quietly,
) -> pd.DataFrame:
    """How far R² on held-out runs falls when one input is shuffled, with a 95% interval over the shuffles.

    The ensemble is refitted without each quarter of the runs in turn. `n_jobs`, `dask` and `cache` are as in `train`.
    """
    require_whole("repeats", repeats, 2, 1000)
    trained, subject = emulator.refittable(output), subject_of(emulator, output, ranges)
    subject.warn_if_dependent()
    data, rng = prepare(emulator.table, emulator.recipe), np.random.default_rng(seed)
    rows = data.outputs[trained.name]
    coded, fold = emulator.without_gaps(data.settings[rows.setting_ids]), rows.folds(PERMUTED_FOLDS, seed)
    # A large table fills its sample from one fold, and needs only that refit.
    folds = 1 + min(fold.max(), PERMUTED_FOLDS * PERMUTED_RUNS // max(1, int(subject.inside(coded).sum())))
    chosen = _within(subject.inside(coded) & (fold < folds), rows.observed, trained.name, PERMUTED_RUNS, seed)
    samples = [fold != k for k in range(folds)]
    models = refitted(trained, data, samples, progress, seed=seed, n_jobs=n_jobs, dask=dask, cache=cache)
    coded, observed, fold = coded[chosen], trained.kind.scaled(rows.observed[chosen]), fold[chosen]

    def loss(settings: np.ndarray) -> np.ndarray:
        """For each of a stack of copies of the runs."""
        predicted = np.empty(settings.shape[:2])
        for k, model in enumerate(models):
            held = settings[:, fold == k]
            predicted[:, fold == k] = model.centres(held.reshape(-1, coded.shape[1])).reshape(held.shape[:2])
        return np.mean(((predicted - observed) / observed.std()) ** 2, axis=1)

    falls = np.empty((repeats, coded.shape[1]))
    for column in range(coded.shape[1]):
        shuffled = np.tile(coded, (repeats, 1, 1))
        shuffled[:, :, column] = rng.permuted(shuffled[:, :, column], axis=1)
        falls[:, column] = loss(shuffled)
    falls -= loss(coded[None])
    return _by_input(emulator.inputs, with_interval("importance", falls.mean(axis=0), falls))


def pawn(emulator: Emulator, output: str | None = None, *, ranges: Ranges | None = None, seed: int = 0) -> pd.DataFrame:
    """How far knowing an input shifts the distribution of the observed output. No prediction is used.

    `pawn` is the Kolmogorov-Smirnov distance, averaged over slices of the input. `chance` is the highest that any of
    ten inputs made of random numbers reached.
    """
    trained = emulator.number(output)
    coded = emulator.without_gaps(trained.settings[trained.setting_ids])
    rows = _within(subject_of(emulator, output, ranges).inside(coded), trained.observed, trained.name, PAWN_RUNS, seed)
    coded, observed = coded[rows], trained.observed[rows]
    rng = np.random.default_rng(seed)
    columns = np.hstack([coded, np.zeros((len(coded), DECOYS))]).T
    # SALib slices at quantiles and drops the highest value, so levels become ranks with their ties broken at random.
    ranks = np.column_stack([np.lexsort((rng.random(len(coded)), column)).argsort() for column in columns])
    slices = 10 if len(coded) >= 300 else 4
    distance = analyze(_unit_cube(len(columns)), ranks, observed, S=slices)["mean"]
    return _by_input(emulator.inputs, {"pawn": distance[:-DECOYS], "chance": distance[-DECOYS:].max()})


def _within(inside: np.ndarray, observed: np.ndarray, output: str, most: int, seed: int) -> np.ndarray:
    """Positions of a sample of the runs that the ranges leave."""
    rows = pick(inside, most, seed)
    if len(rows) < FEWEST_RUNS:
        raise InputError(f"This method needs {FEWEST_RUNS} runs within the ranges. Widen them.")
    if np.ptp(observed[rows]) == 0:
        raise InputError(f"'{output}' is the same in every run that the ranges leave. Widen them.")
    return rows


def _unit_cube(inputs: int) -> dict[str, Any]:
    return {"num_vars": inputs, "names": [f"x{column}" for column in range(inputs)], "bounds": [[0, 1]] * inputs}


def _by_input(names: Sequence[str], columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(columns, index=pd.Index(names, name="input"))
