"""Checks of the arguments that users pass."""

import inspect
import math
from collections.abc import Callable
from difflib import get_close_matches
from functools import wraps
from numbers import Integral, Real
from typing import Any

from superlearner.errors import InputError, UnknownArgumentError


def require_whole(name: str, value: Any, least: int, most: float = math.inf) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        allowed = f", {least} or more" if most == math.inf else f" from {least} to {most:,}"
        raise InputError(f"{name} is {value!r}. It must be a whole number{allowed}.")
    return int(value)


def require_finite(name: str, value: Any) -> float:
    plain = value.item() if getattr(value, "shape", None) == () else value
    if not isinstance(plain, Real) or not math.isfinite(plain):
        raise InputError(f"{name} is {value!r}. It must be a finite number.")
    return float(plain)


def require_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"level is {level}. It must lie between 0 and 1, such as 0.9.")


def explains_misspelt_keywords[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """For a function with so many keywords that Python's own complaint is little help."""
    known = list(inspect.signature(function).parameters)

    @wraps(function)
    def checked(*args: P.args, **keywords: P.kwargs) -> T:
        if unknown := [name for name in keywords if name not in known]:
            close = get_close_matches(unknown[0], known, 1)
            advice = f"Did you mean '{close[0]}'?" if close else f"It takes: {', '.join(known)}."
            raise UnknownArgumentError(f"{function.__name__} has no argument '{unknown[0]}'. {advice}")
        return function(*args, **keywords)

    return checked
