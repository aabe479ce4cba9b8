"""The observations that share their known inputs, with a likelihood for each scale at which the runs were fitted."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from superlearner.emulator import Emulator, TrainedOutput, YesNo, emphasis_of, place
from superlearner.errors import InputError
from superlearner.explore.calibration.likelihood import Likelihood, Misfit
from superlearner.explore.calibration.observed import Measured
from superlearner.predictors import nearest
from superlearner.wording import listed

MOST_RUNS, FEWEST_RUNS = 20_000, 4
FITTED_RUNS = (500, 300, 140)  # at each scale: first from all over, and then those nearest to the settings that fit
POOL, CROWDED = 4, 0.3  # times as many runs as are wanted; and a share of the usual gap
ERROR_SCORES, ERROR_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


@dataclass(frozen=True, eq=False)
class Predicted:
    """At each of some settings, by the scale that is surest there."""

    scales: np.ndarray
    means: np.ndarray
    own: np.ndarray  # the variances of the stand-in's error and of chance, in units of that scale's misses
    chance: np.ndarray


@dataclass(eq=False)
class Experiment:
    emulator: Emulator
    measured: list[Measured]  # numbers and curves
    outcomes: list[Measured]  # of yes or no, whose chance the emulator gives itself
    known: dict[int, float]
    allowance: float
    with_chance: bool  # whether the observations are of one run, and not of the mean of many
    rows: np.ndarray = field(init=False)  # positions in the table of the runs that it learns from, in random order
    state: tuple[TrainedOutput, float] | None = None  # the one that the observed run ended in
    likelihoods: list[Likelihood] = field(default_factory=list)
    fitted: list[np.ndarray] = field(default_factory=list)  # the rows behind each

    def choose_runs(self, seed: int, left_out: np.ndarray) -> None:
        outputs = [each.trained for each in self.measured or self.outcomes]
        base = outputs[0]
        order = np.random.default_rng(seed).permutation(np.lexsort([base.kind.gist(base.observed), base.setting_ids]))
        rows = base.rows[order]
        self.rows = rows[np.all([np.isin(rows, each.rows) for each in outputs], axis=0) & ~np.isin(rows, left_out)]
        self.rows = self.rows[:MOST_RUNS]
        if len(self.rows) < FEWEST_RUNS:
            raise InputError(f"Too few runs have all of {listed(each.name for each in outputs)}. Leave one out.")
        if self.with_chance and (state := next((each.trained.state for each in self.measured), None)):
            states = pd.Series(state.observed, state.rows)[self.rows].to_numpy()
            runs = zip(self.measured, self.true_values(self.rows), strict=True)
            misfits = sum(np.mean((each.scaled(own) - each.scaled(each.values)) ** 2, axis=1) for each, own in runs)
            likeliest = states[np.argsort(misfits)[:3]].mean().round()
            if np.count_nonzero(states == likeliest) >= FEWEST_RUNS:
                self.state, self.rows = (state, likeliest), self.rows[states == likeliest]

    def true_values(self, rows: np.ndarray) -> list[np.ndarray]:
        return [each.read_off(results_in(each.trained, rows)) for each in self.measured]

    def places(self, rows: np.ndarray) -> np.ndarray:
        trained = self.measured[0].trained
        coded = trained.settings[trained.setting_ids[trained.rows.searchsorted(rows)]]
        return place(trained.space, self.emulator.without_gaps(coded))

    def sharpen(self, count: int, fitting: np.ndarray | None, seed: int) -> None:
        """Add a scale, of so many runs: from all over, or those nearest to some coded settings."""
        if not self.measured:
            return
        space = self.emulator.space
        if fitting is None:
            rows = self.rows[_spread_out(self.places(self.rows[: POOL * count]), count)]
        else:
            emphasis = emphasis_of(np.sum([each.trained.importance for each in self.measured], axis=0), 0.5)
            places, wanted = self.places(self.rows), place(space, self.with_known(fitting))
            stretch = np.repeat(emphasis, space.widths()) / (places.std(axis=0) + 1e-9) ** 0.5
            distances = nearest(places * stretch, wanted * stretch, max(1, len(wanted) // 50))[0].mean(axis=1)
            rows = self.rows[np.argsort(distances, kind="stable")[:count]]
        self.fitted.append(rows)
        self.likelihoods.append(
            Likelihood(self.measured, self.places(rows), self.true_values(rows), self.allowance, seed)
        )

    def with_known(self, coded: np.ndarray) -> np.ndarray:
        coded = coded.copy()
        coded[:, list(self.known)] = list(self.known.values())
        return coded

    def predict(self, coded: np.ndarray) -> Predicted:
        places = place(self.emulator.space, self.with_known(coded))
        means, own = map(np.array, zip(*(each.stand_in.predict(places) for each in self.likelihoods), strict=True))
        chance = np.array([each.stand_in.chance for each in self.likelihoods])
        errors = (own + chance[:, None]) * [[each.usual_miss] for each in self.likelihoods]
        # Far from its own runs, a close scale would predict their mean, which is just what fits.
        for scale, each in enumerate(self.likelihoods[1:], 1):
            errors[scale, own[scale] + chance[scale] > each.stand_in.reach] = np.inf
        scales, rows = errors.argmin(axis=0), np.arange(len(coded))
        return Predicted(scales, means[scales, rows], own[scales, rows], chance[scales] * self.with_chance)

    def misfits(
        self, coded: np.ndarray, scores: np.ndarray, factors: np.ndarray
    ) -> list[tuple[np.ndarray, Likelihood, Misfit]]:
        """For each scale, a mask of the settings that go by it. `scores` are normal, for the size of the error."""
        predicted, found = self.predict(coded), []
        for scale, each in enumerate(self.likelihoods):
            rows = predicted.scales == scale
            variances = (predicted.own + predicted.chance)[rows] * np.exp(
                2 * (each.log_size + each.doubt * scores[rows])
            )
            found.append((rows, each, each.misfit(predicted.means[rows], variances, factors[rows])))
        return found

    def log_likelihood(self, coded: np.ndarray, scores: np.ndarray, factors: np.ndarray) -> np.ndarray:
        total, settings = np.zeros(len(coded)), self.with_known(coded)
        for rows, likelihood, misfit in self.misfits(coded, scores, factors) if self.measured else []:
            total[rows] = likelihood.log_density(misfit)
        if self.state:
            total += np.log(np.abs(self.state[0].predict(settings) + self.state[1] - 1).clip(0.01))
        for each in self.outcomes:
            chances = each.trained.predict(settings)
            possible = chances[:, None] + each.trained.error_sd(settings, "mean", chances)[:, None] * ERROR_SCORES
            deviances = each.deviance(possible.clip(0.001, 0.999)[..., None]).sum(axis=2)
            total += np.logaddexp.reduce(np.log(ERROR_WEIGHTS) - deviances / 2, axis=1)
        return total


def experiments_of(
    emulator: Emulator, measured: list[Measured], allowance: float, of: str, seed: int, left_out: np.ndarray
) -> list[Experiment]:
    """Two observations of one output are of different runs, even where the same inputs are known."""
    experiments: list[Experiment] = []
    for each in measured:
        for experiment in experiments:
            names = [other.trained.name for other in experiment.measured]
            if experiment.known == each.known and each.trained.name not in names:
                break
        else:
            experiments.append(experiment := Experiment(emulator, [], [], each.known, allowance, of == "run"))
        (experiment.outcomes if isinstance(each.trained.kind, YesNo) else experiment.measured).append(each)
    for experiment in experiments:
        experiment.choose_runs(seed, left_out)
    return experiments


def _spread_out(places: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows, without those that crowd together, as the runs of later rounds do. Replicates stay."""
    distinct, settings = np.unique(places, axis=0, return_inverse=True)
    order, gaps, distances = [], [], np.full(len(distinct), np.inf)
    while len(order) < min(count, len(distinct)):
        order.append(int(distances.argmax()))
        gaps.append(distances.max())
        distances = np.minimum(distances, np.linalg.norm(distinct - distinct[order[-1]], axis=1))
    kept = np.array(order)[np.array(gaps) >= CROWDED * gaps[len(gaps) // 4]] if len(gaps) > 4 * FEWEST_RUNS else order
    return np.flatnonzero(np.isin(settings, kept))[:count]


def results_in(trained: TrainedOutput, rows: np.ndarray) -> np.ndarray:
    """In the runs at these positions of the table."""
    return (trained.filled if trained.bands else trained.observed)[trained.rows.searchsorted(rows)]
