"""A table as a row for each run, with its curves beside it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from superlearner.errors import InputError
from superlearner.notes import Note, Topic
from superlearner.tables.curves.axis import RunCurves, gist
from superlearner.tables.curves.long import spread_long
from superlearner.tables.curves.stops import Stops, is_past_its_peak, is_short, stops_of, with_finished_runs_held
from superlearner.tables.curves.summaries import Summary
from superlearner.tables.curves.wide import Family, family_between, family_called, find_families, looks_like_a_curve
from superlearner.tables.failures import failed_by_status, failed_runs
from superlearner.wording import counted, quoted

TRAIT_RUNS = 300


@dataclass(frozen=True, eq=False)
class Runs:
    """In `frame` each curve is one column, of its `gist`. So whatever judges rows and columns works on curves too."""

    frame: pd.DataFrame
    curves: dict[str, RunCurves] = field(default_factory=dict)
    summaries: dict[str, Summary] = field(default_factory=dict)
    marked: list[str] = field(default_factory=list)  # the columns that the file marks as results
    notes: list[Note] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)  # of the table, by the wide curve that they make up
    stops: dict[str, Stops] = field(default_factory=dict)  # by curve

    @property
    def results(self) -> list[str]:
        """The columns that can only be results."""
        return [*self.curves, *self.summaries]

    @property
    def traits(self) -> pd.DataFrame:
        """Numbers of each curve that a simulator may also have written in a column of their own."""
        found: dict[str, pd.Series] = {}
        for name, curves in self.curves.items():
            points = pd.DataFrame(curves.values[:TRAIT_RUNS])
            found[f"the lowest {name}"] = points.min(axis=1)
            for summary in (Summary(way, name) for way in ("peak", "time of peak", "total", "final")):
                found[f"the {summary.name}"] = pd.Series(summary.of_runs(replace(curves, values=points.to_numpy())))
        return pd.DataFrame(found)


def as_runs(
    frame: pd.DataFrame,
    outputs: Sequence[str],
    axis: str | None = None,
    spans: Mapping[str, Sequence[str]] | None = None,
    in_use: Collection[str] = (),
    marked: Sequence[str] = (),
    unasked: bool = False,
) -> Runs:
    """Find the curves that `outputs` name or sum up, and with them all others. `unasked` finds those in any case.

    axis: the column that a long table's curves run along; for a wide one, a name for their axis.
    spans: by curve, its first and last column, where the names do not say.
    in_use: columns that have a role of their own, and so are part of no curve.
    """
    runs = Runs(frame, marked=list(marked))
    if axis is not None and axis in frame:
        spread = spread_long(frame, axis)
        if changing := [name for name in in_use if name in spread.curves]:
            raise InputError(f"{quoted(changing[0])} changes along {quoted(axis)} within a run, so it is no setting.")
        notes = [Note(text, Topic.READING) for text in spread.notes]
        runs = replace(runs, frame=spread.frame, curves=spread.curves, notes=notes)
    else:
        families = _wanted_families(frame, outputs, spans or {}, {*in_use, *outputs}, unasked)
        runs = _folded(runs, families, axis) if families else runs
    if not runs.curves:
        return runs
    runs = _without_codes(runs)
    named = {name: Summary.named(name, runs.curves) for name in outputs if name not in runs.frame}
    summaries = {name: each for name, each in named.items() if each and each.curve in runs.curves}
    columns, notes = {name: gist(each.values) for name, each in runs.curves.items()}, list(runs.notes)
    notes += [note for name, each in runs.curves.items() if (note := _cut_short(name, each))]
    for name, summary in summaries.items():
        columns[name] = _summed_up(name, summary, runs, notes)
    marked = [*runs.marked, *summaries] if runs.marked else []
    return replace(runs, frame=runs.frame.assign(**columns), summaries=summaries, marked=marked, notes=notes)


def _summed_up(name: str, summary: Summary, runs: Runs, notes: list[Note]) -> np.ndarray:
    """Each run's value, with NaN where it stopped too soon to show one."""
    curves, stops = runs.curves[summary.curve], runs.stops[summary.curve]
    values, none = summary.of_runs(curves), np.zeros(len(curves.values), dtype=bool)
    if summary.way == "at":  # a run that had come to rest stays there
        at_rest = RunCurves(curves.axis, pd.DataFrame(curves.values).ffill(axis=1).to_numpy())
        return np.where(np.isnan(values) & ~stops.moving, summary.of_runs(at_rest), values)
    if summary.way == "crossing":
        unknown, so_far = stops.unfinished & np.isinf(values), none
    else:
        is_settled = is_past_its_peak(curves.values, stops.moving) if "peak" in summary.way else none
        unknown, so_far = stops.cut & ~is_settled, stops.moving & ~stops.cut & ~is_settled
    if unknown.any():
        text = f"{quoted(name)} is unknown in {counted(unknown.sum(), 'run')} that stopped on the way."
        notes.append(Note(text, Topic.ROWS, name, caveat=True))
        values[unknown] = np.nan
    if so_far.any():
        text = f"In {counted(so_far.sum(), 'run')} {quoted(name)} counts only until the run stopped early."
        notes.append(Note(text, Topic.STOPS, name, caveat=True))
    if (never := np.isinf(values)).any():
        end = curves.axis.texts()[-1]
        text = f"In {counted(never.sum(), 'run')} it never happens, so {quoted(name)} is the axis's end, {end}."
        notes.append(Note(text, Topic.ROWS, name, caveat=True))
        values[never] = curves.axis.values[-1]
    return values


