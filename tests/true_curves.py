"""Simulators that write a curve, for the tests and for benchmarks/curves.py. Each takes a setting in the unit cube."""

import numpy as np
import pandas as pd
from scipy.integrate import odeint
from scipy.stats import qmc


def _solved(slopes, start, t):
    return odeint(lambda state, _: slopes(*state), start, t, rtol=1e-9)


def predator_and_prey(x, t):
    a, b, c, d = np.array([0.6, 0.04, 0.6, 0.04]) + x * [0.6, 0.05, 0.6, 0.05]
    return _solved(lambda prey, hunters: [prey * (a - b * hunters), hunters * (d * prey - c)], [30, 1], t)[:, 0]


def van_der_pol(x, t):
    return _solved(lambda y, v: [v, (0.5 + 2 * x[0]) * (1 - y**2) * v - (1 + 1.5 * x[1]) * y], [1 + x[2], 0], t)[:, 0]


def two_lines(x, t):
    first = (1 + x[0]) / (1 + ((t - 0.2 - 0.15 * x[1]) / (0.015 + 0.02 * x[2])) ** 2)
    return first + (0.5 + x[3]) / (1 + ((t - 0.6 - 0.25 * x[4]) / 0.03) ** 2)


def growth(x, t):
    return (50 + 100 * x[0]) / (1 + np.exp(-(0.15 + 0.5 * x[1]) * (t - 20 - 50 * x[2])))


def dose(x, t):
    uptake, loss = 0.5 + 2 * x[0], 0.05 + 0.3 * x[1]
    return 100 * uptake / (10 + 30 * x[2]) / (uptake - loss) * (np.exp(-loss * t) - np.exp(-uptake * t))


def step_response(x, t):
    damping, pace = 0.1 + 0.6 * x[0], 1 + 2 * x[1]
    return _solved(lambda y, v: [v, pace**2 * (1 + x[2] - y) - 2 * damping * pace * v], [0, 0], t)[:, 0]


def wave(x, t):
    return (1 + x[0]) * np.sin((4 + 4 * x[1]) * t + 2 * x[2])


def bump(x, t):
    return (10 + 90 * x[0]) * np.exp(-(((t - 15 - 30 * x[1]) / (4 + 4 * x[2])) ** 2))


# Each with its number of inputs and its axis.
CURVES = {
    predator_and_prey: (4, np.linspace(0, 20, 150)),
    van_der_pol: (3, np.linspace(0, 25, 200)),
    two_lines: (5, np.linspace(0, 1, 300)),
    growth: (3, np.arange(101.0)),
    dose: (3, np.array([0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 18, 24])),
    step_response: (3, np.linspace(0, 15, 150)),
    wave: (3, np.linspace(0, 6, 200)),
    bump: (3, np.arange(60.0)),
}


def settings(function, count, seed=0):
    return pd.DataFrame(qmc.LatinHypercube(CURVES[function][0], rng=seed).random(count)).add_prefix("x")


def truth(function, design):
    t = CURVES[function][1]
    return pd.DataFrame([function(x, t) for x in design.filter(regex=r"^x\d").to_numpy()], design.index, t)


def wide(function, design, name="y"):
    return design.join(truth(function, design).rename(columns=lambda t: f"{name}_{t:.10g}"))


def long(function, design, axis="day"):
    points = truth(function, design).rename_axis(index="run", columns=axis).stack().rename("y").reset_index()
    return design.rename_axis("run").reset_index().merge(points)


def error(predicted, true):
    """The RMSE over all points, over the spread of the true curves around their mean curve."""
    predicted, true = np.asarray(predicted), np.asarray(true)
    return np.sqrt(np.mean((predicted - true) ** 2) / true.var(axis=0).mean())
