"""The live file as its reader uses it, and Share's offer of it."""

import re
from dataclasses import replace

import live_studies
import numpy as np
import pandas as pd
import pytest
from dashboard import AUDIT, PATIENCE_MS, choose, download, go, rerun
from live_studies import RATE, SOIL, YIELD
from playwright.sync_api import expect
from samples import smooth

from superlearner import export, fan, pdp_ice, predict_settings, train, what_if
from superlearner.errors import ExploringWarning
from superlearner.explore.what_if import complete_setting
from superlearner.report.live.contents import Contents
from superlearner.wording import estimate_text

TITLE, NOTE = "</title><script>hacked=1</script>", "{{ 7 * 7 }} <!-- <b>ünï</b>"


def at_rest(page):
    expect(page.locator("main > section[aria-busy=false]")).to_have_count(3)


def reading(browser, path, **options):
    """The file, open. An error or a request fails the module."""
    page, faults = browser.new_page(**options), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: re.match("file|data|blob", request.url) or faults.append(request.url))
    page.goto(path.as_uri())
    at_rest(page)
    yield page
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    export(live_studies.field(), folder / "field.html", title=TITLE, note=NOTE)
    export(live_studies.sweep(), folder / "sweep.html")
    return folder


@pytest.fixture(scope="module")
def field_page(browser, folder):
    yield from reading(browser, folder / "field.html", viewport={"width": 1280, "height": 900})


@pytest.fixture
def field(field_page):
    for button in field_page.locator(".reset").all():
        button.click()
    at_rest(field_page)
    return field_page


@pytest.fixture(scope="module")
def phone(browser, folder):
    yield from reading(browser, folder / "sweep.html", viewport={"width": 360, "height": 740}, color_scheme="dark")


@pytest.fixture(scope="module")
def shared():
    return Contents(live_studies.field()).shared


def drawn(page, section, name):
    """The values of the first chart's trace of that name."""
    return page.locator(f"{section} .plot").first.evaluate(
        "(plot, name) => plot.data.find(t => t.name === name).y", name
    )


def type_value(page, label, text):
    box = page.get_by_label(f"{label}, exact value").first
    box.fill(text)
    box.press("Enter")
    at_rest(page)


def test_users_text_stays_text(field):
    expect(field.locator("h1")).to_have_text(TITLE)
    expect(field.locator("#note")).to_have_text(NOTE)
    expect(field.locator("#verdicts summary").first).to_contain_text(YIELD)
    expect(field.locator(".sliders span", has_text=RATE)).to_be_visible()
    expect(field.get_by_role("button", name="<u>few</u> %{y}", exact=True)).to_be_visible()
    field.locator("#effects .input").select_option(label=SOIL)
    at_rest(field)
    assert {YIELD, SOIL, *live_studies.SOILS} <= set(field.locator("#effects .plot text").all_text_contents())
    assert field.evaluate("window.hacked") is None and field.title() == TITLE and not field.evaluate(AUDIT)


def test_what_if_follows_a_drag_and_ends_on_the_dashboards_numbers(field, shared):
    value, chart = field.locator(".readouts output").first, field.locator("#what-if .live")
    before, slider = value.inner_text(), field.get_by_role("slider", name="Doses <given> (n)", exact=True)
    slider.hover()
    box = slider.bounding_box()
    field.mouse.down()
    field.mouse.move(box["x"] + 9, box["y"] + 10)
    expect(value).not_to_have_text(before)
    field.mouse.move(box["x"] + 20, box["y"] + 10)
    expect(chart).to_have_class(re.compile("sketching"))
    assert chart.locator(".sketch").evaluate(
        "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
    )
    field.mouse.up()
    expect(chart).not_to_have_class(re.compile("sketching"))
    at_rest(field)

    doses = int(field.get_by_label("Doses <given> (n), exact value").input_value())
    profile = what_if(shared, {"doses": doses}, outputs=[YIELD], inputs=["doses"], points=25)
    shown = estimate_text(*profile.responses[0].estimate)
    assert (
        doses < 5 and value.inner_text() == shown[0] and shown[1] in field.locator(".readouts small").first.inner_text()
    )
    band = chart.locator(".plot").evaluate("plot => plot.data[1].y.slice(0, 40)")
    np.testing.assert_allclose(
        band, np.r_[profile.responses[0].curves[0][1], profile.responses[0].curves[0][2][::-1]], 1e-6
    )


