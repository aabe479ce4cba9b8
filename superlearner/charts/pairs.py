"""A cloud of settings, seen through each pair of inputs."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner.charts import axes
from superlearner.charts.axes import Titles, padded, translucent, wrapped
from superlearner.charts.style import GREY, PALETTE, new_figure
from superlearner.emulator import Input, Space
from superlearner.explore.sampling import pick

MAX_DOTS = 500
BINS = 20


def pairs_figure(space: Space, settings: pd.DataFrame, title: Titles = str) -> go.Figure:
    """Each pair of the inputs of a space, under each one's histogram. Axes span their ranges."""
    coded = space.encode(settings)
    dots = coded[pick(np.ones(len(coded), dtype=bool), MAX_DOTS, seed=0)]
    stepped = [each.kind != "number" for each in space]
    dots = dots + np.random.default_rng(0).uniform(-0.3, 0.3, dots.shape) * stepped  # so that equal values show

    size = len(space)
    figure = new_figure(height=max(320, 110 * size + 70), showlegend=False)
    cells = [(row, column) for row in range(size) for column in range(row + 1)]
    for panel, (row, column) in enumerate(cells):
        placed = axes.panel_axes(panel)
        across = _pair_axis(space.inputs[column], title, labelled=row == size - 1, width=54 // size)
        if row == column:
            up: dict[str, Any] = {"visible": False}
            across |= {"mirror": False}
            figure.add_trace(_histogram(space.inputs[column], coded[:, column]).update(placed))
        else:
            up = _pair_axis(space.inputs[row], title, labelled=column == 0, width=14)
            marker = {"size": 4, "color": translucent(PALETTE[0], 0.5)}
            figure.add_scatter(x=dots[:, column], y=dots[:, row], mode="markers", marker=marker, name="", **placed)
        domains = {"domain": _domain(column, size)}, {"domain": _domain(size - 1 - row, size)}
        figure.update_layout(axes.panel_layout(panel, across | domains[0], up | domains[1]))
    return figure


def _domain(position: int, size: int) -> tuple[float, float]:
    return (position + 0.04) / size, (position + 0.96) / size


def _pair_axis(each: Input, title: Titles, labelled: bool, width: int) -> dict[str, Any]:
    low, high = bin_edges(each)[[0, -1]]
    span = padded(*np.log10([low, high])) if each.log else padded(low, high)
    axis = axes.input_axis(each, axes.tick_codes(each), wrapped(title(each.name), width) if labelled else "", 8)
    frame = {"showline": True, "mirror": True, "linecolor": translucent(GREY, 0.5), "showgrid": False}
    return axis | frame | {"range": span, "showticklabels": labelled, "nticks": 4, "automargin": True}


def bin_edges(each: Input) -> np.ndarray:
    if each.log:
        return np.geomspace(each.low, each.high, BINS + 1)
    if each.kind == "number":
        return np.linspace(*padded(each.low, each.high, float(each.fixed)), BINS + 1)
    step = 1 if each.levels else np.ceil((each.high - each.low + 1) / BINS)  # bins of equally many whole values
    return np.append(np.arange(each.low - 0.5, each.high, step), each.high + 0.5)


def _histogram(each: Input, codes: np.ndarray) -> go.Bar:
    edges = bin_edges(each)
    counts = np.histogram(codes, edges)[0]
    return go.Bar(
        x=(edges[:-1] + edges[1:]) / 2,
        y=counts / np.diff(each.position(edges)),  # the last bin may be narrower
        width=0.94 * np.diff(edges),
        customdata=counts / counts.sum(),
        marker_color=PALETTE[0],
        hovertemplate="%{customdata:.0%} of the settings<extra></extra>",
    )
