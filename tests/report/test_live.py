"""What goes into the live file, and what stays out."""

import base64
import json
import re
from dataclasses import replace

import live_studies
import numpy as np
import pytest
from samples import smooth
from streamlit.testing.v1 import AppTest

from superlearner import InputError, export, load, train
from superlearner.cli import main
from superlearner.notes import Note, Topic
from superlearner.report.live.contents import Contents
from superlearner.report.live.page import live_html
from superlearner.report.live.program import Program
from superlearner.report.live.tracing import Traced, UntraceableError
from superlearner.workspace import SITE


def contents_of(page):
    return json.loads(re.search(r'id="contents">(.*?)</script>', page)[1])


def numbers_in(value):
    """Every number in the JSON, and in its arrays."""
    if isinstance(value, dict) and "bytes" in value:
        return np.frombuffer(base64.b64decode(value["bytes"]), f"<{value['type']}").tolist()
    if isinstance(value, dict | list):
        return [each for part in (value.values() if isinstance(value, dict) else value) for each in numbers_in(part)]
    return [value] if isinstance(value, float) else []


def count_within(page, secrets):
    """How many of these values the page holds, to twelve digits."""
    digits = "{:.11e}".format
    return len(
        {digits(each) for each in np.ravel(secrets) if each % 1 > 0} & set(map(digits, numbers_in(contents_of(page))))
    )


def test_the_file_holds_no_result_held_out_prediction_or_row():
    emulator = live_studies.field()
    emulator = replace(emulator, notes=[*emulator.notes, Note("Line 7 reads 'private'.", Topic.READING, caveat=True)])
    page = live_html(emulator)
    for name in (live_studies.YIELD, "spores"):
        trained = emulator.output(name)
        inner = np.sort(trained.observed)[1:-1]
        for secrets in (inner, trained.kind.scaled(inner), trained.held_out, trained.errors.seen.levels):
            assert count_within(page, secrets) == 0
        assert count_within(page, trained.errors.seen.sizes) > 100  # which it must hold, and says that it does
    assert emulator.output(live_studies.YIELD).wild.rows.tolist() == [70]
    assert "1 wild run of" in page and "row 71" not in page and "Line 7" not in page


def test_nor_any_runs_curve():
    trained, page = live_studies.outbreak().output("cases"), live_html(live_studies.outbreak())
    assert count_within(page, trained.held_out) == count_within(page, trained.errors.seen.levels) == 0
    held = np.array(numbers_in(contents_of(page)), dtype=float).tobytes()
    assert not any(run.tobytes() in held for run in trained.observed if run.max() > 20)


@pytest.mark.parametrize("study", [live_studies.field, live_studies.sweep, live_studies.outbreak])
def test_its_intervals_are_never_narrower_than_the_dashboards_and_hardly_wider(study):
    emulator = replace(study(), formulas={})
    shared = Contents(emulator).shared
    settings = emulator.space.decode(
        emulator.space.from_unit(np.random.default_rng(0).random((200, len(emulator.inputs))))
    )
    for of in ("run", "mean"):
        (lower, upper), (low, high) = (each.interval(settings, 0.9, of) for each in (emulator, shared))
        slack = 1e-9 * upper.abs().max()
        assert ((low <= lower + slack) & (high >= upper - slack)).all(axis=None)
        assert ((high - low).sum() <= 1.1 * (upper - lower).sum()).all()


def test_it_says_what_it_reveals(tmp_path):
    runs = smooth(40)
    nearest = train(runs, "y", candidates=["neighbours"], **live_studies.QUICK)
    said = export(nearest, tmp_path / "a.html")
    assert "inputs of the runs" in said[0] and "every run's result for 'y'" in said[1]
    said = " ".join(export(live_studies.sweep(), tmp_path / "a.html", "wear"))
    assert "how each run ended" in said and "every run's result" not in said


def test_a_formula_that_needs_rows_of_the_table_is_left_out_with_the_reason(tmp_path):
    emulator = live_studies.outbreak()
    emulator = replace(emulator, formulas=emulator.formulas | {"slip": "peek * 2"})
    names, reasons = Contents(emulator).chosen(None)
    assert (
        names == ["cases", "peak of cases", "over"] and "'root' cannot go in" in reasons[0] and "'peek'" in reasons[1]
    )
    with pytest.raises(InputError, match="'root' cannot go in the live file"):
        export(emulator, tmp_path / "a.html", ["root"])


def test_bad_choices_are_refused(tmp_path):
    emulator = live_studies.sweep()
    for outputs, message in [(["fault"], r"'fault' is not an output\. Choose from 'wear'"), ([], "at least one")]:
        with pytest.raises(InputError, match=message):
            export(emulator, tmp_path / "a.html", outputs)
    with pytest.raises(InputError, match="only the emulator's owner"):
        export(replace(emulator, shows_runs=False), tmp_path / "a.html")
    assert not list(tmp_path.iterdir())


def test_a_view_only_visitor_is_not_offered_it(monkeypatch):
    def page(emulator):
        from superlearner.ui.sections.live_file import show_live_file

        show_live_file(emulator)

    monkeypatch.setattr(SITE, "view_only", True)
    shown = AppTest.from_function(page, args=[live_studies.sweep()], default_timeout=600).run()
    assert not shown.main.children


def test_the_command_writes_the_chosen_outputs_with_a_title_and_a_note(tmp_path, capsys):
    live_studies.sweep().save(saved := tmp_path / "a.emulator")
    assert main(["export", str(saved), "--output", "faults", "--title", "Wear & tear", "--note", "Ask <Jo>"]) == 0
    assert "inputs of the runs" in capsys.readouterr().out
    page = (tmp_path / "a-live.html").read_text("utf-8")
    assert "<h1>Wear &amp; tear</h1>" in page and "Ask &lt;Jo&gt;" in page
    assert [each["name"] for each in contents_of(page)["outputs"]] == ["faults"] and "wear" not in json.dumps(
        contents_of(page)
    )
    assert main(["export", str(saved), "--save", str(saved)]) == 2 and "overwrite" in capsys.readouterr().err
    assert load(saved).outputs == ["wear", "faults"]


@pytest.mark.parametrize(
    "code",
    [
        lambda x: x if x > 0 else -x,
        np.asarray,
        lambda x: np.arange(3)[x],
        np.cumprod,
        lambda x: x.astype(int),
        np.tan,
        lambda x: np.exp([x, x]),
    ],
)
def test_code_that_cannot_be_traced_fails_and_is_not_traced_wrongly(code):
    with pytest.raises(UntraceableError):
        code(Traced.given(Program(), "x", 1))
