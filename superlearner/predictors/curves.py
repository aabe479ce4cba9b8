"""From a few predicted numbers to a whole curve."""

from dataclasses import dataclass

import numpy as np

from superlearner.predictors.base import blocks, by_row, require, require_shape
from superlearner.predictors.placeholder import traceable
from superlearner.predictors.scales import SCALES, from_scale

REACH = 5.0  # lengths of the axis. A landmark is held within this far of it


@dataclass(frozen=True, eq=False)
class Components:
    """mean + scores @ basis"""

    mean: np.ndarray
    basis: np.ndarray

    def __len__(self) -> int:
        return len(self.basis)

    def apply(self, scores: np.ndarray) -> np.ndarray:
        return self.mean + scores @ self.basis

    def check(self, width: int) -> None:
        require_shape(self.mean, width)
        require_shape(self.basis, None, width)


@dataclass(frozen=True, eq=False)
class Alignment:
    """A run's landmarks, such as where it rises and falls, are moved to the `anchors`, with straight lines between."""

    anchors: np.ndarray
    timing: Components  # of each pair's middle and log width; or else of the first landmark and the log gaps
    in_pairs: bool

    def landmarks(self, scores: np.ndarray) -> np.ndarray:
        timing = self.timing.apply(scores).clip(-3 * REACH, REACH)
        if self.in_pairs:
            middles, halves = timing[:, ::2], np.exp(timing[:, 1::2]) / 2
            return np.sort(np.hstack([middles - halves, middles + halves]))
        return np.cumsum(np.column_stack([timing[:, 0], np.exp(timing[:, 1:])]), axis=1)


@dataclass(frozen=True, eq=False)
class Representation:
    """curve(t) = unscaled(size x shape(aligned t)), for t from 0 to 1. The scores are the shape's, the log of the size,
    and then the timing's. Without an alignment there is only the shape."""

    scale: str
    offset: float  # is added before a logarithm is taken
    ceiling: float  # on that scale, far above any run
    grid: np.ndarray  # where the shape is known
    shape: Components
    alignment: Alignment | None = None

    def __len__(self) -> int:
        return len(self.shape) + (1 + len(self.alignment.timing) if self.alignment else 0)

    @traceable
    def curves(self, scores: np.ndarray, along: np.ndarray) -> np.ndarray:
        """A row for each row of `scores`."""
        if self.alignment is None:
            parts = (interpolated(self.grid, each, along) for each in (self.shape.mean, self.shape.basis))
            scaled = Components(*parts).apply(scores)
        else:
            rows = blocks(len(scores), len(self.grid) + len(along), cells=1 << 17)
            scaled = np.vstack([self._aligned(self.alignment, scores[each], along) for each in rows])
        return scaled if self.scale == "plain" else from_scale(scaled.clip(max=self.ceiling), self.scale, self.offset)

    def _aligned(self, alignment: Alignment, scores: np.ndarray, along: np.ndarray) -> np.ndarray:
        shape, size, timing = np.hsplit(scores, [len(self.shape), len(self.shape) + 1])
        landmarks = alignment.landmarks(timing)
        places = moved(along, landmarks, np.broadcast_to(alignment.anchors, landmarks.shape))
        values = interpolated_rows(self.grid, self.shape.apply(shape), places)
        if self.scale == "log":
            return values + size
        return values * np.exp(size.clip(max=np.log(self.ceiling)))

    def check(self) -> None:
        require_shape(self.grid, None)
        rising = len(self.grid) > 1 and bool((np.diff(self.grid) > 0).all())
        require(self.scale in SCALES and rising, "a curve's representation is unknown")
        self.shape.check(len(self.grid))
        if self.alignment:
            count = len(self.alignment.anchors)
            require_shape(self.alignment.anchors, count)
            self.alignment.timing.check(count)
            require(count > 1 and not (self.alignment.in_pairs and count % 2), "a curve has too few landmarks")


def moved(places: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each row, where the `places` go when its `starts` go to its `ends`. Past those, the last two gaps set the
    pace, which makes a whole cycle of an oscillation."""
    reach = min(2, starts.shape[1] - 1)
    starts = starts.clip(-REACH, REACH) + 1e-7 * np.arange(starts.shape[1])
    first = (ends[:, reach] - ends[:, 0]) / (starts[:, reach] - starts[:, 0])
    last = (ends[:, -1] - ends[:, -1 - reach]) / (starts[:, -1] - starts[:, -1 - reach])
    far = np.full(len(starts), 2 * REACH)
    before, after = ends[:, 0] - first * (starts[:, 0] + far), ends[:, -1] + last * (far - starts[:, -1])
    ends = np.column_stack([before, ends, after])
    return by_row(places, np.column_stack([-far, starts, far]), ends)


def interpolated(along: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Along the last dimension of `values`, in straight lines, and level past the ends."""
    if np.array_equal(along, wanted):
        return values
    below, share = brackets(along, wanted)
    return values[..., below] * (1 - share) + values[..., below + 1] * share


def interpolated_rows(along: np.ndarray, table: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The same, where each row of the table is wanted at places of its own."""
    below, share = brackets(along, wanted)
    rows = np.arange(len(table))[:, None]
    return table[rows, below] * (1 - share) + table[rows, below + 1] * share


@traceable
def brackets(along: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each wanted value, the position below it, and how far it lies towards the next."""
    below = along[1:-1].searchsorted(wanted, side="right")
    return below, ((wanted - along[below]) / np.diff(along)[below]).clip(0, 1)
