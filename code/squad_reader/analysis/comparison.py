"""Experiments side by side: Guo's Table 1, their settings, and how far their scores differ."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import combinations

import msgspec
import numpy as np

from squad_reader.analysis.bootstrap import CONFIDENCE, RESAMPLES, paired_interval
from squad_reader.analysis.runs import Run
from squad_reader.analysis.tables import Cell, Table, percent

_MAIN_SETTINGS = {
    "hidden_size": "Hidden size",
    "dropout": "Dropout",
    "learning_rate": "Learning rate",
    "batch_size": "Batch size",
}


def summary_table(runs: Sequence[Run], note: str) -> Table:
    """What each run is, what it cost and what it scores."""
    return Table.from_columns("Experiments", {run.name: _summary(run) for run in runs}, note)


def settings_table(runs: Sequence[Run]) -> Table:
    """The settings that differ, or all of them if none does."""
    everything = Table.from_columns("All settings", {run.name: _settings(run) for run in runs})
    differing = [row for row in everything.rows if len(set(row[1:])) > 1]
    return Table("Settings that differ", everything.header, differing) if differing else everything


def difference_table(runs: Sequence[Run]) -> Table:
    """For each pair of runs, the differences in F1 and EM, each with its interval."""
    rows = []
    for pair, gains in _gains(runs):
        row: list[Cell] = [pair]
        for differences in gains.values():
            row += [percent(differences), *paired_interval(100 * differences)]
        rows.append(row)
    note = (
        f"Low and high bound a {CONFIDENCE}% interval, from a paired bootstrap with {RESAMPLES:,} resamples of the "
        "questions. It allows for the choice of questions, but not for the training's seed."
    )
    return Table("Differences", ["A − B", "F1", "F1 low", "F1 high", "EM", "EM low", "EM high"], rows, note)


def disagreement_table(runs: Sequence[Run]) -> Table:
    """For each pair of runs, how often only one of them is right."""
    rows: list[list[Cell]] = [
        [pair, int((gains["EM"] > 0).sum()), int((gains["EM"] < 0).sum())] for pair, gains in _gains(runs)
    ]
    note = "By exact match. A filter under Examples lists these questions."
    return Table("Disagreements", ["A − B", "Only A right", "Only B right"], rows, note)


def _gains(runs: Sequence[Run]) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    """Each pair's name and, question by question, what the later run scores above the earlier."""
    for earlier, later in combinations(runs, 2):
        gains = {metric: scores - earlier.scores[metric] for metric, scores in later.scores.items()}
        yield f"{later.name} − {earlier.name}", gains


def _summary(run: Run) -> dict[str, Cell]:
    settings, norms = _settings(run), run.series("train/gradient_norm")
    last, cost = run.history[-1] if run.history else None, run.cost
    return {
        **{metric: percent(scores) for metric, scores in run.scores.items()},
        "Preset": run.preset,
        **{title: settings.get(name) for name, title in _MAIN_SETTINGS.items()},
        "Parameters": run.parameters,
        "Gradient norm, median": float(np.median(norms)) if len(norms) else None,
        "Gradient norm, largest": float(norms.max()) if len(norms) else None,
        "Training time (h:mm:ss)": str(timedelta(seconds=round(last["seconds"]))) if last else None,
        "Minutes per epoch": cost.minutes / cost.epochs if cost and cost.epochs else None,
        "Steps trained": int(last["step"]) if last else None,
        "Step scored": run.step,
    }


def _settings(run: Run) -> dict[str, Cell]:
    """Each setting as its flag would give it, since a table would round a learning rate."""
    return {
        name: ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
        for name, value in msgspec.structs.asdict(run.settings).items()
    }
