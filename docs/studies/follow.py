"""Follow the guide's three studies in Chromium, retake their pictures, and print each answer beside the simulator's.

python docs/studies/follow.py [STUDY ...]
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

DOCS = Path(__file__).parents[1]
sys.path.insert(0, str(DOCS.parent / "tests"))

import simulators  # noqa: E402
from dashboard import (  # noqa: E402
    Server,
    charts,
    choose,
    download,
    drop,
    go,
    launch,
    new_page,
    press,
    settle,
    train,
    type_number,
    type_setting,
    upload,
)
from simulators import FILES  # noqa: E402

CAPACITY, STRESS_LIMIT = 900, 150


def picture(page: Page, name: str) -> None:
    page.mouse.move(900, 20)
    page.wait_for_timeout(1500)
    page.screenshot(path=DOCS / "pictures" / f"{name}.png")


def say(page: Page, words: str) -> None:
    print("Shown:", page.get_by_text(re.compile(words)).first.inner_text())


def epidemic(page: Page) -> None:
    upload(page, FILES / "epidemic_settings.csv", FILES / "epidemic_results.csv")
    train(page)
    go(page, "Scores")
    say(page, "On runs that it has not seen")
    go(page, "Calibrate")
    drop(page.get_by_test_id("stFileUploader"), FILES / "epidemic_observed.csv")
    for position in range(2):
        page.get_by_role("combobox", name="Measured as").nth(position).click()
        page.get_by_role("option", name="A count").click()
        settle(page)
    press(page, "Calibrate")
    charts(page, 3)
    page.reload()
    charts(page, 3)
    picture(page, "study-forecast")
    say(page, "The data narrow")
    say(page, "Past them")
    print("True peaks and their days:", *((each.max(), each.argmax() + 1) for each in simulators.real_epidemic()))
    draws = pd.read_csv(download(page, page.get_by_role("button", name="Download the draws")))

    press(page, "Send the posterior to Risk")
    charts(page)
    choose(page, "Outputs", "beds")
    page.get_by_role("button", name="Remove cases").click()
    settle(page)
    type_setting(page, "Limit", str(CAPACITY))
    charts(page)
    picture(page, "study-capacity")
    print("Shown:", page.locator(".readouts").inner_text().replace("\n", " "))
    beds = simulators.epidemic(pd.concat([draws] * 10), np.random.default_rng(0))[1]
    print(f"True chance at those draws: {np.mean(beds.max(axis=1) >= CAPACITY):.1%}")


def arm(page: Page) -> None:
    upload(page, FILES / "arm.csv")
    press(page, "No, they are all results")
    train(page)
    go(page, "Scores")
    say(page, "On runs that it has not seen")
    say(page, "Whether one does")
    say(page, "No output takes any notice")
    go(page, "Risk")
    choose(page, "load", "About, give or take")
    type_number(page, "About", "1000")
    type_number(page, "Give or take", "50")
    go(page, "Search")
    page.get_by_text("Minimise").first.click()
    choose(page, "Limits on", "stress")
    type_number(page, "At most", str(STRESS_LIMIT))
    page.get_by_text("Allow for variation").click()
    choose(page, "Beyond my control", "load")
    choose(page, "With a tolerance", "wall")
    type_number(page, "wall, give or take", "0.05")
    page.reload()
    charts(page)
    picture(page, "study-robust")
    say(page, "The plain answer")
    best = pd.read_csv(download(page, page.get_by_role("button", name="CSV").first)).iloc[0][list(simulators.ARM)]
    parts, rng = pd.DataFrame([best] * 100_000, dtype=float), np.random.default_rng(0)
    parts = parts.assign(wall=rng.normal(parts["wall"], 0.05), load=rng.normal(1000, 50, len(parts)))
    results = simulators.arm(parts).dropna()
    held = np.mean(results["stress"] <= STRESS_LIMIT)
    print(f"True, at {best.to_dict()}: mass {results['mass'].mean():.4f}, and it holds in {held:.2%}")

    press(page, "Setting 1")
    charts(page)
    page.get_by_label("Scenario name").fill("Robust")
    press(page, "Pin")
    go(page, "Share")
    for output in ("mass", "stress"):
        choose(page, "Outputs in the file", output)
    page.get_by_label("Title of the file").fill("A light steel arm")
    expect(page.get_by_role("button", name="Download the live file")).to_be_enabled()
    page.wait_for_timeout(1500)
    settle(page)
    with tempfile.TemporaryDirectory() as folder:
        live = Path(folder) / "arm.html"
        shutil.copy(download(page, page.get_by_role("button", name="Download the live file")), live)
        page.goto(live.as_uri())
        page.wait_for_selector(".live[data-drawn]")
        page.get_by_role("button", name="Robust").first.click()
        picture(page, "study-live")
        print("In the live file:", page.evaluate("row => emulator.predict([row])", best.to_dict()))


def harvest(page: Page) -> None:
    upload(page, FILES / "harvest.csv")
    train(page)
    go(page, "Scores")
    say(page, "On runs that it has not seen")
    go(page, "Effects")
    press(page, "Show")
    choose(page, "Colour the traces by", "soil")
    page.keyboard.press("Escape")
    charts(page, 2)
    say(page, "On average")
    chart = page.locator(".st-key-chart-effect")
    figure = Image.open(download(page, chart.get_by_role("button", name="PNG")))
    figure.reduce(4).save(DOCS / "pictures" / "study-figure.png")
    shown = pd.read_csv(download(page, page.get_by_role("button", name="CSV").first))
    others = pd.MultiIndex.from_product([np.linspace(100, 500, 81), simulators.SOILS], names=["water", "soil"])
    truth = np.array([simulators.harvest(others.to_frame().assign(nitrogen=each)).mean() for each in shown["value"]])
    print(f"True rise: {truth[-1] - truth[0]:.2f}. Greatest miss of the PDP: {np.abs(shown['pdp'] - truth).max():.2f}")
    chart.get_by_role("button", name="Add to report").click()
    expect(chart.get_by_role("button", name="In the report")).to_be_visible()
    go(page, "Share")
    page.get_by_role("heading", name="Findings, for the report").evaluate("heading => heading.scrollIntoView()")
    charts(page)
    picture(page, "study-finding")


if __name__ == "__main__":
    for study in (each for each in (epidemic, arm, harvest) if each.__name__ in sys.argv[1:] or not sys.argv[1:]):
        with tempfile.TemporaryDirectory() as home, Server(home) as server, sync_playwright() as playwright:
            tab = new_page(launch(playwright))
            tab.goto(server.url)
            study(tab)
