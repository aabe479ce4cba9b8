"""Replicates, failed runs and row filters."""

import numpy as np
import pandas as pd


def setting_ids(settings: pd.DataFrame | np.ndarray) -> np.ndarray:
    """Equal rows share an id, 0 to k-1 in order of first appearance. A gap equals a gap."""
    frame = pd.DataFrame(settings, copy=False)
    ids = np.zeros(len(frame), dtype=np.int64)
    for _, values in frame.items():
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        ids, seen = pd.factorize(ids * len(distinct) + codes)
        if len(seen) == len(frame):
            break
    return ids
