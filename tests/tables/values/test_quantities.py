"""Numbers with prefixes, units and currencies, and values that only look like numbers or labels."""

import pytest
from tables.table_files import noted, read, values

from superlearner import InputError, read_table
from superlearner.tables import column_kind


def column(cells, name="v"):
    return read(f"x;{name}\n" + "".join(f"{row}.5;{cell}\n" for row, cell in enumerate(cells)))


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (["$-3.50", "-$2.00", "($1.25)", "$4.00"], [-3.5, -2, -1.25, 4], "$"),
        (["680", "820", "1k", "1.1k"], [680, 820, 1000, 1100], None),
        (["680", "820", "1K"], [680, 820, 1000], None),
        (["470n", "1u", "2,2u"], [4.7e-7, 1e-6, 2.2e-6], None),
        (["500m", "1", "2"], [0.5, 1, 2], None),
        (["5", "6", "7m"], [5, 6, None], None),
        (["500um", "1mm", "1.5 mm"], [0.5, 1, 1.5], "mm"),
        (["2m", "3m", "50cm"], [2, 3, 0.5], "m"),
        (["０．５", "－１２", "3"], [0.5, -12, 3], None),
        (["5 # up 10%", "6", "7"], [5, 6, 7], None),
        (["2D", "3D", "2D"], ["2D", "3D", "2D"], None),
    ],
)
def test_spellings(cells, expected, unit):
    table = column(cells)
    assert (values(table)["v"], table.units.get("v")) == (expected, unit)


def test_units_that_differ_by_more_than_a_prefix_are_noted():
    assert noted(column(["5 kg", "3 lb", "5 kg"]), "'lb' and 'kg'", "labels")


def test_lists_are_text():
    assert column_kind(column(["[0 1]", "[1 1]", "[]"] * 3).frame["v"]) == "text"


def test_serial_dates_need_a_name_and_a_range():
    assert values(column([45292, 45293], "Run date"))["Run date"] == ["2024-01-01", "2024-01-02"]
    assert column_kind(column([45292.25, 45293.5], "timestamp").frame["timestamp"]) == "date"
    assert values(column([45292, 45293], "load"))["load"] == [45292, 45293]
    for name in ("cases per day", "units_created"):
        assert values(column([30000, 40000], name))[name] == [30000, 40000]
    assert values(column([1, 2], "day"))["day"] == [1, 2]


def test_labels_that_differ_by_a_full_stop_are_noted():
    assert noted(column(["approx", "approx.", "exact"]), "'approx' and 'approx.'", "full stop")
    assert not noted(column(["v1.1", "v11", "exact"]), "full stop")


def test_a_quoted_label_keeps_its_spaces():
    assert values(read('x,v\n1,"a, ""b"""\n2,c\n3,c\n'))["v"] == ['a, "b"', "c", "c"]


def test_a_name_that_begins_with_a_tilde_is_looked_for_as_it_is():
    with pytest.raises(InputError, match="No such file"):
        read_table("~$runs.xlsx")
