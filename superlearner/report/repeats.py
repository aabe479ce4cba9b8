"""The part of the script that repeats the findings.

A finding may come from anyone's file. So its code is chosen from ANALYSES, and each of its values goes through `repr`.
"""

import re
from typing import Any

from superlearner.emulator import Emulator, Finding
from superlearner.report.analyses import ANALYSES
from superlearner.report.digests import outdated
from superlearner.storage import MALFORMED

LONGEST_INLINE = 160  # letters of a value's code


def repeating(emulator: Emulator) -> tuple[set[str], list[str]]:
    """The names that the lines need from the package, and the lines."""
    writer, stale = _Writer(emulator), outdated(emulator)
    for position, finding in enumerate(emulator.shown_findings, 1):
        writer.lines += ["", f"# Finding {position}: {finding.title!r}"]
        if finding.id in stale:
            writer.lines.append("# It came from an earlier training, so it is not repeated.")
        elif finding.analysis not in ANALYSES:
            writer.lines.append("# It has no analysis that a script can repeat.")
        else:
            try:
                writer.repeat(finding, position)
            except (*MALFORMED, RecursionError):
                writer.lines.append("# Its settings are damaged, so it is not repeated.")
    return writer.imports, writer.lines


class _Writer:
    def __init__(self, emulator: Emulator) -> None:
        self.lines: list[str] = []
        self.imports: set[str] = set()
        self.formulas, self.will_run = emulator.formulas, emulator.will_run and emulator.will_run.name
        self.variables: dict[str, str] = {}  # by code, so that nothing long is written or worked out twice

    def repeat(self, finding: Finding, position: int) -> None:
        if finding.formulas != self.formulas:
            self.formulas, self.variables = finding.formulas, {}
            self.lines.append(f"emulator.formulas = {finding.formulas!r}")
        analysis, arguments = ANALYSES[finding.analysis], finding.arguments
        looped = next((name for name in ("input", "output") if isinstance(arguments.get(name), list)), None)
        if looped:
            numbers = analysis.numbers.format(self._call(finding.analysis, arguments, looped))
            numbers = f"pd.concat([{numbers} for name in {arguments[looped]!r}])"
        else:
            numbers = analysis.numbers.format(self._variable("result", self._call(finding.analysis, arguments)))
        self.lines.append(f"finding_{position} = {numbers}")
        self.lines.append(f"finding_{position}.to_csv('finding-{position}.csv', index=False)")

    def _call(self, analysis: str, arguments: dict[str, Any], looped: str | None = None) -> str:
        template = ANALYSES[analysis].code
        codes = {name: "name" if name == looped else self._value(name, each) for name, each in arguments.items()}
        self.imports.update(re.findall(r"^(\w+)\(", template))
        is_of_failures = self.will_run and arguments.get("output") == self.will_run
        asked = f"emulator.about({self.will_run!r})" if is_of_failures else "emulator"
        return template.format(emulator=asked, all=_keywords(codes), **codes)

    def _value(self, name: str, value: Any) -> str:
        if name == "posterior":
            return self._variable("result", self._call("posterior_draws", value))
        if name == "observed":
            self.imports.add("Observed")
            code = _dict({output: f"[{', '.join(map(_observed, each))}]" for output, each in value.items()})
        elif name == "limits":
            code = _dict({output: _limit(*ends) for output, ends in value.items()})
        elif name in ("ranges", "require"):
            code = _dict({column: repr(_as_pair(wanted)) for column, wanted in value.items()})
        else:
            code = repr(value)
        return code if len(code) <= LONGEST_INLINE else self._variable(_keyword(name), code)

    def _variable(self, stem: str, code: str) -> str:
        if code not in self.variables:
            count = sum(line.startswith(f"{stem}_") for line in self.lines)
            self.variables[code] = f"{stem}_{count + 1}"
            self.lines.append(f"{self.variables[code]} = {code}")
        return self.variables[code]


def _keyword(name: str) -> str:
    if not re.fullmatch("[a-z_]+", name):
        raise ValueError(f"{name!r} is no keyword")
    return name


def _keywords(codes: dict[str, str]) -> str:
    return ", ".join(f"{_keyword(name)}={code}" for name, code in codes.items())


def _dict(codes: dict[str, str]) -> str:
    return "{" + ", ".join(f"{name!r}: {code}" for name, code in codes.items()) + "}"


def _observed(fields: dict[str, Any]) -> str:
    return f"Observed({_keywords({name: repr(value) for name, value in fields.items()})})"


def _limit(low: float | None, high: float | None) -> str:
    """An output with no limit is named only because the page drew it too, which decides the draws."""
    return "(-float('inf'), None)" if low is None and high is None else repr((low, high))


def _as_pair(wanted: Any) -> Any:
    """JSON has made a list of each pair, and a list would be read as labels."""
    is_pair = isinstance(wanted, list) and not any(isinstance(each, str | bool) for each in wanted)
    return tuple(wanted) if is_pair else wanted
