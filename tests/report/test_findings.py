"""What a finding keeps, when it goes out of date, and that one from a stranger's file does no harm."""

import ast
import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from findings import finding_of
from samples import AWKWARD, smooth

from superlearner import InputError, load, train
from superlearner.charts.drawing import Drawn, chart_message, read_message
from superlearner.emulator import to_archive
from superlearner.report.digests import outdated
from superlearner.report.figures import safe_csv, safe_figure
from superlearner.report.findings import Origin, Shown, quotes_a_run
from superlearner.report.methods import EARLIER, methods_text
from superlearner.report.page import report_html
from superlearner.report.script import training_script

RUNS = smooth(40).eval("z = a - c").eval("noise = (1e4 * a) % 1")


def trained(outputs=("y",), runs=RUNS, **options):
    return train(runs, list(outputs), ["a", "b", "c"], ["linear"], folds=3, n_jobs=1, **options)


@pytest.fixture(scope="module")
def emulator():
    made = trained()
    made.findings += [finding_of(made, "a"), finding_of(made, "b", shows_runs=True)]
    return made


def reopened(archive):
    return load(io.BytesIO(archive.to_bytes()))


def test_findings_come_back_from_the_file_whole_and_up_to_date(emulator):
    again = reopened(to_archive(emulator))
    assert again.findings == emulator.findings and not outdated(again)


@pytest.mark.parametrize(
    ("change", "is_outdated"),
    [
        ({}, False),
        ({"outputs": ["y", "z"]}, False),
        ({"outputs": ["z"]}, True),
        ({"runs": RUNS[1:]}, True),
        ({"seed": 5}, True),
        ({"limits": {"y": (-50, 50)}}, True),
    ],
)
def test_only_a_training_that_changes_an_output_outdates_its_findings(emulator, change, is_outdated):
    later = replace(trained(**change), findings=emulator.findings)
    assert len(outdated(later)) == 2 * is_outdated
    assert (EARLIER in methods_text(later)) == is_outdated
    assert ("pdp_ice(" in training_script(later)) != is_outdated


def test_a_chart_of_the_runs_is_outdated_by_other_runs_alone():
    findings = [Shown(Origin(RUNS, "The runs"), "runs", RUNS).finding()]
    assert not outdated(replace(trained(seed=5), findings=findings))
    assert outdated(replace(trained(runs=RUNS[1:]), findings=findings))


def test_the_report_marks_what_is_outdated_and_keeps_a_warning_that_the_caption_has_lost():
    poor = trained(["noise"])
    findings = [replace(finding_of(poor, "a"), caption=AWKWARD[1])]
    page = report_html(replace(poor, findings=findings))
    assert "predicts noise poorly" in page and "<b>Out of date.</b>" not in page and AWKWARD[1] not in page
    assert "<b>Out of date.</b>" in report_html(replace(trained(), findings=findings))


def test_a_finding_that_shows_runs_is_in_nothing_that_a_visitor_gets(emulator):
    for text_of in (report_html, training_script):
        assert "On b" in text_of(emulator) and "On b" not in text_of(replace(emulator, shows_runs=False))
    assert not finding_of(replace(emulator, shows_runs=False), "b", shows_runs=True).shows_runs


def test_a_search_that_ends_on_a_value_of_a_run_is_known_to_give_it_away(emulator):
    free = {"a": 0.5, "b": RUNS["b"].max(), "c": 0.25}
    assert not quotes_a_run(emulator, pd.DataFrame([free]))
    assert quotes_a_run(emulator, pd.DataFrame([free | {"c": RUNS["c"].sort_values().iloc[5]}]))


def test_a_chart_at_the_setting_of_a_run_shows_runs(emulator):
    def shows_runs(setting):
        origin = Origin(emulator, "Here", "what_if", {"setting": setting, "outputs": ["y"]}, shows_runs=False)
        return Shown(origin, "here", RUNS[["y"]]).finding().shows_runs

    assert shows_runs(RUNS[["a", "b", "c"]].iloc[3].to_dict()) and not shows_runs({"a": 0.5})


