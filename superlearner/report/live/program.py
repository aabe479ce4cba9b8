"""A list of steps on one long row of numbers, and how it is written down for program.js.

Each step reads some places in the row, its *slots*, and fills the next free ones. There are no branches or loops.
"""

import base64
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from superlearner.predictors import pack


@dataclass(frozen=True, eq=False)
class Step:
    operation: str
    start: int  # its first slot
    size: int
    reads: Sequence[np.ndarray]  # the slots of each argument
    times: int  # the arguments and the result are cut into so many equal parts, and it is done once for each
    holds: Any  # a constant's values, the name of what is given, or a plain form


class Program:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.results: list[np.ndarray] = []
        self.size = 0
        self._known: dict[Hashable, Step] = {}

    def add(
        self, operation: str, size: int, reads: Sequence[np.ndarray] = (), times: int = 1, holds: Any = None
    ) -> np.ndarray:
        """The slots of a step's result. A step that is asked for twice is done once."""
        held = holds.tobytes() if isinstance(holds, np.ndarray) else holds
        key = operation, size, times, held, *(each.tobytes() for each in reads)
        if key not in self._known:
            self._known[key] = Step(operation, self.size, size, [each.ravel() for each in reads], times, holds)
            self.steps.append(self._known[key])
            self.size += size
        return self._known[key].start + np.arange(size)

    def keep(self, slots: np.ndarray) -> int:
        """The number by which the page asks for these values."""
        self.results.append(slots.ravel())
        return len(self.results) - 1

    def written(self) -> dict[str, Any]:
        """As JSON, without the steps that no result needs."""
        starts = np.array([each.start for each in self.steps])

        def sources(reads: Sequence[np.ndarray]) -> list[int]:
            return sorted(
                {at for slots in reads for at in (np.unique(starts.searchsorted(slots, "right")) - 1).tolist()}
            )

        needed, needs = set(sources(self.results)), {}
        for position in reversed(range(len(self.steps))):
            if position in needed:
                needs[position] = sources(self.steps[position].reads)
                needed.update(needs[position])
        number = {position: count for count, position in enumerate(sorted(needed))}
        steps = []
        arrays: dict[str, np.ndarray] = {}
        for position in number:
            step = self.steps[position]
            holds, its_arrays = pack(step.holds, f"{number[position]}/")
            arrays |= its_arrays
            before = [number[each] for each in needs[position]]
            steps.append([step.operation, step.start, step.size, step.times, [*map(_runs, step.reads)], before, holds])
        # Many forms have the same arrays, such as the runs' inputs, so each is written once.
        places: dict[Hashable, int] = {}
        names = {
            name: places.setdefault((each.shape, each.dtype, each.tobytes()), len(places))
            for name, each in arrays.items()
        }
        distinct = {place: arrays[name] for name, place in names.items()}
        return {
            "size": self.size,
            "steps": steps,
            "results": [[_runs(slots), [number[each] for each in sources([slots])]] for slots in self.results],
            "names": names,
            "arrays": [*map(written_array, distinct.values())],
        }


def written_array(values: np.ndarray) -> dict[str, Any]:
    """In the narrowest type that loses nothing."""
    values = np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        kind = next((each for each in ("i1", "i2", "i4", "f4") if np.array_equal(values.astype(each), values)), "f8")
    return {
        "type": kind,
        "shape": values.shape,
        "bytes": base64.b64encode(values.astype(f"<{kind}").tobytes()).decode(),
    }


def _runs(slots: np.ndarray) -> list[int]:
    """Pairs: a difference from one slot to the next, and how often it comes in a row."""
    differences = np.diff(slots, prepend=0)
    firsts = np.flatnonzero(np.diff(differences, prepend=np.inf))
    return np.column_stack([differences[firsts], np.diff(firsts, append=len(slots))]).ravel().tolist()
