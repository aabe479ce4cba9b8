"""A candidate as the user ticked it, and what can be said about it before it is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from superlearner.candidates.library import LIBRARY
from superlearner.candidates.losses import SQUARED_ERROR
from superlearner.candidates.records import Candidate, Shape, Value
from superlearner.errors import InputError

SCALERS = ("none", "minmax", "standard")
MOST_CELLS = 20_000_000  # rows x columns in one fit of any candidate


@dataclass(frozen=True, init=False)
class Choice:
    """A candidate of the library, with hyperparameters of its own.

    key: the candidate, such as "gp". `superlearner candidates` lists them.
    settings: the hyperparameters that differ from its defaults, by name.
    scaler: "none", "minmax" or "standard"; by default the candidate's own.
    name: what the scores call it; by default its key.
    """

    key: str
    settings: dict[str, Value] = field(hash=False)
    scaler: str | None
    name: str

    def __init__(
        self, key: str, settings: Mapping[str, Any] | None = None, scaler: str | None = None, name: str | None = None
    ) -> None:
        if not isinstance(key, str) or key not in LIBRARY:
            raise InputError(f"There is no candidate {key!r}. Choose from: {', '.join(LIBRARY)}.")
        if scaler is not None and scaler not in SCALERS:
            raise InputError(f"There is no scaler {scaler!r}. Choose from: {', '.join(SCALERS)}.")
        if name is not None and not (isinstance(name, str) and name.strip()):
            raise InputError(f"{name!r} cannot name the candidate '{key}'. Give some text, or leave the name out.")
        if not isinstance(settings, Mapping | None):
            raise InputError(f"The settings of '{key}' cannot be {settings!r}. Give a dict of names and values.")
        known = {parameter.name: parameter for parameter in LIBRARY[key].hyperparameters}
        checked = {}
        for parameter, value in (settings or {}).items():
            if parameter not in known:
                advice = f"Choose from: {', '.join(known)}." if known else "It has none, so leave them out."
                raise InputError(f"The candidate '{key}' has no setting {parameter!r}. {advice}")
            checked[parameter] = known[parameter].checked(value)
        vars(self).update(key=key, settings=dict(sorted(checked.items())), scaler=scaler, name=name or key)

    @classmethod
    def stored(
        cls, key: str, settings: Mapping[str, Any] | None = None, scaler: str | None = None, name: str | None = None
    ) -> Choice:
        """A record of what was once chosen. The library may have changed since, so only `checked` consults it."""
        values = {each: tuple(value) if isinstance(value, list) else value for each, value in (settings or {}).items()}
        choice = object.__new__(cls)
        vars(choice).update(key=str(key), settings=values, scaler=scaler and str(scaler), name=str(name or key))
        return choice

    def checked(self) -> Choice:
        return Choice(self.key, self.settings, self.scaler, self.name)

    @property
    def candidate(self) -> Candidate:
        return LIBRARY[self.key]

    @property
    def label(self) -> str:
        return self.candidate.label if self.name == self.key and self.key in LIBRARY else self.name

    @property
    def hyperparameters(self) -> dict[str, Value]:
        return {parameter.name: parameter.default for parameter in self.candidate.hyperparameters} | self.settings

    def to_dict(self) -> dict[str, Any]:
        settings = {name: list(value) if isinstance(value, tuple) else value for name, value in self.settings.items()}
        return {"key": self.key, "settings": settings, "scaler": self.scaler, "name": self.name}


def unavailable(choice: Choice, shape: Shape) -> str | None:
    """Why this candidate cannot be fitted to such a table, if it cannot."""
    try:
        candidate = choice.checked().candidate
    except InputError as error:
        return str(error)
    if choice.settings.get("family") == "gamma" and shape.loss == SQUARED_ERROR and not shape.positive:
        return "The gamma family needs an output that is always above zero."
    if candidate.needs and not find_spec(candidate.needs):
        return f"It needs the library {candidate.needs}, which is not installed."
    return None


def features_used(choice: Choice, shape: Shape) -> int:
    """How many columns the candidate sees. With more than it can afford, it keeps those most related to the output."""
    most = choice.candidate.most_features
    return shape.features if most is None else min(most, shape.features)


def subsample_rows(choice: Choice, shape: Shape) -> int | None:
    """How many rows the candidate is fitted to, if that is not all of them."""
    if not features_used(choice, shape):
        return None
    most = min(choice.candidate.most_rows or shape.rows, MOST_CELLS // features_used(choice, shape))
    return most if most < shape.rows else None


def expected_seconds(choice: Choice, shape: Shape) -> float:
    """The rough CPU time of one fit."""
    rows = subsample_rows(choice, shape) or shape.rows
    return float(choice.candidate.seconds(max(rows, 1), features_used(choice, shape), **choice.hyperparameters))
