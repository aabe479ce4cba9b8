"""Charts of how runs are distributed, and of the chance that they pass a limit."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner.charts.axes import Titles, padded, scale_over, showing, translucent
from superlearner.charts.curves import along_axis
from superlearner.charts.lines import band, line
from superlearner.charts.style import GREY, GUIDE, PALETTE, Chart, new_figure
from superlearner.charts.what_if import COLUMN_INSET, MARGIN
from superlearner.emulator import Curve, Distribution, Emulator, Input, YesNo
from superlearner.explore.risk.outlook import Chance, Outlook, judged
from superlearner.explore.risk.spread import Spread, fan_in, humps, spread_in
from superlearner.wording import between, digits_to_show, joined, number, percent, with_interval

BINS, HEIGHT = 50, 220
WITHIN, REST = PALETTE[1], PALETTE[0]
NOTABLE, SLIGHT = 0.02, 0.0005
FLAT = 0.52  # the middle half's share of the width of the middle 90%: 0.41 in a normal hump, and 0.56 where it is even
Bounds = tuple[float | None, float | None]


def chance_text(share: float) -> str:
    """With enough digits to tell a chance from never, and from always."""
    if share < 1e-6 or share > 1 - 1e-6:
        return "0%" if share < 0.5 else "100%"
    if share < 1e-3:
        return f"1 in {float(f'{1 / share:.2g}'):,.0f}"
    return f"{100 - float(f'{100 * (1 - share):.2g}'):.8g}%" if share > 0.9 else percent(share)


def chance_texts(found: Chance) -> tuple[str, str]:
    lower, upper = chance_text(found.lower), chance_text(found.upper)
    if lower == upper and lower in ("0%", "100%"):
        return lower, "to within 1 in a million"
    if "%" in upper:  # and not "1 in 5,100 to 3%"
        rare = np.format_float_positional(100 * found.lower, 1, fractional=False)
        lower = lower.removesuffix("%") if "%" in lower else rare
    return chance_text(found.probability), f"{lower} to {upper}"


def limit_text(emulator: Emulator, name: str, bounds: Bounds) -> str:
    if isinstance(emulator.output(name).kind, YesNo):
        return f"{emulator.labels.get(name) or name}: {'yes' if bounds[0] is not None else 'no'}"
    subject = emulator.title(name)
    if name in emulator.curve_outputs:
        subject = f"The peak of {subject}{emulator.until(judged(emulator, name).name)}"
    return f"{subject} is {between(*bounds)}"


def limit_span(emulator: Emulator, name: str, values: np.ndarray, ends: list[float]) -> Input:
    """Where a limit can be dragged to: over nearly all the draws, a little further, and to where it is now."""
    trained, values = judged(emulator, name), values[np.isfinite(values)]
    log = bool(trained.kind.log and min([values.min(), *ends]) > 0)
    low, high = np.quantile(values, [0.001, 0.999])
    low, high = padded(low, high, 0.08, log)
    low = max(low, 0) if values.min() >= 0 else low
    kind = "whole" if np.all(values % 1 == 0) and all(end % 1 == 0 for end in ends) and high - low > 3 else "number"
    low, high = (np.floor(low), np.ceil(high)) if kind == "whole" and not log else (low, high)
    return Input(name, kind, float(min([low, *ends])), float(max([high, *ends])), log=log)


def histogram_figure(values: np.ndarray, span: Input, bounds: Bounds | None = None) -> go.Figure:
    """The part within `bounds` stands out. Its axis lines up with a slider over the `span`."""
    step = np.ceil((span.high - span.low + 1) / BINS)
    edges = (np.geomspace if span.log else np.linspace)(span.low, span.high, BINS + 1)
    if span.kind == "whole" and not span.log:  # bins of equally many whole values
        edges = np.arange(span.low - 0.5, span.high + step, step)
    shares = np.histogram(values[np.isfinite(values)], edges)[0] / len(values)
    x, y = np.repeat(edges, 2), np.r_[0, np.repeat(shares, 2), 0]
    filled: dict[str, Any] = {"mode": "none", "fill": "toself", "hoverinfo": "skip"}
    traces = [{"x": x, "y": y, "fillcolor": translucent(REST, 0.55), "name": "All runs"} | filled]
    if bounds:
        half = 0.5 * (span.kind == "whole")
        low = -np.inf if bounds[0] is None else bounds[0] - half
        high = np.inf if bounds[1] is None else bounds[1] + half
        traces.append({"x": x.clip(low, high), "y": y, "fillcolor": WITHIN, "name": "Within the limit"} | filled)
        for end in filter(np.isfinite, (low, high)):
            traces.append(line(np.array([end, end]), np.array([0, 1.1 * shares.max()]), "Limit", WITHIN, 2))
    left, right = np.log10([span.low, span.high]) if span.log else (span.low, span.high)
    across = scale_over((span.low, span.high), span.log) | {"fixedrange": True, "zeroline": False, "automargin": False}
    across["range"] = padded(left, right, COLUMN_INSET / (1 - 2 * COLUMN_INSET))
    up = {"tickformat": ".0%", "range": [0, 1.1 * shares.max()], "fixedrange": True, "nticks": 4, "automargin": False}
    return new_figure(height=HEIGHT, margin=MARGIN, showlegend=False, xaxis=across, yaxis=up).add_traces(traces)


def fan_figure(kind: Curve, quantiles: np.ndarray, runs: np.ndarray, span: Input, bounds: Bounds) -> go.Figure:
    x = kind.axis.values
    traces = [
        band(x, quantiles[0], quantiles[-1], "90% of runs", translucent(REST, 0.18)),
        band(x, quantiles[1], quantiles[-2], "Half of runs", translucent(REST, 0.3)),
        *(line(x, run, "One run", translucent(GREY, 0.45), 1) | {"hoverinfo": "skip"} for run in runs),
        line(x, quantiles[len(quantiles) // 2], "Median", REST),
        *(line(x[[0, -1]], np.array([end, end]), "Limit", WITHIN) for end in bounds if end is not None),
    ]
    up = showing(fan_span(quantiles, span)) | {"zeroline": False, "automargin": False, "fixedrange": True}
    across = along_axis(kind.axis, lambda _: "") | showing(padded(x[0], x[-1], COLUMN_INSET)) | {"automargin": False}
    return new_figure(height=HEIGHT + 60, margin=MARGIN, showlegend=False, xaxis=across, yaxis=up).add_traces(traces)


def fan_span(quantiles: np.ndarray, span: Input) -> tuple[float, float]:
    return padded(min(quantiles.min(), span.low), max(quantiles.max(), span.high))


def outcomes_figure(values: np.ndarray, bounds: Bounds) -> go.Figure:
    """Of a yes/no output. The outcome that is asked about stands out."""
    colours = [REST, WITHIN] if bounds[0] is not None else [WITHIN, REST]
    up = {"tickformat": ".0%", "range": [0, 1.05], "fixedrange": True, "nticks": 4, "automargin": False}
    figure = new_figure(height=HEIGHT, margin=MARGIN, yaxis=up, xaxis={"automargin": False}, bargap=0.5)
    shares = [1 - np.mean(values), np.mean(values)]
    return figure.add_bar(x=["No", "Yes"], y=shares, marker_color=colours, hovertemplate="%{y:.1%}<extra></extra>")


def risk_chart(outlook: Outlook, name: str, bounds: Bounds) -> Chart:
    """For the report. The page draws the same from its parts, to follow a drag."""
    emulator, values = outlook.emulator, outlook.values[name][:, 0]
    span = limit_span(emulator, name, values, [end for end in bounds if end is not None])
    if name in emulator.curve_outputs:
        figure = fan_figure(emulator.curve(name)[1], *fan_in(outlook, name), span, bounds)
    elif isinstance(emulator.output(name).kind, YesNo):
        figure = outcomes_figure(values, bounds)
    else:
        figure = histogram_figure(values, span, bounds)
    found = "{} ({})".format(*chance_texts(outlook.chance({name: bounds})))
    sources = spread_reading(spread_in(outlook, name), emulator.title)
    reading = f"{limit_text(emulator, name, bounds)}: {found}. {sources}"
    return Chart(figure, quantiles_table(values, name), "risk", reading)


def quantiles_table(values: np.ndarray, name: str) -> pd.DataFrame:
    levels = np.arange(1, 200) / 200
    rows = np.column_stack([levels, np.quantile(values[np.isfinite(values)], levels)])
    return pd.DataFrame(rows, columns=["share of runs below", name])


def distribution_reading(values: np.ndarray) -> str:
    def near(part: np.ndarray) -> str:
        middle, low, high = np.quantile(part, [0.5, 0.05, 0.95]).tolist()
        if 0 < 5 * low < high:  # rounded to the width, the lower end would read as zero
            middle, low, high = (float(f"{each:.2g}") for each in (middle, low, high))
            return f"{number(middle)} ({number(low)} to {number(high)})"
        return with_interval(middle, low, high)

    values = values[np.isfinite(values)]
    if len(parts := humps(values)) == 2:
        low, high = parts
        dies = low.min() >= 0 and np.median(low) < 0.1 * np.median(high) and np.all(values % 1 == 0)
        is_spread = np.ptp(low) > 0.1 * np.ptp(np.quantile(values, [0, 0.95]))
        fate = "die out" if dies else f"stay near {near(low) if is_spread else number(np.median(low), 2)}"
        return f"{percent(len(low) / len(values))} {fate}; the rest lie near {near(high)}."
    for end in (values.min(), values.max()):
        if 0.15 < (share := float(np.mean(values == end))) < 1:
            return f"{percent(share)} are {number(end)}; the rest lie near {near(values[values != end])}."
    low, lower, upper, high = np.quantile(values, [0.05, 0.25, 0.75, 0.95])
    if upper - lower > FLAT * (high - low) and len(np.unique(values)) > 10:
        digits = digits_to_show(high, high - low)
        return f"Nine runs in ten lie anywhere from {number(low, digits)} to {number(high, digits)}."
    return f"Runs lie near {near(values)}."


def spread_reading(found: Spread, title: Titles = str) -> str:
    shares = [(title(str(name)), share) for name, share in found.inputs.head(4).items()]
    shares += [("other inputs", found.inputs.iloc[4:].sum()), ("inputs together", found.together)]
    parts = [f"{name} {share:.0%}" for name, share in shares if share >= NOTABLE]
    parts += [f"chance {found.chance:.0%}"] if found.chance else []
    tied = " Inputs from the same rows share the credit where they go together." if found.tied else ""
    return f"The spread comes from {joined([*parts, f'the emulator {found.emulator:.0%}'], None)}.{tied}"


def doubts_reading(found: Chance) -> str:
    doubts = []
    if found.beyond >= SLIGHT:
        doubts.append(f"{percent(found.beyond)} of the draws lie beyond the runs, where the emulator guesses.")
    if found.failing >= SLIGHT:
        doubts.append(f"At {percent(found.failing)} of all draws a run may fail. Those are counted as if it worked.")
    return " ".join(doubts) or "The draws lie among the runs."


def calibration_chart(distribution: Distribution) -> Chart:
    shares, count = distribution.shares, len(distribution.shares)
    found = np.histogram(shares, np.linspace(0, 1, 11))[0] / count
    across = {"title": "Where a held-out run fell in its distribution", "tickformat": ".0%"}
    figure = new_figure(height=260, xaxis=across, yaxis={"title": "Share of runs", "tickformat": ".0%"}, bargap=0.06)
    figure.add_bar(x=np.arange(0.05, 1, 0.1), y=found, marker_color=REST, hovertemplate="%{y:.1%}<extra></extra>")
    figure.add_hline(0.1, line=GUIDE)
    gap = np.abs(np.sort(shares) - (np.arange(count) + 0.5) / count).max()
    inner, half = (np.mean(np.abs(shares - 0.5) < width / 2) for width in (0.9, 0.5))
    is_calibrated = gap < max(0.05, 1.36 / np.sqrt(count))  # Kolmogorov's bound at 95%
    verdict = "Calibrated" if is_calibrated else f"Not well calibrated: a chance may be off by {100 * gap:.0f} points"
    reading = f"{verdict}. The middle 90% held {inner:.0%} of the held-out runs, and the middle half {half:.0%}."
    return Chart(figure, pd.DataFrame({"up to": np.arange(1, 11) / 10, "share of runs": found}), "calibration", reading)


def densities_table(distribution: Distribution) -> pd.DataFrame:
    rows = []
    for state, part in enumerate(distribution.parts, 1):
        weights = {each.density.label: each.weight for each in part.members} | {"Blend": 1.0}
        for label, loss in (part.losses or {"Blend": 0.0}).items():
            rows.append((f"{state}: {part.count:,} runs", label, f"{weights.get(label, 0):.0%}", number(loss, 3)))
    table = pd.DataFrame(rows, columns=["State", "Shape", "Weight", "Quantile loss"])
    return table if len(distribution.parts) > 1 else table.drop(columns="State")


def differences_table(differences: pd.DataFrame, title: Titles = str) -> pd.DataFrame:
    """Raw text."""
    estimates = differences[["difference", "lower", "upper"]].to_numpy().tolist()
    return pd.DataFrame(
        {
            "Output": differences["output"].map(title),
            "Scenario": differences["scenario"],
            "Difference in the mean": [with_interval(*each) for each in estimates],
            "Chance that a run is higher": differences["chance higher"].map("{:.0%}".format),
        }
    )
