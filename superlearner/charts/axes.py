"""Axes and words for inputs of any kind, shared by the charts that explore an emulator."""

import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from superlearner.charts.style import GREY, PALETTE, plotly_safe
from superlearner.emulator import Input, Space
from superlearner.wording import digits_to_show, joined, number

# From a column's name to its readable label, as raw text.
Titles = Callable[[str], str]
Span = tuple[float, float]  # of an axis
FAILING_SHADE, NOTABLY_MORE = "rgba(204,60,110,0.17)", 0.15
FAILING_NOTE = "Pink marks where runs tend to fail."


def input_axis(each: Input, grid: np.ndarray, label: str, tick_width: int = 18) -> dict[str, Any]:
    """An axis along an input's codes, which shows labels by name and whole numbers whole."""
    axis: dict[str, Any] = {"title": {"text": label, "standoff": 6}, "zeroline": False}
    if each.levels or (each.kind == "whole" and len(grid) <= 5):
        ticks = [shortened(value_text(each, code), tick_width if each.levels else 18) for code in grid]
        axis |= {"tickmode": "array", "tickvals": grid.tolist(), "ticktext": ticks}
    return axis | scale_of(each)


def tick_codes(each: Input) -> np.ndarray:
    """A grid for `input_axis`, where the chart has none of its own."""
    return np.array(each.allowed) if each.levels else np.unique(np.linspace(each.low, each.high, 6).round())


def scale_of(each: Input) -> dict[str, Any]:
    return scale_over((each.low, each.high), each.log)


def scale_over(span: Span, log: bool) -> dict[str, Any]:
    if not log:
        return {"type": "linear"}
    decades = np.log10(span[1]) - np.log10(span[0])  # Plotly's own ticks between decades are bare digits
    if decades >= 2:
        return {"type": "log", "dtick": np.ceil(decades / 6)}
    if decades <= 0.7:
        return {"type": "log", "minorloglabels": "complete"}
    first = math.floor(math.log10(span[0]))  # it would set those in smaller type, too
    ticks = [step * 10.0**power for power in range(first - 1, first + 4) for step in (1, 2, 5)]
    return {"type": "log", "tickvals": ticks, "ticktext": [number(each, 1) for each in ticks]}


def panel_axes(position: int) -> dict[str, str]:
    """What puts a trace in a figure's panel, counting from 0."""
    suffix = str(position + 1) if position else ""
    return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}


def panel_layout(position: int, across: dict[str, Any], up: dict[str, Any]) -> dict[str, Any]:
    x, y = panel_axes(position).values()
    return {f"xaxis{x[1:]}": across | {"anchor": y}, f"yaxis{y[1:]}": up | {"anchor": x}}


class Panel(NamedTuple):
    heading: str  # raw text
    across: dict[str, Any]
    up: dict[str, Any]
    is_chosen: bool = False


