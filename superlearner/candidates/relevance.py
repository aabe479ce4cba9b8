"""Which columns to keep when a table has more than a candidate can afford."""

import numpy as np

ROWS_LOOKED_AT = 5000


def most_related(X: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    """Positions, in order, of the `count` columns whose bins explain most of the output's variance."""
    if X.shape[1] <= count:
        return np.arange(X.shape[1])
    every = -(-len(X) // ROWS_LOOKED_AT)
    X, y = X[::every], y[::every] - y[::every].mean()
    bins = int(np.clip(len(y) // 40, 2, 8))
    explained = []
    for column in X.T:
        place = np.sort(column).searchsorted(column, side="right") * bins // (len(y) + 1)
        if place.min() == place.max():  # nearly every row has the highest value
            place = (column == column.max()).astype(int)
        sizes = np.bincount(place)
        by_chance = (np.count_nonzero(sizes) - 1) * y.var()
        explained.append((np.bincount(place, y) ** 2 / sizes.clip(1)).sum() - by_chance)
    return np.sort(np.argsort(explained, kind="stable")[-count:])
