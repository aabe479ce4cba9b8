"""Linear and polynomial candidates."""

from itertools import combinations_with_replacement
from math import comb

import numpy as np
lazy from sklearn.linear_model import BayesianRidge, RidgeCV, SGDRegressor

from superlearner.candidates.fitters.generalised import newton
from superlearner.candidates.losses import LOG_LOSS
from superlearner.candidates.records import Task
from superlearner.candidates.relevance import most_related
from superlearner.predictors import LOGISTIC, Model, Polynomial, padded, products

MOST_TERMS = 600
PENALTIES = np.logspace(-9, 4, 27)


def fit_linear(task: Task) -> Model:
    if task.loss == LOG_LOSS:
        offset, slopes = logistic_regression(task.X, task.y, task.weight, penalty=0.1)
        return Model((Polynomial.linear(slopes),), offset, LOGISTIC)
    centre = task.weight @ task.X / task.weight.sum()
    root = np.sqrt(task.weight)
    design = (task.X - centre) * root[:, None]
    gram = design.T @ design
    size = np.sqrt(gram.diagonal())
    slopes = np.linalg.lstsq(gram / np.outer(size, size), design.T @ (task.y * root) / size, rcond=1e-13)[0] / size
    return Model((Polynomial.linear(slopes),), task.mean - float(centre @ slopes))


def logistic_regression(X: np.ndarray, y: np.ndarray, weight: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
    """Intercept and slopes. y may hold fractions, and the penalty keeps separated classes finite.

    The default preset fits this, and importing scikit-learn for it would cost each worker far more than the fits.
    """
    design = np.column_stack([np.ones(len(X)), X])
    ridge = np.append(1e-6, np.full(X.shape[1], penalty))

    def deviance(coef: np.ndarray) -> float:
        eta = design @ coef
        return 2 * weight @ (np.logaddexp(0, eta) - y * eta) + ridge @ coef**2

    def step_from(coef: np.ndarray) -> np.ndarray:
        p = LOGISTIC.apply(design @ coef)
        rooted = design * np.sqrt(weight * p * (1 - p))[:, None]
        return np.linalg.solve(rooted.T @ rooted + np.diag(ridge), design.T @ (weight * (y - p)) - ridge * coef)

    coef = newton(deviance, step_from, np.zeros(len(ridge)), tolerance=2e-9 * len(y))[0]
    return float(coef[0]), coef[1:]


def fit_polynomial(task: Task, degree: int) -> Model:
    """Ridge regression on every input, and on the products of as many of the most related as MOST_TERMS allows."""
    d = task.X.shape[1]
    affordable = max(count for count in range(1, d + 1) if comb(count + degree, degree) <= MOST_TERMS)
    inputs = most_related(task.X, task.y, affordable).tolist()
    higher = [term for order in range(2, degree + 1) for term in combinations_with_replacement(inputs, order)]
    terms = padded([(j,) for j in range(d)] + higher)
    design = products(task.X, terms)
    centre, spread = design.mean(axis=0), design.std(axis=0)
    spread[spread <= 1e-9 * np.abs(centre)] = np.inf  # a constant term, such as the square of a two-level input
    design = (design - centre) / spread
    ridge = RidgeCV(PENALTIES, gcv_mode="svd").fit(design, task.y, task.weight)  # thrice the default's speed
    offset, slopes = float(ridge.intercept_), ridge.coef_
    if task.loss == LOG_LOSS:
        # Log-odds are about four times as steep as probabilities, with a quarter of the curvature.
        offset, slopes = logistic_regression(design, task.y, task.weight, penalty=max(ridge.alpha_ / 30, 0.01))
    slopes = slopes / spread
    return Model((Polynomial(terms, slopes),), offset - float(centre @ slopes), task.loss.link)


def fit_bayesian_ridge(task: Task) -> Model:
    fitted = BayesianRidge().fit(task.X, task.y, task.weight)
    return Model((Polynomial.linear(fitted.coef_),), float(fitted.intercept_), task.loss.least_squares_link)


def fit_sgd(task: Task, alpha: float) -> Model:
    # A step longer than one over a row's squared length overshoots, and the descent then diverges.
    safe_rate = 1 / (task.weight * (1 + (task.X**2).sum(axis=1))).max()
    passes = int(np.clip(2e6 // len(task.X), 10, 1000))
    descent = SGDRegressor(alpha=alpha, eta0=min(0.05, safe_rate), max_iter=passes, tol=None, random_state=task.seed)
    fitted = descent.fit(task.X, task.y, sample_weight=task.weight)
    return Model((Polynomial.linear(fitted.coef_),), float(fitted.intercept_[0]), task.loss.least_squares_link)
