"""A data set, ready for a network."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from squad_reader.data.features import Features
from squad_reader.data.questions import QuestionSet

if TYPE_CHECKING:
    from squad_reader.models.inputs import Featurizer

SMALLEST_RATIO = 10  # of all the examples to those held out


@dataclass(frozen=True)
class Dataset:
    """Questions with their answers and features."""

    source: QuestionSet
    answers: np.ndarray  # [examples, 2], the first and last token
    questions: Features
    contexts: Features

    @classmethod
    def describe(cls, source: QuestionSet, answers: np.ndarray, featurize: Featurizer, cache_dir: Path) -> Dataset:
        """Compute the features, or find them in the cache."""
        contexts = featurize(source.contexts, cache_dir)
        return cls(source, answers, featurize(source.questions, cache_dir), contexts)

    def sample(self, size: int) -> np.ndarray:
        """The indices of `size` examples, always the same ones; all of them if `size` is 0."""
        return np.sort(np.random.default_rng(0).permutation(len(self.source))[: size or None])

    def hold_out(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the examples to train on, and of about `size` on other paragraphs, if they can be spared."""
        counts = np.bincount(self.source.context_of)
        shuffled = np.random.default_rng(0).permutation(len(counts))
        spared = size if size * SMALLEST_RATIO <= len(self.source) else 0
        is_held = np.isin(self.source.context_of, shuffled[counts[shuffled].cumsum() <= spared])
        return np.flatnonzero(~is_held), np.flatnonzero(is_held)
