"""Random forests and boosted trees, fitted by their libraries and kept as plain nodes."""

import json
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
lazy import lightgbm
lazy import xgboost
lazy from sklearn.ensemble import RandomForestRegressor

from superlearner.candidates.losses import LOG_LOSS, SQUARED_ERROR
from superlearner.candidates.records import Task
from superlearner.predictors import Model, Trees

DEPTH = 40
FOREST_LEAVES = 150_000

Nodes = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # one tree's feature, value, left and right


def _joined(trees: Iterable[Nodes]) -> Trees:
    features, values, lefts, rights = zip(*trees, strict=True)
    sizes = np.array([len(feature) for feature in features])
    start = np.repeat(sizes.cumsum() - sizes, sizes)
    feature = np.concatenate(features).clip(-1)
    left, right = (np.where(feature < 0, -1, np.concatenate(side) + start).astype(np.int32) for side in (lefts, rights))
    return Trees(feature.astype(np.int32), np.concatenate(values).astype(float), left, right)


class _Ranks:
    """XGBoost and scikit-learn split in single precision, which holds ranks exactly but not every input."""

    def __init__(self, X: np.ndarray) -> None:
        self.levels, ranks = zip(*(np.unique(column, return_inverse=True) for column in X.T), strict=True)
        self.X = np.array(ranks, dtype=np.float32).T

    def in_input_units(self, trees: Trees) -> Trees:
        value = trees.value.copy()
        for column, levels in enumerate(self.levels):
            splits = trees.feature == column
            padded = np.concatenate([levels[:1] - np.ptp(levels), levels, levels[-1:] + np.ptp(levels)])
            below = np.floor(value[splits]).astype(int).clip(-1, len(levels) - 1) + 1
            value[splits] = (padded[below] + padded[below + 1]) / 2
        return replace(trees, value=value)


def fit_random_forest(task: Task, trees: int, leaf_rows: int) -> Model:
    ranks = _Ranks(task.X)
    forest = RandomForestRegressor(
        trees,
        min_samples_leaf=leaf_rows,
        max_features=0.6,
        max_depth=DEPTH,
        max_leaf_nodes=FOREST_LEAVES // trees,
        random_state=task.seed,
    ).fit(ranks.X, task.y, task.weight)
    nodes = _joined(
        (t.feature, np.where(t.feature < 0, t.value[:, 0, 0] / trees, t.threshold), t.children_left, t.children_right)
        for t in (member.tree_ for member in forest.estimators_)
    )
    return Model((ranks.in_input_units(nodes),), link=task.loss.least_squares_link)


def _lightgbm_nodes(text: str) -> Nodes:
    """From one tree of LightGBM's text format, in which child ~k is leaf k."""
    fields = dict(line.split("=") for line in text.split("\n\n")[0].splitlines()[1:])
    thresholds, leaves = (np.array(fields[name].split(), dtype=float) for name in ("threshold", "leaf_value"))
    feature, left, right = (
        np.array(fields[name].split() + ["-1"] * len(leaves), dtype=int)
        for name in ("split_feature", "left_child", "right_child")
    )
    left, right = (np.where(child < 0, len(thresholds) + ~child, child) for child in (left, right))
    return feature, np.concatenate([thresholds, leaves]), left, right


def fit_lightgbm(task: Task, trees: int, learning_rate: float, leaves: int) -> Model:
    rows, start = len(task.y), task.loss.before_link(task.mean)
    options = {
        "objective": {SQUARED_ERROR: "regression", LOG_LOSS: "cross_entropy"}[task.loss],
        "learning_rate": learning_rate,
        "num_leaves": int(np.clip(rows // 25, min(4, leaves), leaves)),
        "max_depth": DEPTH,
        "min_data_in_leaf": int(np.clip(rows // 200, 2, 20)),
        "min_data_in_bin": 1,
        "max_bin": 63 if rows < 2000 else 255,
        "lambda_l2": 1.0,
        "feature_pre_filter": False,
        "force_col_wise": True,
        "deterministic": True,
        "num_threads": 1,
        "seed": task.seed,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(task.X, task.y, weight=task.weight, init_score=np.full(rows, start))
    text = lightgbm.train(options, data, trees, keep_training_booster=True).model_to_string()
    nodes = _joined(map(_lightgbm_nodes, text.split("\nTree=")[1:]))
    return Model((nodes,), start, task.loss.link)


def _xgboost_nodes(tree: dict) -> Nodes:
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    value = np.array(tree["split_conditions"])
    # XGBoost goes left below a threshold, not at it.
    return np.where(left < 0, -1, tree["split_indices"]), np.where(left < 0, value, np.ceil(value) - 1), left, right


def fit_xgboost(task: Task, trees: int, learning_rate: float, depth: int) -> Model:
    ranks, start = _Ranks(task.X), task.loss.before_link(task.mean)
    options = {
        "objective": {SQUARED_ERROR: "reg:squarederror", LOG_LOSS: "reg:logistic"}[task.loss],
        "learning_rate": learning_rate,
        "max_depth": depth,
        "subsample": 0.8,
        "nthread": 1,
        "seed": task.seed,
    }
    data = xgboost.DMatrix(ranks.X, task.y, weight=task.weight, base_margin=np.full(len(task.y), start), nthread=1)
    saved = json.loads(xgboost.train(options, data, trees).save_raw("json"))
    nodes = _joined(map(_xgboost_nodes, saved["learner"]["gradient_booster"]["model"]["trees"]))
    return Model((ranks.in_input_units(nodes),), start, task.loss.link)
