"""Small emulators that between them take every path through the live file, each trained once."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from superlearner import first_design, train

RATE, SOIL, YIELD = "</script><script>window.hacked=1</script>", 'soil "ü" %{x}', "<img src=x onerror=hacked=1> $y$"
SOILS = {"<b>clay</b>": 0.0, "=loam": 1.0, "砂; 'fine'": 0.4}
QUICK = {"folds": 3, "n_jobs": 1, "cache": False}


@cache
def field():
    """Every kind of input and of single output, under awkward names. It has gaps, failed runs and one wild run."""
    random = np.random.default_rng(0)
    runs = first_design(
        {RATE: (-4.0, 0.0), "doses": range(1, 21), SOIL: list(SOILS), "shade": [False, True], "pH": (5.0, 8.0)}, 140
    )
    growth = 0.4 * runs[RATE] + np.sqrt(runs["doses"]) + runs[SOIL].map(SOILS) - 0.5 * runs["shade"] + 0.1 * runs["pH"]
    noisy = growth + 0.3 * random.normal(size=len(runs))
    results = pd.DataFrame(
        {
            YIELD: growth + 0.01 * random.normal(size=len(runs)) + 400 * (runs.index == 70),
            "spores": np.exp(2 * growth + 0.05 * random.normal(size=len(runs))),
            "ripe": np.where(noisy > 3.2, "ripe", "green"),
            "grade": np.array(["low", "<i>mid</i>", "high"])[np.digitize(noisy, [2.5, 3.8])],
        }
    )
    table = runs.join(results.mask(runs["doses"] > 17))
    table[RATE], table.loc[3:8, "pH"] = 10 ** table[RATE], np.nan
    emulator = train(table, list(results), list(runs), ["linear"], log={"spores": True}, **QUICK)
    formulas = {
        "per dose": "spores / doses",
        "good": "ripe == 'ripe' and not `grade: low`",
        "cost": "min(doses % 3, 1) + round(pH / 2) if shade else log(pH - 5.5)",
    }
    scenarios = {"<u>few</u> %{y}": {"doses": 2}, "many": {"doses": 19}}
    return replace(
        emulator, formulas=formulas, scenarios=scenarios, labels={"doses": "Doses <given>"}, units={"doses": "n"}
    )


@cache
def sweep():
    """A factorial grid with replicates. Its counts are noisy, and its curve is dated, rises, and may stop early."""
    random = np.random.default_rng(1)
    levels = {"speed": [1.0, 2.0, 3.0, 4.0, 5.0], "load": [0.1, 0.2, 0.3, 0.4], "gap": [0.5, 1.5], "copy": [1, 2]}
    runs = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False).drop(columns="copy")
    runs["faults"] = random.poisson(runs["speed"] ** 2 * runs["load"] * 4 + runs["gap"])
    runs = (
        runs[(runs["speed"] < 5) | (runs["load"] < 0.4) | (runs["gap"] < 1)]
        .reindex(runs.index)
        .fillna(runs[list(levels)[:3]])
    )
    days = pd.DataFrame({"step": range(14), "date": pd.date_range("2024-02-20", periods=14)})
    long = runs.reset_index(names="run").merge(days, how="cross")
    wear = (1 + 0.05 * random.normal(size=len(runs)))[long["run"]] * long["speed"] * long["gap"]
    long["wear"] = (wear / (1 + np.exp(3 - 2 * long["load"] * long["step"]))).where(long["faults"].notna())
    long = long[(long["step"] < 10) | (long["speed"] < 4)].drop(columns="step")
    emulator = train(long, ["wear", "faults"], ["speed", "load", "gap"], ["linear"], axis="date", **QUICK)
    return replace(emulator, formulas={"many": "faults > 12", "worst": "quantile(faults, 0.9)", "square": "faults^2"})


@cache
def switch():
    """Runs that end high or low by chance, with an outcome that goes with that."""
    random = np.random.default_rng(0)
    runs = pd.DataFrame(np.tile(random.random((100, 2)), (3, 1)), columns=["a", "b"])
    is_high = random.random(300) < 1 / (1 + np.exp(4 - 8 * runs["a"]))
    runs["level"] = 3 + 7 * is_high + runs["b"] + 0.3 * random.normal(size=300)
    runs["hit"] = is_high & (random.random(300) < 0.7)
    return replace(train(runs, ["level", "hit"], ["a", "b"], ["linear"], **QUICK), formulas={"both": "level * hit"})


@cache
def outbreak():
    """Random pulses that may die out, with their peak."""
    table = pd.read_csv(Path(__file__).parents[1] / "data" / "outbreak.csv")
    days = [name for name in table if name.startswith("cases")]
    table = table.drop(columns=[name for position, name in enumerate(days) if position % 8])
    inputs = [name for name in table if name not in days]
    emulator = train(table, ["cases", "peak of cases"], inputs, ["linear"], axis="day", **QUICK)
    return replace(emulator, formulas={"over": "peak of cases > 300", "root": "sqrt(peak of cases)"})
