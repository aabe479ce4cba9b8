"""One self-contained HTML report."""

import base64
import warnings
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from superlearner.charts import drawing, risk, scores
from superlearner.charts.curves import examples_chart, representations_table, scenario_curves_chart, sobol_along_chart
from superlearner.charts.effects import Look, panels_figure, panels_reading, shared_span
from superlearner.charts.fans import fans_figure, fans_reading
from superlearner.charts.sensitivity import sampling_note, sobol_figure, sobol_reading
from superlearner.charts.style import Chart, csv_bytes
from superlearner.charts.what_if import intervals_note, scenarios_reading, scenarios_table
from superlearner.emulator import Emulator, Finding, Input, verdict
from superlearner.errors import ExploringWarning, InputError
from superlearner.explore.effects import pdp_ice
from superlearner.explore.fans import fan
from superlearner.explore.risk.differences import scenario_differences
from superlearner.explore.risk.outlook import outlook_for
from superlearner.explore.runs import sample_rows
from superlearner.explore.sensitivity.sobol import cautions, sobol, sobol_along
from superlearner.explore.what_if import compare_scenarios
from superlearner.report.digests import OUT_OF_DATE, outdated
from superlearner.report.figures import safe_csv, safe_figure
from superlearner.report.findings import without_traces
from superlearner.report.methods import methods_text
from superlearner.report.script import training_script
from superlearner.storage import save_file
from superlearner.wording import counted, number

# These keep a report under 15 MB. Each total is shared out among the outputs that are drawn.
DRAWN_OUTPUTS, PANELS_IN_ALL, POINTS_IN_ALL = 30, 180, 20_000
MOST_PANELS, MOST_FANS, MOST_BARS, TRACES = 48, 8, 30, 30
PANELS_A_PAGE, COLUMNS_A_PAGE = 20, 8


def report_html(emulator: Emulator) -> str:
    template = jinja2.Template(files(__package__).joinpath("page.html").read_text("utf-8"), autoescape=True)
    share, stale = emulator.recipe.trial_share, outdated(emulator)
    with warnings.catch_warnings(action="ignore", category=ExploringWarning):  # the report says these itself
        drawn = emulator.explorable[:DRAWN_OUTPUTS]
        sections = [_output_section(emulator.about(name), name, drawn) for name in emulator.explorable]
    return template.render(
        name=emulator.name or f"Emulator of {emulator.title(emulator.outputs[0])}",
        trial=f"{share:.0%}" if share < 1 else "",
        summary=f"The table has {counted(len(emulator.frame), emulator.row_word)}. The emulator was trained on "
        f"{len(emulator.used_rows):,} of them, at {len(emulator.neighbourhood.runs):,} distinct settings.",
        notes=emulator.shown_notes,
        columns=_columns_table(emulator),
        overview=_embedded(scores.overview_chart(emulator)) if len(emulator.outputs) > 1 else None,
        outputs=sections,
        scenarios=emulator.scenarios and _scenarios(emulator),
        risk=emulator.limits and _risk(emulator),
        findings=[_finding(each, each.id in stale) for each in emulator.shown_findings],
        names=drawing.whole_names(emulator),
        methods=methods_text(emulator).split("\n\n"),
        script=training_script(emulator),
        plotly=get_plotlyjs(),
        drawing=drawing.SCRIPT,
        style=drawing.STYLE,
        markup=drawing.MARKUP,
    )


def save_report(emulator: Emulator, path: str | Path) -> None:
    content = report_html(emulator).encode()
    save_file(path, lambda file: file.write(content))


def effects_charts(emulator: Emulator, output: str, most: int = MOST_PANELS) -> list[Chart]:
    """A panel for each of the inputs that matter `most`, within the emulator's saved ranges. Each chart fits a page."""
    names = emulator.by_importance([output])[:most]
    if emulator.output(output).kind.several:
        is_curve, names = output in emulator.curve_outputs, names[:MOST_FANS]
        options: dict[str, Any] = {"at": {}} if is_curve else {"points": 25}
        fans = [fan(emulator, name, output, ranges=emulator.ranges, **options) for name in names]
        figure, numbers = fans_figure(fans, emulator.title), pd.concat([each.to_frame() for each in fans])
        reading = fans_reading(fans, emulator.title) + (" The other inputs are at typical values." if is_curve else "")
        if not is_curve:  # the first panel's lines give the key
            figure.update_traces(showlegend=False).update_traces(showlegend=True, selector={"xaxis": "x"})
            figure.update_layout(showlegend=True, margin_t=34)
        charts = [Chart(figure, numbers, "effects", "")]
    else:
        effects = [pdp_ice(emulator, name, output, traces=TRACES, points=25, ranges=emulator.ranges) for name in names]
        look, reading, charts = Look(y_span=shared_span(effects, Look())), panels_reading(effects, emulator.title), []
        for part in (effects[start : start + PANELS_A_PAGE] for start in range(0, len(effects), PANELS_A_PAGE)):
            numbers = pd.concat([without_traces(effect.to_frame()) for effect in part])
            charts.append(Chart(panels_figure(part, look, emulator.title), numbers, "effects", ""))
    if len(names) < len(emulator.inputs):
        reading += f" These are the {len(names)} inputs that matter most, of {len(emulator.inputs):,}."
    return [*charts[:-1], charts[-1]._replace(reading=reading)]


