"""A Gaussian process for a 0/1 output, by Laplace's approximation on the log-odds.

Near the current log-odds the log loss is a weighted squared error on a working response. Tuning on that response
alternates with Newton steps that move the log-odds.
"""

from dataclasses import replace

import numpy as np

from superlearner.candidates.forms.transforms import LOGISTIC, Link
from superlearner.candidates.gp.likelihood import Problem
from superlearner.candidates.gp.parameters import O
from superlearner.candidates.gp.posterior import Posterior
from superlearner.candidates.gp.tuning import Search
from superlearner.candidates.predictor import Model

LEAST_CURVATURE = 0.005  # shortens the Newton step of a run that is confidently wrong; the solution is the same
MOST_EXACT_ROWS = 2500  # lower than for a number, since every Newton step is a whole solution


def classify(problem: Problem, effort: float, centres: int) -> Model:
    """The rows must be in random order."""
    share = np.average(problem.y, weights=problem.weight)
    model = Model(offset=float(np.log(share / (1 - share))))
    # Shares of many replicates reveal their own scatter. Single 0/1 runs do not, and theirs is binomial.
    problem = replace(problem, known_noise=np.mean(problem.y % 1 > 0) < 0.3)
    search = Search(problem)
    search.theta = problem.parameters.noisier(search.theta)
    first, second = min(len(problem.y), O["sub"] + 100), min(len(problem.y), O["block"])
    for rows in [first] * round(effort * O["rounds"]) + [second] * 2:
        search.problem = _working(problem, model, rows)
        search.variance = np.inf
        search.run([np.arange(rows)], O["each"])
        model = Posterior(search.problem, search.theta, rows).model(Link())
        model = Posterior(_working(problem, model, rows), search.theta, rows).model(Link())
    for _ in range(2):
        working = _working(problem, model, len(problem.y))
        model = Posterior(working, search.theta, min(centres, MOST_EXACT_ROWS)).model(Link())
    return replace(model, link=LOGISTIC)


def _working(problem: Problem, model: Model, rows: int) -> Problem:
    X, y, weight = problem.X[:rows], problem.y[:rows], problem.weight[:rows]
    odds = model.predict(X)
    p = LOGISTIC.apply(odds)
    curvature = np.maximum(p * (1 - p), np.abs(y - p) / O["ls"]).clip(O["lc"])
    return replace(problem, X=X, y=odds + (y - p) / curvature, weight=weight * curvature)
