"""CPU seconds of our own numerical code and of the library call that could replace it, on generated data.

python benchmarks/own_code.py, with emcee installed
"""

import os
import subprocess
import sys
import time
import warnings
from functools import partial, partialmethod
from itertools import combinations
from statistics import median
from unittest.mock import patch

import lightgbm
import numpy as np
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from superlearner import Choice, StepwiseSL
from superlearner.candidates.fitters.linear import logistic_regression
from superlearner.candidates.fitting import fit_candidate
from superlearner.candidates.gp.likelihood import Likelihood
from superlearner.candidates.gp.tuning import Search
from superlearner.candidates.losses import SQUARED_ERROR
from superlearner.explore.calibration.particles import Start, sample
from superlearner.predictors.base import nearest

SEEDS = range(5)


def runs(rows, seed, inputs=8, noise=0.0):
    """Friedman's first test function, standardised. Only five of the inputs matter."""
    rng = np.random.default_rng(seed)
    U = rng.random((rows, inputs))
    y = 10 * np.sin(np.pi * U[:, 0] * U[:, 1]) + 20 * (U[:, 2] - 0.5) ** 2 + 10 * U[:, 3] + 5 * U[:, 4]
    return scale(U), scale(y) + noise * rng.normal(size=rows)


def timed(call, *arguments):
    started = time.process_time()
    result = call(*arguments)
    return time.process_time() - started, result


def fitted(key, X, y, **hyperparameters):
    return fit_candidate(Choice(key, hyperparameters), X, y, None, loss=SQUARED_ERROR, seed=0)


def fit_and_test(fit, rows, seed):
    """Seconds to fit, and the error on 2,000 other rows."""
    X, y = runs(rows + 2000, seed)
    seconds, model = timed(fit, X[:rows], y[:rows])
    return seconds, np.sqrt(np.mean((model.predict(X[rows:]) - y[rows:]) ** 2))


def import_seconds(module):
    """In a fresh process that has what a worker has."""
    script = f"""
import time, superlearner.ensemble.workers
started = time.process_time()
import {module}
print(time.process_time() - started)
"""
    return float(subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"OMP_NUM_THREADS": "1"}))


def backward_by_refits(X, y):
    offered = [term for size in (1, 2) for term in combinations(range(X.shape[1]), size)]
    columns = {term: X[:, term].prod(axis=1) for term in offered}

    def aic(terms):
        return sm.GLM(y, np.column_stack([np.ones(len(y)), *map(columns.get, terms)])).fit().aic

    terms = set(offered)
    while (best := min([terms, *(terms - {term} for term in terms)], key=aic)) != terms:
        terms = best
    return terms


def stepwise(seed):
    X, y = runs(750, seed, noise=0.1)
    seconds, model = timed(StepwiseSL(sm.families.Gaussian(), order_interaction=1).fit, X, y)
    yield "ours", seconds
    seconds, terms = timed(backward_by_refits, X, y)
    assert terms == set(model.terms_)
    yield "statsmodels refits", seconds


def logistic(seed):
    X, y = runs(750, seed, noise=0.5)
    seconds, (_, slopes) = timed(logistic_regression, X, y > 0, np.ones(len(y)), 0.1)
    yield "ours", seconds
    seconds, model = timed(LogisticRegression(alpha=0.1, solver="newton-cholesky", tol=1e-8).fit, X, y > 0)
    np.testing.assert_allclose(slopes, model.coef_[0], atol=1e-5)
    yield "LogisticRegression", seconds
    yield "its import", import_seconds("sklearn.linear_model")


def network(seed):
    for rows in (750, 6000):
        yield f"{rows} rows, ours", *fit_and_test(partial(fitted, "tanh_network"), rows, seed)
        for solver in ("adam", "lbfgs"):
            theirs = MLPRegressor(
                hidden_layer_sizes=(32, 32), activation="tanh", solver=solver, alpha=1e-3, random_state=0
            )
            yield f"{rows} rows, MLPRegressor with {solver}", *fit_and_test(theirs.fit, rows, seed)


