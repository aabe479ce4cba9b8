"""What a browser needs to draw a chart. The pages and the report both draw through drawing.js."""

import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
from plotly.io.json import to_json_plotly

from superlearner.charts.style import plotly_safe
from superlearner.emulator import Emulator


def _joined(*names: str) -> str:
    return "\n".join(files(__package__).joinpath(name).read_text("utf-8") for name in names)


SCRIPT = _joined("fitting.js", "reflow.js", "journal.js", "drawing.js")
STYLE = _joined("drawing.css", "footer.css")
_DOWNLOAD = """
    <span class="download">
      <button data-format="{0}" title="Download as {1}">{1}</button>
      <span class="widths">
        <button data-format="{0}" data-columns="1">One column, 85 mm</button>
        <button data-format="{0}" data-columns="2">Two columns, 180 mm</button>
      </span>
    </span>"""
MARKUP = f"""
<div class="live">
  <div class="stage"><canvas class="bundle"></canvas><div class="plot"></div></div>
  <div class="footer">
    <div class="note"></div>
    <button class="keep" hidden></button>{_DOWNLOAD.format("svg", "SVG")}{_DOWNLOAD.format("png", "PNG")}
  </div>
</div>
"""
CONFIG = {"displayModeBar": False, "showSendToCloud": False, "doubleClick": "autosize"}
SHORTEST_CUT = 4  # a name of fewer letters is never shortened


class Drawn(NamedTuple):
    """A figure as plain data, in which each bundle of lines is replaced by its place among the floats."""

    figure: dict[str, Any]
    floats: np.ndarray


def chart_message(figure: go.Figure | Drawn, name: str, note: str, **extras: Any) -> bytes:
    """A count, that many floats, then JSON."""
    plain, floats = figure if isinstance(figure, Drawn) else _drawn(figure)
    message = {"figure": plain, "config": CONFIG, "name": name, "note": note} | extras
    return np.concatenate([[len(floats)], floats], dtype="<f8").tobytes() + to_json_plotly(message).encode()


def read_message(message: bytes) -> Drawn:
    count = int(np.frombuffer(message, "<f8", 1)[0])
    return Drawn(json.loads(message[8 + 8 * count :])["figure"], np.frombuffer(message, "<f8", count, 8))


def seen_as(figure: go.Figure, seen: str, for_export: dict[str, Any] | None) -> Drawn:
    """The figure as it would be downloaded, with the zoom and the hidden lines that `Drawing.seen` tells of."""
    drawn, view = _drawn(figure), json.loads(seen or "{}")
    layout = drawn.figure["layout"] = _merged(drawn.figure["layout"], for_export or {})
    for axis, span in view.get("spans", {}).items():
        layout[axis] = layout.get(axis, {}) | {"range": span, "autorange": False}
    if "camera" in view:
        layout["scene"]["camera"] = view["camera"]
    for position, trace in enumerate(drawn.figure["data"]):
        if position in view.get("hidden", ()):
            trace["visible"] = "legendonly"
    return drawn


def whole_names(emulator: Emulator, outputs: Sequence[str] = ()) -> list[str]:
    """What a chart may have shortened. A download has room to spell them out. By default, of every output."""
    columns = [*emulator.inputs, *(outputs or [*emulator.explorable, *emulator.numbers])]
    levels = [str(level) for each in emulator.space for level in each.levels]
    names = dict.fromkeys([*map(emulator.title, columns), *levels, *emulator.scores["label"]])
    return [plotly_safe(name) for name in names if len(name) >= SHORTEST_CUT]


def _merged(layout: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    def merged(old: Any, new: Any) -> Any:
        return _merged(old, new) if isinstance(old, dict) and isinstance(new, dict) else new

    return layout | {name: merged(layout.get(name), new) for name, new in changes.items()}


def _drawn(figure: go.Figure) -> Drawn:
    traces = [each.to_plotly_json() for each in figure.data]
    arrays: list[np.ndarray] = []
    for trace in traces:
        if isinstance(trace.get("meta"), dict) and "bundle" in trace["meta"]:
            start = sum(map(len, arrays))
            arrays.append(trace["y"])
            trace["x"] = trace["x"][: len(trace["x"]) // len(trace["meta"]["bundle"])]  # the same for every line
            trace["y"] = [start, start + len(trace["y"])]
    return Drawn({"data": traces, "layout": figure.layout.to_plotly_json()}, np.concatenate([[], *arrays]))
