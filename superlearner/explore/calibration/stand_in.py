"""A quick stand-in for the simulator, at just the points that were observed.

An emulator is fitted for the whole of each output, all over the ranges. A calibration needs a few points, on the scale
of their measurement, and only near the settings that fit; and it needs the error's correlation between those points.
"""

import numpy as np

from superlearner.candidates import one_thread
lazy from superlearner.candidates.gp.shared import SharedProcess

ALONE = 2  # leading components, each of which gets a kernel of its own
AMONG_RUNS = 0.9
MARGIN = 0.5  # of the stretch that the runs cover
OVERFITTED, MOST_OPTIMISM = 40, 10  # were set on five smooth functions of 2 to 10 inputs


class StandIn:
    """Its error at a setting is `spread` there times a row like those of `misses`."""

    def __init__(self, places: np.ndarray, results: np.ndarray, units: np.ndarray, is_random: bool, seed: int) -> None:
        """`units` make the columns of the `results` comparable."""
        self._mean, self._is_random = results.mean(axis=0), is_random
        self._middle, self._widths = (places.min(axis=0) + places.max(axis=0)) / 2, np.ptp(places, axis=0)
        # The kernel is tuned on these very runs. With few for each input, it misses them by less than it will new ones.
        inputs_a_run = np.count_nonzero(self._widths) / len(places)
        self.optimism = min(1 + OVERFITTED * inputs_a_run**2, MOST_OPTIMISM)
        centred = (results - self._mean) / units
        _, sizes, basis = np.linalg.svd(centred, full_matrices=False)
        basis = basis[sizes > 1e-9 * max(sizes[0], 1e-3)][: None if self._widths.any() else 0]
        bands = [each for each in np.split(basis, range(1, ALONE + 1)) if len(each)]
        with one_thread():
            self._parts = [(SharedProcess(places, centred @ each.T, seed), each * units) for each in bands]
        misses = results - self._mean
        self._usual, self.reach = 1.0, np.inf  # the latter is a variance, past which it is far from its runs
        if self._parts:
            last = self._parts[-1][0]
            self._usual = float(np.median(last.left_out_variances))
            self.reach = float(np.quantile(last.left_out_variances, AMONG_RUNS)) / self._usual
            misses = sum(process.left_out_misses @ each for process, each in self._parts)
            misses = misses / np.sqrt(last.left_out_variances / self._usual)[:, None]
        self.misses = misses

    def predict(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The results, and the variance of the stand-in's own error, in units of that of `misses`."""
        means, variances = np.tile(self._mean, (len(places), 1)), np.ones(len(places))
        for process, basis in self._parts[:-1]:
            means += process.predict(places) @ basis
        for process, basis in self._parts[-1:]:  # the roughest components say most about where the runs are too few
            scores, variances = process.predict_with_variance(places)
            means += scores @ basis
            variances = (variances + (0 if self._is_random else process.noise)) / self._usual
        return means, variances

    def surrounds(self, places: np.ndarray) -> np.ndarray:
        """Whether each is about within the runs, in every input. One that does nothing among them may matter beyond."""
        return np.all(np.abs(places - self._middle) <= (0.5 + MARGIN) * self._widths + 1e-9, axis=1)

    @property
    def chance(self) -> float:
        """The variance that is the simulator's own, in the same units."""
        return self._parts[-1][0].noise / self._usual if self._parts and self._is_random else 0.0
