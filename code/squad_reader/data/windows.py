"""Overlapping windows, for reading a text that is longer than a model's limit."""

import math
from collections.abc import Iterator
from itertools import pairwise


def place_windows(length: int, size: int) -> Iterator[tuple[slice, slice]]:
    """The fewest evenly spaced windows that overlap by a quarter of their `size`.

    Yields the positions that each window reads, and those that it keeps: the ones nearer to its centre than to any
    other's.
    """
    last_start = max(length - size, 0)
    steps = math.ceil(last_start / (size - size // 4))
    starts = [0] + [last_start * step // steps for step in range(1, steps + 1)]
    borders = [0, *((left + size + right) // 2 for left, right in pairwise(starts)), length]
    for start, kept in zip(starts, pairwise(borders), strict=True):
        yield slice(start, min(start + size, length)), slice(*kept)
