"""Curves against principal components with a Gaussian process each: python benchmarks/curves.py [FOLDER].

FOLDER may hold further tasks in the wide form, as NAME.train.csv and NAME.test.csv.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

import superlearner as sl  # noqa: E402
from superlearner.tables import as_runs  # noqa: E402
from tests import true_curves as true  # noqa: E402


def usual_method(design: pd.DataFrame, curves: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    components = PCA(min(16, curves.shape[1])).fit(curves)
    kernel = ConstantKernel() * Matern(np.ones(design.shape[1]), nu=2.5) + WhiteKernel(1e-4, (1e-10, 10))
    X, wanted = ((each - design.mean()) / design.std() for each in (design, new))
    with warnings.catch_warnings(action="ignore"):
        fits = [
            GaussianProcessRegressor(kernel, normalize_y=True).fit(X, each) for each in components.transform(curves).T
        ]
    return components.inverse_transform(np.column_stack([each.predict(wanted) for each in fits]))


def measured(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    runs, new = (as_runs(each, [], unasked=True) for each in (train, test))
    ((name, curves),), truth = runs.curves.items(), next(iter(new.curves.values())).values
    design, settings = runs.frame.drop(columns=name), new.frame.drop(columns=name)
    start = time.process_time()
    emulator = sl.train(train, name, list(design), n_jobs=1, cache=False)
    seconds, (lower, upper) = time.process_time() - start, emulator.bands(settings)
    ours, usual = (
        true.error(each, truth) for each in (emulator.curves(settings), usual_method(design, curves.values, settings))
    )
    covered = ((lower <= truth + 1e-12) & (truth <= upper + 1e-12)).mean(axis=None)
    return {"error": ours, "usual": usual, "ratio": ours / usual, "covered": covered, "CPU seconds": seconds}


if __name__ == "__main__":
    tasks = {
        each.__name__: [true.wide(each, true.settings(each, count, count)) for count in (120, 300)]
        for each in true.CURVES
    }
    for path in sorted(Path(sys.argv[1]).glob("*.train.csv")) if sys.argv[1:] else []:
        name = path.name.removesuffix(".train.csv")
        tasks[name] = [pd.read_csv(path), pd.read_csv(path.with_name(f"{name}.test.csv"))]
    print(
        pd.DataFrame({name: measured(*tables) for name, tables in tasks.items()}).T.to_string(
            float_format="{:.3g}".format
        )
    )
