"""Scoring a network during training, by the same path as every other prediction."""

from collections.abc import Iterator

import msgspec
import numpy as np

from squad_reader import metrics
from squad_reader.data.questions import UNKNOWN
from squad_reader.inference.predictor import Predictor
from squad_reader.inference.spans import (
    Span,
    SpanLogits,
    best_spans,
    independent_span,
    log_softmax,
    span_loss,
    to_answer,
)
from squad_reader.models.checkpoint import Checkpoint
from squad_reader.training.dataset import Dataset

TEMPERATURES = np.geomspace(1 / 8, 8, 121)


class Evaluation(msgspec.Struct, frozen=True):
    """Means over some questions. The last two are for the starter's independent argmaxes."""

    loss: float
    exact_match: float
    f1: float
    independent_exact_match: float
    independent_f1: float

    def beats(self, other: Evaluation) -> bool:
        """By exact match, as in the starter. F1 and then the loss break a tie."""
        return (self.exact_match, self.f1, -self.loss) > (other.exact_match, other.f1, -other.loss)


class Evaluator:
    """Evaluates checkpoints of one architecture."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._predictor = Predictor(checkpoint)

    def score(self, checkpoint: Checkpoint, data: Dataset, indices: np.ndarray) -> Evaluation:
        """The official metric on these examples, and -log p(answer) among the spans that a reader may give."""
        losses, best, independent = [], {}, {}
        for index, logits in self._logits(checkpoint, data, indices):
            best[str(index)] = _text(best_spans(logits, 1)[0], data, index) if logits else ""
            independent[str(index)] = _text(independent_span(logits), data, index) if logits else ""
            if logits and data.answers[index, 0] != UNKNOWN:
                losses.append(span_loss(logits, *data.answers[index]))
        examples = [data.source.examples[index]._replace(id=str(index)) for index in indices]  # Ids may repeat.
        loss = sum(losses) / max(len(losses), 1)
        return Evaluation(loss, *metrics.score(examples, best), *metrics.score(examples, independent))

    def fit_temperature(self, checkpoint: Checkpoint, data: Dataset, indices: np.ndarray) -> float:
        """The temperature at which the best spans' probabilities add up to the number that are right.

        A training question has one answer, though people accept a few. So a near miss counts for its F1.
        """
        excess = np.zeros(len(TEMPERATURES))
        for index, logits in self._logits(checkpoint, data, indices):
            assert logits  # Blank examples are not kept for training.
            text = _text(best_spans(logits, 1)[0], data, index)
            golds = [gold.text for gold in data.source.examples[index].answers or ()]
            excess += np.exp([log_softmax(logits.spans, t).max() for t in TEMPERATURES]) - metrics.f1(text, golds)
        return float(TEMPERATURES[np.abs(excess).argmin()])

    def _logits(
        self, checkpoint: Checkpoint, data: Dataset, indices: np.ndarray
    ) -> Iterator[tuple[int, SpanLogits | None]]:
        self._predictor.load(checkpoint)
        pairs = np.stack([indices, data.source.context_of[indices]], axis=1)
        return zip(indices.tolist(), self._predictor.logits(data.questions, data.contexts, pairs), strict=True)


def _text(span: Span, data: Dataset, index: int) -> str:
    return to_answer(span, data.source.contexts, data.source.context_of[index]).text
