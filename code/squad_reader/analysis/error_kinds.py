"""Kinds of error, told apart by where the predicted span lies."""

from bisect import bisect_right
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache

from squad_reader.data.alignment import CharSpan
from squad_reader.data.sentences import sentence_borders


class Kind(Enum):
    """An answer is of the first kind whose rule holds for any of the true answers."""

    RIGHT = "Right", "An exact match"
    TOO_LONG = "Too long", "It holds the true span, and more"
    TOO_SHORT = "Too short", "It lies inside the true span"
    OVERLAPPING = "Overlapping", "It shares a part of the true span"
    RIGHT_SENTENCE = "Right sentence", "It lies elsewhere in the true span's sentence"
    WRONG_SENTENCE = "Wrong sentence", "It lies in another sentence"
    NO_SPAN = "No span", "The question is blank, or its context holds no true answer"

    def __init__(self, label: str, rule: str) -> None:
        self.label, self.rule = label, rule


_ORDER = list(Kind)


def error_kind(context: str, predicted: CharSpan, true_spans: Sequence[CharSpan]) -> tuple[Kind, CharSpan | None]:
    """How an answer that is no exact match went wrong, and the true span for which that holds."""
    if not true_spans:
        return Kind.NO_SPAN, None
    misses = [(_compare(context, predicted, true), true) for true in true_spans]
    return min(misses, key=lambda miss: _ORDER.index(miss[0]))


def _compare(context: str, predicted: CharSpan, true: CharSpan) -> Kind:
    (start, end), (true_start, true_end) = predicted, true
    if start <= true_start and true_end <= end:
        return Kind.TOO_LONG
    if true_start <= start and end <= true_end:
        return Kind.TOO_SHORT
    if start < true_end and true_start < end:
        return Kind.OVERLAPPING
    if _sentences(context, predicted) & _sentences(context, true):
        return Kind.RIGHT_SENTENCE
    return Kind.WRONG_SENTENCE


def _sentences(context: str, span: CharSpan) -> set[int]:
    """The numbers of the sentences that a span touches."""
    borders = _sentence_borders(context)
    return set(range(bisect_right(borders, span[0]), bisect_right(borders, span[1] - 1) + 1))


@lru_cache(maxsize=1)  # A context's questions come together.
def _sentence_borders(context: str) -> list[int]:
    return sentence_borders(context, 0, len(context))
