"""Places on each curve that move smoothly with the inputs, and so can be emulated and aligned by.

Each function takes the axis, which runs from 0 to 1, smooth curves, and a mask of those that it may learn from. It
gives every curve the same number of rising landmarks.
"""

from itertools import pairwise

import numpy as np
lazy from scipy.ndimage import gaussian_filter1d
lazy from scipy.signal import find_peaks

PROMINENT, FAINT = 0.1, 0.01  # of a curve's range: a peak that counts as a feature, and a swing that counts as one
MOST_PEAKS, MOST_CROSSINGS = 4, 60
SHOULDER = 0.4  # how far down a peak its two landmarks lie


def smoothed(curves: np.ndarray) -> tuple[np.ndarray, float]:
    """The curves, smoothed if they are noisy, and the least swing that is then no accident."""
    if curves.shape[1] < 20:
        return curves, 0.0
    # Scaled like this, differences of every order are the same size in white noise, and shrink on a smooth curve.
    third, fourth = (np.abs(np.diff(curves, order)).mean(axis=1) / size**0.5 for order, size in ((3, 20), (4, 70)))
    noisy, width = fourth > 0.85 * third, curves.shape[1] / 70
    smooth = np.where(noisy[:, None], gaussian_filter1d(curves, width, mode="nearest"), curves)
    return smooth, float(np.median(np.where(noisy, 4 * fourth / width**0.5, 0)))


def centre_and_width(along: np.ndarray, curves: np.ndarray, learning: np.ndarray, noise: float) -> np.ndarray:
    """One standard deviation either side of the centre of the curve's square."""
    upright = _upright(curves, learning)
    heights = (upright - upright[learning].min()).clip(0)
    mass = ((heights / heights[learning].max()) ** 2 + 1e-14) * np.gradient(along)
    mass /= mass.sum(axis=1, keepdims=True)
    centre = mass @ along
    width = np.sqrt((mass * (along - centre[:, None]) ** 2).sum(axis=1)) + 1e-6
    return np.column_stack([centre - width, centre + width])


def shoulders(along: np.ndarray, curves: np.ndarray, learning: np.ndarray, noise: float) -> np.ndarray:
    """Either side of each main peak; or, where curves have none, a quarter and three quarters of the way up."""
    upright = _upright(curves, learning)
    counts = [len(find_peaks(curve, prominence=PROMINENT * np.ptp(curve) + noise)[0]) for curve in upright[learning]]
    count = min(int(np.median(counts)), MOST_PEAKS)
    found = np.array([_of_peaks(along, curve, count) if count else _of_a_front(along, curve) for curve in upright])
    return np.where(np.isnan(found), np.nanmedian(found[learning], axis=0), found)


def crossings(along: np.ndarray, curves: np.ndarray, learning: np.ndarray, noise: float) -> np.ndarray:
    """Where an oscillation is halfway from each extreme to the next. A slow run's are carried on at its last pace."""
    swings = [_swings(along, curve, noise) for curve in curves]
    # The phase at the start decides which of a run's crossings is which.
    phases = np.array([rises / 2 - places[0] / _periods(places)[0] for places, rises in swings])
    usual = np.angle(np.exp(2j * np.pi * phases[learning]).mean()) / (2 * np.pi)
    firsts = np.array([rises for _, rises in swings]) + 2 * np.round(usual - phases).astype(int)
    first = int(np.median(firsts[learning]))
    last = np.quantile((firsts + [len(places) for places, _ in swings])[learning], 0.7)
    wanted = first + np.arange(np.clip(int(last) - first, 2, MOST_CROSSINGS))
    found = []
    for (places, _), own_first in zip(swings, firsts, strict=True):
        own, (early, late) = wanted - own_first, _periods(places)
        before, after = ((beyond.clip(0) + 1) // 2 for beyond in (-own, own + 1 - len(places)))
        found.append(places[own + 2 * before - 2 * after] - early * before + late * after)
    return np.array(found)


def oscillates(curves: np.ndarray, noise: float) -> bool:
    return bool(np.median([len(_extremes(curve, noise)) for curve in curves]) >= 3)


def _upright(curves: np.ndarray, learning: np.ndarray) -> np.ndarray:
    """Turned over, if they mostly lie near their highest and dip from there."""
    low, middle, high = np.quantile(curves[learning], [0, 0.5, 1], axis=1)
    ends = (curves[learning, 0] + curves[learning, -1]) / 2
    return -curves if np.median(np.minimum(middle, ends) - low - 0.6 * (high - low)) > 0 else curves


def _of_a_front(along: np.ndarray, curve: np.ndarray) -> list[float]:
    return [_crossing(along, curve, 0, len(curve) - 1, level) for level in np.linspace(curve[0], curve[-1], 5)[[1, 3]]]


def _of_peaks(along: np.ndarray, curve: np.ndarray, count: int) -> list[float]:
    # Padded, so that a peak that has yet to come, or has passed, lies at an end.
    peaks, found = find_peaks(np.pad(curve, 1, constant_values=curve.min()), prominence=0)
    if len(peaks) < count:
        return [np.nan] * 2 * count
    peaks = np.sort(peaks[np.argsort(-found["prominences"])[:count]]) - 1
    valleys = [int(start + np.argmin(curve[start : end + 1])) for start, end in pairwise([0, *peaks, len(curve) - 1])]
    places = []
    for peak, (before, after) in zip(peaks, pairwise(valleys), strict=True):
        level = curve[peak] - SHOULDER * (curve[peak] - min(curve[before], curve[after]))
        places += [_crossing(along, curve, before, peak, level), _crossing(along, curve, peak, after, level)]
    return places


def _extremes(curve: np.ndarray, noise: float) -> np.ndarray:
    least = FAINT * np.ptp(curve) + noise
    return np.sort(np.concatenate([find_peaks(sign * curve, prominence=least)[0] for sign in (1, -1)]))


def _swings(along: np.ndarray, curve: np.ndarray, noise: float) -> tuple[np.ndarray, int]:
    """Two crossings or more, and 1 if the first is upwards."""
    turns = _extremes(curve, noise)
    if len(turns) < 4:  # the end of the axis then stands in for a turn, and failing that its start
        turns = np.r_[0, turns, len(curve) - 1][int(len(turns) > 1) :]
    levels = [(curve[start] + curve[end]) / 2 for start, end in pairwise(turns)]
    if len(levels) > 1 and turns[-1] == len(curve) - 1:
        levels[-1] = levels[-2]
    places = [_crossing(along, curve, *ends, level) for ends, level in zip(pairwise(turns), levels, strict=True)]
    places = places if len(places) > 1 else [places[0], places[0] + 1]
    return np.array(places) + 1e-6 * np.arange(len(places)), int(curve[turns[1]] > curve[turns[0]])


def _periods(places: np.ndarray) -> tuple[float, float]:
    """Of the first cycle and the last."""
    if len(places) == 2:
        return 2 * np.ptp(places), 2 * np.ptp(places)
    return places[2] - places[0], places[-1] - places[-3]


def _crossing(along: np.ndarray, curve: np.ndarray, start: int, end: int, level: float) -> float:
    """Where the curve first passes a level, on its way from one position to another."""
    way = 1 if curve[end] >= curve[start] else -1
    return float(np.interp(way * level, np.maximum.accumulate(way * curve[start : end + 1]), along[start : end + 1]))
