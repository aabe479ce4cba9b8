"""The designs that people run, on functions with known answers, for the tests and for benchmarks/edges.py."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import standard_functions as standard

from superlearner import optimise, propose_runs, train


@dataclass(frozen=True)
class Simulator:
    """A function of the inputs in `varied`, with the others in the middle of their ranges."""

    function: object
    low: list
    high: list
    varied: tuple

    def ends(self):
        return np.array(self.low, dtype=float), np.array(self.high, dtype=float)

    def run(self, unit):
        """The table of runs at these points of the unit cube."""
        low, high = self.ends()
        x = np.tile((low + high) / 2, (len(unit), 1))
        x[:, self.varied] = low[[*self.varied]] + unit * (high - low)[[*self.varied]]
        return pd.DataFrame(x[:, self.varied]).add_prefix("x").assign(y=self.function(x.T))

    def to_unit(self, settings):
        low, high = (end[[*self.varied]] for end in self.ends())
        return (settings.filter(regex=r"^x\d+$").to_numpy(dtype=float) - low) / (high - low)

    def first(self, count):
        return Simulator(self.function, self.low, self.high, self.varied[:count])

    def narrowed(self, rng):
        """The same function over slightly other ranges, so that a seed changes a grid too."""
        low, high = self.ends()
        cuts = rng.uniform(0.01, 0.15, (2, len(low))) * (high - low)
        return Simulator(self.function, low + cuts[0], high - cuts[1], self.varied)


def logistic_growth(x):
    return x[2] / (1 + 30 * np.exp(-x[0] * x[1])) * (1 + 0.2 * x[3])


def damped_wave(x):
    return np.exp(-x[0] * x[1]) * np.cos(x[1] * x[2]) + 0.3 * x[3] ** 2


def saturating(x):
    return 10 * x[0] / (0.25 + x[0]) * np.exp(-x[1]) + 2 * x[2] ** 2 + x[3]


def dose_response(x):
    return (1 - np.exp(-3 * x[0])) * (1 + x[1]) / (1 + x[2] ** 2) + 0.3 * np.tanh(2 * x[3])


def hill_and_slope(x):
    return np.exp(-2 * ((x[0] - 0.4) ** 2 + (x[1] - 0.6) ** 2)) + 0.5 * np.sin(3 * x[2]) + 0.2 * x[3] * x[0]


# The inputs that matter most come first.
SIMULATORS = {
    "borehole": Simulator(standard.borehole, *standard.BOREHOLE, (0, 3, 6, 5, 7, 4, 1, 2)),
    "otl_circuit": Simulator(standard.otl_circuit, *standard.OTL_CIRCUIT, (0, 1, 2, 3, 4, 5)),
    "piston": Simulator(standard.piston, *standard.PISTON, (1, 2, 3, 0, 4, 5, 6)),
    "wing_weight": Simulator(standard.wing_weight, *standard.WING_WEIGHT, (7, 2, 6, 0, 8, 3, 5, 9, 4, 1)),
    "friedman": Simulator(standard.friedman, [0] * 5, [1] * 5, (0, 1, 2, 3, 4)),
    "growth": Simulator(logistic_growth, [0.3, 2, 50, 0], [1, 10, 100, 1], (0, 1, 2, 3)),
    "wave": Simulator(damped_wave, [0.1, 0, 1, 0], [0.8, 3, 2.2, 1], (0, 1, 2, 3)),
    "saturating": Simulator(saturating, [-0.08] + [0] * 3, [1] * 4, (0, 1, 2, 3)),
    "dose_response": Simulator(dose_response, [-0.1] * 4, [1, 1, 2, 1], (0, 1, 2, 3)),
    "hill": Simulator(hill_and_slope, [0] * 4, [1] * 4, (0, 1, 2, 3)),
}


def grid(levels, inputs):
    return np.array(list(product(np.linspace(0, 1, levels), repeat=inputs)))


def one_at_a_time(levels, inputs):
    steps = np.linspace(-0.5, 0.5, levels)
    return np.unique(0.5 + np.vstack([np.outer(steps, axis) for axis in np.eye(inputs)]), axis=0)


def design(kind, size, simulator, rng):
    """The simulator, cut down to as many inputs as suit the design, and its runs."""
    if kind == "random":
        return simulator, simulator.run(rng.random((size, len(simulator.varied))))
    simulator = simulator.narrowed(rng).first(6 if kind != "grid" or size == 2 else 4 if size <= 4 else 3)
    return simulator, simulator.run((grid if kind == "grid" else one_at_a_time)(size, len(simulator.varied)))


def emulated(runs, **options):
    return train(runs, "y", list(runs.filter(regex=r"^x\d+$")), n_jobs=1, **{"cache": False} | options)


def on_new_settings(emulator, simulator, level=0.9, of=None):
    """The intervals' coverage, their width over the least that would do, and the true R²."""
    new = simulator.run(np.random.default_rng(99).random((1000, len(simulator.varied))))
    miss, (lower, upper) = emulator.predict(new).y - new.y, emulator.interval(new, level, of)
    width = (upper.y - lower.y).mean() / (2 * miss.abs().quantile(level))
    return new.y.between(lower.y, upper.y).mean(), width, 1 - np.mean(miss**2) / new.y.var(ddof=0)


def at_the_optimum(emulator, simulator, aim):
    """Whether the optimum's interval holds the truth there, and the miss as a share of the range of the runs."""
    best = optimise(emulator, **{aim: "y"}, count=1)
    truth = simulator.run(simulator.to_unit(best)).y[0]
    return best["y lower"][0] <= truth <= best["y upper"][0], abs(best.y[0] - truth) / np.ptp(emulator.frame.y)


def with_noise(runs, share, rng):
    return runs.assign(y=runs.y + rng.normal(0, share * runs.y.std(), len(runs)))


def with_wild_runs(runs, count, rng):
    """Its first rows are off by 5 to 5,000 standard deviations, either way."""
    jumps = rng.choice([-1, 1], count) * 5 * 1000 ** rng.random(count) * runs.y.std()
    return runs.assign(y=runs.y + np.pad(jumps, (0, len(runs) - count)))


def error_after_wild_runs(simulator, rng, noise=0.0, **options):
    """The true error with three wild runs in 150, over that with none, and the rows that were called wild."""
    runs = with_noise(design("random", 150, simulator, rng)[1], noise, rng)
    clean, spoilt = (emulated(each, **options) for each in (runs, with_wild_runs(runs, 3, rng)))
    before, after = (1 - on_new_settings(each, simulator)[2] for each in (clean, spoilt))
    return np.sqrt(after / before), spoilt.output().wild.rows.tolist() if spoilt.output().wild else []


def crashes_by_design(simulator, rng, **options):
    """A fifth of the space crashes, where the output is highest. The shares that do among proposed runs and optima."""
    inputs = len(simulator.varied)
    sample = rng.random((2000, inputs))
    slopes = np.linalg.lstsq(sample - 0.5, simulator.run(sample).y)[0]

    def strain(unit):
        return unit @ slopes / np.linalg.norm(slopes) + 0.3 * (unit[:, 1] - 0.5) ** 2

    limit, runs = np.quantile(strain(sample), 0.8), simulator.run(sample[:120])
    emulator = emulated(runs.assign(y=runs.y.mask(strain(sample[:120]) > limit)), **options)
    chosen = propose_runs(emulator, 40), optimise(emulator, maximise="y", count=1)
    return [np.mean(strain(simulator.to_unit(each)) > limit) for each in chosen]
