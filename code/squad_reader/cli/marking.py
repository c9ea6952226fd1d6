"""One answered question, as `show_examples` prints it."""

from collections.abc import Callable, Mapping, Sequence

from rich.text import Text

from squad_reader.analysis.outcomes import Outcome, true_texts
from squad_reader.cli.terminal import printable
from squad_reader.data.alignment import CharSpan
from squad_reader.data.tokens import covering, tokenize

TRUE_STYLE, START_STYLE, END_STYLE = "bold underline green", "on magenta", "on red"
TRUE_MARKS, PREDICTED_MARKS, UNKNOWN_MARKS = ("[[", "]]"), ("<<", ">>"), ("_", "_")

Marks = tuple[str, str]  # before and after a span
Knows = Callable[[str], bool]  # whether a word has a vector


def key(colour: bool) -> Text:
    """What the colours or the marks mean."""
    entries = (
        [Text("true answer", TRUE_STYLE), Text("predicted start", START_STYLE), Text("predicted end", END_STYLE)]
        if colour
        else [Text("true answer".join(TRUE_MARKS)), Text("predicted answer".join(PREDICTED_MARKS))]
    )
    return Text.assemble("Key: ", Text(", ").join([*entries, Text("unknown word".join(UNKNOWN_MARKS))]))


def describe(outcome: Outcome, knows: Knows, colour: bool) -> Text:
    """The context and then the answers, in the starter's layout."""
    example = outcome.example
    question = _with_marks(Text(printable(example.question)), {UNKNOWN_MARKS: _unknown(example.question, knows)})
    fields = {
        "QUESTION": question.plain,
        "TRUE ANSWER": " | ".join(true_texts(example)) or "(none)",
        "PREDICTED ANSWER": outcome.answer.text,
        "F1 SCORE ANSWER": f"{outcome.f1:.3f}",
        "EM SCORE": str(bool(outcome.exact_match)),
        "KIND": outcome.kind.label,
        "ID": example.id,
    }
    lines = [f"\n{name:>20}: {printable(value)}" for name, value in fields.items()]
    return Text.assemble("\nCONTEXT: ", _context(outcome, knows, colour), *lines)


def _context(outcome: Outcome, knows: Knows, colour: bool) -> Text:
    context, answer = outcome.example.context, outcome.answer
    true = [outcome.true_span] if outcome.true_span else []
    predicted = [(answer.start, answer.end)] if answer.text else []
    text, unknown = Text(printable(context)), {UNKNOWN_MARKS: _unknown(context, knows)}
    if not colour:
        return _with_marks(text, {TRUE_MARKS: true, PREDICTED_MARKS: predicted} | unknown)
    for span in true:
        text.stylize(TRUE_STYLE, *span)
    for span in predicted:
        tokens = tokenize(context)[1]
        for style, token in zip((START_STYLE, END_STYLE), covering(tokens, *span), strict=True):
            text.stylize(style, *tokens[token].tolist())
    return _with_marks(text, unknown)


def _unknown(text: str, knows: Knows) -> list[CharSpan]:
    words, spans = tokenize(text)
    return [(start, end) for word, (start, end) in zip(words, spans.tolist(), strict=True) if not knows(word)]


def _with_marks(text: Text, spans: Mapping[Marks, Sequence[CharSpan]]) -> Text:
    """Put marks around spans. Where they meet, the longer span's go outside, and then the earlier kind's."""
    insertions = []
    for kind, ((opening, closing), marked) in enumerate(spans.items()):
        for start, end in marked:
            insertions += [(start, (1, -end, kind), opening), (end, (0, -start, -kind), closing)]
    insertions.sort()
    result, *pieces = text.divide(offset for offset, _, _ in insertions)
    for (_, _, mark), piece in zip(insertions, pieces, strict=True):
        result.append(mark).append(piece)
    return result
