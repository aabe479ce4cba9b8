"""The whole distribution of a noisy simulator's runs, as a super learner of its own.

Each candidate is cross-validated on whole groups of runs. Their quantiles are averaged under the weights that minimise
the quantile loss, which is a proper score. All values are on the scale on which the output's errors are measured.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr, ndtri

from superlearner.candidates import one_thread
from superlearner.candidates.fitters.mixtures import fit_mixture
from superlearner.emulator.neighbourhood import place
from superlearner.emulator.space import Space
from superlearner.ensemble.folds import assign_folds
from superlearner.predictors import blocks, by_row, require, require_indices, require_shape
from superlearner.predictors.mixture import SCORES, Mixture

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput

FEWEST_ROWS, FEWEST_GROUPS, MOST_ROWS, MOST_FEATURES = 60, 12, 5000, 16
FOLDS = 4
SHOULDER, TAIL = 1.0, 1.6  # a normal score; and how much faster than a normal's a tail may go on from there
SLIGHT_WEIGHT = 0.08
SCORED = np.searchsorted(SCORES, ndtri(np.arange(0.03, 1, 0.06)))


@dataclass(frozen=True)
class Shape:
    """A candidate for the distribution."""

    label: str
    scale: str  # "plain", "root" or "log"
    humps: int
    penalty: float
    around: bool  # whether it is of the difference from the emulator's prediction
    guided: bool = True  # whether that prediction is one of its inputs


SHAPES = (
    Shape("One hump", "plain", 1, 5.0, around=True),
    Shape("Two humps", "plain", 2, 5.0, around=False),
    Shape("Two humps, from the inputs alone", "plain", 2, 2.0, around=False, guided=False),
    Shape("Two humps around the mean", "plain", 2, 12.0, around=True),
    Shape("Two humps of roots", "root", 2, 12.0, around=True),
    Shape("Three humps of roots", "root", 3, 5.0, around=True),
    Shape("Log-normal", "log", 1, 2.0, around=False, guided=False),
)


@dataclass(frozen=True, eq=False)
class Member:
    shape: Shape
    offset: float  # is added before a logarithm is taken
    centre: np.ndarray  # of its inputs, and last of what it learns
    spread: np.ndarray
    mixtures: tuple[Mixture, ...] = ()  # one from each fold. The median of their quantiles is used
    weight: float = 1.0

    def scaled(self, values: np.ndarray) -> np.ndarray:
        if self.shape.scale == "log":
            return np.log((values + self.offset).clip(1e-300))
        return np.sqrt(values.clip(0)) if self.shape.scale == "root" else values

    def inputs(self, features: np.ndarray, centres: np.ndarray) -> np.ndarray:
        return np.column_stack([features, self.scaled(centres)]) if self.shape.guided else features

    def quantiles(self, features: np.ndarray, centres: np.ndarray) -> np.ndarray:
        X = ((self.inputs(features, centres) - self.centre[:-1]) / self.spread[:-1]).clip(-6, 6)
        found = np.sort([each.quantiles(X) for each in self.mixtures], axis=0)
        middle = (found[len(found) // 2] + found[(len(found) - 1) // 2]) / 2
        values = self.centre[-1] + self.spread[-1] * middle + self.shape.around * self.scaled(centres)[:, None]
        if self.shape.scale == "log":
            return np.exp(values.clip(max=300)) - self.offset
        return values.clip(0) ** 2 if self.shape.scale == "root" else values


@dataclass(frozen=True, eq=False)
class Distribution:
    columns: np.ndarray  # of the features that it sees
    span: tuple[float, ...]  # of the runs
    reach: float  # how far from a prediction, or from the runs, a quantile may lie
    members: tuple[Member, ...]
    stretch: float  # of the tails, so that held-out runs fall in them as often as they should
    rows: np.ndarray  # positions among the output's rows
    shares: np.ndarray  # for each of those: the share of its held-out distribution that lies below it
    losses: dict[str, float]  # by candidate, and for the "Blend": the mean quantile loss

    def quantiles(self, space: Space, coded: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """A row for each setting, and a column for each of SCORES. Some may pass the output's limits."""
        features, found = place(space, coded)[:, self.columns], np.empty((len(coded), len(SCORES)))
        for rows in blocks(len(coded), len(SCORES), cells=1 << 16):
            found[rows] = sum(
                each.weight * self.of_member(each, features[rows], centres[rows]) for each in self.members
            )
        return self._reined_in(stretched(found, self.stretch))

    def _reined_in(self, quantiles: np.ndarray) -> np.ndarray:
        """A tail so thick that some run would have shown it may pass all the runs only as its shoulder suggests."""
        middle, shown = len(SCORES) // 2, np.abs(SCORES) <= ndtri(1 - 1 / len(self.rows))
        centre, shoulders = quantiles[:, [middle]], quantiles[:, SCORES.searchsorted([-SHOULDER, SHOULDER])]
        reach = np.abs(shoulders - centre)[:, (SCORES > 0) * 1] * TAIL * np.abs(SCORES) / SHOULDER
        excess = quantiles - quantiles.clip(
            np.minimum(self.span[0], centre - reach), np.maximum(self.span[1], centre + reach)
        )
        # Further out, where no run could tell, it goes on as it was fitted.
        ends = np.flatnonzero(shown)[[0, -1]]
        return np.sort(quantiles - np.where(shown, excess, excess[:, ends[(SCORES > 0) * 1]]))

    def of_member(self, member: Member, features: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """A faint, wide hump on a log scale would otherwise put a tail anywhere."""
        low, high = np.minimum(centres, self.span[0]) - self.reach, np.maximum(centres, self.span[1]) + self.reach
        return member.quantiles(features, centres).clip(low[:, None], high[:, None])

    def check(self, space: Space, rows: int) -> None:
        require_shape(self.columns, None)
        require_indices(self.columns, 0, sum(space.widths()))
        require_shape(self.shares, len(self.rows))
        require_indices(self.rows, 0, rows)
        require(len(self.span) == 2 and all(each.mixtures for each in self.members), "a distribution is empty")
        for each in self.members:
            for array in (each.centre, each.spread):
                require_shape(array, len(self.columns) + each.shape.guided + 1)
            for mixture in each.mixtures:
                mixture.check(len(each.centre) - 1)


def stretched(quantiles: np.ndarray, stretch: float) -> np.ndarray:
    """With the 90% interval's ends moved to where `stretch` times their normal scores were. The middle stays."""
    tail = np.sign(SCORES) * (np.abs(SCORES) - 1).clip(0, 0.645) * 1.645 / 0.645
    wanted = SCORES + (stretch - 1) * tail
    return by_row(wanted, np.broadcast_to(SCORES, quantiles.shape), quantiles)


def fit_distribution(trained: "TrainedOutput", seed: int) -> Distribution | None:
    """None where there are too few runs to tell more than a width."""
    rng, kind = np.random.default_rng(seed), trained.kind
    rows = np.lexsort([trained.observed, trained.setting_ids])  # so that the order of the table has no effect
    rows = rows[np.sort(rng.permutation(len(rows))[:MOST_ROWS])]
    if len(rows) < FEWEST_ROWS or len(np.unique(trained.groups[rows])) < FEWEST_GROUPS:
        return None
    y, censored = _censored(trained.observed[rows], kind.limits, trained.is_whole and not kind.log, rng)
    y, centres = kind.scaled(y), kind.centres(trained.held_out[rows])
    importance = np.repeat(trained.importance, trained.space.widths())
    columns = np.sort(np.argsort(-importance, kind="stable")[:MOST_FEATURES])
    features = place(trained.space, trained.settings[trained.setting_ids[rows]])[:, columns]
    fold = assign_folds(y, FOLDS, trained.groups[rows], stratify=False, seed=seed)
    found = Distribution(columns, (float(y.min()), float(y.max())), 2 * float(np.ptp(y)), (), 1.0, rows, y, {})

    # Roots and logarithms suit only an output that comes near to zero, beside its size.
    is_positive = not kind.log and 0 <= y.min() < 0.3 * y.mean()
    shapes = [each for each in SHAPES if is_positive or each.scale == "plain"]
    members, held_out = [], np.empty((len(shapes), len(y), len(SCORES)))
    with one_thread():
        for shape, quantiles in zip(shapes, held_out, strict=True):
            members.append(_fitted(shape, features, centres, y, censored, fold))
            for k, mixture in enumerate(members[-1].mixtures):
                alone = replace(members[-1], mixtures=(mixture,))
                quantiles[fold == k] = found.of_member(alone, features[fold == k], centres[fold == k])
    scored = held_out[:, :, SCORED]
    for side, limit in ((-1, y[censored < 0]), (1, y[censored > 0])):
        scored = side * np.minimum(side * scored, side * limit[0]) if len(limit) else scored
    weights = _weights(scored, y)
    blend = np.tensordot(weights, held_out, 1)
    losses = {shape.label: quantile_loss(each, y) for shape, each in zip(shapes, scored, strict=True)}
    losses["Blend"] = quantile_loss(np.tensordot(weights, scored, 1), y)

    # One fold's fit errs more than the median of them all, so the tails are moved only half as far as it calls for.
    called_for = np.quantile(np.abs(ndtri(_shares(blend, y, censored, rng))), 0.9) / ndtri(0.95)
    stretch = float(np.clip((1 + called_for) / 2, 0.95, 1.3))
    kept = tuple(replace(each, weight=float(weight)) for each, weight in zip(members, weights, strict=True) if weight)
    shares = _shares(stretched(blend, stretch), y, censored, rng)
    return replace(found, members=kept, stretch=stretch, shares=shares, losses=losses)


def quantile_loss(quantiles: np.ndarray, y: np.ndarray) -> float:
    """Averaged over the levels, this is half the continuous ranked probability score."""
    misses = quantiles - y[:, None]
    return float(np.mean(misses * ((misses > 0) - ndtr(SCORES[SCORED]))))


def _censored(y: np.ndarray, limits: tuple, is_whole: bool, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A run on a limit stands for all that lies beyond it, and a whole number for the step around it."""
    censored = (y == limits[1]).astype(int) - (y == limits[0])
    return y + is_whole * np.where(censored, -0.5 * censored, rng.uniform(-0.5, 0.5, len(y))), censored


def _fitted(
    shape: Shape, features: np.ndarray, centres: np.ndarray, y: np.ndarray, censored: np.ndarray, fold: np.ndarray
) -> Member:
    member = Member(shape, 0.0 if y.min() > 0 else 0.1 * float(y.mean()), np.empty(0), np.empty(0))
    table = np.column_stack(
        [member.inputs(features, centres), member.scaled(y) - shape.around * member.scaled(centres)]
    )
    centre, spread = table.mean(axis=0), np.where(np.ptp(table, axis=0) > 0, table.std(axis=0), 1)
    table = (table - centre) / spread
    mixtures = tuple(
        fit_mixture(table[fold != k, :-1], table[fold != k, -1], censored[fold != k], shape.humps, shape.penalty, k)
        for k in range(FOLDS)
    )
    return replace(member, centre=centre, spread=spread, mixtures=mixtures)


def _weights(scored: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By exponentiated gradient descent, which stays on the simplex and needs no smooth loss."""
    weights = np.full(len(scored), 1 / len(scored))
    for step in range(60):
        slopes = np.tensordot(scored, (np.tensordot(weights, scored, 1) > y[:, None]) - ndtr(SCORES[SCORED]), 2)
        slopes -= slopes @ weights
        weights *= np.exp(-1.5 * slopes / (np.abs(slopes).max() or 1) / (1 + step) ** 0.6)
        weights /= weights.sum()
    weights[weights < SLIGHT_WEIGHT] = 0
    return weights / weights.sum()


def _shares(quantiles: np.ndarray, y: np.ndarray, censored: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The share of each run's distribution that lies below it. A run on a limit lies anywhere in the mass there."""
    below, anywhere = ndtr(scores_of(quantiles, y[:, None]))[:, 0], rng.random(len(y))
    return np.select([censored < 0, censored > 0], [below * anywhere, 1 - (1 - below) * anywhere], below).clip(
        1e-7, 1 - 1e-7
    )


def scores_of(quantiles: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The normal score up to which each row's distribution is at most its value."""
    count = (quantiles <= values).sum(axis=1, keepdims=True).clip(1, len(SCORES) - 1)
    low, high = (np.take_along_axis(quantiles, count + step, 1) for step in (-1, 0))
    with np.errstate(all="ignore"):
        share = np.where(high > low, (values - low) / (high - low), values >= high).clip(0, 1)
    return SCORES[count - 1] + share * np.diff(SCORES)[count - 1]
