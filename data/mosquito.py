"""A toy model of mosquito control by precision-guided sterile males (pgSIT), and the example table made from it.

It is an illustration, with invented parameters. Run `python data/mosquito.py` to rewrite mosquito.csv.
Its results then differ by chance, since NumPy 2.5 changed its binomial draws.

Released eggs carry a construct that cuts two genes, so that females die and males are sterile. A wild female mates
once, and one that picks a sterile male leaves no young. Where cutting fails or leaks, some released males are fertile
and some released females live to breed. Crowding among larvae holds the population steady, and helps it rebound.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import qmc

RANGES = {
    "ren": (1, 52),  # number of releases
    "res": (1, 50),  # eggs in a release, per wild adult
    "rei": (1, 15),  # days between releases
    "pct": (0.5, 1),  # chance that the construct cuts
    "pmd": (0.5, 1),  # chance that the mother deposits Cas9 in the egg, so that cutting starts early
    "mtf": (0.5, 1),  # mating success of a released male against a wild one
    "mfr": (0, 0.5),  # fertility left in a cut male
    "fvb": (0, 0.5),  # share of cut females that live
}
WHOLE = ["ren", "res", "rei"]

DAYS = 365
SETTLING_DAYS = 120  # reduction is counted from here, once the releases have had time to work
PROTECTIVE = 0.5  # a day is protected when wild females are below this share of their usual number
FEMALES = 1000  # wild females, and as many males, without releases
DEATH = 0.1  # daily, for adults
MATURING = 0.1  # daily, for larvae
GROWTH = 2.0  # daughters per female when there is no crowding
RELEASE_SURVIVAL = 0.1  # share of released eggs that reach adulthood
LATE_CUTTING = 0.4  # how well the construct cuts without the mother's Cas9
CARRIER_FITNESS = 0.38  # of the young of a fertile released male, which inherit the construct
ESCAPEE_FECUNDITY = 0.04  # of a released female that should have died, against a wild one


def simulate(settings: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """One stochastic year for each row of settings."""
    rng = np.random.default_rng(seed)
    ren, res, rei, pct, pmd, mtf, mfr, fvb = (settings[name].to_numpy() for name in RANGES)
    uncut = 1 - pct * (pmd + (1 - pmd) * LATE_CUTTING)
    fertility = CARRIER_FITNESS * (uncut + (1 - uncut) * mfr)
    viability = uncut + (1 - uncut) * fvb

    males, females = np.full((2, len(settings)), FEMALES)
    larvae = np.full(len(settings), round(2 * FEMALES * DEATH / MATURING))
    mothers = females.copy()  # the females whose mating was fertile
    released = np.zeros(len(settings))  # males: so many that chance plays no part
    abundance = np.empty((DAYS, len(settings)))
    for day in range(DAYS):
        releasing = (day % rei == 0) & (day // rei < ren)
        released = released * (1 - DEATH) + releasing * res * FEMALES * RELEASE_SURVIVAL
        fertile_mating = (males + mtf * released * fertility) / np.maximum(males + mtf * released, 1)

        escapees = viability * released * males / FEMALES  # they breed only while there are wild males to meet
        breeding = (mothers + ESCAPEE_FECUNDITY * escapees) / FEMALES
        hatched = rng.poisson(2 * FEMALES * DEATH * GROWTH * breeding / (1 + (GROWTH - 1) * breeding))
        emerging = rng.binomial(larvae, MATURING)
        daughters = rng.binomial(emerging, 0.5)
        larvae += hatched - emerging

        barren = rng.binomial(females - mothers, 1 - DEATH)
        mothers = rng.binomial(mothers, 1 - DEATH)
        females = barren + mothers + daughters
        mothers += rng.binomial(daughters, fertile_mating)
        males = rng.binomial(males, 1 - DEATH) + emerging - daughters
        abundance[day] = females / FEMALES

    return pd.DataFrame(
        {
            "reduction": np.clip(1 - abundance[SETTLING_DAYS:].mean(axis=0), 0, 1).round(2),
            "protection": (abundance < PROTECTIVE).sum(axis=0),
            "eliminated": (females + larvae == 0).astype(int),
        },
        index=settings.index,
    )


def example_table(runs: int = 400, seed: int = 0) -> pd.DataFrame:
    low, high = np.array(list(RANGES.values())).T
    whole = np.isin(list(RANGES), WHOLE)
    spread = qmc.scale(qmc.LatinHypercube(len(RANGES), rng=seed).random(runs), low, high + whole)
    settings = pd.DataFrame(np.where(whole, np.floor(spread), spread.round(3)), columns=list(RANGES))
    settings = settings.astype(dict.fromkeys(WHOLE, int))
    return settings.join(simulate(settings, seed))


if __name__ == "__main__":
    example_table().to_csv(Path(__file__).with_suffix(".csv"), index=False, lineterminator="\n")
