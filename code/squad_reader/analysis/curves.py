"""Figures of training: Pearson's curves, and Guo's Figure 3."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from squad_reader.analysis.figures import Plot, add_legend, series_style, with_legend
from squad_reader.analysis.runs import Run


class Metric(NamedTuple):
    """What a curve's height shows."""

    label: str
    scale: float
    free_corner: Literal["upper right", "lower right", "best"]  # where such curves leave room for a legend


class Axis(NamedTuple):
    """What a curve runs along."""

    label: str
    scale: float
    key: str  # in the history's records


METRICS = {
    "loss": Metric("Loss", 1, "upper right"),
    "gradient_norm": Metric("Gradient norm", 1, "best"),
    "F1": Metric("F1", 100, "lower right"),
    "EM": Metric("EM", 100, "lower right"),
}
AXES = {"step": Axis("Step", 1, "step"), "time": Axis("Minutes of training", 1 / 60, "seconds")}
SPLIT_STYLES: dict[str, dict[str, Any]] = {"dev": {}, "train": {"linestyle": "--", "markerfacecolor": "white"}}
MOST_POINTS = 60
MOST_MARKERS = 8


def curve_plots(runs: Sequence[Run]) -> dict[str, list[Plot]]:
    """For "step" and for "time", a figure of each metric that any run has recorded."""
    recorded = {tag.partition("/")[2] for run in runs for record in run.history for tag in record}
    size = with_legend((4.6, 2.7), len(runs))
    shown = {name: metric for name, metric in METRICS.items() if name in recorded}
    return {
        by: [Plot(f"{metric.label} by {by}", partial(_draw, runs, name, axis), size) for name, metric in shown.items()]
        for by, axis in AXES.items()
        if shown
    }


def _draw(runs: Sequence[Run], name: str, axis: Axis, figure: Figure) -> None:
    axes, metric = figure.subplots(), METRICS[name]
    run_keys, split_keys = {}, {}
    for index, run in enumerate(runs):
        for split, style in SPLIT_STYLES.items():
            tag = f"{split}/{name}"
            x, y = _thinned(run.series(tag, axis.key)) * axis.scale, _thinned(run.series(tag)) * metric.scale
            if len(x):
                spacing = math.ceil(len(x) / MOST_MARKERS)
                axes.plot(x, y, markevery=slice(None, None, -spacing), **style, **series_style(index))
                run_keys[run.name] = Line2D([], [], linestyle="", **series_style(index))
                split_keys[split] = Line2D([], [], color="black", marker="o", **style)
    axes.set(xlabel=axis.label, ylabel=metric.label)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=axis.key == "step"))
    axes.grid()
    axes.legend(split_keys.values(), split_keys.keys(), loc=metric.free_corner, handlelength=3)
    add_legend(figure, list(run_keys.items()))


def _thinned(values: np.ndarray) -> np.ndarray:
    """A long series as the means of its stretches, which also smooths it."""
    if len(values) <= MOST_POINTS:
        return values
    return np.array([stretch.mean() for stretch in np.array_split(values, MOST_POINTS)])
