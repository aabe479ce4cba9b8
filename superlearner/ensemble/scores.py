"""Scores. Every function takes the truth first."""

import numpy as np

from superlearner.candidates import SQUARED_ERROR


def variance(y: np.ndarray, weight: np.ndarray | None) -> float:
    return SQUARED_ERROR(y, np.average(y, weights=weight), weight)


def auc(y: np.ndarray, predicted: np.ndarray, weight: np.ndarray | None) -> float:
    """The chance that a positive row is ranked above a negative one, with ties counted half."""
    weight = np.ones(len(y)) if weight is None else weight
    rank = np.unique(predicted, return_inverse=True)[1]
    positives, negatives = np.bincount(rank, weight * y), np.bincount(rank, weight * (1 - y))
    pairs = positives.sum() * negatives.sum()
    return float(positives @ (np.cumsum(negatives) - negatives / 2) / pairs) if pairs else np.nan


def score(
    y: np.ndarray, predicted: np.ndarray, weight: np.ndarray | None, fold: np.ndarray | None = None
) -> dict[str, float]:
    """R², RMSE and MAE; with `fold`, the standard deviations of the first two over folds."""
    total, error = variance(y, weight) or np.nan, SQUARED_ERROR(y, predicted, weight)
    scores = {"r2": 1 - error / total, "rmse": error**0.5, "mae": float(np.average(abs(y - predicted), weights=weight))}
    if fold is not None and fold.max() > 0:
        each = np.ones(len(y)) if weight is None else weight
        errors = np.bincount(fold, each * (y - predicted) ** 2) / np.bincount(fold, each)
        scores |= {"r2_sd": float(np.std(errors / total, ddof=1)), "rmse_sd": float(np.std(errors**0.5, ddof=1))}
    return scores


def standard_errors(
    y: np.ndarray, predicted: np.ndarray, weight: np.ndarray | None, groups: np.ndarray
) -> dict[str, float]:
    """Standard errors of R² and RMSE by the delta method, with the group as the independent unit."""
    group = np.unique(groups, return_inverse=True)[1]
    count, total = int(group.max()) + 1, variance(y, weight)
    if count < 2 or total == 0:
        return {"r2_se": np.nan, "rmse_se": np.nan}
    share = np.full(len(y), 1 / len(y)) if weight is None else weight / weight.sum()
    errors, spreads = (y - predicted) ** 2 / total, (y - share @ y) ** 2 / total
    ratio = float(share @ errors)

    def error_of(influence: np.ndarray) -> float:
        return float(np.sqrt(np.sum(np.bincount(group, share * influence) ** 2) * count / (count - 1)))

    rmse_se = error_of(errors - ratio) * total**0.5 / (2 * ratio**0.5) if ratio else 0.0
    return {"r2_se": error_of(errors - ratio * spreads), "rmse_se": rmse_se}


def replicate_noise(y: np.ndarray, setting_ids: np.ndarray, weight: np.ndarray | None = None) -> float | None:
    """The variance between replicates of one setting, or None where there are too few replicates to tell."""
    if y.ndim == 2:
        by_column = [replicate_noise(column, setting_ids, weight) for column in y.T]
        return None if by_column[0] is None else float(np.mean(np.array(by_column)))
    _, index, counts = np.unique(setting_ids, return_inverse=True, return_counts=True)
    if len(y) - len(counts) < max(5, len(y) // 50):
        return None
    weight = np.ones(len(y)) if weight is None else weight
    totals = np.bincount(index, weight)
    within = y - (np.bincount(index, weight * y) / totals)[index]
    return float(weight @ within**2 / np.sum(totals - np.bincount(index, weight**2) / totals))
