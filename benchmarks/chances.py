"""Distributions, chances and robust designs, against their simulators: python benchmarks/chances.py [SEEDS]."""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.ensemble import ExtraTreesRegressor

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

import superlearner as sl  # noqa: E402
from tests import true_chances as true  # noqa: E402

UNCERTAIN = {"a": norm(0.55, 0.12), "b": (0.2, 0.9), "c": 0.4}


def quantile_forest(table: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    forest = ExtraTreesRegressor(200, min_samples_leaf=10, random_state=0).fit(table[true.INPUTS], table["y"])
    leaves, rng, draws = forest.apply(table[true.INPUTS]), np.random.default_rng(0), []
    for own in forest.apply(new):
        weights = ((leaves == own) / (leaves == own).sum(axis=0)).mean(axis=1)
        draws.append(rng.choice(table["y"], 2000, p=weights))
    return np.array(draws)


def measured(simulator, seed: int) -> dict[str, float]:
    settings, replicates = [(200, 5), (1000, 1)][seed % 2]
    table, new = true.runs(simulator, true.settings(settings, 100 + seed), replicates, seed), true.settings(100, 99)
    emulator = sl.train(table, "y", true.INPUTS)
    truth = true.runs(simulator, new, 2000, 99)["y"].to_numpy().reshape(len(new), -1)
    ours, forest = (true.distance(each, truth) for each in (emulator.sample(new), quantile_forest(table, new)))
    rng, count = np.random.default_rng(0), 200_000
    runs = simulator([rng.normal(0.55, 0.12, count).clip(0), rng.uniform(0.2, 0.9, count), np.full(count, 0.4)], rng)
    near, held, start = [], [], time.perf_counter()
    for limit in np.quantile(runs, [0.5, 0.8, 0.95, 0.99], method="higher"):
        found, exact = sl.chance(emulator, {"y": (limit, None)}, UNCERTAIN), np.mean(runs >= limit)
        near.append(abs(found.probability / exact - 1) < 0.2)
        held.append(found.lower <= exact <= found.upper)
    seconds = (time.perf_counter() - start) / len(near)
    shares = dict(zip(["near 50%", "near 20%", "near 5%", "near 1%"], near, strict=True))
    differences = differences_held(emulator, new, truth.mean(axis=1))
    covered = {"held": np.mean(held), "differences held": differences}
    return {"distance": ours, "forest": forest, **shares, **covered, "s": seconds}


def differences_held(emulator: sl.Emulator, new: pd.DataFrame, means: np.ndarray) -> float:
    """The share of 90% intervals that hold the true difference, between ten pairs of settings."""
    settings, held = new.to_dict("records"), []
    for one in range(0, 20, 2):
        found = sl.scenario_differences(emulator, {"first": settings[one], "second": settings[one + 1]}).iloc[0]
        held.append(found["lower"] <= means[one + 1] - means[one] <= found["upper"])
    return float(np.mean(held))


def robust(seed: int) -> dict[str, float]:
    emulator, tolerances = sl.train(true.beams(40, seed), ["mass", "stress"]), {"width": 0.05, "height": 0.05}
    start, goal = time.perf_counter(), {"minimise": "mass", "require": {"stress": (None, 400)}}
    found = sl.optimise(emulator, **goal, tolerances=tolerances, uncertain={"load": norm(1000, 50)}).iloc[0]
    seconds, plain = time.perf_counter() - start, sl.optimise(emulator, **goal, ranges={"load": 1000}).iloc[0]
    holds = {name: true.beam_holds(each) for name, each in {"holds": found, "plain holds": plain}.items()}
    return holds | {"said": found["holds"], "heavier": found["mass"] / plain["mass"], "s": seconds}


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 4)
    rows = {(each.__name__, seed): measured(each, seed) for each in true.SIMULATORS for seed in seeds}
    table = pd.DataFrame(rows).T.astype(float).groupby(level=0).mean()
    print(pd.concat([table, table.mean().to_frame("all").T]).round(3).to_string())
    print(pd.DataFrame(map(robust, seeds)).round(4).to_string())
