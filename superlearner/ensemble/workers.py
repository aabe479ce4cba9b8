"""Running fits through joblib: in this process, in worker processes, or on a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from multiprocessing import resource_tracker
from typing import Any

import joblib
import numpy as np
import psutil
from joblib.externals.loky import BrokenProcessPool
from joblib.externals.loky.backend import resource_tracker as loky_tracker

from superlearner.ensemble.fits import Fit, FitResult, Problem, run_fit
from superlearner.errors import InputError

ATTEMPTS = 3
MOST_WARMED = 4  # since each takes memory, whether or not a training comes
AS_THEY_FINISH = {"return_as": "generator_unordered", "batch_size": 1, "pre_dispatch": "all"}


class Workers(ExitStack):
    def __init__(self, features: np.ndarray, problems: Sequence[Problem], seed: int, n_jobs: int, dask: str | None):
        super().__init__()
        if n_jobs == 0:
            raise InputError("n_jobs is 0. Use 1 for this process alone, or -1 for all cores.")
        self.features, self.problems, self.seed, self.n_jobs, self.dask = features, problems, seed, n_jobs, dask
        self.notes: set[str] = set()
        self._parallel: joblib.Parallel | None = None

    @property
    def several(self) -> bool:
        return self.dask is not None or joblib.effective_n_jobs(self.n_jobs) > 1

    def run(self, fits: Sequence[Fit], here: bool = False) -> Iterator[tuple[Fit, FitResult]]:
        """Results in the order in which they finish. `here` spares small work the cost of starting workers."""
        if not fits or not self.several or (here and not self.dask and not self._parallel):
            yield from ((fit, run_fit(self.features, fit.problem, fit.choice, fit.fold, self.seed)) for fit in fits)
            return
        waiting = dict(enumerate(fits))
        self._parallel = self._parallel or self._start()
        for _ in range(ATTEMPTS):
            calls = [
                joblib.delayed(_numbered_fit)(number, self.features, fit.problem, fit.choice, fit.fold, self.seed)
                for number, fit in waiting.items()
            ]
            try:
                with _interrupts_held():
                    results = self._parallel(calls)
                for number, result in results:
                    yield waiting.pop(number), result
                return
            except BrokenProcessPool:
                self.notes.add("A worker process was stopped from outside, and its fits were run again.")
        raise InputError(
            "Worker processes keep being stopped, most likely for lack of memory. Finished fits are kept. "
            "Close other programs, untick the larger candidates or train on a share of the rows."
        )

    def _start(self) -> joblib.Parallel:
        if self.dask:
            shared = [self.features, *self.problems]
            with joblib.parallel_config("dask", client=self.enter_context(_connect(self.dask)), scatter=shared):
                return joblib.Parallel(-1, **AS_THEY_FINISH)
        return _local(self.n_jobs)


def warm_up() -> None:
    """Start a few workers and load their slowest library. loky keeps them for a training that comes within minutes."""
    if (count := min(joblib.effective_n_jobs(-1), MOST_WARMED)) > 1:
        with suppress(Exception):  # a training will meet the same fault, and name it
            list(_local(count)(joblib.delayed(_load_libraries)() for _ in range(count)))


def _load_libraries() -> None:
    import_module("lightgbm")


def _local(n_jobs: int) -> joblib.Parallel:
    # loky replaces a worker whose memory has grown, as it does in any large fit, and no work is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given to the executor")
    # With no memory mapping, a full disk cannot stop a training, and no table is left in a shared folder.
    with joblib.parallel_config("loky", inner_max_num_threads=1, initializer=_end_with_parent, initargs=(os.getpid(),)):
        return joblib.Parallel(n_jobs, max_nbytes=None, **AS_THEY_FINISH)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers that start meanwhile inherit this, so Ctrl+C cannot break into their imports with a traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    for tracker in (resource_tracker, loky_tracker):  # starting one lifts the mask
        tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _numbered_fit(number: int, *arguments: Any) -> tuple[int, FitResult]:
    return number, run_fit(*arguments)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('Dask is not installed. In the project folder, run: pip install ".[dask]"') from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address, and that it runs.") from error


def _end_with_parent(pid: int) -> None:
    """A worker would otherwise outlive a parent that is killed, which may happen before the worker has started."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to answer

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
