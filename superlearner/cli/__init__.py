"""The command line: it runs a command, and turns a mistake or a full disk into a message."""

import errno
import os
import shlex
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from superlearner.cli import commands
from superlearner.cli.parser import make_parser
from superlearner.errors import InputError
lazy from superlearner.tables import AmbiguityError, RolesError


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser, names = make_parser()
    if not words or words[0] not in (*names, "-h", "--help"):
        words.insert(0, "dashboard")
    arguments = parser.parse_args(words)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        with _quietly_interruptible() if arguments.run is commands.train else nullcontext():
            status = arguments.run(arguments)
        sys.stdout.flush()
    except InputError as error:
        print(f"superlearner: {_with_flags(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it ends
        if error.errno != errno.EPIPE:  # which is no fault, in `superlearner predict ... | head`
            print(f"superlearner: The output could not be written whole: {error.strerror}.", file=sys.stderr)
            return 1
        return 0
    return status or 0


@contextmanager
def _quietly_interruptible() -> Iterator[None]:
    """Cancelling loky's waiting work races with its own thread, which may then print a traceback."""

    def interrupt(*_: object) -> None:
        threading.excepthook = lambda _: None
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _with_flags(error: InputError) -> str:
    """The message, with the flags that would settle it."""
    if isinstance(error, RolesError) and error.inputs:
        return str(error).replace(f"inputs={error.inputs!r}", f"  --input {shlex.join(error.inputs)}")
    if not isinstance(error, AmbiguityError):
        return str(error)
    lines = [str(error)]
    for wording, value in error.choices.items():
        values = value if isinstance(value, list | tuple) else [{"True": "yes", "False": "no"}.get(repr(value), value)]
        lines.append("\n  " + " ".join(f'--{error.option} "{each}"' for each in values) + f"   {wording}")
    return "".join(lines)
