"""A kernel's sum over its centres as one compiled loop, which is what nearly all of a large prediction is spent on.

Loading Numba takes half a second, so this module is imported only for a batch that is large enough to repay that.
"""

import math
from contextlib import suppress

import numpy as np
from numba import njit

# The first part of log 2 ends in zeros, so that its product with a whole number is exact.
LOG_2, LOG_2_REST = 0.693147180369123816490, 1.90821492927058770002e-10
SERIES = tuple(1 / math.factorial(order) for order in range(12, -1, -1))


@njit(fastmath={"contract", "nnan", "ninf", "nsz"})
def _decay(x: float) -> float:
    """exp(-x) as 2**-k exp(k log 2 - x). Unlike the C library's, this can be run on several values at once."""
    k = np.rint(x * (1 / LOG_2))
    rest, series = (k * LOG_2 - x) + k * LOG_2_REST, 0.0
    for coefficient in SERIES:
        series = series * rest + coefficient
    return series * np.int64(np.int64(1023 - np.int32(k)) << 52).view(np.float64)


@njit(nogil=True, fastmath={"contract", "nnan", "ninf", "nsz", "reassoc"})
def summed_bumps(squares: np.ndarray, weights: tuple, coefficients: np.ndarray, floor: float) -> np.ndarray:
    """For each row of squared distances, the sum of coefficient x Gaussian bump."""
    sums = np.empty(len(squares))
    for row in range(len(squares)):
        total = 0.0
        for centre in range(len(coefficients)):
            layer = _decay(min(abs(squares[row, centre]), 320.0))
            bump = weights[0] * layer
            for k in range(1, len(weights)):
                layer = max(layer, floor) ** 4
                bump += weights[k] * layer
            total += bump * coefficients[centre]
        sums[row] = total
    return sums


with suppress(RuntimeError):  # with no folder to keep it in, each process compiles it anew
    summed_bumps.enable_caching()