def test_what_if_warns_and_pins_scenarios(field):
    note = field.locator("#what-if .note")
    expect(note).to_contain_text("Pink marks where runs tend to fail.")
    field.get_by_role("button", name="many", exact=True).click()
    expect(note).to_have_text("A run at this setting may fail.")
    type_value(field, "Doses <given> (n)", "60")
    expect(note).to_contain_text(
        "'Doses <given> (n)' is outside the range that was run. The setting is far from every run."
    )
    type_value(field, "pH", "acid")
    expect(field.locator("#what-if .mistake")).to_contain_text("'pH' is 'acid'. It must be a number")
    expect(field.get_by_label("pH, exact value")).to_have_value("6.5")

    field.get_by_label("Scenario name").fill("many")
    field.get_by_role("button", name="Pin").click()
    expect(field.locator(".scenarios th").last).to_have_text("many 2")
    expect(field.locator(".scenarios tr", has_text="Doses <given> (n)").last.locator("td").last).to_have_text("60")
    field.get_by_role("button", name="Remove many 2").click()
    expect(field.locator(".scenarios th").last).to_have_text("many")


def test_effects_are_the_dashboards_within_the_ranges(field, shared):
    field.locator("#effects .input").select_option(label=RATE)
    field.locator("#effects .output").select_option(label="spores")
    field.get_by_role("slider", name="Traces").fill("30")
    field.get_by_role("slider", name="Doses <given> (n), end").fill("7")
    field.get_by_role("checkbox", name="=loam").uncheck()
    at_rest(field)
    ranges = {"doses": (1, 8), SOIL: [each for each in live_studies.SOILS if each != "=loam"]}
    curves = pdp_ice(shared, RATE, "spores", traces=30, points=25, ranges=ranges)
    np.testing.assert_allclose(drawn(field, "#effects", "Average (PDP)"), curves.pdp, 1e-6)
    np.testing.assert_allclose(drawn(field, "#effects", "Emulator's error (90%)")[:25], curves.error[0], 1e-6)
    assert field.locator("#effects .plot").evaluate("plot => plot.data.find(t => t.meta).meta.bundle.length") == 30


def test_effects_keep_to_the_runs_where_the_inputs_go_together(page, folder):
    runs = smooth(50).assign(b=lambda runs: runs["a"] + runs["b"] / 5)
    emulator = train(runs, "y", ["a", "b", "c"], ["polynomial"], **live_studies.QUICK)
    export(replace(emulator, ranges={"b": (0.2, 0.9)}), folder / "tied.html")
    page.goto((folder / "tied.html").as_uri())
    page.locator("#effects .input").select_option(label="c")
    at_rest(page)
    with pytest.warns(ExploringWarning):
        curves = pdp_ice(emulator, "c", points=25, ranges={"b": (0.2, 0.9)})
    np.testing.assert_allclose(drawn(page, "#effects", "Average (PDP)"), curves.pdp, 1e-6)
    expect(page.locator("#effects .note")).to_contain_text(f"taken from {len(curves.rows)} runs")
    page.get_by_role("slider", name="a, start").press("End")
    expect(page.locator("#effects .note")).to_contain_text("drawn evenly, since these ranges leave no run")


def pasted(page, text):
    page.get_by_label("Rows to predict").fill(text)
    at_rest(page)
    return page.locator("#pasting .mistake").inner_text()


def saved_predictions(page, **options):
    return pd.read_csv(download(page, page.get_by_role("button", name="Download as CSV")), **options)


QUOTED_SOIL = '"soil ""ü"" %{x}"'
PASTED = {
    "plain": f"""{RATE}\tdoses\t{QUOTED_SOIL}\tshade\tpH
0.015\t4\t=loam\tTRUE\t6.25
1E-03\t1200\t砂; 'fine'\tFALSE\t7
""",
    "untidy": f"""\ufeffMy plan
{RATE}\t doses \t{SOIL}\tshade\tpH\t
1.5%\t4.0\t =LOAM\tyes\t6.25\t
\t\t\t\t\t
.001\t1,200\t砂; 'fine'\t0\t7""",
    "german": f"""{RATE};Doses <given> (n);{QUOTED_SOIL};Shade;PH
1,5 %;4;=loam;WAHR;6,25
0,001;1.200;"砂; 'fine'";FALSCH;7""",
    "csv": f"""remark,{RATE},doses,{QUOTED_SOIL},shade,pH
"a, ""b""
c",0.015,4,=loam,true,6.25
,0.001,1\u202f200,砂; 'fine',false,7""",
}


