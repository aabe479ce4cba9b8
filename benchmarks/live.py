"""The live file's size, the time to build and to open it, and the updates a second while a slider is dragged.

    python benchmarks/live.py [FILE.emulator ...]

By default it trains both examples first. An update is a frame in which the chart under the pointer was drawn again.
Beside each rate is the processor time that the page's thread spent on an update, which other work disturbs less.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Locator, Page, sync_playwright

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from dashboard import launch  # noqa: E402

from superlearner import export, load, read_table, train  # noqa: E402

DRAG_SECONDS = 4
SCREENS = {"desktop": {"width": 1280, "height": 720}, "phone": {"width": 390, "height": 844}}
# A hand moves a slider in every frame. Playwright's mouse is too slow for that, so it only holds the slider down.
DRAG = """([slider, chart, seconds, reach]) => new Promise(resolve => {
  const [start, middle] = [performance.now(), Math.min(slider.value, slider.max * (1 - reach))]
  let [updates, last] = [0, chart.dataset.drawn]
  requestAnimationFrame(function frame(now) {
    updates += chart.dataset.drawn !== last
    last = chart.dataset.drawn
    if (now - start > 1000 * seconds) return resolve((1000 * updates) / (now - start))
    slider.value = middle + slider.max * reach * Math.sin((now - start) / 250)
    slider.dispatchEvent(new Event("input", { bubbles: true }))
    requestAnimationFrame(frame)
  })
})"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        os.environ["SUPERLEARNER_HOME"] = home
        files = files or [trained_example(name, Path(home)) for name in ("mosquito", "outbreak")]
        browser = launch(playwright)
        for file in files:
            saved, emulator, start = Path(home) / f"{file.stem}.html", load(file), time.perf_counter()
            export(emulator, saved)
            print(f"{file.stem}: {saved.stat().st_size / 1e6:.2f} MB, built in {time.perf_counter() - start:.1f} s")
            for screen, size in SCREENS.items():
                page = browser.new_page(viewport=size)
                print(f"  {screen}: {', '.join(measured(page, saved))}")
                page.close()


def trained_example(name: str, folder: Path) -> Path:
    about = json.loads((ROOT / "data" / f"{name}.json").read_text("utf-8"))
    inputs = [each for each in about["labels"] if each not in (*about["outputs"], about.get("axis"))]
    emulator = train(read_table(ROOT / "data" / f"{name}.csv"), about["outputs"], inputs, axis=about.get("axis"))
    emulator.save(saved := folder / f"{name}.emulator")
    return saved


def measured(page: Page, saved: Path) -> list[str]:
    start = time.perf_counter()
    page.goto(saved.as_uri())
    page.locator("#what-if .live[data-drawn]").first.wait_for()
    found = [f"opens in {time.perf_counter() - start:.1f} s"]
    for name, kind in {"curves": ".desk", "profiler": ".profiler"}.items():
        if (chart := page.locator(f"#what-if .live{kind}").first).count():
            found.append(f"{name} {dragged(page, chart, chart.locator('[type=range]').first)}")
    end = page.locator("#effects .ends").nth(1).locator("input").last
    return [*found, f"effects {dragged(page, page.locator('#effects .live'), end)}"]


def dragged(page: Page, chart: Locator, slider: Locator) -> str:
    page.locator("main > section[aria-busy=false]").nth(2).wait_for(timeout=120_000)
    chart.evaluate("chart => chart.scrollIntoView({ block: 'start' })")
    box, share = slider.bounding_box(), slider.evaluate("slider => slider.value / slider.max")
    assert box is not None
    page.mouse.move(box["x"] + 9 + share * (box["width"] - 18), box["y"] + box["height"] / 2)
    page.mouse.down()
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    rate = page.evaluate(DRAG, [slider.element_handle(), chart.element_handle(), DRAG_SECONDS, 0.35])
    busy = next(
        each["value"] for each in session.send("Performance.getMetrics")["metrics"] if each["name"] == "TaskDuration"
    )
    page.mouse.up()
    return f"{rate:.0f} updates a second ({1000 * busy / (rate * DRAG_SECONDS):.0f} ms)"


if __name__ == "__main__":
    main()
