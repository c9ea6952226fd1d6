"""Figures of a data set: Pearson's 1 to 3, Guo's 1, and the question types."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from squad_reader.analysis.figures import Plot, series_style
from squad_reader.analysis.question_types import QUESTION_TYPES
from squad_reader.analysis.statistics import DataStatistics, Limits

MOST_BINS = 70


def data_plots(splits: Mapping[str, DataStatistics], limits: Limits) -> list[Plot]:
    """Each figure shows all the splits."""

    def histogram(title: str, unit: str, measure: Callable[[DataStatistics], np.ndarray], limit: int = 0) -> Plot:
        values = {name: measure(split) for name, split in splits.items() if len(measure(split))}
        return Plot(title, partial(_draw_histogram, values, f"{title} ({unit})", limit))

    plots = [
        histogram("Context length", "tokens", lambda split: split.context_lengths, limits.context_len),
        histogram("Question length", "tokens", lambda split: split.question_lengths, limits.question_len),
        Plot("Question types", partial(_draw_types, splits)),
    ]
    if any(split.has_answer.any() for split in splits.values()):
        plots += [
            histogram("Answer length", "tokens", lambda split: split.answer_lengths, limits.max_answer_len),
            histogram("Answer start", "tokens into the context", lambda split: split.answer_starts),
            histogram("Answer position", "% of the context", lambda split: split.answer_positions),
        ]
    return plots


def _draw_histogram(splits: Mapping[str, np.ndarray], x_label: str, limit: int, figure: Figure) -> None:
    axes = figure.subplots()
    largest = max(int(values.max()) for values in splits.values())
    width = math.ceil((largest + 1) / MOST_BINS)  # A whole number, so that each bin holds as many possible values.
    edges = np.arange(0, largest + width + 1, width) - 0.5
    for index, (name, values) in enumerate(splits.items()):
        shares = 100 * np.histogram(values, edges)[0] / len(values)
        filled = index == 0
        colour = series_style(index)["color"]
        axes.stairs(shares, edges, fill=filled, alpha=0.45 if filled else 1, color=colour, label=name)
    if 0 < limit <= largest:
        axes.axvline(limit + 0.5, color="black", linestyle=":", linewidth=1, label=f"limit, {limit}")
    axes.set(xlabel=x_label, ylabel="% of questions")
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    axes.legend()


def _draw_types(splits: Mapping[str, DataStatistics], figure: Figure) -> None:
    axes = figure.subplots()
    places, width = np.arange(len(QUESTION_TYPES)), 0.8 / len(splits)
    for index, (name, split) in enumerate(splits.items()):
        offset = width * (index - (len(splits) - 1) / 2)
        style = {"color": series_style(index)["color"], "alpha": 1 if index else 0.45}
        axes.bar(places + offset, list(split.type_shares().values()), width, label=name, **style)
    axes.set_xticks(places, QUESTION_TYPES)
    axes.set(xlabel="Question type", ylabel="% of questions")
    axes.legend()
