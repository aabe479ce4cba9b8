"""The ways to represent curves as a few numbers each, and how one is learned from some of the runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
lazy from scipy.interpolate import Akima1DInterpolator, CubicSpline

from superlearner.emulator.curves import landmarks
from superlearner.emulator.curves.ends import Ends
from superlearner.predictors import Alignment, Components, Representation, brackets, evenly_picked, moved, to_scale

MOST_COMPONENTS, MOST_ALIGNED, MOST_TIMINGS = 18, 12, 6
NEGLIGIBLE = 1e-5  # of the curves' spread
ABOVE_NOISE = 2.2  # times the median singular value
BASIS_RUNS, ALIGNED_POINTS = 400, 1200
FILLING_ROUNDS, FILLING_COMPONENTS = 8, 4
FEWEST_TO_ALIGN = 12  # points
FLOOR = 1e-3  # of the largest value. It is added before a logarithm if values come nearer to zero

Finder = Callable[[np.ndarray, np.ndarray, np.ndarray, float], np.ndarray]


@dataclass(frozen=True)
class Way:
    label: str
    scale: str
    find: Finder | None = None


def ways_for(curves: np.ndarray) -> list[Way]:
    """Those that may suit these curves, which have no gaps."""
    positive, (smooth, noise) = curves.min() >= 0, landmarks.smoothed(curves[:BASIS_RUNS])
    ways = [Way("Plain components", "plain")]
    if positive:
        ways += [Way("Components of roots", "root"), Way("Components of logarithms", "log")]
    if curves.shape[1] < FEWEST_TO_ALIGN:
        return ways
    ways.append(Way("Aligned by centre and width", "root" if positive else "plain", landmarks.centre_and_width))
    ways.append(Way("Aligned by peaks and fronts", "plain", landmarks.shoulders))
    if landmarks.oscillates(smooth, noise):
        spiky = curves.min() > 0 and curves.mean() < 0.3 * curves.max(axis=1).mean()
        ways.append(Way("Aligned by cycles", "log" if spiky else "plain", landmarks.crossings))
    return ways


def filled(curves: np.ndarray, along: np.ndarray) -> np.ndarray:
    """With each run's gaps bridged, and its trend carried on to the ends of the axis."""
    whole = curves.copy()
    for run in np.flatnonzero(np.isnan(curves).any(axis=1)):
        known = np.isfinite(curves[run])
        places, values = along[known], curves[run, known]
        if len(places) > 1:
            whole[run] = Akima1DInterpolator(places, values, method="makima")(along.clip(*places[[0, -1]]))
        whole[run] = np.nan_to_num(whole[run], nan=values[0]).clip(values.min(), values.max())
        whole[run] += Ends.of(along, curves[[run]]).carried_on(along)[0]
    return whole.clip(np.where(np.nanmin(curves, axis=1, keepdims=True) < 0, -np.inf, 0))


@dataclass(frozen=True, eq=False)
class Sample:
    """The curves of all the runs, on an axis from 0 to 1."""

    along: np.ndarray
    curves: np.ndarray  # with their gaps filled
    ends: Ends

    @classmethod
    def of(cls, along: np.ndarray, curves: np.ndarray) -> Sample:
        return cls(along, filled(curves, along), Ends.of(along, curves))

    @cached_property
    def thinned(self) -> Sample:
        points = evenly_picked(len(self.along), ALIGNED_POINTS)
        return replace(self, along=self.along[points], curves=self.curves[:, points])


def represented(way: Way, sample: Sample, learning: np.ndarray) -> tuple[Representation, np.ndarray]:
    """A representation that only the `learning` runs have shaped, and every run's scores in it."""
    sample = sample.thinned if way.find else sample
    curves, largest = sample.curves, np.abs(sample.curves[learning]).max() or 1.0
    offset = FLOOR * largest * float(way.scale == "log" and curves[learning].min() < 1e-2 * FLOOR * largest)
    scaled = to_scale(curves, way.scale, offset)
    ceiling = float(to_scale(np.array(1e3 * largest), way.scale, offset))
    if way.find is None:
        seen = sample.ends.covers(sample.along)
        shape, scores = principal_components(scaled, learning, np.ones(len(sample.along)), MOST_COMPONENTS, seen)
        return Representation(way.scale, offset, ceiling, sample.along, shape), scores

    smooth, noise = landmarks.smoothed(scaled if way.find is landmarks.crossings else curves)
    marks = way.find(sample.along, smooth, learning, noise)
    alignment, timing = _alignment(marks, learning, in_pairs=way.find is not landmarks.crossings)
    grid, shapes, seen, weights = _aligned(sample, scaled, alignment.landmarks(timing), alignment, learning)
    # A size that goes by the highest part of a curve, but smoothly.
    heights = np.abs(curves if way.scale == "log" else scaled)
    unit = heights[learning].max() or 1.0
    squares = (heights / unit) ** 2 + FLOOR**3
    size = np.log(unit * np.sqrt((squares**2).sum(axis=1) / squares.sum(axis=1)))[:, None]
    shapes = shapes - size if way.scale == "log" else shapes / np.exp(size)
    shape, scores = principal_components(shapes, learning, weights, MOST_ALIGNED, seen)
    return Representation(way.scale, offset, ceiling, grid, shape, alignment), np.hstack([scores, size, timing])


