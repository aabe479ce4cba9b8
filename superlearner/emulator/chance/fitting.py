"""Learning the distribution of a run, as a super learner of its own.

Each candidate is cross-validated on whole groups of runs. Their quantiles are averaged under the weights that minimise
the quantile loss, which is a proper score.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from superlearner.candidates import Choice, one_thread
from superlearner.candidates.fitting import fit_candidate
from superlearner.candidates.losses import SQUARED_ERROR
from superlearner.emulator.chance import densities
from superlearner.emulator.chance.densities import Cases, Density, FittedDensity
from superlearner.emulator.chance.distribution import Distribution, Part
from superlearner.emulator.chance.endings import can_die_out, states_in
from superlearner.emulator.chance.quantiles import mixed_values_at, scores_of, stretched
from superlearner.emulator.neighbourhood import place
from superlearner.emulator.trained import TrainedOutput
from superlearner.emulator.uncertainty import fit_error_model
from superlearner.ensemble.folds import assign_folds
from superlearner.predictors import Predictor
from superlearner.predictors.mixture import SCORES

FEWEST_ROWS, FEWEST_GROUPS, MOST_ROWS, MOST_FEATURES = 60, 12, 5000, 16
FOLDS = 3
GUIDE = Choice("gp_light")
SCARCE = 7  # over the number of independent runs, it is added to the stretch of the tails
SLIGHT_WEIGHT = 0.08
LEAST_CHANCE = 0.3  # of the squared misses within a state
TOLERATED = 1.1  # times a rival's loss. The loss is a noisy judge, and hardly feels runs put between two states
SCORED = np.searchsorted(SCORES, ndtri(np.arange(0.03, 1, 0.06)))


def can_learn_a_distribution(trained: TrainedOutput) -> bool:
    """Not where there are too few runs to tell more than a width."""
    return len(trained.rows) >= FEWEST_ROWS and len(np.unique(trained.groups)) >= FEWEST_GROUPS


def with_distribution(
    trained: TrainedOutput, state: TrainedOutput | None, seed: int, is_weighted: bool
) -> TrainedOutput:
    """The `state` of each run has a row for each of the output's. It is kept only if it helps."""
    rng, kind = np.random.default_rng(seed), trained.kind
    rows = np.lexsort([trained.observed, trained.setting_ids])  # so that the order of the table has no effect
    rows = rows[np.sort(rng.permutation(len(rows))[:MOST_ROWS])]
    y, censored = _censored(trained.observed[rows], kind.limits, trained.is_whole and not kind.log, rng)
    importance = np.repeat(trained.importance, trained.space.widths())
    columns = np.sort(np.argsort(-importance, kind="stable")[:MOST_FEATURES])
    features = place(trained.space, trained.coded_rows(rows))[:, columns]
    of_state = state.rows.searchsorted(trained.rows[rows]) if state else rows
    states = state.observed[of_state] if state else np.zeros(len(rows))
    fold = assign_folds(states, FOLDS, trained.groups[rows], stratify=bool(state), seed=seed)
    cases = Cases(features, kind.centres(trained.held_out[rows]), kind.scaled(y), censored, fold)
    observed, anywhere = kind.scaled(trained.observed[rows]), rng.random(len(rows))

    # Rows of one group that differ in their settings, as a run's steps do, mostly share their luck.
    is_clustered = len(np.unique(trained.groups)) < len(np.unique(trained.setting_ids))
    independent = len(np.unique(trained.groups)) if is_clustered else len(rows)

    def part_for(own: np.ndarray, offered: Sequence[Density]) -> tuple[Part, np.ndarray, np.ndarray]:
        """Also gives each case's quantiles and its mean, out of fold."""
        mean = float(observed[own].mean())
        means = np.array([observed[own & (fold != k)].mean() for k in range(fold.max() + 1)])[fold]
        if not np.ptp(observed[own]):
            value = float(observed[own][0])
            return (
                Part((value, value), int(own.sum()), (), 1.0, {}, mean=mean),
                np.full((len(rows), len(SCORES)), value),
                means,
            )
        # Roots and logarithms suit only an output that comes near to zero, beside its size.
        is_positive = not kind.log and 0 <= observed[own].min() < 0.3 * observed[own].mean()
        suited = [each for each in offered if is_positive or each.scale == "plain"]
        guide, centres = _guided(cases, own, seed) if offered is densities.WITHIN_A_STATE else (None, cases.centres)
        part, table = _fit_part(replace(cases, centres=centres), own, suited, anywhere, SCARCE / independent, guide)
        return replace(part, mean=mean), table, centres if guide else means

    everything = np.ones(len(rows), dtype=bool)
    if state and all(len(np.unique(fold[states == each])) > 1 for each in (0, 1)):
        masks = states == 0, states == 1
        offers = [densities.WITHIN_A_STATE if own.sum() >= FEWEST_ROWS else densities.FOR_FEW_RUNS for own in masks]
        if can_die_out(replace(trained, state=state)):  # real runs stand in for those, in all but an interval
            offers[0] = densities.FOR_FEW_RUNS
        parts, tables, (low, high) = zip(*map(part_for, masks, offers, strict=True), strict=True)
        mixed = mixed_values_at(list(tables), state.held_out[of_state], SCORES)
        rival = part_for(everything, [densities.ONE_HUMP])[0]
        if _quantile_loss(_as_observed(mixed[:, SCORED], cases), cases.y) < TOLERATED * rival.losses["Blend"]:
            in_state = _shares(np.where(states[:, None], tables[1], tables[0]), cases, anywhere)
            found = Distribution(columns, parts, rows, _shares(mixed, cases, anywhere), in_state)
            means = low + state.held_out[of_state] * (high - low)
            return _with_second_means(replace(trained, distribution=found, state=state), means, is_weighted)
    part, table, _ = part_for(everything, densities.DENSITIES)
    shares = _shares(table, cases, anywhere)
    return replace(trained, distribution=Distribution(columns, (part,), rows, shares, shares))


