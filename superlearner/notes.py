"""What a training has to tell its user. Code goes by a note's fields, and never by its words."""

from enum import StrEnum, auto
from typing import Self


class Topic(StrEnum):
    READING = auto()  # how the file was read
    INPUTS = auto()  # which columns are inputs
    ROWS = auto()  # rows that were left out, or kept in spite of a doubt
    FAILURES = auto()  # where runs fail
    GAPS = auto()
    STOPS = auto()  # a summary of a curve that counts only until each run stopped
    SPLIT = auto()  # what was held out together
    BLIND = auto()  # something that the design cannot show at all, so that no score earns trust
    TEST = auto()
    MACHINE = auto()  # the cache and the workers, which do not change the result


class Note(str):
    """A sentence. It is about one `output`, or all of them; a `caveat` changes what their scores mean."""

    def __new__(
        cls, text: str, topic: Topic | str = Topic.READING, output: str | None = None, caveat: bool = False
    ) -> Self:
        note = super().__new__(cls, text)
        note.topic, note.output, note.caveat = Topic(topic), output, caveat
        return note

    topic: Topic
    output: str | None
    caveat: bool
