"""Feed-forward networks, trained by Adam in single precision with a decaying learning rate."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from superlearner.candidates.losses import LOG_LOSS
from superlearner.candidates.records import Task
from superlearner.predictors import LOGISTIC, Model, Network

SMALL_NETWORK = 150  # parameters; up to here a network can die or stall, so several starts are tried
STARTS = 4
LOG_LOSS_ERROR = 0.5  # stands in for the error of a yes/no output, whose scatter is fixed
WEIGHT_PRECISION = 20.0  # of the deep network's prior on each weight
MOST_WORK = 3e11  # multiplications in one training, whatever the layers


@dataclass(frozen=True)
class Schedule:
    widths: tuple[int, ...]
    steps: int
    batch: int

    @classmethod
    def of(cls, rows: int, features: int, layers: tuple[int, ...], steps: int) -> Schedule:
        wanted = cls((features, *layers, 1), steps, min(rows, 128 if rows < 50_000 else 256))
        return replace(wanted, steps=min(steps, int(MOST_WORK / (3 * wanted.batch * wanted.parameters))))

    @property
    def parameters(self) -> int:
        return sum((before + 1) * after for before, after in pairwise(self.widths))

    @property
    def seconds(self) -> float:
        per_row = 8e-11 * self.parameters + 3e-9 * sum(self.widths)
        return self.steps * (1.5e-5 * len(self.widths) + self.batch * per_row)


class Trainer:
    """One network's parameters, held in a flat array so that Adam updates them in a few operations."""

    def __init__(self, task: Task, schedule: Schedule, activation: str, rng: np.random.Generator) -> None:
        self.task, self.schedule, self.activation, self.rng = task, schedule, activation, rng
        self.parameters = np.zeros(schedule.parameters, dtype=np.float32)
        self.gradient = np.zeros_like(self.parameters)
        self.layers, self.layer_gradients = self._layers(self.parameters), self._layers(self.gradient)
        self._ones = np.ones(schedule.batch, dtype=np.float32)
        for layer in self.layers:
            layer[:-1] = rng.normal(0, 1 / np.sqrt(len(layer) - 1), layer[:-1].shape)
            layer[-1] = rng.uniform(0, 0.3, layer.shape[1])
        self.layers[-1] *= np.float32(0.1)

    def _layers(self, flat: np.ndarray) -> list[np.ndarray]:
        """Views of each layer's weights, with its biases as the last row."""
        widths = self.schedule.widths
        ends = np.cumsum([(before + 1) * after for before, after in pairwise(widths)])
        return [part.reshape(-1, width) for part, width in zip(np.split(flat, ends[:-1]), widths[1:], strict=True)]

    def _activated(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The activation and its slope."""
        if self.activation == "relu":
            return np.maximum(values, 0), values > 0
        if self.activation == "tanh":
            values = np.tanh(values)
            return values, 1 - values * values
        shut = 1 / (1 + np.exp(values.clip(-20, 20)))
        gate = 1 - shut
        values *= gate
        return values, gate + values * shut

    def backpropagate(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> float:
        """Sets the gradient of half the batch's squared error, or of its log loss. Returns its mean squared error."""
        inputs, slopes = [X], []
        for layer in self.layers[:-1]:
            values, slope = self._activated(inputs[-1] @ layer[:-1] + layer[-1])
            inputs.append(values)
            slopes.append(slope)
        answer = (inputs[-1] @ self.layers[-1][:-1] + self.layers[-1][-1])[:, 0]
        residual = (LOGISTIC.apply(answer) if self.task.loss == LOG_LOSS else answer) - y
        delta = (residual * weight / len(y))[:, None]
        squared_error = float(residual @ delta[:, 0])
        for depth in reversed(range(len(self.layers))):
            np.dot(inputs[depth].T, delta, out=self.layer_gradients[depth][:-1])
            np.dot(self._ones, delta, out=self.layer_gradients[depth][-1])
            if depth:
                delta = np.dot(delta, self.layers[depth][:-1].T)
                delta *= slopes[depth - 1]
        return squared_error

    def train(self, learning_rate: float, penalty: float = 0.0, prior: float = 0.0) -> Network:
        """Squared weights cost `penalty`, plus what a prior of precision `prior` asks at the present error.

        Adam keeps moving averages m of the gradient and v of its square, with β₁ = 0.9 and β₂ = 0.99. Step t is
        -learning rate x m / √(v / (1 - β₂ᵗ)). The rate warms up, in place of m's bias correction, then falls to zero.
        """
        X, y, weight = (array.astype(np.float32) for array in (self.task.X, self.task.y, self.task.weight))
        steps, batch = self.schedule.steps, self.schedule.batch
        penalised = np.ones_like(self.parameters)
        for layer in self._layers(penalised):
            layer[-1] = 0
        first_moment, second_moment = np.zeros_like(self.parameters), np.zeros_like(self.parameters)
        queue, error = np.empty(0, dtype=int), 0.0
        for step in range(1, steps + 1):
            if len(queue) < batch:
                queue = self.rng.permutation(len(y))
            rows, queue = queue[:batch], queue[batch:]
            error += 0.01 * (self.backpropagate(X.take(rows, axis=0), y[rows], weight[rows]) - error)
            progress = step / steps
            # The prior comes in gradually: at the large first errors it would flatten the network for good.
            scatter = LOG_LOSS_ERROR if self.task.loss == LOG_LOSS else error
            strength = penalty + prior * min(1, 2 * progress) * scatter / len(y)
            self.gradient += strength * penalised * self.parameters
            first_moment += 0.1 * (self.gradient - first_moment)
            second_moment += 0.01 * (self.gradient * self.gradient + 1e-20 - second_moment)
            step_size = learning_rate * min(20 * progress, 1 - progress) * (1 - 0.99**step) ** 0.5
            self.parameters -= step_size * first_moment / (np.sqrt(second_moment) + 1e-8)
            if step % 16 == 0:  # weights that decay towards zero would become subnormal numbers, which are slow
                self.parameters[np.abs(self.parameters) < 1e-9] = 0
                first_moment[np.abs(first_moment) < 1e-20] = 0
        layers = [layer.astype(float) for layer in self.layers]
        return Network(self.activation, tuple(layer[:-1] for layer in layers), tuple(layer[-1] for layer in layers))


def _plain_schedule(rows: int, features: int, layers: tuple[int, ...], effort: float) -> tuple[Schedule, int]:
    """The schedule, and the number of starts."""
    schedule = Schedule.of(rows, features, layers, int(effort * np.clip(1.5 * rows, 600, 10_000)))
    return schedule, STARTS if schedule.parameters <= SMALL_NETWORK else 1


def network_seconds(rows: int, features: int, layers: tuple[int, ...], effort: float, **_: object) -> float:
    schedule, starts = _plain_schedule(rows, features, layers, effort)
    return starts * schedule.seconds


def fit_network(task: Task, activation: str, layers: tuple[int, ...], alpha: float, effort: float) -> Model:
    schedule, starts = _plain_schedule(len(task.y), task.X.shape[1], layers, effort)
    rng = np.random.default_rng(task.seed)
    rate, penalty = min(0.03, 0.08 / max(layers) ** 0.5), alpha / min(len(task.y), 200)  # as scikit-learn scales alpha
    networks = [Trainer(task, schedule, activation, rng).train(rate, penalty) for _ in range(starts)]
    models = [Model((network,), link=task.loss.link) for network in networks]
    return min(models, key=lambda model: task.weight @ (model.predict(task.X) - task.y) ** 2)


def _deep_schedule(rows: int, features: int, layers: tuple[int, ...], effort: float) -> Schedule:
    return Schedule.of(rows, features, layers, int(effort * min(400 * rows ** (1 / 3), 50_000)))


def deep_seconds(rows: int, features: int, layers: tuple[int, ...], members: int, effort: float) -> float:
    return members * _deep_schedule(rows, features, layers, effort).seconds


def fit_deep(task: Task, layers: tuple[int, ...], members: int, effort: float) -> Model:
    """The average of some smooth networks, each shrunk as much as its remaining error calls for."""
    schedule = _deep_schedule(len(task.y), task.X.shape[1], layers, effort)
    rng = np.random.default_rng(task.seed)
    networks = [Trainer(task, schedule, "silu", rng).train(0.03, prior=WEIGHT_PRECISION) for _ in range(members)]
    return Model(tuple(network.scaled(1 / members) for network in networks), link=task.loss.link)
