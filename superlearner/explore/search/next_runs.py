"""Which runs to make next: a batch spread out towards where the emulator is weakest."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from superlearner.checks import require_finite, require_whole
from superlearner.emulator import Covers, Emulator, Ranges, Space, TrainedOutput, emphasis_of, is_risky_choice, place
from superlearner.errors import InputError
from superlearner.explore.calibration.matching import history_match
from superlearner.explore.calibration.observed import Observations
from superlearner.explore.calibration.posterior import Posterior
from superlearner.explore.progress import OnProgress, quietly
from superlearner.explore.risk.inputs import Uncertain
from superlearner.explore.risk.limits import Requirements
from superlearner.explore.sampling import even_units, pick
from superlearner.explore.search.goal import Aim, Goal
from superlearner.explore.search.pools import (
    where_a_chance_is_decided,
    where_a_posterior_may_lie,
    where_an_optimum_may_lie,
)
from superlearner.predictors import nearest

MAX_RUNS = 1000
POOL = 4096
KNOWN_RUNS = 20_000  # beyond this many, distances are taken to a sample of the runs
GREED = 0.4  # a higher power of the error crowds the batch into one spot, and a lower one ignores sharp features
FLOOR = 0.1  # of the typical error, so that no region is taken to be perfectly known


def propose_runs(
    emulator: Emulator,
    count: int = 20,
    *,
    output: str | None = None,
    threshold: float | None = None,
    observed: Observations | None = None,
    of: Covers = "run",
    posterior: Posterior | None = None,
    minimise: str | None = None,
    maximise: str | None = None,
    require: Requirements | None = None,
    limits: Requirements | None = None,
    uncertain: Uncertain | None = None,
    tolerances: Mapping[str, float] | None = None,
    reliability: float | None = None,
    ranges: Ranges | None = None,
    seed: int = 0,
    progress: OnProgress = quietly,
) -> pd.DataFrame:
    """Runs to make next, most useful first, in the table's own columns with the results left blank.

    They are aimed at the whole space, for `output` or by default for all outputs; at the contour where `output` equals
    `threshold`; at the region that is plausible given `observed` and `of`, as in `history_match`; at sharpening a
    `posterior` from `calibrate`; at bettering the optimum of `minimise` or `maximise`, with `require`, `tolerances`,
    `uncertain` and `reliability` as in `optimise`; or at firming up the chance of `limits` given `uncertain`, as in
    `chance`.
    """
    require_whole("count", count, 1, MAX_RUNS)
    aims = {"threshold": threshold, "observed": observed, "minimise": minimise, "maximise": maximise, "limits": limits}
    aimed = [name for name, given in (aims | {"posterior": posterior}).items() if given is not None]
    if len(aimed) > 1:
        raise InputError(f"Runs can be aimed by `{aimed[0]}` or by `{aimed[1]}`, not both. Leave one out.")
    space = emulator.space.restrict(ranges)
    if all(each.fixed for each in space):
        raise InputError("The ranges fix every input, so there is only one setting to run. Widen a range.")

    if observed is not None:
        match = history_match(emulator, observed, ranges=ranges, of=of, seed=seed, progress=lambda x: progress(0.6 * x))
        if match.plausible.empty:
            raise InputError("No setting is plausible, so there is no region to aim at. Check the observations.")
        plausible = space.encode(match.plausible.iloc[:, :-1])
        pool, outputs = plausible[pick(np.ones(len(plausible), dtype=bool), POOL, seed)], list(observed)
    elif posterior is not None:
        pool, outputs = where_a_posterior_may_lie(emulator, posterior, ranges, count, seed)
    elif limits is not None:
        pool, outputs = where_a_chance_is_decided(emulator, limits, uncertain, ranges, count, seed)
    elif minimise or maximise:
        goal = Goal((Aim(minimise or maximise or "", aimed[0]),), require or {}, cautious=False)
        goal = replace(goal, tolerances=tolerances or {}, uncertain=uncertain, reliability=reliability)
        pool, outputs = where_an_optimum_may_lie(emulator, goal, ranges, count, seed)
    elif threshold is not None:
        outputs = [emulator.number(output).name]
        pool = _near_contour(emulator, space, outputs[0], require_finite("The threshold", threshold), count, seed)
    else:
        pool = space.from_unit(even_units(POOL, len(space), seed))
        named = emulator.outputs if output is None else [each.name for each in emulator.output(output).sources]
        outputs = [each for name in named or emulator.outputs for each in emulator.output(name).by_label or [name]]
    progress(0.6)

    safe = ~is_risky_choice(emulator, pool)
    pool = pool[safe] if safe.sum() >= count else pool
    # An aimed pool is narrow, and covering it matters more.
    chosen = _spread(emulator, pool, outputs, count, GREED / 2 if aimed else GREED)
    if minimise or maximise:  # the optimum itself is the first thing to confirm
        chosen = [0, *(each for each in chosen if each)][:count] if 0 not in chosen else sorted(chosen, key=bool)
    progress(1.0)
    return _in_table_columns(emulator, pool[chosen])


def _near_contour(emulator: Emulator, space: Space, output: str, threshold: float, count: int, seed: int) -> np.ndarray:
    trained = emulator.output(output)
    pool = space.from_unit(even_units(4 * POOL, len(space), seed))
    predicted = trained.predict(pool)
    error = np.maximum(trained.error_sd(pool, "mean", predicted), 1e-12 * np.ptp(trained.observed))
    gap = np.abs(predicted - threshold) / error
    if gap.min() > 3 and not predicted.min() <= threshold <= predicted.max():
        raise InputError(
            f"'{output}' is predicted from {predicted.min():.4g} to {predicted.max():.4g} within the ranges, and "
            f"never {threshold:g}. Choose a threshold between those, or widen the ranges."
        )
    # Settings that could lie on either side, and enough of them to spread the batch out.
    return pool[np.argsort(gap, kind="stable")[: np.clip(np.sum(gap < 0.5), min(8 * count, POOL), POOL)]]


def _spread(emulator: Emulator, pool: np.ndarray, outputs: list[str], count: int, greed: float) -> list[int]:
    """Pick one at a time the setting with the most error nearby times distance from every run and earlier pick."""
    emphasis = emphasis_of(np.mean([emulator.output(name).importance for name in outputs], axis=0))
    space, around = emulator.space, emulator.neighbourhood
    where, known = place(space, pool, emphasis), np.vstack([around.runs[:KNOWN_RUNS], around.failed[:KNOWN_RUNS]])
    to_runs = nearest(where, place(space, known, emphasis), 1)[0][:, 0]
    to_runs += 1e-6  # where every setting has been run, repeats are still spread out
    variances = [_doubt(emulator.output(name), pool) ** 2 for name in outputs]
    error = np.sqrt(np.mean([each / (each.mean() or 1) for each in variances], axis=0))
    need = (error + FLOOR * error.mean() + 1e-12) ** greed

    chosen: list[int] = []
    gaps = to_runs
    for _ in range(count):
        gaps = gaps if gaps.any() else to_runs  # every setting has been picked, so go round again
        chosen.append(int(np.argmax(need * gaps)))
        gaps = np.minimum(gaps, np.linalg.norm(where - where[chosen[-1]], axis=1))
    return chosen


def _doubt(trained: TrainedOutput, pool: np.ndarray) -> np.ndarray:
    """Without the part for passing every run's result, which would send a whole batch to two corners."""
    predicted = trained.predict(pool).clip(np.nanmin(trained.observed), np.nanmax(trained.observed))
    return np.sqrt(np.mean(trained.scaled_sd(pool, None, predicted).reshape(len(pool), -1) ** 2, axis=1))


def _in_table_columns(emulator: Emulator, coded: np.ndarray) -> pd.DataFrame:
    """Columns that never change in the table are parameters held fixed, so they are filled in too."""
    table = emulator.table
    others = emulator.frame.columns.intersection(table.columns).difference(emulator.inputs + emulator.outputs)
    constant = {name: table[name].iloc[0] for name in others if table[name].nunique(dropna=False) == 1}
    constant = constant if emulator.shows_runs else {}
    return emulator.space.decode(coded).reindex(columns=table.columns).assign(**constant)