def _alignment(marks: np.ndarray, learning: np.ndarray, in_pairs: bool) -> tuple[Alignment, np.ndarray]:
    count, gaps = marks.shape[1], np.log(np.diff(marks).clip(1e-4))
    if in_pairs:
        scores = np.stack([(marks[:, ::2] + marks[:, 1::2]) / 2, gaps[:, ::2]], axis=2).reshape(marks.shape)
        timing = Components(np.zeros(count), np.eye(count))
    else:
        of_gaps, scores = principal_components(gaps, learning, np.ones(count - 1), MOST_TIMINGS - 1)
        basis = np.vstack([np.eye(1, count), np.pad(of_gaps.basis, ((0, 0), (1, 0)))])
        timing, scores = Components(np.r_[0, of_gaps.mean], basis), np.column_stack([marks[:, 0], scores])
    unanchored = Alignment(np.zeros(count), timing, in_pairs)
    anchors = np.median(unanchored.landmarks(scores[learning]), axis=0)
    return replace(unanchored, anchors=anchors + 1e-6 * np.arange(count)), scores


def _aligned(
    sample: Sample, scaled: np.ndarray, marks: np.ndarray, alignment: Alignment, learning: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A grid on the aligned axis; the curves on it; where each was seen; and how much each point counts."""
    along, anchors = sample.along, np.broadcast_to(alignment.anchors, marks.shape)
    reached = moved(along, marks[learning][:BASIS_RUNS], anchors[learning][:BASIS_RUNS]).clip(-3, 4)
    count = max(len(along), 100)
    dense = np.quantile(reached, np.linspace(0, 1, 2 * count))
    grid = np.unique(np.r_[dense, np.linspace(reached.min(), reached.max(), count)].round(9))
    places = source = moved(grid, anchors, marks)
    if not alignment.in_pairs:  # past a run's ends, its first and last cycles repeat
        start, end = np.hsplit(moved(along[[0, -1]], marks, anchors), 2)
        period = 2 * np.diff(alignment.anchors).mean()
        cycles = np.ceil((grid - end).clip(0) / period) - np.ceil((start - grid).clip(0) / period)
        source = moved((grid - cycles * period).clip(-4, 5), anchors, marks)
    below, share = brackets(along, source)
    pieces = CubicSpline(along, scaled, axis=1).c[:, below, np.arange(len(scaled))[:, None]]
    shapes = np.polynomial.polynomial.polyval(share * np.diff(along)[below], pieces[::-1], tensor=False)
    seen = sample.ends.covers(places)
    weights = (seen * np.gradient(places, axis=1))[learning].mean(axis=0) + 1e-9
    return grid, shapes, seen, np.sqrt(weights)


def principal_components(
    values: np.ndarray, learning: np.ndarray, weights: np.ndarray, most: int, seen: np.ndarray | bool = True
) -> tuple[Components, np.ndarray]:
    """Principal components, and every row's scores. What was not `seen` is filled in from the leading ones."""
    rows = np.flatnonzero(learning)[evenly_picked(int(learning.sum()), BASIS_RUNS)]

    def leading(values: np.ndarray, most: int) -> tuple[Components, np.ndarray]:
        mean = values[rows].mean(axis=0)
        centred = (values[rows] - mean) * weights
        squares, vectors = (each[..., ::-1] for each in np.linalg.eigh(centred @ centred.T))
        sizes = np.sqrt(squares[: min(centred.shape)].clip(0))
        noise = ABOVE_NOISE * np.median(sizes) if len(sizes) >= 25 else 0.0
        count = min(most, max(1, len(rows) // 2), max(2, np.sum(sizes > noise)), np.sum(sizes > NEGLIGIBLE * sizes[0]))
        basis = vectors[:, :count].T @ (values[rows] - mean) / sizes[:count, None]
        return Components(mean, basis), (values - mean) @ (basis * weights**2).T

    for _ in range(0 if np.all(seen) else FILLING_ROUNDS):
        components, scores = leading(values, FILLING_COMPONENTS)
        values = np.where(seen, values, components.apply(scores))
    return leading(values, most)