def small_panels(panels: Sequence[Panel], columns: int, row_height: int, shared: bool) -> dict[str, Any]:
    """A whole figure's layout. Panels on a `shared` scale have ticks in the first column only."""
    columns = min(columns, len(panels))
    rows = math.ceil(len(panels) / columns)
    gap = (0.07 if shared else 0.24) / columns
    width = (1 - gap * (columns - 1)) / columns
    layout: dict[str, Any] = {"shapes": [], "annotations": [], "height": rows * row_height, "showlegend": False}
    small = {"tickfont": {"size": 11}, "nticks": 4, "tickangle": 0, "automargin": False, "fixedrange": True}
    on_paper = {"xref": "paper", "yref": "paper"}
    for position, panel in enumerate(panels):
        row, column = divmod(position, columns)
        left, top = column * (width + gap), 1 - (row + 22 / row_height) / rows
        across, up = [left, min(left + width, 1)], [1 - (row + 1 - 22 / row_height) / rows, top]
        ticks = {"showticklabels": not (shared and column), "automargin": not column}
        layout |= panel_layout(
            position, panel.across | small | {"domain": across}, panel.up | small | ticks | {"domain": up}
        )
        name = shortened(panel.heading, max(29, 116 // columns))
        if panel.is_chosen:
            name = f"<b>{name}</b>"
            frame = {"x0": across[0], "x1": across[1], "y0": up[0], "y1": up[1], "type": "rect"}
            layout["shapes"].append(frame | on_paper | {"line": {"color": PALETTE[1], "width": 1.5}})
        heading = {"text": name, "x": left, "y": top, "xanchor": "left", "yanchor": "bottom", "showarrow": False}
        layout["annotations"].append(heading | on_paper | {"font": {"size": 13}, "borderpad": 0})
    return layout | {"margin": {"l": 36, "r": 10, "t": 0, "b": 0}}


def value_text(each: Input, code: float) -> str:
    value = each.value(code)
    if each.levels or (isinstance(value, int) and abs(value) < 10**7):
        return str(value)
    return number(value, digits_to_show(value, (each.high - each.low) / 10))


def shortened(text: str, width: int) -> str:
    """Names often differ only at their ends, so a long one keeps its end."""
    end = width // 4 if width > 10 else 0
    return plotly_safe(text if len(text) <= width else f"{text[: width - 1 - end]}…{text[len(text) - end :]}")


def wrapped(text: str, width: int, lines: int = 2) -> str:
    parts = textwrap.wrap(text, width)
    last = [shortened(" ".join(parts[lines - 1 :]), width)] if len(parts) >= lines else []
    return "<br>".join([*map(plotly_safe, parts[: lines - 1]), *last])


def padded(low: float, high: float, share: float = 0.05, log: bool = False) -> Span:
    if log:
        low, high = padded(np.log(low), np.log(high), share)
        return float(np.exp(low)), float(np.exp(high))
    margin = share * ((high - low) or abs(high) or 1)
    return float(low - margin), float(high + margin)


def showing(span: Span, log: bool = False) -> dict[str, Any]:
    """An axis's span. Unlike a `range`, it leaves the user's zoom alone when it changes."""
    low, high = span
    if log:  # Plotly ignores `minallowed` at a negative exponent. These only cut, so the data must reach the ends
        return {"autorange": True, "autorangeoptions": {"clipmin": low, "clipmax": high}}
    return {"autorange": True, "autorangeoptions": {"minallowed": low, "maxallowed": high}}


def output_axis(span: Span, log: bool) -> dict[str, Any]:
    return showing(span, log) | scale_over(span, log) | {"zeroline": False}


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity:.3f})"


def error_bars(middle: Any, low: Any, high: Any, **look: Any) -> dict[str, Any]:
    return {"array": np.asarray(high - middle).tolist(), "arrayminus": np.asarray(middle - low).tolist(), **look}


def beyond_runs(covered: Input, grid: np.ndarray, axis: str, other: str, opacity: float = 0.3) -> list[dict[str, Any]]:
    """Shapes that shade the ends of a grid which lie past the runs. `axis` is along it, such as "x2"."""
    ends = [(grid[0], min(covered.low, grid[-1])), (max(covered.high, grid[0]), grid[-1])]
    return _strips([(start, end) for start, end in ends if start < end], axis, other, translucent(GREY, opacity))


def failing_strips(grid: np.ndarray, shares: np.ndarray, axis: str, other: str) -> list[dict[str, Any]]:
    """Shapes that shade where runs fail more than elsewhere along this input, and more deeply where most do."""
    masks = shares > shares.min() + NOTABLY_MORE, shares > 0.5
    return [strip for mask in masks for strip in _strips(stretches(grid, mask), axis, other, FAILING_SHADE)]


def stretches(grid: np.ndarray, mask: np.ndarray) -> list[Span]:
    """Where the mask holds, up to halfway to each point at which it does not."""
    edges = np.r_[grid[0], (grid[1:] + grid[:-1]) / 2, grid[-1]]
    return [(start, end) for start, end in edges[np.flatnonzero(np.diff(np.r_[0, mask, 0]))].reshape(-1, 2).tolist()]


def _strips(spans: list[Span], axis: str, other: str, colour: str) -> list[dict[str, Any]]:
    one, two = axis[0], other[0]
    shade = {"type": "rect", "fillcolor": colour, "line": {"width": 0}, f"{two}0": 0, f"{two}1": 1}
    shade |= {f"{one}ref": axis, f"{two}ref": f"{other} domain"}
    return [shade | {f"{one}0": start, f"{one}1": end} for start, end in spans]


def scales_note(space: Space, title: Titles = str) -> str:
    on_log = [title(each.name) for each in space if each.log]
    return f"Drawn on a log scale: {joined(on_log)}." if on_log else ""
