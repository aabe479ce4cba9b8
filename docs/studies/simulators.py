"""The simulators of the guide's three studies, with invented parameters. Running this writes their tables."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import qmc

FILES = Path(__file__).parents[1] / "guide" / "files"

PEOPLE, DAYS, SEEN_DAYS = 50_000, 80, 14
EPIDEMIC = {"r0": (1.6, 3.2), "infectious": (3, 6), "seeds": (10, 60), "severe": (0.02, 0.08)}
REAL_EPIDEMIC = {"r0": 2.4, "infectious": 4.5, "seeds": 30, "severe": 0.05}

ARM = {"width": (20, 50), "height": (30, 80), "wall": (1, 4), "load": (800, 1200), "paint": (20, 90), "room": (10, 35)}

WATER, NITROGEN, SOILS = [100, 200, 300, 400, 500], [1, 3, 10, 30, 100, 300], {"clay": 0.8, "loam": 1.0, "sand": 0.6}


def design(ranges: dict[str, tuple[float, float]], count: int, seed: int) -> pd.DataFrame:
    unit = qmc.LatinHypercube(len(ranges), rng=seed).random(count)
    return pd.DataFrame(qmc.scale(unit, *zip(*ranges.values(), strict=True)), columns=list(ranges))


def epidemic(settings: pd.DataFrame, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """New cases and occupied beds on each day, in a row for each setting. The mean stay in hospital is a week."""
    r0, period, seeds, severe = (settings[name].to_numpy() for name in EPIDEMIC)
    ill = seeds.astype(int)
    healthy, in_bed = PEOPLE - ill, np.zeros_like(ill)
    cases, beds = np.empty((2, len(settings), DAYS), dtype=int)
    for day in range(DAYS):
        cases[:, day] = new = rng.binomial(healthy, -np.expm1(-r0 / period * ill / PEOPLE))
        recovered = rng.binomial(ill, 1 / period)
        healthy, ill = healthy - new, ill + new - recovered
        beds[:, day] = in_bed = in_bed + rng.binomial(recovered, severe) - rng.binomial(in_bed, 1 / 7)
    return cases, beds


def real_epidemic() -> tuple[np.ndarray, np.ndarray]:
    """The one whose first days were observed."""
    cases, beds = epidemic(pd.DataFrame([REAL_EPIDEMIC]), np.random.default_rng(3))
    return cases[0], beds[0]


def arm(settings: pd.DataFrame) -> pd.DataFrame:
    """A hollow steel arm, a metre long: its mass in kg and its stress in MPa. The solver fails on a slender wall."""
    width, height, wall, load = (settings[name] for name in ("width", "height", "wall", "load"))
    inner_width, inner_height = width - 2 * wall, height - 2 * wall
    inertia = (width * height**3 - inner_width * inner_height**3) / 12
    mass, stress = 0.00785 * (width * height - inner_width * inner_height), 1000 * load * height / 2 / inertia
    return pd.DataFrame({"mass": mass, "stress": stress}).where(height / wall < 38)


def harvest(settings: pd.DataFrame) -> pd.Series:
    """The mean, in tonnes a hectare. Too much water washes the nitrogen out, and soonest from sand."""
    water, soil = settings["water"], settings["soil"].map(SOILS).astype(float)
    nitrogen = settings["nitrogen"] * np.exp(-((water / (450 * soil)) ** 2))
    return 12 * soil * -np.expm1(-water / 180) * (0.25 + 0.75 * nitrogen / (nitrogen + 12))


def write_tables() -> None:
    rng = np.random.default_rng(0)
    settings = design(EPIDEMIC, 150, 0).round(3).astype({"seeds": int}).rename_axis("run")
    days = pd.MultiIndex.from_product([settings.index, range(1, DAYS + 1)], names=["run", "day"])
    cases, beds = epidemic(settings, rng)
    settings.to_csv(FILES / "epidemic_settings.csv")
    pd.DataFrame({"cases": cases.ravel(), "beds": beds.ravel()}, days).to_csv(FILES / "epidemic_results.csv")
    cases, beds = (each[:SEEN_DAYS] for each in real_epidemic())
    seen = {"day": range(1, SEEN_DAYS + 1), "cases": rng.poisson(cases), "beds": rng.poisson(beds)}
    pd.DataFrame(seen).to_csv(FILES / "epidemic_observed.csv", index=False)

    settings = design(ARM, 40, 0).round(2)
    runs = settings.join(arm(settings).round(3))
    runs.assign(status=np.where(runs["mass"].isna(), "crashed", "ok")).to_csv(FILES / "arm.csv", index=False)

    runs = pd.DataFrame(product(WATER, NITROGEN, SOILS, range(1, 5)), columns=["water", "nitrogen", "soil", "repeat"])
    runs["harvest"] = (harvest(runs) * rng.lognormal(0, 0.06, len(runs))).round(2)
    runs.to_csv(FILES / "harvest.csv", index=False)


if __name__ == "__main__":
    write_tables()
