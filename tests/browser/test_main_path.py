"""From an upload to plots, a report and a saved file, as a user would go."""

import re

import numpy as np
import pandas as pd
import pytest
from dashboard import charts, choose, download, go, new_page, press, rerun, settle, train, upload
from playwright.sync_api import expect
from samples import AWKWARD, smooth

from superlearner import load
from superlearner.candidates import LIBRARY


@pytest.fixture(scope="module")
def server(start):
    return start()


def saved_emulator(page):
    go(page, "Share")
    return download(page, page.get_by_role("button", name="Download the emulator"))


def test_upload_train_read_explore_and_keep(server, page, browser, tmp_path):
    smooth().to_csv(tmp_path / "runs.csv", index=False)
    outside = []
    page.on(
        "request", lambda request: request.url.startswith((server.url, "blob:", "data:")) or outside.append(request.url)
    )
    page.goto(server.url)
    upload(page, tmp_path / "runs.csv")
    expect(page.get_by_text("Read 80 rows and 4 columns")).to_be_visible()
    charts(page)
    train(page)
    go(page, "Scores")
    expect(page.get_by_text("Excellent.")).to_be_visible()
    expect(page.get_by_text("The weight goes to")).to_be_visible()
    assert download(page, page.get_by_role("button", name="SVG").first).read_text("utf-8").startswith("<svg")
    scores = pd.read_csv(download(page, page.get_by_role("button", name="CSV").first))
    assert scores["weight"].sum() == pytest.approx(1)

    go(page, "Effects")
    charts(page)
    reading = page.locator(".live .note").first
    before = reading.inner_text()
    page.get_by_role("slider").first.press("PageUp")
    expect(reading).not_to_have_text(before)

    page.reload()
    charts(page)
    path = saved_emulator(page).rename(tmp_path / "kept.emulator")
    emulator = load(path)
    assert len(emulator.ranges) == 1
    assert np.std(emulator.predict(smooth(50, 1))["y"] - smooth(50, 1)["y"]) < 0.01
    assert not outside

    other = new_page(browser)
    other.goto(f"{server.url}/data")
    expect(other.get_by_text("Recent work")).to_be_visible()
    upload(other, path)
    expect(other.get_by_text("Read 80 rows")).to_be_visible()
    go(other, "Scores")
    expect(other.get_by_text("Excellent.")).to_be_visible()
    other.context.close()


def test_settings_survive_a_reload_and_mark_results_as_out_of_date(server, page, tmp_path):
    smooth(200, noise=0.1).to_csv(tmp_path / "runs.csv", index=False)
    page.goto(server.url)
    upload(page, tmp_path / "runs.csv")
    charts(page)
    go(page, "Train")
    ticks = page.get_by_test_id("stCheckbox").locator("visible=true")
    expect(ticks).to_have_count(len(LIBRARY))
    for tick in ticks.all():
        expect(tick).to_be_in_viewport(ratio=1)
    choose(page, "Preset", "Quick")
    page.get_by_text("Folds, seed, quick trial").click()
    with rerun(page):
        page.get_by_role("slider", name="Rows to use").press("PageDown")
    train(page)
    page.get_by_text("Bayesian ridge", exact=True).click()
    expect(page.get_by_text(re.compile("Out of date")).first).to_be_visible()
    page.reload()
    expect(page.get_by_role("checkbox", name="Bayesian ridge")).to_be_checked()
    go(page, "Scores")
    expect(page.get_by_text(re.compile("Out of date")).first).to_be_visible()
    expect(page.get_by_text("Quick trial on 90% of the rows").first).to_be_visible()

    go(page, "Train")
    choose(page, "Meta-learner", "Small network")
    page.get_by_text("A candidate with your own settings").click()
    choose(page, "Scaler", "Min-max")
    press(page, "Add as a candidate")
    expect(page.get_by_role("checkbox", name="Linear 2")).to_be_checked()
    train(page)
    go(page, "Scores")
    expect(page.get_by_text("This meta-learner has no weights")).to_be_visible()
    assert {"bayesian_ridge", "Linear 2"} <= set(load(saved_emulator(page)).scores["candidate"])


