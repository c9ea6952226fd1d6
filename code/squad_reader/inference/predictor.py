"""Running a network over questions: windows, batches of like length, and a thread for each core."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from squad_reader import runtime
from squad_reader.data.features import Batch, Features
from squad_reader.data.windows import place_windows
from squad_reader.errors import UserError
from squad_reader.inference.spans import SpanLogits
from squad_reader.models.checkpoint import Checkpoint
from squad_reader.models.inputs import signature
from squad_reader.models.network import Logits, Network

BATCH_ROWS = 32
LENGTH_MULTIPLE = 16
GROUP_TOKENS = 1_000_000  # How much context, counted once for each question, has its logits in memory at once.
QUESTION_TOKENS = 256  # More of a question than this is not read.


class _Window(NamedTuple):
    """One row of a batch. Sorting brings like lengths together, and within them the questions on one paragraph."""

    length: int
    context: int
    start: int
    question: int
    kept: tuple[int, int]  # The tokens, counted within the window, whose logits are taken from it.


class Predictor:
    """A checkpoint's network, in float32."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._config = checkpoint.header.architecture
        self._network = Network(self._config, len(checkpoint.vocabulary.words))
        self._weights = checkpoint.weights
        self._graph: Callable | None = None
        self._workers = ThreadPoolExecutor(runtime.concurrent_batches(), thread_name_prefix="reader")

    def load(self, checkpoint: Checkpoint) -> None:
        """Switch to other weights of the same architecture."""
        self._weights = checkpoint.weights
        if self._network.weights_are_made:
            self._network.load(self._weights)

    def logits(self, questions: Features, contexts: Features, pairs: np.ndarray) -> Iterator[SpanLogits | None]:
        """For each pair [question, context] of indices, in order, its logits, or None if either text is blank."""
        lengths = contexts.texts.lengths[pairs[:, 1]] * (questions.texts.lengths[pairs[:, 0]] > 0)
        borders = np.flatnonzero(np.diff(lengths.cumsum() // GROUP_TOKENS)) + 1
        with tqdm(
            total=int(lengths.sum()), desc="Reading", unit="token", unit_scale=True, delay=2, leave=False, disable=None
        ) as progress:
            for group, group_lengths in zip(np.split(pairs, borders), np.split(lengths, borders), strict=True):
                plans = list(map(self._windows, *group.T.tolist(), group_lengths.tolist(), strict=True))
                results = self._read(questions, contexts, sorted(w for plan in plans for w in plan), progress)
                for plan in plans:
                    yield SpanLogits.joined([results[window] for window in plan]) if plan else None

    def _forward(self, example: Callable[[], Batch], rows: int) -> Callable[[Batch], Logits]:
        """One graph serves batches of every shape. A first single row is done sooner without it."""
        if not self._network.weights_are_made:
            self._network.make_weights(example())
            self._network.load(self._weights)
            if rows == 1:
                return self._network.predict
        if not self._graph:
            graph = tf.function(self._network.predict, autograph=False)
            self._graph = graph.get_concrete_function(signature(example()))
        return self._graph

    def _windows(self, question: int, context: int, length: int) -> list[_Window]:
        return [
            _Window(
                read.stop - read.start, context, read.start, question, (kept.start - read.start, kept.stop - read.start)
            )
            for read, kept in place_windows(length, self._config.context_len)
            if length
        ]

    def _read(
        self, questions: Features, contexts: Features, windows: list[_Window], progress: tqdm
    ) -> dict[_Window, SpanLogits]:
        if not windows:
            return {}
        batches = [windows[start : start + BATCH_ROWS] for start in range(0, len(windows), BATCH_ROWS)]
        if len(batches) > 1:  # A batch with fewer rows would need a compilation of its own.
            batches[-1] += batches[-1][-1:] * (BATCH_ROWS - len(batches[-1]))
        forward = self._forward(lambda: _make_batch(questions, contexts, windows[:1]), len(windows))

        def run(batch: list[_Window]) -> Logits:
            return Logits(*map(np.asarray, forward(_make_batch(questions, contexts, batch))))

        results = {}
        for batch, outputs in zip(batches, self._workers.map(run, batches), strict=True):
            if not np.isfinite(outputs.spans).all():
                raise UserError("The reader's scores are not finite. Train it again with a lower --learning_rate.")
            for window, (start, end, spans, attention) in zip(batch, zip(*outputs, strict=True), strict=True):
                kept, asked = slice(*window.kept), questions.texts.lengths[window.question]
                width = self._config.max_answer_len or window.length
                results[window] = SpanLogits(start[kept], end[kept], spans[kept, :width], attention[kept, :asked])
            progress.update(sum(stop - start for start, stop in (window.kept for window in set(batch))))
        return results


def _make_batch(questions: Features, contexts: Features, windows: list[_Window]) -> Batch:
    """Each distinct stretch of context goes in once."""
    numbering: dict[tuple, int] = {}
    context_of = np.array([numbering.setdefault(window[:3], len(numbering)) for window in windows], np.int32)
    lengths, texts, starts = np.array(list(numbering)).T
    asked = np.array([window.question for window in windows])
    asked_lengths = np.minimum(questions.texts.lengths[asked], QUESTION_TOKENS)
    return Batch(
        contexts.gather(texts, starts, lengths, LENGTH_MULTIPLE),
        questions.gather(asked, np.zeros_like(asked), asked_lengths, LENGTH_MULTIPLE),
        context_of,
    )
