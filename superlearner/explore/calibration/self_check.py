"""Calibrating to runs whose settings are known, to see how often the intervals hold them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from superlearner.checks import require_whole
from superlearner.emulator import Emulator, Input, Space
from superlearner.explore.calibration.experiment import results_in
from superlearner.explore.calibration.observed import Observations, measured_from
from superlearner.explore.calibration.posterior import model_of
from superlearner.explore.calibration.tables import kept_observations
from superlearner.explore.progress import OnProgress, quietly
from superlearner.explore.risk.inputs import Uncertain, uncertain_space

DRAWS, LEVEL = 400, 0.9


def check_calibration(
    emulator: Emulator,
    observed: Observations | None = None,
    priors: Uncertain | None = None,
    *,
    runs: int = 20,
    seed: int = 0,
    progress: OnProgress = quietly,
) -> pd.DataFrame:
    """By unknown input: how often its 90% interval "held" the truth, and its mean "width" as a share of its range.

    Each of `runs` runs is held out, measured as the first experiment of `observed` was, and calibrated to. Inputs that
    are known there, or that `priors` fix, are held at the run's own values. The others have the runs' ranges as priors.
    """
    require_whole("runs", runs, 1, 1000)
    measured = measured_from(emulator, kept_observations(emulator) if observed is None else observed)
    given = uncertain_space(emulator.space, emulator.priors if priors is None else priors)
    first, rng = model_of(emulator, measured, given, 0, "run", seed).experiments[0], np.random.default_rng(seed)
    measured, space = [*first.measured, *first.outcomes], emulator.space
    known = {*first.known, *(column for column, each in enumerate(given) if each.fixed)}
    whole, base = Space(tuple(each.rounded() for each in space)), measured[0].trained
    usable = np.all([np.isin(base.rows, each.rows) for each in measured], axis=0)
    order = rng.permutation(np.flatnonzero(usable))
    chosen = order[np.sort(np.unique(base.groups[order], return_index=True)[1])][:runs]
    found = []
    for done, position in enumerate(chosen, 1):
        row, group = base.rows[[position]], base.rows[base.groups == base.groups[position]]
        truth, trial = first.settings(row)[0], []
        for each in measured:
            values = results_in(each.trained, row) if each not in first.outcomes else each.trained.predict(truth[None])
            trial.append(replace(each.of_a_run(each.read_off(values)[0], rng), known={k: truth[k] for k in known}))
        model = model_of(emulator, trial, whole, 0, "run", seed, left_out=group)
        model.sharpened(rng, quietly)
        coded = model.coded(model.sample(DRAWS, rng).scores)
        found += [(space.names[k], *_judged(space.inputs[k], coded[:, k], truth[k])) for k in model.unknown]
        progress(done / len(chosen))
    by_input = pd.DataFrame(found, columns=["input", "held", "width"]).groupby("input", sort=False)
    return by_input.mean().assign(runs=len(chosen))


def _judged(each: Input, codes: np.ndarray, truth: float) -> tuple[bool, float]:
    if each.levels:  # the likeliest labels that together reach the level
        shares = np.bincount(codes.astype(int), minlength=len(each.levels)) / len(codes)
        order = np.argsort(-shares, kind="stable")
        kept = order[: 1 + np.searchsorted(shares[order].cumsum(), LEVEL)]
        return truth in kept, len(kept) / len(shares)
    ends = np.quantile(codes, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], method="nearest")
    return bool(ends[0] <= truth <= ends[1]), float(np.ptp(each.position(ends)))
