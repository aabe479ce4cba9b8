"""Every chart of every page and of the report, as it is drawn, on tables that are hard to draw."""

import os

import numpy as np
import pandas as pd
import pytest
from dashboard import AUDIT, charts, choose, download, go, open_tab, press, settle, type_number
from generated_tables import grid
from playwright.sync_api import expect

from superlearner import train

SPOIL = """plot => Plotly.react(plot, [{ x: [1, 2], y: [1, 2], mode: "none" }], {
  width: plot.clientWidth, height: 300, xaxis: { range: [5, 6] },
  annotations: [[5.5, "NaN"], [5.5, "Again"], [6, "Wide ".repeat(60)]].map(([x, text]) => ({ x, y: 1, text })),
})"""
LONG = "Mean concentration of dissolved organic carbon in the upper layer of soil"


def decades(rng):
    """Two inputs, both on a log scale, and an output in tiny units."""
    table = pd.DataFrame({"rate": 10 ** rng.uniform(-9, -3, 60), "size": 10 ** rng.uniform(0, 4, 60)})
    return table.assign(flux=1e-12 * (np.log(table["rate"]) ** 2 + np.log(table["size"]) + rng.normal(size=60)))


def labelled_grid(rng):
    """Long names and labels, replicates, failed runs and a yes/no output."""
    soils = [f"{kind} with a shallow water table" for kind in ("Clay", "Loam", "Sand", "Peat", "Silt")]
    table = grid(a=[1.0001, 1.0002, 1.0004], b=soils, c=[100_000, 250_000, 400_000], d=[False, True], copy=[0, 1])
    y = 1e4 * table["a"] + table["b"].map(soils.index) + table["c"] / 1e5 * table["d"] + rng.normal(size=len(table))
    table = table.drop(columns="copy").assign(y=y.mask(rng.random(len(y)) < 0.05, -999), z=y > y.median())
    return table.add_suffix(f": {LONG}")


def forty_inputs(rng):
    table = pd.DataFrame(rng.random((150, 40)) * 10.0 ** rng.integers(-8, 8, 40)).add_prefix("parameter_number_")
    return table.assign(y=1e7 * (table / table.max()).iloc[:, :6] @ np.arange(6, 0, -1))


def crashing(rng):
    """An output over decades, with a wild run and a corner in which runs fail."""
    table = pd.DataFrame(rng.random((160, 2)), columns=["load", "step"]).assign(mesh=rng.choice([0.1, 0.2, 0.4], 160))
    strain = 10 ** (4 * table["load"] + table["step"] - 3 * table["mesh"] ** 0.5) * rng.lognormal(0, 0.1, 160)
    strain[table["load"].idxmin()] = 1e5
    return table.assign(strain=strain.mask(table["load"] + table["step"] > 1.4))


@pytest.mark.parametrize(("make", "outputs"), [(decades, 1), (labelled_grid, 2), (forty_inputs, 1), (crashing, 1)])
def test_every_chart_is_legible_and_shows_its_data(start, page, tmp_path, make, outputs):
    table = make(np.random.default_rng(0))
    inputs, outputs = list(table)[:-outputs], list(table)[-outputs:]
    emulator = train(table, outputs, inputs, ["mean", "linear", "gp_light"], folds=3, n_jobs=1, cache=False)
    emulator.save(tmp_path / "drawn.emulator")
    server, faults = start(tmp_path / "drawn.emulator"), []

    def audit(name, count=1):
        charts(page, count)
        faults.extend(f"{name}, {fault}" for fault in page.evaluate(AUDIT))
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{make.__name__} {name}.png")

    page.goto(f"{server.url}/data")
    audit("Data")
    for title in ("Train", "Scores", "Effects"):
        go(page, title)
        audit(title)
    press(page, "Show")
    page.get_by_test_id("stPopoverBody").get_by_text("Average (PDP)").click()
    choose(page, "Colour the traces by", inputs[1])
    page.keyboard.press("Escape")
    audit("Effects without the PDP", 2)
    page.get_by_role("radio", name="ALE").click()
    audit("ALE", 2)
    page.get_by_role("radio", name="Two inputs").click()
    audit("Map")
    go(page, "What if")
    press(page, "Pin")
    audit("What if", 2)
    go(page, "Sensitivity")
    for method in ("Sobol", "Morris", "Permutation", "Runs only"):
        choose(page, "Method", method)
        audit(method)
    go(page, "Search")
    audit("Goal")
    go(page, "Calibrate")
    open_tab(page, "History matching")
    type_number(page, "Observed", f"{table[outputs[0]].median():.8g}")
    audit("Match")
    go(page, "Search")
    open_tab(page, "What to run next")
    audit("Next runs", 2)

    page.set_viewport_size({"width": 390, "height": 800})
    for path in ("scores", "effects", "what-if"):
        page.goto(f"{server.url}/{path}")
        if path == "effects":
            page.get_by_role("radio", name="One input").click()
        audit(f"{path} on a phone")

    page.set_viewport_size({"width": 1024, "height": 720})
    page.goto(f"{server.url}/share")
    settle(page)
    report = download(page, page.get_by_role("button", name="Download the report")).rename(tmp_path / "report.html")
    page.goto(report.as_uri())
    expect(page.get_by_text("Drawing the charts.")).to_have_count(0)
    faults += [f"Report, {fault}" for fault in page.evaluate(AUDIT)]
    server.stop()
    assert not faults, "\n".join(faults)


def test_the_audit_finds_each_kind_of_fault(start, page, medley, tmp_path):
    medley.save(tmp_path / "mixed.emulator")
    page.goto(f"{start(tmp_path / 'mixed.emulator').url}/scores")
    charts(page)
    page.locator(".live .plot").first.evaluate(SPOIL)
    found = " ".join(page.evaluate(AUDIT))
    for fault in ("xaxis runs from 5 to 6", "nothing is drawn", "is no number", "is cut off", "overlaps"):
        assert fault in found
