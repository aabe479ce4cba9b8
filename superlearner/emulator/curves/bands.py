"""Bands around a curve. The error's size at a setting is modelled as a number's is, and its shape along the axis by
the predicted curve: errors gather where that is high or steep, wherever along the axis this happens."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from superlearner.emulator.curves.ends import Ends
from superlearner.emulator.curves.ways import principal_components
from superlearner.emulator.outputs.curve import Curve
from superlearner.emulator.seen import CLOSEST, fit_powers, fit_seen
from superlearner.emulator.space import Space
from superlearner.emulator.survey import survey
from superlearner.emulator.uncertainty import Uncertainty
from superlearner.emulator.unseen import Unseen, fit_unseen
from superlearner.predictors import evenly_picked, moving_mean, require_shape
from superlearner.tables import gist

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput

RUNS, POINTS = 400, 200  # that the shape is learned from
WINDOW = 0.04  # of the axis, over which a clue is evened out
LEAST = 1e-3  # of a clue's mean
LEARNING_POWER = 0.8  # of the number of runs, by which the error falls
MODES, MODES_SHARE = 3, 0.95  # of the variance
LEAST_BETWEEN = 0.1  # of the plain components' error between levels, since an alignment may itself go wrong there


@dataclass(frozen=True, eq=False)
class ErrorShape:
    profile: np.ndarray  # the mean size of the residuals at each point
    base: float  # the level that a curve's height is measured from
    units: np.ndarray  # the mean of each clue
    powers: np.ndarray
    rest: np.ndarray  # at each point, the factor that the clues leave over

    def at(self, centres: np.ndarray) -> np.ndarray:
        return self.units[0] * self.rest * np.exp(self.logs(centres) @ self.powers)

    def logs(self, centres: np.ndarray) -> np.ndarray:
        logs = np.log(_clues(centres, self.profile, self.base) / self.units + LEAST)
        return np.concatenate([np.ones((*centres.shape, 1)), logs], axis=-1)


@dataclass(frozen=True, eq=False)
class Mode:
    """One of the main ways in which the curves differ. What no fold can show is estimated for it as for a number."""

    reading: np.ndarray  # a curve times this is its score
    unseen: Unseen


@dataclass(frozen=True, eq=False)
class Bands(Uncertainty):
    shape: ErrorShape
    modes: tuple[Mode, ...]
    along: np.ndarray
    ends: Ends | None  # of the longest run at each of the settings in `seen`, if any is cut short

    def parts(self, space: Space, coded: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        typical, distances = self.seen.typical(space, coded, gist(centres))
        shape = self.shape.at(centres)
        variance = sum(each.unseen.sd(space, coded, centres @ each.reading, distances) ** 2 for each in self.modes)
        spread = shape / np.sqrt(np.mean(shape**2, axis=1, keepdims=True))
        unseen = np.sqrt(variance)[:, None] * spread
        if self.ends:  # where most of the nearest runs had stopped, the curve is a guess
            unseen = np.hypot(unseen, self.past_the_ends(space, coded))
        return typical[:, None], shape, unseen

    def past_the_ends(self, space: Space, coded: np.ndarray) -> np.ndarray:
        """Settings x points: the likely error of carrying on the nearest runs."""
        assert self.ends
        nearby = self.seen.nearest(space, coded, CLOSEST)[1]
        return np.median(np.stack([self.ends.of_runs(each).doubt(self.along) for each in nearby.T]), 0)

    def between_levels(self, space: Space, coded: np.ndarray) -> np.ndarray:
        return sum((each.unseen.between_levels(space, coded) for each in self.modes), np.zeros(len(coded)))

    def thinned(self, most: int) -> Bands:
        """For the same curve at fewer of its points."""
        points = evenly_picked(len(self.along), most)
        shape = replace(self.shape, profile=self.shape.profile[points], rest=self.shape.rest[points])
        stride = len(self.along) / len(points)
        modes = tuple(replace(each, reading=stride * each.reading[points]) for each in self.modes)
        return replace(self, shape=shape, modes=modes, along=self.along[points])

    def check(self, space: Space, points: int) -> None:
        self.seen.check(space)
        require_shape(self.shape.profile, points)
        require_shape(self.shape.rest, points)
        require_shape(self.shape.units, 4)
        require_shape(self.shape.powers, 5)
        require_shape(self.along, points)
        if self.ends:
            self.ends.check(len(self.seen.places))
        for each in self.modes:
            require_shape(each.reading, points)
            each.unseen.check(space)


def fit_bands(
    trained: TrainedOutput, folds: int, seed: int, crowded: bool, error_between: Callable[[], float]
) -> tuple[Bands, float]:
    """Also gives the mean squared error that lying between the runs adds.

    Plain components swing from level to level where a peak moves, though its place and height do not. So they give only
    the pattern of the error between levels, and its size is the `error_between` of the representations that are used.
    """
    kind, held_out = trained.kind, trained.held_out
    assert isinstance(kind, Curve)
    residuals = np.where(kind.bounds[0] == kind.bounds[1], np.nan, trained.observed - held_out)
    shape, points = _fit_shape(residuals, held_out), evenly_picked(len(kind.axis), POINTS)
    sizes = np.vstack([shape.at(rows)[:, points] for rows in np.array_split(held_out, 1 + held_out.size // 10**6)])
    error = float(np.nanmean(residuals**2))
    relative = residuals[:, points] / sizes
    seen = fit_seen(trained, relative, gist(held_out), trained.instability / (error or 1) * np.nanmean(relative**2))

    # The folds' models had fewer runs than the final one, whose own error is smaller by about that share.
    gain = 1 - seen.own_share * (1 - (1 - 1 / folds) ** (2 * LEARNING_POWER))
    seen = replace(seen, ratios={of: each * gain**0.5 for of, each in seen.ratios.items()})

    observed, modes, between, apart = trained.filled, [], 0.0, 0.0
    # Scores are in units of the curve itself, so that their variances add up to its mean variance.
    weights = np.full(len(kind.axis), len(kind.axis) ** -0.5)
    components, scores = principal_components(observed, np.ones(len(observed), dtype=bool), weights, MODES)
    shares = np.cumsum(np.r_[0, scores.var(axis=0)[:-1]]) / observed.var(axis=0).mean()
    for reading in components.basis[shares < MODES_SHARE] * weights**2:

        def predict(coded: np.ndarray, reading: np.ndarray = reading) -> np.ndarray:
            return trained.predict(coded) @ reading

        y = observed @ reading
        own_error = seen.own_share * float(np.mean((y - held_out @ reading) ** 2))
        found = survey(trained.space, trained.settings, trained.setting_ids, y, seed, crowded)
        modes.append(Mode(reading, fit_unseen(trained.space, y, predict, found, seen, own_error)))
        if found:
            between += found.error_between(predict)
            apart += max(0.0, found.error_apart(predict) - own_error)
    if between:
        factor = max(error_between() / between, LEAST_BETWEEN)
        widening = max(factor, factor**0.5)  # a band must hold at each point, and not only on average
        modes, between = [replace(each, unseen=each.unseen.scaled(widening)) for each in modes], factor * between
    return Bands(seen, shape, tuple(modes), kind.along, _ends(trained, kind, len(seen.places))), between + apart


def _ends(trained: TrainedOutput, kind: Curve, settings: int) -> Ends | None:
    longest_first = np.argsort(np.isnan(trained.observed).sum(axis=1), kind="stable")
    runs = longest_first[np.unique(trained.setting_ids[longest_first], return_index=True)[1][:settings]]
    return Ends.of(kind.along, trained.observed[runs]) if np.isnan(trained.observed[runs][:, [0, -1]]).any() else None


def _fit_shape(residuals: np.ndarray, held_out: np.ndarray) -> ErrorShape:
    runs = evenly_picked(len(residuals), RUNS)
    sizes, centres = np.abs(residuals[runs]), held_out[runs]
    profile, base = _along(sizes), 0.0 if centres.min() >= 0 else float(np.median(centres))
    units = _clues(centres, profile, base).mean(axis=(0, 1)) + 1e-100
    shape = ErrorShape(profile, base, units, np.empty(0), np.ones(len(profile)))
    points = evenly_picked(len(profile), POINTS)
    known = np.isfinite(sizes[:, points])
    powers = fit_powers(shape.logs(centres)[:, points][known], sizes[:, points][known] / units[0], [(0, 1.2)] * 4)
    shape = replace(shape, powers=powers)
    return replace(shape, rest=_along(sizes / shape.at(centres)).clip(0.1, 10))


def _along(values: np.ndarray) -> np.ndarray:
    """The mean over the runs around each point."""
    return _evened(np.nansum(values, axis=0)) / _evened(np.isfinite(values).sum(axis=0).astype(float)).clip(1e-9)


def _clues(centres: np.ndarray, profile: np.ndarray, base: float) -> np.ndarray:
    """Runs x points x 4: the usual error there, and the curve's height, slope and overall size."""
    height, slope = np.abs(centres - base), np.abs(np.gradient(centres, axis=1))
    clues = profile, _evened(height), _evened(slope), height.mean(axis=1, keepdims=True)
    return np.stack(np.broadcast_arrays(*clues), axis=-1)


def _evened(values: np.ndarray) -> np.ndarray:
    return moving_mean(values, int(WINDOW * values.shape[-1]) | 1).clip(0)
