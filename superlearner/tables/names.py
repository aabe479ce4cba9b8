"""What a column's name says, however it is spelt."""

import re

NUMBERED = r"( ?(no|nr|num|number|id|idx|index|counter|name))?( \d+)?"
_RUN = re.compile(rf"(run|sim|simulation|eval|evaluation|job|task|row){NUMBERED}|id|uid|uuid|idx|nr")
_MAYBE_RUN = re.compile(
    rf"(case|sample|scenario|experiment|exp|trial|design|point|design point|member|index|no|number){NUMBERED}|.* id"
    r"|(run|sim|case|job)id"
)
_ROW = re.compile(r"row( ?names?)?|unnamed \d+|index")
_TIME = re.compile(r"(t|time|date|year|month|week|day|hour|minute|second|step|tick|time ?step)s?( \w{1,7})?")
_DATE = re.compile(
    r"\b(dates?|datetime|timestamp|datum|fecha)\b"
    r"|^((run|start|end|first|last) )?(day|created|modified|started|finished|when)( at| on)?$"
)


def words_of(name: str) -> str:
    """'[run number]', 'RunNumber' and 'run_number' all give 'run number'."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def names_runs(name: str) -> bool:
    return name == "#" or bool(_RUN.fullmatch(words_of(name)))


def may_name_runs(name: str) -> bool:
    """Also names such as 'case', which an input may have too."""
    return names_runs(name) or bool(_MAYBE_RUN.fullmatch(words_of(name)))


def names_rows(name: str) -> bool:
    """Whether it is what R or pandas call the row numbers that they write."""
    return bool(_ROW.fullmatch(words_of(name)))


def is_numbered(name: str) -> bool:
    """Whether a column has a number for want of a name."""
    return bool(re.fullmatch(r"column \d+|\d+", name))


def names_dates(name: str) -> bool:
    return bool(_DATE.search(words_of(name)))


def names_time(name: str) -> bool:
    return bool(_TIME.fullmatch(words_of(name)))
