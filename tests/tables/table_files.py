"""Small files for the reader's tests."""

import io
import zipfile

import pandas as pd

from superlearner.tables import Upload, read_table


def read(content, name="runs.csv", **options):
    return read_table(Upload(name, content.encode() if isinstance(content, str) else content), **options)


def values(table):
    """The columns as plain lists, with None at the gaps."""
    return {name: [None if pd.isna(cell) else cell for cell in column.tolist()] for name, column in table.frame.items()}


def noted(table, *parts):
    return any(all(part in note for part in parts) for note in table.notes)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(sheets, kind="xlsx"):
    """`sheets` maps a name to rows of cells."""
    buffer = io.BytesIO()
    if kind == "xls":
        import xlwt

        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for i, row in enumerate(rows):
                for j, cell in enumerate(row):
                    sheet.write(i, j, cell)
        book.save(buffer)
    else:
        with pd.ExcelWriter(buffer, engine={"xlsx": "openpyxl", "ods": "odf"}[kind]) as writer:
            for name, rows in sheets.items():
                pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object).sort_index(axis=1).to_excel(
                    writer, sheet_name=name, header=False, index=False
                )
    return buffer.getvalue()
