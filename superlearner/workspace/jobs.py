"""Work that fits candidates, one job at a time, in a separate process that is kept warm between them."""

import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

IDLE_SECONDS = 600
FAULT = "Training stopped on a fault in Superlearner itself. The details are in its terminal window."
KEPT = "Finished fits are kept, so Train carries on from there."


class Status(Enum):
    QUEUED, RUNNING, DONE, FAILED, CANCELLED = range(5)


@dataclass(eq=False)
class Job:
    call: Callable[..., Any] | None  # takes `progress`. It is dropped at the end, with all that it holds
    on_end: Callable[[Any], None] = lambda result: None  # is given the result, or None
    status: Status = Status.QUEUED
    progress: Any = None  # the last that was reported
    result: Any = None
    message: str = ""
    seconds: float = 0.0

    @property
    def active(self) -> bool:
        return self.status in (Status.QUEUED, Status.RUNNING)


class JobQueue:
    def __init__(self) -> None:
        self._jobs: deque[Job] = deque()  # the first is the one that runs
        self._changed = threading.Condition()
        self._trainer: subprocess.Popen[bytes] | None = None
        self._runner: threading.Thread | None = None
        self._closed = False

    def submit(self, job: Job) -> None:
        with self._changed:
            self._jobs.append(job)
            self.warm_up()
            self._changed.notify()

    def ahead_of(self, job: Job) -> int:
        with self._changed:
            return self._jobs.index(job) if job in self._jobs else 0

    def cancel(self, job: Job) -> None:
        with self._changed:
            if job.status == Status.RUNNING:
                self._stop_trainer()
            if job.active:
                self._end(job, Status.CANCELLED, f"Training was cancelled. {KEPT}")

    def warm_up(self) -> None:
        """Start the trainer ahead of need, since loading its libraries takes longer than many a training."""
        with self._changed:
            if self._runner is None:
                self._runner = threading.Thread(target=self._run_jobs, daemon=True)
                self._runner.start()
            if self._trainer is None or self._trainer.poll() is not None:
                path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
                self._trainer = subprocess.Popen(
                    [sys.executable, "-P", "-m", "superlearner.workspace.trainer"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | {"PYTHONPATH": path, "PYTHONWARNINGS": "ignore"},
                    start_new_session=True,  # so that Ctrl+C reaches the server alone
                )

    def close(self) -> None:
        """Stop with the server. Jobs are not ended, so their work still says on disk that it was interrupted."""
        with self._changed:
            self._closed = True
            self._stop_trainer()

    def _run_jobs(self) -> None:
        while True:
            self._run_next()

    def _run_next(self) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._jobs and not self._closed, IDLE_SECONDS):
                self._stop_trainer()
                return
            self.warm_up()
            job, trainer, call = self._jobs[0], self._trainer, self._jobs[0].call
            job.status = Status.RUNNING
        assert trainer and trainer.stdin and trainer.stdout
        started = time.monotonic()
        try:
            trainer.stdin.write(pickle.dumps(call))  # whole first, since a page may add to the emulator meanwhile
            trainer.stdin.flush()
            while (reply := pickle.load(trainer.stdout))[0] == Status.RUNNING:
                job.progress = reply[1]
        except EOFError, OSError, pickle.UnpicklingError:
            trainer.kill()
            trainer.wait()
            reply = Status.FAILED, f"The training process was stopped from outside, perhaps for lack of memory. {KEPT}"
        except Exception:  # one visitor's job must not stop the queue for everyone
            traceback.print_exc()
            trainer.kill()
            trainer.wait()
            reply = Status.FAILED, FAULT
        with self._changed:
            job.seconds = time.monotonic() - started
            if job.active and not self._closed:
                self._end(job, *reply)

    def _end(self, job: Job, status: Status, outcome: Any) -> None:
        """`outcome` is the result, or else a message."""
        self._jobs.remove(job)
        job.result, job.message = (outcome, "") if status == Status.DONE else (None, outcome)
        try:
            job.on_end(job.result)
        except Exception:  # one visitor's result must not stop the queue for everyone
            traceback.print_exc()
            status, job.message = Status.FAILED, FAULT
        job.call, job.status = None, status

    def _stop_trainer(self) -> None:
        """Its workers watch it, and end with it."""
        if self._trainer is not None:
            with suppress(OSError):
                self._trainer.kill()
                self._trainer.wait()
            self._trainer = None


QUEUE = JobQueue()