def _wanted_families(
    frame: pd.DataFrame, outputs: Sequence[str], spans: Mapping[str, Sequence[str]], taken: set[str], unasked: bool
) -> dict[str, Family]:
    wanted = {name: family_between(frame, name, ends) for name, ends in spans.items()}
    missing = [name for name in outputs if name not in frame and name not in wanted]
    if not (wanted or missing or unasked):
        return {}
    taken = taken | {column for family in wanted.values() for column in family.columns}
    families = find_families(name for name in frame if name not in taken)
    for name in sorted(missing, key=lambda name: (name not in families, bool(Summary.named(name)))):
        summary = Summary.named(name, [*families, *wanted])
        curve = summary.curve if summary and name not in families else name
        if curve not in wanted and (stem := family_called(curve, families)):
            wanted[curve] = families.pop(stem)
    if not (wanted or unasked):
        return {}
    others = {stem: family for stem, family in families.items() if looks_like_a_curve(stem, family, frame)}
    return {f"{stem} curve" if stem in frame else stem: family for stem, family in others.items()} | wanted


def _folded(runs: Runs, families: dict[str, Family], axis: str | None) -> Runs:
    """Each curve's column stands where its first point did."""
    frame, curves = runs.frame, {name: family.curves(name, runs.frame, axis) for name, family in families.items()}
    owner = {column: name for name, family in families.items() for column in family.columns}
    if taken := [name for name in families if name in frame and name not in owner]:
        raise InputError(f"The table has a column called {quoted(taken[0])} already. Give the curve another name.")
    names, marked = ([*dict.fromkeys(owner.get(name, name) for name in each)] for each in (frame, runs.marked))
    narrow = frame[[name for name in frame if name not in owner]].reindex(columns=names)
    return replace(
        runs,
        frame=narrow,
        curves=curves,
        marked=marked,
        columns={name: each.columns for name, each in families.items()},
    )


def _without_codes(runs: Runs) -> Runs:
    """A run that crashed may go on with a code such as -999 in place of its values. It then counts as cut off."""
    curves, notes = dict(runs.curves), list(runs.notes)
    crashed = dict.fromkeys(curves, np.zeros(len(runs.frame), dtype=bool))
    for name, each in runs.curves.items():
        code = failed_runs(pd.DataFrame({name: each.values.ravel()}), [name])
        # Among so many values a real one may look like a code, but not one that lies outside all the others.
        if code and not _lies_among(code.value, each.values.ravel()[~code.rows]):
            rows = code.rows.reshape(each.values.shape)
            curves[name] = replace(each, values=np.where(rows, np.nan, each.values))
            crashed[name] = rows[:, -1] & is_short(curves[name], -1)
            text = f"In {counted(rows.any(axis=1).sum(), 'run')} {quoted(name)} has {code.value:g}, read as no value."
            notes.append(Note(text, Topic.ROWS, name, caveat=True))
    return _with_stops(replace(runs, curves=curves, notes=notes), crashed)


def _with_stops(runs: Runs, crashed: dict[str, np.ndarray]) -> Runs:
    # A status tells that a run stopped, but was not set before it.
    settings, curves = runs.frame.drop(columns=[*runs.curves, *runs.marked], errors="ignore"), runs.curves
    settings = settings[[name for name in settings if failed_by_status(name, settings[name]) is None]]
    stops = {name: stops_of(each, curves.values(), settings, crashed[name]) for name, each in curves.items()}
    held = {name: with_finished_runs_held(each, stops[name]) for name, each in curves.items()}
    return replace(runs, curves=held, stops=stops)


def _cut_short(name: str, curves: RunCurves) -> Note | None:
    short = is_short(curves, 1) | is_short(curves, -1)
    text = (
        f"In {counted(short.sum(), 'run')} {quoted(name)} stops early or starts late. The score covers only the points "
        "that were run; beyond them the curve is a guess, with a wider band."
    )
    return Note(text, Topic.GAPS, name, caveat=True) if short.any() else None


def _lies_among(value: float, others: np.ndarray) -> bool:
    return bool(np.nanmin(others) < value < np.nanmax(others))
