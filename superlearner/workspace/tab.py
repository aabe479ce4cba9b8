"""One tab of a visitor's browser, and the project that it shows."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from superlearner.emulator import MIN_ROWS, Emulator
from superlearner.errors import InputError
from superlearner.tables import Table, read_table
from superlearner.wording import counted
from superlearner.workspace.project import Project
from superlearner.workspace.site import ROOT, SITE
from superlearner.workspace.store import new_id
from superlearner.workspace.uploads import Reading
from superlearner.workspace.view import View
from superlearner.workspace.visitor import Visitor


class Tab:
    def __init__(self, visitor: Visitor) -> None:
        """Starts on what the server was started on, or else on what the visitor last opened."""
        self.visitor = visitor
        self.reading: Reading | None = None  # of the open table, kept so that its files can be read another way
        self.notice = ""  # said once, on whichever page is drawn next
        self.may_go_back = True  # to the table that it showed before a reload or a restart
        self._project = visitor.latest
        if self.project is None and SITE.opened is not None and (visitor.is_new or SITE.view_only):
            self._open_copy(SITE.opened)
        elif self.project is None and (path := visitor.last_opened()):
            with suppress(InputError):  # Recent work says why
                self.reopen(path)
        visitor.is_new = False

    @property
    def project(self) -> Project | None:
        return None if self._project is None or self._project.deleted else self._project

    @property
    def view(self) -> View:
        return self.project.view if self.project else self.visitor.view

    @property
    def stored_as(self) -> str:
        return self.project.folder.path.name if self.project and self.project.folder.path else ""

    def save(self) -> None:
        if self.project:
            self.project.save()
        else:
            self.visitor.save_view()

    def open(self, opened: Table | Emulator, source: dict[str, Any], continues: bool = False) -> Project:
        """`continues` marks another reading of the files that are open."""
        earlier = self.project if continues else None
        if isinstance(opened, Table):
            _require_trainable(opened)
            if earlier and opened.frame.equals(earlier.table.frame):
                self.notice = "That reading gives the same table."
                return earlier
        project = Project.create(self.visitor.new_path(), opened, source, earlier)
        self._switch_to(project)
        return project

    def open_example(self, name: str = "mosquito") -> None:
        about = json.loads((ROOT / "data" / f"{name}.json").read_text("utf-8"))
        table = read_table(ROOT / "data" / f"{name}.csv")
        for path, state in self.visitor.recent()[0].items():
            begun = state.trained_table_id or state.training_in
            if state.name == about["title"] and begun and state.rows == len(table.frame):
                self.reopen(path)
                return
        table = replace(table, name=about["title"], notes=[about["note"]], paired_outputs=about["outputs"])
        project = self.open(table, {})
        project.draft.change(outputs=about["outputs"], axis=about.get("axis"))
        project.relabel(about["labels"], about["units"])
        project.train()

    def reopen(self, path: Path) -> None:
        project, notice = self.visitor.project_at(path)
        if project is not self.project:
            self._switch_to(project)
            self.notice = notice or self.notice

    def go_back_to(self, stored_as: str) -> None:
        if self.may_go_back and stored_as.isalnum():
            with suppress(InputError):
                self._project, self.notice = self.visitor.project_at(self.visitor.folder / stored_as)

    def salvage(self, damaged: Path) -> None:
        self._switch_to(Project.salvage(damaged, damaged.with_name(new_id())))
        self.notice = "This is what was intact. Choices that were made since the last training may be missing."

    def _open_copy(self, opened: Table | Emulator) -> None:
        origin, self.may_go_back = f"open-{self.visitor.name} {SITE.origin}", False
        copies = [path for path, state in self.visitor.recent()[0].items() if state.origin == origin]
        if copies and not SITE.view_only:
            with suppress(InputError):
                self.reopen(copies[0])
        if self.project is None:
            project = Project.create(self.visitor.new_path(), opened, SITE.source)
            project.state.origin = origin
            self._switch_to(project)
            self.save()

    def _switch_to(self, project: Project) -> None:
        if self.project and self.project.training:
            self.notice = f"Training on {self.project.state.name} goes on. That table is under Recent work."
        self._project, self.reading = project, None
        self.visitor.hold(project)


def _require_trainable(table: Table) -> None:
    """Before it takes the place of what is open."""
    rows, columns = table.frame.shape
    if rows < MIN_ROWS or columns < 2:
        raise InputError(
            f"'{table.name}' has {counted(rows, 'row')} and {counted(columns, 'column')}. Training needs at least "
            f"{MIN_ROWS} rows, an input and an output. If the rest are in other files, choose them all together."
        )
