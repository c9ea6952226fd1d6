"""Scores by group of questions, as in Guo's Table 2, and counts by kind of error."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from squad_reader.analysis.error_kinds import Kind
from squad_reader.analysis.figures import Plot, add_legend, series_style, with_legend
from squad_reader.analysis.question_types import QUESTION_TYPES, TYPE_RULE, question_type
from squad_reader.analysis.runs import Run
from squad_reader.analysis.tables import Cell, Table, percent
from squad_reader.data.questions import QuestionSet
from squad_reader.data.texts import Texts
from squad_reader.examples import Example

# The shortest length of each band, in tokens.
ANSWER_BANDS = (0, 1, 2, 3, 4, 6, 11)
CONTEXT_BANDS = (0, 100, 150, 200, 300)


@dataclass(frozen=True)
class Breakdown:
    """The questions, divided into groups. Each group is a mask over them."""

    name: str
    groups: Mapping[str, np.ndarray]
    note: str

    @property
    def title(self) -> str:
        return f"Scores by {self.name.lower()}"

    def table(self, runs: Sequence[Run]) -> Table:
        columns: dict[str, Mapping[str, Cell]] = {
            "Questions": {group: int(mask.sum()) for group, mask in self.groups.items()}
        }
        for metric in ("F1", "EM"):
            columns |= {_heading(metric, run, runs): self._means(run, metric) for run in runs}
        return Table.from_columns(self.title, columns, self.note)

    def plot(self, runs: Sequence[Run]) -> Plot:
        size = with_legend((4.6, 0.7 + 0.27 * len(self.groups)), len(runs))
        return Plot(self.title, lambda figure: self._draw(runs, figure), size)

    def _means(self, run: Run, metric: str) -> dict[str, float | None]:
        scores = run.scores[metric]
        return {group: percent(scores[mask]) for group, mask in self.groups.items()}

    def _draw(self, runs: Sequence[Run], figure: Figure) -> None:
        panels = figure.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.08})
        places = np.arange(len(self.groups))
        offsets = np.linspace(-0.5, 0.5, len(runs) + 2)[1:-1]  # Equal scores do not hide one another.
        for axes, metric in zip(panels, ("F1", "EM"), strict=True):
            for index, (run, offset) in enumerate(zip(runs, offsets, strict=True)):
                means = list(self._means(run, metric).values())
                axes.plot(means, places + offset, linestyle="", clip_on=False, **series_style(index))
            axes.set(xlabel=metric, xlim=(0, 100), ylim=(len(places) - 0.5, -0.5))
            axes.set_yticks(places + 0.5, minor=True)
            axes.grid(axis="x")
            axes.grid(axis="y", which="minor")  # Lines between the groups.
            axes.tick_params(axis="y", which="both", length=0)
        panels[0].set_yticks(places, [f"{group} (n = {mask.sum():,})" for group, mask in self.groups.items()])
        panels[0].set_ylabel(self.name)
        add_legend(figure, [(run.name, line) for run, line in zip(runs, panels[0].lines, strict=True)])


def breakdowns(examples: Sequence[Example]) -> list[Breakdown]:
    """By question type, answer length and context length. Empty groups are left out."""
    types = np.array([question_type(example.question) for example in examples])
    answer_lengths = Texts([example.answers[0].text if example.answers else "" for example in examples]).lengths
    data = QuestionSet(examples)
    context_lengths = data.contexts.lengths[data.context_of]
    return [
        Breakdown(name, {group: mask for group, mask in groups.items() if mask.any()}, note)
        for name, groups, note in (
            ("Question type", {name: types == name for name in QUESTION_TYPES}, TYPE_RULE),
            ("Answer length", _bands(answer_lengths, ANSWER_BANDS), "In tokens, of the first true answer."),
            ("Context length", _bands(context_lengths, CONTEXT_BANDS), "In tokens."),
        )
    ]


def error_table(runs: Sequence[Run]) -> Table:
    """How many answers are of each kind."""
    columns: dict[str, Mapping[str, Cell]] = {}
    for run in runs:
        counts = Counter(outcome.kind for outcome in run.outcomes)
        columns[_heading("Questions", run, runs)] = {kind.label: counts[kind] for kind in Kind}
        columns[_heading("%", run, runs)] = {kind.label: 100 * counts[kind] / counts.total() for kind in Kind}
    return Table.from_columns("Answers by kind", columns)


def _bands(lengths: np.ndarray, starts: Sequence[int]) -> dict[str, np.ndarray]:
    """A band is named "4 to 5", since a spreadsheet takes "4-5" for a date."""
    names = [str(low) if high == low + 1 else f"{low} to {high - 1}" for low, high in pairwise(starts)]
    bands = np.digitize(lengths, starts[1:])
    return {name: bands == band for band, name in enumerate([*names, f"{starts[-1]} or more"])}


def _heading(measure: str, run: Run, runs: Sequence[Run]) -> str:
    return f"{measure}, {run.name}" if len(runs) > 1 else measure
