"""How scenarios differ from one another, and how sure that is."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from superlearner.checks import require_level
from superlearner.emulator import Emulator, NewRuns, TrainedOutput, error_fields
from superlearner.errors import InputError
from superlearner.explore.what_if import Setting, coded_setting, complete_setting
from superlearner.wording import listed, quoted

DRAWS = 4000


def scenario_differences(
    emulator: Emulator,
    scenarios: Mapping[str, Setting] | None = None,
    baseline: str | None = None,
    *,
    outputs: Sequence[str] | None = None,
    level: float = 0.9,
    seed: int = 0,
) -> pd.DataFrame:
    """A row for each output and scenario: its mean less that of the `baseline`, which by default is the first.

    "chance higher" is that of a new run coming out above one of the baseline, with a tie counted as half.
    """
    require_level(level)
    scenarios = emulator.scenarios if scenarios is None else scenarios
    if len(scenarios) < 2:
        raise InputError("A difference needs two scenarios. Pin or pass another.")
    if baseline is not None and baseline not in scenarios:
        raise InputError(f"{quoted(baseline)} is no scenario. Choose from {listed(scenarios)}.")
    names = sorted(scenarios, key=lambda name: name != baseline)
    coded = np.vstack([coded_setting(emulator, complete_setting(emulator, scenarios[name])) for name in names])
    distinct, places = np.unique(coded, axis=0, return_inverse=True)  # so that equal settings differ by exactly 0
    tables = []
    for trained in map(emulator.number, emulator.numbers if outputs is None else outputs):
        predicted, means = trained.predict(distinct)[places], _means(trained, distinct, seed)[places]
        lower, upper = np.quantile(means[1:] - means[0], [(1 - level) / 2, (1 + level) / 2], axis=1)
        runs = NewRuns([trained], coded).at_random(DRAWS, seed)[trained.name]
        higher = np.mean((runs[1:] > runs[0]) + (runs[1:] == runs[0]) / 2, axis=1)
        about = {"output": trained.name, "scenario": names[1:], "baseline": names[0]}
        found = {"difference": predicted[1:] - predicted[0], "lower": lower, "upper": upper, "chance higher": higher}
        tables.append(pd.DataFrame(about | found))
    if not tables:
        raise InputError("A difference needs an output that is one number, such as a curve's peak.")
    return pd.concat(tables, ignore_index=True)


def _means(trained: TrainedOutput, coded: np.ndarray, seed: int) -> np.ndarray:
    """Settings x worlds. Settings that lie near share much of their error, which then cancels."""
    predicted = trained.predict(coded)
    if not trained.sources:
        return predicted[:, None]
    lower, upper = (end - predicted for end in trained.interval(coded, 0.9, "mean", predicted))
    scores = error_fields(trained.sources[0], coded, DRAWS, [seed]) / ndtri(0.95)
    if trained.followers:  # their regression's error runs on in another way than that of any source
        scores = np.random.default_rng(seed).normal(size=scores.shape) / ndtri(0.95)
    return predicted[:, None] + scores * np.where(scores > 0, upper[:, None], -lower[:, None])
