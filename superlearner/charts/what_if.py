"""The prediction profiler, and scenarios side by side."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner.charts.axes import (
    FAILING_NOTE,
    FAILING_SHADE,
    Span,
    Titles,
    error_bars,
    output_axis,
    padded,
    scale_over,
    shortened,
    stretches,
    translucent,
    value_text,
    wrapped,
)
from superlearner.charts.style import PALETTE, new_figure, plotly_safe
from superlearner.emulator import Emulator
from superlearner.explore.predictions import WARNING, prediction_columns
from superlearner.explore.what_if import Profile, Response, Sweep
from superlearner.wording import estimate_text, number, with_interval

CURVE_COLOUR, POINT_COLOUR = PALETTE[0], PALETTE[1]
# sliders.css lines the sliders up with the curves by these.
COLUMN_INSET = 0.07
MARGIN = {"l": 46, "r": 0, "t": 0, "b": 22, "autoexpand": False}
TICK_WIDTH = 9
COVERS = {"run": "one new run", "mean": "the mean"}


def profile_figure(profile: Profile, row_height: int = 130, spans: Mapping[str, Span] | None = None) -> go.Figure:
    """A row for each output and a column for each input. Each row takes in at least its output's span.

    The columns lie side by side on one x axis: a subplot for each is too slow to follow a slider.
    """
    rows = len(profile.responses)
    places = [_place(sweep, column, sweep.grid) for column, sweep in enumerate(profile.sweeps)]
    now = np.array([_place(sweep, column, sweep.code) for column, sweep in enumerate(profile.sweeps)])
    ticks = {
        float(_place(sweep, column, code)): text
        for column, sweep in enumerate(profile.sweeps)
        for code, text in _ticks(sweep)
    }
    x_axis = {"range": [0, len(places)], "fixedrange": True, "showgrid": False, "zeroline": False, "tickangle": 0}
    x_axis |= {"tickvals": list(ticks), "ticktext": list(ticks.values()), "tickfont": {"size": 11}, "anchor": "free"}
    layout: dict[str, Any] = {"xaxis": x_axis | {"ticklabeloverflow": "allow", "automargin": False}}
    traces, cells = [], []
    for row, response in enumerate(profile.responses):
        axis = str(row + 1) if row else ""
        low, high = steady_span(np.hstack(response.curves), (spans or {}).get(response.output), response.log)
        inset = 6 / row_height / rows
        bottom, top = 1 - (row + 1) / rows + inset, 1 - row / rows - inset
        cells += [f"M{left + 0.02},{bottom:.4f}H{left + 0.98}V{top:.4f}H{left + 0.02}Z" for left in range(len(places))]
        layout[f"yaxis{axis}"] = output_axis((low, high), response.log) | {
            "domain": [bottom, top],
            "nticks": 2 + row_height // 36,
            "automargin": False,
            "tickfont": {"size": 11},
        }
        row_traces = _row(response, profile.sweeps, places, now, (low, high))
        traces += [trace | {"yaxis": f"y{axis}", "hoverinfo": "skip"} for trace in row_traces if len(trace["x"])]
    shading = {"fillcolor": "rgba(128,140,160,0.08)", "line": {"width": 0}, "layer": "below"}
    layout["shapes"] = [{"type": "path", "path": "".join(cells), "yref": "paper"} | shading]
    failing = [f"M{start},0H{end}V1H{start}Z" for start, end in _failing(profile.sweeps, places)]
    if failing:
        layout["shapes"].append(layout["shapes"][0] | {"path": "".join(failing), "fillcolor": FAILING_SHADE})
    view = repr([response.output for response in profile.responses])
    height = rows * row_height + MARGIN["b"]
    layout |= {"height": height, "margin": MARGIN, "showlegend": False, "uirevision": view}
    # Plotly's checks would take a sixth of each frame of a drag. A test makes them instead.
    return go.Figure([trace | {"type": "scatter"} for trace in traces], _usual_layout() | layout, _validate=False)


def profile_labels(profile: Profile, title: Titles = str) -> dict[str, Any]:
    """Layout that names the rows and columns, for a profile shown without its sliders and readouts."""
    rows = len(profile.responses)
    plain = {"showarrow": False, "yref": "paper", "font": {"size": 12}}
    inputs = [
        {"text": f"{wrapped(title(sweep.input.name), 16)}<br><b>{plotly_safe(value_text(sweep.input, sweep.code))}</b>"}
        | {"x": column + 0.5, "y": 0, "yanchor": "top", "yshift": -22}
        for column, sweep in enumerate(profile.sweeps)
    ]
    outputs = [
        {"text": "{}<br><b>{}</b><br>{}".format(wrapped(title(each.output), 22), *estimate_text(*each.estimate))}
        | {"xref": "paper", "x": 0, "xanchor": "right", "xshift": -50, "y": 1 - (row + 0.5) / rows, "yanchor": "middle"}
        for row, each in enumerate(profile.responses)
    ]
    return {"annotations": [each | plain for each in inputs + outputs], "margin": {"l": 200, "r": 10, "t": 10, "b": 80}}


def profile_reading(profile: Profile, title: Titles = str) -> str:
    response = profile.responses[0]
    swings = [np.ptp(curve[0]) for curve in response.curves]
    steepest = profile.sweeps[int(np.argmax(swings))].input.name
    if max(swings) == 0:
        return f"From here, none of these inputs moves {title(response.output)} on its own."
    swing = number(max(swings), 3)
    reading = f"Of these, {title(steepest)} can move {title(response.output)} most from here, by {swing}."
    return f"{reading} {FAILING_NOTE}" if any(sweep.failing.any() for sweep in profile.sweeps) else reading


def scenarios_figure(
    comparison: pd.DataFrame, outputs: Sequence[str], title: Titles = str, log: Sequence[str] = ()
) -> go.Figure:
    """Each scenario's prediction and interval, in a panel for each output."""
    positions = list(range(len(comparison)))
    names = {"tickvals": positions, "ticktext": [shortened(str(name), 30) for name in comparison.index]}
    layout: dict[str, Any] = {"yaxis": names | {"range": [len(comparison) - 0.5, -0.6], "zeroline": False}}
    traces = []
    for column, output in enumerate(outputs):
        axis = str(column + 1) if column else ""
        predicted, lower, upper = comparison[prediction_columns(output)].to_numpy().T
        domain = [(column + 0.04) / len(outputs), (column + 0.96) / len(outputs)]
        layout[f"xaxis{axis}"] = {"domain": domain, "title": {"text": wrapped(title(output), 32)}, "zeroline": False}
        layout[f"xaxis{axis}"] |= scale_over((predicted.min(), predicted.max()), output in log)
        traces.append(
            go.Scatter(
                x=predicted,
                y=positions,
                xaxis=f"x{axis}",
                mode="markers+text",
                text=[estimate_text(*each)[0] for each in zip(predicted, lower, upper, strict=True)],
                textposition="top center",
                cliponaxis=False,
                hoverinfo="skip",
                marker={"color": POINT_COLOUR, "size": 11},
                error_x=error_bars(predicted, lower, upper, color=CURVE_COLOUR),
            )
        )
    return new_figure(height=110 + 46 * len(comparison), showlegend=False, **layout).add_traces(traces)


