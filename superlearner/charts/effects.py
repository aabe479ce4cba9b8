"""PDP, ICE and ALE panels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go

from superlearner.charts import axes
from superlearner.charts.axes import Span, Titles, padded, translucent, value_text, wrapped
from superlearner.charts.lines import Lines, Trace, band
from superlearner.charts.style import GREY, PALETTE, new_figure, plotly_safe
from superlearner.explore.doubt import LEVEL
from superlearner.explore.effects import Curves, Effect
from superlearner.wording import joined, number

TRACE_COLOUR, MEAN_COLOUR = PALETTE[:2]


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
    y_view = effect.input, y_title(effect, str), look.y_fixed and y_span
    figure = new_figure(
        height=height,
        margin={"l": 62, "r": 12, "t": 28, "b": 46},
        # A zoom lasts until the user asks for another span on that axis.
        xaxis=_x_axis(effect, wrapped(title(effect.input.name), 70, 1)) | {"uirevision": repr(effect.input)},
        yaxis=_y_axis(effect, y_span) | {"title": wrapped(y_title(effect, title), 55), "uirevision": repr(y_view)},
        shapes=_shading(effect, "x", "y"),
        showlegend=True,
        hoverdistance=5,
        uirevision=repr((effect.input.name, y_title(effect, str), effect.input.log)),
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
    panels, traces, shading = [], [], []
    for position, effect in enumerate(effects):
        x_axis = _x_axis(effect, "", max(4, 20 // len(effect.grid)))
        x_axis["showticklabels"] = not effect.input.levels or len(effect.grid) <= 6
        y_span = look.y_span or shared_span([effect], look)
        panels.append(
            axes.Panel(title(effect.input.name), x_axis, _y_axis(effect, y_span), effect.input.name == chosen)
        )
        shading += _shading(effect, *axes.panel_axes(position).values())
        drawn = _panel(effect, look, title, large=False) + _span_marks(effect, y_span)
        traces += [trace | axes.panel_axes(position) for trace in drawn]
    layout = axes.small_panels(panels, columns, row_height, shared=bool(look.y_span))
    return new_figure(**layout | {"shapes": shading + layout["shapes"]}).add_traces(traces)


def panels_heading(effect: Effect, title: Titles = str) -> dict[str, Any]:
    """Layout that names the output, for panels shown without the enlarged one."""
    heading = {"text": plotly_safe(y_title(effect, title)), "x": 0.01}
    return {"title": heading, "margin": {"l": 36, "r": 16, "t": 44, "b": 6}}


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


def y_title(effect: Effect, title: Titles) -> str:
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
            traces.append(band(effect.grid, effect.error[0], effect.error[1], name, translucent(MEAN_COLOUR, 0.35)))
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
    return band(
        curves.grid, bottom, top, f"Middle {high - low}%", translucent(TRACE_COLOUR, 0.14 if low < 25 else 0.22)
    )


def _ice(curves: Curves, colour_by: str | None, title: Titles, large: bool) -> list[Trace]:
    lines = Lines(curves.grid, curves.ice, 3.6 if large else 1.4)
    if colour_by is None or colour_by == curves.input.name:
        return lines.plain()
    return lines.coloured(curves.space[colour_by], curves.rows[:, curves.space.index(colour_by)], title, keyed=large)
