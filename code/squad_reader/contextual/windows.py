"""Cut a text into windows of word pieces, and line the pieces up with our tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from squad_reader.data.windows import place_windows

SURROGATE = re.compile("[\ud800-\udfff]")


class Window(NamedTuple):
    """A stretch of a text that the encoder reads at once, and the consecutive tokens that take features from it."""

    piece_ids: np.ndarray  # [length], with the start and end markers
    first_token: int
    starts: np.ndarray  # [tokens]: each token sums the pieces piece_ids[start:stop] ...
    stops: np.ndarray  # [tokens]
    divisors: np.ndarray  # [tokens]: ... and divides by how many it has in the whole text
    is_last: bool


def cut_windows(tokenizer: Tokenizer, text: str, spans: np.ndarray, longest: int) -> Iterator[Window]:
    """Windows of at most `longest` pieces, in order, for a text with tokens at the character `spans` [tokens, 2]."""
    encoding = tokenizer.encode(SURROGATE.sub("\ufffd", text))
    ids = np.array(encoding.ids, np.int32)
    start_marker, piece_ids, end_marker = ids[:1], ids[1:-1], ids[-1:]
    piece_starts, piece_ends = np.array(encoding.offsets)[1:-1].T
    # Token t overlaps the pieces starts[t]:stops[t].
    starts = piece_ends.searchsorted(spans[:, 0], side="right")
    stops = np.maximum(piece_starts.searchsorted(spans[:, 1], side="left"), starts)
    for read, kept in place_windows(len(piece_ids), longest - 2):
        # The tokens that start among the kept pieces, after any that run on into them.
        first_token = min(starts.searchsorted(kept.start), stops.searchsorted(kept.start, side="right"))
        tokens = slice(first_token, starts.searchsorted(kept.stop))
        shift = 1 - read.start  # From the text's pieces to the window's, which begin with the marker.
        yield Window(
            piece_ids=np.concatenate([start_marker, piece_ids[read], end_marker]),
            first_token=int(first_token),
            starts=np.maximum(starts[tokens], kept.start) + shift,
            stops=np.minimum(stops[tokens], kept.stop) + shift,
            divisors=np.maximum(stops[tokens] - starts[tokens], 1),
            is_last=kept.stop == len(piece_ids),
        )
