"""Starting the dashboard and driving it in Chromium, for the browser tests and the benchmarks."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

ROOT = Path(__file__).parents[1]
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 90_000))
expect.set_options(timeout=PATIENCE_MS)
PROTOCOL = {
    "RERUN": BackMsg.RERUN_SCRIPT_FIELD_NUMBER,
    "AUTOMATIC": ClientState.IS_AUTO_RERUN_FIELD_NUMBER,
    "STARTED": ForwardMsg.NEW_SESSION_FIELD_NUMBER,
    "FINISHED": ForwardMsg.SCRIPT_FINISHED_FIELD_NUMBER,
    "CUT_SHORT": ForwardMsg.FINISHED_EARLY_FOR_RERUN,
}
AUDIT = (ROOT / "tests" / "browser" / "audit.js").read_text("utf-8")
WATCH = f"({(ROOT / 'tests' / 'browser' / 'settled.js').read_text('utf-8')})({json.dumps(PROTOCOL)})"


class Server:
    """`superlearner ARGUMENTS` on a free port. `link` is what it printed, and `url` its bare address."""

    def __init__(self, home, *arguments, command=None, cwd=ROOT):
        self.home = Path(home)
        command = command or [sys.executable, "-m", "superlearner", "--port=0", "--no-browser"]
        self.process = subprocess.Popen(
            [*command, *map(str, arguments)],
            cwd=cwd,
            env=os.environ | {"SUPERLEARNER_HOME": str(home)},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.link = next(found[0] for line in self.process.stdout if (found := re.search(r"http://\S+", line)))
        self.url = f"http://{urlsplit(self.link).netloc}"

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def trainer(self):
        """Sure to exist only once a training has begun. Libraries start short-lived children too."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if "superlearner.workspace.trainer" in child.cmdline():
                    return child
        raise LookupError("The server has no training process.")

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()


def launch(playwright):
    return playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic"]
    )


def new_page(browser, **options):
    """A visitor of their own, on a projector's screen."""
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options)
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(WATCH)
    return context.new_page()


def settle(page):
    """Wait until every rerun that was asked for has finished and is painted, and check that it did not crash."""
    page.wait_for_function("settled()")
    assert page.get_by_test_id("stException").count() == 0


@contextmanager
def rerun(page):
    """Wait for the rerun that the block causes, where a control asks for it only after a pause."""
    settle(page)
    before = page.evaluate("rerunsAsked")
    yield
    page.wait_for_function("before => rerunsAsked > before", arg=before)
    settle(page)


def go(page, title):
    """Switch page by the navigation bar."""
    page.get_by_test_id("stTopNavLink").filter(has_text=title).locator("visible=true").first.click()
    expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
    settle(page)


def charts(page, count=1):
    """Wait until so many charts are drawn."""
    expect(page.locator(".live[data-drawn]").nth(count - 1)).to_be_visible()
    settle(page)


def press(page, name):
    page.get_by_role("button", name=re.compile(rf"(^|\s){re.escape(name)}(\s|$)")).locator("visible=true").first.click()


def choose(page, label, option):
    """Pick an option of a select box."""
    box = page.get_by_role("combobox", name=label).first
    settle(page)
    box.hover()
    settle(page)  # a list closes if the page scrolls or shifts while it is open
    box.click()
    box.fill("")
    box.fill(option)
    page.get_by_role("option", name=option).first.click()
    page.evaluate("document.activeElement.blur()")  # closes a list of several choices. Escape would empty some boxes
    settle(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def type_number(page, label, value):
    box = page.get_by_role("spinbutton", name=label)
    box.fill(value)
    box.press("Enter")
    settle(page)


def cell(page, row, column):
    """Of the first grid on show, by row number and heading. A grid is a canvas, with these cells for screen readers."""
    grid = page.get_by_test_id("stDataFrame").locator("visible=true").first
    grid.scroll_into_view_if_needed()
    position = grid.locator("th").get_by_text(column, exact=True).get_attribute("aria-colindex")
    return grid.locator("tbody tr").nth(row).locator(f"[aria-colindex='{position}']")


def edit_cell(page, row, column, text):
    with rerun(page):
        target = cell(page, row, column)
        target.locator("xpath=ancestor::canvas").focus()  # on first taking the focus, a grid selects its first cell
        settle(page)
        target.focus()
        expect(target).to_have_attribute("aria-selected", "true")
        page.keyboard.press("Enter")
        editor = page.locator(".gdg-input")
        editor.fill(text)
        settle(page)  # the editor takes in its text a moment later, and Enter would save the old one
        editor.press("Enter")


def upload(page, *paths):
    """Open files on the Data page."""
    expect(page.get_by_role("heading", name="Data", exact=True)).to_be_visible()
    settle(page)
    if page.get_by_role("button", name="Open another").count():
        press(page, "Open another")
        drop(page.get_by_test_id("stPopoverBody"), *paths)
    else:
        drop(page.get_by_test_id("stFileUploader").first, *paths)


def drop(place, *paths):
    """Give files to the uploader within `place`."""
    with rerun(place.page):
        place.locator("input[type=file]").set_input_files(paths)


def train(page):
    """Press Train on the Train page, and wait for the result."""
    go(page, "Train")
    press(page, "Train")
    settle(page)  # or the last training's message would do
    expect(page.get_by_text("Trained in")).to_be_visible()
    settle(page)


def download(page, button):
    with page.expect_download() as waiting:
        button.click()
    return waiting.value.path()


def audit(page, name, count=1):
    charts(page, count)
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")
    faults = page.evaluate(AUDIT)
    assert not faults, faults


def type_setting(page, name, value):
    with rerun(page):
        box = page.get_by_label(f"{name}, exact value").first
        box.fill(value)
        box.press("Enter")
