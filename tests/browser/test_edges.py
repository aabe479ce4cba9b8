"""Wild runs, failing regions and outputs over decades, from the upload to what is drawn."""

import numpy as np
from dashboard import charts, choose, go, open_tab, press, rerun, train, upload
from generated_tables import drawn
from playwright.sync_api import expect

Y_SCALE = "plot => plot._fullLayout.yaxis.type"
Y_SPANS = "plot => [plot._fullLayout.yaxis.range, plot._fullLayout.yaxis2.range]"


def test_what_was_done_by_default_is_shown_and_can_be_undone(start, page, tmp_path):
    rng = np.random.default_rng(0)
    table = drawn(rng, 120, ["load", "step"])
    table["strain"] = (10 ** (5 * table["load"] - 2) * rng.lognormal(0, 0.1, 120)).mask(table["step"] > 0.8)
    wild = table.dropna()["load"].idxmin()
    table.loc[wild, "strain"] = 3e3
    table.to_csv(tmp_path / "runs.csv", index=False)
    page.goto(start().url)
    upload(page, tmp_path / "runs.csv")
    charts(page)
    assert page.locator(".st-key-chart-runs .plot").evaluate(Y_SCALE) == "log"
    train(page)

    go(page, "Scores")
    expect(page.get_by_text(f"1 wild run of 'strain' left out (row {wild + 1})")).to_be_visible()
    expect(page.get_by_text("Whether one does depends on 'step'").first).to_be_visible()
    go(page, "Effects")
    choose(page, "Enlarged input", "step")
    expect(page.locator(".st-key-chart-effect .note")).to_contain_text("where runs tend to fail")
    effect = page.locator(".st-key-chart-effect .plot")
    assert effect.evaluate(Y_SCALE) == "log"
    assert abs(effect.evaluate("plot => plot.layout.shapes[0].x0") - 0.8) < 0.04
    spans = page.locator(".st-key-chart-panels .plot").evaluate(Y_SPANS)
    assert spans[0] == spans[1] and spans[0][0] < -1.9 and spans[0][1] > 2.9
    choose(page, "Output", "will it run?")
    expect(page.locator(".st-key-chart-effect .ytitle")).to_have_text("will it run? (probability)")
    choose(page, "Output", "strain")

    go(page, "Scores")
    press(page, "They are real: put them back and retrain")
    expect(page.get_by_text("wild run of 'strain'")).to_have_count(0)
    go(page, "Data")
    open_tab(page, "Limits and scales")
    scales = page.get_by_test_id("stMultiSelect").filter(has_text="log scale")
    with rerun(page):
        scales.get_by_role("button", name="Clear all").click()
    page.reload()
    charts(page)
    assert page.locator(".st-key-chart-runs .plot").evaluate(Y_SCALE) == "linear"
    expect(page.get_by_text("Out of date").first).to_be_visible()
