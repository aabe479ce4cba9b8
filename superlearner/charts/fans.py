"""What an input does to a whole curve, or to the chances of several labels."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go

from superlearner.charts import axes
from superlearner.charts.axes import Titles, padded, shortened, showing, value_text, wrapped
from superlearner.charts.curves import along_axis, place_text
from superlearner.charts.lines import LOW_TO_HIGH, Trace, line, shades
from superlearner.charts.style import PALETTE, new_figure
from superlearner.emulator import Curve
from superlearner.explore.fans import Fan
from superlearner.wording import joined, number


def fan_figure(fan: Fan, title: Titles = str, height: int = 440) -> go.Figure:
    up = _y_axis([fan]) | {"title": wrapped(_y_title(fan, title), 55)}
    heading = shortened(title(fan.input.name if isinstance(fan.kind, Curve) else fan.kind.name), 30)
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "title": {"text": f"{heading}:"}}
    layout = {"xaxis": _x_axis(fan, title), "yaxis": up, "legend": legend, "shapes": _shading(fan, "x", "y")}
    return new_figure(height=height, showlegend=True, **layout).add_traces(_lines(fan, 3))


def fans_figure(
    fans: Sequence[Fan], title: Titles = str, columns: int = 4, row_height: int = 190, chosen: str | None = None
) -> go.Figure:
    """A small panel for each input, on one scale."""
    panels = [
        axes.Panel(title(each.input.name), _x_axis(each), _y_axis(fans), each.input.name == chosen) for each in fans
    ]
    layout = axes.small_panels(panels, columns, row_height, shared=True)
    traces = []
    for position, each in enumerate(fans):
        layout["shapes"] += _shading(each, *axes.panel_axes(position).values())
        quiet = axes.panel_axes(position) | {"hoverinfo": "skip", "hovertemplate": None}
        traces += [trace | quiet for trace in _lines(each, 1.5)]
    return new_figure(**layout).add_traces(traces)


def fan_reading(fan: Fan, title: Titles = str) -> str:
    name, output = title(fan.input.name), title(fan.kind.name)
    if len(fan.grid) == 1:
        return f"{name} is held at {value_text(fan.input, fan.grid[0])}. Widen its range to see what it does."
    ends = f"As {name} goes from {value_text(fan.input, fan.grid[0])} to {value_text(fan.input, fan.grid[-1])}"
    if isinstance(fan.kind, Curve):
        swing, axis = np.ptp(fan.values, axis=0), fan.kind.axis
        where = place_text(axis, axis.values[swing.argmax()], title)
        reading = f"{name} moves {output} most at {where}, by {number(swing.max(), 3)}."
        tops = fan.values.argmax(axis=1)[[0, -1]]
        if not fan.input.levels and tops.min() > 0 and tops.max() < len(axis) - 1:
            first, last = (
                f"{number(fan.values[end].max(), 3)} at {place_text(axis, axis.values[tops[end]], title)}"
                for end in (0, -1)
            )
            reading += f" {ends}, the highest point goes from {first} to {last}."
    else:
        winners = list(dict.fromkeys(fan.kind.labels[position] for position in fan.values.argmax(axis=1)))
        reading = f"{ends}, the likeliest {output} is {', then '.join(winners)}{'' if winners[1:] else ' throughout'}."
    doubtful = {"lie beyond the runs": ~fan.covered.contains(fan.grid), "are likely to fail": fan.failing > 0.5}
    for doubt, found in doubtful.items():
        if found.any():
            span = joined(dict.fromkeys(value_text(fan.input, code) for code in fan.grid[found]), 3)
            reading += f" Runs at {span} {doubt}."
    return reading


def fans_reading(fans: Sequence[Fan], title: Titles = str) -> str:
    largest = max(fans, key=lambda each: each.values.var(axis=0).mean())
    colours = ""
    if isinstance(largest.kind, Curve):
        colours = " Purple is a number's low end, and yellow its high end."
        if any(each.input.levels for each in fans):
            colours += " Enlarge an input of labels to see which line is which."
    return f"Of these, {title(largest.input.name)} moves {title(largest.kind.name)} most.{colours}"


def _x_axis(fan: Fan, title: Titles | None = None) -> dict[str, Any]:
    if isinstance(fan.kind, Curve):
        return along_axis(fan.kind.axis, title)
    label = wrapped(title(fan.input.name), 70, 1) if title else ""
    return axes.input_axis(fan.input, fan.grid, label, 18 if title else 5) | {"showgrid": False}


def _y_axis(fans: Sequence[Fan]) -> dict[str, Any]:
    values = np.concatenate([each.values for each in fans]) if isinstance(fans[0].kind, Curve) else np.array([0, 1])
    return showing(padded(values.min(), values.max())) | {"zeroline": False}


def _y_title(fan: Fan, title: Titles) -> str:
    return title(fan.kind.name) if isinstance(fan.kind, Curve) else "Probability"


def _shading(fan: Fan, x: str, y: str) -> list[dict[str, Any]]:
    if isinstance(fan.kind, Curve):
        return []
    return axes.beyond_runs(fan.covered, fan.grid, x, y) + axes.failing_strips(fan.grid, fan.failing, x, y)


def _lines(fan: Fan, width: float) -> list[Trace]:
    if not isinstance(fan.kind, Curve):
        mode = {"mode": "lines+markers"} if fan.input.levels or len(fan.grid) == 1 else {}
        labelled = zip(fan.kind.labels, fan.values.T, cycle(PALETTE))
        return [
            line(fan.grid, values, shortened(label, 20), colour, width) | mode for label, values, colour in labelled
        ]
    colours = cycle(PALETTE) if fan.input.levels else (LOW_TO_HIGH[each] for each in shades(fan.input, fan.grid))
    dashes = np.where(~fan.covered.contains(fan.grid) | (fan.failing > 0.5), "dot", "solid").tolist()
    return [
        line(fan.kind.axis.values, values, shortened(value_text(fan.input, code), 20), colour, width, dash=dash)
        for code, values, colour, dash in zip(fan.grid, fan.values, colours, dashes, strict=False)
    ]