@pytest.mark.parametrize("style", PASTED)
def test_pasted_rows_come_back_as_python_predicts_them(field_page, shared, style):
    assert not pasted(field_page, PASTED[style].replace("\n", "\r\n"))
    options = {"sep": ";", "decimal": ","} if style == "german" else {}
    columns = {
        RATE: [0.015, 0.001],
        "doses": [4, 1200],
        SOIL: ["=loam", "砂; 'fine'"],
        "shade": [True, False],
        "pH": [6.25, 7],
    }
    expected = predict_settings(shared, pd.DataFrame(columns)).drop(columns=list(columns))
    found = saved_predictions(field_page, **options).fillna({"emulator warning": ""})
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, rtol=1e-6)
    assert found[SOIL][0].startswith("'=")
    expect(field_page.locator("#pasting .summary")).to_contain_text("2 settings, 1 of them with a warning.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\t0.2\t0.5", "The first row must name the inputs: 'speed', 'load' and 'gap'."),
        ("speed\tlod\tgap\n1\t0.2\t0.5", "The table has no column 'load'."),
        ("speed\tload\tgap\tload\n1\t0.2\t0.5\t0.3", "two columns called 'load'"),
        ("speed\tload\tgap", "names but no rows"),
        ("speed\t1\t2\nload\t0.2\t0.3\ngap\t1\t1", "Turn the table"),
        ("speed\tload\tgap\n1\t0.2\t0.5\n2\t#DIV/0!\t1", "'load' is '#DIV/0!' in row 2. It must be a number"),
        ("speed\tload\tgap\n1\t1.2.3\t0.5", "'load' is '1.2.3' in row 1. It must be a number"),
        ("speed\tload\tgap\n1\t1\t1,250", "could mean 1250 or 1.250"),
        ("speed,load,gap\n1,0,2,0,5", "Row 1 has 5 cells, and there are 3 names. If commas mark its decimals"),
        ("speed\tload\tgap\tdate\n1\t0.2\t0.5\t3/1/24", "The curves run from 2024-02-20 to 2024-03-04."),
    ],
)
def test_rows_that_cannot_be_read_get_the_reason(phone, text, message):
    assert message in pasted(phone, text)
    expect(phone.get_by_role("button", name="Download as CSV")).to_be_disabled()


def test_a_row_with_a_gap_is_marked_and_a_curve_is_read_at_its_date(phone):
    assert not pasted(phone, "speed load  gap date\n2 NA 1.5 2024-02-25\n2 0.3 1.5 2024-02-25")
    found = saved_predictions(phone)
    expected = live_studies.sweep().curves({"speed": 2, "load": 0.3, "gap": 1.5})["2024-02-25"][0]
    np.testing.assert_allclose(found["wear predicted"], [np.nan, expected])
    assert found["emulator warning"][0] == "An input is missing."


def test_scripts_are_told_of_bad_rows(field_page):
    row = complete_setting(live_studies.field())
    attempt = "rows => { try { return emulator.predict(rows) } catch (error) { return error.message } }"
    assert "It must be one of '<b>clay</b>'" in field_page.evaluate(attempt, [row | {SOIL: "peat"}])
    assert "'doses' has no finite number or label in row 2" in field_page.evaluate(
        attempt, [row, row | {"doses": None}]
    )
    assert "Give a list of rows" in field_page.evaluate(attempt, row)


def test_curves_on_a_dark_phone(phone):
    emulator = live_studies.sweep()
    type_value(phone, "gap", "1,1")
    expect(phone.locator("#what-if .note").first).to_contain_text("between the only two values")
    expected = emulator.curves(complete_setting(emulator, {"gap": 1.1})).iloc[0]
    np.testing.assert_allclose(drawn(phone, "#what-if", "This setting"), expected, 1e-6)
    np.testing.assert_allclose(
        drawn(phone, "#effects", "5"), fan(emulator, "speed", "wear", traces=100).values[-1], 1e-6
    )
    assert phone.evaluate("document.documentElement.scrollWidth") == 360 and not phone.evaluate(AUDIT)
    assert phone.locator(".live").evaluate_all("all => all.every(each => each.scrollWidth <= each.clientWidth)")
    expect(phone.locator("#effects .xtick text").first).to_have_css("fill", "rgb(230, 236, 242)")


def test_a_file_whose_answers_differ_says_so_and_predicts_nothing(page, folder):
    text = (folder / "sweep.html").read_text("utf-8")
    (folder / "damaged.html").write_text(re.sub(r'("y_scale":)', r"\g<1>1", text), "utf-8")
    page.goto((folder / "damaged.html").as_uri())
    expect(page.locator("#status")).to_contain_text(
        "failed its own check, so it predicts nothing. Its answers for 'wear', 'faults'"
    )
    expect(page.locator("main")).to_be_hidden()
    with pytest.raises(Exception, match="failed its own check"):
        page.evaluate("emulator.predict([{ speed: 1, load: 0.2, gap: 1 }])")


def test_share_says_what_it_reveals_and_gives_the_chosen_file(start, page, folder):
    live_studies.sweep().save(saved := folder / "sweep.emulator")
    page.goto(start(saved).link)
    go(page, "Share")
    expect(page.get_by_text("whoever has it can work out the inputs of the runs")).to_be_visible()
    choose(page, "Outputs in the file", "faults")
    for label, words in {"Title of the file": "For the board", "Note under the title": "Ask Jo"}.items():
        with rerun(page):  # with no Enter, and without leaving the box
            page.get_by_label(label).fill(words)
    text = download(page, page.get_by_role("button", name="Download the live file")).read_text("utf-8")
    assert "<h1>For the board</h1>" in text and "Ask Jo" in text and re.findall(r"<summary>(\w+): ", text) == ["faults"]
