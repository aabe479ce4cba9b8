"""How a user is looking at a table and its emulator. None of it changes a prediction."""

from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from superlearner.emulator import STUDIES, Emulator, Finding, Input, Space
from superlearner.errors import InputError
from superlearner.explore.risk.inputs import uncertain_space

SAVED_WITH_EMULATOR = ("labels", "units", "ranges", "scenarios", "findings", *STUDIES)
MOST_FINDINGS, MOST_REMOVED = 60, 20


@dataclass
class View:
    labels: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    ranges: dict[str, Any] = field(default_factory=dict)
    scenarios: dict[str, dict[str, Any]] = field(default_factory=dict)
    setting: dict[str, Any] = field(default_factory=dict)  # of the inputs that were moved on What if
    controls: dict[str, Any] = field(default_factory=dict)  # by name, the pages' other controls that were changed
    formulas: dict[str, str] = field(default_factory=dict)
    uncertain: dict[str, Any] = field(default_factory=dict)
    limits: dict[str, Any] = field(default_factory=dict)
    observations: dict[str, Any] = field(default_factory=dict)
    priors: dict[str, Any] = field(default_factory=dict)
    posterior: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    removed: list[tuple[int, Finding]] = field(default_factory=list)  # each after its place, and the latest first

    @classmethod
    def of(cls, emulator: Emulator) -> View:
        saved = {name: getattr(emulator, name) for name in SAVED_WITH_EMULATOR}
        saved["findings"] = emulator.shown_findings
        return cls(**deepcopy(saved))

    def showing(self, emulator: Emulator) -> Emulator:
        """A copy of the emulator that shares this view's dicts, so that there is nothing to keep in step."""
        shown = copy(emulator)
        vars(shown).update({name: getattr(self, name) for name in SAVED_WITH_EMULATOR})
        return shown

    def narrow(self, whole: Input, wanted: Any) -> None:
        if whole.restrict(wanted) in (whole, whole.rounded()):
            self.ranges.pop(whole.name, None)
        else:
            self.ranges[whole.name] = wanted

    def pin(self, name: str, setting: dict[str, Any]) -> bool:
        """Returns False if that would replace another scenario. With no name, one setting is pinned only once."""
        if not name and setting not in self.scenarios.values():
            name = next(spare for position in count(1) if (spare := f"Scenario {position}") not in self.scenarios)
        return not name or self.scenarios.setdefault(name, setting) == setting

    def add_finding(self, finding: Finding) -> None:
        """One that is there already stays as it is. One that was removed comes back, with its caption and its place."""
        if self._place_of(finding.id) is not None:
            return
        if len(self.findings) >= MOST_FINDINGS:
            raise InputError(f"A report holds {MOST_FINDINGS} findings at most. Remove one on the Share page first.")
        earlier = (pair for pair in self.removed if pair[1].id == finding.id)
        self.findings.insert(*next(earlier, (len(self.findings), finding)))
        self.removed = [pair for pair in self.removed if pair[1].id != finding.id]

    # These three do nothing to a finding that another tab has removed.
    def set_caption(self, finding_id: str, caption: str) -> None:
        if (place := self._place_of(finding_id)) is not None:
            self.findings[place] = replace(self.findings[place], caption=caption)

    def move_finding(self, finding_id: str, step: int) -> None:
        if (place := self._place_of(finding_id)) is not None:
            self.findings.insert(max(0, place + step), self.findings.pop(place))

    def remove_finding(self, finding_id: str) -> None:
        if (place := self._place_of(finding_id)) is not None:
            self.removed = [(place, self.findings.pop(place)), *self.removed][:MOST_REMOVED]

    def _place_of(self, finding_id: str) -> int | None:
        return next((place for place, each in enumerate(self.findings) if each.id == finding_id), None)

    def carry_over(self, old: Emulator, new: Emulator) -> bool:
        """Keep what still makes sense after a retraining. Returns whether any control had to be reset."""
        ranges, self.ranges = self.ranges, {}
        for name, wanted in ranges.items():
            with suppress(InputError):
                self.narrow(new.space[name], wanted)
        self.setting = _still_valid(self.setting, new.space)
        # In a scenario, an input that is new, or has lost that label, starts at its middle.
        middle = {each.name: each.value(each.from_unit(np.array([0.5]))[0]) for each in new.space}
        self.scenarios = {name: middle | _still_valid(setting, new.space) for name, setting in self.scenarios.items()}
        self.uncertain, self.priors = (_still_drawable(each, new.space) for each in (self.uncertain, self.priors))
        meanings = _meanings(self.showing(new))
        self.limits = {name: ends for name, ends in self.limits.items() if meanings.get(name) == "output"}
        changed = [name for name, was in _meanings(old).items() if meanings.get(name) != was]
        before, self.controls = self.controls, {}
        for name, value in before.items():
            if value not in changed and not any(name.endswith(f"-{column}") for column in changed):
                self.controls[name] = [each for each in value if each not in changed] if type(value) is list else value
        return self.controls != before


def _still_valid(setting: dict[str, Any], space: Space) -> dict[str, Any]:
    valid = {}
    for name, value in setting.items():
        with suppress(InputError):
            valid[name] = space[name].value(space[name].code(value))
    return valid


def _still_drawable(distributions: dict[str, Any], space: Space) -> dict[str, Any]:
    valid = {}
    for name, given in distributions.items():
        with suppress(InputError):
            uncertain_space(space, {name: given})
            valid[name] = given
    return valid


def _meanings(emulator: Emulator) -> dict[str, object]:
    outputs: dict[str, object] = dict.fromkeys([*emulator.outputs, *emulator.numbers], "output")
    return {each.name: (each.kind, each.levels) for each in emulator.space} | outputs
