"""Time the Effects and What if pages against a baseline page in Chromium, and pdp_ice against scikit-learn.

    python benchmarks/drawing.py [TABLE] [--output Y ...]

Page times run from letting go of a range slider to the next paint after the figure is drawn, prediction included.
"""

import argparse
import os
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import Locator, Page, sync_playwright
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.inspection import partial_dependence
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from dashboard import Server, launch, new_page, settle  # noqa: E402

from superlearner import Emulator, pdp_ice, read_table, train  # noqa: E402

DRAG_SECONDS = 4
BASELINE_COMMAND = [sys.executable, "-m", "streamlit", "run", str(ROOT / "benchmarks" / "drawing_baseline.py")]
BASELINE_COMMAND += ["--server.address=127.0.0.1", "--server.port=0", "--server.headless=true"]
BASELINE_COMMAND += ["--browser.gatherUsageStats=false", "--"]
# Each is a page's state, which changes when its figure has been drawn again.
ENLARGED = "document.querySelector('.st-key-chart-effect .live').dataset.drawn"
PANELS = "document.querySelector('.st-key-chart-panels .live').dataset.drawn"
BASELINE = "document.querySelector('.scatterlayer .trace') && document.querySelector('.gtitle')?.textContent"
WATCH = """() => {
  const states = [%s], before = states.map(state => state())
  window.painted = states.map(() => null)
  window.addEventListener("pointerup", ({ timeStamp }) => states.forEach(function check(state, i) {
    requestAnimationFrame(() => {
      if (state() && state() !== before[i]) setTimeout(() => (painted[i] = (performance.now() - timeStamp) / 1000))
      else check(state, i)
    })
  }), { once: true, capture: true })
}"""
COUNT_FRAMES = """() => {
  const live = document.querySelector(".live")
  let last = live.dataset.drawn
  window.counted = { updates: 0, blank: 0, start: performance.now() }
  requestAnimationFrame(function count() {
    counted.updates += live.dataset.drawn !== last
    counted.blank += !live.isConnected || !live.querySelector(".scatterlayer path")
    last = live.dataset.drawn
    requestAnimationFrame(count)
  })
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", help="by default, the mosquito example")
    parser.add_argument("--output", action="append", help="by default, the table's last column")
    arguments = parser.parse_args()
    frame = read_table(arguments.table or ROOT / "data" / "mosquito.csv").frame
    outputs = arguments.output or list(frame.columns[-1 if arguments.table else -3 :])

    with tempfile.TemporaryDirectory() as home:
        os.environ["SUPERLEARNER_HOME"] = home
        emulator = train(frame, outputs, [name for name in frame.columns if name not in outputs])
        emulator.save(saved := f"{home}/benchmark.emulator")
        name = emulator.by_importance()[0]
        print(f"{len(frame):,} runs, {len(emulator.inputs)} inputs; ensemble of {', '.join(emulator.output().members)}")
        compare_with_scikit_learn(emulator, name)
        with visiting(Server(home, saved)) as (page, url):
            ours, many = time_effects(page, url)
            updates, blank = time_what_if(page, url)
        os.environ["PYTHONPATH"] = str(ROOT)
        with visiting(Server(home, saved, command=BASELINE_COMMAND, cwd=home)) as (page, url):
            baseline, baseline_many = time_baseline(page, url, name, 500, 5), time_baseline(page, url, name, 5000, 1)

    report("One panel, 500 traces", ours[0], baseline, "baseline")
    report("One panel, 5,000 traces", many[0], baseline_many, "baseline")
    report("That panel and eight more, 500 traces", ours[1], baseline, "baseline's one")
    shown = f"{min(len(outputs), 3)} x {min(len(emulator.inputs), 8)} curves"
    print(f"What if, {shown}: {updates:.1f} updates a second while dragging, {blank} blank frames")


def report(label: str, seconds: float, other: float, other_name: str) -> None:
    print(f"{label}: {seconds:.3f} s; {other_name} {other:.3f} s; {other / seconds:.1f} times faster")


def compare_with_scikit_learn(emulator: Emulator, name: str) -> None:
    """One Matérn GP on the same rows. Its settings are not tuned, since they do not change the cost of predicting."""
    model, column = emulator.output(), emulator.space.index(name)
    X = model.settings[model.setting_ids][:2000]
    gp = GaussianProcessRegressor(Matern(np.ptp(X, axis=0), nu=2.5), alpha=1e-4, optimizer=None, normalize_y=True)
    gp.fit(X, model.observed[:2000])
    curves = pdp_ice(emulator, name, others="even")
    grid = {column: curves.grid}
    with threadpool_limits(1):
        ours = cpu_seconds(lambda: pdp_ice(emulator, name, others="even"))
        theirs = cpu_seconds(lambda: partial_dependence(gp, curves.rows, [column], custom_values=grid, kind="both"))
    report(f"pdp_ice, 500 x {len(curves.grid)}, CPU time on one thread", ours, theirs, "scikit-learn")


def cpu_seconds(call: Callable[[], Any]) -> float:
    return median(timeit.repeat(call, timer=time.process_time, repeat=5, number=1))


@contextmanager
def visiting(server: Server) -> Iterator[tuple[Page, str]]:
    with server, sync_playwright() as playwright:
        yield new_page(launch(playwright)), server.url


def rest(page: Page) -> None:
    settle(page)
    page.wait_for_timeout(400)


def grab(page: Page, thumb: Locator) -> tuple[float, float]:
    box = thumb.bounding_box()
    assert box is not None
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    return x, y


def time_moves(page: Page, thumb: Locator, moves: int, *states: str) -> list[float]:
    """Median seconds to paint for each state. Every move goes to a new value, so no result is remembered."""
    times = []
    for _ in range(moves):
        rest(page)
        x, y = grab(page, thumb)
        page.mouse.move(x - 8, y, steps=2)
        page.wait_for_timeout(100)
        page.evaluate(WATCH % ", ".join(f"() => {state}" for state in states))
        page.mouse.up()
        page.wait_for_function("painted.every(Boolean)", polling=200)
        times.append(page.evaluate("painted"))
    return np.median(times, axis=0).tolist()


def time_effects(page: Page, url: str) -> tuple[list[float], list[float]]:
    page.goto(f"{url}/effects")
    page.wait_for_selector(".st-key-chart-panels [data-drawn]")
    page.wait_for_timeout(3000)  # the server warms up its training process
    # Not the first input's slider, which would shrink the enlarged panel's grid; of the next, the one with most stops.
    ends = page.get_by_role("slider", name="— end").all()[1:5]
    thumb = max(ends, key=lambda end: int(end.get_attribute("max") or 0)).locator("../..")
    few = time_moves(page, thumb, 7, ENLARGED, PANELS)
    page.get_by_role("button", name="Traces").click()
    page.get_by_role("slider", name="Traces").press("End")
    page.get_by_text("5,000 traces").wait_for()
    page.keyboard.press("Escape")
    return few, time_moves(page, thumb, 3, ENLARGED)


def time_what_if(page: Page, url: str) -> tuple[float, int]:
    page.goto(f"{url}/what-if")
    page.wait_for_selector(".live[data-drawn]")
    rest(page)
    x, y = grab(page, page.locator(".live [type=range]").first)
    page.evaluate(COUNT_FRAMES)
    start = time.monotonic()
    while (elapsed := time.monotonic() - start) < DRAG_SECONDS:
        page.mouse.move(x + 50 * np.sin(4 * elapsed), y)
        page.wait_for_timeout(15)
    rate, blank = page.evaluate("[1000 * counted.updates / (performance.now() - counted.start), counted.blank]")
    page.mouse.up()
    return rate, blank


def time_baseline(page: Page, url: str, name: str, traces: int, moves: int) -> float:
    page.goto(f"{url}/?" + urlencode({"input": name, "traces": traces}))
    page.wait_for_function(BASELINE, polling=200)
    return time_moves(page, page.get_by_role("slider").locator("../.."), moves, BASELINE)[0]


if __name__ == "__main__":
    main()
