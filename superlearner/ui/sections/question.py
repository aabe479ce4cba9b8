"""What a calibration was asked, which is kept with its posterior."""

import json
from contextlib import suppress
from typing import Any

from superlearner.emulator import Emulator
from superlearner.explore.calibration.tables import kept_observations
from superlearner.storage import MALFORMED, to_json

UNKNOWN_CALIBRATION = "The posterior may be for earlier data, choices or runs. Calibrate again to be sure."


def question_of(emulator: Emulator, options: dict[str, Any]) -> str:
    """`options` are the keywords of `calibrate`, besides what the emulator holds."""
    scores = [len(emulator.frame), *(f"{each.r2:.9g}" for each in emulator.trained.values())]
    return to_json([emulator.observations, emulator.priors, options, scores])


def calibration_asked(emulator: Emulator) -> dict[str, Any] | None:
    """The arguments that give the kept posterior again. None if the data, the priors or the training have changed."""
    with suppress(*MALFORMED):  # one that was kept from Python has no question
        question = emulator.posterior["question"]
        if question == question_of(emulator, options := json.loads(question)[2]):
            return {"observed": kept_observations(emulator), "priors": dict(emulator.priors), **options}
    return None
