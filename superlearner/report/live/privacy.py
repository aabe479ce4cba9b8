"""What the live file keeps back of the table, and what it cannot."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from superlearner.emulator import Emulator, TrainedOutput, layers_of
from superlearner.emulator.seen import Seen
from superlearner.notes import Note, Topic
from superlearner.predictors import Neighbours
from superlearner.wording import counted, listed

POOLED = 4  # held-out predictions, of which only the mean is kept


def without_held_out(seen: Seen) -> Seen:
    """With no single held-out prediction. Its intervals are a little wider, and never narrower.

    Its line of sizes against predictions goes through fewer points, each raised until the line is nowhere lower.
    """
    pools = np.array_split(seen.levels, max(1, len(seen.levels) // POOLED))
    levels = np.unique([each.mean() for each in pools])
    sizes = np.interp(levels, seen.levels, seen.level_sizes)
    shortfalls = np.zeros(len(levels) + 1)  # before the first point, between each two, and after the last
    np.maximum.at(
        shortfalls, levels.searchsorted(seen.levels), seen.level_sizes - np.interp(seen.levels, levels, sizes)
    )
    return replace(seen, levels=levels, level_sizes=sizes + np.maximum(shortfalls[:-1], shortfalls[1:]))


def notes_without_rows(emulator: Emulator) -> list[Note]:
    """The reader's notes quote lines of the file, and that of wild runs names their rows."""
    wild = {each.wild.note(name): each.wild.note(name, False) for name, each in emulator.trained.items() if each.wild}
    return [wild.get(note, note) for note in emulator.notes if note.topic != Topic.READING]


def revealed(emulator: Emulator, outputs: Sequence[str]) -> list[str]:
    """What someone who has the file could learn of the runs, in sentences."""
    held = layers_of([*map(emulator.output, outputs), *filter(None, [emulator.will_run])])
    held += [each.crossing.curve for each in held if each.crossing and each.crossing.curve.name not in outputs]
    said = [
        "The file leaves out your table. But whoever has it can work out the inputs of the runs, each output's lowest "
        "and highest value, and how far off the emulator was at each run. Its predictions there come close to your "
        "results."
    ]
    if whole := [emulator.title(each.name) for each in held if _averages_runs(each)]:
        said.append(
            f"It holds every run's result for {listed(whole)}, since nearest neighbours predicts from those. "
            "To keep them out, train without that candidate."
        )
    if short := [emulator.title(each.name) for each in held if each.bands and each.bands.ends]:
        said.append(f"Some runs of {listed(short)} were cut short, so it holds where and how each run ended.")
    if emulator.scenarios:
        said.append(f"It holds your {counted(len(emulator.scenarios), 'scenario')}.")
    return said


def _averages_runs(trained: TrainedOutput) -> bool:
    fitted = [each for ensemble in trained.ensembles for each in (*ensemble.members.values(), ensemble.blend.model)]
    return any(isinstance(part, Neighbours) for each in fitted if each for part in each.model.parts)
