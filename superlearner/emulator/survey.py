"""The error that no fold can show: between the levels of a grid, and away from the lines that a design keeps to.

Every fold holds every level, so a held-out run is never a new value of any input. There, Gaussian processes that know
their own doubt act as a guide. The expected squared error is their variance plus the square of straying from them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from superlearner.candidates import one_thread
from superlearner.candidates.relevance import most_related
from superlearner.emulator.blind_spots import is_mostly_pairs, is_one_at_a_time, levelled_inputs
from superlearner.emulator.space import Input, Space
from superlearner.ensemble.between import Between, excess
from superlearner.ensemble.fits import fill_gaps, typical_values
from superlearner.predictors import require, require_shape
lazy from superlearner.candidates.gp.guide import guided

GUIDE_SETTINGS = 400
PROBES, FEWEST_PROBES = 240, 4  # in all, and between any two levels
EXPLORED = 200  # settings drawn evenly from the ranges
MOST_INPUTS = 60  # that are probed: as many as a guide sees
# The guide's variance is corrected by these, which were set on benchmarks/edges.py.
HIDDEN_BEND = 0.3  # of the output's spread: an input that does nothing from one value to another may peak between them
OWN_BEND = 0.15  # of the change from the one value to the other
BLIND_BEND = 0.3  # the same where the runs show no bend of most inputs. A square has 0.25, and one that levels off more
SYMMETRIC_MISS = 0.035  # of the bend. Any symmetric curve puts four even levels on a parabola, so they prove nothing
FAIR_LEVELS = 5  # it is too sure between fewer levels, and too doubtful between more
HIDDEN_INTERACTION = 0.02  # of the variance, where no run changes two inputs together
APART_CAUTION = 2.5  # it is too sure of how inputs act together


@dataclass(frozen=True, eq=False)
class Swell:
    """The error's variance along one input: nothing at a level, and a peak midway between each two."""

    column: int
    levels: np.ndarray  # as positions along the input's range
    peaks: np.ndarray

    def variance(self, positions: np.ndarray) -> np.ndarray:
        stretch, height = _arches(self.levels, positions)
        return self.peaks[stretch] * height

    def check(self, space: Space) -> None:
        require_shape(self.levels, None)
        require_shape(self.peaks, len(self.levels) - 1)
        rising = len(self.levels) > 1 and bool((np.diff(self.levels) > 0).all() and (self.peaks >= 0).all())
        require(rising and 0 <= self.column < len(space), "its levels are out of order")


