"""What a candidate does between the levels of a grid, where no fold can catch it out."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Between:
    """Probes midway between two levels of one input. Each comes as three rows: the lower level, itself, the upper."""

    features: np.ndarray  # 3 x probes x features
    expected: np.ndarray  # 3 x probes: what a smooth guide gives there
    shares: np.ndarray  # the mean squared error between levels is shares @ strays²

    @property
    def rows(self) -> np.ndarray:
        return self.features.reshape(-1, self.features.shape[2])

    def strays(self, predicted: np.ndarray) -> np.ndarray:
        """How much further from the guide the predictions for `rows` are at each probe than at the levels beside it.

        A difference at the levels is for the folds to judge, and may well be the guide's own error.
        """
        differences = predicted.reshape(self.expected.shape) - self.expected
        return np.sign(differences[1]) * np.sqrt(excess(differences**2))


def excess(triples: np.ndarray) -> np.ndarray:
    """By how much each middle value passes both of its neighbours."""
    return (triples[1] - np.maximum(triples[0], triples[2])).clip(0)