def sobol_charts(emulator: Emulator, output: str) -> list[Chart]:
    along = sobol_along(emulator, output, ranges=emulator.ranges) if output in emulator.curve_outputs else None
    indices = along.overall if along else sobol(emulator, output, ranges=emulator.ranges)
    sampling = sampling_note(emulator.space.restrict(emulator.ranges), emulator.title, with_error=True)
    reading = [sobol_reading(indices, output, emulator.title), sampling, *cautions(emulator, output, emulator.ranges)]
    numbers = indices.nlargest(10 * MOST_BARS, "total") if len(indices) > 10 * MOST_BARS else indices
    overall = Chart(sobol_figure(indices, emulator.title, MOST_BARS), numbers.reset_index(), "sobol", " ".join(reading))
    return [overall, sobol_along_chart(along, emulator.title)] if along else [overall]


def _finding(finding: Finding, is_stale: bool) -> dict[str, Any]:
    chart: dict[str, str] | str = ""
    try:
        if finding.figure:
            message = drawing.chart_message(safe_figure(finding.figure), finding.name, "", stored=finding.id)
            chart = _encoded(finding.name, message, safe_csv(finding.numbers))
    except InputError as error:
        chart = str(error)
    # What the caption still says need not be said twice.
    cautions = [each for each in finding.cautions if each not in finding.caption]
    # A table that is too wide for a page is cut into several, each with its first column.
    starts = range(1, len(finding.table[0]), COLUMNS_A_PAGE) if finding.table else ()
    tables = [[[row[0], *row[start : start + COLUMNS_A_PAGE]] for row in finding.table] for start in starts]
    stale = OUT_OF_DATE if is_stale else ""
    return vars(finding) | {"chart": chart, "cautions": cautions, "tables": tables, "stale": stale}


def _output_section(emulator: Emulator, output: str, drawn: list[str]) -> dict[str, Any]:
    section: dict[str, Any] = {"title": emulator.title(output), "verdict": verdict(emulator, output)}
    if output not in drawn:
        return section
    points, panels = min(scores.POINTS, POINTS_IN_ALL // len(drawn)), min(MOST_PANELS, PANELS_IN_ALL // len(drawn))
    section |= {
        "weights": _embedded(scores.weights_chart(emulator, output)),
        "agreement": _embedded(scores.agreement_chart(emulator, output, points), points),
        "scores": _written(scores.scores_table(emulator, output)),
        "checks": _written(scores.checks_table(emulator, output)),
    }
    if output in emulator.curve_outputs:
        section["examples"] = _embedded(examples_chart(emulator, output))
        section["representations"] = _written(representations_table(emulator, output))
    # The ranges may leave nothing to draw, which is no reason to lose the rest.
    try:
        section["effects"] = [_embedded(chart) for chart in effects_charts(emulator, output, panels)]
    except InputError as error:
        section["effects"] = [str(error)]
    try:
        section["sensitivity"] = [_embedded(chart) for chart in sobol_charts(emulator, output)]
    except InputError as error:
        section["sensitivity"] = [str(error)]
    return section


def _written(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: table[name].map(written) for name, written in scores.formats_of(table).items()})


def _scenarios(emulator: Emulator) -> dict[str, Any]:
    comparison = compare_scenarios(emulator)
    reading = scenarios_reading(comparison, emulator.numbers[0], emulator.title) if emulator.numbers else ""
    can_differ = len(comparison) > 1 and emulator.numbers
    return {
        "differences": [risk.differences_table(scenario_differences(emulator), emulator.title)] if can_differ else [],
        "baseline": comparison.index[0],
        "table": scenarios_table(emulator, comparison).reset_index(names="", allow_duplicates=True),
        "reading": f"{reading} {intervals_note()}",
        "curves": [_embedded(scenario_curves_chart(emulator, name)) for name in emulator.curve_outputs[:MOST_FANS]],
    }


def _risk(emulator: Emulator) -> dict[str, Any]:
    try:
        outlook = outlook_for(emulator, emulator.limits, None, emulator.ranges)
        found = outlook.chance(emulator.limits)
        charts = [_embedded(risk.risk_chart(outlook, name, bounds)) for name, bounds in emulator.limits.items()]
    except InputError as error:
        return {"charts": [], "reading": str(error)}
    together = "All of these at once: {} ({}). ".format(*risk.chance_texts(found)) if charts[1:] else ""
    return {"charts": charts, "reading": together + risk.doubts_reading(found)}


def _embedded(chart: Chart, points: int = scores.POINTS) -> dict[str, str]:
    numbers = chart.numbers
    if len(numbers) > points and "row" in numbers:  # the runs that are plotted, and not the whole table
        numbers = numbers.iloc[sample_rows(len(numbers), points)]
    return _encoded(chart.name, drawing.chart_message(chart.figure, chart.name, chart.reading), csv_bytes(numbers))


def _encoded(name: str, message: bytes, csv: bytes) -> dict[str, str]:
    return {"name": name, "message": base64.b64encode(message).decode(), "csv": base64.b64encode(csv).decode()}


def _columns_table(emulator: Emulator) -> pd.DataFrame:
    space, explored, title = emulator.space, emulator.space.restrict(emulator.ranges), emulator.title
    rows = [[each.name, title(each.name), "input", _extent(each), _extent(explored[each.name])] for each in space]
    for name, trained in emulator.trained.items():
        rows.append([name, title(name), "output", trained.kind.extent(trained.observed), ""])
    table = pd.DataFrame(rows, columns=["Column", "Label", "Role", "In the runs", "Explored here"])
    if table["Label"].equals(table["Column"]):
        del table["Label"]
    return table if emulator.ranges else table.drop(columns="Explored here")


def _extent(each: Input) -> str:
    if each.levels:
        return ", ".join(str(each.levels[code]) for code in each.allowed)
    return number(each.low) if each.fixed else f"{number(each.low)} to {number(each.high)}"
