"""A finding's figure and numbers, made harmless. They come from a file that anyone may have written.

Plotly can be told to fetch pictures and maps, and reads links and styles in its texts. So a stored figure may hold only
the kinds of trace, the parts of a layout and the tags that charts/ uses.
"""

import io
import re
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from superlearner.charts.drawing import Drawn, read_message
from superlearner.charts.style import csv_bytes
from superlearner.errors import InputError
from superlearner.storage import MALFORMED

TRACES = {"scatter", "bar", "heatmap", "contour", "surface"}
LAYOUT = re.compile(
    r"[xy]axis\d*|scene|shapes|annotations|title|legend|showlegend|margin|font|colorway|hovermode|hoverdistance"
    r"|barmode|bargap|bargroupgap|meta|height"
)
KEY = re.compile(r"(?!constructor|prototype)[a-z][a-z0-9_]*")
COLOUR = re.compile(r"#?\w*|rgba?\([\d., ]+\)")
OTHER_TAG = re.compile(r"<(?!(br|/?b|/?i|/?extra)>)")
TALLEST = 20_000  # pixels


@lru_cache(maxsize=64)  # a whole report's, since the Share page asks for each at every rerun
def safe_figure(stored: bytes) -> Drawn:
    try:
        figure, floats = read_message(stored)
        traces = [_safe({"type": "scatter"} | trace) for trace in figure["data"]]
        layout = _safe({name: part for name, part in figure["layout"].items() if LAYOUT.fullmatch(name)})
        if not (all(_is_known(trace, floats) for trace in traces) and 10 <= layout["height"] <= TALLEST):
            raise ValueError("not a figure that charts/ makes")
    except (*MALFORMED, RecursionError) as error:
        raise InputError("This figure is damaged, and cannot be drawn. Add it to the report again.") from error
    return Drawn({"data": traces, "layout": layout}, floats)


def safe_csv(stored: bytes) -> bytes:
    """Written afresh, so that a spreadsheet reads no cell as a formula. Empty if it cannot be read."""
    try:
        cells = pd.read_csv(io.BytesIO(stored), header=None, dtype=str, na_filter=False, encoding="utf-8-sig")
    except ValueError:
        return b""
    return csv_bytes(cells[1:].set_axis(cells.iloc[0], axis=1))


def _is_known(trace: dict[str, Any], floats: np.ndarray) -> bool:
    if "meta" not in trace:
        return trace["type"] in TRACES
    start, end = trace["y"]
    is_whole = 0 <= start <= end <= len(floats) and end - start == len(trace["x"]) * len(trace["meta"]["bundle"])
    return trace["type"] == "scatter" and is_whole and isinstance(trace["line"], dict)


def _safe(part: Any, key: str = "") -> Any:
    if isinstance(part, dict):
        return {name: _safe(each, name) for name, each in part.items() if KEY.fullmatch(name)}
    if isinstance(part, list):
        return [_safe(each, key) for each in part]
    if not isinstance(part, str):
        return part
    if "color" in key:  # which could otherwise name a picture
        return part if COLOUR.fullmatch(part) else "grey"
    return OTHER_TAG.sub("&lt;", part)
