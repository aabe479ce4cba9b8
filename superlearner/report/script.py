"""A script that makes an emulator again, and then its findings."""

from typing import Any

import pandas as pd

from superlearner.candidates import Choice
from superlearner.emulator import STUDIES, Emulator, with_evident_axis
from superlearner.report.repeats import repeating
from superlearner.tables import READING_OPTIONS

TRAINING_TABLE, TEST_TABLE = "training-table.parquet", "test-table.parquet"


def tables_for_script(emulator: Emulator) -> dict[str, pd.DataFrame]:
    """By file name, the tables that the script reads and that the user does not already have."""
    tables = {} if emulator.source.get("files") else {TRAINING_TABLE: emulator.table}
    return tables if emulator.test_frame is None else tables | {TEST_TABLE: emulator.test_frame}


def training_script(emulator: Emulator) -> str:
    """Python that repeats the training. Every value goes through `repr`, so no name can be read as code."""
    files = emulator.source.get("files") or [TRAINING_TABLE]
    options = emulator.source.get("options", {})
    reading = [_code(files[0] if len(files) == 1 else files)]
    reading += [f"{name}={_code(options[name])}" for name in READING_OPTIONS if name in options]
    recipe = emulator.recipe.changed() | {"seed": emulator.recipe.seed}
    if with_evident_axis(emulator.table, emulator.recipe).axis != emulator.recipe.axis:
        recipe["axis"] = False
    studies = {name: getattr(emulator, name) for name in STUDIES}
    listed = {name: list(value) if isinstance(value, tuple) else value for name, value in recipe.items()}
    arguments = [f"{name}={_code(value)}" for name, value in listed.items()]
    if emulator.test_frame is not None:
        arguments.append(f"test=read_table({TEST_TABLE!r})")
    names, analyses = repeating(emulator)
    lines = [
        *(["import pandas as pd", ""] if names else []),
        f"from superlearner import {', '.join(sorted({'Choice', 'read_table', 'train', *names}))}",
        "",
        *(f"# Download {name} from the Share page, under 'Show the code'." for name in tables_for_script(emulator)),
        f"table = read_table({', '.join(reading)})",
        "emulator = train(",
        *(f"    {argument}," for argument in ["table", *arguments]),
        ")",
        *(f"emulator.{name} = {value!r}" for name, value in studies.items() if value and name != "posterior"),
        "print(emulator.scores[['output', 'candidate', 'r2', 'rmse', 'weight']].to_string())",
        "emulator.save('retrained.emulator')",
        *analyses,
    ]
    return "\n".join(lines) + "\n"


def _code(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_code, value))}]"
    if not isinstance(value, Choice):
        return repr(value)
    name = value.name if value.name != value.key else None
    parts = {"settings": value.settings, "scaler": value.scaler, "name": name}
    return f"Choice({', '.join([repr(value.key), *(f'{name}={part!r}' for name, part in parts.items() if part)])})"
