"""Contextual features for our tokens, from a frozen encoder."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from squad_reader import runtime
from squad_reader.contextual import calibration
from squad_reader.contextual.batches import PieceBatch, group_windows, make_batch, plan_batches
from squad_reader.contextual.bert import Bert
from squad_reader.contextual.pretrained import Pretrained
from squad_reader.contextual.windows import Window, cut_windows
from squad_reader.errors import UserError

PRECISIONS = ("float32", "bfloat16")
WINDOW_PIECES = 256

BATCH_SPEC = PieceBatch(
    piece_ids=tf.TensorSpec([None, None], tf.int32),
    lengths=tf.TensorSpec([None], tf.int32),
    linked_pieces=tf.TensorSpec([None], tf.int32),
    linked_tokens=tf.TensorSpec([None], tf.int32),
    divisors=tf.TensorSpec([None], tf.float32),
)


class _Job(NamedTuple):
    """A window on its way through the workers, as one row of a batch."""

    window: Window
    batch: Future[list[np.ndarray]]
    row: int

    def wait(self) -> tuple[Window, np.ndarray]:
        return self.window, self.batch.result()[self.row]


class Encoder:
    """A frozen BERT-family model that gives each of our tokens the mean state of the word pieces that overlap it.

    The states are standardised, as (state - `mean`) / `deviation`, by statistics [layers, width] that depend on the
    model alone.

    Args:
        name: a Hugging Face id, or a folder with config.json, tokenizer.json and model.safetensors.
        layers: hidden states, where 0 is the embeddings; by default, those about two thirds of the way up.
        precision: the type to compute in: "float32" or "bfloat16".
    """

    def __init__(self, name: str, layers: Sequence[int] = (), *, precision: str = "float32") -> None:
        if precision not in PRECISIONS:
            raise UserError(f"The encoder cannot compute in {precision!r}. Choose one of {', '.join(PRECISIONS)}.")
        pretrained = Pretrained(name)
        self.name, self.precision = name, precision
        self.layers = _choose_layers(layers, pretrained)
        self.width = pretrained.width
        weights = pretrained.read_weights(max(self.layers))
        self.fingerprint = pretrained.fingerprint(calibration.TEXT)
        self._tokenizer = pretrained.tokenizer
        self._longest = min(WINDOW_PIECES, len(weights.positions))
        self._bert = Bert(weights, pretrained.heads, pretrained.epsilon, tf.as_dtype(precision))
        statistic = tf.TensorSpec([len(self.layers), self.width], tf.float32)
        graph = tf.function(self._token_features, autograph=False)
        self._graph = graph.get_concrete_function(BATCH_SPEC, statistic, statistic)
        self._workers = ThreadPoolExecutor(runtime.concurrent_batches(), thread_name_prefix="encoder")
        # The first pass changes nothing, and so measures the raw states.
        self.mean, self.deviation = np.zeros(statistic.shape, np.float32), np.ones(statistic.shape, np.float32)
        (raw_features,) = self.encode([calibration.TEXT], [calibration.SPANS])
        self.mean, self.deviation = calibration.statistics(raw_features)

    def encode(self, texts: Sequence[str], spans: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """Yield each text's features, float16 [tokens, layers, width], in order.

        `spans[i]` holds the character offsets [tokens, 2] of the tokens in `texts[i]`, from left to right.
        A token that overlaps no piece gets zeros.
        """
        windows = (
            window
            for text, text_spans in zip(texts, spans, strict=True)
            for window in cut_windows(self._tokenizer, text, text_spans, self._longest)
        )
        results = self._run_in_groups(windows)
        total = sum(map(len, spans))
        with tqdm(total=total, desc="Encoding", unit="token", unit_scale=True, delay=2, disable=None) as progress:
            for text_spans in spans:
                features = np.zeros((len(text_spans), len(self.layers), self.width), np.float16)
                filled = 0
                for window, part in results:
                    # A token whose pieces lie on both sides of a border takes a share from each window.
                    shared, fresh = np.split(part, [filled - window.first_token])
                    features[window.first_token : filled] += shared
                    features[filled : filled + len(fresh)] = fresh
                    filled += len(fresh)
                    progress.update(len(fresh))
                    if window.is_last:
                        break
                yield features

    def _run_in_groups(self, windows: Iterable[Window]) -> Iterator[tuple[Window, np.ndarray]]:
        """Yield each window with its tokens' features, in order. The workers stay one group ahead."""
        jobs: deque[_Job] = deque()
        try:
            for group in group_windows(windows):
                jobs.extend(self._submit(group))
                while len(jobs) > len(group):
                    yield jobs.popleft().wait()
            while jobs:
                yield jobs.popleft().wait()
        finally:  # After Ctrl-C, do not keep the user waiting for the queue.
            for job in jobs:
                job.batch.cancel()

    def _submit(self, windows: list[Window]) -> list[_Job]:
        """Hand windows to the workers, in batches of like length."""
        jobs = {}
        for indices, length in plan_batches(windows, self._longest):
            batch = self._workers.submit(self._run_batch, [windows[index] for index in indices], length)
            jobs.update({index: _Job(windows[index], batch, row) for row, index in enumerate(indices)})
        return [jobs[index] for index in range(len(windows))]

    def _run_batch(self, windows: list[Window], length: int) -> list[np.ndarray]:
        features = np.asarray(self._graph(make_batch(windows, length), self.mean, self.deviation))
        return np.split(features, np.cumsum([len(window.starts) for window in windows[:-1]], dtype=int))

    def _token_features(self, batch: PieceBatch, mean: tf.Tensor, deviation: tf.Tensor) -> tf.Tensor:
        """The graph: float16 [tokens, layers, width] for all the tokens of a batch."""
        states = self._bert(batch.piece_ids, tf.sequence_mask(batch.lengths, tf.shape(batch.piece_ids)[1]))
        pieces = tf.stack([states[layer] for layer in self.layers], axis=1)  # [batch × length, layers, width]
        pieces = (tf.cast(pieces, tf.float32) - mean) / deviation
        sums = tf.sparse.segment_sum(  # [tokens, layers, width]
            pieces, batch.linked_pieces, batch.linked_tokens, num_segments=tf.size(batch.divisors)
        )
        return tf.cast(sums / batch.divisors[:, None, None], tf.float16)


def _choose_layers(layers: Sequence[int], pretrained: Pretrained) -> tuple[int, ...]:
    depth = pretrained.depth
    if not layers:
        middle = round(depth * 2 / 3)
        return tuple(layer for layer in (middle - 1, middle, middle + 1) if layer <= depth)
    if not all(0 <= layer <= depth for layer in layers):
        raise UserError(
            f"Cannot take the layers {list(layers)} from {pretrained.name}. Choose from 0 (the embeddings) to {depth}."
        )
    return tuple(layers)
