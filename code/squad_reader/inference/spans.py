"""From logits to answers. Dev scoring, official_eval, ask and the API all come through here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from squad_reader.data.texts import Texts
from squad_reader.inference.answers import NO_ANSWER, Answer

IMPOSSIBLE = -1e29  # Logits below this are those of spans that run past the end.


class SpanLogits(NamedTuple):
    """One question's logits over its whole context of N tokens, however many windows that took."""

    start: np.ndarray  # [N]
    end: np.ndarray  # [N]
    spans: np.ndarray  # [N, K]: entry (i, k) scores the span from token i to token i + k
    attention: np.ndarray  # [N, M]

    @classmethod
    def joined(cls, parts: Sequence[SpanLogits]) -> SpanLogits:
        """The logits of consecutive stretches, end to end."""
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))


class Span(NamedTuple):
    """An answer's first and last token, and its probability."""

    first: int
    last: int
    probability: float


def log_softmax(logits: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    """Over all the axes at once."""
    shifted = (logits - logits.max()) / np.float32(temperature)
    return shifted - np.log(np.exp(shifted).sum())


def best_spans(logits: SpanLogits, count: int, temperature: float = 1.0) -> list[Span]:
    """The likeliest spans, best first, under one softmax over all the spans of all the windows.

    With independent pointers the best one maximises p(start) × p(end) with start ≤ end, as Guo's Algorithm 1 does.
    """
    flat, count = logits.spans.ravel(), min(count, logits.spans.size)
    contenders = np.flatnonzero(flat >= (flat.max() if count == 1 else np.partition(flat, -count)[-count]))
    best = contenders[np.argsort(-flat[contenders], kind="stable")[:count]]  # Of equals, the earliest.
    best = best[flat[best] > IMPOSSIBLE]
    firsts, extents = np.divmod(best, logits.spans.shape[1])
    probabilities = np.exp(log_softmax(flat, temperature)[best])
    return [Span(int(i), int(i + k), float(p)) for i, k, p in zip(firsts, extents, probabilities, strict=True)]


def independent_span(logits: SpanLogits) -> Span:
    """The starter's way, for comparison: the likeliest start and the likeliest end, which may come before it."""
    probability = np.exp(log_softmax(logits.start).max() + log_softmax(logits.end).max())
    return Span(int(logits.start.argmax()), int(logits.end.argmax()), float(probability))


def pointer_probabilities(logits: SpanLogits, temperature: float) -> tuple[np.ndarray, np.ndarray]:
    """Each token's probability of starting the answer, and of ending it: sums over the spans that do."""
    spans = np.exp(log_softmax(logits.spans, temperature))
    lasts = np.indices(spans.shape).sum(axis=0)
    return spans.sum(axis=1), np.bincount(lasts.ravel(), spans.ravel())[: len(spans)]


def span_loss(logits: SpanLogits, first: int, last: int) -> float:
    """-log p(span), where a span that is longer than any allowed counts as the longest one from its start."""
    allowed = int(np.count_nonzero(logits.spans[first] > IMPOSSIBLE))
    return -float(log_softmax(logits.spans)[first, min(last - first, allowed - 1)])


def to_answer(span: Span, contexts: Texts, index: int) -> Answer:
    """The slice of text `index` that a span of its tokens covers."""
    if span.last < span.first:
        return NO_ANSWER
    offsets = contexts.spans_of(index, slice(span.first, span.last + 1))
    start, end = int(offsets[0, 0]), int(offsets[-1, 1])
    return Answer(contexts.strings[index][start:end], start, end, span.probability)
