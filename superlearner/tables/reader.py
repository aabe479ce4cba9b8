"""Read files into one Table."""

import io
from pathlib import Path

import pandas as pd

from superlearner.tables.columns import tidy_frame
from superlearner.tables.table import Table, Upload


def read_table(source: str | Path | Upload) -> Table:
    upload = source if isinstance(source, Upload) else Upload(Path(source).name, Path(source).read_bytes())
    return Table(tidy_frame(pd.read_csv(io.BytesIO(upload.data), float_precision="round_trip")).frame, name=upload.name)
