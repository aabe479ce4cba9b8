"""From what a page shows to a finding, and whether a finding still holds."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner.charts.axes import FAILING_NOTE, FAILING_SHADE
from superlearner.charts.drawing import chart_message, seen_as
from superlearner.charts.style import csv_bytes
from superlearner.emulator import Emulator, Finding, verdict
from superlearner.explore.calibration.observed import Observed
from superlearner.explore.predictions import beyond_the_runs
from superlearner.explore.what_if import complete_setting
from superlearner.report.digests import table_hash, training_digests
from superlearner.report.settings import in_words, method_text, settings_list
from superlearner.wording import r2_text

MOST_CSV_BYTES = 1_000_000
HELD_SETTINGS = ("setting", "at", "fixed")  # the arguments that hold inputs at values
type Numbers = pd.DataFrame | Callable[[], pd.DataFrame]


@dataclass
class Origin:
    """Where a chart or table came from. A page makes one at every rerun, so nothing is worked out here."""

    source: Emulator | pd.DataFrame | None  # a table for a chart of the runs alone, and None for a first design
    title: str
    analysis: str = ""  # one of ANALYSES, unless it comes straight from the training or the table
    arguments: Mapping[str, Any] = field(default_factory=dict)  # a list of `input`s stands for a call with each
    _: KW_ONLY
    outputs: Sequence[str] = ()  # those whose accuracy it depends on
    cautions: Sequence[str] = ()
    lead: str = ""  # what the page says beside the chart, which goes before its reading in the caption
    table: Numbers | None = None  # raw text, to be shown beneath it
    shows_runs: bool = True
    found: Sequence[pd.DataFrame] = ()  # settings that it lists, which may turn out to give a run away

    def __post_init__(self) -> None:
        # The view's own dicts may be changed by another tab before the button is pressed.
        self.arguments = {name: dict(each) if isinstance(each, dict) else each for name, each in self.arguments.items()}


@dataclass
class Shown:
    """A chart or table as a page has drawn it."""

    origin: Origin
    name: str
    numbers: Numbers
    reading: str = ""
    figure: go.Figure | None = None
    for_export: dict[str, Any] | None = None

    @cached_property
    def digest(self) -> str:
        about = [self.origin.title, self.reading, self._arguments, self._rests_on, self._table]
        drawn = chart_message(self.figure, "", "") if self.figure else b""
        return hashlib.sha256(json.dumps(about).encode() + drawn).hexdigest()[:32]

    def finding(self, seen: str = "") -> Finding:
        """`seen` is how the user had zoomed it, as drawing.js tells it."""
        origin, emulator = self.origin, self._emulator
        words = in_words(origin.analysis, self._arguments, emulator)
        formulas = emulator.formulas if emulator else {}
        settings = settings_list(words)
        settings += [[f"Formula for {name}", formulas[name]] for name in origin.outputs if name in formulas]
        numbers = csv_bytes(without_traces(_table_of(self.numbers)))
        return Finding(
            title=origin.title,
            caption=f"{origin.lead} {self.reading}".strip(),
            name=self.name,
            digest=self.digest,
            seen=seen,
            rests_on=self._rests_on,
            shows_runs=self._shows_runs(),
            cautions=list(dict.fromkeys(filter(None, [*origin.cautions, *self._doubts(), self._shading()]))),
            settings=settings,
            table=self._table,
            method=method_text(origin.analysis, words) if origin.analysis else "",
            analysis=origin.analysis,
            arguments=self._arguments,
            formulas=dict(formulas),
            figure=chart_message(seen_as(self.figure, seen, self.for_export), self.name, "") if self.figure else b"",
            numbers=numbers if len(numbers) <= MOST_CSV_BYTES else b"",
        )

    @property
    def _emulator(self) -> Emulator | None:
        return self.origin.source if isinstance(self.origin.source, Emulator) else None

    @cached_property
    def _arguments(self) -> dict[str, Any]:
        return json.loads(json.dumps(self.origin.arguments, default=_plain))

    @cached_property
    def _rests_on(self) -> list[str]:
        if isinstance(source := self.origin.source, pd.DataFrame):
            return [table_hash(source)]
        return training_digests(source) if source else []

    @cached_property
    def _table(self) -> list[list[str]]:
        if self.origin.table is None:
            return []
        table = _table_of(self.origin.table)
        return [[str(cell) for cell in row] for row in [table.columns, *table.itertuples(index=False)]]

    def _shows_runs(self) -> bool:
        origin, emulator = self.origin, self._emulator
        if emulator is None:
            return origin.shows_runs
        chosen = filter(None, map(origin.arguments.get, HELD_SETTINGS))
        listed = [*origin.found, *(pd.DataFrame([complete_setting(emulator, each)]) for each in chosen)]
        return emulator.shows_runs and bool(origin.shows_runs or any(quotes_a_run(emulator, each) for each in listed))

    def _shading(self) -> str:
        """What the pink means must outlast an edited caption."""
        shapes = self.figure.layout.shapes if self.figure else ()
        return FAILING_NOTE if any(each.fillcolor == FAILING_SHADE for each in shapes) else ""

    def _doubts(self) -> list[str]:
        """Those that hold for any chart of this emulator, these outputs and these ranges."""
        if (emulator := self._emulator) is None:
            return []
        ranges, fixed, at = (self.origin.arguments.get(name) or {} for name in ("ranges", "fixed", "at"))
        doubts = [beyond_the_runs(emulator, {**ranges, **fixed, **at})]
        if (share := emulator.recipe.trial_share) < 1:
            doubts.append(f"The emulator is a quick trial on {share:.0%} of the rows.")
        for name in self.origin.outputs:
            if (found := verdict(emulator, name)).poor:
                doubts.append(f"The emulator predicts {emulator.title(name)} poorly (R² {r2_text(found.r2)}).")
        return doubts


def without_traces(numbers: pd.DataFrame) -> pd.DataFrame:
    """An effect's numbers without a column for each trace, which would swell a report."""
    return numbers.loc[:, ~numbers.columns.astype(str).str.fullmatch(r"trace_\d+")] if "pdp" in numbers else numbers


def quotes_a_run(emulator: Emulator, settings: pd.DataFrame) -> bool:
    """Whether any setting was run, or holds a value that only a run could have given it. A search starts from runs."""
    coded, runs = emulator.encode(settings)[0], emulator.neighbourhood.runs
    matches = [np.isclose(runs, each, rtol=1e-9, atol=0) for each in coded]
    is_free = [each.kind == "number" and not each.run_at for each in emulator.space]
    is_secret = is_free & (runs > runs.min(axis=0)) & (runs < runs.max(axis=0))  # the ends of the ranges are not
    is_a_grid = all(each.levels or each.run_at for each in emulator.space)  # whose levels every visitor sees
    return not is_a_grid and any(same.all(axis=1).any() or (same & is_secret).any() for same in matches)


def _table_of(numbers: Numbers) -> pd.DataFrame:
    return numbers() if callable(numbers) else numbers


def _plain(value: Any) -> Any:
    if isinstance(value, Observed):
        return {name: each for name, each in vars(value).items() if each is not None and each is not False}
    array = np.asarray(value)
    return (array.astype(str) if array.dtype.kind in "mM" else array).tolist()
