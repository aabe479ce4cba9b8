"""What each command does with its arguments. Each loads only what it needs, so that `--help` answers at once."""

import argparse
import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

lazy import pandas as pd

import superlearner
from superlearner.errors import ExploringWarning, InputError
from superlearner.wording import counted, number, r2_text
lazy from superlearner.candidates import LIBRARY
lazy from superlearner.emulator import Recipe, is_emulator, load, train_by, verdict, with_evident_axis
lazy from superlearner.ensemble.meta import META_LEARNERS
lazy from superlearner.ensemble.stacking import Progress
lazy from superlearner.explore.calibration import readings, tables
lazy from superlearner.explore.calibration.observed import ESTIMATE
lazy from superlearner.report.page import save_report
lazy from superlearner.tables import (
    READING_OPTIONS,
    Table,
    as_runs,
    describe_table,
    evident_axis,
    find_failures,
    propose_roles,
    to_csv,
)
lazy from superlearner.ui.server.start import serve
lazy from superlearner.workspace import SITE

UNRELIABLE = 3  # the exit status of a calibration whose draws should not be used


def _reading(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in READING_OPTIONS if (value := getattr(arguments, name)) is not None}


def _source(paths: list[str], arguments: argparse.Namespace) -> dict[str, Any]:
    return {"files": [Path(path).name for path in paths], "options": _reading(arguments)}


def _read(paths: list[str], arguments: argparse.Namespace) -> Table:
    return superlearner.read_table(list(paths), **_reading(arguments))


def dashboard(arguments: argparse.Namespace) -> None:
    saved = arguments.file is not None and is_emulator(arguments.file, Path(arguments.file))
    if arguments.view_only and not saved:
        raise InputError("--view-only needs a saved emulator to show: superlearner FILE.emulator --view-only")
    if arguments.file is not None:
        shown = arguments.show_runs or not arguments.view_only
        SITE.opened = replace(load(arguments.file), shows_runs=shown) if saved else _read([arguments.file], arguments)
        SITE.source = _source([arguments.file], arguments)
        path = Path(arguments.file).resolve()
        SITE.origin = f"{path} {path.stat().st_size} {path.stat().st_mtime_ns} {_reading(arguments)}"
    SITE.view_only, SITE.dask = arguments.view_only, arguments.dask
    SITE.open_browser = not arguments.no_browser
    serve(arguments.port, arguments.address, arguments.share)


def inspect(arguments: argparse.Namespace) -> None:
    table = _read(arguments.table, arguments)
    runs = as_runs(table.frame, [], evident_axis(table.frame), marked=table.paired_outputs, unasked=True)
    roles = propose_roles(runs.frame, runs.marked, runs.results, runs.traits)
    roles.loc[roles["column"].isin(runs.curves), "kind"] = "curve"
    print(*describe_table(table), *runs.notes, sep="\n")
    for failure in find_failures(runs.frame, roles.loc[roles["role"] == "output", "column"]):
        print(f"In {counted(failure.rows.sum(), 'row')} {failure.evidence}. Training leaves such failed runs out.")
    if roles["ask"].any():
        print("Those marked ? could be inputs or results, so training needs --input.")
    roles["role"] += roles.pop("ask").map({True: "?", False: ""})
    print()
    _print_table([list(roles.columns), *roles.to_numpy().tolist()])


def train(arguments: argparse.Namespace) -> None:
    target = Path(arguments.save)
    if not target.parent.is_dir() or target.is_dir():
        raise InputError(f"'{target}' cannot be saved, because it is a folder or its folder does not exist.")
    if target.exists() and target.stat().st_size and not is_emulator(target.name, target):
        raise InputError(f"Saving to '{target}' would overwrite another kind of file. Try a name like runs.emulator.")
    recipe = {name: value for name, value in vars(arguments).items() if name in vars(Recipe()) and value is not None}
    recipe["log"] = dict.fromkeys(arguments.log_output, True) | dict.fromkeys(arguments.linear_output, False)
    table = _read(arguments.table, arguments)
    chosen = Recipe(**recipe, curves={name: ends for name, *ends in arguments.curve})
    emulator = train_by(
        table,
        chosen if arguments.no_axis else with_evident_axis(table.frame, chosen),
        test=arguments.test and _read([arguments.test], arguments),
        source=_source(arguments.table, arguments),
        n_jobs=arguments.jobs,
        dask=arguments.dask,
        progress=_show_progress if sys.stderr.isatty() else None,
    )
    emulator.save(target)
    if sys.stderr.isatty():
        print("\r\033[K", end="", file=sys.stderr, flush=True)
    plain_notes = [note for note in emulator.notes if not note.caveat]  # the verdicts carry the others
    print(*plain_notes, f"Inputs: {', '.join(emulator.inputs)}", sep="\n")
    for output, scores in emulator.scores.groupby("output", sort=False):
        print(f"\n{output}: {verdict(emulator, str(output))}")
        share = "weight" if scores["weight"].notna().any() else "importance"
        rows = [
            [row["candidate"], r2_text(row["r2"]), number(row["rmse"]), number(row[share], 3), row["note"]]
            for _, row in scores.iterrows()
        ]
        _print_table([["candidate", "R²", "RMSE", share, ""], *rows])
    print(f"\nSaved {target}")


