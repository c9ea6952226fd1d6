"""The JSON formats: SQuAD's nested articles, Hugging Face's flat rows, and predictions.

The standard library parses, because it alone accepts half of a surrogate pair. Then msgspec checks the records.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from squad_reader.errors import UserError
from squad_reader.examples import Example, Gold
from squad_reader.files import read_text
from squad_reader.limits import MAX_JSON_DEPTH

_VISIBLE = re.compile(r"\S")


class _Answer(msgspec.Struct):
    text: str
    answer_start: int | None = None


class _AnswerColumns(msgspec.Struct):
    """All of a question's answers, as Hugging Face stores them."""

    text: list[str]
    answer_start: list[int | None] = []

    def __post_init__(self) -> None:
        self.answer_start = self.answer_start or [None] * len(self.text)
        if len(self.answer_start) != len(self.text):
            raise ValueError("`text` and `answer_start` differ in length")


class _Question(msgspec.Struct, kw_only=True):
    id: str | int
    question: str
    answers: list[_Answer] | _AnswerColumns | None = None
    is_impossible: bool | None = None

    def example(self, context: str, title: str | None) -> Example:
        return Example(str(self.id), self.question, context, self.golds(context), title or "")

    def golds(self, context: str) -> tuple[Gold, ...] | None:
        if self.is_impossible:
            return ()
        if self.answers is None:
            return None
        answers = self.answers
        if isinstance(answers, _AnswerColumns):
            answers = list(map(_Answer, answers.text, answers.answer_start, strict=True))
        return tuple(
            Gold(answer.text, max(context.find(answer.text), 0) if answer.answer_start is None else answer.answer_start)
            for answer in answers
        )


class _Row(_Question, kw_only=True):
    context: str
    title: str | None = None


class _Paragraph(msgspec.Struct):
    context: str
    qas: list[Any]  # Checked one by one, so that an error can name the question.


class _Article(msgspec.Struct):
    paragraphs: list[_Paragraph]
    title: str | None = None


def read_json_examples(path: Path) -> list[Example]:
    """Read articles or rows: one on each line, in a list, or in a list under "data"."""
    examples = []
    contexts: dict[str, str] = {}
    any_marked = False
    for place, record in _records(path):
        for question, context, title in _questions(place, record):
            examples.append(question.example(contexts.setdefault(context, context), title))
            any_marked |= bool(question.is_impossible)
    if any_marked or any(example.answers for example in examples):
        return examples
    return [example._replace(answers=None) for example in examples]  # A test set's empty lists only hide its answers.


def read_predictions(path: Path) -> dict[str, str]:
    """Read one JSON object that maps question ids to answers."""
    advice = 'Predictions are one JSON object, such as {"id": "answer"}, and come after the data set.'
    match [value for _, value in _values(path)]:
        case [dict() as predictions]:
            for question_id, answer in predictions.items():
                if not isinstance(answer, str):
                    raise UserError(f'{path}: the value of "{question_id}" is not text. {advice}')
            return predictions
    raise UserError(f"{path} does not hold predictions. {advice}")


def _questions(place: str, record: Any) -> Iterator[tuple[_Question, str, str | None]]:
    """Each question of a row or an article, with its context and title."""
    if isinstance(record, dict) and record.keys() & {"question", "context"}:
        row = _check(record, _Row, place)
        yield row, row.context, row.title
        return
    article = _check(record, _Article, place)
    for number, paragraph in enumerate(article.paragraphs, 1):
        paragraph_place = f"{place}, paragraph {number}"
        for question in paragraph.qas:
            yield _check(question, _Question, paragraph_place), paragraph.context, article.title


def _check[Record](record: Any, kind: type[Record], place: str) -> Record:
    """Convert parsed JSON to `kind`. Numbers may be written as text."""
    try:
        return msgspec.convert(record, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        if isinstance(record, dict) and "id" in record:
            place += f", question {record['id']}"
        raise UserError(f"{place}: {error}. Correct it to SQuAD's format, which docs/data.md shows.") from None


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    """Each article or row of a file, after the words that tell a user where it is."""
    for line, value in _values(path):
        records = value.get("data") if isinstance(value, dict) else value
        if isinstance(records, list):
            for index, record in enumerate(records):
                records[index] = None  # Free a large file's records as they are used.
                yield f"{path}, entry {index + 1}", record
        else:
            yield f"{path}, line {line}", value


def _values(path: Path) -> Iterator[tuple[int, Any]]:
    """Each top-level value of a file, after its line number: JSON has one, and JSON Lines has many."""
    text = read_text(path)
    decoder = json.JSONDecoder()
    line, start, end = 1, 0, 0
    while found := _VISIBLE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise UserError(
                f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg.removesuffix(' at')}). "
                "Correct it there or, if the file is cut off, get it again."
            ) from None
        except RecursionError:
            raise UserError(
                f"{path}, line {line}: JSON nested over {MAX_JSON_DEPTH} levels deep. Flatten it."
            ) from None
        except ValueError:
            raise UserError(f"{path}, line {line}: the JSON holds a number too long to read. Remove it.") from None
        yield line, value