def test_bad_ambiguous_and_paired_files(server, page, tmp_path):
    frame = smooth(40).assign(z=lambda rows: rows["a"] + 1)
    frame.loc[:3, ["y", "z"]] = -999
    frame[["a", "b", "c"]].to_csv(tmp_path / "inputs.csv", index=False)
    frame[["y", "z"]].to_csv(tmp_path / "outputs.csv", index=False)
    (tmp_path / "picture.csv").write_bytes(bytes(range(256)) * 9)
    (tmp_path / "marks.txt").write_text("a\tb\n1,234\t5\n2,345\t6\n7,125\t9\n")
    page.goto(server.url)
    upload(page, tmp_path / "inputs.csv", tmp_path / "outputs.csv")
    expect(page.get_by_text("Failed runs are left out: in 4 rows every output is -999")).to_be_visible()
    press(page, "Put them back")
    expect(page.get_by_text("seem to have failed are trained on")).to_be_visible()

    upload(page, tmp_path / "picture.csv")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("picture.csv")
    expect(page.get_by_text("Read 40 rows and 5 columns")).to_be_visible()
    upload(page, tmp_path / "marks.txt")
    choose(page, "How should it be read?", "1234")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("3 rows")
    expect(page.get_by_text("Read 40 rows and 5 columns")).to_be_visible()


def test_text_stays_text_on_pages_in_the_report_and_in_spreadsheets(server, page, tmp_path):
    frame = smooth(60, noise=0.02).assign(kind=np.resize(AWKWARD[:3], 60))
    names = [AWKWARD[0], AWKWARD[1], AWKWARD[3], AWKWARD[2], AWKWARD[5]]
    path = tmp_path / "__runs__ `x` :red[y].csv"
    frame[["a", "b", "c", "kind", "y"]].set_axis(names, axis=1).to_csv(path, index=False)
    dialogs = []
    page.on("dialog", lambda dialog: dialogs.append(dialog.dismiss()))

    def shown():
        return page.locator("body").inner_text().replace("\u2060", "")

    page.goto(server.url)
    upload(page, path)
    charts(page)
    assert path.name in shown()
    assert {AWKWARD[0], AWKWARD[2], AWKWARD[3]} <= set(page.locator(".live svg text").all_text_contents())
    cells = pd.read_csv(download(page, page.get_by_role("button", name="CSV").first), header=None, dtype=str)
    assert not cells.iloc[0].str.startswith("=").any()
    train(page)
    for title in ("Scores", "Effects", "What if", "Sensitivity", "Calibrate", "Search", "Share"):
        go(page, title)
        assert page.locator("img[src='x'], a[href*='a.b'], .katex").count() == 0
    expect(page.get_by_test_id("stCode").filter(has_text="SHA-256")).to_be_visible()
    assert [name for name in names if name not in shown()] == []

    report = download(page, page.get_by_role("button", name="Download the report")).rename(tmp_path / "report.html")
    page.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.get_by_text("Drawing the charts.")).to_have_count(0)
    expect(page.locator(".js-plotly-plot")).to_have_count(4)
    assert all(name in shown() for name in [*names, path.name])
    assert re.search(r"SHA-256 is \w{64}", shown())
    assert download(page, page.get_by_role("button", name="PNG").first).read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_csv(download(page, page.get_by_role("link", name="CSV").first))) > 2
    assert not dialogs


def test_an_empty_page_offers_the_example_and_comes_back(server, page):
    page.goto(f"{server.url}/effects")
    press(page, "Try the example")
    expect(page.get_by_role("slider", name="Number of releases").first).to_be_visible()
    charts(page)
    assert page.url.endswith("/effects")


def test_a_column_that_could_be_a_result_is_asked_about_before_training(server, page, tmp_path):
    frame = smooth(100).eval("c = a + 0.1 * c").eval("z = y * y").rename(columns={"y": "height"})
    frame.to_csv(tmp_path / "runs.csv", index=False)
    page.goto(server.url)
    upload(page, tmp_path / "runs.csv")
    expect(page.get_by_role("button", name="Next: train")).to_be_disabled()
    go(page, "Train")
    page.get_by_text("c: It can be predicted").click()
    settle(page)
    page.reload()
    press(page, "I set the ticked ones")
    train(page)
    emulator = load(saved_emulator(page))
    assert (emulator.inputs, emulator.outputs) == (["a", "b", "c"], ["height", "z"])