@dataclass(frozen=True, eq=False)
class Survey:
    """What the guide says of one output, on the scale of its errors."""

    levels: dict[int, np.ndarray]  # by input, as positions
    probes: np.ndarray  # 3 x probes x inputs, coded as in Between
    columns: np.ndarray  # the input that each probe moves
    stretches: np.ndarray  # and the level that it lies above
    between: Between
    doubts: np.ndarray  # the guide's variance at each probe, beyond that at the levels beside it
    explored: np.ndarray  # coded settings from all over the ranges
    explored_means: np.ndarray
    explored_doubt: float | None  # the guide's variance there, where the runs leave most of the ranges empty

    def swells(self, predict: Callable[[np.ndarray], np.ndarray]) -> tuple[Swell, ...]:
        errors = self._errors(predict)
        swells = []
        for column, levels in self.levels.items():
            stretches, own = self.stretches[self.columns == column], errors[self.columns == column]
            swells.append(Swell(column, levels, np.bincount(stretches, own) / np.bincount(stretches)))
        return tuple(swells)

    @property
    def doubt_between(self) -> float:
        return float(self.between.shares @ self.doubts)

    def error_between(self, predict: Callable[[np.ndarray], np.ndarray]) -> float:
        """The mean squared error that lying between levels adds."""
        return float(self.between.shares @ self._errors(predict))

    def error_apart(self, predict: Callable[[np.ndarray], np.ndarray]) -> float:
        """The mean squared error all over the ranges, for a design that leaves most of them empty."""
        if self.explored_doubt is None:
            return 0.0
        return self.explored_doubt + float(np.mean((predict(self.explored) - self.explored_means) ** 2))

    def _errors(self, predict: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return self.doubts + self.between.strays(predict(self.probes.reshape(-1, self.probes.shape[2]))) ** 2


def survey(
    space: Space, settings: np.ndarray, setting_ids: np.ndarray, y: np.ndarray, seed: int, crowded: bool = False
) -> Survey | None:
    """None where the folds show all there is. The runs are `crowded` if they keep to a few paths or clumps."""
    present, index = np.unique(setting_ids, return_inverse=True)
    levelled, rng = levelled_inputs(space, settings), np.random.default_rng(seed)
    sparse = crowded or is_one_at_a_time(space, settings)
    runs = settings[present[:GUIDE_SETTINGS]]
    runs, y = fill_gaps(runs, typical_values(runs)), (np.bincount(index, y) / np.bincount(index))[:GUIDE_SETTINGS]
    if not ((levelled or sparse) and np.ptp(y) and np.ptp(runs, axis=0).any()):
        return None
    space = _with_pairs_as_codes(space, levelled)
    own_bend = BLIND_BEND if is_mostly_pairs(space, levelled) else OWN_BEND
    probed = most_related(runs, y, MOST_INPUTS)
    levelled = {column: values for column, values in levelled.items() if column in probed}
    each_stretch = max(FEWEST_PROBES, PROBES // max(1, sum(len(values) - 1 for values in levelled.values())))
    moves = [(column, stretch) for column, values in levelled.items() for stretch in range(len(values) - 1)]
    columns, stretches = np.repeat(np.array(moves, dtype=int).reshape(-1, 2), each_stretch, axis=0).T
    starts = rng.permutation(len(runs))[(columns * each_stretch + np.arange(len(columns)) % each_stretch) % len(runs)]
    probes = np.tile(runs[starts], (3, 1, 1))  # the same runs for each stretch of an input
    shares, positions = np.empty(len(columns)), {}
    for column, values in levelled.items():
        each, own = space.inputs[column], np.flatnonzero(columns == column)
        low, high = values[stretches[own]], values[stretches[own] + 1]
        probes[:, own, column] = low, low * np.sqrt(high / low) if each.log else (low + high) / 2, high
        positions[column] = each.position(values)
        shares[own] = _shares(each, positions[column])[stretches[own]] / each_stretch
    explored = space.from_unit(rng.random((EXPLORED, len(space))))
    asked = np.vstack([*probes, explored])
    with one_thread():
        means, variances = guided(_on_own_scales(space, runs), y, _on_own_scales(space, asked), seed)
    asked = space.features(asked)
    between = Between(asked[:-EXPLORED].reshape(3, -1, asked.shape[1]), means[:-EXPLORED].reshape(3, -1), shares)
    counts = np.array([len(levelled[column]) for column in columns], dtype=int)
    spread = float(means[-EXPLORED:].var())
    doubts = _corrected(excess(variances[:-EXPLORED].reshape(3, -1)), between, counts, spread, columns, own_bend)
    most = max(spread, y.var())  # the error of knowing nothing, which a warp can make a guide's variance pass
    doubts *= most / max(most, shares @ doubts)
    explored_doubt = None
    if sparse:
        least = 0 if crowded else HIDDEN_INTERACTION * spread
        explored_doubt = float(np.clip(APART_CAUTION * variances[-EXPLORED:].mean(), least, most))
    return Survey(positions, probes, columns, stretches, between, doubts, explored, means[-EXPLORED:], explored_doubt)


def _with_pairs_as_codes(space: Space, levelled: dict[int, np.ndarray]) -> Space:
    """Two whole values, such as 0 and 1, stand for low and high. Anything between them may be asked about."""
    pairs = [space.inputs[column] for column, values in levelled.items() if len(values) == 2]
    return Space(tuple(replace(each, kind="number") if each in pairs else each for each in space))


def _on_own_scales(space: Space, coded: np.ndarray) -> np.ndarray:
    """Features in which levels a decade apart lie evenly. Otherwise the top gap would be all of the range."""
    columns = [each.position(codes) if each.log else codes for each, codes in zip(space, coded.T, strict=True)]
    return space.features(np.column_stack(columns))


def _corrected(
    doubts: np.ndarray, between: Between, counts: np.ndarray, spread: float, columns: np.ndarray, own_bend: float
) -> np.ndarray:
    """`counts` are the levels of each probe's input, and `spread` is the output's variance."""
    hidden = HIDDEN_BEND**2 * spread / max(1, len(np.unique(columns[counts == 2])))
    bend = hidden + (own_bend * (between.expected[2] - between.expected[0])) ** 2
    doubts = np.where(counts == 2, np.maximum(1.5 * doubts, bend), doubts * ((FAIR_LEVELS / counts) ** 2).clip(0.5))
    for own in (columns == column for column in np.unique(columns[counts == 4])):
        lower, _, upper = between.expected[:, own].reshape(3, 3, -1)
        bends = np.diff(upper - lower, axis=0)
        if np.abs(np.diff(bends, axis=0)).max() < 0.01 * np.abs(bends).max():
            doubts[own] = np.maximum(doubts[own], SYMMETRIC_MISS**2 * np.mean(bends**2))
    return doubts


def _shares(each: Input, levels: np.ndarray) -> np.ndarray:
    """How much the peak between each two levels adds to the mean, over the values that the input can take."""
    stretch, height = _arches(levels, each.position(each.from_unit((np.arange(2000) + 0.5) / 2000)))
    return np.bincount(stretch, height, len(levels) - 1) / len(height)


def _arches(levels: np.ndarray, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which two levels each position lies between, and its share of their peak. A gap counts as a level."""
    stretch = levels[1:-1].searchsorted(positions)
    along = np.nan_to_num((positions - levels[stretch]) / np.diff(levels)[stretch]).clip(0, 1)
    return stretch, (4 * along * (1 - along)) ** 2
