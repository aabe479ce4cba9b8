"""From a path or an upload to the bytes of each file in it, unpacked unless it is too large."""

import bz2
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from superlearner.errors import InputError
from superlearner.tables.refusals import check_size, refusing_damage
from superlearner.tables.table import AmbiguityError, Upload
from superlearner.wording import listed, quoted

File = str | os.PathLike[str] | Upload
Source = File | Sequence[File]
Selection = str | Sequence[str] | None

ZIP = b"PK\x03\x04", b"PK\x05\x06"
_OPENERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"\xfd7zXZ": lzma.open, rb"BZh[1-9]": bz2.open}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
DEEPEST = 3


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say which file an InputError is about."""
    try:
        yield
    except InputError as error:
        opening = "A question about" if isinstance(error, AmbiguityError) else "Cannot read"
        error.args = (f"{opening} {quoted(name, 200)}. {error}",)
        raise


def load_files(source: Source, member: Selection = None) -> list[Upload]:
    sources = source if isinstance(source, list | tuple) else [source]
    if not sources:
        raise InputError("No file was given. Choose a table of runs.")
    files = []
    for each in sources:
        if not isinstance(each, str | os.PathLike | Upload):
            raise InputError(f"A table is read from a path or an Upload(name, data), not from {type(each).__name__}.")
        with naming(each.name if isinstance(each, Upload) else os.fspath(each)):
            files += _unpack(each if isinstance(each, Upload) else _from_disk(Path(each)), member, DEEPEST)
            check_size(size=sum(len(file.data) for file in files))
    return files


def as_names(selection: str | Sequence[str]) -> list[str]:
    return list(map(str, selection if isinstance(selection, list | tuple) else [selection]))


def choose(names: list[str], wanted: Selection, option: str, noun: str) -> list[str]:
    """The sheets of a workbook, or the files of an archive, that are to be read."""
    if wanted is None and len(names) > 1:
        choices: dict[str, Any] = {name: name for name in names} | {f"All {len(names)} {noun}s together": tuple(names)}
        question = f"It has several {noun}s with tables: {listed(names)}. Choose which to read."
        raise AmbiguityError(question, option, choices)
    chosen = names if wanted is None else as_names(wanted)
    if absent := [name for name in chosen or [""] if name not in names]:
        raise InputError(f"It has no {noun} {listed(absent)}. Choose among {listed(names, 20)}.")
    return chosen


def is_workbook(data: bytes) -> bool:
    """For unpacked files, among which the only zips are workbooks."""
    return data.startswith((*ZIP, b"\xd0\xcf\x11\xe0"))


def _from_disk(path: Path) -> Upload:
    try:
        path = Path(os.path.expanduser(path))  # which leaves a name such as ~$runs.xlsx alone
        check_size(size=path.stat().st_size)
        with path.open("rb") as stream:
            return Upload(path.name, stream.read() if path.is_file() else _read_unless_too_large(stream))
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the file's name and place.") from None


def _unpack(file: Upload, member: Selection, depth: int) -> list[Upload]:
    opener = next((opener for magic, opener in _OPENERS.items() if re.match(magic, file.data)), None)
    is_tar = file.data.startswith((b"ustar\0", b"ustar  \0"), 257)
    if not (opener or is_tar or file.data.startswith(ZIP)):
        return [file]
    if not depth:
        raise InputError("It is an archive of archives. Unpack it, and choose the table itself.")
    with refusing_damage("It is cut off, damaged or locked with a password."):
        if is_tar:
            with tarfile.open(fileobj=io.BytesIO(file.data), mode="r:") as tar:
                sizes = {part.name: part.size for part in tar if part.isfile()}
                inner, member = _members(sizes, tar.extractfile, member), None
        elif opener:
            inner = [Upload(file.name, _read_unless_too_large(opener(io.BytesIO(file.data))))]
        else:
            archive = zipfile.ZipFile(io.BytesIO(file.data))
            if _WORKBOOK_PARTS & set(archive.namelist()):
                check_size(size=sum(part.file_size for part in archive.infolist()))
                return [file]
            sizes = {part.filename: part.file_size for part in archive.infolist()}
            inner, member = _members(sizes, archive.open, member), None
    files: list[Upload] = []
    for each in inner:
        files += _unpack(each, member, depth - 1)
        check_size(size=sum(len(file.data) for file in files))
    return files


def _members(sizes: dict[str, int], opened: Callable[[str], Any], member: Selection) -> list[Upload]:
    filled = [name for name, size in sizes.items() if size]
    names = [name for name in filled if not PurePosixPath(name).name.lower().startswith((".", "readme", "licen"))]
    if not names or "[Content_Types].xml" in names or "manifest.json" in names:
        raise InputError("It is an archive with no table in it. Choose a CSV, Excel, ODS or Parquet file.")
    chosen = choose(sorted(names), member, "member", "file")
    check_size(size=sum(sizes[name] for name in chosen))
    return [Upload(PurePosixPath(name).name, _read_unless_too_large(opened(name))) for name in chosen]


def _read_unless_too_large(stream: Any) -> bytes:
    unpacked, lines = io.BytesIO(), 0
    while block := stream.read(2**22):
        unpacked.write(block)
        lines += block.count(b"\n")
        check_size(size=unpacked.tell(), lines=lines)
    return unpacked.getvalue()
