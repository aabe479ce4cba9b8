"""The command line."""

import argparse
import errno
import os
import shlex
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import superlearner
from superlearner.errors import ExploringWarning, InputError
from superlearner.wording import counted, number, r2_text

if TYPE_CHECKING:
    import pandas as pd

    from superlearner.ensemble.stacking import Progress
    from superlearner.tables import Table

# Each command imports what it needs, so that `--help` and `inspect` answer at once.


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser, commands = _parser()
    if not words or words[0] not in (*commands, "-h", "--help"):
        words.insert(0, "dashboard")
    arguments = parser.parse_args(words)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        with _quietly_interruptible() if arguments.run is _train else nullcontext():
            arguments.run(arguments)
        sys.stdout.flush()
    except InputError as error:
        print(f"superlearner: {_with_flags(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it ends
        if error.errno != errno.EPIPE:  # which is no fault, in `superlearner predict ... | head`
            print(f"superlearner: The output could not be written whole: {error.strerror}.", file=sys.stderr)
            return 1
    return 0


@contextmanager
def _quietly_interruptible() -> Iterator[None]:
    """Cancelling loky's waiting work races with its own thread, which may then print a traceback."""

    def interrupt(*_: object) -> None:
        threading.excepthook = lambda _: None
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _parser() -> tuple[argparse.ArgumentParser, list[str]]:
    """The parser, and the names of its commands."""
    about = "Train a super learner on simulator runs and explore it. With no command, start the dashboard."
    parser = argparse.ArgumentParser("superlearner", description=about)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(run: Any, description: str, reads_tables: bool = True) -> Any:
        sub = commands.add_parser(run.__name__.strip("_"), help=description, description=description)
        sub.set_defaults(run=run)
        if reads_tables:
            reading = sub.add_argument_group("reading a table (rarely needed)").add_argument
            reading("--sheet", action="append", help="the sheet of a workbook")
            reading("--member", action="append", help="the file inside a zip or tar")
            reading("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
            reading("--header", type=_header, help="yes, no, or the number of the line with the column names")
            reading("--combine", choices=["stack", "pair"], help="put several files one under another, or side by side")
            reading("--encoding", help="such as shift_jis")
            reading("--results", action="append", metavar="FILE", help="which of several files holds the results")
            reading("--melted", type=_yes_or_no, help="yes if one column names each row's result, or no")
            reading("--transposed", type=_yes_or_no, help="yes if each column is a run, or no")
        return sub.add_argument

    add = command(_dashboard, "start the dashboard (the default)")
    add("file", nargs="?", metavar="FILE", help="a table or a saved emulator to open")
    add("--port", type=int, help="8501, or the next one free")
    add("--no-browser", action="store_true", help="do not open a browser")
    add("--share", action="store_true", help="serve other machines too, behind an access key")
    add("--address", help="the address to listen on; any but loopback needs the key")
    add("--view-only", action="store_true", help="visitors explore FILE, an emulator, and cannot upload or train")
    add("--show-runs", action="store_true", help="let view-only visitors see the inputs of the runs")
    add("--dask", metavar="ADDRESS", help="send fits to this Dask scheduler")

    command(_inspect, "show a table's rows, columns, kinds, proposed roles and notes")("table", nargs="+")

    listed_by = "see: superlearner candidates"
    add = command(_train, "train an emulator and save it")
    add("table", nargs="+")
    add("--output", dest="outputs", action="append", required=True, metavar="Y", help="repeat for several")
    add("--input", dest="inputs", action="extend", nargs="+", metavar="X", help="needed if any could be a result")
    add("--save", required=True, metavar="FILE")
    add("--axis", metavar="COLUMN", help="what a long table's curves run along, if it is not evident")
    add("--no-axis", action="store_true", help="take each row for a run, though the table seems to hold curves")
    ends = ("NAME", "FIRST", "LAST")
    add("--curve", nargs=3, action="append", default=[], metavar=ends, help="a curve of these columns")
    add("--preset", help="recommended (the default), quick or pgsit")
    add("--candidate", dest="candidates", action="extend", nargs="+", metavar="KEY", help=listed_by)
    add("--meta", help=listed_by)
    add("--folds", type=int)
    add("--seed", type=int)
    add("--group", metavar="COLUMN", help="rows with the same value stay together in every split")
    add("--weight", metavar="COLUMN", help="row weights")
    add("--split-replicates", dest="replicates", action="store_false", default=None, help="let folds split replicates")
    add("--failed-value", type=float, metavar="N", help="also leave out rows whose outputs all have this value")
    add("--keep-failed", action="store_true", help="train on runs that a code or a status column marks as failed")
    add("--keep-wild", action="store_true", help="train on results that have nothing to do with the runs around them")
    add("--log-output", action="append", default=[], metavar="Y", help="fit and score this output on a log scale")
    add("--linear-output", action="append", default=[], metavar="Y", help="or keep it off one")
    add("--trial-share", type=float, metavar="SHARE", help="a quick trial on this share of the rows")
    add("--test-share", type=float, metavar="SHARE", help="also score on this share, held out")
    add("--test", metavar="TABLE", help="also score on this table")
    add("--nested", action="store_true", help="also cross-validate the whole procedure")
    add("--finish-all", action="store_true", help="do not stop hopeless candidates early")
    add("--jobs", type=int, default=-1, help="worker processes; all cores by default")
    add("--dask", metavar="ADDRESS", help="send fits to this Dask scheduler")

    add = command(_predict, "predict a table of settings; CSV goes to standard output")
    add("file", metavar="FILE")
    add("table", nargs="+")
    add("--interval", type=float, metavar="LEVEL", help="add lower and upper bounds, such as for 0.9")
    add("--of", choices=["run", "mean"], help="what the interval covers")

    add = command(_calibrate, "calibrate to a table of observations; the posterior's draws go to standard output")
    add("file", metavar="FILE")
    add("table", nargs="+", help="with a column for each observed output, a curve's axis, and any known inputs")
    add("--sd", type=_size, help="the measurement's error, as a standard deviation, or estimate (the default)")
    add("--relative", type=_size, help="or as a share of the value, such as 0.1, or estimate")
    add("--counts", action="store_true", default=None, help="or the values are counts")
    add("--trials", type=int, metavar="N", help="or they are positives among N; a column 'tested' overrules it")
    add("--prior", nargs="+", action="append", default=[], metavar="X", help="an input, and its value or its two ends")
    add("--allowance", type=float, default=0.0, metavar="SHARE", help="how wrong the simulator itself may be")
    add("--of", choices=["run", "mean"], default="run", help="whether the data are like one run, or a mean of many")
    add("--seed", type=int, default=0)
    add("--keep", action="store_true", help="also save the observations and the posterior in FILE")

    add = command(_report, "write an emulator's HTML report", reads_tables=False)
    add("file", metavar="FILE")
    add("--save", metavar="HTML", help="by default, beside FILE")

    add = command(_export, "write the live file: one web page that predicts, offline", reads_tables=False)
    add("file", metavar="FILE")
    add("--save", metavar="HTML", help="by default, beside FILE, with -live after its name")
    add("--output", dest="outputs", action="append", metavar="Y", help="repeat for several; by default, all")
    add("--title", help="by default, the emulator's name")
    add("--note", default="", help="a few words under the title")

    command(_candidates, "list the candidates and the meta-learners", reads_tables=False)
    return parser, list(commands.choices)


def _header(word: str) -> bool | int:
    return _yes_or_no(word) if word in ("yes", "no") else int(word)


def _size(word: str) -> float | str:
    return word if word == "estimate" else float(word)


def _yes_or_no(word: str) -> bool:
    if word not in ("yes", "no"):
        raise argparse.ArgumentTypeError("give yes or no")
    return word == "yes"


def _with_flags(error: InputError) -> str:
    """The message, with the flags that would settle it."""
    from superlearner.tables import AmbiguityError, RolesError

    if isinstance(error, RolesError) and error.inputs:
        return str(error).replace(f"inputs={error.inputs!r}", f"  --input {shlex.join(error.inputs)}")
    if not isinstance(error, AmbiguityError):
        return str(error)
    lines = [str(error)]
    for wording, value in error.choices.items():
        values = value if isinstance(value, list | tuple) else [{"True": "yes", "False": "no"}.get(repr(value), value)]
        lines.append("\n  " + " ".join(f'--{error.option} "{each}"' for each in values) + f"   {wording}")
    return "".join(lines)


def _reading(arguments: argparse.Namespace) -> dict[str, Any]:
    from superlearner.tables import READING_OPTIONS

    return {name: value for name in READING_OPTIONS if (value := getattr(arguments, name)) is not None}


def _source(paths: list[str], arguments: argparse.Namespace) -> dict[str, Any]:
    return {"files": [Path(path).name for path in paths], "options": _reading(arguments)}


def _read(paths: list[str], arguments: argparse.Namespace) -> "Table":
    return superlearner.read_table(list(paths), **_reading(arguments))


def _dashboard(arguments: argparse.Namespace) -> None:
    from superlearner.emulator import is_emulator, load
    from superlearner.ui.server.start import serve
    from superlearner.workspace import SITE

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


def _inspect(arguments: argparse.Namespace) -> None:
    from superlearner.tables import as_runs, describe_table, evident_axis, find_failures, propose_roles

    table = _read(arguments.table, arguments)
    runs = as_runs(table.frame, [], evident_axis(table.frame), marked=table.paired_outputs, unasked=True)
    roles = propose_roles(runs.frame, runs.marked, runs.results)
    roles.loc[roles["column"].isin(runs.curves), "kind"] = "curve"
    print(*describe_table(table), *runs.notes, sep="\n")
    for failure in find_failures(runs.frame, roles.loc[roles["role"] == "output", "column"]):
        print(f"In {counted(failure.rows.sum(), 'row')} {failure.evidence}. Training leaves such failed runs out.")
    if roles["ask"].any():
        print("Those marked ? could be inputs or results, so training needs --input.")
    roles["role"] += roles.pop("ask").map({True: "?", False: ""})
    print()
    _print_table([list(roles.columns), *roles.to_numpy().tolist()])


def _train(arguments: argparse.Namespace) -> None:
    from superlearner.emulator import Recipe, is_emulator, train_by, verdict, with_evident_axis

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


def _show_progress(progress: "Progress") -> None:
    print(f"\r{progress.done} of up to {progress.total} fits\033[K", end="", file=sys.stderr, flush=True)


def _predict(arguments: argparse.Namespace) -> None:
    emulator, table = superlearner.load(arguments.file), _read(arguments.table, arguments)
    for note in table.notes:
        print(note, file=sys.stderr)
    predicted = emulator.predict(table)
    if arguments.interval is not None:
        lower, upper = emulator.interval(table, arguments.interval, arguments.of)
        predicted = predicted.join(lower.add_suffix(" lower")).join(upper.add_suffix(" upper"))
    _write_csv(predicted)


def _write_csv(table: "pd.DataFrame") -> None:
    from superlearner.tables import to_csv

    # Unbuffered, standard output may take only part of what it is given, and say nothing.
    left = memoryview(to_csv(table).encode())
    while left:
        left = left[sys.stdout.buffer.write(left) :]


def _calibrate(arguments: argparse.Namespace) -> None:
    from superlearner.explore.calibration import readings, tables

    emulator, table = superlearner.load(arguments.file), _read(arguments.table, arguments)
    given = {law: vars(arguments)[law] for law in ("sd", "relative", "counts", "trials")}
    way = {law: size for law, size in given.items() if size is not None} or {"sd": "estimate"}
    observed = tables.observation_table(emulator, table.frame)
    names = [name for name in [*emulator.curve_outputs, *emulator.numbers] if name in observed]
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


def _report(arguments: argparse.Namespace) -> None:
    from superlearner.report.page import save_report

    target = _page_to_save(arguments, ".html")
    save_report(superlearner.load(arguments.file), target)
    print(f"Saved {target}")


def _export(arguments: argparse.Namespace) -> None:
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


def _candidates(arguments: argparse.Namespace) -> None:
    from superlearner.candidates import LIBRARY
    from superlearner.ensemble.meta import META_LEARNERS

    _print_table([[each.key, each.label, each.description] for each in LIBRARY.values()])
    print("\nMeta-learners. Any candidate can be one too.")
    _print_table([[key, each.label, f"Gives {each.description}."] for key, each in META_LEARNERS.items()])


def _print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
