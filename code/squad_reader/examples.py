"""A question, its passage and its known answers."""

from typing import NamedTuple


class Gold(NamedTuple):
    """A known answer, as its file gives it: `start` is a character offset that may be wrong."""

    text: str
    start: int


class Example(NamedTuple):
    """One question. Questions on the same passage share one `context` string.

    `answers` is `None` where the file gives none, and empty where it marks the question as unanswerable.
    """

    id: str
    question: str
    context: str
    answers: tuple[Gold, ...] | None = None
    title: str = ""
