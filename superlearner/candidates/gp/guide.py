"""Gaussian processes that are asked for their own doubt, where no held-out run can show the error."""

from itertools import combinations

import numpy as np

from superlearner.candidates.choice import Choice
from superlearner.candidates.gp.process import Process
from superlearner.predictors import products

# One kernel with smooth warps. A second kernel, or bends in a warp, can fit each level and swing between them.
GUIDES = Choice("gp_light"), Choice("gp_light", {"warps": "shifted"}), Choice("gp_plain")
OWN_VARIANCE = 0.6  # the share of it that counts beside the guides' disagreement, which shows some of the same doubt
EXACT = 1e-7  # of the output's variance
EXACT_DOUBT = 0.4  # of the usual. Symmetry alone can put three levels on a line, or four on a parabola


def guided(X: np.ndarray, y: np.ndarray, asked: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The guides' mean and variance at the `asked` rows. The surer a guide is of them, the more it counts."""
    guides = [Process.fitted(choice, X, y, seed) for choice in GUIDES]
    means = np.array([guide.predictor.predict(asked) for guide in guides])
    variances = np.array([guide.variance(asked) for guide in guides])
    doubts = variances.mean(axis=1) + 1e-30 * y.var()
    weights = doubts.min() / doubts / np.sum(doubts.min() / doubts)
    exact = _exact_polynomial(X, y, asked)
    mean, share = (weights @ means, 1) if exact is None else (exact, EXACT_DOUBT)
    return mean, share * weights @ (OWN_VARIANCE * variances + (means - mean) ** 2)


def _exact_polynomial(X: np.ndarray, y: np.ndarray, asked: np.ndarray) -> np.ndarray | None:
    """A line through three levels, or a parabola through four, is the best guess. A process would bend."""
    if X.shape[1] >= len(y) / 2:
        return None
    inputs = range(X.shape[1])
    lines = [(k, -1) for k in inputs]
    bends = [*combinations(inputs, 2), *((k, k) for k in inputs if len(np.unique(X[:, k])) > 3)]
    for terms in (np.array(each) for each in (lines, lines + bends) if len(each) < len(y) / 2):
        known, wanted = (products((rows - X.mean(axis=0)) / (np.ptp(X, axis=0) + 1e-300), terms) for rows in (X, asked))
        centre = known.mean(axis=0)
        slopes = np.linalg.lstsq(known - centre, y - y.mean())[0]
        if np.mean(((known - centre) @ slopes + y.mean() - y) ** 2) < EXACT * y.var():
            return (wanted - centre) @ slopes + y.mean()
    return None
