"""Sequential Monte Carlo: a population is led to the posterior of standard normal scores, by tempering.

Every step asks for the whole population at once, and the share in each mode is kept by resampling, not by jumps.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax
lazy from sklearn.mixture import GaussianMixture

from superlearner.explore.progress import OnProgress

KEPT = 0.5  # the effective share of the population that each rise in temperature leaves
MOST_STAGES, MOST_STEPS = 60, 6
LAST_STEPS, MOST_LAST_STEPS = 9, 21
MOVED, LAST_MOVED = 0.6, 0.97  # the share that must have moved before a stage ends
CLOUDS, WIDENED = 6, 1.15
SUSPECTED = 0.25  # of the first population
WIDER = 0.15  # a temperature

LogLikelihood = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Population:
    scores: np.ndarray
    log_densities: np.ndarray  # of the posterior, but for a constant
    wider: np.ndarray  # the population as it stood while the data counted for little
    log_evidence: float
    is_settled: bool  # whether it reached the posterior, and nearly all of it has moved since


@dataclass(frozen=True, eq=False)
class Start:
    """The prior, mixed with a normal cloud where a narrow mode is suspected. Tempering alone can step over one."""

    centre: np.ndarray
    root: np.ndarray  # of the cloud's covariance

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        scores = rng.normal(size=(count, len(self.centre)))
        return np.where(rng.random((count, 1)) < SUSPECTED, self.centre + scores @ self.root.T, scores)

    def log_density(self, scores: np.ndarray) -> np.ndarray:
        in_cloud = _log_normal(np.linalg.solve(self.root, (scores - self.centre).T).T) - np.linalg.slogdet(self.root)[1]
        return np.logaddexp(np.log(SUSPECTED) + in_cloud, np.log(1 - SUSPECTED) + _log_normal(scores))


def sample(
    log_likelihood: LogLikelihood, start: Start, count: int, rng: np.random.Generator, progress: OnProgress
) -> Population:
    def log_ratio(scores: np.ndarray) -> np.ndarray:
        return log_likelihood(scores) + _log_normal(scores) - start.log_density(scores)

    scores = wider = start.draw(count, rng)
    logs, heat, evidence, moved = log_ratio(scores), 0.0, 0.0, 0.0
    for stage in range(MOST_STAGES):
        rise = _rise(logs, 1 - heat)
        heat, evidence = 1.0 if rise == 1 - heat else heat + rise, evidence + logsumexp(rise * logs, b=1 / count)
        chosen = np.searchsorted(softmax(rise * logs).cumsum(), (np.arange(count) + rng.random()) / count)
        scores, logs = scores[chosen.clip(max=count - 1)], logs[chosen.clip(max=count - 1)]
        moved = _move(log_ratio, start, scores, logs, heat, rng)
        wider = scores if heat <= WIDER else wider
        progress(max(heat**0.25, stage / MOST_STAGES))
        if heat == 1:
            break
    order = rng.permutation(count)
    return Population(
        scores[order], (logs + start.log_density(scores))[order], wider, float(evidence), heat == 1 and moved > 0.8
    )


def _log_normal(scores: np.ndarray) -> np.ndarray:
    return -0.5 * np.sum(scores**2, axis=1)


def _rise(logs: np.ndarray, most: float) -> float:
    def excess(log_rise: float) -> float:
        return 1 / np.sum(softmax(np.exp(log_rise) * logs) ** 2) - KEPT * len(logs)

    return most if excess(np.log(most)) >= 0 else float(np.exp(brentq(excess, -200, np.log(most), xtol=1e-3)))


def _move(
    log_ratio: LogLikelihood, start: Start, scores: np.ndarray, logs: np.ndarray, heat: float, rng: np.random.Generator
) -> float:
    """Metropolis steps, in place. Gives the share of the population that moved.

    Draws from a few normal clouds cross between modes. Differences between members follow a ridge that clouds miss.
    """
    count, width = scores.shape
    centre, spread = scores.mean(axis=0), scores.std(axis=0) + 1e-9
    clouds = GaussianMixture(max(1, min(CLOUDS, count // (15 * width))), reg_covar=1e-5, max_iter=15, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        clouds.fit((scores - centre) / spread)
    clouds.covariances_ *= WIDENED**2  # clouds that just fit the population would never refill its tails
    clouds.precisions_cholesky_ /= WIDENED
    roots, moved, stride = np.linalg.cholesky(clouds.covariances_), np.zeros(count, dtype=bool), 1.2 / np.sqrt(width)
    for step in range(MOST_LAST_STEPS if heat == 1 else MOST_STEPS):
        if is_a_walk := step % 3 == 1:
            jumps = scores[rng.permutation(count)] - scores[rng.permutation(count)]
            proposed, odds = scores + stride * rng.lognormal(0, 0.7, (count, 1)) * jumps, np.zeros(count)
        else:
            cloud = rng.choice(len(roots), count, p=clouds.weights_)
            drawn = clouds.means_[cloud] + np.einsum("nij,nj->ni", roots[cloud], rng.normal(size=scores.shape))
            proposed = centre + spread * drawn
            odds = clouds.score_samples((scores - centre) / spread) - clouds.score_samples(drawn)
        new_logs = log_ratio(proposed)
        odds += heat * (new_logs - logs) + start.log_density(proposed) - start.log_density(scores)
        accepted = np.log(rng.random(count)) < odds
        scores[accepted], logs[accepted], moved = proposed[accepted], new_logs[accepted], moved | accepted
        if is_a_walk:
            stride *= np.exp(3 * (accepted.mean() - 0.25))
        if (step >= LAST_STEPS and moved.mean() > LAST_MOVED) if heat == 1 else (step and moved.mean() > MOVED):
            break
    return float(moved.mean())