def _with_second_means(trained: TrainedOutput, means: np.ndarray, is_weighted: bool) -> TrainedOutput:
    """The states give a second estimate of each held-out run's mean, which takes over if it is the better.

    Either errs by about as much as the two differ. The residuals hardly show that, since the states lie so far apart.
    """
    distribution, model, kind = trained.distribution, trained.error_model, trained.kind
    assert distribution and model
    rows = distribution.rows
    observed, first = kind.scaled(trained.observed[rows]), kind.centres(trained.held_out[rows])
    # The states know nothing of weights. And where the folds cannot show the error between runs, they cannot choose.
    is_ruled_out = is_weighted or kind.log or model.unseen.swells or model.unseen.apart
    can_choose = len(rows) == len(trained.rows) and not is_ruled_out
    worse_by = float(np.mean((means - observed) ** 2) - np.mean((first - observed) ** 2))
    if can_choose and worse_by < 0:
        held_out = np.clip(means[np.argsort(rows)], *kind.limits)
        trained = replace(trained, distribution=replace(distribution, gives_mean=True), held_out=held_out)
        model = fit_error_model(trained, None)
    seen = model.seen.erring_at_least(float(np.mean((means - first) ** 2)) - max(worse_by, 0))
    return replace(trained, error_model=replace(model, seen=seen))


def _guided(cases: Cases, own: np.ndarray, seed: int) -> tuple[Predictor, np.ndarray]:
    """What predicts the mean of its `own` cases, and each case's prediction out of fold.

    Where that mean is steep, a network left to find it would widen its humps instead.
    """
    centres = np.empty(len(own))
    for k in np.unique(cases.fold):
        taught, held = cases.subset(own & (cases.fold != k)), cases.fold == k
        centres[held] = _guide(taught.features, taught.y, seed).predict(cases.features[held])
    return _guide(cases.features[own], cases.y[own], seed), centres


def _guide(features: np.ndarray, y: np.ndarray, seed: int) -> Predictor:
    distinct, index, counts = np.unique(features, axis=0, return_inverse=True, return_counts=True)
    return fit_candidate(GUIDE, distinct, np.bincount(index, y) / counts, counts, loss=SQUARED_ERROR, seed=seed)


def with_means_of(trained: TrainedOutput, sample: np.ndarray, seed: int) -> Distribution:
    """Its distribution, with each state's mean learned from a `sample` of its rows alone."""
    distribution, parts = trained.distribution, []
    assert distribution
    for state, part in enumerate(distribution.parts):
        own = sample & (states_in(trained) == state)
        rows = np.flatnonzero(own if own.any() else sample)
        features, y = place(trained.space, trained.coded_rows(rows))[:, distribution.columns], trained.observed[rows]
        parts.append(replace(part, mean=float(y.mean()), guide=part.guide and _guide(features, y, seed)))
    return replace(distribution, parts=tuple(parts))


