"""Digests by which a table, or what was learned of an output, is known again."""

import hashlib

import numpy as np
import pandas as pd

from superlearner.emulator import Emulator, TrainedOutput

OUT_OF_DATE = "It was made before the emulator was last trained, and may no longer hold."


def table_hash(frame: pd.DataFrame) -> str:
    """SHA-256 of the column names and values, whatever the form of the file that they came from."""
    digest = hashlib.sha256()
    for name, values in frame.items():
        digest.update(f"{name}\0".encode())
        if pd.api.types.is_numeric_dtype(values):
            digest.update(values.to_numpy(dtype="<f8", na_value=float("nan")).tobytes())
        else:
            digest.update("\0".join(values.astype("str").fillna("")).encode())
    return digest.hexdigest()


def training_digests(emulator: Emulator) -> list[str]:
    """One for each output, so that training one more outdates nothing that it leaves as it was."""
    return [_digest(emulator.output(name)) for name in emulator.explorable]


def outdated(emulator: Emulator) -> set[str]:
    """The ids of the findings that rest on something that the emulator no longer has."""
    lost = {digest for each in emulator.findings for digest in each.rests_on}
    if lost:
        lost -= set(training_digests(emulator))
    if lost:
        lost -= {table_hash(emulator.table)}
    return {each.id for each in emulator.findings if lost.intersection(each.rests_on)}


def _digest(trained: TrainedOutput) -> str:
    """Only of what a file stores exactly. Whatever changes a prediction changes those made out of fold, or a limit."""
    inputs = [(each.name, bool(each.log), list(map(str, each.levels))) for each in trained.space]
    limits = [None if end is None else float(end) for end in trained.kind.limits]
    digest = hashlib.sha256(ascii([trained.name, inputs, limits]).encode())
    for values in (trained.settings[trained.setting_ids], trained.observed, trained.held_out):
        digest.update(np.nan_to_num(values).astype("<f8").tobytes())
    return digest.hexdigest()[:16]