def trees(seed):
    (X, y), new = runs(6000, seed), runs(25_000, seed + 100)[0]
    boosters, train = [], lightgbm.train

    def train_and_keep(*arguments, **options):
        boosters.append(train(*arguments, **options))
        return boosters[-1]

    with patch("lightgbm.train", train_and_keep):
        model = fitted("lightgbm", X, y).model
    yield "building our tables", timed(model.predict, new[:1])[0]
    seconds, ours = timed(model.predict, new)
    yield "ours", seconds
    seconds, theirs = timed(partial(boosters[0].predict, num_threads=1), new)
    np.testing.assert_allclose(ours, theirs + model.offset, atol=1e-9)
    yield "the booster's predict", seconds


def tune_by_lbfgs(search, blocks, trials, evaluations):
    """Stands in for Search.run, with the same start, likelihood and gradient. The priors stay as they start."""

    def objective(theta):
        likelihood, offset = Likelihood(search.data, theta, blocks), theta - search.parameters.mean
        prior_gradient = search.precision @ offset
        return likelihood.loss + offset @ prior_gradient / 2, likelihood.derivatives()[0] + prior_gradient

    search.theta = minimize(objective, search.theta, jac=True, method="L-BFGS-B", options={"maxfun": evaluations}).x


def tuner(seed):
    for effort in (1, 5):
        yield f"ours, effort {effort}", *fit_and_test(partial(fitted, "gp", effort=effort), 270, seed)
    for evaluations in (30, 300):
        with patch.object(Search, "run", partialmethod(tune_by_lbfgs, evaluations=evaluations)):
            yield f"L-BFGS-B, up to {evaluations} evaluations", *fit_and_test(partial(fitted, "gp"), 270, seed)


def neighbours(seed):
    for inputs in (8, 45):
        reference, points = runs(5000, seed, inputs)[0], runs(5000, seed + 100, inputs)[0]
        seconds, ours = timed(nearest, points, reference, 10)
        yield f"{inputs} inputs, ours", seconds
        building, index = timed(NearestNeighbors(n_neighbors=10).fit, reference)
        seconds, theirs = timed(index.kneighbors, points)
        np.testing.assert_array_equal(ours[1], theirs[1])
        yield f"{inputs} inputs, NearestNeighbors", building + seconds
    yield "its import", import_seconds("sklearn.neighbors")


def sampler(seed):
    """Two modes in six inputs. The error is that of the narrow one's share, from as many likelihoods for each."""
    import emcee

    modes, rng, asked = [norm(-0.5, 0.25), norm(0.5, 0.08)], np.random.default_rng(seed), []
    masses = [norm.pdf(each.mean(), 0, np.hypot(1, each.std())) ** 6 for each in modes]

    def log_likelihood(scores):
        asked.append(len(scores))
        return np.logaddexp(*(each.logpdf(scores).sum(axis=1) for each in modes))

    def log_density(scores):
        return log_likelihood(scores) + norm.logpdf(scores).sum(axis=1)

    def miss(scores):
        return abs(np.mean(scores.mean(axis=1) > 0) - masses[1] / sum(masses))

    start = Start(np.full(6, 0.5), 0.3 * np.eye(6))
    seconds, population = timed(sample, log_likelihood, start, 1000, rng, lambda _: None)
    yield "ours", seconds, miss(population.scores)
    steps, moves = sum(asked) // 200, [(emcee.moves.DEMove(), 0.8), (emcee.moves.DEMove(gamma0=1.0), 0.2)]
    for times in (1, 10):
        walkers = emcee.EnsembleSampler(200, 6, log_density, moves=moves, vectorize=True)
        seconds, state = timed(walkers.run_mcmc, start.draw(200, rng), times * steps)
        yield f"emcee, with {times} times the likelihoods", seconds, miss(state.coords)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for piece in (stepwise, logistic, network, trees, tuner, neighbours, sampler):
            for repeats in zip(*(list(piece(seed)) for seed in SEEDS), strict=True):
                labels, seconds, *errors = zip(*repeats, strict=True)
                error = f", error {median(errors[0]):.2g}" if errors else ""
                print(f"{piece.__name__}: {labels[0]}: {median(seconds):.2g} s{error}", flush=True)
