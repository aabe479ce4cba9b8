"""Random simulators, for the tests and for benchmarks/chances.py. Each takes settings in the unit cube."""

import numpy as np
import pandas as pd
from scipy.stats import qmc


def skewed(x, rng):
    return np.exp(1 + 1.5 * x[0] * x[1] + np.sin(3 * x[2]) + (0.15 + 0.6 * x[1]) * rng.normal(size=len(x[0])))


def counts(x, rng):
    mean = 0.5 + 25 * x[0] ** 2 * (1 + np.sin(4 * x[1])) / 2 + 3 * x[2]
    return rng.negative_binomial(4, 4 / (4 + mean))


def held_at_zero(x, rng):
    return (4 * x[0] + 2 * np.cos(4 * x[1]) - 1.5 + (0.4 + 1.2 * x[2]) * rng.normal(size=len(x[0]))).clip(0)


def two_states(x, rng):
    is_high = rng.random(len(x[0])) < 1 / (1 + np.exp(-6 * (x[0] - 0.3 - 0.4 * x[1])))
    return np.where(is_high, 4 + 3 * x[2] ** 2, -2 * x[1]) + rng.normal(0, 0.4, len(x[0]))


def quiet(x, rng):
    return np.sin(5 * x[0]) * (1 + x[1]) + 2 * x[2] + (0.05 + 0.3 * x[0]) * rng.normal(size=len(x[0]))


def takes_off(x, rng):
    """The size of an outbreak among 1,000 people, by generations."""
    r0, healthy = 1.1 + 2 * x[0] * (1 - 0.4 * x[1]), np.full(len(x[0]), 1000)
    ill = 1 + (3 * x[2]).astype(int)
    while ill.any():
        ill = rng.binomial(healthy, -np.expm1(-r0 * ill / 1000))
        healthy = healthy - ill
    return 1000 - healthy


def with_deaths(table, seed=0):
    """More results of `takes_off`. The state settles "large", and "grave" only where it dies out."""
    deaths = np.random.default_rng(seed).binomial(table["y"], 0.06)
    return table.assign(deaths=deaths, large=table["y"] > 40, grave=deaths > 40)


SIMULATORS = [skewed, counts, held_at_zero, two_states, quiet, takes_off]
INPUTS = ["a", "b", "c", "idle"]
LEVELS = (np.arange(100) + 0.5) / 100


def settings(count, seed=0):
    return pd.DataFrame(np.random.default_rng([16, seed]).random((count, len(INPUTS))), columns=INPUTS)


def runs(simulator, design, replicates=1, seed=0):
    table = design.loc[design.index.repeat(replicates)].reset_index(drop=True)
    return table.assign(y=simulator(table[INPUTS].to_numpy().T, np.random.default_rng([61, seed])))


def distance(draws, true_draws):
    """The mean gap between two sets of quantiles, over the spread of all the true runs. Each has a row a setting."""
    ours, theirs = (np.quantile(each, LEVELS, axis=1) for each in (draws, true_draws))
    return np.abs(ours - theirs).mean() / np.std(true_draws)


def stress(width, height, load):
    return 6 * load / (width * height**2)


def beams(count, seed=0):
    """A simulator with no noise."""
    table = pd.DataFrame(qmc.scale(qmc.LatinHypercube(3, rng=seed).random(count), [1, 2, 700], [3, 4, 1300]))
    table.columns = ["width", "height", "load"]
    return table.assign(mass=table["width"] * table["height"] ** 2.5, stress=stress(**table))


def beam_holds(design):
    """The share of parts under a stress of 400, with each size off by 0.05 and a load of 1,000 give or take 50."""
    parts = np.random.default_rng(0).normal([design["width"], design["height"], 1000], [0.05, 0.05, 50], (200_000, 3))
    return np.mean(stress(*parts.T) <= 400)
