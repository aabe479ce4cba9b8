"""Whether a posterior can be relied on, and what limits it."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri
lazy from scipy.stats import ks_2samp

from superlearner.explore.calibration.experiment import Errors, Experiment
from superlearner.explore.calibration.fits import Fit
from superlearner.explore.calibration.observed import Measured
from superlearner.explore.calibration.particles import Population

AGREE, SAME_EVIDENCE = 0.15, 2.0  # Kolmogorov's distance between two populations; and their log evidence
UNLIKELY = 0.001
INFLATED, UNEXPLAINED = 4.0, 0.3  # times the scatter between neighbouring values; a share of the values' spread
ROUGHER = 3.0  # times the variance that is expected in the directions in which no runs differ


def has_converged(populations: list[Population], unknowns: int) -> bool:
    """Whether independent populations came to the same posterior."""
    one, other = (each.scores[:, :unknowns] for each in populations)
    agree = ks_2samp(one, other, method="asymp").statistic.max() < AGREE
    same_evidence = np.ptp([each.log_evidence for each in populations]) < SAME_EVIDENCE
    return bool(agree and same_evidence and all(each.is_settled for each in populations))


def is_reproduced(experiment: Experiment, coded: np.ndarray, errors: Errors) -> bool:
    """Whether the better draws miss the data by no more than the errors explain, at their largest in like runs."""
    fitting = np.ones(len(coded), dtype=bool)
    scores = [(np.log(each.largest_size) - each.log_size) / each.doubt for each in experiment.likelihoods]
    largest = replace(errors, scores=np.full(len(coded), min(scores, default=0)))
    for rows, likelihood, misfit in experiment.misfits(coded, largest):
        counts = likelihood.directions.left_counts.clip(1)
        is_near = misfit.distances()[0] < chdtri(len(likelihood.covariance), UNLIKELY)
        too_rough = misfit.left / misfit.left_variance > np.maximum(ROUGHER * counts, chdtri(counts, UNLIKELY))
        fitting[rows] = is_near & ~too_rough.any(axis=1)
    for each in experiment.outcomes:
        chances = experiment.chances(each, coded, np.array([-2.6, 2.6]))
        nearest = np.clip(each.values.mean(), *chances.T)
        fitting &= each.deviance(nearest[:, None]).sum(axis=1) < chdtri(len(each.values), UNLIKELY)
    hidden = [_hides_a_misfit(each, own) for each, own in zip(experiment.measured, errors.factors.T, strict=True)]
    return bool(fitting.mean() > 0.1) and not any(hidden)


def _hides_a_misfit(measured: Measured, factors: np.ndarray) -> bool:
    """An estimated error can grow to explain anything. It then dwarfs the data's scatter, and rivals their range."""
    least = np.quantile(factors, 0.05)
    spread = np.std(np.log(measured.values) if measured.law == "relative" else measured.values)
    return bool(least > INFLATED and least * measured.size[0] > UNEXPLAINED * spread)


def is_missed_smoothly(fits: list[Fit]) -> bool:
    """Whether an estimated error stands for large misses that run on from point to point, as no measurement's do."""
    changes = squares = spread = count = 0.0
    for fit in (each for each in fits if len(each.estimated) and len(each.at) > 2):
        order = np.argsort(fit.at)
        values, fitted = fit.values[order], np.interp(fit.at[order], fit.along, fit.band[1])
        if fit.is_relative:
            values, fitted = np.log(values), np.log(fitted.clip(1e-3 * values.min()))
        misses = (values - fitted) / fit.estimated[1]
        changes, count = changes + np.sum(np.diff(misses) ** 2) / 2, count + len(misses) - 1
        squares += np.sum((misses - misses.mean()) ** 2)
        spread += len(values) * np.var(values / fit.estimated[1])
    # For independent errors the two sums agree, and their ratio is about as variable as a chi-square's.
    is_smooth = count > 0 and changes < squares * chdtri(2 * count, 1 - UNLIKELY) / (2 * count)
    return bool(is_smooth and squares > UNEXPLAINED**2 * spread)


def widening(experiments: list[Experiment], coded: np.ndarray, errors: list[Errors]) -> float:
    """About how many times narrower the posterior would be if the stand-in had no error of its own.

    Differences between draws' predictions are measured against the errors, with and without that part.
    """
    information = np.zeros(2)
    for experiment, sizes in zip(experiments, errors, strict=True):
        for position, own in enumerate((1.0, 0.0)):
            for _, _, misfit in experiment.misfits(coded, replace(sizes, own=own)):
                changes = replace(misfit, along=misfit.along - misfit.along.mean(axis=0))
                information[position] += np.median(changes.distances()[0]) * len(changes.along)
    return float(np.sqrt(information[1] / information[0])) if information[0] else 1.0
