"""A trained emulator: tables in, tables out."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import IO, Any, Literal

import numpy as np
import pandas as pd

from superlearner.checks import require_whole
from superlearner.emulator import file
from superlearner.emulator.blind_spots import levelled_inputs
from superlearner.emulator.chance.runs import NewRuns
from superlearner.emulator.findings import Finding
from superlearner.emulator.formulas.book import FormulaBook
from superlearner.emulator.neighbourhood import MAX_REFERENCE_RUNS, Neighbourhood, emphasis_of
from superlearner.emulator.outputs.curve import Curve
from superlearner.emulator.outputs.labels import Labels
from superlearner.emulator.outputs.yes_no import YesNo
from superlearner.emulator.recipe import Recipe
from superlearner.emulator.space import Space
from superlearner.emulator.trained import TrainedOutput
from superlearner.emulator.usable import failed_settings
from superlearner.ensemble.fits import fill_gaps, typical_values
from superlearner.errors import InputError
from superlearner.notes import Note, Topic
from superlearner.predictors import blocks
from superlearner.storage import save_file
from superlearner.tables import Summary, Table
from superlearner.wording import listed, quoted, r2_text

type Settings = pd.DataFrame | Table | Mapping[str, Any]
type Covers = Literal["run", "mean"]
TELLING_R2 = 0.05
MAX_DRAWN = 200_000_000


@dataclass(eq=False, repr=False)
class Emulator:
    """A fast stand-in for a simulator. `train` makes one, and `load` opens a saved one."""

    frame: pd.DataFrame  # the whole training table, with a row for each run. A curve is one column, of its gist
    recipe: Recipe
    space: Space
    trained: dict[str, TrainedOutput]
    scores: pd.DataFrame
    checks: pd.DataFrame  # scores on a test set, and from nested cross-validation
    notes: list[Note]
    versions: dict[str, str]
    name: str = ""
    test_frame: pd.DataFrame | None = None
    source: dict[str, Any] = field(default_factory=dict)  # the `read_table` arguments that gave the table, if known
    unfolded: pd.DataFrame | None = None  # the table as it was given, if it has curves
    will_run: TrainedOutput | None = None  # the chance that a run gives a result, where enough runs did not
    will_run_scores: pd.DataFrame | None = None
    # How it is shown. None of these changes a prediction.
    labels: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    ranges: dict[str, Any] = field(default_factory=dict)
    scenarios: dict[str, dict[str, Any]] = field(default_factory=dict)
    formulas: dict[str, str] = field(default_factory=dict)  # further outputs, by name
    uncertain: dict[str, Any] = field(default_factory=dict)  # how each input is distributed, as the Risk page has it
    limits: dict[str, Any] = field(default_factory=dict)  # by output, the (low, high) whose chance is asked for
    observations: dict[str, Any] = field(default_factory=dict)  # these three are as the Calibrate page has them
    priors: dict[str, Any] = field(default_factory=dict)
    posterior: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)  # what was added to the report, in its order
    shows_runs: bool = True  # False for a visitor who may not see the inputs of any run
    _book: FormulaBook | None = field(default=None, init=False)

    def __repr__(self) -> str:
        outputs = ", ".join(f"{name} (R² {r2_text(each.r2)})" for name, each in self.trained.items())
        return f"<Emulator of {outputs} from {', '.join(self.inputs)}>"

    @property
    def inputs(self) -> list[str]:
        return self.space.names

    @property
    def outputs(self) -> list[str]:
        return list(self.trained)

    @property
    def table(self) -> pd.DataFrame:
        """The table as it was given."""
        return self.frame if self.unfolded is None else self.unfolded

    @property
    def numbers(self) -> list[str]:
        """What can be asked about as one number: each such output, the chance of each of several labels, and each
        formula that has no mistake."""
        return [*self._numbers, *(name for name in self.formulas if not self.formula_book.fault_in(name))]

    @property
    def curves_and_numbers(self) -> list[str]:
        """All that can be observed, limited or shown at a setting."""
        return [*self.curve_outputs, *self.numbers]

    @property
    def row_word(self) -> str:
        """What a row of `frame` is to the user, whose own table may have many rows for each."""
        return "row" if self.unfolded is None else "run"

    @property
    def curve_outputs(self) -> list[str]:
        return [name for name, each in self.trained.items() if isinstance(each.kind, Curve)]

    def predict(self, frame: Settings) -> pd.DataFrame:
        """A row for each setting, and a column for each output.

        A yes/no output gives a probability, and one of several labels gives the likeliest. A curve gives a column for
        each point; or, if the settings have a column for its axis, its value there.

        frame: a table with a column for each input, or a dict with a value or a list for each.
        """
        settings = _as_frame(frame)
        coded = self.encode(settings)[0]
        columns: dict[str, np.ndarray] = {}
        for trained in map(self.output, [*self.trained, *self.formulas]):
            columns |= trained.kind.columns(trained.predict(coded), settings)
        return pd.DataFrame(columns, settings.index)

    def interval(
        self, frame: Settings, level: float = 0.9, of: Covers | None = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Lower and upper bounds, shaped like the result of `predict`, but with a column for each of several labels.

        of: "run" (the default) for one new run, or "mean" for the mean of many. A probability's is always the mean.
        """
        settings = _as_frame(frame)
        coded = self.encode(settings)[0]
        lower: dict[str, np.ndarray] = {}
        upper: dict[str, np.ndarray] = {}
        outputs = map(self.output, [*self.trained, *self.formulas])
        for trained in (each for output in outputs for each in output.by_label.values() or [output]):
            below, above = trained.interval(coded, level, of)
            lower, upper = lower | trained.kind.columns(below, settings), upper | trained.kind.columns(above, settings)
        return pd.DataFrame(lower, settings.index), pd.DataFrame(upper, settings.index)

    def curves(self, frame: Settings, output: str | None = None) -> pd.DataFrame:
        """A row for each setting, whose columns are the values of the curve's axis. By default, of the first curve."""
        (coded, index), (trained, kind) = self.encode(frame), self.curve(output)
        return pd.DataFrame(trained.predict(coded), index, kind.axis.index())

    def bands(
        self, frame: Settings, output: str | None = None, level: float = 0.9, of: Covers | None = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Lower and upper bounds at each point, shaped like the result of `curves`. See `interval`."""
        (coded, index), (trained, kind) = self.encode(frame), self.curve(output)
        lower, upper = (pd.DataFrame(each, index, kind.axis.index()) for each in trained.interval(coded, level, of))
        return lower, upper

    def probabilities(self, frame: Settings, output: str | None = None) -> pd.DataFrame:
        """A row for each setting, and a column for each of an output's labels. Each row sums to one."""
        labelled = [name for name, each in self.trained.items() if isinstance(each.kind, Labels | YesNo)]
        (coded, index), trained = self.encode(frame), self.output(output or next(iter(labelled), None))
        if not isinstance(trained.kind, Labels | YesNo):
            raise InputError(f"'{trained.name}' has no labels, and so no probabilities. Use `predict`.")
        chances = trained.predict(coded)
        chances = chances if trained.kind.several else np.column_stack([1 - chances, chances])
        return pd.DataFrame(chances, index, list(trained.kind.labels or (False, True)))

    def sample(self, frame: Settings, output: str | None = None, draws: int = 1000, seed: int = 0) -> np.ndarray:
        """New runs, with the simulator's chance and the emulator's error: settings x draws, and x points for a curve.

        Labels come as themselves. Draws in one column share the emulator's error between settings that lie near.
        """
        coded, trained = self.encode(frame)[0], self.output(output)
        size = len(coded) * require_whole("draws", draws, 1) * (trained.held_out[0].size if trained.bands else 1)
        if size > MAX_DRAWN:
            raise InputError(f"That is {size:,} numbers, and the limit is {MAX_DRAWN:,}. Ask for fewer draws.")
        parts = blocks(len(coded), size // max(1, len(coded)), cells=1 << 21)
        found = [NewRuns([trained], coded[rows]).at_random(draws, seed, rows.start)[trained.name] for rows in parts]
        runs = np.concatenate(found) if found else np.empty((0, draws))
        if isinstance(trained.kind, Labels):
            return np.array(trained.kind.labels, dtype=object)[runs.astype(int)]
        return runs

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .emulator file, which holds the whole table too."""
        save_file(path, file.to_archive(self).write)

    def output(self, name: str | None = None) -> TrainedOutput:
        """By default, the first. A formula is found by its name, or may be given as it is written."""
        if self.will_run and name == self.will_run.name:
            return self.will_run
        known = self.trained | self._numbers
        name = self.outputs[0] if name is None else name
        return known[name] if name in known else self.formula_book.output(name)

    @property
    def formula_book(self) -> FormulaBook:
        """That of the `formulas` as they now stand."""
        if self._book is None or self._book.formulas != self.formulas:
            self._book = FormulaBook(dict(self.formulas), self.trained | self._numbers)
        return self._book

    def number(self, name: str | None = None) -> TrainedOutput:
        """An output that is one number; by default, the first."""
        trained = self.output(next(iter(self.numbers), None) if name is None else name)
        if trained.by_label:
            raise InputError(f"'{trained.name}' has several labels. Ask about one of {listed(trained.by_label, 20)}.")
        if trained.kind.several:
            raise InputError(
                f"'{trained.name}' is a curve, and this needs one number. Train with a summary of it among the "
                f"outputs, such as 'peak of {trained.name}', and ask about that."
            )
        return trained

    def refittable(self, name: str | None = None) -> TrainedOutput:
        """A number that was trained on its own."""
        if (trained := self.number(name)).name not in self.explorable or trained.crossing:
            raise InputError(f"'{trained.name}' follows from another output, and cannot be fitted again on its own.")
        return trained

    def curve(self, name: str | None = None) -> tuple[TrainedOutput, Curve]:
        """An output that is a curve, and its kind; by default, the first."""
        trained = self.output(next(iter(self.curve_outputs), None) if name is None else name)
        if not isinstance(trained.kind, Curve):
            raise InputError(
                f"'{trained.name}' is not a curve. The curves are: {listed(self.curve_outputs) or 'none'}."
            )
        return trained, trained.kind

    @property
    def _numbers(self) -> dict[str, TrainedOutput]:
        found: dict[str, TrainedOutput] = {}
        for name, each in self.trained.items():
            found |= each.by_label if each.kind.several else {name: each}
        return found

    @property
    def log_outputs(self) -> list[str]:
        """Those that are drawn on a log scale."""
        return [name for name, each in self.trained.items() if each.kind.log]

    @property
    def explorable(self) -> list[str]:
        """The outputs, and then "will it run?" if that was learned."""
        return [*self.outputs, self.will_run.name] if self.will_run else self.outputs

    def about(self, name: str | None) -> Emulator:
        """The emulator that has this explorable output. That of "will it run?" has no other."""
        if not (self.will_run and name == self.will_run.name):
            return self
        for shown in ("labels", "units", "ranges", "uncertain", "shows_runs"):
            setattr(self._of_failures, shown, getattr(self, shown))
        return self._of_failures

    @cached_property
    def _of_failures(self) -> Emulator:
        assert self.will_run and self.will_run_scores is not None
        name, outcomes = self.will_run.name, np.full(len(self.frame), np.nan)
        outcomes[self.will_run.rows] = self.will_run.observed
        return replace(
            self,
            frame=self.frame.assign(**{name: outcomes}),
            recipe=Recipe((name,), tuple(self.inputs), seed=self.recipe.seed, keep={name: (0, 1)}),
            unfolded=None,
            formulas={},
            limits={},
            trained={name: self.will_run},
            scores=self.will_run_scores,
            checks=self.checks.iloc[:0],
            notes=[],
            will_run=None,
            will_run_scores=None,
        )

    @property
    def knows_failures(self) -> bool:
        """Whether the inputs tell where runs fail."""
        return self.will_run is not None and self.will_run.r2 > TELLING_R2

    def title(self, column: str) -> str:
        """A column's readable label, with its unit, or with what it is the probability of."""
        title = column_title(column, self.labels, self.units)
        is_output = column in self.trained or column in self.numbers or column in self.formula_book.made
        if not is_output:
            return title
        trained, summary = self.output(column), Summary.named(column)
        if summary and summary.way == "crossing" and trained.observed.max() == trained.kind.limits[1]:
            return f"{title} ({trained.kind.limits[1]:g} if never)"
        return trained.kind.title(title) + self.until(column)

    def until(self, output: str) -> str:
        """What follows the title of a curve's summary, if some runs stopped before they had settled it."""
        is_partial = any(note.topic == Topic.STOPS and note.output == output for note in self.notes)
        return " (until the run stops)" if is_partial else ""

    def by_importance(self, outputs: Sequence[str] | None = None) -> list[str]:
        """The inputs, those that matter most to `outputs` (by default, all) first."""
        importance = np.sum([self.output(name).importance for name in outputs or self.outputs], axis=0)
        return [self.inputs[position] for position in np.argsort(-importance, kind="stable")]

    def encode(self, given: Settings) -> tuple[np.ndarray, pd.Index]:
        """Coded settings, and their index. Only an input that had gaps in training may have any."""
        frame = _as_frame(given)
        coded = self.space.encode(frame.rename(columns=str))
        for column in np.flatnonzero(np.isnan(coded).any(axis=0)):
            if not np.isnan(self.output().settings[:, column]).any():
                name, row = self.inputs[column], np.isnan(coded[:, column]).argmax() + 1
                raise InputError(f"Input '{name}' has no finite number or label in row {row}. Fill it in.")
        return coded, frame.index

    def without_gaps(self, coded: np.ndarray) -> np.ndarray:
        """With typical values, for what must show or sweep every input."""
        return fill_gaps(coded, typical_values(self.output().settings[:MAX_REFERENCE_RUNS]))

    @property
    def shown_runs(self) -> np.ndarray:
        """The settings that were run, for whatever could give one away. Empty where they may not be seen."""
        return self.neighbourhood.runs[: None if self.shows_runs else 0]

    @property
    def shown_findings(self) -> list[Finding]:
        return [each for each in self.findings if self.shows_runs or not each.shows_runs]

    @property
    def shown_notes(self) -> list[Note]:
        """With each column under its label. The reader's notes quote lines of the file, and so may give runs away."""
        shown = [note for note in self.notes if self.shows_runs or note.topic != Topic.READING]
        labels = {quoted(name): quoted(label) for name, label in self.labels.items()}

        def labelled(note: Note) -> Note:
            text = re.sub(r"'[^']+'", lambda name: labels.get(name[0], name[0]), note)
            return Note(text, note.topic, note.output, note.caveat)

        return [note if note.topic == Topic.READING else labelled(note) for note in shown]

    @cached_property
    def idle_inputs(self) -> list[str]:
        """Those whose effects together are small beside every output's error, and on whether a run fails."""
        learned = [*self.trained.values(), *([self.will_run] if self.will_run and self.knows_failures else [])]
        shares = np.max([each.importance / np.clip((1 - each.r2) / 4, 1e-9, 0.01) for each in learned], axis=0)
        for column, levels in levelled_inputs(self.space, self.output().settings).items():
            shares[column] += len(levels) == 2  # it may bend between them
        shares += any(note.topic == Topic.BLIND for note in self.notes)  # or act with another input
        order = np.argsort(shares, kind="stable")
        return [self.inputs[position] for position in sorted(order[np.cumsum(shares[order]) < 1])]

    @cached_property
    def used_rows(self) -> np.ndarray:
        """Positions of the rows that some output was trained on."""
        return np.unique(np.concatenate([each.rows for each in self.trained.values()]))

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        ids, first = np.unique(np.concatenate([each.setting_ids for each in self.trained.values()]), return_index=True)
        rows = np.concatenate([each.rows for each in self.trained.values()])[first]
        groups = np.concatenate([each.groups for each in self.trained.values()])[first]
        failed = np.unique(failed_settings(self.frame, self.recipe, self.space)[1], axis=0)
        emphasis = emphasis_of(np.max([each.importance for each in self.trained.values()], axis=0))
        return Neighbourhood(self.space, self.without_gaps(self.output().settings[ids]), rows, groups, failed, emphasis)


def _as_frame(given: Settings) -> pd.DataFrame:
    if isinstance(given, Mapping):
        lengths = {len(value) for value in given.values() if np.ndim(value)}
        if len(lengths) > 1:
            raise InputError("The inputs have lists of different lengths. Give each one value, or one per setting.")
        return pd.DataFrame(given, None if lengths else [0])
    frame = given.frame if isinstance(given, Table) else given
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The settings are a {type(frame).__name__}. Pass a DataFrame with a column per input.")
    return frame


def load(source: str | os.PathLike[str] | IO[bytes]) -> Emulator:
    """Open an .emulator file of this or any earlier release. No code in it is run."""
    return Emulator(**file.read(source))


def column_title(column: str, labels: Mapping[str, str], units: Mapping[str, str]) -> str:
    label = labels.get(column) or column
    return f"{label} ({units[column]})" if units.get(column) else label
