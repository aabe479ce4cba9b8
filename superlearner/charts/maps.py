"""Two-input maps, as contours or a surface."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.ndimage import binary_dilation

from superlearner.charts.axes import (
    FAILING_NOTE,
    Span,
    Titles,
    beyond_runs,
    input_axis,
    shortened,
    showing,
    translucent,
    value_text,
    wrapped,
)
from superlearner.charts.style import GREY, PALETTE, new_figure
from superlearner.explore.maps import EffectMap
from superlearner.wording import joined, number

THRESHOLD_COLOUR, FAILING_COLOUR, FAILING_VEIL = "#ff5a36", "#e8a0b8", "rgba(232,160,184,0.85)"
VEIL = 0.85  # the opacity of the grey beyond the runs. Less is lost among the map's own colours


def map_figure(
    effect: EffectMap,
    title: Titles = str,
    *,
    surface: bool = False,
    threshold: float | None = None,
    z_span: Span | None = None,
    runs: bool = False,
    height: int = 440,
) -> go.Figure:
    """`z_span` widens the colour scale, so that it can stay still while a third input moves."""
    scaled: Any = np.log10 if effect.log else np.asarray
    low, high = scaled([min(effect.z.min(), *z_span or [np.inf]), max(effect.z.max(), *z_span or [-np.inf])])
    x_axis, y_axis = _axes(effect, title)
    output = shortened(title(effect.output), 50)
    grid = {"x": effect.across_grid, "y": effect.up_grid, "z": scaled(effect.z)}
    ticks = _log_ticks(low, high) if effect.log else {}
    bar = {"title": {"text": output, "side": "right"}, "thickness": 14, "outlinewidth": 0, "exponentformat": "e"}
    values = {"text": [[number(value) for value in row] for row in effect.z]}
    hover = values | {"hovertemplate": "%{text} at %{x}, %{y}<extra></extra>"}
    coloured = grid | hover | {"colorscale": "Viridis", "colorbar": bar | ticks}
    crossed = threshold is not None and effect.z.min() < threshold < effect.z.max()
    level = float(scaled(threshold)) if crossed else None
    # There is nothing between two labels, so those get cells and not contours or a surface.
    cells = effect.across.levels or effect.up.levels or min(effect.z.shape) == 1 or low == high
    view = repr((effect.across, effect.up, effect.output, surface))

    if surface and not cells:
        axes = {"xaxis": x_axis, "yaxis": y_axis, "zaxis": {"title": {"text": output}, "range": [low, high]} | ticks}
        return _surface(effect, coloured | {"cmin": low, "cmax": high}, axes, level).update_layout(
            height=height, uirevision=view
        )

    traces: list[Any] = []
    if cells:
        numbers = {"texttemplate": "%{text}"} if max(effect.z.shape) <= 10 else {}
        traces.append(go.Heatmap(**coloured, zmin=low, zmax=high, **numbers))
    else:
        line = {"width": 0.5, "color": "rgba(255,255,255,0.35)"}
        traces.append(go.Contour(**coloured, zmin=low, zmax=high, ncontours=14, line=line))
    if not (effect.across.levels or effect.across.fixed):
        x_axis |= showing(effect.across_grid[[0, -1]].tolist(), effect.across.log)
    if not (effect.up.levels or effect.up.fixed):
        y_axis |= showing(effect.up_grid[[0, -1]].tolist(), effect.up.log)
    if crossed and cells:
        traces.append(_cell_edges(effect, effect.z >= threshold))
    elif crossed:
        font = {"color": THRESHOLD_COLOUR, "size": 18, "weight": 700}
        contours = {"start": level, "end": level, "size": high - low, "coloring": "none", "labelfont": font}
        line = {"color": THRESHOLD_COLOUR, "width": 4}
        labelled = contours | {"showlabels": not effect.log}  # a label would give the exponent
        traces.append(go.Contour(**grid, contours=labelled, line=line, hoverinfo="skip", showscale=False))
    if runs:
        marker = {"color": "white", "size": 4, "line": {"color": "black", "width": 0.5}}
        x, y = effect.runs.T
        traces.append(go.Scatter(x=x, y=y, mode="markers", marker=marker, hoverinfo="skip"))
    figure = new_figure(height=height, xaxis=x_axis, yaxis=y_axis, showlegend=False, uirevision=view)
    return figure.update_layout(xaxis_showgrid=False, yaxis_showgrid=False, shapes=_shading(effect)).add_traces(traces)


def winner_figure(effect: EffectMap, labels: Sequence[str], title: Titles = str, height: int = 440) -> go.Figure:
    """Which label is likeliest where. Its colour pales as it becomes less sure."""
    x_axis, y_axis = _axes(effect, title)
    shaded = _shading(effect)
    plain = {"showgrid": False}
    figure = new_figure(height=height, xaxis=x_axis | plain, yaxis=y_axis | plain, shapes=shaded, showlegend=True)
    winner, chance = effect.z.argmax(axis=2), effect.z.max(axis=2)
    for position, (label, colour) in enumerate(zip(labels, cycle(PALETTE))):
        name, z = shortened(label, 20), np.where(winner == position, chance, np.nan)
        if not np.isnan(z).all():
            scale = {"colorscale": [translucent(colour, 0.25), colour], "zmin": 1 / len(labels), "zmax": 1}
            hover = {"hovertemplate": f"{name}: %{{z:.0%}}<extra></extra>", "hoverongaps": False}
            figure.add_heatmap(x=effect.across_grid, y=effect.up_grid, z=z, showscale=False, **scale, **hover)
            key = {"color": colour, "size": 14, "symbol": "square"}
            figure.add_scatter(x=[None], y=[None], mode="markers", marker=key, name=name)
    return figure


def winner_reading(effect: EffectMap, labels: Sequence[str]) -> str:
    shares = np.bincount(effect.within_runs().z.argmax(axis=2).ravel(), minlength=len(labels))
    order = np.argsort(-shares).tolist()
    parts = [f"{labels[each]} on {shares[each] / shares.sum():.0%}" for each in order if shares[each]]
    return f"The likeliest label is {joined(parts)} of the map. Paler is less sure.{_shading_note(effect)}"


def _shading_note(effect: EffectMap) -> str:
    shaded = "" if effect.within_runs().z.shape == effect.z.shape else " The grey part lies beyond the runs."
    return f"{shaded} {FAILING_NOTE}" if (effect.failing > 0.5).any() else shaded


def _surface(effect: EffectMap, coloured: dict[str, Any], axes: dict[str, Any], level: float | None) -> go.Figure:
    """The parts beyond the runs, and where runs fail, are surfaces of their own in one colour."""
    scene: dict[str, Any] = {name: _flat_title(axis) for name, axis in axes.items()}
    scene |= {"camera": {"eye": {"x": -1.35, "y": -1.35, "z": 0.7}, "center": {"z": -0.2}}}
    scene |= {"aspectmode": "manual", "aspectratio": {"x": 1.1, "y": 1.1, "z": 0.7}}
    figure = new_figure(margin={"l": 0, "r": 0, "t": 0, "b": 0}, scene=scene)
    z, plain = coloured["z"], {"x": coloured["x"], "y": coloured["y"], "showscale": False, "hoverinfo": "skip"}
    if level is not None:
        figure.add_surface(**plain, z=np.full(z.shape, level), colorscale=[THRESHOLD_COLOUR] * 2, opacity=0.3)
    beyond = ~np.outer(effect.covered[1].contains(effect.up_grid), effect.covered[0].contains(effect.across_grid))
    failing = (effect.failing > 0.5) & ~beyond
    for part, colour in ((beyond, GREY), (failing, FAILING_COLOUR)):
        if part.any():  # it takes in its border, so that no cell is left open
            heights = np.where(binary_dilation(part, np.ones((3, 3))), z, np.nan)
            figure.add_surface(**plain, z=heights, colorscale=[colour] * 2)
    return figure.add_surface(**coloured | {"z": np.where(beyond | failing, np.nan, z)})


def _log_ticks(low: float, high: float) -> dict[str, Any]:
    """For a scale that holds exponents."""
    exponents = (
        np.arange(np.ceil(low), high, np.ceil((high - low) / 6)) if high - low > 2 else np.linspace(low, high, 4)
    )
    return {"tickvals": exponents.tolist(), "ticktext": [number(10**exponent, 3) for exponent in exponents]}


def _axes(effect: EffectMap, title: Titles) -> list[dict[str, Any]]:
    sides = (effect.across, effect.across_grid), (effect.up, effect.up_grid)
    return [input_axis(each, grid, wrapped(title(each.name), 50, 1)) for each, grid in sides]


def _shading(effect: EffectMap) -> list[dict[str, Any]]:
    across = beyond_runs(effect.covered[0], effect.across_grid, "x", "y", VEIL)
    return across + beyond_runs(effect.covered[1], effect.up_grid, "y", "x", VEIL) + _failing_cells(effect)


def _failing_cells(effect: EffectMap) -> list[dict[str, Any]]:
    """As one shape, since Plotly draws any heatmap beneath the contours."""
    xs, ys = (_edges(grid) for grid in (effect.across_grid, effect.up_grid))
    for edges, each, grid in ((xs, effect.across, effect.across_grid), (ys, effect.up, effect.up_grid)):
        if not (each.levels or each.fixed):
            edges[[0, -1]] = grid[[0, -1]]
    cells = [
        f"M{xs[column]},{ys[row]}H{xs[column + 1]}V{ys[row + 1]}H{xs[column]}Z"
        for row, column in np.argwhere(effect.failing > 0.5)
    ]
    return [{"type": "path", "path": "".join(cells), "fillcolor": FAILING_VEIL, "line": {"width": 0}}] if cells else []


def _cell_edges(effect: EffectMap, reached: np.ndarray) -> go.Scatter:
    """The edges between cells that reach the threshold and those that do not."""
    xs, ys = (_edges(grid) for grid in (effect.across_grid, effect.up_grid))
    points = []
    for row, column in np.argwhere(reached[:, 1:] != reached[:, :-1]):
        points += [(xs[column + 1], ys[row]), (xs[column + 1], ys[row + 1]), (None, None)]
    for row, column in np.argwhere(reached[1:] != reached[:-1]):
        points += [(xs[column], ys[row + 1]), (xs[column + 1], ys[row + 1]), (None, None)]
    x, y = zip(*points, strict=True)
    return go.Scatter(x=x, y=y, mode="lines", line={"color": THRESHOLD_COLOUR, "width": 4}, hoverinfo="skip")


def _edges(grid: np.ndarray) -> np.ndarray:
    first, last = np.diff(grid)[[0, -1]] if len(grid) > 1 else (1, 1)
    return np.r_[grid[0] - first / 2, (grid[1:] + grid[:-1]) / 2, grid[-1] + last / 2]


def map_reading(effect: EffectMap, title: Titles = str, threshold: float | None = None) -> str:
    shaded, effect = _shading_note(effect), effect.within_runs()
    row, column = np.unravel_index(effect.z.argmax(), effect.z.shape)
    reading = (
        f"{title(effect.output)} runs from {number(effect.z.min())} to {number(effect.z.max())}, highest where "
        f"{title(effect.across.name)} is {value_text(effect.across, effect.across_grid[column])} and "
        f"{title(effect.up.name)} is {value_text(effect.up, effect.up_grid[row])}."
    )
    if threshold is None:
        return reading + shaded
    return f"{reading} It reaches {number(threshold)} on {np.mean(effect.z >= threshold):.0%} of the map.{shaded}"


def _flat_title(axis: dict[str, Any]) -> dict[str, Any]:
    """The axis without the title's `standoff`, which three-dimensional axes do not have."""
    return axis | {"title": {"text": axis["title"]["text"], "font": {"size": 13}}, "tickfont": {"size": 11}}
