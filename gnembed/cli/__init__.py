"""The command line."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from gnembed.cli.parser import build_parser
from gnembed.errors import GnembedError, InputError
from gnembed.text import printable

_INTERRUPTED = 130
_OBJECTS_A_COLLECTION, _LARGE_BLOCK = 100_000, 30 << 20


def main(argv: Sequence[str] | None = None) -> int:
    # The matrices are small: threads slow them down, and can change the last bits from run to run.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    if argv is None:
        _tune_memory()
    # A console or a pipe that is not UTF-8 must not turn a column's name into a crash.
    getattr(sys.stdout, "reconfigure", lambda **_: None)(errors="backslashreplace")
    try:
        arguments = build_parser().parse_args(argv)
        # Importing only the command that runs keeps start-up short.
        import_module(f"gnembed.cli.{arguments.module}").run(arguments)
        sys.stdout.flush()
    except GnembedError as error:
        return _fail(str(error), error.exit_status)
    except BrokenPipeError:
        # The reader, such as `head`, has what it wants. Python would flush once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{str(error.filename)!r}: " if error.filename else ""
        return _fail(
            f"{place}{error.strerror}. Check the path, its permissions and the disk.", InputError.exit_status
        )
    except KeyboardInterrupt:
        return _fail("interrupted.", _INTERRUPTED)
    return 0


def _tune_memory() -> None:
    """For a process that is gnembed's own."""
    # Nearly all the objects come from imports, and live to the end: searching them for cycles is wasted.
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    atexit.register(gc.freeze)
    # Once it has freed a block this large, glibc keeps smaller ones for reuse, and arrays stop page-faulting.
    bytes(_LARGE_BLOCK)


def _fail(message: str, status: int) -> int:
    print("gnembed:", "\n".join(map(printable, message.splitlines())), file=sys.stderr)
    return status
