"""Many tokenised texts, in a few flat arrays."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from squad_reader.data.tokens import tokenize


class Texts:
    """Texts and their tokens, end to end. Each distinct spelling is stored once, as a *type*.

    Attributes:
        strings: The texts themselves.
        starts, lengths: [texts], where each text's tokens begin in the flat arrays, and how many it has.
        types: [tokens], each token's index in `spellings`.
        spellings: The types. The first is "", which stands for padding.
    """

    def __init__(self, strings: Sequence[str]) -> None:
        numbering: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        begins, types = bytearray(), bytearray()
        self.strings = strings
        self.lengths = np.zeros(len(strings), np.int64)
        for index, text in enumerate(strings):
            tokens, offsets = tokenize(text)
            self.lengths[index] = len(tokens)
            begins += offsets[:, 0].tobytes()
            types += np.fromiter(map(numbering.__getitem__, tokens), np.int32, len(tokens)).tobytes()
        self.starts = self.lengths.cumsum() - self.lengths
        self.types = np.frombuffer(types, np.int32)
        self.spellings = list(numbering)
        self._begins = np.frombuffer(begins, np.int32)  # [tokens], in characters
        self._widths = np.fromiter(map(len, self.spellings), np.int32)  # [types]

    def __len__(self) -> int:
        return len(self.strings)

    def positions(self, index: int) -> slice:
        """Where one text's tokens lie in the flat arrays."""
        return slice(self.starts[index], self.starts[index] + self.lengths[index])

    def spans_of(self, index: int, tokens: slice = slice(None)) -> np.ndarray:
        """The character offsets, [tokens, 2], of all or some of one text's tokens."""
        begins, types = (column[self.positions(index)][tokens] for column in (self._begins, self.types))
        return np.array([begins, begins + self._widths[types]]).T

    def counts(self) -> Counter[str]:
        """How often each spelling occurs."""
        return Counter(dict(zip(self.spellings[1:], np.bincount(self.types)[1:].tolist(), strict=True)))
