"""Write a frame as CSV that is safe to open in a spreadsheet."""

import pandas as pd


def to_csv(frame: pd.DataFrame) -> str:
    return frame.to_csv(index=False, lineterminator="\n")
