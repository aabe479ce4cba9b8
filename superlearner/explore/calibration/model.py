"""All the experiments of a calibration as one likelihood of normal scores, and the populations that are drawn from it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from superlearner.candidates import one_thread
from superlearner.emulator import Emulator, Space
from superlearner.explore.calibration.experiment import FITTED_RUNS, Experiment
from superlearner.explore.calibration.particles import Population, sample
from superlearner.explore.progress import OnProgress
from superlearner.explore.risk.inputs import drawn_settings

SCOUTS = 500  # the population that finds where to sharpen
FACTOR_DOUBT = 1.3  # about the log of a measurement's error that is estimated
SMALLER = 0.8  # a further scale needs at most this share of the runs


@dataclass(frozen=True, eq=False)
class Model:
    """A row of scores has one for each unknown input. Each experiment then has one for the size of its stand-in's error,
    and one for each measurement's error that is estimated."""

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

    def errors(self, scores: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each experiment: the scores for its stand-in's error, and the factors on its measurements' errors."""
        found, columns = [], iter(scores[:, len(self.unknown) :].T)
        for experiment in self.experiments:
            own, factors = next(columns), np.ones((len(scores), len(experiment.measured)))
            for position in np.flatnonzero([each.is_estimated for each in experiment.measured]):
                factors[:, position] = np.exp(FACTOR_DOUBT * next(columns))
            found.append((own, factors))
        return found

    def log_likelihood(self, scores: np.ndarray) -> np.ndarray:
        scores = scores.clip(-7, 7)
        coded, errors = self.coded(scores), self.errors(scores)
        return np.sum([each.log_likelihood(coded, *own) for each, own in zip(self.experiments, errors, strict=True)], 0)

    def populations(
        self, count: int, size: int, seed: int, progress: OnProgress
    ) -> tuple[list[Population], list[Population]]:
        """So many independent ones; and the scouts before them, each of which led to a sharper stand-in."""
        rng, runs = np.random.default_rng(seed), min(len(each.rows) for each in self.experiments)
        width = len(self.unknown) + sum(1 + sum(own.is_estimated for own in each.measured) for each in self.experiments)
        closer = [each for each in FITTED_RUNS[1:] if each <= SMALLER * runs]
        sizes, found, fitting = [SCOUTS] * len(closer) + [size] * count, [], None
        with one_thread():
            for stage, population in enumerate(sizes):
                for experiment in self.experiments if stage <= len(closer) else []:
                    experiment.sharpen([FITTED_RUNS[0], *closer][stage], fitting, seed + stage)

                def report(share: float, stage: int = stage) -> None:
                    progress((stage + share) / len(sizes))

                found.append(sample(self.log_likelihood, population, width, rng, report))
                fitting = self.coded(found[-1].scores)
        return found[len(closer) :], found[: len(closer)]
