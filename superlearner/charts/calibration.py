"""Charts of what fits some observations: a posterior, or the region that history matching leaves."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner.charts import axes
from superlearner.charts.axes import Titles, translucent, value_text
from superlearner.charts.curves import along_axis, place_text
from superlearner.charts.lines import Trace, band, line
from superlearner.charts.pairs import bin_edges
from superlearner.charts.style import GREY, PALETTE, Chart, new_figure
from superlearner.emulator import Emulator, Input
from superlearner.explore.calibration.fits import Fit
from superlearner.explore.calibration.matching import Match
from superlearner.explore.calibration.posterior import Posterior
from superlearner.wording import digits_to_show, joined, number, percent, with_interval

NARROWED = 0.9  # the share of a range below which it is worth a mention
MOST_FITS, MOST_FORECASTS, MOST_MARGINALS, COLUMNS = 12, 3, 24, 3
FITTED, OBSERVED = PALETTE[:2]
TOO_FEW = 0.78  # of the truths, in 90% intervals


def fit_chart(emulator: Emulator, posterior: Posterior) -> Chart:
    """A panel for each observation."""
    fits, panels, traces = posterior.fits[:MOST_FITS], [], []
    for position, fit in enumerate(fits):
        known = ", ".join(_known_text(emulator, name, value) for name, value in fit.known.items())
        across: dict[str, Any] = {"range": [-1, 1], "showticklabels": False, "showgrid": False, "zeroline": False}
        if len(fit.along):
            across = along_axis(emulator.curve(fit.output)[1].axis, lambda _: "")
        heading = f"{emulator.title(fit.output)}: {known}" if known else emulator.title(fit.output)
        panels.append(axes.Panel(heading, across, {"zeroline": False}))
        traces += [trace | axes.panel_axes(position) for trace in _fit_traces(fit)]
    is_wide = any(len(each.along) or len(each.known) > 1 for each in fits)
    columns = 2 if is_wide else COLUMNS
    layout = axes.small_panels(panels, columns, 270 if len(fits) <= columns else 190, shared=False)
    numbers = pd.concat([_fit_table(emulator, each) for each in posterior.fits])
    return Chart(new_figure(**layout).add_traces(traces), numbers, "fit", _fit_reading(emulator, fits))


def _known_text(emulator: Emulator, name: str, value: object) -> str:
    return f"{emulator.title(name)} = {number(value, 4) if isinstance(value, float) else value}"


def _fit_traces(fit: Fit) -> list[Trace]:
    along = fit.along if len(fit.along) else np.array([-0.6, 0.6])
    at = fit.at if len(fit.at) else np.linspace(-0.5, 0.5, len(fit.values) + 2)[1:-1]
    lower, median, upper = np.broadcast_to(fit.band, (3, len(along)))
    below, above = np.abs(fit.error_bars() - fit.values).tolist()
    bars = {"array": above, "arrayminus": below, "color": translucent(OBSERVED, 0.45), "width": 0}
    dots = {"mode": "markers", "marker": {"color": OBSERVED, "size": 8 if len(at) < 30 else 4}, "name": "Observed"}
    return [
        band(along, lower, upper, "90% interval", translucent(FITTED, 0.28)),
        line(along, median, "Calibrated", FITTED),
        {"x": at, "y": fit.values, "error_y": bars, "hovertemplate": "%{y:.4g}<extra>Observed</extra>"} | dots,
    ]


def _fit_table(emulator: Emulator, fit: Fit) -> pd.DataFrame:
    table = pd.DataFrame(fit.band.T, columns=["lower", "median", "upper"])
    table.insert(0, "at", emulator.curve(fit.output)[1].axis.texts(fit.along) if len(fit.along) else "")
    table.insert(0, "known", "; ".join(f"{name} = {value}" for name, value in fit.known.items()))
    table.insert(0, "output", fit.output)
    return table


def _fit_reading(emulator: Emulator, fits: list[Fit]) -> str:
    key = "Dots are the data, with 90% bars for their measurement. The band is 90% for the simulator, given those data."
    ending_early = [each for each in fits if len(each.along) and each.at.max() < each.along[-2]]
    forecasts = [_forecast(emulator, each) for each in ending_early[:MOST_FORECASTS]]
    return f"{key} Past them, {'; '.join(forecasts)}." if forecasts else key


def _forecast(emulator: Emulator, fit: Fit) -> str:
    ahead = np.flatnonzero(fit.along > fit.at.max())
    top = ahead[fit.band[1, ahead].argmax()]
    point, what = (top, "peaks at") if ahead[0] < top < ahead[-1] else (ahead[-1], "ends at")
    value = with_interval(*fit.band[[1, 0, 2], point])
    where = place_text(emulator.curve(fit.output)[1].axis, fit.along[point], emulator.title)
    known = joined((_known_text(emulator, name, each) for name, each in fit.known.items()), 3)
    return f"{emulator.title(fit.output)}{f' with {known}' if known else ''} {what} {value}, at {where}"


def marginals_figure(emulator: Emulator, posterior: Posterior) -> go.Figure:
    """Each unknown input's posterior with its prior."""
    panels, traces = [], []
    for position, name in enumerate(posterior.unknown[:MOST_MARGINALS]):
        each = spanned(emulator.space[name], posterior.prior, posterior.draws)
        across = axes.input_axis(each, axes.tick_codes(each), "", 9) | {"showgrid": False}
        panels.append(axes.Panel(emulator.title(name), across, {"visible": False, "range": [0, 1.05]}))
        before, after = (_outline(each, table) for table in (posterior.prior, posterior.draws))
        top = max(after["y"].max(), before["y"].max())
        tops = top, min(top, 4 * before["y"].max())  # beside a narrow posterior, the prior is drawn taller than it is
        for outline, own_top, colour, opacity in zip((after, before), tops, (FITTED, GREY), (0.6, 0.15), strict=True):
            look: Trace = {"fill": "toself", "fillcolor": translucent(colour, opacity), "hoverinfo": "skip"}
            look |= {"mode": "lines", "line": {"color": colour, "width": 1.5}}
            traces.append(outline | {"y": outline["y"] / own_top} | look | axes.panel_axes(position))
    layout = axes.small_panels(panels, COLUMNS, 120, shared=False)
    return new_figure(**layout | {"margin": {"l": 14, "r": 14, "t": 0, "b": 0}}).add_traces(traces)


