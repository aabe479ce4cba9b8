"""How far apart settings are, and where they lie among the runs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from superlearner.emulator.space import Space
from superlearner.predictors import nearest

MAX_REFERENCE_RUNS = 5000
IDLE_SHARE = 0.05  # of the importance, spread over all inputs: one may only seem idle for want of runs


def place(space: Space, coded: np.ndarray, emphasis: np.ndarray | float = 1.0) -> np.ndarray:
    """Coordinates for every distance between settings. An input's range, on its own scale, or a change of its label
    is a distance of its `emphasis`. A gap lies in the middle."""
    along = [codes if each.levels else each.position(codes) for each, codes in zip(space, coded.T, strict=True)]
    widths = np.array(space.widths())
    stretch = emphasis * np.where(widths > 1, 0.5**0.5, 1)  # a change of label moves two features
    return np.nan_to_num(space.features(np.column_stack(along)), nan=0.5) * np.repeat(stretch, widths)


def emphasis_of(importance: np.ndarray, idle_share: float = IDLE_SHARE) -> np.ndarray:
    """1 for the input that matters most, and less for the others."""
    shares = importance / (importance.sum() or 1) + idle_share / len(importance)
    return np.sqrt(shares / shares.max())


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    space: Space
    runs: np.ndarray  # the distinct settings that were trained on, coded, in random order
    rows: np.ndarray  # a position in the table for each
    groups: np.ndarray  # that they were held out in
    failed: np.ndarray  # the settings at which a run failed
    emphasis: np.ndarray  # of each input, in what counts as far

    def nearest_runs(self, coded: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Distances to the `count` nearest settings that were run, and their positions in `runs`."""
        return nearest(place(self.space, coded), self._places, count)

    def is_far(self, coded: np.ndarray) -> np.ndarray:
        """Whether each setting is clearly further from the runs than they are from each other."""
        return nearest(place(self.space, coded, self.emphasis), self._emphasised, 1)[0][:, 0] > self._far

    def near_failed(self, coded: np.ndarray) -> np.ndarray:
        """Whether a failed run is about as near as the nearest run that worked."""
        return self.clearance(coded) <= 1.1

    def clearance(self, coded: np.ndarray, worked: int = 1, emphasis: np.ndarray | float = 1.0) -> np.ndarray:
        """The distance to the nearest failed run, over that which takes in so many that `worked`."""
        if not len(self.failed):
            return np.full(len(coded), np.inf)
        where = place(self.space, coded, emphasis)
        to_failed, to_worked = (
            nearest(where, place(self.space, runs[:MAX_REFERENCE_RUNS], emphasis), count)[0][:, -1]
            for runs, count in ((self.failed, 1), (self.runs, worked))
        )
        return to_failed / (to_worked + 1e-300)

    @cached_property
    def dependent(self) -> bool:
        """Whether two inputs are clearly correlated in rank, so that drawing them apart gives unlikely settings."""
        kept = min(1, MAX_REFERENCE_RUNS / len(self.runs))  # the failed runs were part of the design too
        failed = np.random.default_rng(0).permutation(self.failed)[: int(kept * len(self.failed))]
        design = np.vstack([self.runs[:MAX_REFERENCE_RUNS], failed])
        sample = pd.DataFrame(design[:, np.array(self.space.widths()) == 1])
        ranks = sample.loc[:, sample.nunique() > 1].rank().to_numpy()
        if ranks.shape[1] < 2:
            return False
        strongest = np.abs(np.triu(np.corrcoef(ranks.T), 1)).max()
        by_chance = np.sqrt(2 * np.log(50 * ranks.shape[1] ** 2) / len(ranks))
        return bool(strongest > max(0.3, min(by_chance, 0.9)))

    @cached_property
    def _places(self) -> np.ndarray:
        return place(self.space, self.runs)

    @cached_property
    def _emphasised(self) -> np.ndarray:
        return place(self.space, self.runs[:MAX_REFERENCE_RUNS], self.emphasis)

    @cached_property
    def _far(self) -> float:
        reference, groups = self._emphasised, self.groups[:MAX_REFERENCE_RUNS]
        groups = groups if np.ptp(groups) else np.arange(len(groups))
        return 1.25 * float(np.quantile(nearest(reference[:500], reference, 1, (groups[:500], groups))[0], 0.95))
