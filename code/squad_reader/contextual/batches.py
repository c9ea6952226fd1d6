"""Gather windows of like length into the arrays that the encoder's graph takes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from squad_reader.contextual.windows import Window

GROUP_PIECES = 32_768
BATCH_PIECES = 1024


class PieceBatch(NamedTuple):
    """Padded windows, and the links that pool their pieces into their tokens."""

    piece_ids: np.ndarray  # [batch, length]
    lengths: np.ndarray  # [batch]
    linked_pieces: np.ndarray  # [links], into the flattened piece_ids
    linked_tokens: np.ndarray  # [links], ascending, into all the windows' tokens
    divisors: np.ndarray  # [tokens]


def group_windows(windows: Iterable[Window]) -> Iterator[list[Window]]:
    """Runs of consecutive windows: enough to fill batches of each length, and few enough to hold in memory."""
    group, pieces = [], 0
    for window in windows:
        group.append(window)
        pieces += len(window.piece_ids)
        if pieces >= GROUP_PIECES:
            yield group
            group, pieces = [], 0
    yield group


def plan_batches(windows: Sequence[Window], longest: int) -> Iterator[tuple[list[int], int]]:
    """The windows' indices in each batch, and the length to pad them to, longest first.

    Lengths are rounded up, because oneDNN builds a kernel for each shape. A window's padding depends on its own length
    alone, so that its neighbours cannot change how its sums are rounded.
    """
    by_length = defaultdict(list)
    for index, window in enumerate(windows):
        length = len(window.piece_ids)
        multiple = 2 if length <= 32 else 8
        by_length[min(length + -length % multiple, longest)].append(index)
    for length, indices in sorted(by_length.items(), reverse=True):
        size = BATCH_PIECES // length
        for start in range(0, len(indices), size):
            yield indices[start : start + size], length


def make_batch(windows: Sequence[Window], length: int) -> PieceBatch:
    """Pad these windows to `length`, and link each token to its pieces."""
    piece_ids = np.zeros((len(windows), length), np.int32)
    for row, window in zip(piece_ids, windows, strict=True):
        row[: len(window.piece_ids)] = window.piece_ids
    starts = np.concatenate([row * length + window.starts for row, window in enumerate(windows)])  # [tokens]
    counts = np.concatenate([window.stops - window.starts for window in windows])  # [tokens]
    tokens = np.repeat(np.arange(len(counts)), counts)  # [links]
    place_in_token = np.arange(len(tokens)) - tokens.searchsorted(tokens)  # [links]
    return PieceBatch(
        piece_ids=piece_ids,
        lengths=np.array([len(window.piece_ids) for window in windows], np.int32),
        linked_pieces=(starts[tokens] + place_in_token).astype(np.int32),
        linked_tokens=tokens.astype(np.int32),
        divisors=np.concatenate([window.divisors for window in windows], dtype=np.float32),
    )
