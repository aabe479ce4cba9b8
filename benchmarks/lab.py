"""A shared server under load, on loopback: ten browsers explore while one trains; then a thousand slider moves.

python benchmarks/lab.py
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Page, expect, sync_playwright

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

import dashboard  # noqa: E402
from samples import smooth  # noqa: E402

import superlearner  # noqa: E402

BROWSERS, MOVES = 10, 1000


def move(page: Page, count: int) -> float:
    """Seconds from a key press on the first slider to the redrawn chart."""
    chart = page.locator(".live[data-drawn]").first
    before, started = chart.get_attribute("data-drawn"), time.perf_counter()
    page.get_by_role("slider").first.press("ArrowRight" if count // 10 % 2 == 0 else "ArrowLeft")
    page.wait_for_function("before => document.querySelector('.live').dataset.drawn !== before", arg=before)
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, errors = Path(name), []
        runs = superlearner.read_table(ROOT / "data" / "mosquito.csv").frame
        superlearner.train(runs.iloc[:, :9], "reduction", cache=False).save(folder / "shown.emulator")
        slow = smooth(1500, noise=0.2)
        slow.assign(**{f"o_{k}": slow["y"] * slow["c"] ** k for k in range(1, 40)}).to_csv(
            folder / "slow.csv", index=False
        )
        browser = dashboard.launch(playwright)
        with dashboard.Server(folder / "home", folder / "shown.emulator", "--share", "--address=127.0.0.1") as server:
            trainer, *explorers = pages = [dashboard.new_page(browser) for _ in range(BROWSERS + 1)]
            for page in pages:
                page.on("pageerror", lambda error: errors.append(error))
                page.goto(server.link)
                dashboard.charts(page)
            for number, page in enumerate(explorers):
                dashboard.go(page, "What if" if number % 2 else "Effects")
                dashboard.charts(page)
            dashboard.upload(trainer, folder / "slow.csv")
            expect(trainer.get_by_text("Read 1,500 rows")).to_be_visible()
            dashboard.press(trainer, "No, they are all results")
            dashboard.go(trainer, "Train")
            dashboard.press(trainer, "Train")
            expect(trainer.get_by_text("fits done")).to_be_visible()
            waits = []
            for count in range(10):
                for page in explorers[1:]:  # all move at once, and one is timed
                    page.get_by_role("slider").first.press("ArrowRight")
                waits.append(move(explorers[0], count))
            still_training = trainer.get_by_text("fits done").count() == 1
            for page in pages:
                errors += page.locator("[data-testid=stException], [data-testid=stAlertContentError]").all_inner_texts()
            print(f"{BROWSERS} browsers, 100 moves, training throughout: {still_training}; errors: {errors}")
            print(f"Effects redraw: median {np.median(waits):.2f} s, worst {max(waits):.2f} s")

            dashboard.press(trainer, "Cancel")
            for page in [trainer, *explorers[2:]]:
                page.context.close()
            for count in range(MOVES):
                on_effects = count % 5 == 0  # the other four moves in five are on What if
                move(explorers[0 if on_effects else 1], count // 5 if on_effects else count - count // 5)
                if (count + 1) % (MOVES // 10) == 0:
                    memory = psutil.Process(server.process.pid).memory_info().rss
                    print(f"{count + 1} moves: server memory {memory / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
