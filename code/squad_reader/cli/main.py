"""The `squad-reader` command."""

import importlib
import io
import sys

from squad_reader.cli import flags
from squad_reader.cli.errors import reporting_errors
from squad_reader.cli.logs import log_to_stderr


def main() -> None:
    """Run the module of this package that `--mode` names."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every locale can show every passage.
    with reporting_errors():
        log_to_stderr()
        command = flags.parse(sys.argv)
        importlib.import_module(f"squad_reader.cli.{command.options.mode}").run(command)
