"""Tokens, as character offsets: whatever span of them a reader chooses is a slice of the original text."""

import re

import numpy as np

# A number such as 1,250.5; a possessive; a word, with its accents if they are stored apart; any other single mark.
_TOKEN = re.compile(r"(\d+(?:[.,]\d+)+|['’]s\b|[\w\u0300-\u036f]+|\S)")


def tokenize(text: str) -> tuple[list[str], np.ndarray]:
    """The tokens, and their offsets as int32 [tokens, 2]. The end is exclusive."""
    pieces = _TOKEN.split(text)  # gap, token, gap, ..., gap
    borders = np.fromiter(map(len, pieces), np.int32, len(pieces)).cumsum(dtype=np.int32)
    return pieces[1::2], borders[:-1].reshape(-1, 2)


def covering(spans: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The first and last token of the smallest run that covers the characters from `start` up to `end`."""
    last = max(int(spans[:, 0].searchsorted(end)) - 1, 0)
    return min(int(spans[:, 1].searchsorted(start, side="right")), last), last
