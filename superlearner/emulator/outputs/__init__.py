"""The kinds of output, a file each."""

import numpy as np
import pandas as pd

from superlearner.emulator.outputs.base import Kind
from superlearner.emulator.outputs.curve import Curve
from superlearner.emulator.outputs.labels import Labels
from superlearner.emulator.outputs.log_number import LogNumber
from superlearner.emulator.outputs.number import Number
from superlearner.emulator.outputs.yes_no import YesNo
from superlearner.ensemble.fits import Limits
from superlearner.errors import InputError
from superlearner.tables import MOST_OUTPUT_LABELS, column_kind
from superlearner.wording import joined

# The keys are part of the file format.
KINDS: dict[str, type[Kind]] = {
    "number": Number,
    "log number": LogNumber,
    "yes/no": YesNo,
    "labels": Labels,
    "curve": Curve,
}


def kind_of(name: str, values: pd.Series, limits: Limits | None = None, log: bool = False) -> Kind:
    """`limits` are the user's own. They and `log` are for a number."""
    holds = column_kind(values)
    if holds == "empty":
        raise InputError(f"The output '{name}' has no values. Choose another output.")
    if holds in ("number", "whole", "flag"):
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        numbers = numbers[np.isfinite(numbers)]
        if np.isin(numbers, (0, 1)).all():
            return YesNo(name)
        return (LogNumber if log else Number).of(name, numbers, limits)
    labels = tuple(sorted({str(label) for label in values.dropna().unique()}))
    if len(labels) > MOST_OUTPUT_LABELS:
        raise InputError(
            f"The output '{name}' has {len(labels):,} labels ({joined(labels, 3)}), and the limit is "
            f"{MOST_OUTPUT_LABELS}. Choose another, or filter the rows to fewer labels."
        )
    return Labels(name, labels=labels) if len(labels) > 2 else YesNo(name, labels=labels)
