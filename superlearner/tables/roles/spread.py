"""Whether a column's values look chosen. A design spreads them evenly, and results bunch up."""

import numpy as np
import pandas as pd
lazy from scipy.special import chdtrc

CLEARLY_EVEN = 2.0  # a log likelihood ratio


def evenness(numbers: np.ndarray) -> float:
    """How much likelier the values are under an even spread than under a bell, on a linear or a log scale."""
    numbers = numbers[np.isfinite(numbers)]
    levels, counts = np.unique(numbers, return_counts=True)
    if len(counts) < 2:
        return -np.inf
    if counts.max() == 1 and len(levels) > 4 and np.allclose(np.diff(levels), levels[1] - levels[0], 1e-3, 0):
        return np.inf
    on_a_lattice = np.diff(levels).min() * len(levels) > np.ptp(levels) / 3
    if len(levels) > 12 and not on_a_lattice and counts.max() < len(numbers) / 10:
        numbers, counts = levels, np.ones_like(counts)  # values that recur were drawn once, and used again
    if len(counts) <= max(2, len(numbers) / 2):
        counts //= np.gcd.reduce(counts)  # a run may have many rows
        # Among many values, counts are equal by design only where they are far more equal than chance makes them.
        if chance_if_equal(counts) > (1e-3 if len(counts) <= 12 else 0.999):
            return np.inf
        if len(counts) <= 12:
            return -np.inf
    scales = [(numbers, 0.0)]
    if numbers.min() > 0:
        scales.append((np.log(numbers), -np.log(numbers).mean()))
    widening = (len(numbers) + 1) / (len(numbers) - 1)  # the true range is wider than the sample's
    even = max(stretch - np.log(np.ptp(values) * widening) for values, stretch in scales)
    bell = max(stretch - np.log(values.std() * np.sqrt(2 * np.pi * np.e)) for values, stretch in scales)
    # Two humps, or a pile at one end, fit a bell even worse than they fit an even spread.
    straight = np.linspace(0, 1, len(numbers))
    misfit = min(np.abs((np.sort(values) - values.min()) / np.ptp(values) - straight).max() for values, _ in scales)
    if misfit > 0.05 + 1.7 / np.sqrt(len(numbers)) + 1 / len(counts):
        return -np.inf
    return float(len(numbers) * (even - bell))


def chance_if_equal(counts: np.ndarray) -> float:
    """That values which are equally likely come out at least as unequally as this: Pearson's test."""
    return float(chdtrc(len(counts) - 1, np.sum((counts - counts.mean()) ** 2) / counts.mean()))


def even_columns(numbers: pd.DataFrame) -> list[str]:
    """Those that look chosen. A few rows show little, so it also counts to share both ends with an even column."""
    found = np.array([evenness(values.to_numpy()) for _, values in numbers.items()])
    low, high = numbers.min().to_numpy(), numbers.max().to_numpy()
    slack = (high - low) * min(0.25, 5 / len(numbers))
    same_ends = (np.abs(low[:, None] - low) < slack) & (np.abs(high[:, None] - high) < slack)
    np.fill_diagonal(same_ends, False)
    vouched_for = (same_ends & (found > 0)).any(axis=1) & (found > -CLEARLY_EVEN)
    return numbers.columns[(found > CLEARLY_EVEN) | vouched_for].tolist()


def is_stepped(values: pd.Series) -> bool:
    """Whether each value was used equally often, as the levels of a grid are."""
    counts = values.map(values.value_counts()).astype(float)
    usual = counts.mode()[0]
    return bool(usual > 1 and np.mean(counts == usual) >= 0.8)
