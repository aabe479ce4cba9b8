"""The simulator's results over the data, given the posterior. A curve goes on past them, as a forecast."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from superlearner.emulator import Curve, place
from superlearner.explore.calibration.experiment import Errors, Experiment, results_in
from superlearner.explore.calibration.likelihood import units_of
from superlearner.explore.calibration.observed import Measured
from superlearner.explore.calibration.stand_in import StandIn
from superlearner.predictors import evenly_picked

POINTS = 150
SHARES = (0.05, 0.5, 0.95)


@dataclass(frozen=True, eq=False)
class Fit:
    output: str
    known: dict[str, object]
    at: np.ndarray  # of each observed value; empty for a number
    values: np.ndarray
    errors: np.ndarray  # of their measurement, as standard deviations
    along: np.ndarray  # the points of the band; empty for a number
    band: np.ndarray  # 3 x points: the 90% interval and the median of what was measured, in the run that was observed
    estimated: np.ndarray  # the same three for the size of the measurement's error, if that was estimated
    is_relative: bool  # whether that size is a share of the value

    @classmethod
    def from_plain(cls, stored: dict[str, Any]) -> Fit:
        arrays: dict[str, Any] = {key: np.array(each, float) for key, each in stored.items() if isinstance(each, list)}
        return cls(**stored | arrays)

    def error_bars(self) -> np.ndarray:
        """The lower and the upper ends of each measurement's 90% interval. An error in per cent is log-normal."""
        reach = ndtri([[SHARES[0]], [SHARES[-1]]]) * self.errors
        return self.values * np.exp(reach / self.values) if self.is_relative else self.values + reach


def fits_of(experiment: Experiment, coded: np.ndarray, errors: Errors, rng: np.random.Generator) -> list[Fit]:
    """At these draws from the posterior."""
    space, fits = experiment.emulator.space, []
    known = {space.names[column]: space.inputs[column].value(code) for column, code in experiment.known.items()}
    results = _results(experiment, coded, errors, rng) if experiment.measured else []
    results += [experiment.chances(each, coded, np.zeros(1)) for each in experiment.outcomes]
    factors = [*errors.factors.T, *np.ones((len(experiment.outcomes), 1))]
    for each, drawn, factor in zip([*experiment.measured, *experiment.outcomes], results, factors, strict=True):
        kind, band = each.trained.kind, np.quantile(drawn, SHARES, axis=0)
        along = kind.thinned(POINTS).axis.values if isinstance(kind, Curve) else np.empty(0)
        at = np.empty(0) if each.at is None else each.at
        data = at, each.values, np.median(factor) * np.sqrt(each.variance(each.values))
        estimated = np.quantile(factor, SHARES) * each.size[0] if each.is_estimated else np.empty(0)
        fits.append(Fit(kind.name, known, *data, along, np.clip(band, *kind.limits), estimated, each.law == "relative"))
    return fits


def _results(experiment: Experiment, coded: np.ndarray, errors: Errors, rng: np.random.Generator) -> list[np.ndarray]:
    """Draws x points. A draw's error is conditioned on how it misses the data (Matheron's rule), so a run that is ahead
    of its setting's mean today is still ahead tomorrow."""
    predicted, space = experiment.predict(coded), experiment.emulator.space
    shown = [_shown(each, experiment.rows[:1]).shape[1] for each in experiment.measured]
    found = np.empty((len(coded), sum(shown)))
    for scale in np.unique(predicted.scales):
        draws, rows, likelihood = predicted.scales == scale, experiment.fitted[scale], experiment.likelihoods[scale]
        runs = [*experiment.true_values(rows), *(_shown(each, rows) for each in experiment.measured)]
        scaled = [each.scaled(own) for each, own in zip(2 * experiment.measured, runs, strict=True)]
        stand_in = StandIn(place(space, experiment.settings(rows)), np.hstack(scaled), units_of(scaled), False, 0)
        sizes = np.sqrt(predicted.own + predicted.chance)[draws, None] * likelihood.sizes(errors.scores[draws, None])
        misses, observed = np.sqrt(likelihood.weights)[:, None] * stand_in.misses, len(likelihood.observed)
        drawn = stand_in.predict(place(space, experiment.with_known(coded[draws])))[0]
        drawn += sizes * (rng.normal(size=(len(drawn), len(misses))) @ misses)

        to_directions = likelihood.directions.basis.T / likelihood.errors[:, None]
        seen, allowed = misses[:, :observed] @ to_directions, likelihood.wrongness @ likelihood.directions.basis.T
        noise = errors.factors[draws][:, likelihood.directions.owners]
        gaps = (likelihood.observed - drawn[:, :observed]) @ to_directions - noise * rng.normal(size=noise.shape)
        gaps -= rng.normal(size=(len(gaps), len(allowed))) @ allowed
        covariances = sizes[:, None] ** 2 * (seen.T @ seen) + allowed.T @ allowed
        pulls = np.linalg.solve(covariances + noise[:, None] ** 2 * np.eye(noise.shape[1]), gaps[..., None])[..., 0]
        found[draws] = drawn[:, observed:] + sizes**2 * (pulls @ seen.T @ misses[:, observed:])
    parts = np.hsplit(found, np.cumsum(shown)[:-1])
    return [each.unscaled(part) for each, part in zip(experiment.measured, parts, strict=True)]


def _shown(measured: Measured, rows: np.ndarray) -> np.ndarray:
    results = results_in(measured.trained, rows).reshape(len(rows), -1)
    return results[:, evenly_picked(results.shape[1], POINTS)]
