"""Curves and labels, from the upload to what is drawn."""

import numpy as np
import pytest
import true_curves as true
from dashboard import audit, choose, go, open_tab, press, rerun, settle, train, type_setting, upload
from playwright.sync_api import expect

DRAWN = "(plot, name) => Array.from(plot._fullData.find(trace => trace.name === name).y)"


def test_a_long_table_is_emulated_as_curves_on_every_page(start, page, tmp_path):
    design = true.settings(true.bump, 50)
    table = true.long(true.bump, design).merge(
        design.assign(size=np.array(["small", "fair", "large"])[(3 * design["x0"]).astype(int)])
    )
    table.to_csv(tmp_path / "runs.csv", index=False)
    page.goto(start().url)
    upload(page, tmp_path / "runs.csv")
    press(page, "No, they are all results")
    expect(page.get_by_text("Read 3,000 rows as 50 runs along 'day'")).to_be_visible()
    audit(page, "data")
    open_tab(page, "Curves")
    choose(page, "Each run has a row", "Nothing")
    expect(page.get_by_text("as 50 runs along")).to_have_count(0)
    choose(page, "Each run has a row", "day")
    go(page, "Train")
    choose(page, "Preset", "Quick")
    train(page)
    go(page, "Scores")
    audit(page, "scores", 3)

    go(page, "What if")
    for name in design:
        type_setting(page, name, "0.3")
    press(page, "Pin")
    type_setting(page, "x1", "0.8")
    page.reload()
    audit(page, "what if", 2)
    plot, days = page.locator(".st-key-chart-forecast .plot"), np.arange(60)
    assert plot.evaluate(DRAWN, "This setting") == pytest.approx(true.bump([0.3, 0.8, 0.3], days), abs=0.7)
    assert plot.evaluate(DRAWN, "Scenario 1") == pytest.approx(true.bump([0.3, 0.3, 0.3], days), abs=0.7)

    go(page, "Risk")
    audit(page, "risk of a curve")
    box = page.locator(".nsewdrag").bounding_box()
    low, high = page.locator(".live .plot").evaluate("plot => plot.layout.yaxis.range")
    with rerun(page):
        page.mouse.click(box["x"] + 0.8 * box["width"], box["y"] + 0.6 * box["height"])
    limit = float(page.get_by_label("Limit, exact value").input_value())
    assert limit == pytest.approx(low + 0.4 * (high - low), abs=0.02 * (high - low))

    go(page, "Effects")
    audit(page, "fan", 2)
    go(page, "Sensitivity")
    audit(page, "sensitivity", 2)
    expect(page.get_by_text("x1 matters most").first).to_be_visible()
    press(page, "Add a number")
    press(page, "Peak")
    expect(page.get_by_text("x0 matters most: it explains 100% of the variance in peak of y")).to_be_visible()

    go(page, "What if")
    expect(page.locator(".st-key-chart-what-if-1").get_by_text("peak of y").first).to_be_visible()

    go(page, "Scores")
    choose(page, "Output", "size")
    audit(page, "confusion", 2)
    go(page, "Effects")
    audit(page, "labels", 2)
    expect(page.get_by_text("the likeliest size is small, then fair, then large")).to_be_visible()
    page.get_by_role("radio", name="Two inputs").click()
    settle(page)
    audit(page, "winners")
    for title in ("Search", "Share"):
        go(page, title)
