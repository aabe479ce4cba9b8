"""The process that trains. It takes jobs on standard input, and ends when that closes."""

import os
import pickle
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any

import psutil

import superlearner.emulator.training  # noqa: F401  (loaded ahead of the first job)
from superlearner.ensemble.workers import warm_up
from superlearner.errors import InputError
from superlearner.workspace.jobs import FAULT, Status

REPORT_SECONDS = 0.2
FIRST_REPORTS = 5  # are all sent, so that the first score shows at once
NO_MEMORY = "Training ran out of memory. Finished fits are kept. Train on a share of the rows, or on fewer outputs."


def main() -> None:
    # Pages come first when cores are short. Worker processes inherit this.
    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", max(5, psutil.Process().nice())))
    # Workers and native libraries get neither pipe: they would print into one, and hold both open.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: queue.SimpleQueue[Callable[..., Any]] = queue.SimpleQueue()
    last_report, reports = 0.0, 0

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(incoming))
        finally:
            os._exit(0)

    def send(status: Status, content: object) -> None:
        pickle.dump((status, content), outgoing)
        outgoing.flush()

    def report(progress: object) -> None:
        nonlocal last_report, reports
        reports += 1
        if time.monotonic() - last_report > REPORT_SECONDS or reports <= FIRST_REPORTS:
            last_report = time.monotonic()
            send(Status.RUNNING, progress)

    for task in (listen, warm_up):
        threading.Thread(target=task, daemon=True).start()
    while True:
        try:
            call, reports = calls.get(), 0
            send(Status.DONE, call(progress=report))
        except InputError as error:
            send(Status.FAILED, str(error))
        except MemoryError:
            send(Status.FAILED, NO_MEMORY)
        except Exception:
            traceback.print_exc(file=sys.stderr)
            send(Status.FAILED, FAULT)


if __name__ == "__main__":
    main()
