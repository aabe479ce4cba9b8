import numpy as np
import pandas as pd
import pytest
from dashboard import charts, choose, download, edit_cell, go, open_tab, press, settle, type_number
from playwright.sync_api import expect

from superlearner import first_design, train

DOSE = "<b>dose</b> $x$"


def simulate(runs):
    return runs.assign(cover=runs.releases / 10 + runs[DOSE] * 1e9 + 0.5 * (runs.season == "wet"))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    ranges = {"releases": range(1, 21), DOSE: (0, 1e-9), "season": ["dry", "wet"]}
    path = tmp_path_factory.mktemp("search") / "cover.emulator"
    train(simulate(first_design(ranges, 60)), "cover", list(ranges), ["linear"], n_jobs=1, cache=False).save(path)
    return path


def table_from(page, button):
    return pd.read_csv(download(page, page.get_by_role("button", name=button)))


def test_a_first_design_needs_no_table(start, page):
    page.goto(f"{start().url}/search")
    expect(page.get_by_role("button", name="Try the example")).to_be_visible()
    open_tab(page, "What to run next")
    type_number(page, "Runs", "52")
    edit_cell(page, 0, "Input", "weeks")
    expect(page.locator(".xtitle")).to_have_text("weeks")
    go(page, "Data")
    go(page, "Search")
    assert sorted(table_from(page, "Download the design").weeks) == list(range(1, 53))


def test_from_a_goal_to_observations_to_new_runs(start, page, saved, tmp_path):
    page.goto(f"{start(saved).url}/search")
    charts(page)
    page.get_by_text("Minimise", exact=True).click()
    settle(page)
    choose(page, "The first aim", "releases")
    choose(page, "Limits on", "cover")
    type_number(page, "At least", "9")
    expect(page.get_by_text("No setting was found")).to_be_visible()
    type_number(page, "At least", "2")
    choose(page, "Hold fixed", DOSE)
    type_number(page, "dose", "2.5e-10")
    expect(page.get_by_text("Best setting: releases = 13;")).to_be_visible()  # 1.3 + 0.25 + 0.5 is the first over 2
    press(page, "Setting 1")
    expect(page.get_by_label("releases, exact value")).to_have_value("13")
    go(page, "Search")
    expect(page.get_by_text("Best setting: releases = 13;")).to_be_visible()

    go(page, "Calibrate")
    open_tab(page, "History matching")
    type_number(page, "Observed", "1.55")
    type_number(page, "Uncertainty", "0.01")
    plausible = table_from(page, "plausible settings")
    assert sorted(zip(plausible.releases, plausible.season, strict=True)) == [(8, "wet"), (13, "dry")]

    go(page, "Search")
    open_tab(page, "What to run next")
    charts(page, 2)
    batch = table_from(page, "Download the runs")
    assert list(batch) == ["releases", DOSE, "season", "cover"] and np.allclose(batch[DOSE], 2.5e-10, atol=0)
    afresh = page.get_by_text("Start afresh")
    afresh.click()
    assert len(table_from(page, "Download the design")) == 64
    afresh.click()
    settle(page)
    simulate(batch).to_csv(tmp_path / "new.csv", index=False)
    page.locator("input[type=file]").set_input_files(tmp_path / "new.csv")
    expect(page.get_by_text("On 20 new runs")).to_be_visible()
    press(page, "Add the runs and retrain")
    expect(page.get_by_text("going from 80 to 160 runs")).to_be_visible()
    go(page, "Calibrate")
    expect(page.get_by_role("spinbutton", name="Observed")).to_have_value("1.55")


def test_a_view_only_visitor_can_plan_but_not_upload_or_train(start, page, saved):
    server = start(saved, "--view-only")
    page.goto(server.link)
    go(page, "Search")
    open_tab(page, "What to run next")
    expect(page.get_by_text("turned off in a view-only dashboard")).to_be_visible()
    assert len(table_from(page, "Download the runs")) == 20
    assert page.locator("input[type=file]").count() == 0
