"""An emulator's formulas, each made into an output when it is first asked for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from superlearner.emulator.formulas.output import Formula
from superlearner.emulator.formulas.parsing import QUANTILE, Term, parse
from superlearner.emulator.outputs.labels import Labels
from superlearner.emulator.outputs.number import Number
from superlearner.emulator.outputs.yes_no import YesNo
from superlearner.emulator.trained import TrainedOutput
from superlearner.ensemble.fits import fill_gaps, typical_values
from superlearner.errors import InputError
from superlearner.wording import quoted

MOST_TERMS, MOST_NESTED = 2000, 6  # once the formulas within one are written out


@dataclass(frozen=True, eq=False)
class FormulaBook:
    formulas: Mapping[str, str]
    outputs: Mapping[str, TrainedOutput]  # the learned ones, and the chances of their labels
    made: dict[str, Formula] = field(default_factory=dict)

    def output(self, name: str) -> Formula:
        """A formula is found by its name, or may be given as it is written."""
        if name not in self.formulas and not re.search(r"[-+*/^<>=(]", str(name)):
            known = ", ".join([*self.outputs, *self.formulas])
            raise InputError(f"'{name}' is not an output. The outputs are: {known}.")
        if name in self.outputs or name in self._first.space.names:
            role = "an output already" if name in self.outputs else "an input"
            raise InputError(f"'{name}' is {role}. A formula needs a name of its own.")
        if name not in self.made:
            self.made[name] = self._as_an_output(name, self._written_out(name))
        return self.made[name]

    def fault_in(self, name: str) -> str:
        """What is wrong with a formula, if anything."""
        try:
            self.output(name)
        except InputError as error:
            return str(error)
        return ""

    @property
    def _first(self) -> TrainedOutput:
        return next(iter(self.outputs.values()))

    @property
    def _labels(self) -> dict[str, tuple[str, ...]]:
        labels = {each.name: each.levels for each in self._first.space if each.kind == "category"}
        for name, each in self.outputs.items():
            if isinstance(each.kind, Labels | YesNo) and each.kind.labels:
                labels[name] = each.kind.labels
        return labels

    def _written_out(self, name: str) -> Term:
        """With each formula that it uses in its place."""
        named = [key for key, text in self.formulas.items() if key != text]
        names, count = [*self._first.space.names, *self.outputs, *named], 0

        def of(key: str, within: tuple[str, ...]) -> Term:
            if key in within:
                raise InputError(f"The formula {quoted(key)} depends on itself.")
            try:
                return expanded(parse(self.formulas.get(key, key), names, self._labels), (*within, key))
            except InputError as error:
                raise error if within else InputError(f"The formula {quoted(key)} has a mistake. {error}") from None

        def expanded(term: Term, within: tuple[str, ...]) -> Term:
            nonlocal count
            if (count := count + 1) > MOST_TERMS or len(within) > MOST_NESTED:
                raise InputError("It rests on too many other formulas.")
            if term.name in self.formulas and not term.operation:
                return of(term.name, within)
            return replace(term, parts=tuple(expanded(part, within) for part in term.parts))

        return of(name, ())

    def _used_by(self, name: str, term: Term) -> dict[str, TrainedOutput]:
        used = {each.name: self.outputs[each.name] for each in term.walk() if each.name in self.outputs}
        for each in term.walk():
            trained, about = used.get(each.name), f"In {quoted(name)}, {quoted(each.name)}"
            if trained and trained.bands:
                raise InputError(f"{about} is a curve. Use a number of it, such as its peak.")
            if each.operation == QUANTILE and not (trained and isinstance(trained.kind, Number)):
                raise InputError(f"{about} is no learned number, so it has no quantile.")
        return used

    def _as_an_output(self, name: str, term: Term) -> Formula:
        """Its runs are those in which every output that it uses has a value, and it has one too."""
        used = self._used_by(name, term)
        base = next(iter(used.values()), self._first)
        rows = np.flatnonzero(np.all([np.isin(base.rows, each.rows) for each in (base, *used.values())], axis=0))
        coded = fill_gaps(base.coded_rows(rows), typical_values(base.settings))

        def as_run(each: Term) -> np.ndarray:
            if each.name in used:
                return pd.Series(used[each.name].observed, used[each.name].rows)[base.rows[rows]].to_numpy()
            return coded[:, base.space.index(each.name)]

        observed = term.value(as_run) + np.zeros(len(rows))
        if not (known := np.isfinite(observed)).sum() > len(rows) / 2:
            raise InputError(f"{quoted(name)} has no value in most of the runs. It may divide by zero, or overflow.")
        given: dict[str, Any] = {each.name: getattr(base, each.name) for each in fields(TrainedOutput)}
        given |= {each: given[each][rows[known]] for each in ("rows", "setting_ids", "groups")}
        given |= dict.fromkeys(["observed", "held_out"], observed[known])
        given |= dict.fromkeys(["wild", "bands", "distribution", "error_model", "heights", "state"])
        given |= {"kind": YesNo(name) if term.is_a_test else Number(name), "ensembles": ()}
        return Formula(**given, term=term, used=tuple(used.values()))
