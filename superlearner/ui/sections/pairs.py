"""The choice of inputs for a pairs plot."""

from superlearner.emulator import Emulator
from superlearner.ui.widgets import pick_columns

MOST_PAIRED = 6


def pick_paired(emulator: Emulator, usual: list[str], name: str) -> list[str]:
    look = {"max_selections": MOST_PAIRED, "placeholder": "Those that matter most"}
    return pick_columns(emulator, "Inputs in the plot", emulator.inputs, name, **look) or usual
