"""A data set, tokenised."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from squad_reader.data.alignment import Located
from squad_reader.data.texts import Texts
from squad_reader.data.tokens import covering
from squad_reader.examples import Example

UNKNOWN = -1  # in place of an answer's tokens


class QuestionSet:
    """Questions and their contexts. A context is tokenised once, however many questions it has.

    Attributes:
        examples: As they were read.
        questions: One text for each example.
        contexts: Each distinct context.
        context_of: [examples], into `contexts`.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        numbering: dict[str, int] = {}
        self.examples = examples
        self.context_of = np.array([numbering.setdefault(e.context, len(numbering)) for e in examples], np.int64)
        self.contexts = Texts(list(numbering))
        self.questions = Texts([example.question for example in examples])

    def __len__(self) -> int:
        return len(self.examples)

    def answer_tokens(self, located: Located) -> np.ndarray:
        """The first and last token of each example's answer, [examples, 2], or UNKNOWN where none was located."""
        rows = {id(example): row for row, example in enumerate(located.examples)}
        spans_of = lru_cache(maxsize=1)(self.contexts.spans_of)  # A paragraph's questions come together.
        tokens = np.full((len(self), 2), UNKNOWN)
        for index, (example, context) in enumerate(zip(self.examples, self.context_of.tolist(), strict=True)):
            if (row := rows.get(id(example))) is not None:
                tokens[index] = covering(spans_of(context), *located.spans[row])
        return tokens
