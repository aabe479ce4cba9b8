"""Searching among very many inputs: the minor ones are set once, by their slopes, and the search moves the rest.

The optimiser tries settings in proportion to its inputs, so with all of them its time would grow as their square.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.sparse.linalg import lsqr

from superlearner.emulator import Space
from superlearner.explore.sampling import even_units
from superlearner.explore.search.optimiser import SURVEY, Measure

SEARCHED_INPUTS = 64
BALANCES = 256  # of the aims and the limits, that are tried


@dataclass(frozen=True, eq=False)
class Narrowed:
    space: Space  # of the searched inputs
    columns: np.ndarray  # their places among all the inputs
    held: np.ndarray  # a coded setting, for the others

    def widened(self, coded: np.ndarray) -> np.ndarray:
        whole = np.tile(self.held, (len(coded), 1))
        whole[:, self.columns] = coded
        return whole


def narrowed(measure: Measure, space: Space, importance: np.ndarray, seed: int) -> Narrowed:
    if len(space) <= SEARCHED_INPUTS:
        return Narrowed(space, np.arange(len(space)), np.zeros(len(space)))
    columns = np.sort(np.argsort(-importance, kind="stable")[:SEARCHED_INPUTS])
    unit = even_units(SURVEY, len(space), seed)
    costs, slack, _ = measure(space.from_unit(unit))
    gains, centred = np.hstack([-costs.sum(axis=1, keepdims=True), slack]), unit - unit.mean(axis=0)
    slopes = np.array([lsqr(centred, each - each.mean(), iter_lim=25)[0] for each in gains.T])
    balances = np.random.default_rng(seed).exponential(size=(BALANCES, len(slopes))) ** 3
    corners = space.from_unit((balances @ slopes > 0).astype(float))
    costs, slack, _ = measure(corners)
    best = np.lexsort([costs.sum(axis=1), np.maximum(-slack, 0).sum(axis=1)])[0]
    return Narrowed(Space(tuple(space.inputs[column] for column in columns)), columns, corners[best])
