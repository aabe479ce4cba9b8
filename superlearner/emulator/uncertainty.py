"""Intervals: conformal, from out-of-fold residuals scaled by how hard each setting is, plus what no fold can show."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import minimize
from scipy.special import stdtrit

from superlearner.emulator.neighbourhood import emphasis_of, place
from superlearner.emulator.space import Space
from superlearner.emulator.survey import Survey
from superlearner.emulator.unseen import FARTHEST, Unseen, fit_unseen
from superlearner.ensemble.scores import replicate_noise
from superlearner.predictors import nearest, require, require_shape

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput

MAX_SETTINGS = 3000
NEIGHBOURS = 12
CLOSEST = 3
UNSEEN_FREEDOM = 4  # the unseen error's size is itself an estimate, so it has the tails of Student's t


@dataclass(frozen=True, eq=False)
class ErrorModel:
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
    noisy: bool  # whether most of the residuals are the simulator's own noise
    smoothing: float  # a typical error that a mean has even where runs scatter little, from the noisy runs nearby
    groups: int  # the independent cases behind the ratios
    unseen: Unseen

    def reach(self, space: Space, coded: np.ndarray, centres: np.ndarray, level: float, of: str) -> np.ndarray:
        """Half the width of the interval. It and the `centres` are on the scale on which errors are measured."""
        typical, unseen = self._parts(space, coded, centres)
        seen = self._seen({each: self.quantile(level, each) for each in self.ratios}, typical, of)
        return np.hypot(seen, stdtrit(UNSEEN_FREEDOM, (1 + level) / 2) * unseen)

    def sd(self, space: Space, coded: np.ndarray, centres: np.ndarray, of: str) -> np.ndarray:
        typical, unseen = self._parts(space, coded, centres)
        seen = self._seen({each: np.sqrt(np.mean(ratios**2)) for each, ratios in self.ratios.items()}, typical, of)
        return np.hypot(seen, np.sqrt(2) * unseen)

    def quantile(self, level: float, of: str) -> float:
        """The conformal quantile, with the group as the unit, and an exponential tail past what they can show."""
        ratios, shown = self.ratios[of], self.groups / (self.groups + 1)
        found = float(ratios[int(np.ceil(len(ratios) * min(level / shown, 1))) - 1])
        if level > shown:
            found += float(ratios.mean()) * np.log((1 - shown) / (1 - level))
        return found

    def _seen(self, ratios: dict[str, float], typical: np.ndarray, of: str) -> np.ndarray:
        of_a_run = ratios["run"] * typical
        return of_a_run if of == "run" else np.minimum(of_a_run, ratios["mean"] * np.hypot(typical, self.smoothing))

    def _parts(self, space: Space, coded: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The typical error that the folds show, and the standard deviation of the error that they cannot."""
        count = min(NEIGHBOURS, len(self.places) - 1)
        distances, neighbours = nearest(place(space, coded, self.emphasis), self.places, count)
        closest, similar = distances[:, :CLOSEST].mean(axis=1), np.interp(centres, self.levels, self.level_sizes)
        clues = _clues(self.sizes[neighbours], closest / self.spacing, similar)
        # The residuals say nothing about settings further out than any run, so there the error grows with distance.
        typical = self.unit * np.exp(clues @ self.powers) * (closest / self.furthest).clip(1, FARTHEST) ** 2
        return typical, self.unseen.sd(space, coded, centres, distances[:, 0])

    def check(self, space: Space) -> None:
        require_shape(self.emphasis, len(space))
        require_shape(self.places, None, sum(space.widths()))
        require_shape(self.powers, 4)
        for array in (self.sizes, self.levels, self.level_sizes, self.ratios["mean"]):
            require_shape(array, len(self.places))
        require_shape(self.ratios["run"], None)
        sound = (
            len(self.ratios["run"]) >= len(self.places) > 1
            and min(self.unit, self.spacing, self.furthest, self.groups) > 0
        )
        require(sound, "its intervals have nothing to go by")
        self.unseen.check(space)


def fit_error_model(trained: "TrainedOutput", survey: Survey | None) -> ErrorModel:
    setting_ids = trained.setting_ids
    observed, held_out = trained.kind.scaled(trained.observed), trained.kind.centres(trained.held_out)
    chosen = np.unique(setting_ids)[:MAX_SETTINGS]
    rows = setting_ids <= chosen[-1]
    index = np.searchsorted(chosen, setting_ids[rows])
    residual, counts = (observed - held_out)[rows], np.bincount(index)
    unit = float(np.abs(residual).mean()) or 1e-12 * float(np.abs(observed).max())
    residual = residual / unit
    sizes = np.bincount(index, np.abs(residual)) / counts
    predicted = np.bincount(index, held_out[rows]) / counts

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
    powers = _fit_powers(clues, sizes)
    scale = np.exp(clues @ powers)

    means, noise = np.bincount(index, residual) / counts, replicate_noise(residual, index)
    share = _own_share(means, scale, counts, neighbours, noise, trained.instability / unit**2)
    ratios = {"run": np.sort(np.abs(residual) / scale[index]), "mean": np.sort(np.abs(means) / scale * share**0.5)}
    noisy = bool(share * np.mean(means[index] ** 2) < 0.5 * np.mean(residual**2))
    unseen = fit_unseen(trained, survey, share * np.mean((unit * means) ** 2), emphasis, places)
    smoothing = 0.5 * unit * float(np.sqrt((1 - share) * np.mean(scale**2)))
    clued = unit, emphasis, places, sizes, predicted[order], level_sizes, spacing, furthest, powers
    return ErrorModel(*clued, ratios, noisy, smoothing, len(np.unique(trained.groups[rows])), unseen)


def _clues(nearby_sizes: np.ndarray, distance: np.ndarray, similar: np.ndarray) -> np.ndarray:
    clues = [nearby_sizes.mean(axis=1) + 0.02, distance + 0.1, similar + 0.02]
    return np.column_stack([np.ones(len(distance)), *np.log(clues)])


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


def _fit_powers(clues: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Maximum likelihood for Laplace errors, with a mild pull towards a constant width for small tables."""

    def loss_and_slope(powers: np.ndarray) -> tuple[float, np.ndarray]:
        log_scale = clues @ powers
        ratio, pull = (sizes + 1e-6) * np.exp(-log_scale), np.r_[0, powers[1:]]
        return float(np.sum(log_scale + ratio) + 2 * pull @ pull), clues.T @ (1 - ratio) + 4 * pull

    bounds = [(-20, 20), (0, 1.2), (0.1, 2), (0, 1.2)]
    return minimize(loss_and_slope, [0, 0.3, 0.3, 0.3], jac=True, bounds=bounds, method="L-BFGS-B").x
