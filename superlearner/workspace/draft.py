"""The recipe as it stands on the pages, and each way in which they change it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from superlearner.candidates import LIBRARY, Choice, Shape
from superlearner.emulator import Recipe, runs_of
from superlearner.errors import InputError
from superlearner.tables import ROLES, Runs, Summary, Table, evident_axis, propose_roles
from superlearner.wording import quoted
from superlearner.workspace.memo import remembered

_ROLE_FIELDS = ("outputs", "inputs", "group", "weight")


@dataclass
class Draft:
    recipe: Recipe = field(default_factory=Recipe)
    chosen_roles: dict[str, str] = field(default_factory=dict)  # those that the user set
    in_doubt: list[str] = field(default_factory=list)  # columns whose proposed role the user has yet to confirm

    @classmethod
    def proposed(cls, table: Table, folding: Recipe | None = None) -> Draft:
        """`folding` has the axis and the curves that the user chose. Without it, those that are evident are used."""
        folding = folding or Recipe(axis=evident_axis(table.frame))
        draft = cls(Recipe(axis=folding.axis, curves=folding.curves))
        proposal = draft.proposals(table)
        roles = proposal.groupby("role")["column"].agg(tuple).to_dict()
        group, weight = (roles.get(role, [None])[0] for role in ("group", "weight"))
        draft.change(outputs=roles.get("output", ()), inputs=roles.get("input", ()), group=group, weight=weight)
        draft.in_doubt = proposal.loc[proposal["ask"], "column"].tolist()
        return draft

    def runs(self, table: Table) -> Runs:
        """The table as a row for each run. Its columns are what roles are given to."""
        key = "runs", repr([getattr(self.recipe, name) for name in (*_ROLE_FIELDS, "axis", "curves", "keep")])
        return remembered(table, key, lambda: runs_of(table.frame, self.recipe, table.paired_outputs, unasked=True))

    def proposals(self, table: Table) -> pd.DataFrame:
        runs = self.runs(table)
        key = "roles", self.recipe.axis, tuple(runs.frame.columns)
        return remembered(table, key, lambda: propose_roles(runs.frame, runs.marked, runs.results, runs.traits))

    def regroup(self, table: Table, **folding: Any) -> None:
        """With another axis, or other curves. The roles are proposed afresh, since the columns are others."""
        axis, inputs = self.recipe.axis, self.columns("input")
        vars(self).update(vars(self._carried(table, Draft.proposed(table, replace(self.recipe, **folding)))))
        if axis and axis in table.frame and self.recipe.axis is None and is_numeric_dtype(table.frame[axis]):
            for column in (*inputs, axis):  # what the curves ran along is no result
                self.set_role(column, "input", table)

    def split(self, curve: str, table: Table) -> None:
        """Each column of a wide curve becomes an output of its own."""
        runs = self.runs(table)
        gone = {curve, *(name for name, each in runs.summaries.items() if each.curve == curve)}
        outputs = [*(name for name in self.recipe.outputs if name not in gone), *runs.columns[curve]]
        curves = {name: ends for name, ends in self.recipe.curves.items() if name != curve}
        self.change(outputs=outputs, curves=curves, **self._by_output(outputs))

    def confirm_roles(self, set_before: list[str], table: Table) -> None:
        """Of the columns in doubt, those `set_before` the runs are inputs, and the rest keep their roles."""
        for column in list(self.in_doubt):
            self.set_role(column, "input" if column in set_before else self.role_of(column), table)

    def change(self, **fields: Any) -> None:
        self.recipe = replace(self.recipe, **fields)

    def columns(self, role: str) -> tuple[str, ...]:
        recipe = self.recipe
        named = {"output": recipe.outputs, "input": recipe.inputs, "group": [recipe.group], "weight": [recipe.weight]}
        return tuple(name for name in named[role] or () if name is not None)

    def role_of(self, column: str) -> str:
        return next((role for role in ROLES if role != "ignored" and column in self.columns(role)), "ignored")

    def set_role(self, column: str, role: str, table: Table) -> None:
        runs = self.runs(table)
        if column in runs.results and role not in ("output", "ignored"):
            raise InputError(f"{quoted(column)} is a curve, or sums one up, so it can only be an output.")
        for each in ("input", "output"):
            chosen = {*self.columns(each), column} if role == each else set(self.columns(each)) - {column}
            self.change(**{f"{each}s": [name for name in dict.fromkeys([*runs.frame, column]) if name in chosen]})
        for each in ("group", "weight"):
            if role == each or column in self.columns(each):
                self.change(**{each: column if role == each else None})
        self.change(**self._by_output(self.recipe.outputs))
        self.chosen_roles[column] = role
        self.in_doubt = [name for name in self.in_doubt if name != column]

    def carried_to(self, table: Table) -> Draft:
        """For another reading of the same files: the user's choices, for the columns that are still there."""
        columns, recipe = table.frame.columns, self.recipe
        curves = {name: ends for name, ends in recipe.curves.items() if all(end in columns for end in ends)}
        if curves or recipe.axis in columns:
            with suppress(InputError):  # the rows may no longer fall into such curves
                return self._carried(table, Draft.proposed(table, replace(recipe, curves=curves)))
        return self._carried(table, Draft.proposed(table))

    def _carried(self, table: Table, new: Draft) -> Draft:
        runs = new.runs(table)
        for column, role in self.chosen_roles.items():
            summary = Summary.named(column, runs.curves)
            if (column in runs.frame and column not in runs.curves) or (summary and summary.curve in runs.curves):
                new.set_role(column, role, table)
        roles = {name: getattr(new.recipe, name) for name in (*_ROLE_FIELDS, "axis", "curves")}
        keep = {name: values for name, values in self.recipe.keep.items() if name in runs.frame}
        recipe = replace(self.recipe, keep=keep, **self._by_output(new.recipe.outputs), **roles)
        return Draft(recipe, self.chosen_roles | new.chosen_roles, new.in_doubt)  # a column may come back

    def _by_output(self, outputs: Sequence[str]) -> dict[str, Any]:
        """The fields that have a value for each output, for these outputs only."""
        fields: dict[str, dict[str, Any]] = {"limits": self.recipe.limits, "log": self.recipe.log}
        return {field: {name: each[name] for name in each if name in outputs} for field, each in fields.items()}

    @property
    def data_recipe(self) -> Recipe:
        """Without the candidates, so that what is worked out from the rows need not be redone for a tick."""
        return replace(self.recipe, preset=Recipe.preset, candidates=None, add=(), skip=(), meta=None)

    def offered(self, shapes: Sequence[Shape]) -> dict[Choice, bool]:
        """Each candidate to show, and whether it is ticked: the preset's, the user's own, then the library's."""
        listed = [choice for shape in shapes for choice in self.recipe.listed(shape)]
        ticked = {choice.name for choice in listed} - set(self.recipe.skip)
        added_from_library = [choice for choice in self.recipe.add if choice.name in LIBRARY]  # these keep their place
        by_name = {choice.name: choice for choice in listed if choice not in added_from_library}
        by_name |= {key: Choice(key) for key in LIBRARY if key not in by_name}
        return {choice: name in ticked for name, choice in by_name.items()}

    def tick(self, choice: Choice, ticked: bool, shapes: Sequence[Shape]) -> None:
        name, recipe = choice.name, self.recipe
        self.change(
            add=[each for each in recipe.add if each.name != name or name not in LIBRARY],
            skip=[each for each in recipe.skip if each != name],
        )
        is_listed = any(each.name == name for shape in shapes for each in self.recipe.listed(shape))
        if ticked and not is_listed:
            self.change(add=(*self.recipe.add, choice))
        elif is_listed and not ticked:
            self.change(skip=(*self.recipe.skip, name))

    def add_own(self, choice: Choice) -> Choice:
        """Gives it under its name in the list. One that is there already is only ticked."""
        own = [each for each in self.recipe.add if each.key == choice.key and each.name not in LIBRARY]
        for each in own:
            if (each.settings, each.scaler) == (choice.settings, choice.scaler):
                self.change(skip=[name for name in self.recipe.skip if name != each.name])
                return each
        names = (f"{choice.label} {copy}" for copy in count(2))
        name = next(name for name in names if all(each.name != name for each in own))
        self.change(add=(*self.recipe.add, Choice(choice.key, choice.settings, choice.scaler, name)))
        return self.recipe.add[-1]

    def remove_own(self, name: str) -> None:
        kept = [each for each in self.recipe.add if each.name != name]
        self.change(add=kept, skip=[each for each in self.recipe.skip if each != name])

    def choose_preset(self, name: str) -> None:
        own = [each for each in self.recipe.add if each.name not in LIBRARY]
        unticked = [each.name for each in own if each.name in self.recipe.skip]
        self.change(preset=name, candidates=None, add=own, skip=unticked)

    def gives(self, trained_by: Recipe) -> bool:
        """Ticking and unticking changes the order of a recipe's lists, and nothing that matters."""
        ours, theirs = (
            vars(recipe) | {name: set(getattr(recipe, name) or ()) for name in ("outputs", "inputs", "add", "skip")}
            for recipe in (self.recipe, trained_by)
        )
        return ours == theirs
