"""The second example's simulator: a random outbreak in a town, with measures that cut contacts from a given day.

It is an illustration with invented parameters. `python data/outbreak.py` writes outbreak.csv again.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import qmc

PEOPLE, DAYS, RUNS = 20_000, 120, 240
RANGES = {
    "r0": (1.5, 3.5),
    "latent": (2, 5),
    "infectious": (3, 7),
    "seeds": (1, 21),
    "start": (20, 60),
    "cut": (0, 0.6),
}


def simulate(settings: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """New cases on each day, in a row for each setting. Each person is susceptible, exposed, infectious or over it."""
    r0, latent, period, seeds, start, cut = (settings[name].to_numpy() for name in RANGES)
    infectious = seeds.astype(int)
    susceptible, exposed = PEOPLE - infectious, np.zeros_like(infectious)
    cases = np.empty((len(settings), DAYS), dtype=int)
    for day in range(DAYS):
        contacts = r0 / period * (1 - cut * np.clip(day + 1 - start, 0, 1))
        infected = rng.binomial(susceptible, -np.expm1(-contacts * infectious / PEOPLE))
        cases[:, day] = rng.binomial(exposed, 1 / latent)
        susceptible, exposed = susceptible - infected, exposed + infected - cases[:, day]
        infectious = infectious + cases[:, day] - rng.binomial(infectious, 1 / period)
    return cases


def design(count: int, rng: np.random.Generator) -> pd.DataFrame:
    unit = qmc.LatinHypercube(len(RANGES), rng=rng).random(count)
    settings = pd.DataFrame(qmc.scale(unit, *zip(*RANGES.values(), strict=True)), columns=list(RANGES)).round(3)
    return settings.astype({"seeds": int})


def table(count: int = RUNS, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    settings = design(count, rng)
    return settings.join(pd.DataFrame(simulate(settings, rng), columns=range(1, DAYS + 1)).add_prefix("cases_"))


if __name__ == "__main__":
    table().to_csv(Path(__file__).with_suffix(".csv"), index=False)
