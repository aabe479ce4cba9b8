"""What a design cannot show, however well its own rows are predicted."""

from collections import Counter

import numpy as np
import pandas as pd

from superlearner.emulator.neighbourhood import place
from superlearner.emulator.space import Space
from superlearner.notes import Note, Topic
from superlearner.predictors import nearest
from superlearner.tables import one_at_a_time
from superlearner.wording import listed

SAMPLE = 500  # settings
FEWEST_TO_TELL = 20
COARSE, MOST_LEVELS = 8, 40  # values of an input
CODED_INPUTS, CODED_PAIRS = 3, 2  # that share their values; and that share just two
THINLY_COVERED = 1.7  # times as far from a run as in a design with independent inputs


def levelled_inputs(space: Space, settings: np.ndarray) -> dict[int, np.ndarray]:
    """By column, the values of each number that was run again and again at only a few, and can be set between them.

    Whole numbers that skip no value count only in a grid, where several share their values, as coded levels do.
    """
    numbers = {column: each for column, each in enumerate(space) if not (each.levels or each.fixed)}
    values = {column: pd.Series(settings[:, column]).dropna().unique() for column in numbers}
    few = [column for column in numbers if 2 <= len(values[column]) <= min(MOST_LEVELS, len(settings) / 2)]
    skipping = [column for column in few if numbers[column].skips_values(len(values[column]))]
    alike = Counter((numbers[column].low, numbers[column].high) for column in few if column not in skipping)
    if len(few) == len(numbers):
        for column in few:
            fewest = CODED_PAIRS if len(values[column]) == 2 else CODED_INPUTS
            skipping += [column] if alike[numbers[column].low, numbers[column].high] >= fewest else []
    return {column: np.sort(values[column]) for column in sorted(set(skipping))}


def is_mostly_pairs(space: Space, levelled: dict[int, np.ndarray]) -> bool:
    """Whether half of the numbers, or more, were run at only two values."""
    pairs = sum(len(values) == 2 for values in levelled.values())
    return 2 * pairs >= sum(not (each.levels or each.fixed) for each in space)


def is_one_at_a_time(space: Space, settings: np.ndarray) -> bool:
    """Whether some inputs are never changed together. Columns of 0 and 1 that stand for one label are not meant."""
    varied = pd.DataFrame(settings[: 10 * SAMPLE], columns=space.names).loc[:, [not each.fixed for each in space]]
    apart = one_at_a_time(varied)
    return len(apart) == varied.shape[1] or (varied[apart].nunique() > 2).sum() > 1


def blind_spots(space: Space, settings: np.ndarray) -> list[Note]:
    """Caveats about these distinct settings."""
    texts, levelled = [], levelled_inputs(space, settings)
    unknown = []
    if is_one_at_a_time(space, settings):
        text = "The inputs were changed one at a time, so no run shows any interaction. The score only guesses at them."
        unknown.append(Note(text, Topic.BLIND, caveat=True))
    elif is_thinly_covered(space, settings):
        texts.append("The inputs go together, so the runs show little of the settings that lie far from them.")
    if pairs := [space.names[column] for column, values in levelled.items() if len(values) == 2]:
        text = f"The runs have only two values of {listed(pairs)}, so none can show a bend between them."
        if any(not space[name].skips_values(2) for name in pairs):
            text += " If they are switches, write them as true and false."
        unknown.append(Note(text, Topic.BLIND if is_mostly_pairs(space, levelled) else Topic.SPLIT, caveat=True))
    if coarse := {space.names[column]: len(values) for column, values in levelled.items() if 2 < len(values) <= COARSE}:
        texts.append(
            f"The runs have at most {max(coarse.values())} values of {listed(coarse)}. The error between them is an "
            "estimate, which assumes that nothing happens faster than those values can show."
        )
    return unknown + [Note(text, Topic.SPLIT, caveat=True) for text in texts]


def is_thinly_covered(space: Space, settings: np.ndarray) -> bool:
    if len(settings) < FEWEST_TO_TELL or len(space) < 2:
        return False
    rng = np.random.default_rng(0)
    sample = rng.permutation(settings)[:SAMPLE]
    probes, independent = (place(space, rng.permuted(sample, axis=0)) for _ in range(2))
    actual, expected = (nearest(probes, points, 1)[0].mean() for points in (place(space, sample), independent))
    return bool(actual > THINLY_COVERED * expected + 0.02)
