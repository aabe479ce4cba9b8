"""Fits a mixture density network by penalised maximum likelihood."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr

from superlearner.predictors.mixture import LEAST_SD, LOG_SDS, Mixture

UNITS, STEPS = 8, 120
STRAIGHT_SHARE = 0.3  # of the penalty, on the weights that pass the hidden layer by
LOG_ROOT_2_PI = 0.5 * np.log(2 * np.pi)


def fit_mixture(X: np.ndarray, y: np.ndarray, censored: np.ndarray, humps: int, penalty: float, seed: int) -> Mixture:
    """X and y are standardised. `censored` is -1 where y only bounds the value from above, 1 from below, and else 0."""
    rows, rng = np.column_stack([X, np.ones(len(X))]), np.random.default_rng(seed)
    inner = rng.normal(0, 0.7 / X.shape[1] ** 0.5, (rows.shape[1], UNITS))
    outer = np.zeros((UNITS + rows.shape[1], 3 * humps))
    outer[:UNITS] = rng.normal(0, 0.05, (UNITS, 3 * humps))
    outer[-1, humps : 2 * humps] = np.quantile(y, (np.arange(humps) + rng.uniform(0.2, 0.8, humps)) / humps)
    outer[-1, 2 * humps :] = -0.7 * np.log(humps)

    def mixture(weights: np.ndarray) -> Mixture:
        return Mixture(weights[: inner.size].reshape(inner.shape), weights[inner.size :].reshape(outer.shape))

    found = minimize(
        lambda weights: loss_and_slope(mixture(weights), rows, y, censored, penalty),
        np.r_[inner.ravel(), outer.ravel()],
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": STEPS, "ftol": 1e-7},
    )
    return mixture(found.x)


def loss_and_slope(
    mixture: Mixture, rows: np.ndarray, y: np.ndarray, censored: np.ndarray, penalty: float
) -> tuple[float, np.ndarray]:
    inner, outer, hidden = mixture.inner, mixture.outer, np.tanh(rows @ mixture.inner)
    both = np.hstack([hidden, rows])
    logits, means, logs = np.vsplit(outer.T @ both.T, 3)
    free_sds = np.exp(logs.clip(*LOG_SDS))
    sds = free_sds + LEAST_SD
    z = (y - means) / sds
    log_densities, by_mean, by_log_sd = -0.5 * z**2 - np.log(sds) - LOG_ROOT_2_PI, z / sds, z**2 - 1
    if (cut := np.flatnonzero(censored)).size:
        beyond = -censored[cut] * z[:, cut]
        log_densities[:, cut] = log_ndtr(beyond)
        hazard = np.exp(-0.5 * beyond**2 - LOG_ROOT_2_PI - log_densities[:, cut])
        by_mean[:, cut], by_log_sd[:, cut] = censored[cut] * hazard / sds[:, cut], -hazard * beyond
    (weights, log_total), (shares, log_joint) = _normalised(logits), _normalised(logits + log_densities)
    by_result = np.vstack([weights - shares, -shares * by_mean, -shares * by_log_sd * free_sds / sds]).T

    # An input's weights are penalised by their length too, which lets an idle input go altogether.
    decay = penalty * np.r_[np.ones(UNITS), np.full(len(inner) - 1, STRAIGHT_SHARE), 0.002][:, None]
    lengths = np.sqrt((inner**2).sum(axis=1, keepdims=True) + 0.01)
    prior = 0.5 * np.sum(decay * outer**2) + 0.5 * penalty * lengths.sum() + 0.25 * penalty * np.sum(inner**2)
    by_inner = rows.T @ (by_result @ outer[:UNITS].T * (1 - hidden**2)) + 0.5 * penalty * inner * (1 / lengths + 1)
    by_outer = both.T @ by_result + decay * outer
    return float(np.sum(log_total - log_joint) + prior), np.r_[by_inner.ravel(), by_outer.ravel()]


def _normalised(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's exponentials as shares, and the log of their sum."""
    top = logs.max(axis=0)
    values = np.exp(logs - top)
    totals = values.sum(axis=0)
    return values / totals, top + np.log(totals)
