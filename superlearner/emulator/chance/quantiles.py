"""Tables of quantiles, with a row for each setting and a column for each of the normal SCORES."""

import numpy as np
from scipy.special import ndtr, ndtri

from superlearner.predictors import by_row, interpolated_rows
from superlearner.predictors.mixture import SCORES

MIDDLE = len(SCORES) // 2


def values_at(table: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return interpolated_rows(SCORES, table, scores)


def scores_of(table: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The normal score up to which each row's distribution is at most its value."""
    count = (table <= values).sum(axis=1, keepdims=True).clip(1, len(SCORES) - 1)
    low, high = (np.take_along_axis(table, count + step, 1) for step in (-1, 0))
    with np.errstate(all="ignore"):
        share = np.where(high > low, (values - low) / (high - low), values >= high).clip(0, 1)
    return np.interp(count - 1 + share, np.arange(len(SCORES)), SCORES)


def stretched(table: np.ndarray, stretch: float) -> np.ndarray:
    """With the 90% interval's ends moved to where `stretch` times their normal scores were. The middle stays."""
    tail = np.sign(SCORES) * (np.abs(SCORES) - 1).clip(0, 0.645) * 1.645 / 0.645
    wanted = SCORES + (stretch - 1) * tail
    return by_row(wanted, np.broadcast_to(SCORES, table.shape), table)


def truncated(table: np.ndarray, floor: float) -> np.ndarray:
    """The distributions of the values that lie above a floor."""
    below = ndtr(scores_of(table, np.array(floor)))
    return values_at(table, -ndtri((1 - below) * ndtr(-SCORES))).clip(floor)


def mixed_values_at(tables: list[np.ndarray], second: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The quantiles of runs that follow the second of two tables with the chance `second`, and otherwise the first."""
    both = np.hstack(tables)
    low, width = both.min(axis=1, keepdims=True), np.ptp(both, axis=1, keepdims=True)
    rise = 1e-9 * np.linspace(0, 1, len(SCORES))  # a mass at one value becomes a steep slope
    known = [(each - low) / np.where(width > 0, width, 1) + rise for each in tables]
    nodes, chances = np.sort(np.hstack(known)), (1 - second[:, None], second[:, None])
    found = [by_row(nodes, each, np.broadcast_to(SCORES, each.shape)) for each in known]
    below = sum(chance * ndtr(each) for chance, each in zip(chances, found, strict=True))
    return low + width * by_row(scores, ndtri(below), nodes).round(8)