def scenarios_reading(comparison: pd.DataFrame, output: str, title: Titles = str) -> str:
    predicted, lower, upper = (comparison[column] for column in prediction_columns(output))
    top, bottom = predicted.idxmax(), predicted.idxmin()
    highest, lowest = (estimate_text(predicted[at], lower[at], upper[at])[0] for at in (top, bottom))
    if math.isclose(predicted[top], predicted[bottom]):
        subject = f"'{top}' gives" if len(comparison) == 1 else "Every scenario gives"
        return f"{subject} {highest} for {title(output)}."
    overlap = "overlap" if lower[top] <= upper[bottom] else "do not overlap"
    return (
        f"{title(output)} is highest in '{top}' ({highest}) and lowest in '{bottom}' "
        f"({lowest}). Their intervals {overlap}."
    )


def scenarios_table(emulator: Emulator, comparison: pd.DataFrame) -> pd.DataFrame:
    """Raw text, a column for each scenario: outputs with their intervals, then inputs, those that differ first."""
    rows = []
    for output in emulator.numbers:
        triples = comparison[prediction_columns(output)].to_numpy()
        rows.append([with_interval(*triple) for triple in triples])
    inputs = sorted(emulator.space, key=lambda each: comparison[each.name].nunique() == 1)
    rows += [[str(value) if each.levels else number(value, 7) for value in comparison[each.name]] for each in inputs]
    labels = [emulator.title(name) for name in [*emulator.numbers, *(each.name for each in inputs)]]
    if comparison[WARNING].any():
        rows, labels = [*rows, list(comparison[WARNING])], [*labels, "Warning"]
    return pd.DataFrame(rows, index=labels, columns=list(comparison.index))


