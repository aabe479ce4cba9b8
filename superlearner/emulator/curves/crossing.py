"""The time at which a noise-free curve first reaches a level, read off the emulated curve.

That time leaps where a curve only just gets there, so it can be far harder to learn than the curve itself.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from superlearner.emulator.outputs.curve import Curve

if TYPE_CHECKING:
    from superlearner.emulator.trained import TrainedOutput


@dataclass(frozen=True, eq=False)
class Crossing:
    curve: TrainedOutput
    level: float

    def of(self, curves: np.ndarray) -> np.ndarray:
        """From whichever side each starts on. One that never gets there does so at the end of the axis."""
        assert isinstance(self.curve.kind, Curve)
        along, gaps = self.curve.kind.axis.values, (self.level - curves) * np.sign(self.level - curves[:, :1])
        reached = np.maximum.accumulate(gaps <= 0, axis=1)
        before, after = gaps[:, :-1].clip(0), gaps[:, 1:].clip(max=0)
        shares = before / (before - after + 1e-300)  # of each step, that lies before the level
        return along[0] + np.where(reached[:, :-1], 0, shares) @ np.diff(along)
