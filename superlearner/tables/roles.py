"""A proposed role for each column."""

from collections.abc import Iterable

import pandas as pd

from superlearner.tables.columns import column_kind


def propose_roles(frame: pd.DataFrame) -> pd.DataFrame:
    rows = [[name, column_kind(frame[name]), "input", "It varies between runs."] for name in frame]
    for row in rows:
        if row[1] in ("date", "text", "empty") or frame[row[0]].nunique() < 2:
            row[2:] = "ignored", "It holds nothing to learn from."
    rows[-1][2:] = "output", "It is the last column."
    return pd.DataFrame(rows, columns=["column", "kind", "role", "reason"])


def default_inputs(frame: pd.DataFrame, outputs: Iterable[str], exclude: Iterable[str] = ()) -> list[str]:
    taken = {*outputs, *exclude}
    return [name for name in frame if name not in taken and frame[name].nunique() > 1]
