"""What a posterior says, in plain words."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd

from superlearner.explore.calibration.posterior import Posterior
from superlearner.explore.risk.spread import humps
from superlearner.wording import joined, number, percent, with_interval

UNINFORMED = 0.12  # Kolmogorov's distance between the prior and the posterior
CLEARLY_NARROWED = 0.75  # of the prior's width
TIED, STILL_WIDE = 0.92, 0.25  # a correlation; and a share of the prior's width
EDGE, PILED = 0.02, 0.3  # shares of the prior, and of the posterior
LIMITING, BEYOND = 1.5, 0.1
MOST_PAIRED, DECADES = 20, 20

Titles = Callable[[str], str]


def readings(posterior: Posterior, title: Titles = str) -> list[str]:
    """Sentences about the inputs. `Posterior.faults` holds those that warn against it as a whole."""
    if not posterior.reproduced:
        return []
    draws, prior = posterior.draws[posterior.unknown], posterior.prior[posterior.unknown]
    widths = _widths(posterior)
    loose = list(widths[widths > STILL_WIDE / 4].index[:MOST_PAIRED])
    wide = [pair for pair in combinations(loose, 2) if widths[list(pair)].max() > STILL_WIDE]
    ties = {pair: _tie(draws[list(pair)], prior[list(pair)], title) for pair in wide}
    pairs = {pair: text for pair, text in ties.items() if text}
    silent = [name for name in draws if _distance(draws[name], prior[name]) < UNINFORMED]
    silent = [name for name in silent if not any(name in pair for pair in pairs)]
    found = []
    told_below = [*silent, *(name for pair in pairs for name in pair), *(name for name in draws if _modes(draws[name]))]
    widths = widths.drop(told_below, errors="ignore").sort_values()
    if narrowed := list(widths.index[widths.between(0, CLEARLY_NARROWED, inclusive="neither")]):
        shares = [f"{title(name)} to {percent(widths[name])}" for name in narrowed]
        found.append(f"The data narrow {joined(shares, 4)} of {'their priors' if shares[1:] else 'its prior'}.")
    found += list(pairs.values())[:3]
    if silent:
        found.append(f"The data say next to nothing about {joined(map(title, silent), 6)}.")
    for name in (name for name in draws if name not in silent):
        found += filter(None, [_shape(draws[name], prior[name], title(name))])
    for fit in {each.output: each for each in posterior.fits if len(each.estimated)}.values():
        size = with_interval(*fit.estimated[[1, 0, 2]] * (100 if fit.is_relative else 1))
        found.append(f"The error in measuring {title(fit.output)} is {size}{' per cent' if fit.is_relative else ''}.")
    if posterior.beyond > BEYOND:
        found.append(f"{percent(posterior.beyond)} of the draws lie beyond the runs that worked, and rest on guesses.")
    return found


def limit_reading(posterior: Posterior) -> str:
    """Empty unless more runs would help."""
    if posterior.widening < LIMITING:
        return ""
    gain = "many times" if posterior.widening > 10 else f"up to {number(posterior.widening, 2)} times"
    return f"The emulator's error is what limits this posterior. More runs near it could make it {gain} narrower."


def _widths(posterior: Posterior) -> pd.Series:
    """As shares of the priors', and in logarithms where a prior is spread over decades."""
    summary = posterior.summary().astype(float)
    lower, median, upper = (summary[f"prior {each}"] for each in ("lower", "median", "upper"))
    is_log = (summary.min(axis=1) > 0) & (upper > DECADES * lower) & (median < upper / 4)
    summary.loc[is_log] = np.log(summary.loc[is_log])
    return ((summary["upper"] - summary["lower"]) / (summary["prior upper"] - summary["prior lower"])).dropna()


def _distance(draws: pd.Series, prior: pd.Series) -> float:
    shares = pd.concat([each.value_counts(normalize=True) for each in (draws, prior)], axis=1).fillna(0).sort_index()
    gaps = shares.iloc[:, 0] - shares.iloc[:, 1]
    return float(gaps.abs().sum() / 2 if draws.dtype.kind in "bO" else gaps.cumsum().abs().max())


def _tie(draws: pd.DataFrame, prior: pd.DataFrame, title: Titles) -> str:
    """What is known of two inputs together, where neither is known alone."""
    if min(draws.nunique()) < 3 or abs(prior.corr().iloc[0, 1]) > 0.5 or abs(draws.corr("spearman").iloc[0, 1]) < TIED:
        return ""
    (one, other), names = draws.to_numpy(dtype=float).T, [title(name) for name in draws]
    ways = {"sum": (one, -other, one + other), "difference": (one, other, one - other)}
    if min(one.min(), other.min()) > 0:
        logs = np.log(one), np.log(other)
        ways = {"ratio": (*logs, one / other), "product": (logs[0], -logs[1], one * other)} | ways
    left = {way: np.std(first - second) / min(first.std(), second.std()) for way, (first, second, _) in ways.items()}
    if left[way := min(left, key=left.__getitem__)] > 0.45:
        return f"{names[0]} and {names[1]} are known only together: a change in one is made up for by the other."
    value = with_interval(*np.quantile(ways[way][2], [0.5, 0.05, 0.95]))
    return f"Only the {way} of {names[0]} and {names[1]} is known: {value}."


def _modes(draws: pd.Series) -> list[np.ndarray]:
    """Empty unless the draws fall in two separate humps."""
    parts = humps(draws.to_numpy()) if draws.dtype.kind == "f" else []
    return parts if len(parts) == 2 else []


def _shape(draws: pd.Series, prior: pd.Series, name: str) -> str:
    if draws.dtype.kind in "bO" or draws.quantile([0.05, 0.95], interpolation="nearest").nunique() == 1:
        shares = draws.value_counts(normalize=True)
        return f"{name} is likeliest to be {shares.index[0]} ({percent(shares.iloc[0])})."
    if parts := _modes(draws):
        near = [f"{number(np.median(each), 3)} ({percent(len(each) / len(draws))})" for each in parts]
        return f"Two separate values of {name} fit: near {near[0]}, and near {near[1]}."
    for side, end in ((-1, "lower"), (1, "upper")):
        if draws.dtype.kind == "f" and np.mean(side * draws > np.quantile(side * prior, 1 - EDGE)) > PILED:
            return f"{name} presses against the {end} end of its prior, and may lie beyond it."
    return ""
