"""One table and all that has been made of it."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from superlearner.emulator import Emulator, SecondTable, load, prepare, train_by
from superlearner.errors import InputError
from superlearner.explore.calibration.posterior import Posterior, calibrate
from superlearner.storage import cache_folder
from superlearner.tables import Runs, Summary, Table, append_runs, setting_ids
from superlearner.wording import listed, quoted
from superlearner.workspace.draft import Draft
from superlearner.workspace.jobs import KEPT, QUEUE, Job
from superlearner.workspace.memo import remembered
from superlearner.workspace.site import SITE
from superlearner.workspace.store import EMULATOR, FINDINGS, TABLES, Folder, State, new_id, read_findings, read_tables
from superlearner.workspace.view import View

OWN = "own"  # the workspace of whoever started the server


@dataclass(eq=False)
class Project:
    folder: Folder
    state: State
    table: Table
    test: Table | None = None
    emulator: Emulator | None = None
    job: Job | None = None  # its latest training
    id: str = field(default_factory=new_id)  # of its controls, which a new one draws afresh
    deleted: bool = False
    calibration: Job | None = None  # its latest
    # Each tab has a thread. Without this, one could take another's half-finished save for another server's.
    _storing: threading.RLock = field(default_factory=threading.RLock, init=False)

    @classmethod
    def create(
        cls, path: Path | None, opened: Table | Emulator, source: dict[str, Any], earlier: Project | None = None
    ) -> Project:
        """`earlier` is another reading of the same files, whose choices carry over."""
        if isinstance(opened, Emulator):
            table = Table(opened.table, units=opened.units, name=opened.name or source["files"][0])
            state = State(table.name, len(table.frame), Draft(opened.recipe), View.of(opened))
            state.trained_table_id = state.table_id
            opened = replace(opened, source={})  # whoever opens it may not have the files that it was made from
            test = None if opened.test_frame is None else Table(opened.test_frame, name="the saved test table")
            project = cls(Folder(path), state, table, test, state.view.showing(opened))
        else:
            draft = earlier.draft.carried_to(opened) if earlier else Draft.proposed(opened)
            shown = earlier.view if earlier else View()
            view = View(dict(shown.labels), opened.units | shown.units)
            state = State(opened.name, len(opened.frame), draft, view, source)
            project = cls(Folder(path), state, opened, earlier.test if earlier else None)
        project.save(tables=True, emulator=True, findings=bool(project.view.findings))
        return project

    @classmethod
    def restore(cls, path: Path) -> tuple[Project, str]:
        """The project, and anything that its user should be told."""
        folder, notice = Folder(path), ""
        state = folder.read_state()
        project = cls(folder, state, *read_tables(path))
        try:
            read_findings(path, state.view)
        except InputError as error:
            notice = f"{error} The report's findings are lost, and the rest is intact."
        if state.training_in and not psutil.pid_exists(state.training_in):
            state.training_in, notice = 0, f"The server stopped while this table was being trained. {KEPT}"
            project.save()
        if state.trained_table_id:
            try:
                emulator = load(path / EMULATOR)
                state.view.ranges = emulator.space.stored_ranges(state.view.ranges)
                project.emulator = state.view.showing(emulator)
            except InputError as error:
                notice = f"{error} The table is intact, so Train will make the emulator again."
        return project, notice

    @classmethod
    def salvage(cls, damaged: Path, path: Path) -> Project:
        """A new project from what is intact in a folder: its emulator, which holds a table too, or else its table."""
        project = None
        with suppress(InputError):
            project = cls.create(path, load(damaged / EMULATOR), {"files": [damaged.name]})
        project = project or cls.create(path, read_tables(damaged)[0], {})
        with suppress(InputError), project.changing_findings() as view:
            read_findings(damaged, view)
        return project

    def catch_up(self) -> None:
        """Take in what another server has stored, in place, since the pages hold on to the draft and the view."""
        with self._storing, suppress(InputError):  # if it has gone, the next change stores it anew
            if not self.folder.changed_elsewhere or self.folder.unsaved:
                return
            stored = Project.restore(self.folder.path or Path())[0]
            for ours, theirs in ((self.draft, stored.draft), (self.view, stored.view)):
                vars(ours).update(vars(theirs))
            self.state = replace(stored.state, draft=self.draft, view=self.view)
            self.folder, self.table, self.test = stored.folder, stored.table, stored.test
            self.emulator = stored.emulator and self.view.showing(stored.emulator)

    @property
    def draft(self) -> Draft:
        return self.state.draft

    @property
    def view(self) -> View:
        return self.state.view

    @property
    def runs(self) -> Runs:
        return self.draft.runs(self.table)

    @property
    def training(self) -> bool:
        return self.job is not None and self.job.active

    @property
    def out_of_date(self) -> bool:
        if self.emulator is None:
            return False
        return self.state.table_id != self.state.trained_table_id or not self.draft.gives(self.emulator.recipe)

    def save(self, tables: bool = False, emulator: bool = False, findings: bool = False) -> None:
        """The state, and the larger parts if they have changed. Unseen work is never overwritten: ours moves aside."""
        with self._storing:
            folder = self.folder
            if folder.path and folder.changed_elsewhere:
                folder.path, tables, emulator, findings = folder.path.with_name(new_id()), True, True, True
            if tables or TABLES in folder.unsaved:
                folder.write_tables(self.table, self.test)
            if self.emulator and (emulator or EMULATOR in folder.unsaved):
                folder.write_emulator(self.emulator)
            if findings or FINDINGS in folder.unsaved:
                folder.write_findings(self.view)
            folder.write_state(self.state)

    @contextmanager
    def changing_findings(self) -> Iterator[View]:
        """One tab at a time changes them, starting from what any other server has stored."""
        with self._storing:
            self.catch_up()
            yield self.view
            self.save(findings=True)

    def relabel(self, labels: dict[str, str], units: dict[str, str]) -> None:
        self.view.labels, self.view.units = labels, units
        self._show_afresh()

    def set_formula(self, name: str, text: str | None) -> None:
        """It becomes the output on show. With no text, it is removed."""
        assert self.emulator
        formulas = {key: each for key, each in (self.view.formulas | {name: text}).items() if each is not None}
        book, trial = self.emulator.formula_book, replace(self.emulator, formulas=formulas).formula_book
        if text is not None:
            if fault := trial.fault_in(name):
                raise InputError(fault)
            self.view.controls["output"] = name
        elif users := [each for each in formulas if trial.fault_in(each) and not book.fault_in(each)]:
            raise InputError(f"{quoted(name)} is used by {listed(users)}. Remove that first.")
        self.view.formulas = formulas
        self.view.carry_over(self.emulator, self.emulator)
        self.id = new_id()  # a control may have held the name
        self._show_afresh()
        self.save()

    def _show_afresh(self) -> None:
        """A new copy, since results that were remembered for the old one may rest on its labels or formulas."""
        self.emulator = self.emulator and self.view.showing(self.emulator)

    def set_test(self, test: Table | None) -> None:
        if test is not None:  # a fault in it is told now, and not when Train is pressed
            SecondTable(test.frame, prepare(self.table.frame, self.draft.recipe, for_scores=False))
        self.test, self.state.table_id = test, new_id()
        self.save(tables=True)

    def add_runs(self, runs: Table) -> None:
        recipe = self.draft.recipe
        for name in filter(None, [recipe.group, recipe.weight, *recipe.keep]):
            if name not in runs.frame or runs.frame[name].isna().any():
                raise InputError(f"Training groups, weights or filters by '{name}'. Fill it in for every new run.")
        longer, before = append_runs(self.table, runs), len(self.table.frame)
        ids = setting_ids(longer.frame)
        if not (new := ids[before:] > ids[:before].max()).any():
            raise InputError("These runs are in the table already, results and all. Press Train to learn from them.")
        self.table = longer if new.all() else append_runs(self.table, replace(runs, frame=runs.frame[new]))
        self.state.rows, self.state.source, self.state.table_id = len(self.table.frame), {}, new_id()
        self.save(tables=True)
        self.train()

    def train(self) -> None:
        if self.draft.in_doubt:
            raise InputError(f"First say on the Data page whether {listed(self.draft.in_doubt)} were set or came out.")
        self.draft.recipe.check()
        arguments = {"frame": self.table, "recipe": self.draft.recipe, "test": self.test, "source": self.state.source}
        self.cancel()
        self.job = self._job(train_by, arguments, on_end=partial(self._finish, self.state.table_id))
        self.state.training_in = os.getpid()
        self.save()
        QUEUE.submit(self.job)

    def add_summary(self, summary: Summary) -> None:
        """As an output, which is then the one on show."""
        if np.nanmin(values := summary.of_runs(self.runs.curves[summary.curve])) == np.nanmax(values):
            raise InputError(f"{quoted(summary.name)} is the same in every run, so there is nothing to predict.")
        self.draft.set_role(summary.name, "output", self.table)
        self.view.controls["output"] = summary.name
        self.save()

    def cancel(self) -> None:
        for job in filter(None, [self.job, self.calibration]):
            QUEUE.cancel(job)

    def _finish(self, table_id: str, emulator: Emulator | None) -> None:
        self.catch_up()
        self.state.training_in = 0
        if emulator is not None:
            if self.view.carry_over(self.emulator or emulator, emulator):
                self.id = new_id()  # which draws every control afresh
            self.emulator, self.state.trained_table_id = self.view.showing(emulator), table_id
        self.save(emulator=emulator is not None)

    def refitting(self, function: Callable[..., Any], emulator: Emulator, **arguments: Any) -> Job:
        """A question that needs further fits, such as a learning curve. It is started once."""

        def start() -> Job:
            job = self._job(function, {"emulator": emulator, **arguments})
            QUEUE.submit(job)
            return job

        return remembered(emulator, (function.__name__, repr(arguments)), start)

    def calibrate(self, question: str, **options: Any) -> None:
        """The posterior is kept with the `question`, by which it is later known to be out of date."""

        def keep(posterior: Posterior | None) -> None:
            self.catch_up()
            if posterior and self.emulator:
                posterior.keep_in(self.emulator)
                self.view.posterior["question"] = question
                self.save()

        if self.emulator and not (self.calibration and self.calibration.active):
            self.calibration = self.in_background(partial(calibrate, self.emulator, **options), on_end=keep)

    def in_background(self, call: Callable[..., Any], **options: Any) -> Job:
        self._require_trainer()
        QUEUE.submit(job := Job(call, **options))
        return job

    def _job(self, function: Callable[..., Any], arguments: dict[str, Any], **options: Any) -> Job:
        cache = cache_of(self._require_trainer().parent)
        return Job(partial(function, **arguments, dask=SITE.dask, cache=cache), **options)

    def _require_trainer(self) -> Path:
        if SITE.view_only or self.folder.path is None:
            raise InputError("This needs training, which is turned off in a view-only dashboard.")
        return self.folder.path


def cache_of(workspace: Path) -> Path:
    """A visitor to a shared server has a cache of their own, which goes when they delete their work."""
    return cache_folder() if workspace.name == OWN else cache_folder() / workspace.name
