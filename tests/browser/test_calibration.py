"""From a file of observations to a posterior, and on to Risk, What if and further runs."""

import re

import numpy as np
import pandas as pd
import pytest
import true_posteriors as true
from dashboard import audit, charts, choose, download, drop, go, open_tab, press, settle, type_number
from playwright.sync_api import expect

import superlearner as sl

TRUTH = {"dose": 6.0, "volume": 2.0, "rate": 0.3}


def test_a_curve_is_calibrated_forecast_and_sent_on(start, page, tmp_path):
    true.drug_emulator().save(tmp_path / "drug.emulator")
    hours = np.array([0.5, 1, 2, 2.5, 3.5, 5])
    level = true.drug(pd.DataFrame([TRUTH]), hours)[0] * np.random.default_rng(0).lognormal(0, 0.03, len(hours))
    pd.DataFrame({"Hours since": hours, "Level": level}).to_csv(tmp_path / "seen.csv", index=False)
    page.goto(f"{start(tmp_path / 'drug.emulator').url}/calibrate")
    expect(page.get_by_text("Type or upload what you observed")).to_be_visible()
    drop(page.get_by_test_id("stFileUploader"), tmp_path / "seen.csv")
    choose(page, "Measured as", "Within a percentage")
    type_number(page, "Per cent", "3")
    press(page, "Calibrate")
    expect(page.get_by_text(re.compile(r"Only the ratio of dose and volume is known: (2\.9|3\.0)"))).to_be_visible()
    expect(page.get_by_text("say next to nothing about idle")).to_be_visible()
    page.reload()
    audit(page, "calibrate", 3)
    plot = page.locator(".st-key-chart-fit .plot")
    drawn = plot.evaluate("plot => [...plot._fullData.find(each => each.name === 'Calibrated').y]")
    assert drawn == pytest.approx(true.drug(pd.DataFrame([TRUTH]), true.HOURS)[0], rel=0.15)
    draws = pd.read_csv(download(page, page.get_by_role("button", name="Download the draws")))
    assert len(draws) == 2000 and draws["rate"].median() == pytest.approx(0.3, abs=0.02)

    press(page, "Check on held-out runs")
    press(page, "Cancel")
    expect(page.get_by_role("button", name="Check on held-out runs")).to_be_visible()
    type_number(page, "Per cent", "4")
    expect(page.get_by_text("The results below are for earlier")).to_be_visible()
    press(page, "Calibrate")
    expect(page.get_by_text("The results below are for earlier")).to_have_count(0)
    expect(page.get_by_text("Calibrating…")).to_have_count(0)
    settle(page)
    before, draws = draws, pd.read_csv(download(page, page.get_by_role("button", name="Download the draws")))
    assert draws["rate"].std() / before["rate"].std() == pytest.approx(4 / 3, abs=0.15)
    open_tab(page, "History matching")
    expect(page.get_by_text("Space that remains plausible")).to_be_visible()
    open_tab(page, "Posterior")
    press(page, "Best setting in What if")
    assert float(page.get_by_label("rate, exact value").input_value()) == pytest.approx(0.3, abs=0.02)
    go(page, "Calibrate")
    press(page, "Send the posterior to Risk")
    charts(page)
    expect(page.get_by_text(re.compile(r"Runs lie near (2\.9|3\.0)"))).to_be_visible()
    go(page, "Search")
    open_tab(page, "What to run next")
    page.get_by_text("Sharpening the posterior").click()
    expect(page.get_by_text("runs spread over the posterior")).to_be_visible()
    go(page, "Share")
    settle(page)
    saved = sl.load(download(page, page.get_by_role("button", name="Download the emulator")))
    assert sl.Posterior.kept_in(saved).draws.to_numpy() == pytest.approx(draws.to_numpy())
