"""Test error, CPU time, peak memory and interval coverage of Superlearner and of the peers that are installed.

    python benchmarks/accuracy.py [FOLDER] [--tables NAME ...] [--methods NAME ...]

FOLDER holds NAME.train.csv and NAME.test.csv, with the output last. Without it, tables are generated from standard
test functions. Error is test RMSE over the test output's standard deviation. Every run has a fresh process and one
thread. Its time covers training alone: library imports are reported beside it.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from accuracy_tables import RECIPES, Problem, from_folder

Predict = Callable[[pd.DataFrame], Any]  # test inputs -> predictions, or (predictions, lower, upper)
PEER_GP_ROWS = 2000  # past this, scikit-learn's Gaussian process and SMT's take hours


def superlearner(X: pd.DataFrame, y: pd.Series, preset: str = "recommended") -> Predict:
    from superlearner import train

    emulator = train(X.join(y), [y.name], list(X), preset=preset, n_jobs=1, cache=False)
    return lambda test: tuple(frame[y.name] for frame in (emulator.predict(test), *emulator.interval(test, 0.9)))


def quick(X: pd.DataFrame, y: pd.Series) -> Predict:
    return superlearner(X, y, "quick")


def pgsit(X: pd.DataFrame, y: pd.Series) -> Predict:
    return superlearner(X, y, "pgsit")


def hand_built_gp(X: pd.DataFrame, y: pd.Series) -> Predict:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    lengths = np.full(X.shape[1], np.sqrt(X.shape[1]))
    kernel = ConstantKernel() * Matern(lengths, nu=2.5) + WhiteKernel(1e-2, (1e-10, 1e5))
    return make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True)).fit(X, y).predict


def lightgbm_600(X: pd.DataFrame, y: pd.Series) -> Predict:
    from lightgbm import LGBMRegressor

    model = LGBMRegressor(n_estimators=600, learning_rate=0.06, n_jobs=1, verbose=-1).fit(X.to_numpy(), y)
    return lambda test: model.predict(test.to_numpy())


def smt_kriging(X: pd.DataFrame, y: pd.Series) -> Predict:
    from smt.surrogate_models import KRG

    model = KRG(corr="matern52", eval_noise=True, n_start=2, hyper_opt="TNC", print_global=False)
    model.set_training_values(X.to_numpy(dtype=float), y.to_numpy(dtype=float))
    model.train()
    return lambda test: model.predict_values(test.to_numpy(dtype=float)).ravel()


# Each method, the modules that it loads, and the most rows that it is given.
METHODS: dict[str, tuple[Callable[..., Predict], list[str], float]] = {
    "superlearner": (superlearner, ["superlearner.emulator", "lightgbm"], np.inf),
    "quick": (quick, ["superlearner.emulator"], np.inf),
    "pgsit": (pgsit, ["superlearner.emulator", "lightgbm", "xgboost"], np.inf),
    "hand_built_gp": (hand_built_gp, ["sklearn.gaussian_process"], PEER_GP_ROWS),
    "lightgbm_600": (lightgbm_600, ["lightgbm"], np.inf),
    "smt_kriging": (smt_kriging, ["smt.surrogate_models"], PEER_GP_ROWS),
}


def measure(method: str, problem: Problem) -> dict[str, float]:
    fit, modules, _ = METHODS[method]
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        started = time.process_time()
        for module in modules:
            import_module(module)
        imported = time.process_time()
        predict = fit(problem.train.iloc[:, :-1], problem.train.iloc[:, -1])
        trained = time.process_time()
        answer = predict(problem.test.iloc[:, :-1])
    predicted, *interval = answer if isinstance(answer, tuple) else (answer,)
    return {
        "error": np.sqrt(np.mean((np.asarray(predicted) - problem.truth) ** 2)) / problem.truth.std(),
        "cpu_seconds": trained - imported,
        "import_seconds": imported - started,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        "coverage": problem.test.iloc[:, -1].between(*interval).mean() if interval else np.nan,
    }


def main() -> None:
    installed = [name for name, (_, modules, _) in METHODS.items() if find_spec(modules[0].partition(".")[0])]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="only these tables")
    parser.add_argument("--methods", nargs="+", choices=installed, default=installed)
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

    problems = from_folder(options.folder) if options.folder else (r.problem(name) for name, r in RECIPES.items())
    results = []
    for problem in (problem for problem in problems if not options.tables or problem.name in options.tables):
        for method in (method for method in options.methods if len(problem.train) <= METHODS[method][2]):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                figures = process.submit(measure, method, problem).result()
            results.append({"table": problem.name, "method": method} | figures)
            print(problem.name, method, *(f"{name}={value:.4g}" for name, value in figures.items()), flush=True)
    if not results:
        parser.error("no table matched")

    frame = pd.DataFrame(results)
    for figure in ("error", "cpu_seconds"):
        table = frame.pivot_table(figure, "table", "method", sort=False)
        table.loc["geometric mean"] = np.exp(np.log(table).mean(skipna=False))
        print(f"\n{figure}\n{table.to_string(float_format='{:.3g}'.format, na_rep='')}")


if __name__ == "__main__":
    main()
