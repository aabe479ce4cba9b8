"""All the experiments of a calibration, as one likelihood of normal scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from superlearner.candidates import one_thread
from superlearner.emulator import Emulator, Space
from superlearner.explore.calibration.experiment import FITTED_RUNS, Errors, Experiment
from superlearner.explore.calibration.particles import Population, Start, sample
from superlearner.explore.progress import OnProgress, quietly
from superlearner.explore.risk.inputs import drawn_settings, from_rows

SCOUTS = 500  # the population that finds where to sharpen
FACTOR_DOUBT = 1.3  # about the log of a measurement's error that is estimated
ROOMY = 6  # times the variance of the best runs, which may lie well within the posterior
FURTHEST = 7  # standard deviations of a prior
SMALLER = 0.8  # a further scale needs at most this share of the runs


@dataclass(frozen=True, eq=False)
class Model:
    """A row of scores has one for each unknown input, one for each output whose measurement error is estimated, and
    one for the size of each experiment's other errors."""

    emulator: Emulator
    priors: Space
    experiments: list[Experiment]

    @property
    def unknown(self) -> list[int]:
        columns = [column for column, each in enumerate(self.priors) if not each.fixed]
        return [column for column in columns if any(column not in each.known for each in self.experiments)]

    def coded(self, scores: np.ndarray) -> np.ndarray:
        """An input that is known in every experiment has its value in the first."""
        unit = np.full((len(scores), len(self.priors)), 0.5)
        unit[:, self.unknown] = ndtr(scores[:, : len(self.unknown)])
        coded = drawn_settings(self.priors, unit)
        return np.where(np.isin(range(len(self.priors)), self.unknown), coded, self.experiments[0].with_known(coded))

    @cached_property
    def estimated(self) -> list[str]:
        measured = (own for each in self.experiments for own in each.measured)
        return list(dict.fromkeys(each.trained.name for each in measured if each.is_estimated))

    def errors(self, scores: np.ndarray) -> list[Errors]:
        _, of_sizes, of_experiments = np.hsplit(scores, np.cumsum([len(self.unknown), len(self.estimated)]))
        factors, found = dict(zip(self.estimated, np.exp(FACTOR_DOUBT * of_sizes.T), strict=True)), []
        for experiment, own in zip(self.experiments, of_experiments.T, strict=True):
            found.append(errors := Errors(own, np.ones((len(scores), len(experiment.measured)))))
            for position, each in enumerate(experiment.measured):
                errors.factors[:, position] = factors[each.trained.name] if each.is_estimated else 1
        return found

    def log_likelihood(self, scores: np.ndarray) -> np.ndarray:
        scores = scores.clip(-FURTHEST, FURTHEST)
        coded, pairs = self.coded(scores), zip(self.experiments, self.errors(scores), strict=True)
        return np.sum([each.log_likelihood(coded, errors) for each, errors in pairs], axis=0)

    def sharpened(self, rng: np.random.Generator, progress: OnProgress) -> list[Population]:
        """Fits the stand-ins, each nearer than the last to the settings that fit. Gives the scouts that found those."""
        runs = min(len(each.rows) for each in self.experiments)
        counts = [FITTED_RUNS[0], *(each for each in FITTED_RUNS[1:] if each <= SMALLER * runs)]
        scouts: list[Population] = []
        for done, count in enumerate(counts):
            scouts += [self.sample(SCOUTS, rng)] if done else []
            for experiment in self.experiments:
                experiment.sharpen(count, self.coded(scouts[-1].scores) if done else None, int(rng.integers(2**31)))
            progress((done + 1) / len(counts))
        return scouts

    def sample(self, count: int, rng: np.random.Generator, progress: OnProgress = quietly) -> Population:
        with one_thread():
            return sample(self.log_likelihood, self._start, count, rng, progress)

    @cached_property
    def _start(self) -> Start:
        """With its cloud around the runs that fit best."""
        width = len(self.unknown) + len(self.estimated) + len(self.experiments)
        centre, covariance = np.zeros(width), np.eye(width)
        best, grid = np.vstack([each.best_settings for each in self.experiments]), np.linspace(-4, 4, 801)
        smooth = [k for k, column in enumerate(self.unknown) if self._is_smooth(column)]
        if smooth and len(best) > 1:
            codes = self.coded(np.tile(grid[:, None], len(self.unknown)))
            scores = np.array([np.interp(best[:, self.unknown[k]], codes[:, self.unknown[k]], grid) for k in smooth])
            spread = ROOMY * np.atleast_2d(np.cov(scores))
            centre[smooth] = scores.mean(axis=1)
            covariance[np.ix_(smooth, smooth)] = spread + np.diag(0.2 * spread.diagonal() + 1e-4)
        return Start(centre, np.linalg.cholesky(covariance))

    def _is_smooth(self, column: int) -> bool:
        return self.priors.inputs[column].kind == "number" and column not in from_rows(self.priors)
