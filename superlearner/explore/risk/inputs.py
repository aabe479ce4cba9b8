"""Inputs that are not known exactly, and how each is drawn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from superlearner.checks import require_finite
from superlearner.emulator import Input, Space
from superlearner.errors import InputError
from superlearner.wording import quoted

type Uncertain = Mapping[str, Any] | pd.DataFrame
Draw = Callable[[np.ndarray], np.ndarray]
POSTERIOR = "posterior"  # the key that marks rows as a calibration's draws, which the next calibration replaces
EDGE = 1e-12  # of the unit interval, so that no draw is infinite


@dataclass(frozen=True, kw_only=True)
class Drawn(Input):
    """An input with a distribution of its own. Its range is where nearly all of that lies."""

    draw: Draw
    rows: int = 0  # if it is taken from a table's rows, their number
    is_a_sample: bool = False  # whether those rows are only draws, and so lack the tails of what they stand for

    def from_unit(self, unit: np.ndarray) -> np.ndarray:
        codes = self.draw(unit.clip(EDGE, 1 - EDGE))
        return codes.round() if self.kind == "whole" else codes


def uncertain_space(space: Space, uncertain: Uncertain | None) -> Space:
    """Inputs that are left out are spread evenly over their ranges. Other columns of a table are passed over."""
    if isinstance(uncertain, pd.DataFrame):
        if not (named := {name: uncertain[name] for name in space.names if name in uncertain}):
            raise InputError(f"The table of rows has no column for any input. They are: {', '.join(space.names)}.")
        uncertain = named
    if not isinstance(uncertain, Mapping | None):
        raise InputError("`uncertain` must be a dict by input, or a table with a column for each uncertain input.")
    inputs = list(space)
    for name, given in (uncertain or {}).items():
        inputs[space.index(name)] = _distributed(space[name], given)
    if len({each.rows for each in inputs if isinstance(each, Drawn) and each.rows}) > 1:
        raise InputError("The inputs that are taken from rows have different numbers of them. Use one table for all.")
    return Space(tuple(inputs))


def from_posterior(uncertain: Mapping[str, Any]) -> list[str]:
    return [name for name, given in uncertain.items() if isinstance(given, Mapping) and POSTERIOR in given]


def rarest_shown(space: Space) -> float:
    """The chance below which an event may be missing from the rows that stand for a posterior."""
    return max((3 / each.rows for each in space if isinstance(each, Drawn) and each.is_a_sample), default=0.0)


def from_rows(space: Space) -> list[int]:
    return [column for column, each in enumerate(space) if isinstance(each, Drawn) and each.rows]


def drawn_settings(space: Space, unit: np.ndarray) -> np.ndarray:
    """Inputs that come from rows all take the same row, and so keep their correlations."""
    unit, tied = unit.copy(), from_rows(space)
    unit[:, tied] = unit[:, tied[:1]]
    return space.from_unit(unit)


def _distributed(each: Input, given: Any) -> Input:
    if isinstance(given, pd.Series):
        given = {"rows": given}
    keys = set(given) if isinstance(given, Mapping) else None
    if keys in ({"rows"}, {"rows", POSTERIOR}):
        codes = each.encode(pd.Series(given["rows"]))
        if not len(codes) or np.isnan(codes).any():
            raise InputError(f"{quoted(each.name)} has no value in some of the rows. Fill them in, or remove them.")
        if not np.ptp(codes):
            return each.restrict([each.value(codes[0])])
        drawn = _drawn(each, lambda unit: codes[(unit * len(codes)).astype(int)], len(codes))
        return replace(drawn, is_a_sample=POSTERIOR in given)
    if keys is None and not hasattr(given, "ppf"):
        return each.restrict(given)
    if each.levels:
        return _drawn(each, _by_weight(each, given))
    if keys is None:
        return _drawn(each, given.ppf)
    numbers = {key: require_finite(f"The {key} of {quoted(each.name)}", value) for key, value in given.items()}
    if keys == {"about", "sd"}:
        if numbers["sd"] < 0:
            raise InputError(f"The give or take (sd) of {quoted(each.name)} must be 0 or more.")
        return _drawn(each, lambda unit: numbers["about"] + numbers["sd"] * ndtri(unit))
    if keys == {"median", "factor"}:
        if not (numbers["median"] > 0 and 1 <= numbers["factor"] <= 1e6):
            raise InputError(f"{quoted(each.name)} needs a middle value above 0, and a factor from 1 to a million.")
        return _drawn(each, lambda unit: numbers["median"] * numbers["factor"] ** (ndtri(unit) / ndtri(0.975)))
    raise InputError(f"A dict for {quoted(each.name)} must hold `about` and `sd`, or `median` and `factor`.")


def _by_weight(each: Input, weights: Any) -> Draw:
    if not isinstance(weights, Mapping):
        raise InputError(f"{quoted(each.name)} holds labels. Give one, a list, or a dict with a weight for each.")
    codes = np.array([each.code(label) for label in weights])
    sizes = np.array([require_finite(f"A weight of {quoted(each.name)}", weight) for weight in weights.values()])
    if not (sizes.sum() > 0 and sizes.min() >= 0):
        raise InputError(f"The weights of {quoted(each.name)} must be 0 or more, and not all 0.")
    return lambda unit: codes[np.searchsorted(sizes.cumsum() / sizes.sum(), unit).clip(max=len(codes) - 1)]


def _drawn(each: Input, draw: Draw, rows: int = 0) -> Drawn:
    try:
        codes = np.asarray(draw(np.linspace(0.001, 0.999, 999)), dtype=float)
    except TypeError:
        raise InputError(f"The distribution of {quoted(each.name)} lacks its parameters, as in gamma(2).") from None
    if not np.isfinite(codes).all():
        raise InputError(f"The distribution of {quoted(each.name)} gives no numbers. Check its parameters.")
    spanned = each.spanning(float(codes.min()), float(codes.max()))
    return Drawn(**vars(spanned), draw=draw, rows=rows)
