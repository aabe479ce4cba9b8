"""What a Gaussian process is made of, and its parameters as one vector with a Gaussian prior."""

from dataclasses import dataclass

import numpy as np

from superlearner.candidates.losses import SQUARED_ERROR
from superlearner.candidates.records import Task

# Each kernel's shape, and the weights of its layers. Those of the multiscale kernel decay at a learned rate.
KERNELS = {
    "multiscale": ("gaussian", (1.0,) * 5),
    "squared_exponential": ("gaussian", (1.0,)),
    "matern52": ("matern", (1.0, 1.0, 1 / 3)),
    "matern32": ("matern", (1.0, 1.0)),
}
# The parameters of each input's warp. "log" is a power that starts at 0, and "shifted" one from further below the runs.
WARPS = {"none": 0, "power": 1, "log": 1, "shifted": 1, "flexible": 3}

Each = float | np.ndarray  # one value for a whole group of parameters, or one for each


@dataclass(frozen=True)
class Structure:
    kernel: str
    components: int  # kernels added together, each with its own length scales
    directions: int  # learned combinations of the inputs, which the first component sees beside the inputs
    warps: str  # of the inputs
    warps_output: bool

    @classmethod
    def of(cls, task: Task, kernel: str, components: int, directions: int, warps: str) -> Structure:
        # Where many runs share a value, a warp could raise the likelihood without limit by stretching the scale there.
        repeats = np.unique(task.y, return_counts=True)[1]
        continuous = len(repeats) > 10 and max(repeats[0], repeats[-1]) <= 1 + 0.03 * len(task.y)
        warps_output = warps != "none" and task.loss == SQUARED_ERROR and continuous
        directions = min(directions, task.X.shape[1] - 1)
        return cls(kernel, components, directions, warps, warps_output)

    @property
    def warp_size(self) -> int:
        """The parameters in each input's warp: a power, then bends."""
        return WARPS[self.warps]


class Parameters:
    """Where each named group lies in the vector theta, and its start, prior and natural step. A group may be empty."""

    def __init__(self, structure: Structure, slopes: np.ndarray, rng: np.random.Generator) -> None:
        """`slopes` are those of a linear fit: the first learned direction starts along them."""
        self.structure, self.features = structure, len(slopes)
        self.shape = KERNELS[structure.kernel][0]
        self.places: dict[str, slice] = {}
        self.start, self.mean, self.step = np.empty(0), np.empty(0), np.empty(0)
        self.precision = np.empty((0, 0))
        d = self.features

        is_power = np.arange(structure.warp_size * d) < d
        self._add("warp", np.zeros(len(is_power)), 0, np.where(is_power, 0.6, 0.15), step=np.where(is_power, 1, 0.3))
        typical = -0.5 * np.log(d) - 1  # a log inverse length scale at which two runs are moderately correlated
        for c in range(structure.components):
            # Later components start shorter and lower, to take up the detail that the first leaves.
            start = typical + 0.7 * (c - (structure.components - 1) / 2)
            self._add(f"rates{c}", np.full(d, start), typical, 1.2, shared_sd=1.5)
            self._add(f"decay{c}", [2.5] if structure.kernel == "multiscale" else [], 2.5, 1.5)
            self._add(f"height{c}", [-3.0] if c > 0 else [], -4, 4)
        directions = rng.normal(0, 0.02, (d, structure.directions))
        directions[:, :1] = 0.2 * slopes[:, None] / (np.linalg.norm(slopes) or 1)
        self._add("directions", directions.ravel(), 0, 0.18 / np.sqrt(d), step=0.3 / np.sqrt(d))
        self._add("noise", [-4.0], -6, 6, step=1.4)
        self._add("output", [0.0] if structure.warps_output else [], 0, 0.7, step=0.5)

        # Groups whose prior width is itself learned, so that the data can switch off what they do not need.
        of_warps, of_directions = (np.r_[self.places[name]] for name in ("warp", "directions"))
        groups = (of_warps[:d], of_warps[d:], *of_directions.reshape(d, structure.directions))
        self.shrinkable = [group for group in groups if len(group)]

    def _add(
        self, name: str, start: np.ndarray | list[float], mean: float, sd: Each, shared_sd: float = 0, step: Each = 1
    ) -> None:
        place = self.places[name] = slice(len(self.start), len(self.start) + len(start))
        ones = np.ones(len(start))
        self.start, self.mean = np.append(self.start, start), np.append(self.mean, mean * ones)
        self.step = np.append(self.step, step * ones)
        self.precision = np.pad(self.precision, (0, len(start)))
        self.precision[place, place] = np.linalg.inv(np.diag(ones * sd**2) + shared_sd**2)

    def warp(self, theta: np.ndarray) -> np.ndarray:
        return theta[self.places["warp"]].reshape(-1, self.features)

    def noise(self, theta: np.ndarray) -> float:
        return float(np.exp(theta[self.places["noise"]][0]))

    def noisier(self, theta: np.ndarray) -> np.ndarray:
        raised = theta.copy()
        raised[self.places["noise"]] += 3
        return raised

    def axes(self, theta: np.ndarray, component: int) -> np.ndarray:
        """One over each length scale on the diagonal, followed by the learned directions."""
        rates = np.diag(np.exp(theta[self.places[f"rates{component}"]]))
        directions = theta[self.places["directions"]].reshape(self.features, self.structure.directions)
        return rates if component else np.hstack([rates, directions])

    def weights(self, theta: np.ndarray, component: int) -> np.ndarray:
        weights = np.array(KERNELS[self.structure.kernel][1])
        height, decay = (theta[self.places[f"{name}{component}"]].sum() for name in ("height", "decay"))
        return weights * np.exp(height - decay * np.arange(len(weights)))
