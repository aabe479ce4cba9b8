"""Every chart of every page is added to the report, and the script then gives the numbers that the pages showed."""

import io
import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from superlearner import first_design, train
from superlearner.charts.drawing import read_message
from superlearner.charts.risk import chance_texts
from superlearner.emulator import WILL_RUN, frame_to_parquet
from superlearner.explore.risk.outlook import Chance
from superlearner.report.analyses import ANALYSES
from superlearner.report.figures import safe_figure
from superlearner.report.methods import methods_text
from superlearner.report.script import TRAINING_TABLE, training_script
from superlearner.ui import widgets
from superlearner.ui.navigation import page_file
from superlearner.ui.sections import search_next
from superlearner.workspace import QUEUE, Status, Tab
from superlearner.workspace.visitor import Visitor

UNUSED = ("template", "uirevision")  # parts of a layout
SOIL = "soil's <b>"
RANGES = {"rate": (0.001, 1.0), "dose": (1.0, 9.0), SOIL: ["clay", "sand"]}


def emulator_of_a_crop():
    """With an input over decades, an input of labels, a noisy output, a curve and runs that failed."""
    runs = first_design(RANGES, 80, log=["rate"])
    mass = 5 + np.log10(runs["rate"]) + runs["dose"] / 3 + (runs[SOIL] == "clay")
    runs["mass"] = mass + np.random.default_rng(0).normal(0, 0.4, len(runs))
    runs["cost"] = 10 + runs["dose"] ** 2 / 9
    runs = runs.assign(**{f"height_{day}": mass * (1 - np.exp(-day / 3)) for day in range(1, 9)})
    runs.loc[runs["rate"] > 0.25, runs.columns[3:]] = np.nan
    return train(runs, ["mass", "cost", "height"], list(RANGES), ["linear"], folds=3, n_jobs=1)


def run_at_once(job):
    job.result, job.status = job.call(progress=lambda share: None), Status.DONE
    job.on_end(job.result)


def add_to_report(figure, key, name, note, *, keeping, **live):
    keeping.keep("{}")


