"""Tables as data, which a terminal and a page each lay out in their own way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    """A header and rows, whose first cells name them. A cell is None where there is nothing to measure."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    @classmethod
    def from_columns(cls, title: str, columns: Mapping[str, Mapping[str, Cell]], note: str = "") -> Table:
        """A table with a row for each key that any column has."""
        names = dict.fromkeys(name for column in columns.values() for name in column)
        rows = [[name, *(column.get(name) for column in columns.values())] for name in names]
        return cls(title, ["", *columns], rows, note)


def cell_text(cell: Cell) -> str:
    """A cell, as people read it."""
    if isinstance(cell, float):
        return f"{cell:,.2f}"
    if isinstance(cell, int):
        return f"{cell:,}"
    return "-" if cell is None else cell


def percent(values: np.ndarray) -> float | None:
    """The mean of truth values or fractions, out of 100."""
    return 100 * float(values.mean()) if len(values) else None
