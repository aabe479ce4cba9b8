"""Posteriors against exact ones, and against the truth: python benchmarks/calibration.py [FOLDER] [PART ...].

FOLDER holds the published observations and posteriors of the simulation-based inference benchmark, as
NAME.observations.csv and NAME.posteriors.csv. The parts are sir, lotka_volterra and outbreak.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))

import superlearner as sl
from data import outbreak as simulator
from tests import true_posteriors as true

ROUNDS, RUNS, FURTHER, TRIALS = 4, 250, 5, 100


def published(folder: Path, name: str) -> list[tuple[np.ndarray, pd.DataFrame]]:
    if not (folder / f"{name}.observations.csv").exists():
        return []
    observations, draws = (pd.read_csv(folder / f"{name}.{part}.csv") for part in ("observations", "posteriors"))
    draws = draws.set_index("observation")
    return [(row.to_numpy(), draws.loc[key]) for key, row in observations.set_index("observation").iterrows()]


def sir(folder: Path) -> None:
    emulator = sl.train(true.sir(true.drawn_from(true.SIR_PRIORS, 1000)), "ill", list(true.SIR_PRIORS))
    for values, exact in published(folder, "sir"):
        start = time.perf_counter()
        found = sl.calibrate(emulator, {"ill": sl.Observed(values, true.DAYS, trials=1000)}, true.SIR_PRIORS)
        print(f"SIR: {time.perf_counter() - start:.1f} s, score {true.told_apart(found.draws, exact):.2f}")


def lotka_volterra(folder: Path) -> None:
    further = [true.observed_predators(100 + seed) for seed in range(FURTHER)]
    for seed, (values, exact) in enumerate(published(folder, "lotka_volterra") + further):
        names, scores = ["prey", "predators"], []
        observed = {
            name: sl.Observed(each, true.TIMES, relative=0.1)
            for name, each in zip(names, values.reshape(2, -1), strict=True)
        }
        table = true.predators(true.drawn_from(true.PREDATOR_PRIORS, RUNS, 200 + seed))
        for _ in range(ROUNDS):
            emulator = sl.train(table, names, list(true.PREDATOR_PRIORS), preset="quick")
            found = sl.calibrate(emulator, observed, true.PREDATOR_PRIORS)
            scores.append(f"{true.told_apart(found.draws, exact):.2f}{' (it warned)' if found.faults else ''}")
            table = pd.concat([table, true.predators(sl.propose_runs(emulator, RUNS, posterior=found))])
        print("Lotka-Volterra, after each round:", *scores, flush=True)


def outbreak(_: Path) -> None:
    emulator, rng = sl.train(simulator.table(), "cases"), np.random.default_rng(100)
    truths, rows = simulator.design(TRIALS, rng), []
    ranges = np.ptp(list(simulator.RANGES.values()), axis=1)
    for (trial, truth), cases in zip(truths.iterrows(), simulator.simulate(truths, rng), strict=True):
        observed = {"cases": sl.Observed(rng.poisson(cases[:119]), np.arange(1, 120), counts=True)}
        found = sl.calibrate(emulator, observed).summary()
        row = {
            "held": truth.between(found["lower"], found["upper"]),
            "width": (found["upper"] - found["lower"]) / ranges,
        }
        if trial % 10 == 0:
            row["history matching"] = sl.history_match(emulator, observed, samples=4096).remaining["share"]
        rows.append(pd.DataFrame(row))
    table = pd.concat(rows).astype(float).groupby(level=0).mean()
    print(table.round(2), table.mean().round(3), sep="\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder, *parts = sys.argv[1:] or ["."]
    for part in (sir, lotka_volterra, outbreak):
        if part.__name__ in parts or not parts:
            part(Path(folder))
