"""A Gaussian process for a yes/no output, by Laplace's approximation on the log-odds.

Near the current log-odds the log loss is a weighted squared error on a working response. Tuning on that response
alternates with Newton steps that move the log-odds.
"""

from dataclasses import replace

import numpy as np

from superlearner.candidates.gp.likelihood import Data
from superlearner.candidates.gp.posterior import Posterior
from superlearner.candidates.gp.tuning import SECOND_ROWS, Search
from superlearner.candidates.losses import LOG_LOSS
from superlearner.predictors import Model

FIRST_ROWS, ROUNDS, TRIALS = 400, 4, 3
LONGEST_STEP, LEAST_CURVATURE = 4.0, 0.002  # these keep Newton's steps from overshooting, and leave the solution alone
MOST_EXACT_ROWS = 2500  # lower than for a number, since every Newton step is a whole solution


def classify(data: Data, trials: float, effort: float, centres: int) -> Model:
    model = Model(offset=LOG_LOSS.before_link(np.average(data.y, weights=data.weight)))
    # A share's scatter is binomial. Only where the number of runs behind it is not known must it be estimated.
    data = replace(data, weight=trials * data.weight, known_noise=trials > 1 or np.mean(data.y % 1 > 0) < 0.3)
    search = Search(data)
    search.theta = data.parameters.noisier(search.theta)
    first, second = min(len(data.y), FIRST_ROWS), min(len(data.y), SECOND_ROWS)
    for rows in [first] * round(effort * ROUNDS) + [second] * 2:
        search.data = _working(data, model, rows)
        search.variance = np.inf
        search.run([np.arange(rows)], TRIALS)
        model = Posterior(search.data, search.theta, rows).model()
        model = Posterior(_working(data, model, rows), search.theta, rows).model()
    for _ in range(2):
        working = _working(data, model, len(data.y))
        model = Posterior(working, search.theta, min(centres, MOST_EXACT_ROWS)).model()
    return replace(model, link=LOG_LOSS.link)


def _working(data: Data, model: Model, rows: int) -> Data:
    X, y, weight = data.X[:rows], data.y[:rows], data.weight[:rows]
    odds = model.predict(X)
    p = LOG_LOSS.link.apply(odds)
    curvature = np.maximum(p * (1 - p), np.abs(y - p) / LONGEST_STEP).clip(LEAST_CURVATURE)
    return replace(data, X=X, y=odds + (y - p) / curvature, weight=weight * curvature)
