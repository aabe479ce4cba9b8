"""The error that the folds show: conformal, from out-of-fold residuals scaled by how hard each setting is."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import minimize

from superlearner.emulator.neighbourhood import emphasis_of, place
from superlearner.emulator.space import Space
from superlearner.ensemble.scores import replicate_noise
from superlearner.predictors import evenly_picked, nearest, require, require_shape

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput

MAX_SETTINGS = 3000
NEIGHBOURS = 12
CLOSEST = 3
MOST_RATIOS = 20_000
FARTHEST = 1e6  # ranges


@dataclass(frozen=True, eq=False)
class Seen:
    """The typical error at a setting is a product of powers of three clues: the errors of the nearest runs, the
    distance to those runs, and the errors of runs with a similar prediction. A group never supplies its own clues."""

    unit: float  # the mean size of a residual; the other sizes are multiples of it
    emphasis: np.ndarray  # of each input in a distance
    places: np.ndarray  # of the settings that supply clues
    sizes: np.ndarray  # of their residuals
    levels: np.ndarray  # their predictions, rising
    level_sizes: np.ndarray  # the size of the residuals around each level
    spacing: float  # the usual distance from a setting to its closest neighbours
    furthest: float  # nearly the greatest such distance
    powers: np.ndarray
    ratios: dict[str, np.ndarray]  # of residual to typical error, rising: for a "run", and for the "mean"
    smoothing: float  # a typical error that a mean has even where runs scatter little, from the noisy runs nearby
    groups: int  # the independent cases behind the ratios
    own_error: float  # the mean squared error that is the emulator's, and not the simulator's noise
    own_share: float  # of the residuals' mean square

    @property
    def noisy(self) -> bool:
        """Whether most of the residuals are the simulator's own noise."""
        return self.own_share < 0.5

    def without_noise(self) -> Seen:
        """With every miss counted as the emulator's own."""
        ratios = dict.fromkeys(self.ratios, self.ratios["run"])
        return replace(self, ratios=ratios, smoothing=0.0, own_share=1.0, own_error=self.own_error / self.own_share)

    def erring_at_least(self, own_error: float) -> Seen:
        """With more of the misses counted as the emulator's own, but never the most of them."""
        factor = max(1.0, min(own_error / (self.own_error or 1), 0.49 / (self.own_share or 1)))
        ratios = self.ratios | {"mean": factor**0.5 * self.ratios["mean"]}
        return replace(self, ratios=ratios, own_error=factor * self.own_error, own_share=factor * self.own_share)

    def reach(self, typical: np.ndarray, level: float | np.ndarray, of: str) -> np.ndarray:
        """Half the width of the interval, where the error is `typical`."""
        return self._sized({each: self.quantile(level, each) for each in self.ratios}, typical, of)

    def sd(self, typical: np.ndarray, of: str) -> np.ndarray:
        return self._sized({each: np.sqrt(np.mean(ratios**2)) for each, ratios in self.ratios.items()}, typical, of)

    def quantile(self, level: float | np.ndarray, of: str) -> np.ndarray:
        """The conformal quantile, with the group as the unit, and an exponential tail past what they can show."""
        ratios, shown = self.ratios[of], self.groups / (self.groups + 1)
        found = ratios[(np.ceil(len(ratios) * np.minimum(level / shown, 1)).astype(int) - 1).clip(0)]
        return found + ratios.mean() * np.log((1 - shown) / (1 - level)).clip(0)

    def _sized(self, ratios: dict[str, np.ndarray], typical: np.ndarray, of: str) -> np.ndarray:
        of_a_run = ratios["run"] * typical
        return of_a_run if of == "run" else np.minimum(of_a_run, ratios["mean"] * np.hypot(typical, self.smoothing))

    def typical(self, space: Space, coded: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The typical error at each setting, and its distance from the nearest run."""
        distances, neighbours = self.nearest(space, coded, NEIGHBOURS)
        closest, similar = distances[:, :CLOSEST].mean(axis=1), np.interp(centres, self.levels, self.level_sizes)
        clues = _clues(self.sizes[neighbours], closest / self.spacing, similar)
        # The residuals say nothing about settings further out than any run, so there the error grows with distance.
        typical = self.unit * np.exp(clues @ self.powers) * (closest / self.furthest).clip(1, FARTHEST) ** 2
        return typical, distances[:, 0]

    def nearest(self, space: Space, coded: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Distances to the nearest of the `places`, and their positions."""
        return nearest(place(space, coded, self.emphasis), self.places, min(count, len(self.places) - 1))

    def check(self, space: Space) -> None:
        require_shape(self.emphasis, len(space))
        require_shape(self.places, None, sum(space.widths()))
        require_shape(self.powers, 4)
        for array in (self.sizes, self.levels, self.level_sizes):
            require_shape(array, len(self.places))
        for of in ("run", "mean"):
            require_shape(self.ratios[of], None)
        counts = len(self.places), *map(len, self.ratios.values())
        sound = min(counts) > 1 and min(self.unit, self.spacing, self.furthest, self.groups) > 0
        require(sound, "its intervals have nothing to go by")


def fit_seen(trained: TrainedOutput, residuals: np.ndarray, centres: np.ndarray, instability: float) -> Seen:
    """`residuals` has a row for each of the output's rows, with NaN where a curve has no value. `centres` holds one
    number for each row's prediction. `instability` is in the residuals' units."""
    setting_ids = trained.setting_ids
    chosen = np.unique(setting_ids)[:MAX_SETTINGS]
    rows = setting_ids <= chosen[-1]
    index, known = np.searchsorted(chosen, setting_ids[rows]), np.isfinite(residuals[rows])
    unit = float(np.nanmean(np.abs(residuals[rows]))) or 1e-12 * float(np.abs(centres).max()) or 1e-100
    residual, counts = np.where(known, residuals[rows] / unit, 0), np.bincount(index)
    sizes = np.bincount(index, np.abs(residual).sum(axis=1)) / np.bincount(index, known.sum(axis=1)).clip(1)
    predicted = np.bincount(index, centres[rows]) / counts

    order = np.argsort(predicted, kind="stable")
    window = max(3, min(len(order) // 5, 3 * int(len(order) ** 0.5))) | 1
    level_sizes = uniform_filter1d(sizes[order], window)
    groups = trained.groups[rows][np.unique(index, return_index=True)[1]]
    apart = (groups, groups) if np.ptp(groups) else (np.arange(len(groups)),) * 2
    rank = np.argsort(order).astype(float)[:, None]
    similar = sizes[nearest(rank, rank, window - 1, apart)[1]].mean(axis=1)

    emphasis = emphasis_of(trained.importance)
    places = place(trained.space, trained.settings[chosen], emphasis)
    distances, neighbours = nearest(places, places, NEIGHBOURS, apart)
    closest = distances[:, :CLOSEST].mean(axis=1)
    spacing, furthest = float(closest.mean()) or 1.0, float(np.quantile(closest, 0.99)) or 1.0
    clues = _clues(sizes[neighbours], closest / spacing, similar)
    powers = fit_powers(clues, sizes, [(0, 1.2), (0.1, 2), (0, 1.2)])
    scale = np.exp(clues @ powers)[:, None]

    totals, numbers = (np.column_stack([np.bincount(index, each) for each in part.T]) for part in (residual, known))
    means, noise = totals / numbers.clip(1), replicate_noise(residual, index)
    share = _own_share(means, scale, counts, neighbours, noise, instability / unit**2)
    ratios = {"run": (residual / scale[index])[known], "mean": (means / scale * share**0.5)[numbers > 0]}
    ratios = {of: np.sort(np.abs(each))[evenly_picked(len(each), MOST_RATIOS)] for of, each in ratios.items()}
    own_share = float(share * np.mean(means[index] ** 2) / np.mean(residual**2)) if residual.any() else 1.0
    smoothing = 0.5 * unit * float(np.sqrt((1 - share) * np.mean(scale**2)))
    clued = unit, emphasis, places, sizes, predicted[order], level_sizes, spacing, furthest, powers
    own_error = share * float(np.mean((unit * means) ** 2))
    return Seen(*clued, ratios, smoothing, len(np.unique(trained.groups[rows])), own_error, own_share)


def _clues(nearby_sizes: np.ndarray, distance: np.ndarray, similar: np.ndarray) -> np.ndarray:
    clues = [nearby_sizes.mean(axis=1) + 0.02, distance + 0.1, similar + 0.02]
    return np.column_stack([np.ones(len(distance)), *map(np.log, clues)])


def _own_share(
    mean_residual: np.ndarray,
    scale: np.ndarray,
    counts: np.ndarray,
    neighbours: np.ndarray,
    noise: float | None,
    instability: float,
) -> float:
    """The share of the settings' residual variance that is the emulator's own error, and not the simulator's noise.

    It is the largest of three estimates: twice the jackknife variance (to allow for bias), the correlation
    between neighbours' residuals, and what the differences between replicates leave unexplained.
    """
    total, scaled = float(np.mean(mean_residual**2)), mean_residual / scale
    if total == 0:
        return 1.0
    estimates = [
        2 * instability / total,
        np.mean(scaled * scaled[neighbours[:, :CLOSEST]].mean(axis=1)) / np.mean(scaled**2),
    ]
    if noise is not None:
        estimates.append(1 - noise * np.mean(1 / counts) / total)
    return float(np.clip(max(estimates), 1 / counts.sum(), 1))


def fit_powers(clues: np.ndarray, sizes: np.ndarray, bounds: list[tuple[float, float]]) -> np.ndarray:
    """Maximum likelihood for Laplace errors, with a mild pull towards a constant width for small tables."""

    def loss_and_slope(powers: np.ndarray) -> tuple[float, np.ndarray]:
        log_scale = clues @ powers
        ratio, pull = (sizes + 1e-6) * np.exp(-log_scale), np.r_[0, powers[1:]]
        return float(np.sum(log_scale + ratio) + 2 * pull @ pull), clues.T @ (1 - ratio) + 4 * pull

    start = [0, *[0.3] * len(bounds)]
    return minimize(loss_and_slope, start, jac=True, bounds=[(-20, 20), *bounds], method="L-BFGS-B").x
