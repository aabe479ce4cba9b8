"""How much of one column others predict, by regression on ranks."""

from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.special import fdtrc

MOST_TERMS = 300


def centred_ranks(numbers: pd.DataFrame) -> np.ndarray:
    ranks = numbers.rank(pct=True)
    return (2 * (ranks - ranks.mean())).fillna(0).to_numpy()


def predicted_from_earlier(ranks: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """For each column, the greatest share of it that the columns before it explain with less than its `chance`."""
    rows, width = ranks.shape
    total = np.maximum(np.sum(ranks**2, axis=0), 1e-12)
    closest = np.triu((ranks.T @ ranks) ** 2 / np.outer(total, total), 1).max(axis=0)
    best = _beyond(closest, np.ones(width), rows - 2, chance / np.maximum(np.arange(width), 1))
    for degree, products in ((1, False), (2, False), (6, False), (2, True)):
        terms, used = [np.ones(rows)], np.zeros(width, dtype=int)
        for j in range(width - 1):
            new = [ranks[:, j] ** power for power in range(1, degree + 1)]
            new += [ranks[:, j] * ranks[:, i] for i in range(j if products else 0)]
            if len(terms) + len(new) > min(rows / 2, MOST_TERMS):
                break
            terms += new
            used[j + 1 :] = len(terms) - 1
        # The basis is built from the left, so one factorisation serves every column.
        shares = np.cumsum((_basis(terms).T @ ranks) ** 2, axis=0)[used, np.arange(width)] / total
        best = np.maximum(best, _beyond(shares, np.maximum(used, 1), rows - used - 1, chance))
    return best


def added_share(numbers: pd.DataFrame, name: str, given: list[str], more: list[str], chance: float) -> float:
    """Of what the `given` columns leave of one column, the share that `more` explain with less than `chance`."""
    target, known, added = (centred_ranks(numbers[names]) for names in ([name], given, more))
    target, rows, shares = target[:, 0], len(target), [0.0]
    base = [np.ones(rows), *known.T, *(known**2).T, *(known**3).T]
    for extra in ([*added.T], [*added.T, *(added**2).T], *([each, each**2] for each in added.T)):
        if extra and (left := rows - len(base) - len(extra)) > 2:
            parts = (_basis(base + extra).T @ target) ** 2
            share = parts[len(base) :].sum() / max(target @ target - parts[: len(base)].sum(), 1e-12 * rows)
            shares.append(float(_beyond(share, len(extra), left, chance / (added.shape[1] + 2))))
    return max(shares)


def _basis(terms: list[np.ndarray]) -> np.ndarray:
    """Orthonormal. A term that earlier ones already give, such as the square of a flag, becomes a random direction."""
    matrix = np.column_stack(terms)
    return np.linalg.qr(matrix + np.random.default_rng(0).normal(0, 1e-9, matrix.shape))[0]


def _beyond(share: Any, terms: Any, left: Any, chance: Any) -> np.ndarray:
    """The share adjusted for the number of terms, or 0 where an F test says that chance could give it."""
    share = np.minimum(share, 1 - 1e-12)
    clear = fdtrc(terms, left, share / terms / ((1 - share) / left)) < chance
    return np.where(clear, 1 - (1 - share) * (terms + left) / left, 0.0)
