"""The commands and their flags."""

import argparse
from typing import Any

from superlearner.cli import commands


def make_parser() -> tuple[argparse.ArgumentParser, list[str]]:
    """The parser, and the names of its commands."""
    about = "Train a super learner on simulator runs and explore it. With no command, start the dashboard."
    parser = argparse.ArgumentParser("superlearner", description=about)
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(run: Any, description: str, reads_tables: bool = True) -> Any:
        sub = subparsers.add_parser(run.__name__, help=description, description=description)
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

    add = command(commands.dashboard, "start the dashboard (the default)")
    add("file", nargs="?", metavar="FILE", help="a table or a saved emulator to open")
    add("--port", type=int, help="8501, or the next one free")
    add("--no-browser", action="store_true", help="do not open a browser")
    add("--share", action="store_true", help="serve other machines too, behind an access key")
    add("--address", help="the address to listen on; any but loopback needs the key")
    add("--view-only", action="store_true", help="visitors explore FILE, an emulator, and cannot upload or train")
    add("--show-runs", action="store_true", help="let view-only visitors see the inputs of the runs")
    add("--dask", metavar="ADDRESS", help="send fits to this Dask scheduler")

    command(commands.inspect, "show a table's rows, columns, kinds, proposed roles and notes")("table", nargs="+")

    listed_by = "see: superlearner candidates"
    add = command(commands.train, "train an emulator and save it")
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

    add = command(commands.predict, "predict a table of settings; CSV goes to standard output")
    add("file", metavar="FILE")
    add("table", nargs="+")
    add("--interval", type=float, metavar="LEVEL", help="add lower and upper bounds, such as for 0.9")
    add("--of", choices=["run", "mean"], help="what the interval covers")

    add = command(
        commands.calibrate, "calibrate to a table of observations; the posterior's draws go to standard output"
    )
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

    add = command(commands.report, "write an emulator's HTML report", reads_tables=False)
    add("file", metavar="FILE")
    add("--save", metavar="HTML", help="by default, beside FILE")

    add = command(commands.export, "write the live file: one web page that predicts, offline", reads_tables=False)
    add("file", metavar="FILE")
    add("--save", metavar="HTML", help="by default, beside FILE, with -live after its name")
    add("--output", dest="outputs", action="append", metavar="Y", help="repeat for several; by default, all")
    add("--title", help="by default, the emulator's name")
    add("--note", default="", help="a few words under the title")

    command(commands.candidates, "list the candidates and the meta-learners", reads_tables=False)
    return parser, list(subparsers.choices)


def _header(word: str) -> bool | int:
    return _yes_or_no(word) if word in ("yes", "no") else int(word)


def _size(word: str) -> float | str:
    return word if word == "estimate" else float(word)


def _yes_or_no(word: str) -> bool:
    if word not in ("yes", "no"):
        raise argparse.ArgumentTypeError("give yes or no")
    return word == "yes"
