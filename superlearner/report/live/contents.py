"""What the live file knows: its inputs, its outputs and its warnings, with the program that works them out."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from superlearner.charts.axes import FAILING_NOTE, FAILING_SHADE, NOTABLY_MORE, value_text
from superlearner.charts.curves import along_axis, drawn_points
from superlearner.charts.drawing import CONFIG, whole_names
from superlearner.charts.lines import LOW_TO_HIGH
from superlearner.charts.style import GREY, PALETTE
from superlearner.charts.what_if import COLUMN_INSET, COVERS, MARGIN
from superlearner.emulator import Curve, Emulator, Input, TrainedOutput
from superlearner.emulator.chance.endings import can_die_out
from superlearner.errors import InputError
from superlearner.explore import doubt
from superlearner.explore.predictions import WARNING, doubts
from superlearner.explore.sampling import even_units, slider_stops
from superlearner.explore.what_if import coded_setting, complete_setting, slider_span
from superlearner.predictors import base, curves, evenly_picked, kernel, mixture, neighbours, polynomial, predictor
from superlearner.report.live.privacy import notes_without_rows, without_held_out
from superlearner.report.live.program import Program, written_array
from superlearner.report.live.tracing import Traced, UntraceableError, with_tables
from superlearner.tables import UNNAMED
from superlearner.tables.values.spellings import FORMULA_START, GAPS, LONG_FLAGS, SHORT_FLAGS
from superlearner.wording import listed, quoted

LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
MOST_TRACES, MOST_RUNS = 500, 2000
CASES, CHECKED_POINTS = 8, 40
# What forms.js takes from the modules that it mirrors.
CONSTANTS = {
    "TIE_BREAK": base.TIE_BREAK,
    "REACH": curves.REACH,
    "FLOOR": kernel.FLOOR,
    "SCORES": mixture.SCORES.tolist(),
    "NODES": mixture.NODES.tolist(),
    "LEAST_SD": mixture.LEAST_SD,
    "LOG_SDS": mixture.LOG_SDS,
    "TOUCHING": neighbours.TOUCHING,
    "FARTHEST_FACTOR": polynomial.FARTHEST_FACTOR,
    "FARTHEST": predictor.FARTHEST,
}
LOOK = {
    "config": CONFIG,
    "palette": PALETTE,
    "lowToHigh": LOW_TO_HIGH,
    "grey": GREY,
    "inset": COLUMN_INSET,
    "margin": MARGIN,
    "covers": COVERS,
    "failing": {"shade": FAILING_SHADE, "note": FAILING_NOTE, "notably": NOTABLY_MORE},
}
SPELLING = {
    "gaps": GAPS,
    "truths": [pair for words in (LONG_FLAGS, *SHORT_FLAGS) for pair in words.items()],
    "formulaStart": FORMULA_START,
    "warning": WARNING,
}


class Contents:
    def __init__(self, emulator: Emulator) -> None:
        if not emulator.shows_runs:
            raise InputError("The live file reveals the inputs of the runs, so only the emulator's owner can make it.")
        self.whole = emulator
        self.shared = replace(
            emulator,
            trained={name: _shared(each) for name, each in emulator.trained.items()},
            will_run=emulator.will_run and _shared(emulator.will_run),
            notes=notes_without_rows(emulator),
        )
        self.program = Program()
        self.setting = Traced.given(self.program, "setting", 1, len(emulator.inputs))
        self.start = coded_setting(emulator, complete_setting(emulator, None, emulator.ranges))
        # The setting that it opens at, others from all over the ranges, and one beyond them.
        within = emulator.space.from_unit(even_units(CASES - 2, len(emulator.inputs), seed=1))
        beyond = [each.high if each.levels else each.high + (each.high - each.low) / 5 for each in emulator.space]
        self.cases = np.vstack([self.start, within, beyond])

    def chosen(self, outputs: Sequence[str] | None) -> tuple[list[str], list[str]]:
        """The outputs that go in; and, where the choice is left open, why any formula does not."""
        names = [*self.whole.explorable, *self.whole.formulas]
        wanted = names if outputs is None else list(dict.fromkeys([outputs] if isinstance(outputs, str) else outputs))
        if unknown := [name for name in wanted if name not in names]:
            raise InputError(f"{quoted(unknown[0])} is not an output. Choose from {listed(names, 20)}.")
        if not wanted:
            raise InputError("The live file needs an output. Choose at least one.")
        faults = {name: fault for name in wanted if name in self.whole.formulas and (fault := self._fault_in(name))}
        if faults and outputs is not None:
            raise InputError(next(iter(faults.values())))
        return [name for name in wanted if name not in faults], list(faults.values())

    def written(self, outputs: Sequence[str]) -> dict[str, Any]:
        """As JSON. A number beside a name such as `predicted` is that of one of the program's results."""
        emulator, known = self.whole, self.whole.neighbourhood
        learned = [name for name in outputs if name not in emulator.formulas]
        warnings = doubts(emulator, self.setting, None)
        expected = np.column_stack([*doubts(emulator, self.cases, None).values()]).astype(int).tolist()
        scenarios = {name: complete_setting(emulator, setting) for name, setting in emulator.scenarios.items()}
        return {
            "inputs": [self._input(column, each) for column, each in enumerate(emulator.space)],
            "order": [*map(emulator.inputs.index, emulator.by_importance(learned))],
            "outputs": [self._output(name) for name in outputs],
            "warnings": {"texts": list(warnings), "found": self._keep(*warnings.values()), "expected": expected},
            "failing": self._keep(doubt.likely_to_fail(emulator, self.setting)) if emulator.knows_failures else None,
            "scenarios": [[name, coded_setting(emulator, each)[0].tolist()] for name, each in scenarios.items()],
            "effects": {
                "units": written_array(even_units(MOST_TRACES, len(emulator.inputs), seed=0)),
                "runs": written_array(known.runs[: MOST_RUNS if known.dependent else doubt.BAND_RUNS]),
                "areDependent": known.dependent,
                "bandRuns": doubt.BAND_RUNS,
                "bandLevel": doubt.LEVEL,
                "failingTraces": doubt.FAILING_TRACES,
            },
            "cases": self.cases.tolist(),
            "levels": LEVELS,
            "constants": CONSTANTS,
            "look": LOOK | {"names": whole_names(emulator, outputs)},
            "spelling": SPELLING,
            "program": self.program.written(),
        }

    def _fault_in(self, name: str) -> str:
        if mistake := self.whole.formula_book.fault_in(name):
            return mistake
        ours, theirs = self.shared.output(name), self.whole.output(name)
        cases = self.cases[theirs.has_value(self.cases)]
        try:
            ours.interval(self.setting)
            if np.allclose(ours.predict(cases), theirs.predict(cases), rtol=1e-9, atol=0):
                return ""
        except UntraceableError:
            if not any(map(can_die_out, theirs.sources)):  # runs that die out are drawn from among the real ones
                return f"The formula {quoted(name)} cannot go in the live file, since a browser cannot work it out."
        return f"The formula {quoted(name)} cannot go in the live file, since it is worked out from rows of the table."

    def _input(self, column: int, whole: Input) -> dict[str, Any]:
        narrow, start = self.whole.space.restrict(self.whole.ranges)[whole.name], self.start[0, column]
        span, covered = slider_span(self.whole, narrow, start), whole.rounded()
        # Effects may look wherever there are runs, even outside the saved range.
        widest = whole.spanning(min(covered.low, span.low), max(covered.high, span.high))
        return {
            "name": whole.name,
            "title": self.whole.title(whole.name),
            "label": self.whole.labels.get(whole.name, whole.name),
            "kind": whole.kind,
            "levels": [value_text(whole, code) for code in range(len(whole.levels))],
            "allowed": narrow.allowed,
            "log": span.log,
            "start": start,
            "stops": slider_stops(span).tolist(),
            "range": [narrow.low, narrow.high],
            "rangeStops": np.union1d(slider_stops(widest), [narrow.low, narrow.high]).tolist(),
            "covered": [covered.low, covered.high],
            "runAt": whole.run_at,
            "mayBeEmpty": bool(np.isnan(self.whole.output().settings[:, column]).any()),
        }

    def _output(self, name: str) -> dict[str, Any]:
        trained = self.shared.output(name)
        return {
            "name": name,
            "title": self.shared.about(name).title(name),
            "labels": getattr(trained.kind, "labels", ()) if trained.by_label else None,
            "series": [self._series(each) for each in trained.by_label.values() or [trained]],
        }

    def _series(self, trained: TrainedOutput) -> dict[str, Any]:
        """What is drawn as one: a number, the chance of one label, or a curve."""
        kind, predicted = trained.kind, trained.predict(self.setting)
        bounds = partial(trained.interval, self.setting, predicted=predicted)
        series = {
            "name": kind.name,
            "title": self.shared.about(kind.name).title(kind.name),
            "log": kind.log,
            "covers": {of: kind.covers(of) for of in COVERS},
            "predicted": self._keep(predicted),
            "estimates": {of: [self._keep(predicted, *bounds(level, of)) for level in LEVELS] for of in COVERS},
            "check": self._expected(trained),
        }
        if isinstance(kind, Curve):
            lowest, highest = np.nanmin(trained.observed, axis=1), np.nanmax(trained.observed, axis=1)
            return series | {
                "span": _rounded(np.quantile(lowest, 0.15), np.quantile(highest, 0.85)),
                **self._axis(kind),
            }
        mean, reach = (Traced.given(self.program, name, 1) for name in ("mean", "reach"))
        return series | {
            "span": _rounded(trained.observed.min(), trained.observed.max()),
            "reach": self._keep(trained.mean_reach(self.setting, doubt.LEVEL)),
            "around": self._keep(*kind.interval(mean, reach, "mean")),
        }

    def _axis(self, kind: Curve) -> dict[str, Any]:
        axis = {
            "name": kind.axis.name,
            "title": self.whole.title(kind.axis.name),
            "values": kind.axis.values.tolist(),
            "texts": kind.axis.texts(),
            "isNamed": self.whole.title(kind.axis.name) != UNNAMED,
            "isDates": bool(kind.axis.origin),
            "drawn": drawn_points(kind.axis).tolist(),
            "layout": along_axis(kind.axis, self.whole.title),
        }
        return {"axis": axis, "columns": list(kind.columns(np.empty((0, len(kind.axis))), pd.DataFrame()))}

    def _expected(self, trained: TrainedOutput) -> dict[str, Any]:
        """Python's own answers, by which the file checks itself."""

        def answers(coded: np.ndarray) -> np.ndarray:
            predicted = trained.predict(coded)
            found = [predicted, *(each for of in COVERS for each in trained.interval(coded, 0.9, of, predicted))]
            columns = [each.reshape(len(coded), -1) for each in found]
            return np.hstack([each[:, evenly_picked(each.shape[1], CHECKED_POINTS)] for each in columns])

        cases, expected = [], []
        for case, coded in enumerate(self.cases):
            with suppress(InputError):  # a formula may have no value there
                expected.append(answers(coded[None])[0])
                cases.append(case)
        return {
            "found": self._keep(answers(self.setting)),
            "cases": cases,
            "expected": written_array(np.array(expected)),
        }

    def _keep(self, *values: Any) -> int:
        return self.program.keep(np.concatenate([self.setting.lift(each).slots.ravel() for each in values]))


def _shared(trained: TrainedOutput) -> TrainedOutput:
    """The output as the file has it, ready to be traced."""
    if trained.by_label:  # each label has a model of its errors, and the whole has none
        shared = replace(trained)
        vars(shared)["by_label"] = {name: _shared(each) for name, each in trained.by_label.items()}
        return shared
    errors = with_tables(replace(trained.errors, seen=without_held_out(trained.errors.seen)))
    own: dict[str, Any] = {"bands" if trained.bands else "error_model": errors}
    own["crossing"] = trained.crossing and replace(trained.crossing, curve=_shared(trained.crossing.curve))
    return replace(trained, **own, state=trained.state and _shared(trained.state))


def _rounded(low: float, high: float) -> list[float]:
    """An axis's span, to three digits of its width; or of an end that is smaller, as on a log scale."""
    width = (high - low) or abs(high) or 1
    return [round(float(end), 2 - math.floor(math.log10(min(width, abs(end) or width)))) for end in (low, high)]
