"""Splitting rows into folds, with groups kept whole."""

import numpy as np


def assign_folds(
    y: np.ndarray, folds: int, groups: np.ndarray, *, stratify: bool, seed: int | None, shuffle: bool = True
) -> np.ndarray:
    """The fold of each row. There are never more folds than groups; unshuffled folds are consecutive blocks."""
    group = np.unique(groups, return_inverse=True)[1]
    count = int(group.max()) + 1
    folds = min(folds, count)
    if not shuffle:
        return np.sort(np.arange(count) % folds)[group]
    fold_of = np.empty(count, dtype=np.int16)
    fold_of[_dealing_order(y, group, stratify, seed)] = np.arange(count) % folds
    return fold_of[group]


def take_share(y: np.ndarray, share: float, groups: np.ndarray, *, stratify: bool, seed: int) -> np.ndarray:
    """A mask of the rows in about `share` of the groups."""
    group = np.unique(groups, return_inverse=True)[1]
    order = _dealing_order(y, group, stratify, seed)
    taken = max(1, round(share * len(order)))
    return np.isin(group, order[((np.arange(taken) + 0.5) * len(order) / taken).astype(int)])


def _dealing_order(y: np.ndarray, group: np.ndarray, stratify: bool, seed: int | None) -> np.ndarray:
    order = np.random.default_rng(seed).permutation(int(group.max()) + 1)
    if stratify:
        rate = np.bincount(group, y) / np.bincount(group)
        return order[np.argsort(rate[order], kind="stable")]
    return order
