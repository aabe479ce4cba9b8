"""Wild runs: the few whose results have nothing to do with those around them, as when a solver diverges.

A run is wild when a fit to the other runs misses it by far more than the tail of their own misses can explain, and no
run near it leans the same way. So a heavy tail stays, and so does a peak that has a shoulder.
"""

from dataclasses import dataclass

import numpy as np

from superlearner.candidates import Choice, one_thread
from superlearner.notes import Note, Topic
from superlearner.predictors import nearest
from superlearner.wording import counted, joined, plural
lazy from superlearner.candidates.gp.process import Process

PILOT_ROWS, PILOT = 200, Choice("gp_light", {"directions": 0, "effort": 0.45})
FEWEST_ROWS = 20
MOST_SHARE, SUSPECT_SHARE = 0.03, 0.06
LEAST_MISS, NO_MISS = 0.5, 1e-3  # standard deviations of the output
LEAST_GAP, SURPRISE = 2.5, 7.0  # a ratio of two misses, and minus the log of its chance
NEIGHBOURS = 4
NOISY = 0.1  # standard deviations of the output, by which ordinary runs are missed


@dataclass(frozen=True, eq=False)
class WildRuns:
    rows: np.ndarray  # positions in the table
    observed: np.ndarray
    predicted: np.ndarray  # by the emulator, which was trained without them

    def note(self, output: str, with_rows: bool = True) -> Note:
        where = f" ({plural(len(self.rows), 'row')} {joined(f'{row + 1:,}' for row in self.rows)})" if with_rows else ""
        text = (
            f"{counted(len(self.rows), 'wild run')} of '{output}' left out{where}: nothing in the runs around "
            "supports such a result. The score is for the other runs."
        )
        return Note(text, Topic.ROWS, output, caveat=True)


def wild_runs(places: np.ndarray, y: np.ndarray, counts: bool = False) -> np.ndarray:
    """A mask of the rows, which must be in random order. `places` are their coordinates for distances."""
    wild, (low, high) = np.zeros(len(y), dtype=bool), np.quantile(y, [SUSPECT_SHARE, 1 - SUSPECT_SHARE])
    if len(y) < FEWEST_ROWS or low == high:
        return wild
    tamed = y.clip(1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low)
    misses = y - _pilot(places, tamed, ~wild)
    usual = np.quantile(np.abs(misses), 1 - MOST_SHARE - min(10 / len(y), 0.1))
    if np.abs(misses).max() < max(LEAST_MISS * tamed.std(), LEAST_GAP * usual):
        return wild
    trusted = np.abs(misses) < np.quantile(np.abs(misses), 1 - max(SUSPECT_SHARE, 3.5 / len(y)))
    misses = y - _pilot(places, y, trusted)
    order = np.argsort(-np.abs(misses))
    count = _count_beyond_the_tail(np.abs(misses[order]) / tamed.std())
    wild[order[:count]] = True
    if count and usual > NOISY * tamed.std():
        # A random simulator may give any of its usual results at any setting, and a count may come to nothing.
        least, most = (0 if counts else y[~wild].min()), y[~wild].max()
        wild &= np.abs(y - (least + most) / 2) > 0.6 * (most - least)
    return wild & ~_corroborated(places, misses, wild) if wild.any() else wild


def _pilot(places: np.ndarray, y: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    """Each row's prediction from a sample of the trusted rows, without itself."""
    rows = np.flatnonzero(trusted)[:PILOT_ROWS]
    if not (len(rows) and np.ptp(y[rows]) and np.ptp(places[rows], axis=0).any()):
        return y
    with one_thread():
        pilot = Process.fitted(PILOT, places[rows], y[rows], warps_output=False)
        predicted = pilot.predictor.predict(places)
        predicted[rows] = pilot.left_out()
    return predicted


def _count_beyond_the_tail(sizes: np.ndarray) -> int:
    """Of falling `sizes`. In a tail of index g, the kth largest is r times the next with a chance of r ** (-k / g)."""
    logs = np.log(sizes + NO_MISS)
    most = min(max(3, int(MOST_SHARE * len(sizes))), len(sizes) // 10, int(np.sum(sizes >= LEAST_MISS)))
    for count in most - np.flatnonzero(-np.diff(logs[: most + 1])[::-1] > np.log(LEAST_GAP)):
        tail = logs[count : count + max(8, len(sizes) // 10)]
        if count * (logs[count - 1] - logs[count]) > SURPRISE * np.mean(tail[:-1] - tail[-1]):  # Hill's estimate of g
            return int(count)
    return 0


def _corroborated(places: np.ndarray, misses: np.ndarray, wild: np.ndarray) -> np.ndarray:
    """Which wild rows have a shoulder beside them, or two more of their kind: one may lie near by chance."""
    rows = np.flatnonzero(wild)
    least = np.maximum(3 * np.quantile(np.abs(misses), 0.9), 0.01 * np.abs(misses[rows, None]))

    def agreeing(others: np.ndarray) -> np.ndarray:
        return (misses[others] * np.sign(misses[rows, None]) > least) & (others != rows[:, None])

    distances, near = nearest(places[rows], places, NEIGHBOURS + 1)
    is_replicate = distances == 0  # two runs of a setting that agree are no accident
    found = (agreeing(near) & (~wild[near] | is_replicate)).any(axis=1) | (agreeing(near).sum(axis=1) >= 2)
    for values in places.T:  # the runs on a ridge are close in one input only
        if len(np.unique(values)) > len(values) / 2:
            order = np.argsort(values)
            start = (np.argsort(order)[rows] - NEIGHBOURS // 2).clip(0, len(order) - NEIGHBOURS - 1)
            found |= agreeing(order[start[:, None] + np.arange(NEIGHBOURS + 1)]).sum(axis=1) >= 2
    return np.isin(np.arange(len(wild)), rows[found])