def test_a_difference_between_scenarios_says_what_they_were(emulator):
    scenarios = {"now": {"a": 0.2, "b": 0.5}, "more": {"a": 0.9, "b": 0.5}}
    asked = {"scenarios": scenarios, "baseline": "now", "outputs": ["y"]}
    finding = Shown(Origin(emulator, "", "scenario_differences", asked), "differences", pd.DataFrame()).finding()
    told = "'now' (a = 0.2) and 'more' (a = 0.9), with b = 0.5"
    assert ["Scenarios", told] in finding.settings and told in finding.method


def test_the_zoom_and_the_hidden_lines_are_kept(emulator):
    zoomed = finding_of(emulator, "a", json.dumps({"spans": {"xaxis": [0.2, 0.4]}, "hidden": [1]}))
    figure = read_message(zoomed.figure).figure
    assert figure["layout"]["xaxis"]["range"] == [0.2, 0.4] and figure["layout"]["xaxis"]["autorange"] is False
    assert [trace.get("visible") for trace in figure["data"][:3]] == [None, "legendonly", None]
    assert zoomed.id != emulator.findings[0].id == finding_of(emulator, "a").id


@pytest.mark.parametrize("damage", [{"caption": 3}, {"settings": [["one"]]}, {"figure": "gone"}, {"unknown": 1}])
def test_a_damaged_finding_is_refused_by_name(emulator, damage):
    archive = to_archive(emulator)
    archive.manifest["findings"][0] |= damage
    with pytest.raises(InputError, match="damaged"):
        reopened(archive)


def stored(traces, **layout):
    return chart_message(Drawn({"data": traces, "layout": {"height": 300} | layout}, np.zeros(2)), "", "")


def test_a_stored_figure_loses_its_pictures_links_and_styles():
    trace = {"y": [1], "name": '<a href="x.html">a</a><br><b>b</b>', "marker": {"color": ["url(x.png)", "#123456"]}}
    pictures = {"images": [{"source": "x.png"}], "template": {"layout": {"images": [{"source": "x.png"}]}}}
    assert safe_figure(stored([trace], **pictures)).figure == {
        "data": [
            {"type": "scatter", "y": [1], "name": '&lt;a href="x.html">a&lt;/a><br><b>b</b>'}
            | {"marker": {"color": ["grey", "#123456"]}}
        ],
        "layout": {"height": 300},
    }


@pytest.mark.parametrize(
    "figure",
    [
        stored([{"type": "image", "source": "x.png"}]),
        stored([{"type": "scattergeo"}]),
        stored([{"x": [0, None], "y": [0, 200], "meta": {"bundle": list(range(100))}, "line": {}}]),
        stored([], height=1e9),
        b"not a figure",
    ],
)
def test_a_figure_that_no_page_makes_is_not_drawn(figure):
    with pytest.raises(InputError, match="cannot be drawn"):
        safe_figure(figure)


def test_stored_numbers_hold_no_formula():
    assert safe_csv(b"x,y\n-1e-05,=1+1\n").decode("utf-8-sig") == "x,y\n-1e-05,'=1+1\n"


@pytest.mark.parametrize(
    "change",
    [
        {"title": "\nintruder()"},
        {"analysis": "intruder"},
        {"arguments": {"input": "a", "x=intruder(), y": 1}},
        {"arguments": {"input": "'), intruder('"}},
        {"arguments": {"observed": {"y": [{"x=intruder(), y": 1}]}}},
        {"formulas": {"f": "'}; intruder(); {'"}},
    ],
)
def test_nothing_in_a_finding_becomes_code_in_the_script(emulator, change):
    script = training_script(replace(emulator, findings=[replace(emulator.findings[0], **change)]))
    assert "intruder" not in {node.id for node in ast.walk(ast.parse(script)) if isinstance(node, ast.Name)}
