"""The Python API: answers from your own text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from squad_reader import runtime
from squad_reader.data.features import Features
from squad_reader.data.texts import Texts
from squad_reader.errors import UserError
from squad_reader.inference.answers import NO_ANSWER, Answer, Inspection
from squad_reader.inference.spans import SpanLogits, best_spans, independent_span, pointer_probabilities, to_answer
from squad_reader.limits import check_lengths
from squad_reader.models.checkpoint import BUNDLED, Checkpoint, load_checkpoint

CHUNK_CHARACTERS = 1_500_000  # How much text has its features in memory at once.


class Reader:
    """Finds the span of a context that answers a question.

    Args:
        checkpoint: The trained network. `Reader.load` finds one by its path.
        precision: That of the contextual encoder, if there is one: "float32", or "bfloat16", which is faster on some
            devices but changes a few answers.
        span_search: "best" or, for comparison with the course starter, "independent".

    Example:
        >>> Reader.load().answer(question="Who built it?", context="The mill was built by Ada Reyes.")[0].text
        'Ada Reyes'
    """

    def __init__(self, checkpoint: Checkpoint, *, precision: str = "float32", span_search: str = "best") -> None:
        runtime.import_tensorflow()
        from squad_reader.inference.predictor import Predictor
        from squad_reader.models.inputs import Featurizer

        self.checkpoint = checkpoint
        self._span_search = span_search
        self._featurize = Featurizer(checkpoint.header, checkpoint.vocabulary, precision)
        self._predictor = Predictor(checkpoint)
        self._last_read: Features | None = None

    @classmethod
    def load(
        cls, path: str | Path = BUNDLED, *, precision: str = "float32", contextual_model: str | Path = ""
    ) -> Reader:
        """The bundled reader, or that of an experiment's or a checkpoint's folder, ready to answer at full speed.

        `contextual_model` says where the checkpoint's encoder is, if it has moved or the hub is out of reach.
        """
        moved = {"contextual_model": str(contextual_model)} if contextual_model else {}
        reader = cls(load_checkpoint(path).adjusted(moved), precision=precision)
        for _ in range(2):  # The first answer makes the network, and the second its graph.
            reader.answer("Ready?", "Yes")
        return reader

    def answer(self, question: str, context: str, top_k: int = 1) -> list[Answer]:
        """Up to `top_k` distinct spans, best first. A blank question or context gets one answer, which is empty.

        Further questions on the same context do not tokenise or encode it again.
        """
        return self.answer_batch([(question, context)], top_k)[0]

    @runtime.reporting_failures()
    def answer_batch(self, pairs: Iterable[tuple[str, str]], top_k: int = 1) -> list[list[Answer]]:
        """What `answer` gives for each (question, context), but faster."""
        if top_k < 1:
            raise UserError(f"top_k is {top_k}. Ask for at least one answer.")
        pairs = list(pairs)
        answers: dict[int, list[Answer]] = {}
        for chunk in _chunks(pairs):
            for index, (logits, contexts, row) in zip(chunk, self._logits([pairs[i] for i in chunk]), strict=True):
                answers[index] = self._choose(logits, contexts, row, top_k) if logits else [NO_ANSWER]
        return [answers[index] for index in range(len(pairs))]

    @runtime.reporting_failures()
    def inspect(self, question: str, context: str) -> Inspection:
        """The attention, and each token's probability of starting and of ending the answer."""
        check_lengths(question, context)
        ((logits, contexts, row),) = self._logits([(question, context)])
        if logits is None:
            raise UserError("A blank question or context has nothing to inspect.")
        return Inspection(
            contexts.spans_of(row),
            Texts([question]).spans_of(0)[: logits.attention.shape[1]],
            logits.attention,
            *pointer_probabilities(logits, self.checkpoint.header.temperature),
        )

    def _logits(self, pairs: list[tuple[str, str]]) -> Iterator[tuple[SpanLogits | None, Texts, int]]:
        """Each pair's logits, with the tokenised contexts and its own place among them."""
        numbering: dict[str, int] = {}
        rows = [numbering.setdefault(context, len(numbering)) for _, context in pairs]
        contexts = self._last_read
        if contexts is None or contexts.texts.strings != list(numbering):
            contexts = self._last_read = None  # Free the last features before computing more.
            contexts = self._last_read = self._featurize(Texts(list(numbering)))
        questions = self._featurize(Texts([question for question, _ in pairs]))
        results = self._predictor.logits(questions, contexts, np.array(list(enumerate(rows))))
        return ((logits, contexts.texts, row) for logits, row in zip(results, rows, strict=True))

    def _choose(self, logits: SpanLogits, contexts: Texts, row: int, count: int) -> list[Answer]:
        if self._span_search == "independent":
            spans = [independent_span(logits)]
        else:
            spans = best_spans(logits, count, self.checkpoint.header.temperature)
        return [to_answer(span, contexts, row) for span in spans]


def _chunks(pairs: list[tuple[str, str]]) -> Iterator[list[int]]:
    """The pairs' indices, in groups of bounded size that keep each context's questions together."""
    by_context: dict[str, list[int]] = {}
    for index, (question, context) in enumerate(pairs):
        check_lengths(question, context)
        by_context.setdefault(context, []).append(index)
    chunk: list[int] = []
    size = 0
    for context, indices in by_context.items():
        chunk += indices
        size += len(context) + sum(len(pairs[index][0]) for index in indices)
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
