"""Retake the manual's screenshots from the example: python docs/take_pictures.py [light|dark] [FOLDER]"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect, sync_playwright

HERE = Path(__file__).parent
sys.path[:0] = [str(HERE.parent / "tests"), str(HERE.parent / "data")]

import dashboard  # noqa: E402
import outbreak  # noqa: E402

SEEN = {"r0": 2.6, "latent": 3, "infectious": 5, "seeds": 10, "start": 35, "cut": 0.2}


def main(scheme: str = "light", folder: str | Path = HERE / "pictures") -> None:
    with tempfile.TemporaryDirectory() as home, dashboard.Server(home) as server, sync_playwright() as playwright:
        page = dashboard.new_page(dashboard.launch(playwright), color_scheme=scheme)
        page.goto(f"{server.url}/train")
        dashboard.press(page, "Try the example")
        expect(page.get_by_text("Trained in")).to_be_visible()
        for title in ("Data", "Train", "Scores", "Effects", "What if", "Sensitivity", "Search", "Share"):
            dashboard.go(page, title)
            page.mouse.move(900, 20)
            page.wait_for_timeout(2500)
            page.screenshot(path=Path(folder) / f"{title.lower().replace(' ', '-')}.png")
        dashboard.go(page, "Data")
        dashboard.press(page, "Open another")
        dashboard.press(page, "Or one with curves")
        expect(page.get_by_text("outbreak").first).to_be_visible()
        for title, name in (("What if", "curves"), ("Risk", "risk")):
            dashboard.go(page, title)
            expect(page.locator(".sliders input").first).to_be_visible()  # once the training has ended
            page.mouse.move(900, 20)
            page.wait_for_timeout(2500)
            page.screenshot(path=Path(folder) / f"{name}.png")
        seen = Path(home) / "seen.csv"
        cases = outbreak.simulate(pd.DataFrame([SEEN]), np.random.default_rng(1))[0, :45]
        pd.DataFrame({"day": range(1, 46), "cases": np.random.default_rng(0).poisson(cases)}).to_csv(seen, index=False)
        dashboard.go(page, "Calibrate")
        dashboard.drop(page.get_by_test_id("stFileUploader"), seen)
        dashboard.choose(page, "Measured as", "A count")
        dashboard.press(page, "Calibrate")
        dashboard.charts(page, 3)
        page.reload()
        dashboard.charts(page, 3)
        page.screenshot(path=Path(folder) / "calibrate.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
