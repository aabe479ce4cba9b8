"""A chart or table that was added to the report, as it is stored. report/findings.py makes one."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from superlearner.predictors import require

_BYTES = ("figure", "numbers")
_TEXTS = ("title", "caption", "name", "digest", "seen", "method", "analysis")


@dataclass(frozen=True, repr=False)
class Finding:
    """Every text in it is raw. It may come from anyone's file, so the figure is checked again before it is drawn."""

    title: str
    caption: str
    name: str  # of its downloads
    digest: str  # of all that was shown, before the user zoomed
    seen: str  # the zoom and the hidden lines, in the browser's own words
    rests_on: list[str]  # a digest of each trained output, or else of the table
    shows_runs: bool  # whether the inputs of a run could be read from it
    cautions: list[str] = field(default_factory=list)  # unlike the caption, they cannot be edited away
    settings: list[list[str]] = field(default_factory=list)  # for each, a label and a value
    table: list[list[str]] = field(default_factory=list)  # the headings, and then the rows
    method: str = ""  # sentences for the methods text
    analysis: str = ""  # with the next two, what the script needs to repeat it
    arguments: dict[str, Any] = field(default_factory=dict)
    formulas: dict[str, str] = field(default_factory=dict)
    figure: bytes = b""  # as `chart_message` gives it
    numbers: bytes = b""  # CSV

    def __repr__(self) -> str:
        return f"<Finding {self.title!r}>"

    @property
    def id(self) -> str:
        """The same chart, seen in the same way, is the same finding."""
        return hashlib.sha256(ascii([self.digest, self.seen]).encode()).hexdigest()[:16]


def pack_findings(findings: Sequence[Finding], folder: str, arrays: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    """Their part of a manifest. Their bytes are added to `arrays`."""
    packed = []
    for position, finding in enumerate(findings):
        members = {name: f"{folder}{position}/{name}" for name in _BYTES}
        arrays |= {member: np.frombuffer(getattr(finding, name), np.uint8) for name, member in members.items()}
        packed.append(vars(finding) | members)
    return packed


def unpack_findings(stored: list[dict[str, Any]], arrays: dict[str, np.ndarray]) -> list[Finding]:
    findings = []
    for each in stored:
        contents: dict[str, Any] = {name: arrays[each[name]].tobytes() for name in _BYTES}
        findings.append(Finding(**each | contents))
    require(all(map(_is_sound, findings)), "a finding is damaged")
    require(len({each.id for each in findings}) == len(findings), "it holds a finding twice")
    return findings


def _is_sound(finding: Finding) -> bool:
    texts = [getattr(finding, name) for name in _TEXTS]
    lists = [texts, finding.rests_on, finding.cautions, *finding.settings, *finding.table, [*finding.formulas.values()]]
    return (
        all(isinstance(each, list) and all(isinstance(text, str) for text in each) for each in lists)
        and all(len(pair) == 2 for pair in finding.settings)
        and len({len(row) for row in finding.table}) <= 1
        and isinstance(finding.shows_runs, bool)
        and isinstance(finding.arguments, dict)
    )
