"""Figures of what the network attended to, and where it thought that the answer began and ended."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from squad_reader.analysis.error_kinds import Kind
from squad_reader.analysis.figures import Plot, label, series_style
from squad_reader.analysis.outcomes import Outcome
from squad_reader.data.tokens import covering
from squad_reader.inference.answers import Inspection

ROWS = 26  # context tokens in a heat map
COLUMNS = 30  # question tokens
LONGEST_TOKEN = 14  # characters

Tokens = tuple[int, int]  # the first and the last


def typical(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """For each kind of answer, the one whose context has the median length."""
    chosen = []
    for kind in Kind:
        fitting = [o for o in outcomes if o.kind is kind and o.true_span and o.answer.text]
        if fitting:
            chosen.append(sorted(fitting, key=lambda outcome: len(outcome.example.context))[len(fitting) // 2])
    return chosen


def heat_map(outcome: Outcome, inspection: Inspection) -> Plot:
    """The whole context's probabilities, above the attention near the two spans."""
    return Plot(f"Attention: {outcome.kind.label.lower()}", partial(_draw, outcome, inspection), size=(4.2, 6.2))


def _draw(outcome: Outcome, inspection: Inspection, figure: Figure) -> None:
    assert outcome.true_span
    true = covering(inspection.context_spans, *outcome.true_span)
    predicted = covering(inspection.context_spans, outcome.answer.start, outcome.answer.end)
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=[1, 3.4]).flat
    _draw_probabilities(top.subplots(), inspection, true)

    rows = _nearest_positions(len(inspection.context_spans), [*true, *predicted])
    words = _words(outcome.example.context, inspection.context_spans[rows])
    question = _words(outcome.example.question, inspection.question_spans[:COLUMNS])
    pointers = np.stack([inspection.start_probabilities, inspection.end_probabilities], axis=1)
    left, right, scale = bottom.subplots(1, 3, width_ratios=[16, 3, 0.5])
    shades = PowerNorm(0.5, vmin=0, vmax=1)  # By the square root, so that small weights show beside a large one.
    for axes, values, columns in (
        (left, inspection.attention[:, :COLUMNS], question),
        (right, pointers, ["start", "end"]),
    ):
        image = axes.imshow(values[rows], cmap="Blues", norm=shades, aspect="auto", interpolation="none")
        axes.set_xticks(range(len(columns)), columns, rotation=90)
        axes.set_yticks([])
        axes.tick_params(length=0, labelsize=8)
        axes.spines[:].set(visible=True, color="#bbbbbb")
        for gap in np.flatnonzero(np.diff(rows) > 1):
            axes.axhline(gap + 0.5, color="black", linestyle="--", linewidth=0.8)
    bottom.colorbar(image, cax=scale, ticks=[0, 0.1, 0.5, 1], format="%g")

    left.tick_params(axis="x", labelsize=min(8, 150 / len(question)))  # Smaller, if they would collide.
    left.set_yticks(range(len(rows)), words)
    for position, text in zip(rows, left.get_yticklabels(), strict=True):
        if true[0] <= position <= true[1]:
            text.set(fontweight="bold", color="#00674b")
        if predicted[0] <= position <= predicted[1]:
            text.set_bbox({"facecolor": "#ffe9c7", "edgecolor": "#8a4b00", "linewidth": 0.6, "pad": 1})


def _draw_probabilities(axes: Axes, inspection: Inspection, true: Tokens) -> None:
    edges = np.arange(len(inspection.context_spans) + 1) - 0.5
    axes.axvspan(true[0] - 0.5, true[1] + 0.5, color="#c5e6d6", linewidth=0, label="true span")
    axes.stairs(inspection.start_probabilities, edges, color=series_style(0)["color"], label="start")
    axes.stairs(inspection.end_probabilities, edges, color=series_style(1)["color"], linestyle="--", label="end")
    axes.set(xlim=edges[[0, -1]], xlabel="Context token", ylabel="Probability")
    axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), borderaxespad=0, borderpad=0.2)


def _nearest_positions(length: int, landmarks: Sequence[int]) -> np.ndarray:
    """The ROWS positions that lie nearest to any of the landmarks, in order."""
    distances = np.abs(np.arange(length)[:, None] - landmarks).min(axis=1)
    return np.sort(distances.argsort(kind="stable")[:ROWS])


def _words(text: str, spans: np.ndarray) -> list[str]:
    return [label(text[start:end], LONGEST_TOKEN) for start, end in spans]
