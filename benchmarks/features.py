"""Wall-clock seconds for curves, risk, calibration and sharing through each interface: python benchmarks/features.py.

The table is that of the outbreak example's simulator under another seed, at the example's size and at ten times it.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from interfaces import ROOT, SECONDS, dashboard, superlearner as sl, timed
from playwright.sync_api import expect, sync_playwright

from data import outbreak
from superlearner.report.page import save_report

OUTPUTS, DAYS = ["cases", "peak of cases"], np.arange(1, 46)


def through_python(table: Path, saved: Path, seen: Path) -> None:
    with timed(table, "Python", "train"):
        emulator = sl.train(sl.read_table(table), OUTPUTS, axis="day", cache=False)
    emulator.save(saved)
    with timed(table, "Python", "a chance"):
        sl.chance(emulator, {"peak of cases": (300, None)})
    with timed(table, "Python", "calibrate"):
        sl.calibrate(emulator, {"cases": sl.Observed(pd.read_csv(seen)["cases"], DAYS, counts=True)})
    with timed(table, "Python", "live file"):
        sl.export(emulator, saved.with_suffix(".html"))
    print(f"{table.stem}: the live file has {saved.with_suffix('.html').stat().st_size / 1e6:.1f} MB")
    with timed(table, "Python", "report"):
        save_report(emulator, saved.with_suffix(".html"))


def through_command_line(table: Path, saved: Path, seen: Path) -> None:
    commands = {"calibrate": ["calibrate", saved, seen, "--counts"], "live file": ["export", saved]}
    for step, words in (commands | {"report": ["report", saved]}).items():
        with timed(table, "Command line", step):
            subprocess.run([sys.executable, "-m", "superlearner", *words], check=True, cwd=ROOT, capture_output=True)


def through_browser(table: Path, saved: Path, seen: Path) -> None:
    with sync_playwright() as playwright, dashboard.Server(table.with_suffix(""), saved) as server:
        page = dashboard.new_page(dashboard.launch(playwright))
        page.goto(server.url)
        dashboard.charts(page)
        for title in ("What if", "Risk"):
            with timed(table, "Browser", f"open {title}"):
                dashboard.go(page, title)
                dashboard.charts(page)
        with timed(table, "Browser", "a new limit"):
            dashboard.type_setting(page, "Limit", "300")
        dashboard.go(page, "Calibrate")
        dashboard.drop(page.get_by_test_id("stFileUploader"), seen)
        dashboard.choose(page, "Measured as", "A count")
        with timed(table, "Browser", "calibrate"):
            dashboard.press(page, "Calibrate")
            dashboard.charts(page, 3)
        with timed(table, "Browser", "add to report"):
            dashboard.press(page, "Add to report")
            expect(page.get_by_role("button", name="In the report")).to_be_visible()
        with timed(table, "Browser", "open Share"):
            dashboard.go(page, "Share")
        for step in ("live file", "report"):
            with timed(table, "Browser", step):
                dashboard.download(page, page.get_by_role("button", name=f"Download the {step}"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["SUPERLEARNER_HOME"], observed = name, Path(name) / "seen.csv"
        cases = outbreak.table(8, seed=2).filter(like="cases_").iloc[0, : len(DAYS)]
        pd.DataFrame({"day": DAYS, "cases": cases.to_numpy()}).to_csv(observed, index=False)
        for runs in (outbreak.RUNS, 10 * outbreak.RUNS):
            outbreak.table(runs, seed=1).to_csv(path := Path(name) / f"{runs} runs.csv", index=False)
            for interface in (through_python, through_command_line, through_browser):
                interface(path, path.with_suffix(".emulator"), observed)
    print(pd.DataFrame(SECONDS).T.to_string(float_format="{:.3g}".format))
