"""Finished fits on disk, keyed by content, candidate, our own code and library versions."""

import hashlib
import json
import os
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np

from superlearner.ensemble.fits import Fit, FitResult, Problem
from superlearner.errors import InputError
from superlearner.predictors import pack, unpack
from superlearner.storage import Archive, atomic_write, cache_folder, describe_disk_error, make_private

MAX_CACHE_BYTES = 2**30
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "lightgbm", "xgboost", "xgboost-cpu", "statsmodels")


@cache
def library_versions() -> dict[str, str]:
    versions = {"Python": platform.python_version()}
    for name in ("superlearner-dashboard", *_LIBRARIES):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


@cache
def _code_digest() -> str:
    package = Path(__file__).parents[1]
    sources = sorted(path for part in ("candidates", "predictors") for path in (package / part).rglob("*.py"))
    sources += [package / "ensemble" / "fits.py"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def _digest(*arrays: np.ndarray | None) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(b"-" if array is None else f"{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def cached_fits(folder: Path) -> list[Path]:
    return list(folder.glob("*.fit"))


def clear_cache(folder: Path) -> None:
    for path in cached_fits(folder):
        with suppress(OSError):
            path.unlink()


class FitCache:
    def __init__(self, features: np.ndarray, seed: int, folder: Path | None = None) -> None:
        self.folder = folder or cache_folder()
        self.notes: set[str] = set()
        self._features = features.shape[1]
        self._shared = [_digest(features), seed, _code_digest(), library_versions()]
        self._problems: dict[Problem, str] = {}
        self._unchecked_bytes = MAX_CACHE_BYTES  # so that the first write checks the size

    def get(self, fit: Fit) -> FitResult | None:
        path = self._path(fit)
        try:
            entry = Archive.read(path)
            spec = entry.manifest["predictor"]
            predictor = spec and unpack(spec, entry.arrays, self._features)
            result = FitResult(entry.manifest["seconds"], None if spec else entry.arrays["predicted"], predictor)
        except OSError:
            return None
        except InputError, KeyError:
            self.notes.add("A damaged entry in the cache was fitted again.")
            return None
        with suppress(OSError):
            os.utime(path)
        return result

    def put(self, fit: Fit, result: FitResult) -> None:
        if result.predicted is not None:
            spec, arrays = None, {"predicted": result.predicted}
        elif result.predictor is not None:
            spec, arrays = pack(result.predictor)
        else:
            return  # a failure may be the machine's, so it is tried again next time
        try:
            make_private(self.folder)
            with atomic_write(self._path(fit)) as file:
                Archive({"seconds": result.seconds, "predictor": spec}, arrays).write(file)
                self._unchecked_bytes += file.tell()
            if self._unchecked_bytes > MAX_CACHE_BYTES // 10:
                self._evict()
        except OSError as error:
            self.notes.add(f"Fits could not be cached ({describe_disk_error(error)}), so a repeat will redo them.")

    def _evict(self) -> None:
        """Drop the least recently used entries, leaving room for what is written before the next check."""
        self._unchecked_bytes = 0
        entries = []
        for path in filter(Path.is_file, cache_folder().rglob("*")):  # one limit for all the visitors
            with suppress(FileNotFoundError):  # another training may be evicting too
                entries.append((path.stat().st_mtime_ns, path.stat().st_size, path))
        kept = 0
        for _, size, path in sorted(entries, reverse=True):
            kept += size
            if kept > MAX_CACHE_BYTES * 0.9:
                path.unlink(missing_ok=True)

    def _path(self, fit: Fit) -> Path:
        problem = fit.problem
        if problem not in self._problems:
            between = problem.between.features if problem.between else None
            y = problem.y if problem.taught is None else problem.taught
            self._problems[problem] = _digest(problem.setting_ids, y, problem.weight, problem.fold, between)
        choice = {key: value for key, value in fit.choice.to_dict().items() if key != "name"}
        key = json.dumps([self._shared, self._problems[problem], problem.loss.name, choice, fit.fold], sort_keys=True)
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:40]}.fit"
