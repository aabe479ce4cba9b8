"""Charts of a search: the settings that reach a goal."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner.charts import axes
from superlearner.charts.axes import Titles, error_bars, translucent, wrapped
from superlearner.charts.risk import chance_text
from superlearner.charts.style import GUIDE, PALETTE, new_figure, plotly_safe
from superlearner.explore.predictions import WARNING, prediction_columns
from superlearner.explore.search.goal import HOLDS, MEETS, Aim, Goal
from superlearner.wording import joined, number, plural, with_interval


def goal_reading(found: pd.DataFrame, goal: Goal, title: Titles = str) -> str:
    best = found.to_dict("records")[0]
    named = goal.names
    if not best[MEETS]:
        missed = "; ".join(_stated(best, name, title) for name in goal.require)
        how = " with its whole interval" if goal.cautious else ""
        if HOLDS in found and goal.is_robust:
            sure = ", once the emulator's error is allowed for" if goal.cautious else ""
            how, missed = f" in {chance_text(goal.must_hold)} of cases{sure}", f"{missed}, {holding(best)}"
        return f"No setting was found that meets the limits{how}. The closest gives {missed}."
    if len(goal.aims) == 2 and len(found) > 1:
        first, second = (
            f"{title(aim.name)} goes from {_value(best[aim.name])} to {_value(found[aim.name].iloc[-1])}"
            for aim in goal.aims
        )
        return f"Along the front, {first} while {second}. Neither can improve unless the other gets worse."
    lead = "The two aims do not conflict. One setting is best for both" if len(goal.aims) == 2 else "Best setting"
    reading = f"{lead}: {'; '.join(_stated(best, name, title) for name in named)}."
    for aim in goal.aims:
        if aim.direction == "target" and _misses(best, aim):
            reading += f" That is the closest found to the target of {number(aim.target)}."
        elif aim.direction == "target" and (misses := _missing(found, aim)):
            verb = "miss" if misses[1:] else "misses"
            reading += f" {plural(len(misses), 'Setting')} {joined(misses)} {verb} the target."
    return f"{reading} {best[WARNING]}".strip()


def holding(setting: Mapping[Any, Any]) -> str:
    lower, upper = (chance_text(setting[name]) for name in prediction_columns(HOLDS)[1:])
    return f"and holds in {chance_text(setting[HOLDS])} of cases ({lower} to {upper})"


def robustness_reading(plain: pd.DataFrame, robust: pd.DataFrame, goal: Goal, title: Titles = str) -> str:
    """The answer that ignores all variation, beside the one that allows for it."""
    return " ".join(
        f"The {which} answer has {_stated(setting, goal.aims[0].name, title)}, {holding(setting)}."
        for which, found in (("plain", plain), ("robust" if robust[MEETS].any() else "safest", robust))
        for setting in found.head(1).to_dict("records")
    )


def settings_figure(
    found: pd.DataFrame, goal: Goal, outputs: Sequence[str], title: Titles = str, log: Sequence[str] = ()
) -> go.Figure:
    """Each output's prediction and interval at each setting, against its limits."""
    figure = new_figure(height=90 + 24 * len(found))
    figure.set_subplots(1, len(outputs), shared_yaxes=True, horizontal_spacing=0.05)
    names = pd.Series([f"Setting {position + 1}" for position in range(len(found))])
    for panel, output in enumerate(outputs, 1):
        _add_dots(figure, found, found[output], names, {"error_x": output}, panel)
        _mark_goal(partial(figure.add_vline, row=1, col=panel), goal, output, "x", log)
        heading = wrapped(title(output), 90 // len(outputs))
        figure.update_xaxes(_scale(found, output, log), title=heading, zeroline=False, col=panel)
    return figure.update_yaxes(type="category", categoryarray=names[::-1], automargin=True)


def settings_table(found: pd.DataFrame, names: Sequence[str], title: Titles = str) -> pd.DataFrame:
    """A column for each setting, which stays readable with many inputs."""
    settings = enumerate(found.to_dict("records"), 1)
    cells = {f"Setting {position}": [_cell(setting, name) for name in names] for position, setting in settings}
    return pd.DataFrame(cells, index=[title(name) for name in names])


def front_figure(found: pd.DataFrame, goal: Goal, title: Titles = str, log: Sequence[str] = ()) -> go.Figure:
    """An input, if one of the aims is, goes across."""
    across, up = sorted((aim.name for aim in goal.aims), key=lambda name: prediction_columns(name)[1] in found)
    figure = new_figure(height=320, xaxis_title=plotly_safe(title(across)), yaxis_title=wrapped(title(up), 36))
    line = {"color": translucent(PALETTE[0], 0.5), "width": 2}
    figure.add_scatter(x=found[across], y=found[up], mode="lines", line=line, showlegend=False, hoverinfo="skip")
    _add_dots(figure, found, found[across], found[up], {"error_x": across, "error_y": up})
    _mark_goal(figure.add_vline, goal, across, "x", log)
    _mark_goal(figure.add_hline, goal, up, "y", log)
    return figure.update_layout(xaxis=_scale(found, across, log), yaxis=_scale(found, up, log))


def _scale(found: pd.DataFrame, name: str, log: Sequence[str]) -> dict[str, Any]:
    return axes.scale_over((found[name].min(), found[name].max()), name in log)


def _add_dots(
    figure: go.Figure, found: pd.DataFrame, x: pd.Series, y: pd.Series, bars: dict[str, str], panel: int = 1
) -> None:
    doubtful = (found[WARNING] != "").to_numpy()
    near = ~doubtful, "Near the runs", PALETTE[0], "circle"
    flagged = doubtful, "Flagged: check with a real run", PALETTE[1], "diamond"
    for rows, name, colour, symbol in (near, flagged):
        if rows.any():
            figure.add_scatter(
                x=x[rows],
                y=y[rows],
                mode="markers",
                name=name,
                marker={"color": colour, "size": 11, "symbol": symbol},
                customdata=np.flatnonzero(rows) + 1,
                hovertemplate="Setting %{customdata}<br>%{x}, %{y}<extra></extra>",
                showlegend=bool(doubtful.any()) and panel == 1,
                legendgroup=name,
                xaxis=f"x{panel}",
                yaxis=f"y{panel}",
                **{axis: _error_bars(found[rows], column, colour) for axis, column in bars.items()},
            )


def _error_bars(found: pd.DataFrame, name: str, colour: str) -> dict[str, Any] | None:
    _, lower, upper = prediction_columns(name)
    if lower not in found:
        return None
    return error_bars(found[name], found[lower], found[upper], color=translucent(colour, 0.7), thickness=2, width=4)


def _mark_goal(add_line: Callable[..., object], goal: Goal, name: str, axis: str, log: Sequence[str]) -> None:
    marks = [(end, "limit") for end in goal.require.get(name, ()) if end is not None and np.isfinite(end)]
    marks += [(aim.target, "target") for aim in goal.aims if aim.name == name and aim.direction == "target"]
    for value, text in (mark for mark in marks if mark[0] > 0 or name not in log):
        words = {"text": text, axis: math.log10(value) if name in log else value}  # Plotly places words by exponent
        add_line(value, line=GUIDE, annotation=words, annotation_position="top" if axis == "x" else "top right")


def _value(value: Any) -> str:
    return number(value) if isinstance(value, float) else str(value)


def _cell(setting: Mapping[Any, Any], name: str) -> str:
    _, lower, upper = prediction_columns(name)
    if lower not in setting:
        return _value(setting[name])
    return with_interval(setting[name], setting[lower], setting[upper])


def _stated(setting: Mapping[Any, Any], name: str, title: Titles) -> str:
    return f"{title(name)} = {_cell(setting, name)}"


def _missing(found: pd.DataFrame, aim: Aim) -> list[int]:
    return [position for position, setting in enumerate(found.to_dict("records"), 1) if _misses(setting, aim)]


def _misses(setting: Mapping[Any, Any], aim: Aim) -> bool:
    lower, upper = (setting.get(column, setting[aim.name]) for column in prediction_columns(aim.name)[1:])
    return not (lower <= aim.target <= upper or math.isclose(setting[aim.name], aim.target, rel_tol=1e-3))
