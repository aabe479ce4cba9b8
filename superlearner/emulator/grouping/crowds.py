"""Runs that crowd together, as an optimiser's do, or those that were exported twice with different rounding.

This is nearest-neighbour distance matching: runs are gathered into ever wider clusters, until a held-out run is as far
from the other clusters as a setting drawn from the ranges is from the table.
"""

import numpy as np
import pandas as pd
lazy from scipy.spatial import KDTree
lazy from scipy.special import bdtrc

from superlearner.emulator.neighbourhood import place
from superlearner.emulator.space import FEW_LEVELS, Space
from superlearner.predictors import nearest
from superlearner.tables import setting_ids, without_copies

PROBES = 200
FEWEST_CLUSTERS = 8
CLOSE = (0.05, 0.2, 0.5)  # of the usual distance to a run


def crowds(space: Space, coded: np.ndarray, of_runs: bool) -> np.ndarray | None:
    """A cluster for each of these settings, or None where they crowd no more than independent inputs would.

    An input with few levels may only count repeats, and is passed over unless these are known to be inputs `of_runs`.
    Whole runs are then held out already, and only their near copies need joining.
    """
    columns = _free_columns(space, coded, 1 if of_runs else FEW_LEVELS)
    # Steps that recur exactly would hide the runs, if the other inputs waver a little from step to step.
    wavering = [column for column in columns if len(np.unique(coded[:, column])) > len(coded) / 2]
    if 1 < len(wavering) < len(columns) and (found := _crowds(space, coded, wavering, True)) is not None:
        return found
    return _crowds(space, coded, columns, of_runs) if columns else None


def _crowds(space: Space, coded: np.ndarray, columns: list[int], near_copies_only: bool) -> np.ndarray | None:
    space, ids = Space(tuple(space.inputs[column] for column in columns)), setting_ids(coded[:, columns])
    points = place(space, coded[np.unique(ids, return_index=True)[1]][:, columns])
    rng = np.random.default_rng(0)
    explored = _distance(place(space, space.from_unit(rng.random((PROBES, len(space))))), points)
    # Inputs that are merely bell-shaped or skewed lie as close together when each is shuffled on its own.
    shuffled = np.column_stack([rng.choice(values, PROBES) for values in points.T])
    expected = _distance(shuffled, points) if len(space) > 1 else explored
    actual = nearest(points[:PROBES], points, 2)[0][:, 1]
    usual = np.median(expected)
    in_clumps = [_far_more(actual < share * usual, expected < share * usual) for share in CLOSE]
    along_paths = len(actual) >= 50 and actual.mean() < min(0.8 * expected.mean(), 0.5 * explored.mean())
    if not (in_clumps[0] if near_copies_only else any(in_clumps) or along_paths):
        return None
    radius, found = max(CLOSE) * (usual or np.median(explored)), None  # shuffled sweeps mostly land on a run
    while (clusters := _clusters(points, radius)).max() + 1 >= FEWEST_CLUSTERS:
        found, radius = clusters, 1.3 * radius
        probes = rng.permutation(len(points))
        probes = probes[np.unique(clusters[probes], return_index=True)[1]][:PROBES]
        apart = nearest(points[probes], points, 1, (clusters[probes], clusters))[0]
        if np.all(np.quantile(apart, [0.2, 0.6]) >= 0.85 * np.quantile(explored, [0.2, 0.6])):
            break
    return None if found is None else found[ids]


def _free_columns(space: Space, coded: np.ndarray, few: int) -> list[int]:
    """The inputs with more than a `few` values, less any that others fix, as they do the last share of a mixture."""
    sample = pd.DataFrame(coded[:2000])
    sample = sample.loc[:, (sample.nunique() > few) & np.array([not each.levels for each in space])]
    sample = sample[without_copies(sample, 0.9999)]
    if sample.shape[1] < 2 or len(sample) <= 2 * sample.shape[1]:
        return sample.columns.tolist()
    standard = ((sample - sample.mean()) / sample.std()).fillna(0).to_numpy() / np.sqrt(len(sample))
    return sample.columns[np.abs(np.linalg.qr(standard).R.diagonal()) > 0.02].tolist()


def _distance(probes: np.ndarray, points: np.ndarray) -> np.ndarray:
    return nearest(probes, points, 1)[0][:, 0]


def _far_more(actual: np.ndarray, expected: np.ndarray) -> bool:
    usual, pairs = (expected.sum() + 1) / (len(expected) + 1), len(actual) // 2  # two close runs count each other
    return bool(actual.mean() > 2.5 * usual + 0.06 and bdtrc(actual.sum() // 2 - 1, pairs, usual) < 1e-4)


def _clusters(points: np.ndarray, radius: float) -> np.ndarray:
    """Each point in turn, unless it is taken, takes all those within the radius that are not."""
    tree, clusters, count = KDTree(points), np.full(len(points), -1), 0
    for position, point in enumerate(points):
        if clusters[position] < 0:
            near = np.array(tree.query_ball_point(point, radius))
            clusters[near[clusters[near] < 0]] = count
            count += 1
    return clusters
