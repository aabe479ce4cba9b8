"""From "Add to report" to a printed report, and figures at a journal's widths."""

import re
from dataclasses import replace

import pytest
from dashboard import charts, download, go, press, rerun, settle, train as train_again, type_number
from findings import finding_of
from PIL import Image
from playwright.sync_api import expect
from samples import AWKWARD, mixed

from superlearner import load, train
from superlearner.charts.drawing import Drawn, chart_message, read_message

LONG = "Number of visits to the clinic in the first year"
POINTS_IN_A_MM = 72 / 25.4
Y_SPAN = "plot => plot._fullLayout.yaxis.range"
# Each text of an SVG file: its words, its box and the size of its type, in millimetres.
TEXTS = """() => {
  const svg = document.documentElement
  const frame = svg.getBoundingClientRect()
  const mm = 25.4 / 96
  const texts = [...svg.querySelectorAll("text")].filter(text => text.textContent.trim()).map(text => {
    const { left, right, top, bottom } = text.getBoundingClientRect()
    const lines = [...text.querySelectorAll(".line")].map(line => line.textContent)
    const size = (parseFloat(getComputedStyle(text).fontSize) * frame.width) / svg.viewBox.baseVal.width
    const box = [left, top, right, bottom].map(at => at * mm)
    return { words: lines.join(" ") || text.textContent, box, size: size * mm }
  })
  return { width: frame.width * mm, height: frame.height * mm, texts }
}"""


@pytest.fixture(scope="module")
def emulator():
    made = train(mixed(60), "level", ["dose", "visits", "site", "treated"], ["linear"], folds=3, n_jobs=1)
    return replace(made, labels={"visits": LONG})


@pytest.fixture(scope="module")
def server(start, emulator, tmp_path_factory):
    """On a file with one finding, which someone has filled with pictures, links and tags."""
    finding = finding_of(emulator, "dose")
    figure, floats = read_message(finding.figure)
    figure["layout"]["images"] = [{"source": "intruder.png", "sizex": 1, "sizey": 1}]
    figure["layout"]["xaxis"]["title"]["text"] = '<a href="intruder.html">a link</a>'
    words = {"title": AWKWARD[1], "caption": AWKWARD[1], "cautions": ["![x](intruder.png)"]}
    sent = replace(finding, figure=chart_message(Drawn(figure, floats), "", ""), **words)
    path = tmp_path_factory.mktemp("sent") / "sent.emulator"
    replace(emulator, findings=[sent]).save(path)
    return start(path)


def cards(page):
    return page.locator("[class*=st-key-finding-]")


