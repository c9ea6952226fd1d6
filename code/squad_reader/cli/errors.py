"""How a command ends when something goes wrong: one line and an exit status, never a traceback."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from squad_reader.cli.terminal import printable
from squad_reader.errors import UserError

# As a shell reports them: 128 plus the signal's number.
EXIT_INTERRUPTED = 130
EXIT_BROKEN_PIPE = 141


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Exit 1 with an `error:` line for what the user can fix; exit quietly on Ctrl-C or a closed pipe."""
    try:
        yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        _exit(EXIT_INTERRUPTED)
    except BrokenPipeError:
        _exit(EXIT_BROKEN_PIPE)
    except (UserError, OSError) as error:
        _fail(str(error))
    except MemoryError:
        _fail("Out of memory. Close other programs, or use a smaller input or batch size.")


def _fail(message: str) -> NoReturn:
    print("error:", printable(message).replace("\n", " "), file=sys.stderr)
    _exit(1)


def _exit(status: int) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
