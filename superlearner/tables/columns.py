"""What kind of values a column holds."""

import numpy as np
import pandas as pd
from pandas.api import types

from superlearner.tables.table import Table


def column_kind(values: pd.Series) -> str:
    if not values.notna().any():
        return "empty"
    if types.is_bool_dtype(values):
        return "flag"
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "category"
    if types.is_numeric_dtype(values):
        numbers = values.dropna().to_numpy(dtype=float)
        return "whole" if np.all(numbers == np.round(numbers)) else "number"
    return "text"


def tidy_frame(frame: pd.DataFrame) -> Table:
    frame = frame.rename(columns=str).reset_index(drop=True)
    return Table(frame.astype({name: "category" for name in frame if column_kind(frame[name]) == "text"}))
