"""Between the runs and beyond them, against true functions: python benchmarks/edges.py [SEEDS]."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import designs

DESIGNS = [("grid", levels) for levels in range(2, 8)]
DESIGNS += [("one at a time", 5), ("one at a time", 9), ("random", 30), ("random", 50), ("random", 80)]


def intervals(simulator: designs.Simulator, rng: np.random.Generator, kind: str, size: int) -> dict:
    simulator, runs = designs.design(kind, size, simulator, rng)
    emulator = designs.emulated(runs)
    cover, width, r2 = designs.on_new_settings(emulator, simulator)
    found = {"design": f"{kind} {size}", "cover": cover, "width": width, "flattery": emulator.output().r2 - r2}
    if kind == "random":
        held, miss = np.mean([designs.at_the_optimum(emulator, simulator, aim) for aim in ("maximise", "minimise")], 0)
        found |= {"optimum held": held, "optimum miss": miss}
    return found


def faults(simulator: designs.Simulator, rng: np.random.Generator) -> dict:
    ratio, named = designs.error_after_wild_runs(simulator, rng)
    proposed, optimum = designs.crashes_by_design(simulator, rng)
    return {"wild error": ratio, "wild named": named == [0, 1, 2], "proposed crash": proposed, "optimum crash": optimum}


def main(seeds: int) -> None:
    def over_cases(trial: object, *arguments: object) -> pd.DataFrame:
        cases = enumerate([*designs.SIMULATORS.values()] * seeds)
        calls = (delayed(trial)(each, np.random.default_rng([140, k]), *arguments) for k, each in cases)
        return pd.DataFrame(Parallel(-1)(calls))

    found = pd.concat([over_cases(intervals, *design) for design in DESIGNS])
    summary = found.groupby("design", sort=False).agg(
        cover=("cover", "mean"),
        under_80=("cover", lambda each: np.sum(each < 0.8)),
        width=("width", "median"),
        over_4=("width", lambda each: np.sum(each > 4)),
        flattery=("flattery", "max"),
        optimum_held=("optimum held", "mean"),
        optimum_miss=("optimum miss", "mean"),
    )
    print(f"{seeds * len(designs.SIMULATORS)} tables of each design\n{summary.round(3).to_string(na_rep='')}")
    print(over_cases(faults).astype(float).agg(["mean", "median", "max"]).round(3).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2)
