"""What a calibration was asked, which is kept with its posterior."""

import json
from contextlib import suppress
from typing import Any

from superlearner.emulator import Emulator
from superlearner.explore.calibration.posterior import Posterior
from superlearner.explore.calibration.tables import kept_observations
from superlearner.explore.risk.inputs import from_posterior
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


def posterior_doubts(emulator: Emulator) -> list[str]:
    """What speaks against the posterior, if uncertain inputs are drawn from it."""
    if not from_posterior(emulator.uncertain):
        return []
    posterior = Posterior.kept_in(emulator)
    doubts = [*(posterior.faults if posterior else []), *([] if calibration_asked(emulator) else [UNKNOWN_CALIBRATION])]
    return ["The inputs are drawn from the posterior.", *doubts] if doubts else []
