"""How names, lists and numbers are put into sentences, on every page and in every message."""

import math
from collections.abc import Iterable
from typing import SupportsFloat


def quoted(text: object, most: int = 60) -> str:
    text = str(text)
    return f"'{text}'" if len(text) <= most else f"'{text[:most]}…'"


def plural(count: SupportsFloat, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(count: SupportsFloat, noun: str) -> str:
    return f"{count:,.0f} {plural(count, noun)}"


def joined(items: Iterable[object], most: int | None = 5, total: int | None = None) -> str:
    """'a, b and c', or 'a, b and 7 more'. `total` counts the items, where only the first are given."""
    words = [str(item) for item in items]
    total = total or len(words)
    if most is not None and total > most:
        words = [*words[:most], f"{total - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def listed(names: Iterable[object], most: int = 5) -> str:
    return joined(map(quoted, names), most)


def number(value: float, digits: int = 4) -> str:
    if not math.isfinite(value):
        return "–" if math.isnan(value) else "∞" if value > 0 else "−∞"
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"


def between(low: float | None, high: float | None) -> str:
    """'at least 0 and at most 1', without an end that is open."""
    ends = (("at least", low), ("at most", high))
    return joined(f"{words} {end:g}" for words, end in ends if end is not None)


def percent(share: float) -> str:
    if 0 < share < 1e-4:
        return f"about 1 part in {float(f'{1 / share:.1g}'):,.0f}"
    return f"{100 * share:.2g}%" if share < 0.1 else f"{share:.0%}"


def r2_text(r2: float) -> str:
    """Enough digits to tell good emulators apart, rounded down so that none is shown as better than it is."""
    if not math.isfinite(r2) or r2 < -9:
        return "below −9" if r2 < -9 else "–"
    digits = min(7, max(3, 1 - math.floor(math.log10(1 - r2)))) if r2 < 1 else 3
    return f"{math.floor(r2 * 10**digits) / 10**digits:.{digits}f}".replace("-", "−")


def digits_to_show(value: float, width: float) -> int:
    """Enough digits to place a value within a span of this width, and no more."""
    if not (value and width):
        return 4
    most = 7 if 1e-4 <= abs(value) < 1e9 else 4  # an exponent takes up room too
    return min(max(math.ceil(math.log10(abs(value) / width)) + 2, 3), most)


def with_interval(predicted: float, lower: float, upper: float) -> str:
    return "{} ({})".format(*estimate_text(predicted, lower, upper))


def estimate_text(predicted: float, lower: float, upper: float) -> tuple[str, str]:
    """A prediction and its interval, to the precision that the interval supports."""
    width = upper - lower
    if not 0 < width < math.inf:
        return number(predicted), f"{number(lower)} to {number(upper)}"
    size = math.floor(math.log10(max(abs(lower), abs(upper))))
    # The last digit shown is a third to a thirtieth of the interval's width. One digit alone could hide a tenth of it.
    last = max(min(math.floor(math.log10(width / 3)), size - 1), size - 6)
    value, low, high = (_to_place(each, last, size) for each in (predicted, lower, upper))
    return value, f"{low} to {high}"


def _to_place(value: float, last: int, size: int) -> str:
    """Rounded at the power of ten `last`. `size` is the power of the largest number that it stands beside."""
    value = round(float(value), -last) + 0.0
    if -4 <= size < 9 or not value:
        return f"{value:,.{max(0, -last) if size >= -4 else 0}f}"
    return f"{value:.{max(0, math.floor(math.log10(abs(value))) - last)}e}"
