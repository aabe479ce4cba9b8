"""Learned monotone maps of the inputs and the output. Each gives its derivatives by its own parameters."""

from dataclasses import dataclass

import numpy as np

from superlearner.predictors import Link, Warp

WIDTH = 3.5  # of a warped input's range, at which an even spread has a standard deviation of one
FEWEST_KNOTS = 48
POWER_REACH = 2.0
CURVED_REACH = 1.0  # ranges of the output, above the largest run
STEEPEST_TAIL = 3.0  # times the average slope


def box_cox(logs: np.ndarray, power: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """(x**power - 1) / power from log x, and its derivative by the power."""
    product = power * logs
    near_zero = np.abs(product) < 1e-5
    safe = np.where(near_zero, 1, product).clip(-300, 300)
    rise = np.expm1(safe)
    value = np.where(near_zero, 1 + product / 2, rise / safe)
    slope = np.where(near_zero, 0.5 + product / 3, (rise * (safe - 1) + safe) / safe**2)
    return logs * value, logs**2 * slope


def _turns_on_three(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether the output peaks or dips at the middle one of three levels. A warp could put that anywhere."""
    if len(np.unique(values[:100])) > 3:
        return False
    index = np.unique(values, return_inverse=True)[1]
    means = np.bincount(index, y) / np.bincount(index)
    return bool(len(means) == 3 and (means[1] - means[0]) * (means[2] - means[1]) < 0)


class InputWarp:
    """A power of each input, measured from its zero where that is near, and then some gentle sine-shaped bends."""

    def __init__(self, X: np.ndarray, zero: np.ndarray, kind: str, y: np.ndarray) -> None:
        self.free = np.array([not _turns_on_three(values, y) for values in X.T])
        self.low, self.high = X.min(axis=0), X.max(axis=0)
        width = self.high - self.low
        self.unit = width / WIDTH  # of each input, that is one unit after warping
        above = np.where(self.low < X, X - self.low, width)
        from_zero = (self.low - zero > 1e-100 * width) & (self.low - zero < 10 * width)
        self.gap = np.where(from_zero, self.low - zero, np.quantile(above, 0.2, axis=0).clip(1e-60 * width, width / 10))
        if kind == "shifted":
            self.gap = 2 * self.gap + 0.3 * width
        self.span = np.log1p(width / self.gap)
        self.power_step = self.span.clip(0.7, 4)
        # An input that was sampled on a log scale starts from one.
        logs = self.logs(np.quantile(X, np.linspace(0.1, 0.9, 9), axis=0))
        powers = np.array([1, 0.5, 0])[:, None, None] * self.span
        uneven = np.abs(self._powered(logs, powers)[0] - np.linspace(0.1, 0.9, 9)[:, None]).mean(axis=1)
        self.first_power = powers[(uneven + np.array([[0], [0.03], [0.03]])).argmin(axis=0), 0, np.arange(len(width))]
        if kind == "log":  # this suits products of powers, but not runs so near zero that it would crowd them
            self.first_power[from_zero & (self.span < 3) & self.free] = 0

    def logs(self, X: np.ndarray) -> np.ndarray:
        """Runs from 0 to 1 over each input's range."""
        return np.log1p((X - self.low) / self.gap) / self.span

    @staticmethod
    def _powered(logs: np.ndarray, power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (value, slope), (top, top_slope) = box_cox(logs, power), box_cox(np.ones(1), power)
        return value / top, (slope - value / top * top_slope) / top

    def apply(self, logs: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The warped inputs, and their derivatives as rows x parameters x inputs. Parameter 0 is the power."""
        slopes = np.empty((len(logs), *parameters.shape))
        if not len(parameters):
            return WIDTH * (np.expm1(logs * self.span) / np.expm1(self.span) - 0.5), slopes
        parameters = parameters * self.free
        # Left unbounded, the power would switch an idle input off by squeezing it into a cliff at one end.
        bounded = np.tanh(parameters[0] / POWER_REACH)
        even, by_power = self._powered(logs, self.first_power + self.power_step * POWER_REACH * bounded)
        warped, steepness = even - 0.5, np.ones_like(even)
        for k in range(1, len(parameters)):
            slopes[:, k] = np.sin(np.pi * k * even) / (np.pi * k)
            warped += parameters[k] * slopes[:, k]
            steepness += parameters[k] * np.cos(np.pi * k * even)
        slopes[:, 0] = by_power * self.power_step * (1 - bounded**2) * steepness
        return WIDTH * warped, WIDTH * self.free * slopes

    def form(self, parameters: np.ndarray) -> Warp:
        """As a spline that reaches a little past the runs."""
        width = self.high - self.low
        if not len(parameters):
            knots = np.column_stack([self.low, self.high])
            ones = np.ones_like(knots)
            return Warp(knots, ones * [-WIDTH / 2, WIDTH / 2], ones * WIDTH / width[:, None])
        count = max(FEWEST_KNOTS, int(8 * self.span.max()))
        # Knots are spread halfway between evenly and geometrically, which suits any power.
        first, last = self.low - np.minimum(0.05 * width, self.gap / 4), self.high + 0.05 * width
        fine = np.linspace(self.logs(first), self.logs(last), 400)
        mixed = fine + np.expm1(fine * self.span) / np.expm1(self.span)
        logs = np.column_stack(
            [np.interp(np.linspace(m[0], m[-1], count), m, f) for m, f in zip(mixed.T, fine.T, strict=True)]
        )
        knots = self.low + self.gap * np.expm1(logs * self.span)
        for k in range(1, count):  # an input's range may be only a few rounding errors wide
            knots[k] = np.maximum(knots[k], np.nextafter(knots[k - 1], np.inf))
        before, values, after = (self.apply(logs + step, parameters)[0] for step in (-1e-6, 0, 1e-6))
        slopes = (after - before) / 2e-6 / (self.span * self.gap * np.exp(logs * self.span))
        slopes[[0, -1]] = slopes[[0, -1]].clip(-STEEPEST_TAIL / self.unit, STEEPEST_TAIL / self.unit)
        return Warp(*(np.ascontiguousarray(array.T) for array in (knots, values, slopes)))


@dataclass(frozen=True)
class OutputWarp:
    """A power of the output, measured from its zero if it is positive, and otherwise from beyond its shorter tail."""

    origin: float
    unit: float  # the geometric mean distance from the origin, negative where the origin lies above
    power_step: float
    from_zero: bool  # any other origin is only a convenience, and no bound on the output

    @classmethod
    def of(cls, y: np.ndarray, zero: float) -> OutputWarp:
        width = np.ptp(y)
        if 1e-9 * width < y.min() - zero < 20 * y.std():
            origin = zero
        else:
            origin = y.min() - 0.2 * width if np.mean((y - y.mean()) ** 3) >= 0 else y.max() + 0.2 * width
        logs = np.log(np.abs(y - origin))
        unit = np.copysign(np.exp(logs.mean()), y[0] - origin)
        return cls(float(origin), float(unit), float(max(1, 0.3 / logs.std())), bool(origin == zero))

    def _power(self, parameter: float) -> float:
        return float(np.clip(1 + self.power_step * parameter, -20, 20))

    def apply(self, y: np.ndarray, parameter: float) -> tuple[np.ndarray, np.ndarray, float, float]:
        """The warped output and its derivative, then the log Jacobian and its derivative."""
        logs, power = np.log((y - self.origin) / self.unit), self._power(parameter)
        value, slope = box_cox(logs, power)
        return value, slope * self.power_step, (power - 1) * logs.sum(), self.power_step * logs.sum()

    def link(self, y: np.ndarray, parameter: float) -> Link:
        """The way back. A power can run off to infinity, so some way past the runs it goes on along its tangent."""
        power, ratios = self._power(parameter), (y - self.origin) / self.unit
        levels_off = self.from_zero and power < 0.5  # such an output nears zero and does not cross it
        ends = np.log([ratios.min() * (0.001 if levels_off else 0.7), ratios.max() + CURVED_REACH * np.ptp(ratios)])
        if power:
            ends = (ends * power).clip(-30, 300) / power
        low, high = box_cox(ends, power)[0].tolist()
        below, above = np.exp(ends * (1 - power)).tolist()
        return Link("power", low, high, power, self.origin, self.unit, (0.0 if levels_off else below, above))
