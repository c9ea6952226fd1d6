"""What a reader returns."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Answer:
    """A slice of the context, `context[start:end]`, and the probability that it is the answer."""

    text: str
    start: int
    end: int
    score: float


NO_ANSWER = Answer("", 0, 0, 0.0)  # for a blank question or context


@dataclass(frozen=True)
class Inspection:
    """What the network saw and thought, for one question. N and M count the context's and question's tokens."""

    context_spans: np.ndarray  # [N, 2], character offsets
    question_spans: np.ndarray  # [M, 2]
    attention: np.ndarray  # [N, M]; each row adds up to 1
    start_probabilities: np.ndarray  # [N]
    end_probabilities: np.ndarray  # [N]
