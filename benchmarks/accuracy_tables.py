"""Tables for the accuracy benchmark: read from a folder, or generated from standard test functions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

TEST_ROWS = 2000


@dataclass(frozen=True)
class Problem:
    """The last column of each frame is the output."""

    name: str
    train: pd.DataFrame
    test: pd.DataFrame
    truth: np.ndarray  # what the error is measured against: the test rows' output, without noise where that is known


def from_folder(folder: Path) -> Iterator[Problem]:
    for path in sorted(folder.glob("*.train.csv"), key=lambda path: path.stat().st_size):
        name = path.name.removesuffix(".train.csv")
        test = pd.read_csv(folder / f"{name}.test.csv")
        yield Problem(name, pd.read_csv(path), test, test.iloc[:, -1].to_numpy(dtype=float))


def borehole(x: np.ndarray) -> np.ndarray:
    well, reach, upper_flow, upper_head, lower_flow, lower_head, length, conductivity = x
    spread = np.log(reach / well)
    resistance = 1 + 2 * length * upper_flow / (spread * well**2 * conductivity) + upper_flow / lower_flow
    return 2 * np.pi * upper_flow * (upper_head - lower_head) / (spread * resistance)


def otl_circuit(x: np.ndarray) -> np.ndarray:
    base1, base2, feedback, collector1, collector2, gain = x
    load = gain * (collector2 + 9)
    base_voltage = 12 * base2 / (base1 + base2)
    return ((base_voltage + 0.74) * load + 11.35 * feedback + 0.74 * feedback * load / collector1) / (load + feedback)


def piston(x: np.ndarray) -> np.ndarray:
    mass, area, volume, spring, pressure, ambient, gas = x
    force = pressure * area + 19.62 * mass - spring * volume / area
    heat = pressure * volume * ambient / gas
    swept = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * heat) - force)
    return 2 * np.pi * np.sqrt(mass / (spring + area**2 * heat / swept**2))


def wing_weight(x: np.ndarray) -> np.ndarray:
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = x
    cosine = np.cos(np.radians(sweep))
    frame = area**0.758 * fuel**0.0035 * (aspect / cosine**2) ** 0.6 * pressure**0.006 * taper**0.04
    return 0.036 * frame * (100 * thickness / cosine) ** -0.3 * (load * gross) ** 0.49 + area * paint


def friedman(x: np.ndarray) -> np.ndarray:
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def ishigami(x: np.ndarray) -> np.ndarray:
    return np.sin(x[0]) * (1 + 0.1 * x[2] ** 4) + 7 * np.sin(x[1]) ** 2


def steps(x: np.ndarray) -> np.ndarray:
    return 2 * (x[0] > 0.4) + 3 * (x[1] > 0.7) * x[2] + np.sin(4 * x[3]) + 0.5 * np.floor(3 * x[4])


def outbreak(x: np.ndarray) -> np.ndarray:
    """Nothing happens until a product of inputs passes a threshold."""
    reproduction = 6 * (0.2 + x[0]) * (0.3 + x[1]) * (1 - 0.7 * x[2] * x[3]) / (1 + 2 * x[4] + 0.3 * x[5])
    return (1 - 1 / reproduction).clip(0) * (1 + 0.3 * x[6])


def ridges(x: np.ndarray) -> np.ndarray:
    """Many inputs that act through a few combinations."""
    order = np.arange(len(x))
    first, second, third = (np.cos(k * order**2) * 0.9**order @ (x - 0.5) for k in (1, 2, 3))
    return np.tanh(2 * first) + 0.5 * second**2 + 0.4 * first * third + 0.3 * np.sqrt(x[0] + 0.1)


def waves(x: np.ndarray) -> np.ndarray:
    return np.sin(6 * x[0] * x[1]) + 2 * x[2] * np.exp(-3 * x[3]) + np.cos(4 * (x[4] + x[5])) * x[6] + 0.3 * x[7]


Noise = Callable[[np.random.Generator, np.ndarray], np.ndarray]


def even(share: float) -> Noise:
    return lambda rng, y: rng.normal(0, share * y.std(), len(y))


def growing(rng: np.random.Generator, y: np.ndarray) -> np.ndarray:
    return rng.normal(0, 0.15 * np.abs(y))


def heavy_tailed(rng: np.random.Generator, y: np.ndarray) -> np.ndarray:
    return 0.08 * y.std() * rng.standard_t(2.5, len(y))


@dataclass(frozen=True)
class Recipe:
    function: Callable[[np.ndarray], np.ndarray]
    rows: int
    low: list[float]
    high: list[float]
    noise: Noise | None = None
    levels: int | None = None  # runs lie on a grid with this many values of each input

    def problem(self, name: str) -> Problem:
        rng = np.random.default_rng(0)
        unit = rng.random((self.rows + TEST_ROWS, len(self.low)))
        if self.levels:
            unit = np.floor(unit * self.levels) / (self.levels - 1)
        X = self.low + unit * np.subtract(self.high, self.low)
        truth = self.function(X.T)
        frame = pd.DataFrame(X).add_prefix("x").assign(y=truth + (self.noise(rng, truth) if self.noise else 0))
        return Problem(name, frame[: self.rows], frame[self.rows :], truth[self.rows :])


def _unit(inputs: int) -> tuple[list[float], list[float]]:
    return [0.0] * inputs, [1.0] * inputs


_BOREHOLE = [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855], [0.15, 50000, 115600, 1110, 116, 820, 1680, 12045]
_PISTON = [30, 0.005, 0.002, 1000, 90000, 290, 340], [60, 0.02, 0.01, 5000, 110000, 296, 360]
_WING = [150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025], [200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08]
RECIPES = {
    "borehole": Recipe(borehole, 130, *_BOREHOLE),
    "otl_circuit": Recipe(otl_circuit, 150, [50, 25, 0.5, 1.2, 0.25, 50], [150, 70, 3, 2.5, 1.2, 300]),
    "wing_weight": Recipe(wing_weight, 200, *_WING),
    "piston": Recipe(piston, 300, *_PISTON),
    "ishigami": Recipe(ishigami, 300, [-np.pi] * 6, [np.pi] * 6),
    "friedman_noisy": Recipe(friedman, 400, *_unit(10), even(0.2)),
    "friedman_heavy_tailed": Recipe(friedman, 500, *_unit(10), heavy_tailed),
    "piston_growing_noise": Recipe(piston, 500, *_PISTON, growing),
    "steps": Recipe(steps, 600, *_unit(8)),
    "outbreak": Recipe(outbreak, 600, *_unit(8)),
    "coarse_grid": Recipe(waves, 600, *_unit(8), even(0.03), levels=4),
    "ridges": Recipe(ridges, 700, *_unit(45)),
    "outbreak_3000": Recipe(outbreak, 3000, *_unit(12), even(0.1)),
    "piston_7500": Recipe(piston, 7500, *_PISTON),
    "waves_430000": Recipe(waves, 430_000, *_unit(8), even(0.3)),
}
