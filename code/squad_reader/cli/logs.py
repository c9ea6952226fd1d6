"""Where log lines go: to stderr, and to an experiment's log.txt."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from squad_reader.cli.terminal import printable

_logger = logging.getLogger("squad_reader")


class _Console(logging.Handler):
    """Writes above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(printable(prefix + record.getMessage()), file=sys.stderr)


class _File(logging.FileHandler):
    """Keeps users' text harmless to `cat`, and lets a full disk be reported like any other error."""

    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())

    def handleError(self, record: logging.LogRecord) -> None:
        raise


def log_to_stderr() -> None:
    """The line for each training step is at the debug level. On a terminal, the progress bar takes its place."""
    _logger.setLevel(logging.DEBUG)
    _logger.propagate = False
    _logger.handlers = [_Console(logging.INFO if sys.stderr.isatty() else logging.DEBUG)]


@contextmanager
def logging_to(path: Path) -> Iterator[None]:
    """Also append every line to a file."""
    handler = _File(path, encoding="utf-8")
    _logger.addHandler(handler)
    try:
        yield
    finally:
        _logger.removeHandler(handler)
        handler.close()
