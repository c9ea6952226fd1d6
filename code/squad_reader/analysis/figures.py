"""The look that all figures share, and their bytes."""

import io
import math
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart. Each series also has a marker of its own.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_MARKERS = "os^DvPX<>*hp"
_LEGEND_COLUMNS = 3
_LEGEND_ROW_INCHES = 0.18
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.unicode_minus": False,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "text.parse_math": False,  # Dollar signs in a passage are dollar signs.
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}


@dataclass(frozen=True)
class Plot:
    """A figure yet to be drawn. Its size is in inches."""

    title: str
    draw: Callable[[Figure], None]
    size: tuple[float, float] = (4.6, 3.0)

    def render(self, *formats: str) -> dict[str, bytes]:
        """A file's content for each format, such as "svg"."""
        files = {}
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure = Figure(figsize=self.size, layout="constrained")
            self.draw(figure)
            for name in formats:
                figure.savefig(file := io.BytesIO(), format=name, dpi=200)
                figure.set_layout_engine("none")  # The first format's layout serves the others.
                files[name] = file.getvalue()
        return files


def series_style(index: int) -> dict[str, Any]:
    """The colour and marker of a figure's series."""
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def add_legend(figure: Figure, entries: Sequence[tuple[str, Artist]]) -> None:
    """Put a legend above the axes, where it hides nothing."""
    names, keys = [label(name) for name, _ in entries], [key for _, key in entries]
    figure.legend(keys, names, loc="outside upper center", ncols=_LEGEND_COLUMNS, columnspacing=1, handletextpad=0.4)


def with_legend(size: tuple[float, float], entries: int) -> tuple[float, float]:
    """A figure's size, with room for such a legend."""
    return size[0], size[1] + _LEGEND_ROW_INCHES * math.ceil(entries / _LEGEND_COLUMNS)


def file_name(title: str) -> str:
    """The name under which a figure or table is saved, without a suffix."""
    return "-".join(re.findall(r"\w+", title.lower()))


def label(text: str, longest: int = 20) -> str:
    """The user's text, shortened in the middle, and without the characters that a font or an SVG file refuses."""
    text = "".join(character if character.isprintable() else "\N{REPLACEMENT CHARACTER}" for character in text)
    return text if len(text) <= longest else f"{text[: longest // 2 - 1]}…{text[-longest // 2 :]}"