def intervals_note(level: float = 0.9, of: str = "run") -> str:
    exception = ", or for the mean where the output is a probability" if of == "run" else ""
    return f"Intervals are {level:.0%} for {COVERS[of]}{exception}."


@cache
def _usual_layout() -> dict[str, Any]:
    return new_figure().layout.to_plotly_json()


def _failing(sweeps: list[Sweep], places: list[np.ndarray]) -> list[Span]:
    return [span for sweep, place in zip(sweeps, places, strict=True) for span in stretches(place, sweep.failing)]


def steady_span(curves: np.ndarray, usual: Span | None, log: bool = False) -> Span:
    """The usual span, widened in coarse steps to take in the curves, so that the axis seldom moves in a drag."""
    if log:
        low, high = steady_span(np.log(curves), usual and (math.log(usual[0]), math.log(usual[1])))
        return math.exp(low), math.exp(high)
    if usual is None:
        return padded(curves.min(), curves.max())
    (low, high), step = padded(*usual, share=0.07), (usual[1] - usual[0]) / 5
    below, above = (max(0, np.ceil(excess / step)) for excess in (low - curves.min(), curves.max() - high))
    return low - below * step, high + above * step


def _place(sweep: Sweep, column: int, codes: Any) -> Any:
    """Where codes lie on the shared x axis, on which each input has one unit."""
    share = np.full_like(codes, 0.5) if sweep.input.fixed else sweep.input.position(codes)
    return np.round(column + COLUMN_INSET + (1 - 2 * COLUMN_INSET) * share, 6)


def _ticks(sweep: Sweep) -> list[tuple[float, str]]:
    """The two ends, each pushed inwards by spaces so that it keeps clear of the next column's."""
    ticks: list[tuple[float, str]] = []
    for code in (sweep.input.low, sweep.input.high):
        text = value_text(sweep.input, code)
        text = f"{code:.3g}" if len(text) > TICK_WIDTH and not sweep.input.levels else text
        push = "\N{FIGURE SPACE}" * (min(len(text), TICK_WIDTH) - 1)
        text = shortened(text, TICK_WIDTH)
        ticks.append((code, text + push if ticks else push + text))
    return ticks


def _row(
    response: Response, sweeps: list[Sweep], places: list[np.ndarray], now: np.ndarray, span: Span
) -> list[dict[str, Any]]:
    low, high = span
    band = {
        "x": _with_gaps(np.r_[place, place[::-1]] for place in places),
        "y": _with_gaps(np.r_[curve[1], curve[2][::-1]] for curve in response.curves),
    }
    crosshairs = {
        "x": _with_gaps([[0, len(sweeps)], *([x, x] for x in now)]),
        "y": _with_gaps([[response.predicted] * 2, *([low, high] for _ in now)]),
    }
    curves = {"x": _with_gaps(places), "y": _with_gaps(curve[0] for curve in response.curves)}
    on_level = _with_gaps(np.isin(each.grid, each.input.allowed or each.input.run_at) for each in sweeps) == 1
    levels = {axis: values[on_level] for axis, values in curves.items()}
    point = {"color": POINT_COLOUR, "size": 10, "line": {"color": "white", "width": 1.5}}
    return [
        band | {"mode": "none", "fill": "toself", "fillcolor": translucent(CURVE_COLOUR, 0.2)},
        crosshairs | {"mode": "lines", "line": {"color": translucent(POINT_COLOUR, 0.45), "width": 1}},
        curves | {"mode": "lines", "line": {"color": CURVE_COLOUR, "width": 2.5}},
        *([levels | {"mode": "markers", "marker": {"color": CURVE_COLOUR, "size": 7}}] if on_level.any() else []),
        {"x": now, "y": np.full(len(now), response.predicted), "mode": "markers", "marker": point},
    ]


def _with_gaps(pieces: Iterable[Any]) -> np.ndarray:
    return np.concatenate([np.append(piece, np.nan) for piece in pieces])
