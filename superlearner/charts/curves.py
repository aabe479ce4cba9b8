"""Charts of an output that is a curve: the runs, how well they are predicted, a forecast, and its sensitivity."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner.charts import axes
from superlearner.charts.axes import Span, Titles, padded, shortened, showing, translucent, wrapped
from superlearner.charts.lines import Lines, band, line
from superlearner.charts.style import GREY, PALETTE, Chart, new_figure
from superlearner.charts.what_if import COVERS, steady_span
from superlearner.emulator import Emulator, Input
from superlearner.explore.runs import run_errors, sample_rows
from superlearner.explore.sensitivity.sobol import SobolAlong
from superlearner.explore.what_if import Forecast, complete_setting, forecast
from superlearner.predictors import evenly_picked
from superlearner.tables import UNNAMED, Axis, RunCurves, names_runs
from superlearner.wording import estimate_text, joined, number, percent

DRAWN_POINTS, DRAWN_RUNS, DRAWN_INPUTS = 1000, 300, 7
QUIET = 0.003  # of the greatest variance. Where a curve varies less, its shares mean little


def along_axis(axis: Axis, title: Titles | None = None) -> dict[str, Any]:
    """Dates stay numbers of days, as the canvas needs, under ticks that name them."""
    layout = {"title": {"text": shortened(title(axis.name), 60) if title else ""}, "zeroline": False, "showgrid": False}
    if axis.origin:
        ticks = np.linspace(0, axis.values[-1], 5 if title else 2)
        ticks = ticks.round() if axis.values[-1] > 8 else ticks
        layout |= {"tickvals": ticks.tolist(), "ticktext": axis.texts(ticks)}
    return layout | showing((axis.values[0], axis.values[-1]))


def place_text(axis: Axis, value: float, title: Titles) -> str:
    if axis.origin:
        return axis.texts(np.array([value]))[0]
    return number(value) if title(axis.name) == UNNAMED else f"{title(axis.name)} {number(value)}"


def drawn_points(axis: Axis) -> np.ndarray:
    return evenly_picked(len(axis), DRAWN_POINTS)


def runs_chart(curves: RunCurves, name: str, by: Input, codes: np.ndarray, title: Titles) -> Chart:
    """`codes` are each run's value of the input that they are coloured `by`."""
    usable = np.flatnonzero(np.isfinite(curves.values).any(axis=1) & np.isfinite(codes))
    rows, points = np.sort(usable[sample_rows(len(usable), DRAWN_RUNS)]), drawn_points(curves.axis)
    lines = Lines(curves.axis.values[points], curves.values[rows][:, points], ink=4.5)
    span = padded(np.nanmin(lines.y), np.nanmax(lines.y))
    up = {"title": wrapped(title(name), 45), "zeroline": False} | showing(span)
    figure = new_figure(height=370, xaxis=along_axis(curves.axis, title), yaxis=up, showlegend=bool(by.levels))
    figure.add_traces(lines.coloured(by, codes[rows], title))
    some = f"A random {len(rows)} of the {len(usable):,}" if len(rows) < len(usable) else f"The {len(rows)}"
    reading = f"{some} runs, each of {len(curves.axis):,} points."
    if gaps := int(np.isnan(curves.values[usable]).any(axis=1).sum()):
        reading += f" In {gaps:,} of them some are missing."
    numbers = pd.DataFrame(curves.values[rows], pd.Index(rows + 1, name="run"), curves.axis.texts()).reset_index()
    return Chart(figure, numbers, "runs", reading)


def error_chart(emulator: Emulator, output: str) -> Chart:
    trained, kind = emulator.curve(output)
    residuals = pd.DataFrame(trained.observed - trained.held_out)
    error, spread = np.sqrt((residuals**2).mean()).to_numpy(), pd.DataFrame(trained.observed).std(ddof=0).to_numpy()
    points, x = drawn_points(kind.axis), kind.axis.values
    up = {"title": "Root mean square", "rangemode": "tozero", "zeroline": False}
    figure = new_figure(height=370, xaxis=along_axis(kind.axis, emulator.title), yaxis=up)
    figure.add_trace(line(x[points], spread[points], "Spread of the runs", GREY, 2, dash="dash"))
    figure.add_trace(line(x[points], error[points], "Error", PALETTE[1], 3))
    worst = int(np.nanargmax(error))
    reading = (
        f"The error is largest at {place_text(kind.axis, x[worst], emulator.title)}: {number(error[worst], 2)}, where "
        f"the runs spread by {number(spread[worst], 2)}."
    )
    numbers = pd.DataFrame({"rmse": error, "spread": spread}, kind.axis.index()).reset_index(allow_duplicates=True)
    return Chart(figure, numbers, "error along the axis", reading)