def tour(tab):
    view = tab.view

    def visit(page, press=(), **controls):
        view.controls = {name.replace("_", "-"): value for name, value in controls.items()}
        app = AppTest.from_file(str(page_file(page)), default_timeout=300)
        app.session_state["tab"] = tab
        app.run()
        for label in press:
            next(button for button in app.button if button.label == label).click().run()
        assert not app.exception and not app.error, page

    tab.project.set_formula("margin", "mass - cost / 10")
    view.ranges["dose"] = (2.0, 8.0)
    visit("data")
    visit("train")
    visit("scores")
    visit("effects", output="margin", traces=20, centred=True)
    visit("effects", curves="ALE", output=WILL_RUN)
    visit("effects", effects_view="Two inputs", map_third=SOIL)
    visit("effects", output="height")
    view.setting["dose"] = 3.0
    view.scenarios |= {"it's low": {"rate": 0.01, "dose": 2.0, SOIL: "sand"}}
    view.scenarios |= {"high": {"rate": 0.1, "dose": 7.0, SOIL: "clay"}}
    visit("what-if", ["Add to report"], level=0.8, baseline="high")
    for method in ("Sobol indices", "Morris", "Permutation", "Runs only (PAWN)"):
        visit("sensitivity", method=method)
    visit("sensitivity", output="height")
    view.uncertain["dose"] = {"rows": np.linspace(3, 6, 50).tolist()}
    view.limits |= {"mass": [6.0, None], "cost": [None, 12.0]}
    visit("risk", ["Add to report"])
    tab.project.set_formula("margin", "mass - cost")  # the findings so far keep the first one
    visit("search", two_aims=True, first_aim="margin", second_aim="rate")
    view.observations |= {"columns": {"mass": [5.0], "cost": [13.0]}, "measured": {"mass": {"sd": 0.2}}, "seed": 3}
    view.priors["dose"] = {"about": 5.0, "sd": 1.0}
    visit("calibrate", ["Calibrate"])
    visit("calibrate", calibrate_tab="History matching")
    aim = {"batch_aim": search_next.POSTERIOR, "batch_size": 4}
    visit("search", search_tab=search_next.NEXT_RUNS, **aim)
    trained, tab.project.emulator = tab.project.emulator, None
    visit("search", search_tab=search_next.NEXT_RUNS, design_runs=8)
    return trained


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The emulator with its findings, and the folder in which its script has been run."""
    folder = tmp_path_factory.mktemp("script")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(widgets, "live_chart", add_to_report)
        patch.setattr(QUEUE, "submit", run_at_once)
        patch.setattr(QUEUE, "warm_up", lambda: None)
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        tab = Tab(Visitor("repeats", is_owner=False))
        tab.open(emulator_of_a_crop(), {"files": ["crop.emulator"]})
        emulator = tour(tab)
        patch.chdir(folder)
        (folder / TRAINING_TABLE).write_bytes(frame_to_parquet(emulator.table))
        (folder / "retrain.py").write_text(training_script(emulator), "utf-8")
        runpy.run_path("retrain.py")
    return emulator, folder


@pytest.mark.parametrize("analysis", ANALYSES)
def test_the_script_gives_the_numbers_that_the_page_showed(study, analysis):
    emulator, folder = study
    found = {place: each for place, each in enumerate(emulator.findings, 1) if each.analysis == analysis}
    assert found
    for place, finding in found.items():
        repeated, shown = pd.read_csv(folder / f"finding-{place}.csv"), pd.read_csv(io.BytesIO(finding.numbers))
        if analysis == "chance":  # its chart's own numbers are those of the histogram
            assert "a chance of {} ({})".format(*chance_texts(Chance(**repeated.iloc[0]))) in finding.caption
            continue
        if analysis == "sample":
            repeated.columns = shown.columns
        columns = [name for name in shown.select_dtypes("number") if name in repeated]
        assert columns
        np.testing.assert_allclose(repeated[columns], shown[columns], rtol=1e-9, atol=1e-12)


def test_the_methods_tell_of_each_analysis_and_its_settings(study):
    emulator, _ = study
    text = methods_text(emulator)
    assert all(each.method in text for each in emulator.findings)
    for fact in (
        "mean of 20 individual conditional expectation",
        "dose from 2 to 8",
        "A log scale was used for rate",
        "mass is at least 6; cost is at most 12",
        "dose from 50 rows of a table",
        "mass = 5 (normal error, standard deviation 0.2)",
        "The priors were dose normal (mean 5, standard deviation 1)",
        "The aim was to minimise rate. The aim was to maximise margin.",
    ):
        assert fact in text
    assert text.count("sequential Monte Carlo") == 1 and training_script(emulator).count("calibrate(") == 1


def test_checking_a_figure_takes_nothing_from_one_that_a_page_made(study):
    for finding in (each for each in study[0].findings if each.figure):
        made, safe = read_message(finding.figure).figure, safe_figure(finding.figure).figure
        assert safe["data"] == [{"type": "scatter"} | trace for trace in made["data"]], finding
        assert safe["layout"] == {key: part for key, part in made["layout"].items() if key not in UNUSED}, finding


def test_a_visitor_who_may_not_see_the_runs_gets_no_finding_that_holds_their_inputs(study):
    emulator, _ = study
    secrets = np.sort(emulator.table[["rate", "dose"]], axis=0)[1:-1].ravel()

    def gives_away(finding):
        figure = str(safe_figure(finding.figure).figure) if finding.figure else ""
        shown = f"{figure} {finding.numbers} {finding.arguments}"
        return any(repr(float(each))[:10] in shown for each in secrets)

    shown = replace(emulator, shows_runs=False).shown_findings
    assert any(map(gives_away, emulator.findings)) and not any(map(gives_away, shown))
    assert {"sobol", "chance", "posterior_summary", "effect_map", "pdp_ice"} <= {each.analysis for each in shown}
