"""The observations that share their known inputs, with a likelihood for each scale at which the runs were fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from superlearner.emulator import Emulator, TrainedOutput, YesNo, chance_of_yes, emphasis_of, place
from superlearner.errors import InputError
from superlearner.explore.calibration.likelihood import Likelihood, Misfit, units_of
from superlearner.explore.calibration.observed import Measured
from superlearner.predictors import nearest
from superlearner.wording import listed

MOST_RUNS, FEWEST_RUNS, BEST_RUNS = 20_000, 4, 12
FITTED_RUNS = (500, 300, 140)  # at each scale: first from all over, and then those nearest to the settings that fit
POOL, CROWDED = 4, 0.3  # times as many runs as are wanted; and a share of the usual gap
NEGLIGIBLE, STILL_INFORMED = 0.1, 0.003  # variances: beside that of the measurement, and that of a scale's runs
AS_GOOD, SURE = 6, 0.95  # in deviance; and the share of such runs that must have ended in one state
MOST_EXPERIMENTS = 60
SHARED = 0.3  # the correlation between experiments of the stand-in's error, and of the simulator's own
ERROR_SCORES, ERROR_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


@dataclass(frozen=True, eq=False)
class Predicted:
    """At each of some settings, by the scale that is surest there."""

    scales: np.ndarray
    means: np.ndarray
    own: np.ndarray  # the variances of the stand-in's error and of chance, in units of that scale's misses
    chance: np.ndarray


@dataclass(frozen=True, eq=False)
class Errors:
    """The sizes of an experiment's errors, in each of some draws."""

    scores: np.ndarray  # normal, for that of the stand-in and of chance
    factors: np.ndarray  # on that of each measurement
    own: float = 1.0  # the share of the stand-in's own error that counts


