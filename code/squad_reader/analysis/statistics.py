"""Measures of a data set, from which both papers chose their limits on length."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from squad_reader.analysis.question_types import QUESTION_TYPES, TYPE_RULE, question_type
from squad_reader.analysis.tables import Cell, Table, percent
from squad_reader.data.alignment import locate_answers
from squad_reader.data.questions import UNKNOWN, QuestionSet
from squad_reader.data.vocabulary import Vocabulary, fold
from squad_reader.examples import Example

PERCENTILES = {"Min": 0, "Median": 50, "90%": 90, "95%": 95, "99%": 99, "Max": 100}
POSITION_BANDS = 5


class Limits(NamedTuple):
    """The longest context, question and answer that a model takes whole, in tokens. A limit of 0 is no limit."""

    context_len: int
    question_len: int
    max_answer_len: int


class DataStatistics:
    """One file's measures, in tokens. As in the papers, a context counts once for each of its questions.

    Attributes:
        context_lengths, question_lengths: [questions].
        has_answer: [questions], whether an answer was found in the context.
        answer_lengths, answer_starts: [questions that have one].
        answer_positions: Those starts, as whole percentages of their contexts.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        self.data = QuestionSet(examples)
        self.located = locate_answers(examples)
        self.types = Counter(question_type(example.question) for example in examples)
        self.context_lengths = self.data.contexts.lengths[self.data.context_of]
        self.question_lengths = self.data.questions.lengths

        tokens = self.data.answer_tokens(self.located)
        self.has_answer = tokens[:, 0] != UNKNOWN
        self.answer_starts, ends = tokens[self.has_answer].T
        self.answer_lengths = ends - self.answer_starts + 1
        self.answer_positions = 100 * self.answer_starts // self.context_lengths[self.has_answer]

    def counts(self) -> dict[str, Cell]:
        examples = self.data.examples
        return {
            "Articles": len({example.title for example in examples if example.title}) or None,
            "Contexts": len(self.data.contexts),
            "Questions": len(examples),
            "Answers": sum(len(example.answers or ()) for example in examples),
            "Questions repaired": len(self.located.repaired),
            "Questions skipped": len(examples) - len(self.located.examples),
        }

    def lengths(self) -> dict[str, np.ndarray]:
        return {"Context": self.context_lengths, "Question": self.question_lengths, "Answer": self.answer_lengths}

    def position_shares(self) -> dict[str, Cell]:
        width = 100 // POSITION_BANDS
        bands = self.answer_positions // width
        return {f"{band * width}-{(band + 1) * width}%": percent(bands == band) for band in range(POSITION_BANDS)}

    def type_shares(self) -> dict[str, float]:
        return {name: 100 * self.types[name] / len(self.data) for name in QUESTION_TYPES}

    def held_whole(self, limits: Limits) -> dict[str, Cell]:
        """The share of questions within each limit, and within all three."""
        context, question, answer = (
            lengths <= (limit or np.inf) for lengths, limit in zip(self.lengths().values(), limits, strict=True)
        )
        everything = context & question
        everything[self.has_answer] &= answer
        names = [f"--{name}={limit}" for name, limit in limits._asdict().items()] + ["All three"]
        return dict(zip(names, map(percent, (context, question, answer, everything)), strict=True))

    def coverage(self, vocabulary: Vocabulary) -> dict[str, Cell]:
        """The share of the text that has a vector. Here each context counts once."""
        words: Counter[str] = Counter()
        for spelling, count in (self.data.contexts.counts() + self.data.questions.counts()).items():
            words[fold(spelling)] += count
        known = np.array([vocabulary.knows(word) for word in words], bool)
        return {"Tokens": percent(known.repeat(list(words.values()))), "Distinct words": percent(known)}


def data_tables(splits: Mapping[str, DataStatistics], limits: Limits, vocabulary: Vocabulary | None) -> list[Table]:
    """The measures of each split, side by side."""

    def table(title: str, measure: Callable[[DataStatistics], Mapping[str, Cell]], note: str = "") -> Table:
        return Table.from_columns(title, {name: measure(split) for name, split in splits.items()}, note)

    tables = [
        table("Counts", DataStatistics.counts),
        _length_table(splits),
        table("Where in its context an answer starts (% of answers)", DataStatistics.position_shares),
        _type_table(splits),
        table("Held whole (% of questions)", lambda split: split.held_whole(limits)),
    ]
    if vocabulary:
        tables.append(table("Covered by the vectors (%)", lambda split: split.coverage(vocabulary)))
    return tables


def _length_table(splits: Mapping[str, DataStatistics]) -> Table:
    rows: list[list[Cell]] = [
        [f"{part}, {name}", float(lengths.mean()), float(lengths.std()), *_percentiles(lengths)]
        for name, split in splits.items()
        for part, lengths in split.lengths().items()
        if len(lengths)
    ]
    return Table("Length in tokens", ["", "Mean", "Deviation", *PERCENTILES], rows)


def _percentiles(lengths: np.ndarray) -> list[int]:
    """For each percentile, the smallest limit that holds that share."""
    return np.percentile(lengths, list(PERCENTILES.values()), method="inverted_cdf").tolist()


def _type_table(splits: Mapping[str, DataStatistics]) -> Table:
    columns: dict[str, Mapping[str, Cell]] = {}
    for name, split in splits.items():
        columns |= {name: {kind: split.types[kind] for kind in QUESTION_TYPES}, f"% of {name}": split.type_shares()}
    return Table.from_columns("Question types", columns, TYPE_RULE)
