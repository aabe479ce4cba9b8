"""Where things live on disk, and the archive that holds a cached fit, a workspace or a saved emulator."""

import io
import json
import math
import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import platformdirs

from superlearner.errors import InputError

MAX_ARCHIVE_BYTES = 4 * 2**30
MAX_MANIFEST_BYTES = 64 * 2**20
MANIFEST = "manifest.json"
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)  # what using damaged JSON raises


def cache_folder() -> Path:
    home = os.environ.get("SUPERLEARNER_HOME")
    return Path(home) / "cache" if home else platformdirs.user_cache_path("superlearner", appauthor=False) / "fits"


def workspaces_folder() -> Path:
    home = os.environ.get("SUPERLEARNER_HOME") or platformdirs.user_data_path("superlearner", appauthor=False)
    return Path(home) / "workspaces"


def make_private(folder: Path) -> Path:
    """Create a folder, and any parents that it lacks, for the owner alone."""
    if not folder.parent.exists():
        make_private(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """A file, readable by its owner only, that takes the place of `path` once it is whole."""
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".part")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def save_file(path: str | os.PathLike[str], write: Callable[[IO[bytes]], object]) -> None:
    try:
        with atomic_write(Path(os.path.expanduser(path))) as file:
            write(file)
    except OSError as error:
        raise InputError(f"'{path}' could not be saved: {describe_disk_error(error)}. Choose another place.") from error


def describe_disk_error(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def to_json(value: Any) -> str:
    return json.dumps(value, default=lambda numbers: np.asarray(numbers).tolist())


def upgraded[T](stored: T, version: int, current: int, migrations: Mapping[int, Callable[[T], T]]) -> T:
    """What an earlier release stored, in today's form. Each migration leads from its version to the next."""
    if version > current:
        raise InputError(f"a newer Superlearner saved it, in format version {version}. Upgrade Superlearner")
    for step in range(version, current):
        stored = migrations[step](stored)
    return stored


@dataclass(frozen=True)
class Archive:
    """A zip of one JSON manifest and named arrays. Reading one runs no code from it."""

    manifest: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def write(self, file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(MANIFEST, json.dumps(self.manifest, allow_nan=False), zipfile.ZIP_DEFLATED)
            for name, array in self.arrays.items():
                raw = name.endswith(".parquet")
                with archive.open(name if raw else f"{name}.npy", "w", force_zip64=True) as member:
                    if raw:
                        member.write(array.data)
                    else:
                        np.lib.format.write_array(member, np.asarray(array, order="C"), (1, 0), allow_pickle=False)

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        self.write(file)
        return file.getvalue()

    @classmethod
    def read(cls, file: Path | IO[bytes]) -> Archive:
        try:
            with zipfile.ZipFile(file) as archive:
                if MANIFEST not in archive.namelist():
                    raise InputError("it is a zip file of something else")
                size = sum(member.file_size for member in archive.infolist())
                if size > MAX_ARCHIVE_BYTES or archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
                    raise InputError(f"it unpacks to more than the limit of {MAX_ARCHIVE_BYTES // 2**30} GB")
                manifest = json.loads(archive.read(MANIFEST))
                arrays = {
                    name.removesuffix(".npy"): _read_array(name, archive.read(name))
                    for name in archive.namelist()
                    if name.endswith((".npy", ".parquet"))
                }
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, TypeError) as error:
            raise InputError("it is cut off, damaged or another kind of file") from error
        if not isinstance(manifest, dict):
            raise InputError("it is a zip file of something else")
        return cls(manifest, arrays)


def _read_array(name: str, content: bytes) -> np.ndarray:
    if name.endswith(".parquet"):
        return np.frombuffer(content, np.uint8)
    # np.load would allocate whatever size the header claims.
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "biuf" or fortran_order or math.prod(shape) * dtype.itemsize != len(content) - stream.tell():
        raise ValueError(f"{name} does not match its header")
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape).copy()