@dataclass(eq=False)
class Experiment:
    emulator: Emulator
    measured: list[Measured]  # numbers and curves
    outcomes: list[Measured]  # of yes or no, whose chance the emulator gives itself
    known: dict[int, float]
    allowance: float
    with_chance: bool  # whether the observations are of one run, and not of the mean of many
    sharing: float = 1.0  # multiplies the variances of the errors that other experiments have too
    rows: np.ndarray = field(init=False)  # positions in the table of the runs that it learns from, in random order
    state: tuple[TrainedOutput, float] | None = None  # the one that the observed run ended in
    likelihoods: list[Likelihood] = field(default_factory=list)
    fitted: list[np.ndarray] = field(default_factory=list)  # the rows behind each

    def choose_runs(self, seed: int, left_out: np.ndarray) -> None:
        outputs = self.measured or self.outcomes
        base = outputs[0].trained
        order = np.random.default_rng(seed).permutation(np.lexsort([base.kind.gist(base.observed), base.setting_ids]))
        rows = base.rows[order]
        self.rows = rows[np.all([np.isin(rows, each.rows) for each in outputs], axis=0) & ~np.isin(rows, left_out)]
        self.rows = self.rows[:MOST_RUNS]
        if len(self.rows) < FEWEST_RUNS:
            raise InputError(f"Too few runs reach the observations of {listed(each.trained.name for each in outputs)}.")
        sources = (source for each in self.measured for source in each.trained.sources)
        if self.with_chance and (state := next((each.state for each in sources if each.state), None)):
            states = pd.Series(state.observed, state.rows)[self.rows].to_numpy()
            misfits, deviances = self._misfits_of_runs()
            best = np.argsort(misfits, kind="stable")[:FEWEST_RUNS]
            possible = states[np.union1d(best, np.flatnonzero(deviances < deviances.min() + AS_GOOD))]
            if np.mean(possible == (likeliest := states[best[0]])) >= SURE:  # early data may not yet tell
                self.state, self.rows = (state, likeliest), self.rows[states == likeliest]

    def true_values(self, rows: np.ndarray) -> list[np.ndarray]:
        return [each.read_off(results_in(each.trained, rows)) for each in self.measured]

    def settings(self, rows: np.ndarray) -> np.ndarray:
        trained = (self.measured or self.outcomes)[0].trained
        return self.emulator.without_gaps(trained.coded_rows(trained.rows.searchsorted(rows)))

    @cached_property
    def best_settings(self) -> np.ndarray:
        """Those of the runs that came nearest to what was observed."""
        best = np.argsort(self._misfits_of_runs()[0], kind="stable")[: BEST_RUNS if self.measured else 0]
        return self.settings(self.rows[best])

    def _misfits_of_runs(self) -> np.ndarray:
        """Two rows: how far each run lies from the observations beside the runs' spread, and its deviance."""
        found = np.zeros((2, len(self.rows)))
        for each, runs in zip(self.measured, self.true_values(self.rows), strict=True):
            scaled = each.scaled(runs)
            found[0] += np.mean((scaled - each.scaled(each.values)) ** 2, axis=1) / units_of([scaled])[0] ** 2
            found[1] += each.deviance(runs).sum(axis=1)
        return found

    def sharpen(self, count: int, fitting: np.ndarray | None, seed: int) -> None:
        """Add a scale, of so many runs: from all over, or those near some coded settings and near the best runs."""
        if not self.measured:
            return
        space = self.emulator.space
        places = place(space, self.settings(self.rows))
        if fitting is None:
            chosen = _spread_out(places[: POOL * count], count)
        else:
            emphasis = emphasis_of(np.sum([each.trained.importance for each in self.measured], axis=0), 0.5)
            stretch, ranks = np.repeat(emphasis, space.widths()) / (places.std(axis=0) + 1e-9) ** 0.5, []
            for wanted in (place(space, self.with_known(each)) for each in (fitting, self.best_settings)):
                distances = nearest(places * stretch, wanted * stretch, max(3, len(wanted) // 50))[0].mean(axis=1)
                ranks.append(np.argsort(np.argsort(distances, kind="stable")))
            chosen = np.argsort(np.minimum(*ranks), kind="stable")[:count]
        self.fitted.append(rows := self.rows[chosen])
        allowance = self.allowance * self.sharing**0.5
        self.likelihoods.append(Likelihood(self.measured, places[chosen], self.true_values(rows), allowance, seed))
        for wider in self.likelihoods[:-1]:
            wider.compare_in(self.likelihoods[-1].directions)

    def with_known(self, coded: np.ndarray) -> np.ndarray:
        coded = coded.copy()
        coded[:, list(self.known)] = list(self.known.values())
        return coded

    def predict(self, coded: np.ndarray) -> Predicted:
        places = place(self.emulator.space, self.with_known(coded))
        means, own = map(np.array, zip(*(each.stand_in.predict(places) for each in self.likelihoods), strict=True))
        if not self.with_chance:
            means = means + np.array([each.lift for each in self.likelihoods])[:, None]
        chance = np.array([each.stand_in.chance for each in self.likelihoods])
        spreads, own = own, own * [[each.stand_in.optimism**2] for each in self.likelihoods]
        own = own + self._between_levels(coded) / [[each.usual_miss + 1e-300] for each in self.likelihoods]
        errors = (own + chance[:, None] * self.with_chance) * [[each.usual_miss] for each in self.likelihoods]
        # Far from its own runs, a close scale would predict their mean, which is just what fits. Nor can its error
        # show that, since it never grows past the spread of those runs.
        for scale, each in enumerate(self.likelihoods[1:], 1):
            is_sure = errors[scale] < min(NEGLIGIBLE, STILL_INFORMED * each.spread)
            is_among = spreads[scale] + chance[scale] <= each.stand_in.reach
            errors[scale, ~(each.stand_in.surrounds(places) & (is_among | is_sure))] = np.inf
        scales, rows = errors.argmin(axis=0), np.arange(len(coded))
        return Predicted(scales, means[scales, rows], own[scales, rows], chance[scales] * self.with_chance)

    def _between_levels(self, coded: np.ndarray) -> np.ndarray:
        """The variance that no run of a grid can show, beside that of the measurements. The emulator estimated it."""
        total, settings = np.zeros(len(coded)), self.with_known(coded)
        for each in (each for each in self.measured if each.trained.ensembles):  # a formula has no such estimate
            sizes = each.values if each.trained.kind.log else 1
            added = each.trained.errors.between_levels(self.emulator.space, settings)
            total += added * np.sum(sizes**2 / each.variance(each.values))
        return total / sum(len(each.values) for each in self.measured)

    def misfits(self, coded: np.ndarray, errors: Errors) -> Iterator[tuple[np.ndarray, Likelihood, Misfit]]:
        """For each scale that some of the settings go by, a mask of those."""
        if not self.measured:
            return
        predicted = self.predict(coded)
        for scale in np.unique(predicted.scales):
            rows, each = predicted.scales == scale, self.likelihoods[scale]
            variances = (errors.own * self.sharing * predicted.own + predicted.chance)[rows]
            variances *= each.sizes(errors.scores[rows]) ** 2
            yield rows, each, each.misfit(predicted.means[rows], variances, errors.factors[rows])

    def log_likelihood(self, coded: np.ndarray, errors: Errors) -> np.ndarray:
        total = np.zeros(len(coded))
        for rows, likelihood, misfit in self.misfits(coded, errors):
            total[rows] = self.likelihoods[-1].power * likelihood.log_density(misfit)
        if self.state:
            total += np.log(np.abs(self.state[0].predict(self.with_known(coded)) + self.state[1] - 1).clip(0.01))
        for each in self.outcomes:
            deviances = each.deviance(self.chances(each, coded, ERROR_SCORES)[..., None]).sum(axis=2)
            total += np.logaddexp.reduce(np.log(ERROR_WEIGHTS) - deviances / 2, axis=1)
        return total

    def chances(self, outcome: Measured, coded: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """Of a yes: a row for each setting, and a column for each normal score of the emulator's error."""
        trained, settings = outcome.trained, self.with_known(coded)
        chances = trained.predict(settings)
        chances = chances[:, None] + trained.error_sd(settings, "mean", chances)[:, None] * errors
        is_one_outcome = len(outcome.values) == 1 and outcome.size[0] == 1
        if is_one_outcome and self.state and trained.state and trained.state.name == self.state[0].name:
            chances = chance_of_yes(trained, chances, self.state[0].predict(settings)[:, None], np.array(self.state[1]))
        return chances.clip(0.001, 0.999)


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
        if not isinstance(each.trained.kind, YesNo):
            experiment.measured.append(each)
        elif of == "run" and each.law == "sd" and np.isin(each.values, (0, 1)).all():  # an outcome, and not a share
            experiment.outcomes.append(replace(each, law="trials", size=np.ones(len(each.values)), is_estimated=False))
        else:
            experiment.outcomes.append(each)
    if len(experiments) > MOST_EXPERIMENTS:
        raise InputError(f"There are {len(experiments):,} experiments, and the limit is {MOST_EXPERIMENTS}. Use fewer.")
    for experiment in experiments:
        experiment.sharing = 1 + SHARED * (len(experiments) - 1)
        experiment.choose_runs(seed, left_out)
    return experiments


def _spread_out(places: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows, without those that crowd together, as the runs of later rounds do. Replicates stay."""
    distinct, settings = np.unique(places, axis=0, return_inverse=True)
    order: list[int] = []
    gaps, distances = [], np.full(len(distinct), np.inf)
    while len(order) < min(count, len(distinct)):
        order.append(int(distances.argmax()))
        gaps.append(distances.max())
        distances = np.minimum(distances, np.linalg.norm(distinct - distinct[order[-1]], axis=1))
    kept = np.array(order)[np.array(gaps) >= CROWDED * gaps[len(gaps) // 4]] if len(gaps) > 4 * FEWEST_RUNS else order
    return np.flatnonzero(np.isin(settings, kept))[:count]


def results_in(trained: TrainedOutput, rows: np.ndarray) -> np.ndarray:
    """In the runs at these positions of the table."""
    return (trained.filled if trained.bands else trained.observed)[trained.rows.searchsorted(rows)]