def _show_progress(progress: Progress) -> None:
    print(f"\r{progress.done} of up to {progress.total} fits\033[K", end="", file=sys.stderr, flush=True)


def predict(arguments: argparse.Namespace) -> None:
    emulator, table = superlearner.load(arguments.file), _read(arguments.table, arguments)
    for note in table.notes:
        print(note, file=sys.stderr)
    predicted = emulator.predict(table)
    if arguments.interval is not None:
        lower, upper = emulator.interval(table, arguments.interval, arguments.of)
        predicted = predicted.join(lower.add_suffix(" lower")).join(upper.add_suffix(" upper"))
    _write_csv(predicted)


def _write_csv(table: pd.DataFrame) -> None:
    # Unbuffered, standard output may take only part of what it is given, and say nothing.
    left = memoryview(to_csv(table).encode())
    while left:
        left = left[sys.stdout.buffer.write(left) :]


def calibrate(arguments: argparse.Namespace) -> int:
    emulator, table = superlearner.load(arguments.file), _read(arguments.table, arguments)
    given = {law: vars(arguments)[law] for law in ("sd", "relative", "counts", "trials")}
    way = {law: size for law, size in given.items() if size is not None} or {"sd": ESTIMATE}
    observed = tables.observation_table(emulator, table.frame)
    names = [name for name in emulator.curves_and_numbers if name in observed]
    emulator.observations = {"columns": tables.as_columns(observed), "measured": dict.fromkeys(names, way)}
    for name, *values in arguments.prior:
        each = emulator.space[name]
        values = [each.value(each.code(value)) for value in values]
        emulator.priors[name] = values[0] if len(values) == 1 else values
    options = {name: vars(arguments)[name] for name in ("allowance", "of", "seed")}
    with warnings.catch_warnings(action="ignore", category=ExploringWarning):
        posterior = superlearner.calibrate(emulator, ranges=emulator.ranges, **options)
    said = [*table.notes, *posterior.faults, *readings.readings(posterior), readings.limit_reading(posterior)]
    print(posterior.summary().to_string(float_format=number), *filter(None, said), sep="\n", file=sys.stderr)
    _write_csv(posterior.draws)
    if arguments.keep:
        posterior.keep_in(emulator)
        emulator.save(arguments.file)
    return UNRELIABLE if posterior.faults else 0


def report(arguments: argparse.Namespace) -> None:
    target = _page_to_save(arguments, ".html")
    save_report(superlearner.load(arguments.file), target)
    print(f"Saved {target}")


def export(arguments: argparse.Namespace) -> None:
    target, emulator = _page_to_save(arguments, "-live.html"), superlearner.load(arguments.file)
    said = superlearner.export(emulator, target, arguments.outputs, title=arguments.title, note=arguments.note)
    print(*said, f"Saved {target}", sep="\n")


def _page_to_save(arguments: argparse.Namespace, ending: str) -> Path:
    source = Path(arguments.file)
    target = Path(arguments.save or source.parent / f"{source.stem}{ending}")
    if target.is_file() and target.stat().st_size and not _is_web_page(target):
        raise InputError(f"Saving to '{target}' would overwrite another kind of file. Choose another name with --save.")
    return target


def _is_web_page(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(15).lower().startswith((b"<!doctype html", b"<html"))


def candidates(arguments: argparse.Namespace) -> None:
    _print_table([[each.key, each.label, each.description] for each in LIBRARY.values()])
    print("\nMeta-learners. Any candidate can be one too.")
    _print_table([[key, each.label, f"Gives {each.description}."] for key, each in META_LEARNERS.items()])


def _print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
