"""Feed-forward networks, trained by Adam in single precision with a decaying learning rate."""

from itertools import pairwise

import numpy as np

from superlearner.candidates.forms.network import Network
from superlearner.candidates.forms.transforms import LOGISTIC, Link
from superlearner.candidates.predictor import Model
from superlearner.candidates.records import Task

SMALL_NETWORK = 150  # parameters; up to here a network can die or stall, so several starts are tried
STARTS = 4
MOST_WORK = 2e11  # multiplications in one training, whatever the layers


class Trainer:
    """One network's parameters, held in a flat array so that Adam updates them in a few operations."""

    def __init__(self, widths: tuple[int, ...], activation: str, binary: bool, rng: np.random.Generator) -> None:
        self.widths, self.activation, self.binary, self.rng = widths, activation, binary, rng
        self.parameters = np.zeros(parameter_count(widths), dtype=np.float32)
        self.gradient = np.zeros_like(self.parameters)
        self.layers, self.layer_gradients = self._layers(self.parameters), self._layers(self.gradient)
        for layer in self.layers:
            layer[:-1] = rng.normal(0, 1 / np.sqrt(len(layer) - 1), layer[:-1].shape)
            layer[-1] = rng.uniform(0, 0.3, layer.shape[1])
        self.layers[-1] *= np.float32(0.1)

    def _layers(self, flat: np.ndarray) -> list[np.ndarray]:
        """Views of each layer's weights, with its biases as the last row."""
        ends = np.cumsum([(before + 1) * after for before, after in pairwise(self.widths)])
        return [part.reshape(-1, width) for part, width in zip(np.split(flat, ends[:-1]), self.widths[1:], strict=True)]

    def _activated(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The activation and its slope."""
        if self.activation == "relu":
            return np.maximum(values, 0), values > 0
        if self.activation == "tanh":
            values = np.tanh(values)
            return values, 1 - values * values
        gate = 1 / (1 + np.exp(np.minimum(-values, 30)))
        values *= gate
        return values, gate + values * (1 - gate)

    def backpropagate(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        """Sets the gradient of the batch's mean loss: half the squared error, or the log loss."""
        inputs, slopes = [X], []
        for layer in self.layers[:-1]:
            values, slope = self._activated(inputs[-1] @ layer[:-1] + layer[-1])
            inputs.append(values)
            slopes.append(slope)
        answer = (inputs[-1] @ self.layers[-1][:-1] + self.layers[-1][-1])[:, 0]
        error = (((LOGISTIC.apply(answer) if self.binary else answer) - y) * weight / len(y))[:, None]
        ones = np.ones(len(y), dtype=np.float32)
        for depth in reversed(range(len(self.layers))):
            np.dot(inputs[depth].T, error, out=self.layer_gradients[depth][:-1])
            np.dot(ones, error, out=self.layer_gradients[depth][-1])
            if depth:
                error = np.dot(error, self.layers[depth][:-1].T)
                error *= slopes[depth - 1]

    def train(self, task: Task, steps: int, batch: int, rate: float, alpha: float) -> None:
        X, y, weight = (array.astype(np.float32) for array in (task.X, task.y, task.weight))
        penalty = np.full_like(self.parameters, alpha / min(len(y), 200))  # as scikit-learn scales alpha
        for layer in self._layers(penalty):
            layer[-1] = 0
        momentum, size = np.zeros_like(self.parameters), np.zeros_like(self.parameters)
        queue = np.empty(0, dtype=int)
        for step in range(1, steps + 1):
            if len(queue) < batch:
                queue = self.rng.permutation(len(y))
            rows, queue = queue[:batch], queue[batch:]
            self.backpropagate(X.take(rows, axis=0), y[rows], weight[rows])
            self.gradient += penalty * self.parameters
            momentum += 0.1 * (self.gradient - momentum)
            size += 0.01 * (self.gradient * self.gradient + 1e-20 - size)
            progress = step / steps
            pace = rate * min(20 * progress, 1 - progress) * (1 - 0.99**step) ** 0.5
            self.parameters -= pace * momentum / (np.sqrt(size) + 1e-8)

    def network(self) -> Network:
        layers = [layer.astype(float) for layer in self.layers]
        return Network(self.activation, tuple(layer[:-1] for layer in layers), tuple(layer[-1] for layer in layers))


def parameter_count(widths: tuple[int, ...]) -> int:
    return sum((before + 1) * after for before, after in pairwise(widths))


def schedule(rows: int, parameters: int, passes: int) -> tuple[int, int]:
    """Steps and batch size."""
    batch = min(rows, 128 if rows < 50_000 else 256)
    steps = min(max(passes * rows // batch, 3 * passes), 100 * passes, MOST_WORK / (3 * batch * parameters))
    return int(steps), batch


def network_seconds(rows: int, features: int, layers: tuple[int, ...], passes: int, **_: object) -> float:
    parameters = parameter_count((features, *layers, 1))
    steps, batch = schedule(rows, parameters, passes)
    return (
        steps
        * (4e-5 + 2e-5 * len(layers) + 2e-10 * batch * parameters)
        * (STARTS if parameters <= SMALL_NETWORK else 1)
    )


def fit_network(task: Task, activation: str, layers: tuple[int, ...], alpha: float, passes: int) -> Model:
    widths = (task.X.shape[1], *layers, 1)
    parameters = parameter_count(widths)
    steps, batch = schedule(len(task.y), parameters, passes)
    rng = np.random.default_rng(task.seed)
    models = []
    for _ in range(STARTS if parameters <= SMALL_NETWORK else 1):
        trainer = Trainer(widths, activation, task.binary, rng)
        trainer.train(task, steps, batch, min(0.03, 0.08 / max(layers) ** 0.5), alpha)
        models.append(Model((trainer.network(),), link=LOGISTIC if task.binary else Link()))
    if len(models) == 1:
        return models[0]
    return min(models, key=lambda model: task.weight @ (model.predict(task.X) - task.y) ** 2)
