"""A feed-forward network with one output."""

from dataclasses import dataclass

import numpy as np

from superlearner.predictors.base import Form, blocks, require, require_shape

ACTIVATIONS = ("tanh", "relu", "silu")


def activate(name: str, values: np.ndarray) -> np.ndarray:
    """Overwrites its argument."""
    if name == "relu":
        return np.maximum(values, 0, out=values)
    if name == "tanh":
        return np.tanh(values, out=values)
    values *= 0.5  # x * logistic(x), through tanh because that cannot overflow
    values *= 1 + np.tanh(values)
    return values


@dataclass(frozen=True, eq=False)
class Network(Form):
    activation: str
    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    def predict(self, X: np.ndarray) -> np.ndarray:
        result = np.empty(len(X))
        for rows in blocks(len(X), max(map(len, self.biases))):
            values = X[rows] @ self.weights[0] + self.biases[0]
            for weights, bias in zip(self.weights[1:], self.biases[1:], strict=True):
                values = activate(self.activation, values) @ weights
                values += bias
            result[rows] = values[:, 0]
        return result

    def scaled(self, factor: float) -> Network:
        weights, biases = ((*arrays[:-1], factor * arrays[-1]) for arrays in (self.weights, self.biases))
        return Network(self.activation, weights, biases)

    def check(self, n_features: int) -> None:
        require(self.activation in ACTIVATIONS, "a network's activation is unknown")
        require(len(self.weights) == len(self.biases) > 0, "a network's layers do not match")
        width = n_features
        for weights, bias in zip(self.weights, self.biases, strict=True):
            require_shape(weights, width, None)
            width = weights.shape[1]
            require_shape(bias, width)
        require(width == 1, "a network has several outputs")
