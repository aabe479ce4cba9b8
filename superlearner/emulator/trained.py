"""One trained output, on coded settings."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from superlearner.candidates import Choice
from superlearner.checks import require_level
from superlearner.emulator.chance.curves import Heights
from superlearner.emulator.chance.distribution import Distribution
from superlearner.emulator.chance.endings import died_out
from superlearner.emulator.chance.following import Follower
from superlearner.emulator.chance.samplers import number_sampler
from superlearner.emulator.curves.bands import Bands
from superlearner.emulator.curves.crossing import Crossing
from superlearner.emulator.curves.ways import filled
from superlearner.emulator.outputs.base import Kind
from superlearner.emulator.outputs.curve import Curve
from superlearner.emulator.outputs.labels import Labels, OneLabel
from superlearner.emulator.space import Space
from superlearner.emulator.survey import survey
from superlearner.emulator.uncertainty import ErrorModel, Uncertainty, fit_error_model
from superlearner.emulator.wild import WildRuns
from superlearner.ensemble.ensemble import Ensemble
from superlearner.ensemble.meta import Meta
from superlearner.predictors import blocks, plain_sweep


@dataclass(frozen=True, eq=False)
class Record:
    """What a training learned of one output. This is what a file stores."""

    ensembles: tuple[Ensemble, ...]  # one for each of its kind's targets
    rows: np.ndarray  # positions in the emulator's table; the next four arrays go with them
    setting_ids: np.ndarray
    groups: np.ndarray  # rows of one group were held out together
    observed: np.ndarray
    held_out: np.ndarray
    r2: float
    ceiling: float | None  # the R² that a perfect emulator would reach, given how replicates differ
    instability: float  # the variance of a prediction under a change of training rows, by the jackknife over folds
    error_model: ErrorModel | None  # None until one is needed
    wild: WildRuns | None = field(default=None, kw_only=True)
    bands: Bands | None = field(default=None, kw_only=True)  # a curve's, in place of an error model
    distribution: Distribution | None = field(default=None, kw_only=True)  # of a noisy number's runs
    heights: Heights | None = field(default=None, kw_only=True)  # of a curve that is a random pulse
    is_rough: bool = field(default=False, kw_only=True)  # whether it is, or sums up, a curve that shows chance


@dataclass(frozen=True, eq=False)
class TrainedOutput(Record):
    kind: Kind
    space: Space
    settings: np.ndarray  # distinct and coded, in random order; shared by all outputs
    choices: tuple[Choice, ...]  # these two only say how it was made
    meta: Meta
    state: TrainedOutput | None = field(default=None, kw_only=True)  # which of two states a random run ends in
    crossing: Crossing | None = field(default=None, kw_only=True)  # which then predicts, in place of its ensembles

    @property
    def name(self) -> str:
        return self.kind.name

    @property
    def is_read_off(self) -> bool:
        """Whether something else predicts it, in place of its ensembles."""
        return bool(self.crossing or (self.distribution and self.distribution.gives_mean))

    def predict(self, coded: np.ndarray) -> np.ndarray:
        """A number for each setting; or, for a curve or several labels, a row."""
        if not len(coded):
            return self.held_out[:0]
        if self.crossing:
            return self.crossing.of(self.crossing.curve.predict(coded))
        if self.state and self.distribution and self.distribution.gives_mean:
            return np.clip(self.distribution.means(self.space, coded, self.state.predict(coded)), *self.kind.limits)
        features = self.space.features(coded)
        return self.kind.decode([each.predict(features) for each in self.ensembles])

    def coded_rows(self, positions: np.ndarray) -> np.ndarray:
        """The settings of its runs at these positions among its `rows`."""
        return self.settings[self.setting_ids[positions]]

    def has_value(self, coded: np.ndarray) -> np.ndarray:
        """A mask of the settings at which it can be predicted."""
        return np.ones(len(coded), dtype=bool)

    def centres(self, coded: np.ndarray) -> np.ndarray:
        """Predictions on the scale on which errors are measured."""
        return self.kind.centres(self.predict(coded))

    def sweep(self, coded: np.ndarray, column: int, grid: np.ndarray) -> np.ndarray:
        """Predictions (rows x grid) with one input set to each value of the grid in turn."""
        widths = self.space.widths()
        if widths[column] > 1 or self.is_read_off:
            return plain_sweep(self.predict, coded, column, grid)
        features, grid = self.space.features(coded), np.asarray(grid, dtype=float)
        return self.kind.decode([each.sweep(features, sum(widths[:column]), grid) for each in self.ensembles])

    @cached_property
    def by_label(self) -> dict[str, TrainedOutput]:
        """For an output of several labels, the chance of each as an output of its own, by that one's name."""
        found = {}
        for position, label in enumerate(self.kind.labels if isinstance(self.kind, Labels) else ()):
            kind = OneLabel(f"{self.name}: {label}", position=position)
            observed, held_out = (self.observed == position) * 1.0, self.held_out[:, position]
            found[kind.name] = replace(self, kind=kind, observed=observed, held_out=held_out)
        return found

    @property
    def members(self) -> dict[str, TrainedOutput]:
        """By label, each candidate that all the ensembles use, predicting alone."""
        return {
            choice.label: replace(self, ensembles=tuple(each.alone(choice.name) for each in self.ensembles))
            for choice in self.choices
            if not self.is_read_off and all(choice.name in each.members for each in self.ensembles)
        }

    @property
    def noisy(self) -> bool:
        """Whether one run differs enough from the mean for the two to be worth telling apart."""
        return self.kind.covers("run") == "mean" or self.errors.seen.noisy

    @property
    def chance_share(self) -> float:
        """The share of the held-out errors that is the simulator's chance. None is, unless the runs show it."""
        replicates_differ = self.ceiling is not None and self.ceiling < 1 - 1e-12
        is_random = replicates_differ or (self.ceiling is None and (self.is_rough or self.errors.seen.noisy))
        return 1 - self.errors.seen.own_share if is_random else 0.0

    @cached_property
    def is_whole(self) -> bool:
        """Whether runs only ever give whole numbers."""
        values = self.observed[np.isfinite(self.observed)]
        return bool(np.all(values % 1 == 0))

    @cached_property
    def filled(self) -> np.ndarray:
        """A curve's runs, without gaps."""
        assert isinstance(self.kind, Curve)
        return filled(self.observed, self.kind.along)

    @property
    def reachable_r2(self) -> float:
        """The ceiling, if settings were run often enough for it to be relied on."""
        well_replicated = len(self.setting_ids) >= 2 * np.count_nonzero(np.bincount(self.setting_ids))
        return self.ceiling if self.ceiling and well_replicated else 1.0

    @cached_property
    def importance(self) -> np.ndarray:
        """Each input's share of the change in the prediction when it is swapped for another run's. For ordering."""
        sample = self.settings[: min(256 // (4 if self.kind.several else 1), max(16, 8000 // len(self.space)))]
        base, change = self.centres(sample).ravel(), np.empty(len(self.space))
        for part in blocks(len(self.space), max(sample.size, base.size), cells=1 << 20):
            columns = np.arange(len(self.space))[part]
            swapped = np.tile(sample, (len(columns), 1, 1))
            swapped[np.arange(len(columns)), :, columns] = np.roll(sample[:, columns], 1, axis=0).T
            moved = self.centres(swapped.reshape(-1, len(self.space))).reshape(len(columns), -1)
            change[columns] = np.mean((moved - base) ** 2, axis=1)
        return change / change.sum() if change.any() else np.full(len(change), 1 / len(change))

    @cached_property
    def errors(self) -> Uncertainty:
        if found := self.bands or self.error_model:
            return found
        if self.by_label:  # each has its own, and the commonest speaks for how they run on between settings
            return max(self.by_label.values(), key=lambda each: each.observed.sum()).errors
        y = self.kind.scaled(self.observed)
        return fit_error_model(self, survey(self.space, self.settings, self.setting_ids, y, seed=0))

    def interval(
        self, coded: np.ndarray, level: float = 0.9, of: str | None = None, predicted: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        require_level(level)
        predicted = self.predict(coded) if predicted is None else predicted
        of = self.kind.covers(of)
        return self.bounds(coded, predicted, level, of) if len(coded) else (predicted, predicted)

    def bounds(self, coded: np.ndarray, predicted: np.ndarray, level: float, of: str) -> tuple[np.ndarray, np.ndarray]:
        if self.distribution and of == "run":
            scores = ndtri([[(1 - level) / 2, (1 + level) / 2]])
            lower, upper = number_sampler(self, coded, predicted).quantile(scores).T
            return np.minimum(lower, predicted), np.maximum(upper, predicted)
        reach = self.errors.reach(self.space, coded, self.kind.centres(predicted), level, of)
        lower, upper = self.kind.interval(predicted, reach, of)
        if crossing := self.crossing:  # where the curve only just reaches the level, its band allows times far apart
            times = np.stack([*map(crossing.of, crossing.curve.interval(coded, level, "mean"))])
            lower, upper = np.minimum(lower, times.min(axis=0)), np.maximum(upper, times.max(axis=0))
        if self.bands and self.state and of == "run":  # the band takes in runs that die out, where they are not rare
            may_die = 1 - self.state.predict(coded) > (1 - level) / 2
            lower = np.where(may_die[:, None], np.minimum(lower, np.median(self.filled[died_out(self)], axis=0)), lower)
        return lower, upper

    def mean_reach(self, coded: np.ndarray, level: float) -> np.ndarray:
        """Half the width of the mean's interval, on the scale of the errors."""
        return self.errors.reach(self.space, coded, self.centres(coded), level, "mean")

    @property
    def sources(self) -> list[TrainedOutput]:
        """The learned outputs that it rests on."""
        return [self]

    @property
    def followers(self) -> list[Follower]:
        """Those of its sources that are drawn given another."""
        return []

    def values(self, coded: np.ndarray, drawn: dict[str, np.ndarray]) -> np.ndarray:
        """Its own in some new runs, given those of its sources as settings x draws."""
        return drawn[self.name]

    def error_sd(self, coded: np.ndarray, of: str | None = None, predicted: np.ndarray | None = None) -> np.ndarray:
        """In the output's own units."""
        predicted = self.predict(coded) if predicted is None else predicted
        return self.kind.in_own_units(predicted, self.scaled_sd(coded, of, predicted))

    def scaled_sd(self, coded: np.ndarray, of: str | None, predicted: np.ndarray) -> np.ndarray:
        """On the scale on which errors are measured."""
        return self.errors.sd(self.space, coded, self.kind.centres(predicted), self.kind.covers(of))
