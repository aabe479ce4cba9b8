"""What a search is asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from superlearner.checks import require_finite
from superlearner.emulator import Emulator
from superlearner.errors import InputError
from superlearner.explore.predictions import prediction_columns
from superlearner.explore.risk.inputs import Uncertain
from superlearner.explore.risk.limits import Requirements, closed_ends
from superlearner.wording import listed

MEETS, HOLDS = "meets limits", "holds"  # columns of the results
RELIABILITY = 0.99


@dataclass(frozen=True)
class Aim:
    name: str  # an input or an output
    direction: str  # "minimise", "maximise" or "target"
    target: float = 0.0

    def cost(self, values: Any) -> Any:
        """Lower is better."""
        if self.direction == "target":
            return abs(values - self.target)
        return values if self.direction == "minimise" else -values


@dataclass(frozen=True)
class Goal:
    aims: tuple[Aim, ...]
    require: Requirements  # on outputs
    cautious: bool = True
    level: float = 0.9
    near_runs: bool = False
    tolerances: Mapping[str, float] = field(default_factory=dict)
    uncertain: Uncertain | None = None  # the inputs that are beyond control
    reliability: float | None = None

    @property
    def names(self) -> list[str]:
        """The columns that it is about."""
        return list(dict.fromkeys([*(aim.name for aim in self.aims), *self.require]))

    @property
    def is_robust(self) -> bool:
        return bool(self.tolerances) or self.uncertain is not None or self.reliability is not None

    @property
    def must_hold(self) -> float:
        """The share of runs that must keep the limits."""
        return self.reliability or RELIABILITY

    @property
    def plain(self) -> Goal:
        return replace(self, tolerances={}, uncertain=None, reliability=None)


def check_goal(emulator: Emulator, goal: Goal) -> None:
    if not goal.aims and not goal.require:
        raise InputError("The goal is empty. Choose something to minimise, maximise or hit, or limit an output.")
    if len(goal.aims) > 2:
        raise InputError(f"The goal has {len(goal.aims)} aims, and the most is two. Turn the others into limits.")
    if len({aim.name for aim in goal.aims}) < len(goal.aims):
        raise InputError(f"Both aims are about '{goal.aims[0].name}'. Choose two different columns.")
    added = {MEETS, HOLDS} if goal.is_robust else {MEETS}
    added |= {column for name in emulator.numbers for column in prediction_columns(name)}
    if taken := added.intersection(emulator.inputs + emulator.numbers):
        raise InputError(f"The results need the column name {listed(taken)}. Rename the table's, and retrain.")
    for aim in goal.aims:
        if aim.name in emulator.outputs:
            emulator.number(aim.name)
        if aim.name not in emulator.inputs + emulator.numbers:
            known = ", ".join(emulator.inputs + emulator.numbers)
            raise InputError(f"'{aim.name}' is neither an input nor an output. Choose from: {known}.")
        if aim.name in emulator.inputs and emulator.space[aim.name].kind == "category":
            raise InputError(f"'{aim.name}' holds labels, which have no order. Limit its levels in the ranges instead.")
        require_finite(f"The target for '{aim.name}'", aim.target)
    for name, bounds in goal.require.items():
        closed_ends(emulator, name, bounds)
        if emulator.number(name).name not in emulator.numbers:
            raise InputError(f"To limit '{name}', first give it a name in the emulator's `formulas`.")
    if goal.reliability is not None and not 0.5 <= require_finite("reliability", goal.reliability) <= 0.99999:
        raise InputError(f"reliability is {goal.reliability:g}. It must be from 0.5 to 0.99999, such as 0.99.")