def test_a_chart_is_kept_as_it_is_seen_until_the_report_is_printed(server, page, tmp_path):
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    page.goto(f"{server.url}/effects")
    charts(page, 2)
    other = page.context.new_page()
    other.goto(f"{server.url}/sensitivity")
    charts(other)

    chart = page.locator(".st-key-chart-effect")
    whole, area = chart.locator(".plot").evaluate(Y_SPAN), chart.locator(".nsewdrag").bounding_box()
    page.mouse.move(area["x"] + 50, area["y"] + 80)
    page.mouse.down()
    page.mouse.move(area["x"] + 300, area["y"] + 200, steps=4)
    page.mouse.up()
    settle(page)
    zoomed = chart.locator(".plot").evaluate(Y_SPAN)
    assert whole[0] < zoomed[0] < zoomed[1] < whole[1]
    chart.get_by_role("button", name="Add to report").dblclick()
    expect(chart.get_by_role("button", name="In the report")).to_be_visible()
    settle(page)
    assert chart.locator(".plot").evaluate(Y_SPAN) == zoomed
    press(other, "Add to report")
    expect(other.get_by_role("button", name="In the report")).to_be_visible()
    other.close()

    go(page, "Share")
    expect(cards(page)).to_have_count(3)
    cards(page).first.scroll_into_view_if_needed()  # a stored chart is drawn once it comes into view
    expect(cards(page).first.locator(".xtitle")).to_have_text('<a href="intruder.html">a link</a>')
    with rerun(page):
        cards(page).nth(1).get_by_label("Caption").fill("In my <own> words")
        page.keyboard.press("Control+Enter")
    for position, button in ((1, "Up"), (0, "Remove")):
        with rerun(page):
            cards(page).nth(position).get_by_role("button", name=button).click()
    page.reload()
    expect(cards(page)).to_have_count(2)
    press(page, "Put back:")
    expect(cards(page).first.get_by_label("Caption")).to_have_value("In my <own> words")
    settle(page)
    saved = load(download(page, page.get_by_role("button", name="Download the emulator")))
    assert [each.analysis for each in saved.findings] == ["pdp_ice", "pdp_ice", "sobol"]
    assert saved.findings[0].caption == "In my <own> words" and saved.findings[2].seen == "{}"

    expect(page.get_by_text("Out of date")).to_have_count(0)
    go(page, "Train")
    page.get_by_text("Folds, seed").click()
    type_number(page, "Seed", "4")
    train_again(page)
    go(page, "Share")
    expect(cards(page).get_by_text("Out of date")).to_have_count(3)

    report = download(page, page.get_by_role("button", name="Download the report"))
    page.goto(report.rename(tmp_path / "report.html").as_uri())
    expect(page.get_by_text("Drawing the charts.")).to_have_count(0)
    first, sent, _ = page.locator(".finding").all()
    expect(first).to_contain_text(re.compile("Out of date.*In my <own> words", re.DOTALL))
    assert first.locator(".plot").evaluate(Y_SPAN) == pytest.approx(zoomed)
    expect(sent.locator("h3")).to_have_text(f"2. {AWKWARD[1]}")
    assert not [url for url in requests if "intruder" in url] and not page.locator("[*|href*=intruder]").count()

    page.emulate_media(media="print")
    expect(page.get_by_role("button")).to_have_count(0)
    body = page.locator("body").bounding_box()
    assert body["width"] * 25.4 / 96 == pytest.approx(180, abs=0.5)
    assert page.evaluate("document.body.scrollWidth <= document.body.clientWidth")


def overlap(one, other):
    """In millimetres. The box of a text is taller than its letters."""
    across, down = (min(one[way + 2], other[way + 2]) - max(one[way], other[way]) for way in (0, 1))
    return across > 0.1 and down > 0.8


def test_figures_download_at_a_journals_widths_with_every_word_whole_and_legible(server, page, tmp_path):
    def fetch(chart, kind, width):
        place = page.locator(f".st-key-chart-{chart}")
        place.get_by_role("button", name=kind).hover()
        return download(page, place.get_by_role("button", name=f"{width} mm"))

    viewer = page.context.new_page()
    for path, chart, width in (("effects", "panels", 85), ("effects", "panels", 180), ("what-if", "what-if-1", 85)):
        if not page.url.endswith(path):
            page.goto(f"{server.url}/{path}")
            charts(page)
        viewer.goto(fetch(chart, "SVG", width).rename(tmp_path / f"{chart}-{width}.svg").as_uri())
        drawn = viewer.evaluate(TEXTS)
        texts, words = drawn["texts"], " ".join(text["words"] for text in drawn["texts"])
        assert drawn["width"] == pytest.approx(width, abs=0.1)
        assert min(text["size"] for text in texts) * POINTS_IN_A_MM >= 7
        assert LONG in words and "…" not in words
        for position, text in enumerate(texts):
            left, top, right, bottom = text["box"]
            assert min(left, top, width - right, drawn["height"] - bottom) > -0.3, text
            assert not [other for other in texts[:position] if overlap(text["box"], other["box"])], text
    picture = Image.open(fetch("what-if-1", "PNG", 85))
    dpi = picture.info["dpi"][0]
    assert dpi >= 300 and 25.4 * picture.width / dpi == pytest.approx(85, abs=0.1)
    assert picture.convert("L").getextrema()[0] < 100
