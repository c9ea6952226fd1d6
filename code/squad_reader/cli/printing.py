"""Tables and coloured text, for stdout."""

import rich.box
import rich.table
from rich.console import Console, RenderableType
from rich.text import Text

from squad_reader.analysis.tables import Table, cell_text
from squad_reader.cli.terminal import printable


def has_colour() -> bool:
    """False if stdout is piped, or NO_COLOR is set."""
    console = Console()
    return console.color_system is not None and not console.no_color


def print_text(text: Text) -> None:
    """Print styled text, and leave its wrapping to the terminal."""
    print(_rendered(text, soft_wrap=True), end="")


def print_table(table: Table) -> None:
    """Print a table under its title, and then a blank line."""
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(table.header):
        grid.add_column(Text(printable(name)), justify="right" if index else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*(Text(printable(cell_text(cell))) for cell in row))
    print_text(Text(table.title, "bold"))
    print(_rendered(grid), table.note and f"{table.note}\n", sep="")


def _rendered(content: RenderableType, soft_wrap: bool = False) -> str:
    """Rich does not write it itself, since it would turn a closed pipe into exit status 1."""
    console = Console(color_system="auto" if has_colour() else None)
    with console.capture() as capture:
        console.print(content, soft_wrap=soft_wrap)
    return capture.get()
