"""How good an emulator is: scores and weights, predicted against observed, residuals and calibration."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner.charts.axes import error_bars, output_axis, padded, scale_over, shortened, translucent
from superlearner.charts.curves import error_chart
from superlearner.charts.leaderboard import board_table, error_text, leaderboard_figure, share_column
from superlearner.charts.runs import sample_note
from superlearner.charts.style import GUIDE, PALETTE, Chart, new_figure
from superlearner.emulator import CHECK_NAMES, ENSEMBLE, Emulator, Grade, YesNo, verdict
from superlearner.explore.runs import calibration_table, confusion_table, held_out_table, sample_rows
from superlearner.wording import joined, number, r2_text

POINTS, HEIGHT = 2000, 370
_HEADINGS = {
    "label": "Candidate",
    "r2": "R²",
    "r2_at_runs": "R² at the runs' values",
    "r2_sd": "R² fold SD",
    "r2_se": "R² standard error",
    "rmse": "RMSE",
    "rmse_sd": "RMSE fold SD",
    "rmse_se": "RMSE standard error",
    "mae": "MAE",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "auc": "AUC",
    "accuracy": "Accuracy",
    "weight": "Weight",
    "importance": "Permutation importance",
    "seconds": "Fit time (s)",
    "note": "Note",
}


def output_scores(emulator: Emulator, output: str) -> pd.DataFrame:
    """The ensemble, then its candidates from the best down."""
    scores = emulator.scores[emulator.scores["output"] == output]
    return pd.concat([scores.iloc[:1], scores.iloc[1:].sort_values("rmse", kind="stable")])


def scores_table(emulator: Emulator, output: str) -> pd.DataFrame:
    return _headed(output_scores(emulator, output).drop(columns=["r2_se", "rmse_se"]))


def checks_table(emulator: Emulator, output: str) -> pd.DataFrame:
    checks = emulator.checks[emulator.checks["output"] == output]
    names = [f"{CHECK_NAMES[row.check].capitalize()} ({row.rows:,} rows)" for row in checks.itertuples()]
    return _headed(checks.assign(label=names)).rename(columns={"Candidate": "Check"})


def _headed(scores: pd.DataFrame) -> pd.DataFrame:
    shown = [name for name in _HEADINGS if name in scores and scores[name].notna().any()]
    return scores[shown].rename(columns=_HEADINGS)


def formats_of(table: pd.DataFrame) -> dict[str, Callable[[float], str]]:
    """How to write each column of numbers in a table of scores. They stay numbers, so that they sort as such."""
    formats: dict[str, Callable[[float], str]] = dict.fromkeys(["RMSE", "MAE", "Log loss", "Brier score"], number)
    formats |= dict.fromkeys(["R²", _HEADINGS["r2_at_runs"], "AUC", "Accuracy"], r2_text)
    return {name: formats.get(name, partial(number, digits=2)) for name in table.select_dtypes("number")}


def weights_chart(emulator: Emulator, output: str) -> Chart:
    scores = output_scores(emulator, output)
    return Chart(_weights_figure(scores), scores, "scores and weights", _weights_reading(scores))


def _weights_figure(scores: pd.DataFrame) -> go.Figure:
    board = board_table(scores).set_index("candidate").loc[scores["candidate"]].reset_index()
    return leaderboard_figure(board, max(HEIGHT, 60 + 24 * len(board)))


def _weights_reading(scores: pd.DataFrame) -> str:
    column = share_column(scores)
    carriers = scores[scores[column].abs() >= 0.005].sort_values(column, ascending=False)
    names = joined([f"{row['label']} ({row[column]:.0%})" for _, row in carriers.iterrows()] or ["no candidate"], 3)
    if column == "importance":
        return f"This meta-learner has no weights. By permutation importance, it relies on {names}."
    return f"The weight goes to {names}."


def agreement_chart(emulator: Emulator, output: str, most_points: int = POINTS) -> Chart:
    """Out-of-fold predictions against what happened, in the way that suits the kind of output."""
    if output in emulator.curve_outputs:
        return error_chart(emulator, output)
    if emulator.output(output).by_label:
        return _confusion_chart(confusion_table(emulator, output))
    if isinstance(emulator.output(output).kind, YesNo):
        table = calibration_table(emulator, output)
        gap = np.average(abs(table["observed"] - table["predicted"]), weights=table["runs"])
        reading = f"Calibration: predicted probabilities are on average {100 * gap:.1f} points from what happened."
        return Chart(_calibration_figure(table), table, "calibration", reading)
    runs, title = held_out_table(emulator, output), shortened(f"Observed {emulator.title(output)}", 56)
    log, both = emulator.output(output).kind.log, runs[["observed", "predicted"]]
    ends = padded(both.min(axis=None), both.max(axis=None), log=log)
    figure = _runs_figure(runs, "observed", "predicted", [ends, ends], most_points)
    axis = output_axis(ends, log)
    figure.update_layout(xaxis=axis | {"title": title}, yaxis=axis | {"title": "Predicted"})
    within = number(float(runs["residual"].abs().quantile(0.9)), 2)
    if log:
        within = f"a factor of {number(np.exp(np.log(runs['observed'] / runs['predicted']).abs().quantile(0.9)), 3)}"
    reading = f"Each run is predicted without its own fold. Nine in ten are within {within}."
    return Chart(figure, runs, "predicted against observed", reading + sample_note(most_points, len(runs)))


def _confusion_chart(counts: pd.DataFrame) -> Chart:
    shares, places = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy(), list(range(len(counts)))
    names = {"tickvals": places, "ticktext": [shortened(label, 14) for label in counts.index]}
    names |= {"showgrid": False, "zeroline": False}
    across, up = names | {"title": "Likeliest, out of fold"}, names | {"title": "Observed", "autorange": "reversed"}
    figure = new_figure(height=HEIGHT, margin={"l": 56, "r": 10, "t": 6, "b": 46}, xaxis=across, yaxis=up)
    cells = {"colorscale": [translucent(PALETTE[0], 0.04), translucent(PALETTE[0], 0.75)], "zmin": 0, "zmax": 1}
    figure.add_heatmap(
        z=shares, showscale=False, hovertemplate="%{z:.0%} of that row<extra></extra>", xgap=2, ygap=2, **cells
    )
    rows, columns = np.nonzero(counts.to_numpy())
    figure.add_scatter(
        x=columns, y=rows, text=counts.to_numpy()[rows, columns].astype(str), mode="text", hoverinfo="skip"
    )
    wrong = counts.to_numpy() * (1 - np.eye(len(counts)))
    reading = f"The likeliest label was right in {1 - wrong.sum() / counts.to_numpy().sum():.0%} of the runs."
    if wrong.any():
        came, called = counts.index[list(np.unravel_index(wrong.argmax(), wrong.shape))]
        reading += f" The commonest mistake is to take {came} for {called}."
    return Chart(figure, counts.reset_index(allow_duplicates=True), "confusion", reading)


def residuals_chart(emulator: Emulator, output: str) -> Chart:
    runs, title = held_out_table(emulator, output), shortened(f"Predicted {emulator.title(output)}", 56)
    log = emulator.output(output).kind.log
    ends = padded(runs["predicted"].min(), runs["predicted"].max(), log=log)
    if log:
        runs["ratio"] = runs["observed"] / runs["predicted"]
        figure = _runs_figure(runs, "predicted", "ratio", [ends, (1, 1)])
        span = padded(min(runs["ratio"].min(), 1), max(runs["ratio"].max(), 1), log=True)
        figure.update_layout(yaxis=output_axis(span, log=True) | {"title": "Observed ÷ predicted"})
        worst = runs.loc[np.log(runs["ratio"]).abs().idxmax()]
        reading = f"The furthest run is {number(worst['ratio'], 3)} times its prediction"
    else:
        figure = _runs_figure(runs, "predicted", "residual", [ends, (0, 0)])
        figure.update_layout(yaxis_title="Observed − predicted")
        worst = runs.loc[runs["residual"].abs().idxmax()]
        reading = (
            f"The bias is {number(runs['residual'].mean(), 2)}. The largest miss is {number(worst['residual'], 3)}"
        )
    figure.update_layout(xaxis=scale_over(ends, log) | {"title": title})
    return Chart(figure, runs, "residuals", f"{reading}, in row {int(worst['row']):,}.{sample_note(POINTS, len(runs))}")


def _runs_figure(runs: pd.DataFrame, x: str, y: str, line: list[tuple[float, float]], most: int = POINTS) -> go.Figure:
    shown = runs.iloc[sample_rows(len(runs), most)]
    figure = _plain_figure(line)
    return figure.add_scatter(
        x=shown[x].to_numpy(),
        y=shown[y].to_numpy(),
        customdata=shown["row"].to_numpy(dtype=np.int32),
        mode="markers",
        marker={"color": PALETTE[0], "size": 6 if len(shown) < 700 else 4, "opacity": 0.55},
        hovertemplate=f"row %{{customdata}}<br>{x} %{{x:.5g}}<br>{y} %{{y:.5g}}<extra></extra>",
    )


def _plain_figure(line: list[tuple[float, float]]) -> go.Figure:
    axis, margin = {"zeroline": False}, {"l": 56, "r": 10, "t": 6, "b": 46}
    figure = new_figure(height=HEIGHT, margin=margin, showlegend=False, xaxis=axis, yaxis=axis)
    return figure.add_scatter(x=line[0], y=line[1], mode="lines", line=GUIDE, hoverinfo="skip")


def _calibration_figure(table: pd.DataFrame) -> go.Figure:
    figure = _plain_figure([(0, 1), (0, 1)]).add_scatter(
        x=table["predicted"].tolist(),
        y=table["observed"].tolist(),
        customdata=table["runs"].tolist(),
        error_y=error_bars(table["observed"], table["low"], table["high"], thickness=1.2, width=0),
        mode="markers",
        marker={"color": PALETTE[0], "size": (7 + 14 * np.sqrt(table["runs"] / table["runs"].sum())).tolist()},
        hovertemplate="predicted %{x:.0%}<br>happened in %{y:.0%} of %{customdata:,} runs<extra></extra>",
    )
    share = {"range": [-0.05, 1.05], "tickformat": ".0%"}
    figure.update_xaxes(share, title="Predicted probability")
    return figure.update_yaxes(share, title="Share that happened")


def overview_chart(emulator: Emulator) -> Chart:
    """A bar for each output."""
    wholes = emulator.scores[emulator.scores["candidate"] == ENSEMBLE]
    titles = wholes["output"].map(emulator.title)
    board = board_table(wholes.assign(candidate=wholes["output"], label=titles, output=""))
    grade_of = {output: verdict(emulator, output).grade for output in emulator.outputs}
    grades = [grade_of[output] for output in board["candidate"]]
    colours = {grade: PALETTE[2] for grade in Grade if grade.trusted} | {Grade.GUESSING: PALETTE[1]}
    figure = leaderboard_figure(board, 60 + (30 if len(board) < 10 else 21) * len(board)).update_traces(
        marker_color=[colours.get(grade, PALETTE[4]) for grade in grades],
        text=[f"{error_text(error)}, {grade}" for grade, error in zip(grades, board["error"], strict=True)],
    )
    figure.update_xaxes(range=[0, 1.1 + 2.5 * board["error"].clip(upper=1).max()])  # room for the words
    good, worst = sum(grade.trusted for grade in grades), board.iloc[-1]
    reading = f"{good or 'None'} of the {len(grades)} outputs {'are' if good > 1 else 'is'} predicted well."
    numbers = wholes[["output", "r2", "r2_se", "rmse", "mae"]].assign(verdict=wholes["output"].map(grade_of))
    hardest = f"The hardest is {worst['label']} (R² {r2_text(emulator.output(worst['candidate']).r2)})."
    return Chart(figure, numbers, "all outputs", f"{reading} {hardest}")
