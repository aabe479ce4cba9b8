"""Grids on which a row's neighbours along one input give it away, as the steps or repeats of one run do.

Nothing in the inputs tells such a grid from a plain one, so a Gaussian process is fitted to a patch of it. Its variance
is the distance to the runs, over the inputs that matter. Inputs are set aside until a held-out row is as uncertain as a
setting between the levels.
"""

import numpy as np

from superlearner.candidates import SQUARED_ERROR, Choice, one_thread, scaled_task
from superlearner.candidates.gp.likelihood import Data
from superlearner.candidates.gp.parameters import Structure
from superlearner.candidates.gp.posterior import Posterior
from superlearner.candidates.gp.process import Process
from superlearner.candidates.gp.tuning import regress
from superlearner.emulator.neighbourhood import place
from superlearner.emulator.space import FEW_LEVELS, Space
from superlearner.tables import setting_ids

PATCH = 250  # settings
FEWEST_GROUPS = 12  # with fewer, most folds extrapolate. On a plain grid the survey between levels then speaks instead
FEWEST_RUNS = 4  # along an axis
AXIS_STEPS = 8
TOLERATED, MISSED = 0.05, 0.1  # of the output's variance


def deciding_inputs(space: Space, coded: np.ndarray, y: np.ndarray, columns: list[int]) -> list[int]:
    """Those of `columns` whose values must be held out together. `y` is the mean at each of the distinct settings."""
    axes = [column for column in columns if AXIS_STEPS <= len(np.unique(coded[:, column])) <= len(coded) / 2]
    stepped = [column for column in columns if _has_gaps(space, coded, column, 2 if axes else 3)]
    if not stepped or len(columns) < 2:
        return columns
    patch = _patch(coded)
    with one_thread():
        features = place(space, coded[patch])
        task, predictor = scaled_task(Choice("gp"), features, y[patch], None, loss=SQUARED_ERROR, seed=0)
        if task is None:
            return columns
        data = Data.of(task, Structure("multiscale", components=2, directions=0, warps="power", warps_output=False))
        posterior = _smooth_or_rough(data)
    owners = np.repeat(np.arange(len(space)), space.widths())[predictor.columns]  # the input behind each feature
    unit = predictor.y_scale**2 / y.var()
    explored = unit * _variance_between(posterior, data.X, np.isin(owners, stepped))
    unresolved = {each: _variance_between(posterior, data.X, owners == each) for each in stepped}

    def groups_of(kept: list[int]) -> np.ndarray:
        return setting_ids(data.X[:, np.isin(owners, kept)])

    best, kept, reached = columns, columns, unit * posterior.variance_without(groups_of(columns))
    for column in sorted(columns, key=lambda each: unresolved.get(each, 0)):
        kept = [each for each in kept if each != column]
        if (count := setting_ids(coded[:, kept]).max() + 1) < FEWEST_GROUPS:
            # So few values say too little of the variance between them, so they are judged by what is missed.
            are_runs = best is columns and column in axes and count >= FEWEST_RUNS
            return kept if are_runs and _give_each_other_away(space, coded[patch], y[patch], kept) else best
        if explored - reached < max(TOLERATED, explored / 4):
            break
        if (variance := unit * posterior.variance_without(groups_of(kept))) > reached + TOLERATED / 2:
            best, reached = kept, variance
    return best


def _give_each_other_away(space: Space, coded: np.ndarray, y: np.ndarray, shared: list[int]) -> bool:
    """Whether rows with the same values of the `shared` inputs are clearly missed once they are all left out."""
    with one_thread():
        process = Process.fitted(Choice("gp_light"), place(space, coded), y, warps_output=False)
        values = coded[process.data.order][:, shared]
        misses = process.posterior.misses_without(setting_ids(values)) * process.predictor.y_scale**2
    # The ends of one input's range are missed even on a smooth curve.
    inner = (values > values.min()) & (values < values.max()) if len(shared) == 1 else np.ones_like(values, bool)
    return bool(misses[inner.all(axis=1)].mean() > MISSED * y.var())


def _smooth_or_rough(data: Data) -> Posterior:
    """From the usual smooth start, what differs from level to level is easily taken for noise."""
    smooth, parameters = regress(data, 0.5, PATCH)[1], data.parameters
    levels = np.array([min(len(np.unique(values)), FEW_LEVELS) for values in data.X.T])
    parameters.start[parameters.places["rates1"]] = np.log(0.3 * (levels - 1))
    parameters.start[parameters.places["height1"]] = -1
    rough = regress(data, 0.5, PATCH)[1]
    return rough if rough.loss < smooth.loss - 2 else smooth


def _has_gaps(space: Space, coded: np.ndarray, column: int, fewest: int) -> bool:
    """Whether an input was run at the `fewest` levels or more, each several times, and can be set between them."""
    each, levels = space.inputs[column], len(np.unique(coded[:, column]))
    return fewest <= levels <= len(coded) / 2 and each.skips_values(levels)


def _patch(coded: np.ndarray) -> np.ndarray:
    """The settings that are fewest levels from the middle. A random sample would hold few neighbours."""
    steps = np.column_stack([np.unique(values, return_inverse=True)[1] for values in coded.T])
    # An input with a value of its own in each row has no levels, and narrows nothing.
    steps = steps[:, steps.max(axis=0) < len(coded) / 2]
    return np.argsort(((steps - np.median(steps, axis=0)) ** 2).sum(axis=1), kind="stable")[:PATCH]


def _variance_between(posterior: Posterior, X: np.ndarray, moved: np.ndarray) -> float:
    """On average over the rows, with the `moved` features part of the way to a neighbouring level."""
    rng, X = np.random.default_rng(0), X.copy()
    for feature in np.flatnonzero(moved):
        levels, index = np.unique(X[:, feature], return_inverse=True)
        gap = np.clip(index - rng.integers(2, size=len(X)), 0, len(levels) - 2)
        X[:, feature] = np.interp(gap + rng.random(len(X)), np.arange(len(levels)), levels)
    return float(np.mean(posterior.sd(X) ** 2))