def _fit_part(
    cases: Cases,
    own: np.ndarray,
    offered: list[Density],
    anywhere: np.ndarray,
    scarcity: float,
    guide: Predictor | None,
) -> tuple[Part, np.ndarray]:
    """It learns from its `own` cases. Also gives the held-out quantiles of them all."""
    taught = cases.subset(own)
    part = Part((float(taught.y.min()), float(taught.y.max())), len(taught.y), (), 1.0, {})
    if guide:
        # A Gaussian process that is shown a run takes up the part of its miss that was the process's own error.
        misses, left = taught.y - taught.centres, taught.y - guide.predict(taught.features)
        share = float(np.clip(misses @ left / (misses @ misses or 1), LEAST_CHANCE, 1))
        part = replace(part, guide=guide, stray=float(np.abs(misses).max()), chance_share=share)
    with one_thread():
        members = [FittedDensity.of(density, taught, FOLDS) for density in offered]
        held_out = np.array([_held_out(part, each, cases) for each in members])
    scored = _as_observed(held_out[:, own][:, :, SCORED], taught)
    weights = _weights(scored, taught.y)
    losses = {density.label: _quantile_loss(each, taught.y) for density, each in zip(offered, scored, strict=True)}
    losses["Blend"] = _quantile_loss(np.tensordot(weights, scored, 1), taught.y)

    # One fold's fit errs more than the median of them all, so the tails are moved only half as far as it calls for;
    # but further where the runs are few, since the weights were then chosen by much the same luck.
    blend = np.tensordot(weights, held_out, 1)
    called_for = np.quantile(np.abs(ndtri(_shares(blend, cases, anywhere)[own])), 0.9) / ndtri(0.95)
    stretch = float(np.clip((1 + called_for) / 2 + scarcity, 0.95, 1.5))
    kept = tuple(replace(each, weight=float(weight)) for each, weight in zip(members, weights, strict=True) if weight)
    return replace(part, members=kept, stretch=stretch, losses=losses), stretched(blend, stretch)


def _held_out(part: Part, member: FittedDensity, cases: Cases) -> np.ndarray:
    table = np.empty((len(cases.y), len(SCORES)))
    for k in np.unique(cases.fold):
        held, alone = cases.fold == k, replace(member, mixtures=(member.mixtures[k],))
        table[held] = part.of_member(alone, cases.features[held], cases.centres[held])
    return table


def _as_observed(quantiles: np.ndarray, cases: Cases) -> np.ndarray:
    """What lies beyond a limit is seen on it."""
    low, high = (next(iter(cases.y[cases.censored == side]), side * np.inf) for side in (-1, 1))
    return quantiles.clip(low, high)


def _quantile_loss(scored: np.ndarray, y: np.ndarray) -> float:
    """Averaged over the levels, this is half the continuous ranked probability score."""
    misses = scored - y[:, None]
    return float(np.mean(misses * ((misses > 0) - ndtr(SCORES[SCORED]))))


def _censored(y: np.ndarray, limits: tuple, is_whole: bool, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A run on a limit stands for all that lies beyond it, and a whole number for the step around it."""
    censored = (y == limits[1]).astype(int) - (y == limits[0])
    return y + is_whole * np.where(censored, -0.5 * censored, rng.uniform(-0.5, 0.5, len(y))), censored


def _weights(scored: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By exponentiated gradient descent, which stays on the simplex and needs no smooth loss."""
    weights = np.full(len(scored), 1 / len(scored))
    for step in range(60):
        slopes = np.tensordot(scored, (np.tensordot(weights, scored, 1) > y[:, None]) - ndtr(SCORES[SCORED]), 2)
        slopes -= slopes @ weights
        weights *= np.exp(-1.5 * slopes / (np.abs(slopes).max() or 1) / (1 + step) ** 0.6)
        weights /= weights.sum()
    weights[weights < SLIGHT_WEIGHT] = 0
    return weights / weights.sum()


def _shares(table: np.ndarray, cases: Cases, anywhere: np.ndarray) -> np.ndarray:
    """The share of each run's distribution that lies below it. A run in a mass at one value lies `anywhere` in it."""
    y, slack = cases.y[:, None], 1e-6 * np.ptp(cases.y)
    below, up_to = (ndtr(scores_of(table, y + side * slack))[:, 0] for side in (-1, 1))
    below, up_to = np.where(cases.censored < 0, 0, below), np.where(cases.censored > 0, 1, up_to)
    return (below + anywhere * (up_to - below)).clip(1e-7, 1 - 1e-7)
