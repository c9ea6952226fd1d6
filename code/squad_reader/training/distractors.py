"""Paragraphs that look right for a question, but lack its answer.

A reader that has only seen paragraphs with an answer is confident in every window of a long document. Asked to find
nothing in these, it learns logits that compare across windows (Clark and Gardner, 2018).
"""

from collections import defaultdict

import numpy as np

from squad_reader.training.dataset import Dataset

CHOICES = 6  # for each question
LARGEST_ARTICLE = 200  # paragraphs; a longer run of one title is split
NONE = -1


def find_distractors(data: Dataset) -> np.ndarray:
    """[examples, CHOICES]: the paragraphs of the same article that share the rarest words with each question."""
    articles = defaultdict(list)
    first_context: dict[str, int] = {}
    for index, (example, context) in enumerate(zip(data.source.examples, data.source.context_of, strict=True)):
        offset = context - first_context.setdefault(example.title, context)
        articles[example.title, offset // LARGEST_ARTICLE].append(index)
    found = np.full((len(data.source), CHOICES), NONE)
    for questions in articles.values():
        contexts = np.unique(data.source.context_of[questions])
        for question, ranking in zip(questions, contexts[_rank(data, questions, contexts)], strict=True):
            example = data.source.examples[question]
            answer = example.answers[0].text.strip() if example.answers else ""
            chosen = [
                context
                for context in ranking[: 2 * CHOICES].tolist()
                if context != data.source.context_of[question] and answer not in data.source.contexts.strings[context]
            ]
            found[question] = ((chosen or [NONE]) * CHOICES)[:CHOICES]
    return found


def _rank(data: Dataset, questions: list[int], contexts: np.ndarray) -> np.ndarray:
    """[questions, contexts]: for each question, the contexts' places from the closest on."""
    asked = [data.questions.stems(question) for question in questions]
    stems = np.unique(np.concatenate(asked))
    present = np.stack([np.isin(stems, data.contexts.stems(context)) for context in contexts])  # [contexts, stems]
    weighted = present * np.log((len(contexts) + 1) / (present.sum(axis=0) + 0.5))
    overlaps = np.stack([weighted[:, stems.searchsorted(question)].sum(axis=1) for question in asked])
    return np.argsort(-overlaps, axis=1, kind="stable")
