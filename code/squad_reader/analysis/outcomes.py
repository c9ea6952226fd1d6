"""A reader's answers, each judged against the true ones."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from squad_reader import metrics
from squad_reader.analysis.error_kinds import Kind, error_kind
from squad_reader.data.alignment import CharSpan, locate_answers
from squad_reader.errors import UserError
from squad_reader.examples import Example
from squad_reader.inference.answers import Answer

if TYPE_CHECKING:
    from squad_reader.inference.reader import Reader


class Outcome(NamedTuple):
    """One answer, and its scores as fractions. Of several true spans, `true_span` is the one that it came nearest."""

    example: Example
    answer: Answer
    exact_match: float
    f1: float
    kind: Kind
    true_span: CharSpan | None


def scorable(examples: Sequence[Example]) -> list[Example]:
    """The examples that the metric counts, of which there must be some."""
    if known := [example for example in examples if example.answers is not None]:
        return known
    raise UserError("The dev questions have no answers to compare with. Name a file that has them with --dev_path.")


def evaluate(reader: Reader, examples: Sequence[Example], *, version_2: bool) -> Iterator[Outcome]:
    """Answer the examples and judge the answers. `version_2` chooses the rules of SQuAD 2.0."""
    answers = reader.answer_batch([(example.question, example.context) for example in examples])
    for example, (answer, *_) in zip(examples, answers, strict=True):
        yield judge(example, answer, version_2=version_2)


def judge(example: Example, answer: Answer, *, version_2: bool = False) -> Outcome:
    """Score one answer, and find its kind."""
    golds = true_texts(example)
    exact_match = metrics.exact_match(answer.text, golds, version_2=version_2)
    f1 = metrics.f1(answer.text, golds, version_2=version_2)
    kind, true_span = error_kind(example.context, (answer.start, answer.end), _true_spans(example, answer))
    return Outcome(example, answer, exact_match, f1, Kind.RIGHT if exact_match else kind, true_span)


def true_texts(example: Example) -> list[str]:
    """The distinct true answers. An unanswerable question has none."""
    return list(dict.fromkeys(gold.text for gold in example.answers or ()))


def _true_spans(example: Example, answer: Answer) -> list[CharSpan]:
    """Where the true answers lie: only those that `answer` matches, if it matches any."""
    golds = list(dict.fromkeys(example.answers or ()))
    matched = [gold for gold in golds if metrics.exact_match(answer.text, [gold.text])]
    located = locate_answers(example._replace(answers=(gold,)) for gold in matched or golds)
    return [(start, end) for start, end in located.spans.tolist()]
