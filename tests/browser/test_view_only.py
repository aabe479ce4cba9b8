"""A view-only visitor gets no run's inputs, unless the owner says so."""

import re

import numpy as np
import pytest
from dashboard import charts, download, go, open_tab, settle, type_number
from playwright.sync_api import expect
from samples import smooth

from superlearner import train

RUNS = smooth(60, noise=0.05)
EVERYTHING_DRAWN = """() => [...document.querySelectorAll(".live")].map(({ live }) => JSON.stringify(
  [live.plot._fullData.map(({ x, y }) => [[...x ?? []], [...y ?? []]]), live.message.trace_settings]
)).join()"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "runs.emulator"
    train(RUNS, "y", candidates=["gp_light"], n_jobs=1, cache=False).save(path)
    return path


def inputs_within(text):
    """How many of the runs' inputs appear to seven digits. The ends of the ranges are no secret."""
    secrets = np.sort(RUNS[["a", "b", "c"]], axis=0)[1:-1].ravel()
    return len({f"{each:.9f}"[:9] for each in secrets} & set(re.findall(r"0\.\d{7}", text)))


def all_that_is_shown(page):
    charts(page)
    buttons = page.get_by_test_id("stDownloadButton").locator("button:enabled").locator("visible=true").all()
    files = [download(page, button).read_text("utf-8", "ignore") for button in buttons]
    return " ".join([page.content(), page.evaluate(EVERYTHING_DRAWN), *files])


def test_no_page_chart_or_download_holds_the_inputs_of_a_run(start, page, saved):
    page.goto(start(saved, "--view-only").link)
    for title in ("Scores", "Effects", "What if", "Sensitivity", "Search"):
        go(page, title)
        assert not inputs_within(all_that_is_shown(page)), title
    go(page, "Calibrate")
    open_tab(page, "History matching")
    type_number(page, "Observed", "0.5")
    assert not inputs_within(all_that_is_shown(page))
    go(page, "Search")
    open_tab(page, "What to run next")
    assert not inputs_within(all_that_is_shown(page))
    go(page, "Effects")
    page.get_by_role("radio", name="Two inputs").click()
    assert not inputs_within(all_that_is_shown(page))
    go(page, "What if")
    assert page.get_by_text("Nearest real runs").count() == 0

    go(page, "Share")
    report = download(page, page.get_by_role("button", name="Download the report"))
    page.goto(report.rename(saved.with_name("report.html")).as_uri())
    expect(page.get_by_text("Drawing the charts.")).to_have_count(0)
    files = [download(page, link).read_text("utf-8") for link in page.get_by_role("link", name="CSV").all()]
    drawn = page.locator(".plot").evaluate_all(
        "plots => JSON.stringify(plots.map(plot => plot._fullData.map(t => t.x)))"
    )
    assert files and not inputs_within(" ".join([drawn, *files]))


def test_the_owner_can_show_them(start, page, saved):
    page.goto(start(saved, "--view-only", "--show-runs").link)
    settle(page)
    assert inputs_within(all_that_is_shown(page)) > 150
