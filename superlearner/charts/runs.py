"""One quantity plotted against each input, a point per run."""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go

from superlearner.charts.axes import Titles, panel_axes, panel_layout, scale_of, scale_over, shortened, wrapped
from superlearner.charts.style import PALETTE, new_figure
from superlearner.explore.runs import Scatter
from superlearner.wording import joined

PANELS = 12


def scatter_figure(scatter: Scatter, names: list[str], title: Titles, y_title: str, height: int = 400) -> go.Figure:
    columns = min(len(names), 3 if len(names) in (5, 6, 9) else 4)
    rows = math.ceil(len(names) / columns)
    height = max(height, 150 * rows)
    gap = 56 / (height - 60)
    random = np.random.default_rng(0)
    layout: dict[str, Any] = {}
    traces = []
    # Points at a few levels would hide each other, so they are spread out a little.
    y = scatter.y + (random.uniform(-0.08, 0.08, len(scatter.y)) if scatter.yes_no or scatter.labels else 0)
    for panel, name in enumerate(names):
        row, column = divmod(panel, columns)
        described, x, top = scatter.inputs[name], scatter.x[name], 1 - row * (1 + gap) / rows
        small = {"nticks": 5, "zeroline": False, "tickfont": {"size": 11}}
        across = small | scale_of(described) | {"domain": [(column + 0.04) / columns, (column + 0.96) / columns]}
        across |= {"title": {"text": wrapped(title(name), 110 // columns, 1), "standoff": 4}, "tickangle": 0}
        few = list(described.allowed or (described.run_at if len(described.run_at) <= 5 else ()))
        if few:
            across["tickvals"] = few
        if described.levels:
            across["ticktext"] = [shortened(str(level), max(3, 28 // len(few))) for level in described.levels]
        up = small | {"domain": [max(0.0, top - (1 + gap) / rows + gap), top], "showticklabels": column == 0}
        up |= {"matches": "y" if panel else None, "tickvals": [0, 1] if scatter.yes_no else None}
        up |= scale_over((y.min(), y.max()), scatter.log)
        if scatter.labels:
            up |= {
                "tickvals": list(range(len(scatter.labels))),
                "ticktext": [shortened(each, 8) for each in scatter.labels],
            }
        layout |= panel_layout(panel, across, up)
        axes = panel_axes(panel) | {"type": "scatter"}
        if len(few) > 1:
            spread = random.uniform(-0.15, 0.15, len(x))
            x = x * np.exp(spread * np.diff(np.log(few)).min()) if described.log else x + spread * np.diff(few).min()
        is_spread = few or scatter.yes_no or scatter.labels  # such a point is not at its true value
        hover = "skip" if is_spread else "x+y"
        marker = {"color": PALETTE[0], "size": 5 if len(x) < 300 else 4, "opacity": 0.45}
        traces.append({"x": x, "y": y, "mode": "markers", "marker": marker, "hoverinfo": hover, **axes})
        if scatter.labels:  # they have no average
            continue
        centres, means = scatter.trends[name]
        trend = {"line": {"color": PALETTE[1], "width": 2.5}, "marker": {"size": 9}, "hoverinfo": "x+y"}
        traces.append({"x": centres, "y": means, "mode": "markers" if described.levels else "lines", **trend, **axes})
    label = {"text": shortened(y_title, 60), "textangle": -90, "x": 0, "xshift": -62, "y": 0.5, "showarrow": False}
    return new_figure(
        height=height,
        margin={"l": 64, "r": 6, "t": 8, "b": 48},
        showlegend=False,
        annotations=[label | {"xref": "paper", "yref": "paper", "xanchor": "left", "font": {"size": 14}}],
        **layout,
    ).add_traces(traces)


def scatter_reading(scatter: Scatter, title: Titles, y_title: str) -> str:
    if scatter.labels:
        return f"Each run lies at its label of {y_title}.{sample_note(len(scatter.y), scatter.rows)}"
    clear = [title(name) for name in scatter.clear]
    found = f"changes most clearly with {joined(clear, 3)}" if clear else "shows no clear trend with any one input"
    return f"{y_title} {found}. Orange is the average.{sample_note(len(scatter.y), scatter.rows)}"


def sample_note(shown: int, rows: int) -> str:
    return f" The points are a random {shown:,} of {rows:,} rows." if shown < rows else ""
