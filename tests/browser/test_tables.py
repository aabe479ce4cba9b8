"""Editing a table's columns and rows, and taking in further files."""

import pandas as pd
import pytest
from dashboard import cell, charts, choose, download, drop, edit_cell, go, open_tab, press, settle, type_number, upload
from playwright.sync_api import expect
from samples import smooth

from superlearner import train


@pytest.fixture(scope="module")
def server(start):
    return start()


@pytest.fixture
def opened(server, page, tmp_path):
    """The 40 runs that the Data page shows."""
    runs = smooth(40)
    runs.to_csv(tmp_path / "runs.csv", index=False)
    page.goto(server.url)
    upload(page, tmp_path / "runs.csv")
    charts(page)
    return runs


def csv_from(page, button):
    return pd.read_csv(download(page, page.get_by_role("button", name=button).first))


def test_consecutive_edits_of_the_columns_all_stick(page, opened):
    edits = [(0, "Label on plots", "Dose"), (0, "Unit", "mg"), (3, "Label on plots", "Growth")]
    for edit in edits:
        edit_cell(page, *edit)
    expect(page.locator(".live .plot")).to_contain_text("Dose (mg)")
    expect(page.locator(".live .plot")).to_contain_text("Growth")
    page.reload()
    charts(page)
    for row, column, text in edits:
        expect(cell(page, row, column)).to_have_text(text)


def test_a_limit_and_a_row_filter_stick(page, opened):
    open_tab(page, "Limits and scales")
    edit_cell(page, 0, "Highest possible", "5")
    open_tab(page, "Filter rows")
    choose(page, "Keep only some rows", "a")
    type_number(page, "a at least", "0.5")
    page.reload()
    charts(page)
    assert len(csv_from(page, "CSV")) == (opened["a"] >= 0.5).sum() < 40
    open_tab(page, "Filter rows")
    expect(page.get_by_role("spinbutton", name="a at least")).to_have_value("0.5")
    open_tab(page, "Limits and scales")
    expect(cell(page, 0, "Highest possible")).to_have_text("5")


def test_an_added_file_brings_more_runs_and_keeps_the_labels(page, opened, tmp_path):
    smooth(15, seed=1).to_csv(tmp_path / "more.csv", index=False)
    edit_cell(page, 0, "Label on plots", "Dose")
    open_tab(page, "Reading the file")
    drop(page.get_by_test_id("stFileUploader").filter(has_text="Add a file"), tmp_path / "more.csv")
    expect(page.get_by_text("Read 55 rows")).to_be_visible()
    expect(page.locator(".live .plot")).to_contain_text("Dose")


def test_a_question_about_a_table_of_settings_is_cancelled_then_answered(server, page, tmp_path):
    train(smooth(40), "y", candidates=["linear"], n_jobs=1, cache=False).save(tmp_path / "small.emulator")
    (tmp_path / "settings.txt").write_text("a\tb\tc\n1,234\t1\t1\n2,345\t0\t1\n")
    page.goto(server.url)
    upload(page, tmp_path / "small.emulator")
    go(page, "What if")
    uploader, question = page.get_by_test_id("stFileUploader"), page.get_by_text("Choose the decimal mark")
    drop(uploader, tmp_path / "settings.txt")
    expect(question).to_be_visible()
    press(page, "Cancel")
    settle(page)
    expect(question).to_be_hidden()
    expect(page.get_by_role("button", name="Download the predictions")).to_be_hidden()

    drop(uploader, tmp_path / "settings.txt")
    choose(page, "How should it be read?", "means 1.234")
    assert csv_from(page, "Download the predictions")["a"].tolist() == [1.234, 2.345]