def examples_chart(emulator: Emulator, output: str) -> Chart:
    """The best, a typical and the worst of the runs, as they were predicted without their own folds."""
    trained, kind = emulator.curve(output)
    errors, points = run_errors(trained), drawn_points(kind.axis)
    # A run in which next to nothing happens is easily the best, and shows nothing.
    sizes = np.nanstd(trained.observed, axis=1)
    order = np.argsort(errors)
    lively = order[sizes[order] >= np.quantile(sizes, 0.25)]
    chosen = {"Best": lively[0], "Typical": order[len(order) // 2], "Worst": order[-1]}
    legend = {"orientation": "h", "y": 1.13, "yanchor": "bottom"}
    figure = new_figure(height=300, margin={"l": 56, "r": 16, "t": 52, "b": 46}, legend=legend)
    lines = [("Simulator", trained.observed, "solid"), ("Predicted", trained.held_out, "dot")]
    numbers = pd.DataFrame(index=kind.axis.index())
    for panel, (name, run) in enumerate(chosen.items()):
        across = along_axis(kind.axis, emulator.title) | {"domain": [panel * 0.355, panel * 0.355 + 0.29]}
        up = {"title": wrapped(emulator.title(output), 30) if panel == 0 else "", "zeroline": False}
        figure.update_layout(axes.panel_layout(panel, across, up))
        heading = {"text": f"<b>{name}</b>: {_run_name(emulator, trained.rows[run])}", "x": panel * 0.355, "y": 1}
        figure.add_annotation(heading, xref="paper", yref="paper", xanchor="left", yanchor="bottom", showarrow=False)
        for (label, values, dash), colour in zip(lines, PALETTE, strict=False):
            trace = line(kind.axis.values[points], values[run, points], label, colour, dash=dash)
            keyed = {"showlegend": panel == 0, "legendgroup": label, "connectgaps": True}
            figure.add_trace(trace | axes.panel_axes(panel) | keyed)
            numbers[f"{name.lower()} {label.lower()}"] = values[run]
    sizes_text = joined(number(errors[run], 2) for run in chosen.values())
    reading = f"Each run is predicted without its own fold. Their errors (RMSE) are {sizes_text}."
    return Chart(figure, numbers.reset_index(allow_duplicates=True), "held-out runs", reading)


def _run_name(emulator: Emulator, position: int) -> str:
    """By its id, where the table has one, since that need not be its place."""
    ids = (column for name, column in emulator.frame.items() if names_runs(str(name)) and column.is_unique)
    found = next((column.iloc[position] for column in ids), position + 1)
    return axes.shortened(f"run {found:.15g}" if isinstance(found, float) else f"run {found}", 24)


def representations_table(emulator: Emulator, output: str) -> pd.DataFrame:
    kind = emulator.curve(output)[1]
    weights = {each.label: each.weight for each in kind.members}
    table = pd.DataFrame({"Representation": list(kind.tried), "R²": list(kind.tried.values())})
    table["Weight"] = table["Representation"].map(weights).fillna(0)
    return table.sort_values(["Weight", "R²"], ascending=False)


def forecast_figure(
    forecasts: Sequence[Forecast],
    pinned: Sequence[Mapping[str, np.ndarray]],
    spans: Sequence[Span | None],
    title: Titles = str,
) -> go.Figure:
    """A panel for each curve, with its `pinned` scenarios. Each takes in at least its span."""
    layout: dict[str, Any] = {}
    traces, gap = [], 0.075
    for panel, (each, others, span) in enumerate(zip(forecasts, pinned, spans, strict=True)):
        points = drawn_points(each.kind.axis)
        x, start = each.kind.axis.values[points], panel * (1 + gap) / len(forecasts)
        end = min(1, start + (1 + gap) / len(forecasts) - gap)
        across = along_axis(each.kind.axis, title) | {"domain": [start, end]}
        shown = steady_span(np.array([each.lower, each.upper, *others.values()]), span)
        up = {"title": wrapped(title(each.kind.name), 36), "zeroline": False} | showing(shown)
        layout |= axes.panel_layout(panel, across, up)
        covers = f"{each.level:.0%} for {COVERS[each.of]}"
        drawn = [band(x, each.lower[points], each.upper[points], covers, translucent(PALETTE[0], 0.22))]
        for (name, curve), colour in zip(others.items(), cycle(PALETTE[2:])):
            drawn.append(line(x, curve[points], shortened(name, 24), colour, 2, dash="dash"))
        drawn.append(line(x, each.predicted[points], "This setting", PALETTE[0], 3.5))
        traces += [trace | axes.panel_axes(panel) | {"showlegend": panel == 0} for trace in drawn]
    view = repr([each.kind.name for each in forecasts])
    return new_figure(height=330, uirevision=view, **layout).add_traces(traces)


def scenario_curves_chart(emulator: Emulator, output: str) -> Chart:
    """Each of the emulator's scenarios, with its band."""
    kind, figure = emulator.curve(output)[1], new_figure(yaxis={"title": wrapped(emulator.title(output), 45)})
    points, tables = drawn_points(kind.axis), []
    for (name, setting), colour in zip(emulator.scenarios.items(), cycle(PALETTE)):
        found, x = forecast(emulator, complete_setting(emulator, setting), output), kind.axis.values[points]
        shade = band(x, found.lower[points], found.upper[points], "", translucent(colour, 0.13)) | {"showlegend": False}
        figure.add_traces([shade, line(x, found.predicted[points], shortened(name, 24), colour)])
        tables.append(found.to_frame().iloc[points].assign(scenario=name))
    figure.update_layout(xaxis=along_axis(kind.axis, emulator.title), showlegend=True)
    return Chart(figure, pd.concat(tables), "scenarios", "Each band holds 90% of the points of a new run.")


def forecast_reading(found: Forecast, title: Titles = str) -> str:
    kind, top = found.kind, int(found.predicted.argmax())

    def at(point: int) -> str:
        value, interval = estimate_text(found.predicted[point], found.lower[point], found.upper[point])
        return f"{value} ({interval})"

    if kind.direction or top in (0, len(kind.axis) - 1):
        return f"{title(kind.name)} starts at {at(0)}, and ends at {at(-1)}."
    where = place_text(kind.axis, kind.axis.values[top], title)
    return f"{title(kind.name)} is highest at {where}, with {at(top)}, and ends at {at(-1)}."


def sobol_along_chart(indices: SobolAlong, title: Titles = str, first: bool = False) -> Chart:
    axis, shares = indices.kind.axis, indices.first if first else indices.total
    lively = indices.variance > QUIET * indices.variance.max()
    ranked = indices.overall["total"].loc[shares.index].nlargest(DRAWN_INPUTS).index
    measure = "on its own" if first else "with interactions"
    up = {"title": f"Share of the variance, {measure}", "range": [0, 1.03], "zeroline": False}
    figure = new_figure(height=340, xaxis=along_axis(axis, title), yaxis=up)
    spread = np.sqrt(indices.variance / (indices.variance.max() or 1))
    figure.add_trace(band(axis.values, 0 * spread, spread, "How much it varies", translucent(GREY, 0.15)))
    for name, colour in zip(ranked, PALETTE, strict=False):
        values = shares.loc[name].where(lively).to_numpy()
        figure.add_trace(line(axis.values, values, shortened(title(name), 24), colour))
    return Chart(figure, indices.to_frame(), "sobol along the axis", _leaders(indices, lively, title))


def _leaders(indices: SobolAlong, lively: np.ndarray, title: Titles) -> str:
    if not lively.any():
        return "The curve does not vary within these ranges."
    leaders, places = indices.total.loc[:, lively].idxmax().to_numpy(), indices.kind.axis.values[lively]
    stretches = np.split(np.arange(len(leaders)), np.flatnonzero(leaders[1:] != leaders[:-1]) + 1)
    long = [each for each in stretches if len(each) >= 0.08 * len(leaders)]
    if len({leaders[each[0]] for each in long}) < 2 or len(long) > 4:
        leading = pd.Series(leaders).value_counts(normalize=True)
        return f"{title(leading.index[0])} matters most along {percent(leading.iloc[0])} of the curve."
    parts = [f"{title(leaders[each[0]])} from {place_text(indices.kind.axis, places[each[0]], title)}" for each in long]
    return f"What matters most changes along the curve: {', then '.join(parts)}."
