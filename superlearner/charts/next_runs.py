"""Charts about further runs: whether they would help, where they would go, and how they turned out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner.charts.axes import Titles, error_bars, input_axis, tick_codes, translucent, wrapped
from superlearner.charts.style import GREY, GUIDE, PALETTE, new_figure, plotly_safe
from superlearner.emulator import Space
from superlearner.explore.runs import sample_rows
from superlearner.explore.search.learning import LearningCurve
from superlearner.explore.search.new_runs import RunCheck
from superlearner.wording import counted, number

MAX_DOTS = 1500


def learning_figure(curve: LearningCurve, title: Titles = str) -> go.Figure:
    points, ahead = curve.points, curve.projected
    ticks = [*points.runs, ahead.runs.iloc[-1]]
    texts = [f"{runs:,}" if runs < 10_000 else f"{runs / 1000:,.0f}k" for runs in ticks]
    figure = new_figure(
        height=290,
        xaxis={"title": "Runs trained on", "type": "log", "tickvals": ticks, "ticktext": texts},
        yaxis={"title": wrapped(f"Error (RMSE) in {title(curve.output)}", 30), "rangemode": "tozero"},
    )
    spread = error_bars(points.rmse, points.lowest, points.highest, width=0)
    figure.add_scatter(x=points.runs, y=points.rmse, name="Measured", error_y=spread, marker_size=10)
    trend = {"color": PALETTE[1], "dash": "dot"}
    figure.add_scatter(x=ahead.runs, y=ahead.rmse, name="Trend", mode="lines", line=trend)
    if curve.noise:
        figure.add_scatter(x=ticks, y=[curve.noise] * len(ticks), name="Noise", mode="lines", line=GUIDE)
    return figure


def learning_reading(curve: LearningCurve) -> str:
    doubling = f"on this trend, going from {curve.runs:,} to {2 * curve.runs:,} runs would lower the error by"
    if curve.gain < 0.05:
        causes = "the simulator's noise, a missing input or the choice of candidates"
        return f"More runs would help little: {doubling} under 5%. What is left probably comes from {causes}."
    reading = f"More runs would help{'' if curve.gain > 0.15 else ' somewhat'}: {doubling} about {curve.gain:.0%}."
    return f"{reading} The emulator already explains over 99.9% of the variance." if curve.r2 > 0.999 else reading


def batch_figure(
    batch: pd.DataFrame, inputs: Space, runs: pd.DataFrame | None = None, title: Titles = str
) -> go.Figure:
    """Where a batch lies along the first two inputs, over the runs already made."""
    shown = Space((inputs.inputs * 2)[:2])
    across, up = (input_axis(each, tick_codes(each), wrapped(title(each.name), 32)) for each in shown)
    figure = new_figure(height=290, xaxis=across, yaxis=up)
    layers = [
        (runs, "Runs so far", {"color": translucent(GREY, 0.5), "size": 5}),
        (batch, "To run", {"color": PALETTE[1], "size": 11 if len(batch) <= 100 else 6, "symbol": "diamond"}),
    ]
    for frame, name, marker in layers:
        if frame is not None and len(frame):
            x, y = shown.encode(frame.head(MAX_DOTS)).T
            figure.add_scatter(x=x, y=y, mode="markers", name=name, marker=marker)
    return figure


def batch_reading(count: int, aim: Mapping[str, Any], title: Titles = str) -> str:
    """`aim` holds the keywords that `propose_runs` was given."""
    where = "over the whole space"
    if "threshold" in aim:
        where = f"where {title(aim['output'])} is near {number(aim['threshold'])}"
    elif "observed" in aim:
        where = "over the settings that fit the observations"
    elif "posterior" in aim:
        where = "over the posterior, and what it has not firmly ruled out"
    elif "limits" in aim:
        where = "where the emulator's error most sways the chance"
    elif "reliability" in aim:
        where = "from the best setting to those that its variation reaches"
    elif "require" in aim:
        where = "from the best setting to others that could beat it"
    return f"{counted(count, 'run')} spread {where}, in the gaps between runs and where errors are largest."


def check_figure(check: RunCheck, output: str, title: Titles = str) -> go.Figure:
    points = check.points[check.points.output == output]
    points = points.iloc[sample_rows(len(points), MAX_DOTS)]
    figure = new_figure(
        height=340,
        xaxis_title=plotly_safe(f"Result of the new run: {title(output)}"),
        yaxis_title=f"Predicted, with {check.level:.0%} interval",
        showlegend=False,
    )
    ends = [min(points.observed.min(), points.predicted.min()), max(points.observed.max(), points.predicted.max())]
    figure.add_scatter(x=ends, y=ends, mode="lines", line=GUIDE, hoverinfo="skip")
    bars = error_bars(points.predicted, points.lower, points.upper, color=translucent(PALETTE[0], 0.4), width=0)
    dots = {"color": PALETTE[0], "size": 9}
    return figure.add_scatter(x=points.observed, y=points.predicted, mode="markers", name="", marker=dots, error_y=bars)


def check_reading(check: RunCheck, output: str, title: Titles = str) -> str:
    found = check.scores.loc[output]
    is_labelled = check.points.loc[check.points.output == output, "observed"].isin([0, 1]).all()
    what = f"the chances of {title(output)}" if is_labelled else title(output)
    reading = (
        f"On {counted(found.runs, 'new run')}, the error (RMSE) in {what} was "
        f"{number(found.rmse)}, against {number(found.expected_rmse)} in cross-validation."
    )
    if np.isfinite(found.covered):
        reading += f" The {check.level:.0%} intervals held {found.covered:.0%} of them."
    if found.rmse > 1.5 * found.expected_rmse:
        reading += " A larger error is usual for runs aimed where the emulator is weak, and they should teach it most."
    return reading


def check_table(check: RunCheck, title: Titles = str) -> pd.DataFrame:
    scores = check.scores
    columns = {
        "Output": scores.index.map(title),
        "New runs": scores.runs,
        "Error (RMSE)": scores.rmse.map(number),
        "In cross-validation": scores.expected_rmse.map(number),
        "Inside their interval": scores.covered.map("{:.0%}".format, na_action="ignore").astype(object).fillna("–"),
    }
    return pd.DataFrame(columns)
