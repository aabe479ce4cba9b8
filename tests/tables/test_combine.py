"""Runs that are added to a table later."""

import pandas as pd
import pytest
from tables.table_files import noted, read, values

from superlearner.errors import InputError
from superlearner.tables import READING_OPTIONS, Table, append_runs, column_kind


def labelled(cells):
    return read("x,v\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells)))


def test_the_table_keeps_its_columns_and_what_is_known_about_them():
    frame = pd.DataFrame({"x": [1, 2], "y": [0.5, 1.5], "kind": pd.Categorical(["a", "b"]), "on": [True, False]})
    table = Table(frame, ["A note."], {"x": "m"}, "first.csv", ["y"])
    longer = append_runs(table, read("extra,Y,x\n(s),(kg),(m)\n9,2.5,3\n9,3.5,4\n"))
    assert values(longer) == {
        "x": [1, 2, 3, 4],
        "y": [0.5, 1.5, 2.5, 3.5],
        "kind": ["a", "b", None, None],
        "on": [True, False, None, None],
    }
    assert [column_kind(column) for _, column in longer.frame.items()] == ["whole", "number", "category", "flag"]
    assert (longer.name, longer.units, longer.paired_outputs) == ("first.csv", {"x": "m"}, ["y"])
    assert longer.notes == ["A note.", "2 rows were added later."]
    assert (len(table.frame), table.notes) == (2, ["A note."])


def test_a_name_as_written_goes_before_a_loose_one():
    assert values(append_runs(read("T,y\n1,2\n"), read("t,T,y\n9,3,4\n"))) == {"T": [1, 3], "y": [2, 4]}


def test_units_must_agree():
    with pytest.raises(InputError, match=r"'x' is in km in 'runs\.csv', but in m"):
        append_runs(read("x,y\n(m),(s)\n1,2\n"), read("x,y\n(km),(s)\n3,4\n"))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["high", "low"], ["High", "High", "medium"], ["high", "high", "medium"]),
        (["AA", "Aa", "aa"], ["aa"], ["aa"]),
        (["F", "M", "N"], ["f", "n"], ["F", "N"]),
        (["on", "off", "auto"], ["off", "on"], ["off", "on"]),
        ([0, 10, "control"] * 3, ["10.0", "", 30] * 9, ["10", None, "30"] * 9),
        (["T", "F"], ["F"], [False]),
        (["T", "F"], [1, 0], [True, False]),
    ],
)
def test_labels_are_neither_split_nor_merged(old, new, expected):
    table = labelled(old)
    assert values(append_runs(table, labelled(new)))["v"] == values(table)["v"] + expected


@pytest.mark.parametrize(("old", "new"), [(["F", "N", "T"], ["T", "F"]), (["1.1", "1.10", "beta", "rc"], ["1.10"])])
def test_a_label_whose_spelling_was_lost_is_refused(old, new):
    table = Table(pd.DataFrame({"v": pd.Categorical(old)}))
    with pytest.raises(InputError, match="'v' was read as"):
        append_runs(table, labelled(new))


def test_a_word_among_the_new_numbers_is_a_noted_gap():
    table = append_runs(labelled([0.5, 1.5, 2.5]), Table(pd.DataFrame({"v": pd.Categorical(["failed"])})))
    assert values(table)["v"] == [0.5, 1.5, 2.5, None]
    assert noted(table, "'failed' in row 4")
    assert table.notes[-1] == "1 row was added later."


def test_the_reading_options():
    assert READING_OPTIONS == (
        "sheet",
        "decimal",
        "header",
        "combine",
        "member",
        "encoding",
        "results",
        "melted",
        "transposed",
    )
