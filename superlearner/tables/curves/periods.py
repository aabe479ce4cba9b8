"""Places along an axis that are written as a week, a quarter, a month or a time of day."""

import re

import pandas as pd

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "(?i:{})".format("|".join([*MONTHS, "sept", *(each[:3] for each in MONTHS)]))
_APART = r"(?<![^\W_])"  # from what goes before, so that 'summar' holds no March
PERIODS = {
    "week": r"\d{4}[-_ ]?W\d\d?",
    "quarter": r"\d{4}[-_ ]?Q[1-4]",
    "month of a year": rf"{_APART}{_MONTH}[-_ ]?(\d\d|\d{{4}})",
    "month": rf"{_APART}{_MONTH}",
    "hour": r"\d\d?(:[0-5]\d){1,2}|\d\d?(:[0-5]\d)? ?(?i:[ap]m)",
}
CYCLES = {"month": 12, "hour": 24}


def form_of(text: str) -> str | None:
    return next((form for form, pattern in PERIODS.items() if re.fullmatch(pattern, text)), None)


def first_day(text: str, form: str) -> pd.Timestamp:
    """Of a week, a quarter or a month of a year. NaT if there is no such period."""
    numbers = re.findall(r"\d+", text)
    if form == "week":
        return pd.to_datetime("{} {} 1".format(*numbers), format="%G %V %u", errors="coerce")
    month = 3 * int(numbers[1]) - 2 if form == "quarter" else round(within_its_cycle(text, "month"))
    return pd.to_datetime(f"{numbers[0]}-{month}", format="%y-%m" if len(numbers[0]) == 2 else "%Y-%m", errors="coerce")


def within_its_cycle(text: str, form: str) -> float:
    """A month's number, or the hours since midnight."""
    if form == "month":
        return 1.0 + [each[:3] for each in MONTHS].index(text[:3].casefold())
    parts = [text[:2], text[2:]] if text.isdigit() else re.findall(r"\d+", text)
    hours = sum(int(part) / 60**place for place, part in enumerate(parts))
    return hours % 12 + 12 * ("p" in text.casefold()) if text[-1] in "mM" else hours
