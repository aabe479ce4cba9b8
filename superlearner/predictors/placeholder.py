"""Lets something other than an array pass through a plain form, as NumPy's own functions do.

The live file uses this to record what the emulator does with a setting. See report/live/tracing.py.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast


class Placeholder:
    def take_over(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """The result of a call in which it stands for an array."""
        raise NotImplementedError


def traceable[F: Callable[..., Any]](function: F) -> F:
    @wraps(function)
    def dispatch(*arguments: Any, **options: Any) -> Any:
        for each in arguments:
            if isinstance(each, Placeholder):
                return each.take_over(dispatch, *arguments, **options)
        return function(*arguments, **options)

    return cast(F, dispatch)
