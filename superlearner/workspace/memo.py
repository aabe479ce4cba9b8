"""Results that a rerun should not work out again."""

import threading
from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakKeyDictionary

ENTRIES = 24  # for each owner

_RESULTS: WeakKeyDictionary[Any, dict[Hashable, Any]] = WeakKeyDictionary()
_LOCK = threading.Lock()
_ABSENT = object()


def remembered[T](owner: object, key: Hashable, compute: Callable[[], T]) -> T:
    """`owner` is the emulator or table that the result comes from, so it never passes for a newer one's."""
    with _LOCK:
        results = _RESULTS.setdefault(owner, {})
        value = results.pop(key, _ABSENT)
    value = compute() if value is _ABSENT else value
    with _LOCK:
        results[key] = value  # now the most recent
        if len(results) > ENTRIES:
            del results[next(iter(results))]
    return value
