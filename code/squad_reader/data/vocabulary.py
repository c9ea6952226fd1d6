"""The words that a reader knows."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from squad_reader.data.texts import Texts
from squad_reader.data.vectors import Vectors

SMALLEST_COUNT = 2  # Rarer words stay unknown, so that training meets unknown words too.


def fold(spelling: str) -> str:
    """The form in which a word is looked up."""
    return unicodedata.normalize("NFC", spelling).lower().replace("’", "'")


def common_words(texts: Iterable[Texts]) -> list[str]:
    """The words of these texts, commonest first."""
    counts: Counter[str] = Counter()
    for part in texts:
        for spelling, count in part.counts().items():
            counts[fold(spelling)] += count
    return [word for word, count in counts.most_common() if count >= SMALLEST_COUNT]


class Vocabulary:
    """Frozen vectors, if there are any, and words from the training data.

    Args:
        words: Commonest first. Where the network has a trained table, `words[i]` has its row `i + 1`, and all other
            words share row 0.
        vectors: Frozen vectors, commonest first as well.
    """

    def __init__(self, words: Sequence[str], vectors: Vectors | None = None) -> None:
        self.words = list(words)
        self.vectors = vectors

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each of `words`, with its row in the trained table."""
        return _numbered(self.words, 1)

    @cached_property
    def ranks(self) -> dict[str, int]:
        """Every known word, with its place by frequency. That is also its row among the vectors."""
        return _numbered(self.vectors.words if self.vectors else self.words, 0)

    def knows(self, spelling: str) -> bool:
        """Whether a word has a vector of its own, frozen or trained."""
        return fold(spelling) in self.ranks or fold(spelling) in self.rows

    def extended(self, words: Iterable[str], limit: int) -> Vocabulary:
        """This vocabulary, followed by up to `limit` of `words` that it does not know."""
        return Vocabulary(self.words + [word for word in words if not self.knows(word)][:limit], self.vectors)


def _numbered(words: Sequence[str], first: int) -> dict[str, int]:
    return dict(zip(words, range(first, first + len(words)), strict=True))
