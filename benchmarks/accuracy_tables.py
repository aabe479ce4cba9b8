"""Tables for the accuracy benchmark: read from a folder, or generated from standard test functions."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import standard_functions as standard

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


RECIPES = {
    "borehole": Recipe(standard.borehole, 130, *standard.BOREHOLE),
    "otl_circuit": Recipe(standard.otl_circuit, 150, *standard.OTL_CIRCUIT),
    "wing_weight": Recipe(standard.wing_weight, 200, *standard.WING_WEIGHT),
    "piston": Recipe(standard.piston, 300, *standard.PISTON),
    "ishigami": Recipe(standard.ishigami, 300, [-np.pi] * 6, [np.pi] * 6),
    "friedman_noisy": Recipe(standard.friedman, 400, *_unit(10), even(0.2)),
    "friedman_heavy_tailed": Recipe(standard.friedman, 500, *_unit(10), heavy_tailed),
    "piston_growing_noise": Recipe(standard.piston, 500, *standard.PISTON, growing),
    "steps": Recipe(standard.steps, 600, *_unit(8)),
    "outbreak": Recipe(standard.outbreak, 600, *_unit(8)),
    "coarse_grid": Recipe(standard.waves, 600, *_unit(8), even(0.03), levels=4),
    "ridges": Recipe(standard.ridges, 700, *_unit(45)),
    "outbreak_3000": Recipe(standard.outbreak, 3000, *_unit(12), even(0.1)),
    "piston_7500": Recipe(standard.piston, 7500, *standard.PISTON),
    "waves_430000": Recipe(standard.waves, 430_000, *_unit(8), even(0.3)),
}
