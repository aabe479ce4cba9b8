"""Archives, workbooks, several files, and limits."""

import bz2
import gzip
import io
import lzma
import tarfile

import openpyxl
import pandas as pd
import pytest
from tables.table_files import noted, read, values, workbook, zipped

from superlearner.errors import InputError
from superlearner.tables import AmbiguityError, Upload, propose_roles, read_table, refusals, sheet_names

CSV = b"x,y\n1,0.5\n2,1.5\n"
ROWS = [["x", "y"], [1, 0.5], [2, 1.5]]
EXPECTED = {"x": [1, 2], "y": [0.5, 1.5]}


def together(*files, **options):
    return read_table([Upload(name, text.encode()) for name, text in files], **options)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, lambda data: zipped({"a/b.csv": data})])
def test_archives_are_known_by_content_and_refused_when_cut_off(pack):
    assert values(read(pack(CSV), "misnamed.xlsx")) == EXPECTED
    with pytest.raises(InputError, match="cut off"):
        read(pack(CSV)[:-8])


def test_a_zip_with_several_tables_is_a_question():
    content = zipped({"a.csv": CSV, "b.csv": b"x,y\n3,2.5\n", "README.txt": "hello", "__MACOSX/._a.csv": "junk"})
    with pytest.raises(AmbiguityError) as caught:
        read(content)
    assert caught.value.option == "member"
    assert sheet_names(Upload("runs.zip", content)) == []
    assert [values(read(content, member=each))["x"] for each in caught.value.choices.values()] == [
        [1, 2],
        [3],
        [1, 2, 3],
    ]


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_workbooks(kind):
    notes = [["About these runs"], ["version", 2], ["by", "us"]]
    content = workbook({"Notes": notes, "Runs": [[], [None, "Title"], *([None, *row] for row in ROWS)]}, kind)
    assert values(read(content)) == EXPECTED
    assert noted(read(content), "'Title' (line 2)")
    assert sheet_names(Upload("book", content)) == ["Notes", "Runs"]


def test_several_sheets_with_tables_are_a_question():
    content = workbook({"inputs": ROWS, "results": [["z"], [7], [8]]})
    with pytest.raises(AmbiguityError) as caught:
        read(content)
    columns = [list(read(content, sheet=each).frame) for each in caught.value.choices.values()]
    assert columns == [["x", "y"], ["z"], ["x", "y", "z"]]
    with pytest.raises(InputError, match="no sheet 'other'"):
        read(content, sheet="other")
    assert sheet_names(Upload("runs.csv", CSV)) == []


def test_numbers_stored_in_a_sheet_are_never_reinterpreted():
    content = workbook({"Runs": [["a", "b"], [1.234, "0,5"], ["2,5", "1.234"]]})
    assert values(read(content)) == {"a": [1.234, 2.5], "b": [0.5, 1234]}


def test_parquet_keeps_a_named_index_and_is_refused_when_cut_off():
    content = pd.DataFrame(EXPECTED).set_index("x").to_parquet()
    assert values(read(content)) == EXPECTED
    with pytest.raises(InputError, match="cut off"):
        read(content[:-20])


def test_stacking_matches_columns_by_name_and_merges_labels():
    table = together(("1.csv", "x,kind\n1,Low\n2,Low\n"), ("2.csv", "Kind;x\nlow;0,5\nhigh;3\n"))
    assert values(table) == {"x": [1, 2, 0.5, 3], "kind": ["Low", "Low", "Low", "high"]}
    assert table.frame["kind"].dtype == "category"


def test_a_pair_of_files_gives_inputs_and_outputs_in_either_order():
    table = together(("outputs.csv", "run,p,q\n1,5,6\n2,7,8\n"), ("inputs.csv", "run,a\n1,0.5\n2,1.5\n"))
    assert values(table) == {"run": [1, 2], "a": [0.5, 1.5], "p": [5, 7], "q": [6, 8]}
    assert propose_roles(table.frame, table.paired_outputs)["role"].tolist() == ["ignored", "input", "output", "output"]


def test_files_of_one_shape_without_names_are_a_question():
    files = ("a.txt", "1 7\n3 4\n"), ("b.txt", "5 2\n7 8\n")
    with pytest.raises(AmbiguityError) as caught:
        together(*files)
    assert [together(*files, combine=way, results="b.txt").frame.shape for way in caught.value.choices.values()] == [
        (4, 2),
        (2, 4),
    ]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("z\n1\n2\n3\n", "'a.csv' has 2 rows and 'b.csv' has 3 rows"),
        ("x,z\n3,5\n4,6\n", "do not fit"),
        ("x,y,z\n1,2,3\n", "only one has 'z'"),
        ("x,y\n(km),(s)\n1,2\n", "'x' is in km"),
    ],
)
def test_files_that_do_not_fit_together(second, message):
    with pytest.raises(InputError, match=message):
        together(("a.csv", "x,y\n(m),(s)\n1,0.5\n2,1.5\n"), ("b.csv", second), results="b.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b",,\n,,\n", "empty"),
        (bytes(range(256)) * 10, "binary"),
        (b'[{"x": 1, "y": 2}]', "JSON"),
        (workbook({"Runs": ROWS})[:-50], "cut off"),
        (workbook({"Runs": ROWS}, "xls")[:1000], "cut off"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(CSV)))), "archive of archives"),
        (("1," * 32_000 + "1\n").encode() * 2, "limit of 32,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(content, message):
    with pytest.raises(InputError, match=f"'runs.csv'.*{message}"):
        read(content)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lambda data: zipped({"runs.csv": data})])
def test_the_size_limit_applies_after_unpacking(monkeypatch, pack):
    monkeypatch.setattr(refusals, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1 GB"):
        read(pack(CSV * 100))


@pytest.mark.parametrize("content", [CSV, pd.DataFrame(EXPECTED).to_parquet()], ids=["text", "parquet"])
def test_the_row_limit(monkeypatch, content):
    monkeypatch.setattr(refusals, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="limit of 1 rows"):
        read(content)


def test_a_sheet_with_one_far_cell_is_refused_before_it_is_loaded():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(buffer)
    with pytest.raises(InputError, match="XFD1048576"):
        read(buffer.getvalue())


def test_paths(tmp_path):
    (tmp_path / "runs.csv").write_bytes(CSV)
    assert values(read_table(tmp_path / "runs.csv")) == EXPECTED
    for wrong in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="name and place"):
            read_table(wrong)


@pytest.mark.parametrize("option", [{"decimal": ";"}, {"combine": "join"}, {"header": 0}, {"encoding": "morse"}])
def test_bad_options(option):
    with pytest.raises(InputError, match=str(*option.values())):
        read(CSV, **option)


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_a_tar_of_tables(tmp_path, mode):
    (tmp_path / "runs").mkdir()
    for name in ("a.csv", "b.csv", "._a.csv"):
        (tmp_path / "runs" / name).write_bytes(CSV)
    with tarfile.open(tmp_path / "packed", mode) as tar:
        tar.add(tmp_path / "runs", "runs")
    with pytest.raises(AmbiguityError, match=r"'runs/a\.csv' and 'runs/b\.csv'"):
        read_table(tmp_path / "packed")
    assert values(read_table(tmp_path / "packed", member="runs/b.csv")) == EXPECTED
