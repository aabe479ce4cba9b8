"""Generalised linear models and stepwise selection by AIC, on statsmodels families."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
lazy from statsmodels.genmod import families

from superlearner.candidates.losses import LOG_LOSS
from superlearner.candidates.records import Task
from superlearner.candidates.relevance import most_related
from superlearner.errors import InputError
from superlearner.predictors import LOGISTIC, Link, Model, Polynomial, Term, padded, products

FAMILIES = ("gaussian", "poisson", "gamma")
MOST_TERMS = 60
MOST_STEPS = 30  # under perfect separation the likelihood has no maximum to converge to
EXHAUSTIVE_WORK = 2e7  # rows x terms cubed, up to which every move of a step is refitted
SHORTLIST = 5
ALIASED = 1e-11  # the share of a term's variance that must be its own


def fit_glm(task: Task, family: str, selection: str | None = None, order_interaction: int = 0) -> Model:
    """Stepwise selection is offered the inputs most related to the output, as many as MOST_TERMS allows."""
    inputs = list(range(task.X.shape[1]))
    if selection:
        affordable = max(d for d in range(1, MOST_TERMS + 1) if count_terms(d, order_interaction) <= MOST_TERMS)
        inputs = most_related(task.X, task.y, affordable).tolist()
    y = task.y
    if task.loss == LOG_LOSS:
        chosen, link = families.Binomial(), LOGISTIC
    elif family == "gaussian":
        chosen, link = families.Gaussian(), Link()
    else:
        y = (task.y - task.y_zero) * task.y_unit  # the Poisson AIC needs true counts
        chosen = families.Poisson() if family == "poisson" else families.Gamma(families.links.Log())
        link = Link("power", high=float(np.log(100 * np.abs(y).max())), shift=task.y_zero, stretch=1 / task.y_unit)
    terms, coef, intercept = fit_terms(chosen, task.X, y, task.weight, terms_of(inputs, order_interaction), selection)
    return Model((Polynomial(padded(terms), coef),), intercept, link)


def count_terms(inputs: int, order: int) -> int:
    return sum(math.comb(inputs, size) for size in range(1, min(order + 1, inputs) + 1))


def terms_of(inputs: list[int], order: int) -> list[Term]:
    """Each input, and each product of up to `order` + 1 different ones."""
    return [term for size in range(1, min(order + 1, len(inputs)) + 1) for term in combinations(inputs, size)]


def fit_terms(
    family: Any, X: np.ndarray, y: np.ndarray, weight: np.ndarray, terms: list[Term], selection: str | None
) -> tuple[list[Term], np.ndarray, float]:
    """The terms kept, their coefficients and the intercept. With no selection, only aliased terms are left out."""
    units = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1)
    design = products(X / units, padded(terms))
    centre, spread = design.mean(axis=0), design.std(axis=0)
    spread[spread < 1e-13] = np.inf  # a constant term becomes a column of zeros
    standardised = np.column_stack([np.ones(len(X)), (design - centre) / spread])
    best = _Likelihood(family, standardised, y, weight).select(selection)
    chosen = [column - 1 for column in best.columns[1:]]
    kept, slopes = [terms[position] for position in chosen], best.coef[1:] / spread[chosen]
    return kept, slopes / [units[list(term)].prod() for term in kept], float(best.coef[0] - slopes @ centre[chosen])


def newton(
    deviance: Callable, step_from: Callable, coef: np.ndarray, tolerance: float, steps: int = MOST_STEPS
) -> tuple[np.ndarray, float]:
    """The coefficients of least deviance, and that deviance. Each step is halved until it does no harm."""
    least = deviance(coef)
    for _ in range(steps):
        step, before = step_from(coef), least
        for halvings in range(20):
            trial = coef + step / 2**halvings
            if (reached := deviance(trial)) <= least:
                coef, least = trial, reached
                break
        if before - least <= 1e-10 * least + tolerance:
            break
    return coef, least


@dataclass(frozen=True)
class _Fit:
    columns: list[int]  # of the design; the first is the intercept
    coef: np.ndarray
    eta: np.ndarray  # the linear predictor of each row
    aic: float  # up to a constant


class _Likelihood:
    """Fisher scoring on subsets of one design. A statsmodels model for each subset is too slow for a search."""

    def __init__(self, family: Any, design: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        if not isinstance(family, families.Family):
            raise InputError(f"family is {family!r}. Give a statsmodels family, such as sm.families.Gaussian().")
        if isinstance(family, families.Binomial):
            allowed, needed = (y >= 0) & (y <= 1), "from 0 to 1"
        elif isinstance(family, families.Gamma | families.InverseGaussian):
            allowed, needed = y > 0, "above 0"
        else:
            allowed, needed = y >= 0, "of 0 or more"
        if not allowed.all() and not isinstance(family, families.Gaussian):
            raise InputError(f"The {type(family).__name__} family needs outcomes {needed}. Choose another family.")

        self.family, self.design, self.y, self.weight = family, np.asfortranarray(design), y, weight
        self.linear = isinstance(family, families.Gaussian) and isinstance(family.link, families.links.Identity)
        self.known_scale = isinstance(family, families.Binomial | families.Poisson | families.NegativeBinomial)
        self.gram = design.T @ (design * weight[:, None])
        eta = np.full(len(y), float(family.link(np.average(y, weights=weight))))
        self.null_deviance = self.deviance(eta)
        self.rounding = max(1e-20 * self.null_deviance, np.finfo(float).tiny)
        self.null = _Fit([0], eta[:1], eta, self.aic(self.null_deviance, 1))

    def deviance(self, eta: np.ndarray) -> float:
        with np.errstate(all="ignore"):
            mean = self.family.link.inverse(eta)
            possible = np.all(self.family.variance(mean) >= 0) and (self.linear or np.all(mean >= 0))
            deviance = float(self.family.deviance(self.y, mean, self.weight))
        return deviance if possible and np.isfinite(deviance) else np.inf

    def aic(self, deviance: float, size: int) -> float:
        return 2 * size + (deviance if self.known_scale else len(self.y) * math.log(max(deviance, self.rounding)))

    def working(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's information and score, with respect to its linear predictor."""
        with np.errstate(all="ignore"):
            mean = self.family.link.inverse(eta)
            information = np.nan_to_num(self.weight * self.family.weights(mean), posinf=0)
            return information, np.nan_to_num(information * (self.y - mean) * self.family.link.deriv(mean))

    def information(self, rows: np.ndarray, columns: list[int]) -> np.ndarray:
        if self.linear:
            return self.gram[np.ix_(columns, columns)]
        rooted = self.design[:, columns] * np.sqrt(rows)[:, None]
        matrix = rooted.T @ rooted
        return matrix + (1e-12 * matrix[0, 0] + np.finfo(float).tiny) * np.eye(len(columns))

    def fit(self, columns: list[int], near: _Fit) -> _Fit:
        design = self.design[:, columns]
        # Start from the nearest that these columns come to the neighbouring fit, unless the mean alone does better.
        coef = np.linalg.solve(self.gram[np.ix_(columns, columns)], design.T @ (self.weight * near.eta))
        if self.deviance(design @ coef) > self.null_deviance:
            coef = np.pad(self.null.coef, (0, len(columns) - 1))

        def step_from(coef: np.ndarray) -> np.ndarray:
            rows, score = self.working(design @ coef)
            return np.linalg.solve(self.information(rows, columns), design.T @ score)

        tolerance, steps = (1e-6 if self.known_scale else 0), (1 if self.linear else MOST_STEPS)
        coef, deviance = newton(lambda coef: self.deviance(design @ coef), step_from, coef, tolerance, steps)
        return _Fit(columns, coef, design @ coef, self.aic(deviance, len(columns)))

    def select(self, selection: str | None) -> _Fit:
        full = self.independent_columns()
        if not selection:
            return self.fit(full, self.null)
        backward = selection == "backward" and len(full) < len(self.y)
        best = self.fit(full, self.null) if backward else self.null
        # Least squares ranks its moves exactly; other families rank them by a quadratic approximation.
        exhaustive = not self.linear and len(self.y) * len(full) ** 3 < EXHAUSTIVE_WORK
        while True:
            moves = self.removals(best) if backward else self.additions(best)
            fits = (self.fit(move, best) for move in (moves if exhaustive else moves[:SHORTLIST]))
            ranked = sorted(fits, key=lambda fit: fit.aic) if exhaustive else fits
            better = next((fit for fit in ranked if fit.aic <= best.aic), None)
            if better is None:
                return best
            best = better

    def independent_columns(self) -> list[int]:
        """The columns that earlier ones do not already explain, by a Cholesky factorisation that skips the rest."""
        factor = np.zeros_like(self.gram)
        kept: list[int] = []
        for column in range(len(self.gram)):
            left = self.gram[column] - factor[: len(kept), column] @ factor[: len(kept)]
            if left[column] > ALIASED * self.gram[column, column] and len(kept) < len(self.y):
                factor[len(kept)] = left / math.sqrt(left[column])
                kept.append(column)
        return kept

    def removals(self, fit: _Fit) -> list[list[int]]:
        """The models with one term fewer, most promising first by Wald's statistic."""
        covariance = np.linalg.inv(self.information(self.working(fit.eta)[0], fit.columns))
        order = 1 + np.argsort((fit.coef**2 / np.diag(covariance))[1:], kind="stable")
        return [fit.columns[:position] + fit.columns[position + 1 :] for position in order]

    def additions(self, fit: _Fit) -> list[list[int]]:
        """The models with one term more, most promising first by the score statistic."""
        if len(fit.columns) > len(self.y) // 2:  # AIC rewards every term as a model nears saturation
            return []
        rows, score = self.working(fit.eta)
        everything = list(range(len(self.gram)))
        own_gram, own_information = (
            np.diag(matrix)
            - np.sum(matrix[fit.columns] * np.linalg.solve(matrix[fit.columns][:, fit.columns], matrix[fit.columns]), 0)
            for matrix in (self.gram, self.information(rows, everything))
        )
        new = np.setdiff1d(np.flatnonzero(own_gram > ALIASED * np.diag(self.gram)), fit.columns)
        gain = np.abs(score @ self.design)[new] / np.sqrt(np.maximum(own_information[new], np.finfo(float).tiny))
        return [sorted([*fit.columns, int(column)]) for column in new[np.argsort(-gain, kind="stable")]]
