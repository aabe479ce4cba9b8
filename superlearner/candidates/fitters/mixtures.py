"""Fits a mixture density network by penalised maximum likelihood."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr

from superlearner.predictors.mixture import LEAST_SD, LOG_SDS, Mixture

UNITS = 8
STRAIGHT_SHARE = 0.3  # of the penalty, on the weights that pass the hidden layer by
LOG_ROOT_2_PI = 0.5 * np.log(2 * np.pi)


def fit_mixture(
    X: np.ndarray, y: np.ndarray, censored: np.ndarray, humps: int, penalty: float, steps: int, seed: int
) -> Mixture:
    """X and y are standardised. `censored` is -1 where y only bounds the value from above, 1 from below, and else 0."""
    # Replicates that follow one another share their pass through the network.
    starts, rng = np.flatnonzero(np.r_[True, np.diff(X, axis=0).any(axis=1)]), np.random.default_rng(seed)
    rows = np.column_stack([X[starts], np.ones(len(starts))])
    inner = rng.normal(0, 0.7 / X.shape[1] ** 0.5, (rows.shape[1], UNITS))
    outer = np.zeros((UNITS + rows.shape[1], 3 * humps))
    outer[:UNITS] = rng.normal(0, 0.05, (UNITS, 3 * humps))
    outer[-1, humps : 2 * humps] = np.quantile(y, (np.arange(humps) + rng.uniform(0.2, 0.8, humps)) / humps)
    outer[-1, 2 * humps :] = -0.7 * np.log(humps)

    def mixture(weights: np.ndarray) -> Mixture:
        return Mixture(weights[: inner.size].reshape(inner.shape), weights[inner.size :].reshape(outer.shape))

    found = minimize(
        lambda weights: loss_and_slope(mixture(weights), rows, starts, y, censored, penalty),
        np.r_[inner.ravel(), outer.ravel()],
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": steps, "ftol": 1e-7},
    )
    return mixture(found.x)


def loss_and_slope(
    mixture: Mixture, rows: np.ndarray, starts: np.ndarray, y: np.ndarray, censored: np.ndarray, penalty: float
) -> tuple[float, np.ndarray]:
    """Each of the `rows` has the results from its start up to the next one's."""
    inner, outer, hidden = mixture.inner, mixture.outer, np.tanh(rows @ mixture.inner)
    both, counts = np.hstack([hidden, rows]), np.diff(starts, append=len(y))
    logits, means, logs = (outer.T @ both.T).reshape(3, -1, len(rows))
    free_sds, (weights, log_total) = np.exp(logs.clip(*LOG_SDS)), _normalised(logits)
    by_row = np.array([logits, means, free_sds + LEAST_SD, np.log(free_sds + LEAST_SD)])
    logits, means, sds, log_sds = by_row.repeat(counts, axis=2) if len(rows) < len(y) else by_row
    z = (y - means) / sds
    log_densities, by_mean, by_log_sd = -0.5 * z**2 - log_sds - LOG_ROOT_2_PI, z / sds, z**2 - 1
    if (cut := np.flatnonzero(censored)).size:
        beyond = -censored[cut] * z[:, cut]
        log_densities[:, cut] = log_ndtr(beyond)
        hazard = np.exp(-0.5 * beyond**2 - LOG_ROOT_2_PI - log_densities[:, cut])
        by_mean[:, cut], by_log_sd[:, cut] = censored[cut] * hazard / sds[:, cut], -hazard * beyond
    shares, log_joint = _normalised(logits + log_densities)
    sums = np.array([shares, shares * by_mean, shares * by_log_sd])
    sums = np.add.reduceat(sums, starts, axis=2) if len(rows) < len(y) else sums
    by_result = np.vstack([weights * counts - sums[0], -sums[1], -sums[2] * free_sds / by_row[2]]).T

    # An input's weights are penalised by their length too, which lets an idle input go altogether.
    decay = penalty * np.repeat([1, STRAIGHT_SHARE, 0.002], [UNITS, len(inner) - 1, 1])[:, None]
    lengths = np.sqrt((inner**2).sum(axis=1, keepdims=True) + 0.01)
    prior = 0.5 * np.sum(decay * outer**2) + 0.5 * penalty * lengths.sum() + 0.25 * penalty * np.sum(inner**2)
    by_inner = rows.T @ (by_result @ outer[:UNITS].T * (1 - hidden**2)) + 0.5 * penalty * inner * (1 / lengths + 1)
    by_outer = both.T @ by_result + decay * outer
    return float(log_total @ counts - log_joint.sum() + prior), np.append(by_inner, by_outer)


def _normalised(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's exponentials as shares, and the log of their sum."""
    top = logs.max(axis=0)
    values = np.exp(logs - top)
    totals = values.sum(axis=0)
    return values / totals, top + np.log(totals)
