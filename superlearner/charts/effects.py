"""PDP, ICE and ALE panels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go

from superlearner.charts import axes
from superlearner.charts.axes import Span, Titles, padded, shortened, translucent, value_text, wrapped
from superlearner.charts.style import GREY, PALETTE, new_figure, plotly_safe
from superlearner.explore.doubt import LEVEL
from superlearner.explore.effects import Curves, Effect
from superlearner.wording import joined, number

TRACE_COLOUR, MEAN_COLOUR = PALETTE[:2]
# Viridis without its ends, which vanish on a dark or a light page.
LOW_TO_HIGH = ["#6a3d9a", "#4a5fb0", "#2f86a6", "#21a585", "#5ec962", "#b5cf2b", "#f0b400"]
Trace = dict[str, Any]


@dataclass(frozen=True)
class Look:
    """What a panel shows."""

    pdp: bool = True
    ice: bool = True
    bands: bool = False
    rug: bool = True
    colour_by: str | None = None
    y_span: Span | None = None  # None fits each panel to its own curves
    y_fixed: bool = False  # whether the user typed that span
    error: bool = True


DEFAULT_LOOK = Look()


def effect_figure(effect: Effect, look: Look = DEFAULT_LOOK, title: Titles = str, height: int = 440) -> go.Figure:
    y_span = look.y_span or shared_span([effect], look)
    traces = _panel(effect, look, title, large=True) + _span_marks(effect, y_span)
    if look.rug:
        marker = {"symbol": "line-ns-open", "size": 16, "color": translucent(GREY, 0.7)}
        traces.append(_marks(effect.rug, np.full(len(effect.rug), y_span[0]), "Runs", marker))
    y_view = effect.input, _y_title(effect, str), look.y_fixed and y_span
    figure = new_figure(
        height=height,
        margin={"l": 62, "r": 12, "t": 28, "b": 46},
        # A zoom lasts until the user asks for another span on that axis.
        xaxis=_x_axis(effect, wrapped(title(effect.input.name), 70, 1)) | {"uirevision": repr(effect.input)},
        yaxis=_y_axis(effect, y_span) | {"title": wrapped(_y_title(effect, title), 55), "uirevision": repr(y_view)},
        shapes=_shading(effect, "x", "y"),
        showlegend=True,
        hoverdistance=5,
        uirevision=repr((effect.input.name, _y_title(effect, str), effect.input.log)),
    )
    return figure.add_traces(traces)


def panels_figure(
    effects: Sequence[Effect],
    look: Look = DEFAULT_LOOK,
    title: Titles = str,
    columns: int = 4,
    row_height: int = 190,
    chosen: str | None = None,
) -> go.Figure:
    """A small panel for each effect, with that of the input `chosen` picked out."""
    columns = min(columns, len(effects))
    rows = math.ceil(len(effects) / columns)
    gap = (0.07 if look.y_span else 0.24) / columns
    width = (1 - gap * (columns - 1)) / columns
    layout: dict[str, Any] = {"shapes": [], "annotations": []}
    traces = []
    for position, effect in enumerate(effects):
        row, column = divmod(position, columns)
        left, top = column * (width + gap), 1 - (row + 22 / row_height) / rows
        across, up = [left, min(left + width, 1)], [1 - (row + 1 - 22 / row_height) / rows, top]
        small = {"tickfont": {"size": 11}, "nticks": 4, "tickangle": 0, "automargin": False, "fixedrange": True}
        x_axis = _x_axis(effect, "", max(4, 20 // len(effect.grid))) | small | {"domain": across}
        x_axis["showticklabels"] = not effect.input.levels or len(effect.grid) <= 6
        y_span = look.y_span or shared_span([effect], look)
        y_axis = _y_axis(effect, y_span) | small | {"domain": up}
        y_axis |= {"showticklabels": not (look.y_span and column), "automargin": not column}
        layout |= axes.panel_layout(position, x_axis, y_axis)
        x, y = axes.panel_axes(position).values()
        layout["shapes"] += _shading(effect, x, y)
        name = shortened(title(effect.input.name), 29)
        on_paper = {"xref": "paper", "yref": "paper"}
        if effect.input.name == chosen:
            name = f"<b>{name}</b>"
            frame = {"x0": across[0], "x1": across[1], "y0": up[0], "y1": up[1], "type": "rect"}
            layout["shapes"].append(frame | on_paper | {"line": {"color": MEAN_COLOUR, "width": 1.5}})
        heading = {"text": name, "x": left, "y": top, "xanchor": "left", "yanchor": "bottom", "showarrow": False}
        layout["annotations"].append(heading | on_paper | {"font": {"size": 13}, "borderpad": 0})
        drawn = _panel(effect, look, title, large=False) + _span_marks(effect, y_span)
        traces += [trace | axes.panel_axes(position) for trace in drawn]
    margin = {"l": 36, "r": 10, "t": 0, "b": 0}
    return new_figure(height=rows * row_height, margin=margin, showlegend=False, **layout).add_traces(traces)


def panels_heading(effect: Effect, title: Titles = str) -> dict[str, Any]:
    """Layout that names the output, for panels shown without the enlarged one."""
    heading = {"text": plotly_safe(_y_title(effect, title)), "x": 0.01}
    return {"title": heading, "margin": {"l": 36, "r": 16, "t": 44, "b": 6}, "shapes": []}


def shared_span(effects: Sequence[Effect], look: Look) -> Span:
    """A span that takes in everything that `look` shows of these effects."""
    shown = [effect.mean for effect in effects]
    for curves in (effect for effect in effects if isinstance(effect, Curves)):
        shown += curves.members.values()
        if look.error and curves.error is not None:
            shown.append(curves.error[:, curves.covered.contains(curves.grid)])  # further out it would dwarf the rest
        if look.ice or look.bands:
            shown.append(curves.ice if look.ice else curves.percentiles([5, 95]))
    shown = [values for values in shown if values.size]
    return padded(min(each.min() for each in shown), max(each.max() for each in shown), log=_on_log(effects[0]))


def effect_reading(effect: Effect, title: Titles = str) -> str:
    shaded = "" if effect.covered.contains(effect.grid).all() else " The grey part lies beyond the runs."
    if _failing(effect, "x", "y"):
        shaded += f" {axes.FAILING_NOTE}"
    return _reading(effect.within_runs(), title) + shaded


def _reading(effect: Effect, title: Titles) -> str:
    name, output, mean = title(effect.input.name), title(effect.output), _scaled(effect, effect.mean)
    ice = _scaled(effect, effect.ice if isinstance(effect, Curves) else effect.mean[None])

    def at(point: int) -> str:
        return value_text(effect.input, effect.grid[point])

    if len(mean) == 1:
        return f"{name} is held at {at(0)}. Widen its range to see what it does."
    swing, change = np.ptp(mean), mean[-1] - mean[0]
    spread = np.ptp(ice) if isinstance(effect, Curves) else 0
    if swing <= max(0.01 * spread, 1e-12 * np.abs(mean).max()):
        reading = f"On average, {name} hardly moves {output}."
    elif effect.input.levels or abs(change) < 0.8 * swing:
        reading = (
            f"On average, {output} is highest where {name} is {at(int(mean.argmax()))}, "
            f"and {_amount(effect, swing)} lower where it is {at(int(mean.argmin()))}."
        )
    else:
        moves = f"{'rises' if change > 0 else 'falls'} by {_amount(effect, abs(change))}"
        reading = f"On average, {output} {moves} as {name} goes from {at(0)} to {at(-1)}."
    if len(ice) > 1:
        departure = (ice - ice.mean(axis=1, keepdims=True) - (mean - mean.mean())).std()
        if departure > max(0.5 * mean.std(), 0.01 * spread):
            reading += " The effect depends on the other inputs."
    return reading


def panels_reading(effects: Sequence[Effect], title: Titles = str, brief: bool = False) -> str:
    effects = [effect.within_runs() for effect in effects]
    swings = {effect.input.name: np.ptp(_scaled(effect, effect.mean)) for effect in effects}
    largest = max(swings, key=swings.__getitem__)
    swing, output = swings[largest], title(effects[0].output)
    if swing == 0:
        return f"No input moves the average of {output} within these ranges."
    flat = [title(name) for name in swings if swings[name] < 0.05 * swing]
    reading = f"{title(largest)} moves the average of {output} most, by {_amount(effects[0], swing)}."
    if brief:
        return f"Of these, {reading}"
    reading += f" It is nearly flat in {joined(flat, 3)}." if flat else ""
    return f"{reading} {axes.FAILING_NOTE}" if any(_failing(effect, "x", "y") for effect in effects) else reading


def _x_axis(effect: Effect, label: str, tick_width: int = 18) -> dict[str, Any]:
    low, high = effect.grid[[0, -1]]
    each = effect.input.spanning(low, high)
    outer = each.rounded()  # so that its ends can have ticks
    span = padded(low, high, 0.12) if each.levels or each.fixed else (outer.low, outer.high)
    return axes.input_axis(each, effect.grid, label, tick_width) | axes.showing(span, each.log) | {"showgrid": False}


def _y_axis(effect: Effect, y_span: Span) -> dict[str, Any]:
    return axes.output_axis(y_span, _on_log(effect) and y_span[0] > 0)


def _span_marks(effect: Effect, y_span: Span) -> list[Trace]:
    """Unseen points that stretch a log axis over its span."""
    return [_marks(effect.grid[[0, 0]], np.array(y_span), "", {"opacity": 0})] if _on_log(effect) else []


def _on_log(effect: Effect) -> bool:
    return isinstance(effect, Curves) and effect.log


def _scaled(effect: Effect, values: np.ndarray) -> np.ndarray:
    return np.log(values) if _on_log(effect) else values


def _amount(effect: Effect, difference: float) -> str:
    """Of a difference between scaled values."""
    return f"a factor of {number(np.exp(difference), 3)}" if _on_log(effect) else number(difference, 3)


def _shading(effect: Effect, x: str, y: str) -> list[dict[str, Any]]:
    return axes.beyond_runs(effect.covered, effect.grid, x, y) + _failing(effect, x, y)


def _failing(effect: Effect, x: str, y: str) -> list[dict[str, Any]]:
    return axes.failing_strips(effect.grid, effect.failing, x, y) if isinstance(effect, Curves) else []


def _y_title(effect: Effect, title: Titles) -> str:
    if not isinstance(effect, Curves):
        return f"Local effect on {title(effect.output)}"
    return f"Change in {title(effect.output)}" if effect.is_centred else title(effect.output)


def _panel(effect: Effect, look: Look, title: Titles, large: bool) -> list[Trace]:
    traces = []
    if isinstance(effect, Curves):
        if look.ice:
            traces += _ice(effect, look.colour_by, title, large)
        if look.bands:
            traces += [_band(effect, 5, 95), _band(effect, 25, 75)]
        if look.error and look.pdp and effect.error is not None:
            name = f"Emulator's error ({LEVEL:.0%})"
            traces.append(_between(effect, effect.error[0], effect.error[1], name, translucent(MEAN_COLOUR, 0.35)))
        for (label, curve), colour in zip(effect.members.items(), cycle(PALETTE[2:])):
            traces.append(_line(effect, curve, label, {"color": colour, "width": 2, "dash": "dash"}))
        if not look.pdp:
            return traces or [_marks(effect.grid[:0], effect.mean[:0], "", {})]  # a panel with no trace has no axes
    name = "Average (PDP)" if isinstance(effect, Curves) else "Accumulated local effect (ALE)"
    mean = _line(effect, effect.mean, name, {"color": MEAN_COLOUR, "width": 4 if large else 2.5})
    traces.append(mean if large else mean | {"hoverinfo": "skip", "hovertemplate": None})
    discrete = effect.input.levels or len(effect.grid) == 1
    levels = effect.grid if discrete else np.array(effect.input.run_at)
    levels = levels[(levels >= effect.grid[0]) & (levels <= effect.grid[-1])]
    if len(levels):
        marker = {"color": MEAN_COLOUR, "size": 11 if large else 7, "line": {"color": "white", "width": 1.5}}
        marks = _marks(levels, np.interp(levels, effect.grid, effect.mean), "Levels that were run", marker)
        traces.append(marks | {"showlegend": not discrete, "cliponaxis": False})
    return traces


def _line(effect: Effect, y: np.ndarray, name: str, line: dict[str, Any]) -> Trace:
    text = [plotly_safe(value_text(effect.input, code)) for code in effect.grid]
    hover = {"text": text, "hovertemplate": "%{y:.4g} at %{text}<extra>%{fullData.name}</extra>"}
    return {"x": effect.grid, "y": y, "mode": "lines", "name": plotly_safe(name), "line": line} | hover


def _marks(x: np.ndarray, y: np.ndarray, name: str, marker: dict[str, Any]) -> Trace:
    return {"x": x, "y": y, "mode": "markers", "name": name, "marker": marker, "hoverinfo": "skip", "showlegend": False}


def _band(curves: Curves, low: int, high: int) -> Trace:
    bottom, top = curves.percentiles([low, high])
    return _between(curves, bottom, top, f"Middle {high - low}%", translucent(TRACE_COLOUR, 0.14 if low < 25 else 0.22))


def _between(curves: Curves, bottom: np.ndarray, top: np.ndarray, name: str, colour: str) -> Trace:
    outline = {"x": np.r_[curves.grid, curves.grid[::-1]], "y": np.r_[bottom, top[::-1]], "mode": "none"}
    return outline | {"fill": "toself", "fillcolor": colour, "name": name, "hoverinfo": "skip"}


def _ice(curves: Curves, colour_by: str | None, title: Titles, large: bool) -> list[Trace]:
    count = len(curves.ice)
    opacity = float(np.clip((3.6 if large else 1.4) / np.sqrt(count), 0.03, 0.85))
    if colour_by is None or colour_by == curves.input.name:
        return [_bundle(curves, np.arange(count), translucent(TRACE_COLOUR, opacity))]

    by, codes = curves.space[colour_by], curves.rows[:, curves.space.index(colour_by)]
    opacity = min(2 * opacity, 0.9)
    if by.levels or by.fixed:
        traces = []
        for code, colour in zip(np.unique(codes), cycle([PALETTE[0], *PALETTE[2:]])):
            name = f"{shortened(title(by.name), 20)}: {shortened(value_text(by, code), 20)}"
            key = {"x": [None], "y": [None], "mode": "lines", "line": {"color": colour, "width": 3}, "name": name}
            bundle = _bundle(curves, np.flatnonzero(codes == code), translucent(colour, opacity))
            traces += [bundle | {"legendgroup": str(code)}, key | {"legendgroup": str(code)}]
        return traces
    shade = np.rint(by.position(codes).clip(0, 1) * (len(LOW_TO_HIGH) - 1)).astype(int)
    traces = [
        _bundle(curves, np.flatnonzero(shade == each), translucent(LOW_TO_HIGH[each], opacity))
        for each in np.unique(shade)
    ]
    bar = {"title": {"text": shortened(title(by.name), 45), "side": "right"}, "thickness": 10, "outlinewidth": 0}
    bar |= {"tickvals": [0, 1], "ticktext": [value_text(by, by.low), value_text(by, by.high)]}
    scale = {"colorscale": LOW_TO_HIGH, "cmin": 0, "cmax": 1, "color": [0], "colorbar": bar}
    return [*traces, _marks(np.array([np.nan]), np.array([np.nan]), "", scale)] if large else traces


def _bundle(curves: Curves, rows: np.ndarray, colour: str) -> Trace:
    """Many lines as one trace with gaps. The dashboard recognises it by `meta`, and paints it on a canvas."""
    x = np.tile(np.append(curves.grid, np.nan), len(rows))
    y = np.column_stack([curves.ice[rows], np.full(len(rows), np.nan)]).ravel()
    line = {"color": colour, "width": 1 if len(curves.ice) > 100 else 1.5}
    quiet = {"hoverinfo": "skip", "showlegend": False}
    return {"x": x, "y": y, "mode": "lines", "line": line, "meta": {"bundle": rows.tolist()}} | quiet
