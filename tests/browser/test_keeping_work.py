"""What a user has changed is still there after a reload, a restart and an upgrade."""

import shutil

from dashboard import ROOT, charts, choose, go, open_tab, rerun, type_number
from playwright.sync_api import expect


def test_controls_survive_a_reload_and_a_restart(start, page, medley, tmp_path):
    medley.save(tmp_path / "mixed.emulator")
    server = start(tmp_path / "mixed.emulator")
    ale = page.get_by_role("radio", name="ALE")
    end, count = page.get_by_role("slider", name="count — end"), page.get_by_label("count, exact value")
    page.goto(f"{server.url}/effects")
    choose(page, "Enlarged input", "site")
    with rerun(page):
        ale.click()
    with rerun(page):
        end.press("PageDown")
    go(page, "What if")
    with rerun(page):
        count.fill("7")
        count.press("Enter")
    page.get_by_role("button", name="Intervals").click()
    with rerun(page):
        page.get_by_role("slider", name="Level").press("End")
    page.keyboard.press("Escape")
    go(page, "Sensitivity")
    choose(page, "Method", "Morris")
    go(page, "Calibrate")
    open_tab(page, "History matching")
    type_number(page, "Observed", "6.5")

    def all_are_as_they_were_left(url):
        page.goto(f"{url}/effects")
        expect(page.locator(".st-key-chart-effect .xtitle")).to_have_text("site")
        expect(ale).to_be_checked()
        expect(end).to_have_attribute("aria-valuetext", "18")
        go(page, "What if")
        expect(count).to_have_value("7")
        expect(page.locator(".readouts")).to_contain_text("99% for")
        go(page, "Sensitivity")
        expect(page.locator(".live .note")).to_contain_text("typically by")
        go(page, "Calibrate")
        expect(page.get_by_role("spinbutton", name="Observed").first).to_have_value("6.5")

    all_are_as_they_were_left(server.url)
    server.stop()
    all_are_as_they_were_left(start(home=server.home).url)


def test_a_choice_that_pages_share_survives_a_reload_on_another_of_them(start, page, medley, tmp_path):
    medley.save(tmp_path / "mixed.emulator")
    second = medley.title(medley.outputs[1])
    page.goto(f"{start(tmp_path / 'mixed.emulator').url}/effects")
    choose(page, "Output", second)
    go(page, "Scores")
    page.reload()
    charts(page)
    go(page, "Effects")
    expect(page.locator(".st-key-chart-effect .ytitle")).to_have_text(second)


def test_a_workspace_of_the_first_release_reopens(start, page, tmp_path):
    shutil.copytree(ROOT / "tests" / "released" / "1.0.0" / "workspaces", tmp_path / "workspaces")
    page.goto(start(home=tmp_path).url)
    expect(page.get_by_text("Recent work")).to_be_visible()
    page.get_by_test_id("stHorizontalBlock").filter(has_text="180 rows · trained").get_by_text("Reopen").click()
    charts(page)
    expect(page.get_by_text("Read 180 rows")).to_be_visible()
    assert page.get_by_text("Out of date").count() == 0

    go(page, "Effects")
    expect(page.locator(".st-key-chart-effect .ytitle")).to_have_text("Growth (cm)")
    expect(page.get_by_role("slider", name="visits — start")).to_have_attribute("aria-valuetext", "5")
    expect(page.get_by_role("slider", name="visits — end")).to_have_attribute("aria-valuetext", "20")
    for soil, chosen in {"clay": "true", "loam": "false", "sand": "true"}.items():
        expect(page.get_by_role("button", name=soil)).to_have_attribute("aria-pressed", chosen)

    go(page, "What if")
    scenarios = page.locator(".st-key-scenarios").get_by_role("button")
    expect(scenarios).to_have_text(["Low dose", "High"])
    scenarios.first.click()
    expect(page.get_by_label("Dose of *fertiliser* (g/m²), exact value")).to_have_value("0.01")
    expect(page.get_by_label("visits, exact value")).to_have_value("6")
