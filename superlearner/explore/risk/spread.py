"""What the spread of new runs looks like, and where it comes from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from superlearner.emulator import Emulator, NewRuns, Ranges, TrainedOutput
from superlearner.explore.risk.inputs import Uncertain, from_rows
from superlearner.explore.risk.outlook import Outlook, judged, outlook_for
from superlearner.explore.sampling import even_units

BINS, PEAK_DRAWS = 24, 16
WILD = 0.002  # of the draws, at each end
FAN_DRAWS, FAN_LEVELS, FAN_RUNS = 1024, (0.05, 0.25, 0.5, 0.75, 0.95), 8
LEAST_HUMP, VALLEY = 0.03, 0.3  # a share of the runs; and of the density of the thinner hump


@dataclass(frozen=True)
class Spread:
    """Shares of an output's variance, which sum to one."""

    inputs: pd.Series  # each alone, largest first
    together: float  # what needs several inputs at once
    chance: float  # the simulator's
    emulator: float
    tied: bool  # whether several inputs are drawn from the same rows


def spread(
    emulator: Emulator,
    output: str | None = None,
    uncertain: Uncertain | None = None,
    *,
    ranges: Ranges | None = None,
    seed: int = 0,
) -> Spread:
    """How much of the spread of new runs comes from each input, from chance and from the emulator. See `chance`."""
    name = output or [*emulator.numbers, *emulator.curve_outputs][0]
    return spread_in(outlook_for(emulator, {name: (0, None)}, uncertain, ranges, seed), name)


def spread_in(outlook: Outlook, name: str) -> Spread:
    trained, coded, values = judged(outlook.emulator, name), outlook.coded, outlook.values[name]
    means = _tamed(_mean_peaks(trained, coded) if trained.bands else trained.predict(coded))
    by_inputs = float(means.var()) if np.ptp(coded, axis=0).any() else 0.0
    alone = pd.Series([_explained(codes, means) for codes in coded.T], outlook.space.names)
    alone *= min(1, by_inputs / (alone.sum() or 1))  # inputs that go together each get credit for the same part
    by_chance = float(_tamed(values[:, 0] - means).var()) if trained.noisy or trained.chance_share else 0.0
    errors = outlook.worlds[name] - values if trained.bands else trained.error_sd(coded[:FAN_DRAWS], "mean")
    by_emulator = float(np.mean(_tamed(errors) ** 2))
    total = by_inputs + by_chance + by_emulator or 1.0
    shares = alone.sort_values(ascending=False) / total
    together, tied = max(0.0, by_inputs - alone.sum()), len(from_rows(outlook.space)) > 1
    return Spread(shares, together / total, by_chance / total, by_emulator / total, tied)


def fan_in(outlook: Outlook, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A curve's quantiles at FAN_LEVELS, and a few of the runs behind them."""
    trained = outlook.emulator.output(name)
    count = min(FAN_DRAWS, 2_000_000 // trained.held_out.shape[1])
    runs = NewRuns([trained], outlook.coded[:count]).at_random(2, outlook.seed)[name]
    runs = runs.reshape(-1, runs.shape[-1])
    return np.quantile(runs, FAN_LEVELS, axis=0), runs[: 2 * FAN_RUNS : 2]


def first_limit(values: np.ndarray) -> float:
    """The roundest number that about one run in eight reaches."""
    values = values[np.isfinite(values)]
    exact = float(np.quantile(values, 0.875))
    coarsest, share = 1 - int(np.floor(np.log10(values.std() or 1) + 0.5)), np.mean(values >= exact)
    rounded = (round(exact, digits) for digits in range(coarsest, coarsest + 6))
    return next((each for each in rounded if abs(np.mean(values >= each) - share) < 0.04), exact)


def humps(values: np.ndarray) -> list[np.ndarray]:
    """The sorted values, in two parts if hardly any lie in some stretch between them."""
    values, least = np.sort(values).astype(float), int(LEAST_HUMP * len(values))
    step = 1.0 * np.all(values % 1 == 0)
    if step and values[0] >= 0 and (large := np.quantile(values, 0.9)) > 30:  # counts that die out
        few, some = np.searchsorted(values, large ** np.array([0.4, 0.6]), side="right")
        if few > least and some - few < VALLEY * few:
            return [values[:few], values[few:]]
    gaps = values[least // 2 :] - values[: -(least // 2)]
    # Each end has a tail of its own, which is no valley.
    start = least + int(gaps[least:-least].argmax())
    cut = start + 1 + int(np.diff(values[start : start + least // 2 + 1]).argmax())
    densest = max(np.min(side, initial=np.inf) for side in (gaps[: cut - least // 2], gaps[cut:]))
    is_valley = max(densest, step) < VALLEY * gaps[least:-least].max() > 0.03 * np.ptp(values[least:-least])
    return [values[:cut], values[cut:]] if is_valley else [values]


def _mean_peaks(trained: TrainedOutput, coded: np.ndarray) -> np.ndarray:
    """Over runs, which is more than the peak of the mean curve."""
    runs = NewRuns([trained], coded)
    count = PEAK_DRAWS if trained.chance_share else 1
    scores = ndtri(even_units(count, len(runs.layers), 0)).T[:, None]
    return runs.numbers(scores)[trained.name].mean(axis=1)


def _tamed(values: np.ndarray) -> np.ndarray:
    """A few draws far beyond the runs, or a ratio's division by zero, would otherwise be all of a variance."""
    known = values[np.isfinite(values)]
    return np.nan_to_num(values, nan=np.median(known)).clip(*np.quantile(known, [WILD, 1 - WILD]))


def _explained(codes: np.ndarray, values: np.ndarray) -> float:
    """The variance of the values' mean, given one input."""
    bins = np.searchsorted(np.unique(np.quantile(codes, np.linspace(0, 1, BINS + 1))), codes)
    if len(distinct := np.unique(codes)) <= 10 * BINS:
        bins = np.searchsorted(distinct, codes)
    return float(pd.Series(values).groupby(bins).transform("mean").var(ddof=0)) if len(distinct) > 1 else 0.0
