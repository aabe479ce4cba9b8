"""Simulators to calibrate. Two are from the simulation-based inference benchmark (Lueckmann and others, 2021)."""

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares
from scipy.special import softmax
from scipy.stats import lognorm, multivariate_t, qmc
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neural_network import MLPClassifier

from superlearner import first_design, train

DAYS, TIMES, HOURS = np.arange(0, 160, 17), np.arange(10) * 2.1, np.arange(21) / 2
SIR_PRIORS = {"beta": lognorm(0.5, scale=0.4), "gamma": lognorm(0.2, scale=0.125)}
RATE, MEETING = lognorm(0.5, scale=np.exp(-0.125)), lognorm(0.5, scale=np.exp(-3))
PREDATOR_PRIORS = {"alpha": RATE, "beta": MEETING, "gamma": RATE, "delta": MEETING}


def drawn_from(priors, count, seed=0):
    unit = qmc.LatinHypercube(len(priors), rng=seed).random(count)
    return pd.DataFrame({name: prior.ppf(each) for (name, prior), each in zip(priors.items(), unit.T, strict=True)})


def _solved(slopes, start, count, times):
    """Both quantities of every run at once, as logarithms: 2 x runs x times."""
    first = np.repeat(np.log(start), count)
    found = solve_ivp(
        lambda _, logs: np.concatenate(slopes(*np.exp(logs).reshape(2, -1))),
        times[[0, -1]],
        first,
        "DOP853",
        times,
        rtol=1e-8,
        atol=1e-8,
    )
    return np.exp(found.y).reshape(2, count, -1)


def _wide(settings, times, **curves):
    parts = [pd.DataFrame(each, columns=[f"{name}_{time:g}" for time in times]) for name, each in curves.items()]
    return pd.concat([settings.reset_index(drop=True), *parts], axis=1)


def sir(settings):
    beta, gamma = (settings[name].to_numpy() for name in SIR_PRIORS)
    ill = _solved(lambda s, i: (-beta * i, beta * s - gamma), [1 - 1e-6, 1e-6], len(settings), DAYS)[1]
    return _wide(settings[list(SIR_PRIORS)], DAYS, ill=ill)


def predators(settings):
    alpha, beta, gamma, delta = (settings[name].to_numpy() for name in PREDATOR_PRIORS)
    x, y = _solved(lambda x, y: (alpha - beta * y, delta * x - gamma), [30, 1], len(settings), TIMES)
    return _wide(settings[list(PREDATOR_PRIORS)], TIMES, prey=x, predators=y)


def drug(settings, hours):
    """The level in the blood. Only the dose over the volume can be known from it."""
    return (settings["dose"] / settings["volume"]).to_numpy()[:, None] * np.exp(-np.outer(settings["rate"], hours))


def drug_emulator(runs=90):
    design = first_design({"dose": (2.0, 10.0), "volume": (1.0, 4.0), "rate": (0.1, 0.6), "idle": (0.0, 1.0)}, runs)
    return train(_wide(design, HOURS, level=drug(design, HOURS)), "level", list(design), preset="quick", n_jobs=1)


def told_apart(draws, exact):
    """How often a classifier tells two samples apart. 0.5 is perfect."""
    count, width = min(len(draws), len(exact)), exact.shape[1]
    both = (np.vstack([draws[list(exact)][:count], exact[:count]]) - exact.mean().to_numpy()) / exact.std().to_numpy()
    network = MLPClassifier((10 * width,) * 2, max_iter=1000, random_state=0)
    return cross_val_score(network, both, np.repeat([0, 1], count), cv=KFold(5, shuffle=True, random_state=0)).mean()


def observed_predators(seed):
    """A further observation, and its posterior by importance sampling around the mode that holds the truth."""
    rng, truth = np.random.default_rng([17, seed]), drawn_from(PREDATOR_PRIORS, 1, seed)
    logs = np.log(predators(truth).iloc[0, 4:].to_numpy()) + rng.normal(0, 0.1, 20)
    centres = np.log([prior.median() for prior in PREDATOR_PRIORS.values()])

    def misfits(points):
        runs = predators(pd.DataFrame(np.exp(points), columns=truth.columns)).iloc[:, 4:].to_numpy()
        return np.hstack([(np.log(runs) - logs) / 0.1, (points - centres) / 0.5])

    mode = least_squares(lambda point: misfits(point[None])[0], np.log(truth.iloc[0]), diff_step=1e-4)
    cloud = multivariate_t(mode.x, 1.3 * np.linalg.inv(mode.jac.T @ mode.jac), df=5, seed=rng)
    points = cloud.rvs(20_000)
    weights = softmax(-0.5 * np.sum(misfits(points) ** 2, axis=1) - cloud.logpdf(points))
    return np.exp(logs), pd.DataFrame(np.exp(rng.choice(points, 1500, p=weights)), columns=truth.columns)
