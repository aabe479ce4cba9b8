"""Charts of which inputs matter."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from superlearner.charts.axes import Titles, error_bars, scales_note, shortened, translucent
from superlearner.charts.style import GREY, PALETTE, new_figure
from superlearner.emulator import Space
from superlearner.explore.sensitivity.sobol import NEGLIGIBLE, Influence
from superlearner.wording import joined, number

SAMPLING_ONLY = "The 95% intervals cover sampling error, not the emulator's own."
WITH_ERROR = "The 95% intervals cover sampling error and the emulator's own."


def sampling_note(space: Space, title: Titles = str, with_error: bool = False) -> str:
    return f"{scales_note(space, title)} {WITH_ERROR if with_error else SAMPLING_ONLY}".strip()


def sobol_figure(indices: pd.DataFrame, title: Titles = str, most: int | None = None) -> go.Figure:
    shown = _strongest(indices, "total", most)
    bars = [
        _bars(shown, "first", "On its own (first-order)", PALETTE[0]),
        _bars(shown, "total", "With its interactions (total)", PALETTE[1]),
    ]
    notes = [f"{total:.2f}  <i>{verdict}</i>" for total, verdict in zip(shown["total"], shown["verdict"], strict=True)]
    reach = shown[["first_high", "total_high"]].max(axis=1)
    figure = _ranking(shown, title, "Share of the output's variance", [*bars, _notes(reach, notes)], reach)
    return figure.update_layout(showlegend=True, bargap=0.25, bargroupgap=0.05)


def sobol_reading(indices: pd.DataFrame, output: str, title: Titles = str) -> str:
    ranked = _strongest(indices, "total")
    top = ranked.iloc[0]
    if top["total"] == 0:
        return f"{title(output)} does not vary within these ranges."
    reading = (
        f"{title(ranked.index[0])} matters most: it explains {top['first']:.0%} of the variance in {title(output)} "
        f"on its own, and {max(top['total'], top['first']):.0%} with its interactions."
    )
    for verdict, label in ((Influence.JOINT, "Only through interactions"), (Influence.NEGLIGIBLE, "Negligible")):
        if names := [title(name) for name in ranked.index[ranked["verdict"] == verdict]]:
            reading += f" {label}: {joined(names, 3)}."
    return reading


def pairs_reading(pairs: pd.DataFrame, title: Titles = str) -> str:
    if pairs.empty or pairs["share"].iloc[0] < NEGLIGIBLE:
        return "No pair accounts for 1% of the variance: the inputs' effects nearly just add up."
    top = pairs.iloc[0]
    return f"{top['share']:.0%} of the variance needs both {title(top['input'])} and {title(top['partner'])}."


def morris_figure(effects: pd.DataFrame, title: Titles = str, most: int | None = None) -> go.Figure:
    shown = _strongest(effects, "mu_star", most)
    bars = [
        _bars(shown, "mu_star", "Typical size (μ*)", PALETTE[0]),
        _bars(shown, "sigma", "Spread, from curvature or interactions (σ)", PALETTE[1]),
    ]
    reach = shown[["mu_star_high", "sigma"]].max(axis=1)
    figure = _ranking(shown, title, "Change in the output across the input's range", bars, reach)
    return figure.update_layout(showlegend=True, bargap=0.25, bargroupgap=0.05)


def morris_reading(effects: pd.DataFrame, output: str, title: Titles = str) -> str:
    ranked = _strongest(effects, "mu_star")
    largest = ranked["mu_star"].iloc[0]
    if largest == 0:
        return f"{title(output)} does not vary within these ranges."
    weak = [title(name) for name in ranked.index[ranked["mu_star"] < 0.05 * largest]]
    top = title(ranked.index[0])
    reading = f"{top} moves {title(output)} most, typically by {number(largest, 3)} across its range."
    return reading + (f" Under a twentieth of that: {joined(weak, 3)}." if weak else "")


def permutation_figure(importance: pd.DataFrame, title: Titles = str, most: int | None = None) -> go.Figure:
    shown = _strongest(importance, "importance", most)
    reach = shown["importance_high"].clip(lower=0)
    notes = _notes(reach, [f"{value:.2f}" for value in shown["importance"]])
    bars = _bars(shown, "importance", "Fall in R²", PALETTE[0])
    return _ranking(shown, title, "Fall in R² on held-out runs when the input is shuffled", [bars, notes], reach)


def permutation_reading(importance: pd.DataFrame, output: str, title: Titles = str) -> str:
    ranked = _strongest(importance, "importance")["importance"]
    if ranked.iloc[0] < NEGLIGIBLE:
        return f"Shuffling any one input hardly changes how well {title(output)} is predicted."
    return f"Predictions of {title(output)} rely most on {title(ranked.index[0])}: R² falls by {ranked.iloc[0]:.2f}."


def pawn_figure(distances: pd.DataFrame, title: Titles = str, most: int | None = None) -> go.Figure:
    shown = _strongest(distances, "pawn", most)
    chance = shown["chance"].iloc[0]
    colours = [PALETTE[0] if value > chance else translucent(GREY, 0.6) for value in shown["pawn"]]
    bars = _bars(shown, "pawn", "PAWN index", colours)
    figure = _ranking(shown, title, "Shift in the output's distribution (PAWN index)", [bars], shown["pawn"])
    line = {"color": PALETTE[1], "dash": "dash", "width": 2}
    return figure.add_vline(chance, line=line, annotation={"text": "chance"}, annotation_position="top")


def pawn_reading(distances: pd.DataFrame, output: str, title: Titles = str) -> str:
    ranked = _strongest(distances, "pawn")
    clear = [title(name) for name in ranked.index[ranked["pawn"] > ranked["chance"]]]
    return f"In the runs themselves, {joined(clear or ['no input'], 3)} shifted {title(output)} by more than chance."


def _strongest(table: pd.DataFrame, by: str, most: int | None = None) -> pd.DataFrame:
    return table.sort_values(by, ascending=False, kind="stable").iloc[:most]


def _bars(shown: pd.DataFrame, column: str, name: str, colour: Any) -> go.Bar:
    values = shown[column]
    bars = go.Bar(x=values, orientation="h", name=name, marker_color=colour, hovertemplate="%{x:.3g}<extra></extra>")
    if f"{column}_low" in shown:
        low, high = shown[f"{column}_low"], shown[f"{column}_high"]
        bars.error_x = error_bars(values, low, high, color=GREY, thickness=1.5, width=3)
    return bars


def _notes(reach: pd.Series, notes: list[str]) -> go.Scatter:
    text = [f"  {note}" for note in notes]
    return go.Scatter(x=reach, mode="text", text=text, textposition="middle right", hoverinfo="skip", showlegend=False)


def _ranking(shown: pd.DataFrame, title: Titles, measure: str, traces: Sequence[Any], reach: pd.Series) -> go.Figure:
    """Horizontal bars, placed by position since two inputs may share a label."""
    names = [shortened(title(name), 36) for name in shown.index]
    y_axis = {"tickvals": list(range(len(shown))), "ticktext": names, "range": [len(shown) - 0.5, -0.5]}
    figure = new_figure(
        height=max(min(120 + 40 * len(shown), 420), 100 + 27 * len(shown)),
        margin={"l": 10, "r": 10, "t": 30, "b": 44},
        xaxis={"title": {"text": measure}, "range": [0, 1.15 * reach.max() or 1]},
        yaxis=y_axis | {"showgrid": False, "zeroline": False, "ticklabelstandoff": 6},
        showlegend=False,
    )
    return figure.add_traces(traces).update_traces(y=list(range(len(shown))))