def _outline(each: Input, table: pd.DataFrame) -> Trace:
    """Of a histogram of one input."""
    edges = bin_edges(spanned(each, table) if each.kind == "number" else each)
    densities = np.histogram(each.encode(table[each.name]), edges)[0] / np.diff(each.position(edges)) / len(table)
    return {"x": np.repeat(edges, 2), "y": np.r_[0, np.repeat(densities, 2), 0]}


def spanned(each: Input, *tables: pd.DataFrame, tail: float = 0.002) -> Input:
    """Over its values in each table, but for a share at either end."""
    codes = (each.encode(table[each.name]) for table in tables)
    ends = np.array([np.quantile(own, [tail, 1 - tail], method="nearest") for own in codes])
    return each if each.levels else each.spanning(float(ends.min()), float(ends.max()))


def summary_table(emulator: Emulator, posterior: Posterior) -> pd.DataFrame:
    """Raw text."""
    summary, rows = posterior.summary(), []
    for name in posterior.unknown:
        if name in summary.index:
            ends = summary.loc[name].to_numpy(dtype=float).reshape(2, 3)
            texts = [_estimate(emulator.space[name], *each) for each in ends]
        else:
            shares = (table[name].value_counts(normalize=True).head(3) for table in (posterior.draws, posterior.prior))
            texts = [", ".join(f"{label} {share:.0%}" for label, share in each.items()) for each in shares]
        rows.append([emulator.title(name), *texts])
    return pd.DataFrame(rows, columns=["Input", "Median (90% interval)", "Before the data"])


def _estimate(each: Input, median: float, lower: float, upper: float) -> str:
    digits = 15 if each.kind == "whole" else digits_to_show(median, upper - lower)
    return f"{number(median, digits)} ({number(lower, digits)} to {number(upper, digits)})"


def check_reading(check: pd.DataFrame) -> str:
    held, runs = check["held"].mean(), check["runs"].iloc[0]
    judgement = "They can be relied on."
    if held < TOO_FEW:
        judgement = "That is too few, so take the intervals above as too narrow."
    found = f"Calibrated to {runs} held-out runs, the 90% intervals held the true inputs {held:.0%} of the time."
    return f"{found} {judgement}"


def match_reading(match: Match, title: Titles = str) -> str:
    if match.plausible.empty:
        return (
            f"No plausible setting was found: the closest misses an observation by {match.closest.iloc[0, -1]:.3g} "
            f"standard deviations, and the cutoff is {match.cutoff:g}. Check the values and their uncertainty, or "
            "widen the ranges. Otherwise the simulator cannot produce what was observed."
        )
    if match.share == 1:
        return "Nothing is ruled out: every setting fits the observations, given their uncertainty and the emulator's."
    reading = f"The observations leave {percent(match.share)} of the space plausible."
    shares = match.remaining["share"].sort_values(kind="stable")
    narrowed = [title(name) for name in shares.index[shares < NARROWED]]
    if narrowed:
        return f"{reading} They narrow {joined(narrowed, 3)}."
    return f"{reading} They rule out combinations of inputs, but hardly narrow any one input's range."


def remaining_text(match: Match, each: Input) -> str:
    left = match.remaining.loc[each.name]
    if each.levels:
        return ", ".join(map(str, left["levels"]))
    whole = left["share"] > 0.99 and not each.fixed
    ends = (each.low, each.high) if whole else (left["low"], left["high"])
    return " to ".join(dict.fromkeys(value_text(each, end) for end in ends)) + (" (all)" if whole else "")
