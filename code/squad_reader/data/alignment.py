"""Finding each training answer in its context, although files often give a wrong offset."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from squad_reader.data.datasets import first_few
from squad_reader.examples import Example, Gold

CharSpan = tuple[int, int]


@dataclass(frozen=True)
class Located:
    """The examples that can be trained on, and an account of the others."""

    examples: list[Example]
    spans: np.ndarray  # int32 [examples, 2]: the answer's first character, and its exclusive end
    repaired: list[str]  # ids of the examples whose answer was not as the file said
    skipped: dict[str, list[str]]  # reason -> ids

    def summary(self) -> list[str]:
        """Lines for the log."""
        total = len(self.examples) + sum(map(len, self.skipped.values()))
        lines = [f"Kept {len(self.examples):,} of {total:,} questions"]
        if self.repaired:
            lines.append(f"Repaired, by moving the answer to its nearest occurrence: {first_few(self.repaired)}")
        return lines + [f"Skipped, {reason}: {first_few(ids)}" for reason, ids in self.skipped.items()]


def locate_answers(examples: Iterable[Example]) -> Located:
    """Give each example the span of its first answer that occurs in its context, or skip it."""
    kept, spans, repaired = [], [], []
    skipped: dict[str, list[str]] = {}
    for example in examples:
        golds = [_stripped(gold) for gold in example.answers or () if gold.text.strip()]
        reason = _defect(example, golds)
        found = None if reason else _first_found(example.context, golds)
        if found is None:
            skipped.setdefault(reason or "answer not in context", []).append(example.id)
            continue
        gold, (start, end) = found
        kept.append(example)
        spans.append((start, end))
        if Gold(example.context[start:end], start) != gold:
            repaired.append(example.id)
    return Located(kept, np.array(spans, np.int32).reshape(-1, 2), repaired, skipped)


def _stripped(gold: Gold) -> Gold:
    return Gold(gold.text.strip(), gold.start + len(gold.text) - len(gold.text.lstrip()))


def _defect(example: Example, golds: list[Gold]) -> str | None:
    """Why there is no answer to look for, if so."""
    if not example.question.strip():
        return "blank question"
    if not example.context.strip():
        return "blank context"
    if example.answers is None:
        return "no answers"
    if not example.answers:
        return "unanswerable"
    return None if golds else "blank answer"


def _first_found(context: str, golds: list[Gold]) -> tuple[Gold, CharSpan] | None:
    """The first answer that occurs, and where: at its offset in any case, or else as near to it as can be."""
    for gold in golds:
        start = min(max(gold.start, 0), len(context))
        in_place = context[start : start + len(gold.text)]
        if len(in_place) == len(gold.text) and in_place.lower() == gold.text.lower():
            return gold, (start, start + len(in_place))
        if span := _nearest(context, gold.text, start) or _nearest_folded(context, gold.text, start):
            return gold, span
    return None


def _nearest(context: str, text: str, start: int) -> CharSpan | None:
    """The occurrence of `text` that begins nearest to `start`."""
    before, after = context.rfind(text, 0, start + len(text)), context.find(text, start)
    spans = [(index, index + len(text)) for index in (before, after) if index >= 0]
    return min(spans, key=lambda span: abs(span[0] - start), default=None)


def _nearest_folded(context: str, text: str, start: int) -> CharSpan | None:
    """Like `_nearest`, on folded text. Folding changes lengths ("ß" becomes "ss"), so the offsets are mapped back."""
    folded = _fold(text).strip()
    span = _nearest(_fold(context), folded, len(_fold(context[:start]))) if folded else None
    if span is None:
        return None
    origins = [index for index, character in enumerate(context) for _ in _fold(character)]
    return origins[span[0]], origins[span[1] - 1] + 1


def _fold(text: str) -> str:
    """Even out Unicode forms and case. Drop the dot that "İ" leaves behind, and Windows' half of a line end."""
    return unicodedata.normalize("NFKD", text).casefold().replace("\N{COMBINING DOT ABOVE}", "").replace("\r", "")
