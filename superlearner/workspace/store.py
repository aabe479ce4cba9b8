"""A project's folder on disk. docs/reference/file-format.md describes it."""

import json
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np

from superlearner.emulator import (
    Emulator,
    Recipe,
    frame_from_array,
    frame_to_array,
    pack_findings,
    to_archive,
    unpack_findings,
)
from superlearner.errors import InputError
from superlearner.storage import MALFORMED, Archive, atomic_write, describe_disk_error, make_private, to_json, upgraded
from superlearner.tables import Table
from superlearner.workspace.draft import Draft
from superlearner.workspace.migrations import MIGRATIONS
from superlearner.workspace.view import View

STATE, TABLES, EMULATOR, FINDINGS = "state.json", "table.zip", "result.emulator", "findings.zip"
DELETED = "deleted.json"  # what the state is called while its deletion can still be undone
VERSION = 2  # of the whole folder


def new_id() -> str:
    return secrets.token_hex(6)


@dataclass
class State:
    """The small part of a project, which is saved on every change."""

    name: str
    rows: int
    draft: Draft
    view: View
    source: dict[str, Any] = field(default_factory=dict)  # the files and options that the table was read with
    origin: str = ""  # set where it is a visitor's copy of the file that the server was started on
    table_id: str = field(default_factory=new_id)  # changes with the table or the test table
    trained_table_id: str = ""  # empty until it is trained
    training_in: int = 0  # the process of the server that is training it
    changed: float = field(default_factory=time.time)


@dataclass(eq=False)
class Folder:
    path: Path | None  # None if the project is not to be kept
    unsaved: dict[str, str] = field(default_factory=dict)  # by file, why it could not be written
    seen: bytes | None = None  # the state on disk, as it was last read or written here

    @property
    def changed_elsewhere(self) -> bool:
        """Whether another server has written or deleted it since."""
        if self.path is None or self.seen is None:
            return False
        try:
            return (self.path / STATE).read_bytes() != self.seen
        except OSError as error:
            return isinstance(error, FileNotFoundError)

    def write_state(self, state: State) -> None:
        state.changed = time.time()
        draft = vars(state.draft) | {"recipe": state.draft.recipe.to_dict()}
        view = {name: part for name, part in vars(state.view).items() if name not in ("findings", "removed")}
        stored = {"version": VERSION, **vars(state), "draft": draft, "view": view}
        if self.unsaved.keys() & {TABLES, EMULATOR} and state.trained_table_id:
            stored["trained_table_id"] = "unsaved"  # so that what is on disk does not pass as up to date
        content = to_json(stored).encode()
        self._write(STATE, lambda file: file.write(content))
        self.seen = self.seen if STATE in self.unsaved else content

    def read_state(self) -> State:
        assert self.path is not None
        with _reading(self.path / STATE):
            self.seen = (self.path / STATE).read_bytes()
            return _parsed(self.seen)

    def write_tables(self, table: Table, test: Table | None) -> None:
        tables = {"table": table} if test is None else {"table": table, "test": test}
        about = {
            name: {key: value for key, value in vars(each).items() if key != "frame"} for name, each in tables.items()
        }

        def write(file: IO[bytes]) -> None:
            Archive(about, {f"{name}.parquet": frame_to_array(each.frame) for name, each in tables.items()}).write(file)

        self._write(TABLES, write)

    def write_emulator(self, emulator: Emulator) -> None:
        self._write(EMULATOR, lambda file: to_archive(emulator).write(file))

    def write_findings(self, view: View) -> None:
        """Apart from the state, since their figures are large."""
        arrays: dict[str, np.ndarray] = {}
        manifest = {
            "findings": pack_findings(view.findings, "finding", arrays),
            "removed": pack_findings([each for _, each in view.removed], "removed", arrays),
            "places": [place for place, _ in view.removed],
        }
        self._write(FINDINGS, Archive(manifest, arrays).write)

    def _write(self, name: str, write: Callable[[IO[bytes]], object]) -> None:
        """A disk fault loses nothing: the project stays in memory, and the pages say that it is not kept."""
        if self.path is None:
            return
        try:
            with atomic_write(make_private(self.path) / name) as file:
                write(file)
            self.unsaved.pop(name, None)
        except OSError as error:
            self.unsaved[name] = describe_disk_error(error)


def read_state(file: Path) -> State:
    with _reading(file):
        return _parsed(file.read_bytes())


def _parsed(content: bytes) -> State:
    stored = json.loads(content)
    stored = upgraded(stored, stored.pop("version", 1), VERSION, MIGRATIONS)
    draft = Draft(**stored["draft"] | {"recipe": Recipe(**stored["draft"]["recipe"])})
    return State(**stored | {"draft": draft, "view": View(**stored["view"])})


def read_tables(path: Path) -> tuple[Table, Table | None]:
    with _reading(path / TABLES):
        archive = Archive.read(path / TABLES)
        tables = {
            name: Table(frame_from_array(archive.arrays[f"{name}.parquet"]), **about)
            for name, about in archive.manifest.items()
        }
        return tables["table"], tables.get("test")


def read_findings(path: Path, view: View) -> None:
    """Into the view, if the folder has any."""
    if (path / FINDINGS).exists():
        with _reading(path / FINDINGS):
            archive = Archive.read(path / FINDINGS)
            kept, removed = (
                unpack_findings(archive.manifest[name], archive.arrays) for name in ("findings", "removed")
            )
            view.removed = list(zip(map(int, archive.manifest["places"]), removed, strict=True))
            view.findings[:] = kept  # in place, since an emulator may share the list


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, *MALFORMED) as error:
        reason = error if isinstance(error, InputError) else "it is damaged or gone from the disk"
        raise InputError(f"The stored work in '{file.parent.name}/{file.name}' cannot be opened: {reason}.") from error
