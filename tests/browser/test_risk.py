"""Distributions, chances, formulas and robust designs, from the upload to what is drawn."""

import re

import numpy as np
import pytest
import true_chances as true
from dashboard import (
    audit,
    charts,
    choose,
    go,
    open_tab,
    press,
    rerun,
    settle,
    train,
    type_number,
    type_setting,
    upload,
)
from playwright.sync_api import expect


def said(page, position=0):
    settle(page)
    return float(page.locator(".readouts output").nth(position).inner_text().removesuffix("%")) / 100


def opened(page, start, tmp_path, table):
    table.to_csv(tmp_path / "runs.csv", index=False)
    page.goto(start().url)
    upload(page, tmp_path / "runs.csv")


def quickly(page):
    go(page, "Train")
    choose(page, "Preset", "Quick")
    train(page)


def test_the_chance_of_a_random_outbreak(start, page, tmp_path):
    opened(page, start, tmp_path, true.runs(true.takes_off, true.settings(150), 8))
    quickly(page)
    go(page, "Scores")
    expect(page.get_by_text("The middle 90% held")).to_be_visible()
    go(page, "What if")
    for name, value in (("High", "0.8"), ("Low", "0.3")):
        type_setting(page, "a", value)
        page.get_by_placeholder("Name a scenario").fill(name)
        press(page, "Pin")
    expect(page.get_by_text(re.compile(r"\d+% die out"))).to_be_visible()
    expect(page.get_by_text("Chance that a run is higher")).to_be_attached()
    audit(page, "distribution", 3)
    go(page, "Effects")
    choose(page, "Plot", "The chance of passing")
    expect(page.locator(".ytitle").first).to_contain_text("probability")
    audit(page, "passing")

    go(page, "Risk")
    choose(page, re.compile(r"\ba$"), "About")
    type_number(page, "About", "0.5")
    type_setting(page, "Limit", "700")
    rng = np.random.default_rng(0)
    runs = true.takes_off([rng.normal(0.5, 0.1, 20_000), *rng.random((2, 20_000))], rng)
    assert said(page) == pytest.approx(np.mean(runs >= 700), rel=0.2)
    audit(page, "risk")

    box, before = page.locator(".handle").bounding_box(), said(page)
    with rerun(page):
        page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 50, steps=4)
        expect(page.locator(".readouts span")).to_contain_text(re.compile(r"at least [2-4]\d\d$"))
        page.mouse.up()
    dragged = said(page)
    assert dragged > before + 0.1
    page.reload()
    charts(page)
    assert said(page) == dragged

    press(page, "Formulas")
    page.get_by_label("A formula").fill("cost = 2 * yy")
    press(page, "Add the formula")
    expect(page.get_by_text("Did you mean 'y'?")).to_be_visible()
    page.get_by_label("A formula").fill("cost = 2 * y")
    press(page, "Add the formula")
    choose(page, "Outputs", "cost")
    expect(page.get_by_text("All of these at once")).to_be_visible()
    audit(page, "two limits", 2)
    go(page, "Sensitivity")
    page.get_by_text("Inputs as on Risk").click()
    audit(page, "as on risk")
    go(page, "Search")
    open_tab(page, "What to run next")
    page.get_by_text("Firming up the chance").click()
    expect(page.get_by_text("most sways the chance")).to_be_visible()


def test_the_plain_and_the_robust_design_stand_together(start, page, tmp_path):
    opened(page, start, tmp_path, true.beams(40).drop(columns="mass"))
    quickly(page)
    go(page, "Search")
    page.get_by_text("Minimise").click()
    choose(page, "The first aim", "height")
    choose(page, "Limits on", "stress")
    type_number(page, "At most", "400")
    page.get_by_text("Allow for variation").click()
    choose(page, "Beyond my control", "load")
    choose(page, "With a tolerance", "height")
    expect(page.get_by_text(re.compile(r"The robust answer has height = 2\.[5-7]\d*, and holds in 99"))).to_be_visible()
    audit(page, "robust")
    open_tab(page, "What to run next")
    page.get_by_text("Improving my optimum").click()
    expect(page.get_by_text("to those that its variation reaches")).to_be_visible()
