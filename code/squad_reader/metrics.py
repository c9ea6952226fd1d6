"""Exact match and F1, equal to those of SQuAD's official scripts.

The 1.1 and 2.0 scripts differ on text that normalises to nothing, such as "the" or ".". Version 2.0 drops such gold
answers, takes "" as the answer where none is left, and gives F1 1 to an empty prediction there; 1.1 gives it F1 0.
"""

import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from squad_reader.examples import Example

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")


class Scores(NamedTuple):
    """Means over the questions."""

    exact_match: float
    f1: float


def normalize(text: str) -> str:
    """Lower-case `text`, and drop its ASCII punctuation, articles and extra whitespace."""
    return " ".join(_ARTICLES.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split())


def exact_match(prediction: str, golds: Sequence[str], *, version_2: bool = False) -> float:
    """1 if the prediction equals a gold answer once both are normalised, else 0. No golds means unanswerable."""
    return float(normalize(prediction) in _references(golds, version_2))


def f1(prediction: str, golds: Sequence[str], *, version_2: bool = False) -> float:
    """The best word-overlap F1 against any gold answer. No golds means unanswerable."""
    references = _references(golds, version_2)
    words = normalize(prediction).split()
    if not words and (version_2 or not golds):
        return float("" in references)
    return max(_overlap(words, reference.split()) for reference in references)


def has_unanswerable(examples: Sequence[Example]) -> bool:
    """Whether this is a SQuAD 2.0 data set."""
    return any(example.answers == () for example in examples)


def score(examples: Sequence[Example], predictions: Mapping[str, str], *, out_of: float = 1.0) -> Scores:
    """Score the examples whose answers are known, by the 2.0 rules if any is unanswerable.

    A missing prediction scores 0. `out_of=100` gives the official percentages, to the last digit.
    """
    version_2 = has_unanswerable(examples)
    count, exact_total, f1_total = 0, 0.0, 0.0
    for example in examples:
        if example.answers is None:
            continue
        count += 1
        if example.id in predictions:
            golds = [gold.text for gold in example.answers]
            exact_total += exact_match(predictions[example.id], golds, version_2=version_2)
            f1_total += f1(predictions[example.id], golds, version_2=version_2)
    return Scores(out_of * exact_total / count, out_of * f1_total / count) if count else Scores(0.0, 0.0)


def _references(golds: Sequence[str], version_2: bool) -> list[str]:
    """The normalised texts that count as right."""
    return [text for text in map(normalize, golds) if text or not version_2] or [""]


def _overlap(predicted: list[str], true: list[str]) -> float:
    """The F1 of two bags of words."""
    common = (Counter(predicted) & Counter(true)).total()
    if not common:
        return 0.0
    precision, recall = common / len(predicted), common / len(true)
    return 2 * precision * recall / (precision + recall)
