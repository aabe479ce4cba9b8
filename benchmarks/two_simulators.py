"""What many cheap runs add to a few dear ones, on the borehole function: python benchmarks/two_simulators.py."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))

import superlearner as sl
from tests.standard_functions import BOREHOLE, borehole

INPUTS = [f"x{position}" for position in range(8)]
DEAR_RUNS, CHEAP_RUNS, SEEDS = 15, 150, 5


def cheap_borehole(x: np.ndarray) -> np.ndarray:
    """Too low, and with the wrong response to the well's radius and the lower aquifer's head."""
    bent = x.copy()
    bent[0], bent[5] = 0.1 * (x[0] / 0.1) ** 0.8, 760 + 0.6 * (x[5] - 760)
    return 0.8 * borehole(bent)


def runs(count: int, simulator: str, rng: np.random.Generator) -> pd.DataFrame:
    x = rng.uniform(*BOREHOLE, (count, len(INPUTS)))
    flow = (borehole if simulator == "dear" else cheap_borehole)(x.T)
    return pd.DataFrame(x, columns=INPUTS).assign(simulator=simulator, flow=flow)


def errors(seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    dear, cheap, new = runs(DEAR_RUNS, "dear", rng), runs(CHEAP_RUNS, "cheap", rng), runs(1000, "dear", rng)
    emulators = {
        "dear alone": sl.train(dear, "flow", INPUTS),
        "cheap alone": sl.train(cheap, "flow", INPUTS),
        "both": sl.train(pd.concat([dear, cheap]), "flow", [*INPUTS, "simulator"]),
    }
    misses = {name: each.predict(new)["flow"] - new["flow"] for name, each in emulators.items()}
    return {name: np.sqrt(np.mean(each**2)) / new["flow"].std() for name, each in misses.items()}


if __name__ == "__main__":
    print(pd.DataFrame(map(errors, range(SEEDS))).agg(["median", "max"]).round(4))
