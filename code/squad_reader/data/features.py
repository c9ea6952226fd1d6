"""From tokens to the arrays that a network reads. Training and every kind of prediction come through here."""

import re
import zlib
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from squad_reader.data.texts import Texts
from squad_reader.data.vocabulary import Vocabulary, fold

# Checkpoints depend on all that this module computes.
SHAPES, SUFFIXES, ALPHABET = 256, 2048, 256  # How many ids each hashed feature has.
WORD_CHARACTERS = 12
LONGEST_WORD = 50  # No more of a token is described.


class Tokens(NamedTuple):
    """A padded batch of texts. Each field is [texts, length, ...]; one that the network does not use is empty."""

    mask: Any  # false on padding
    row: Any  # in the table of trained vectors
    vector: Any  # frozen, or zero for an unknown word
    word: Any  # a hash of the word in lower case
    stem: Any  # a hash of its stem
    shape: Any  # an id for its pattern of capitals and digits
    suffix: Any  # an id for its last three letters
    rarity: Any  # its log rank by frequency, from 0 to 1
    unknown: Any  # 1 if it has no rank
    characters: Any  # [texts, length, WORD_CHARACTERS] ids, where 0 is padding
    contextual: Any  # [texts, length, layers, width], a language model's states as int8 ...
    contextual_scale: Any  # [texts, length, layers, 1] ... which are to be multiplied by this


class Batch(NamedTuple):
    """Questions, and the stretches of context that they ask about."""

    context: Tokens
    question: Tokens
    context_of: Any = ()  # [questions], into the contexts, where questions share them; empty where they pair up


class ContextualStore(Protocol):
    """A language model's features for each token of some `Texts`."""

    def take(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...


class Features:
    """All that a network may know of the tokens of some texts. Words are described once for each type."""

    def __init__(
        self,
        texts: Texts,
        vocabulary: Vocabulary,
        *,
        stems: bool,
        characters: bool,
        contextual: ContextualStore | None,
    ) -> None:
        self.texts, self._contextual = texts, contextual
        spellings = [spelling[:LONGEST_WORD] for spelling in texts.spellings]
        words = [fold(spelling) for spelling in spellings]
        ranks = np.array([vocabulary.ranks.get(word, -1) for word in words])
        known, count = ranks >= 0, len(vocabulary.ranks)
        table = vocabulary.vectors.table if vocabulary.vectors else np.zeros((1, 0), np.float32)
        self._by_type = {
            "row": np.array([vocabulary.rows.get(word, 0) for word in words], np.int32),
            "vector": table.take(ranks, axis=0, mode="clip") * known[:, None],
            "word": _hashes(words),
            "stem": _hashes(map(_stemmer(), words) if stems else words),
            "shape": _hashes(map(_shape, spellings)) % SHAPES,
            "suffix": _hashes(word[-3:] for word in words) % SUFFIXES,
            "rarity": (np.log(np.where(known, ranks, count) + 2) / np.log(count + 2)).astype(np.float32),
            "unknown": (~known).astype(np.float32),
            "characters": _characters(spellings) if characters else np.zeros((len(words), 0), np.int32),
        }

    def stems(self, index: int) -> np.ndarray:
        """A hash of each token's stem in one text, or of the word itself where stems are not computed."""
        return self._by_type["stem"][self.texts.types[self.texts.positions(index)]]

    def gather(self, texts: np.ndarray, starts: np.ndarray, lengths: np.ndarray, multiple: int) -> Tokens:
        """`lengths[i]` tokens from token `starts[i]` of text `texts[i]`, padded to a `multiple`.

        Lengths are rounded up because the CPU's matrix library builds a kernel for each shape.
        """
        steps = np.arange(lengths.max() + -lengths.max() % multiple)
        mask = steps < lengths[:, None]
        positions = (self.texts.starts[texts] + starts)[:, None] + steps * mask
        types = self.texts.types[positions] * mask
        if self._contextual is None:
            states, scales = (np.zeros((*mask.shape, 0, 0), dtype) for dtype in (np.int8, np.float32))
        else:
            states, scales = self._contextual.take(positions)
        columns = {name: column.take(types, axis=0) for name, column in self._by_type.items()}
        return Tokens(mask=mask, contextual=states, contextual_scale=scales, **columns)


def _hashes(strings: Iterable[str]) -> np.ndarray:
    return np.array([zlib.crc32(string.encode(errors="surrogatepass")) >> 1 for string in strings], np.int32)


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer  # Slow to import, and the papers' models do without.

    return lru_cache(maxsize=200_000)(PorterStemmer().stem)


def _shape(spelling: str) -> str:
    """ "McCoy" is XxXx, "U2" is Xd, and "1874" is dddd."""
    classes = ("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in spelling)
    return re.sub(r"(X(?=XX)|x(?=x)|d(?=ddddd))", "", "".join(classes))


def _characters(spellings: list[str]) -> np.ndarray:
    """A long word keeps its beginning and its end."""
    half = WORD_CHARACTERS // 2
    shortened = [spelling[:half] + spelling[half:][-half:] for spelling in spellings]
    codes = np.array(shortened, f"U{WORD_CHARACTERS}").view(np.int32).reshape(-1, WORD_CHARACTERS)
    return np.where(codes > 0, 1 + codes % (ALPHABET - 1), 0)
