"""Candidates that go by plain distance between runs: nearest neighbours and support vector regression."""

import numpy as np
lazy from sklearn.svm import SVR

from superlearner.candidates.records import Task
from superlearner.predictors import Kernel, Model, Neighbours


def fit_neighbours(task: Task, neighbours: int) -> Model:
    return Model((Neighbours(task.X, task.y, task.weight, neighbours),), link=task.loss.least_squares_link)


def fit_svr(task: Task, cost: float, epsilon: float) -> Model:
    rate = 1 / np.sqrt(task.X.var(axis=0).sum())
    fitted = SVR(C=cost, epsilon=epsilon, gamma=1.0, max_iter=200_000).fit(task.X * rate, task.y, task.weight)
    if not len(fitted.support_):
        return Model(offset=task.mean)
    axes = rate * np.eye(task.X.shape[1])
    kernel = Kernel("gaussian", np.ones(1), axes, fitted.support_vectors_, fitted.dual_coef_[0])
    return Model((kernel,), float(fitted.intercept_[0]), task.loss.least_squares_link)
