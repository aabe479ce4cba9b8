"""The live file as one web page."""

import os
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from superlearner.charts import drawing, sliders
from superlearner.emulator import Emulator, Grade, verdict
from superlearner.report.live.contents import Contents
from superlearner.report.live.privacy import revealed
from superlearner.storage import save_file
from superlearner.wording import counted, listed

# In the order in which they are run. The engine needs no page.
ENGINE = ("numerics", "forms", "operations", "program", "words", "cells", "emulator")
VIEWS = ("axes", "profiler", "forecast", "what_if", "traces", "effect_figures", "effects", "pasted", "pasting", "main")


def export(
    emulator: Emulator,
    path: str | os.PathLike[str],
    outputs: Sequence[str] | None = None,
    *,
    title: str | None = None,
    note: str = "",
) -> list[str]:
    """Write the live file: one web page in which anyone can explore the emulator, offline and with nothing installed.

    outputs: those that it offers. By default, all of them, with the formulas and "will it run?".
    title, note: are shown at the top, as plain text.

    Returns sentences that say what the file reveals of the runs, and which formulas it could not take.
    """
    contents = Contents(emulator)
    names, left_out = contents.chosen(outputs)
    content = _page(contents, names, title, note).encode()
    save_file(path, lambda file: file.write(content))
    return [*revealed(emulator, names), *left_out]


def live_html(
    emulator: Emulator, outputs: Sequence[str] | None = None, title: str | None = None, note: str = ""
) -> str:
    contents = Contents(emulator)
    return _page(contents, contents.chosen(outputs)[0], title, note)


def usual_title(emulator: Emulator) -> str:
    return emulator.name or f"Emulator of {emulator.title(emulator.outputs[0])}"


def script_of(names: Sequence[str]) -> str:
    return "\n".join(_text(f"{name}.js") for name in names)


def whole_script() -> str:
    return "\n".join([drawing.SCRIPT, sliders.SCRIPT, script_of([*ENGINE, *VIEWS])])


def _page(contents: Contents, outputs: list[str], title: str | None, note: str) -> str:
    emulator, environment = contents.whole, jinja2.Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    verdicts = [_verdict(contents.shared, name) for name in outputs]
    return environment.from_string(_text("page.html")).render(
        title=(title or "").strip() or usual_title(emulator),
        note=note.strip(),
        runs=counted(len(emulator.used_rows), "run"),
        verdicts=verdicts,
        poor=listed(each["title"] for each in verdicts if each["verdict"].poor),
        caveats=list(dict.fromkeys(caveat for each in verdicts for caveat in each["verdict"].caveats)),
        contents=contents.written(outputs),
        markup=drawing.MARKUP,
        style=drawing.STYLE + sliders.STYLE + _text("page.css"),
        plotly=get_plotlyjs(),
        script=whole_script(),
    )


def _verdict(emulator: Emulator, name: str) -> dict[str, Any]:
    title, formula = emulator.about(name).title(name), emulator.formulas.get(name)
    found = verdict(emulator, name)
    return {"title": title, "formula": formula, "verdict": found, "is_guessing": found.grade == Grade.GUESSING}


def _text(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
