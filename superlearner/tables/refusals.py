"""What the reader refuses in any format, and the next steps that it advises."""

from collections.abc import Iterator
from contextlib import contextmanager

from superlearner.errors import InputError

CHECK_SAVED = "Check that the runs were saved, and choose the file again."
NOT_A_TABLE = "Save the runs as CSV, Excel, ODS or Parquet, with one row for each run."
SAVE_AGAIN = "Save or copy it again."

MAX_BYTES = 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 32_000  # room for three curves of the most points
SPARE_LINES = 1_000  # for titles and comments, while only lines have been counted


def check_size(*, size: int = 0, lines: int = 0, rows: int = 0, columns: int = 0) -> None:
    if size > MAX_BYTES:
        raise InputError("It holds more than the limit of 1 GB once unpacked. Keep fewer rows or columns.")
    if max(rows, lines - SPARE_LINES) > MAX_ROWS:
        raise InputError(f"It has more than the limit of {MAX_ROWS:,} rows. Keep a sample of the runs.")
    if columns > MAX_COLUMNS:
        raise InputError(f"It has more than the limit of {MAX_COLUMNS:,} columns. Keep fewer, with a row for each run.")


@contextmanager
def refusing_damage(problem: str) -> Iterator[None]:
    """Libraries meet a damaged file with errors of any type, and calamine with a panic that is no Exception."""
    try:
        yield
    except InputError, KeyboardInterrupt, SystemExit, MemoryError:
        raise
    except BaseException:
        raise InputError(f"{problem} {SAVE_AGAIN}") from None
