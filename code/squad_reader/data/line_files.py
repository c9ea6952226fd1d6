"""The course starter's format: `X.context`, `X.question` and `X.span`, with one example on each line."""

import re
from itertools import islice
from pathlib import Path

from squad_reader.errors import UserError
from squad_reader.examples import Example, Gold
from squad_reader.files import read_text

_TOKEN = re.compile(r"\S+", re.ASCII)  # The starter split bytes, so a no-break space lies inside a token.
_SPAN = re.compile(r"\s*(\d{1,9})\s+(\d{1,9})\s*")


def read_line_examples(context_path: Path) -> list[Example]:
    """Read the three files. An example's id is the files' name and its line number, as in "dev-12"."""
    span_path = context_path.with_suffix(".span")
    spans = read_text(span_path).rstrip().splitlines()
    contexts = _read_lines(context_path, len(spans))
    questions = _read_lines(context_path.with_suffix(".question"), len(spans))

    examples = []
    shared: dict[str, str] = {}
    for line, (context, question, span) in enumerate(zip(contexts, questions, spans, strict=True), 1):
        positions = _SPAN.fullmatch(span)
        if not positions:
            raise UserError(f'{span_path}, line {line}: not a span. Give two token positions, such as "7 9".')
        gold = _gold(context, first=int(positions[1]), last=int(positions[2]))
        examples.append(Example(f"{context_path.stem}-{line}", question, shared.setdefault(context, context), (gold,)))
    return examples


def _read_lines(path: Path, count: int) -> list[str]:
    """The `count` lines of a file. Only blank lines may follow them."""
    lines = read_text(path).removesuffix("\n").split("\n")
    while len(lines) > count and not lines[-1].strip():
        lines.pop()
    if len(lines) != count:
        raise UserError(
            f"{path} has {len(lines):,} lines, but {path.stem}.span has {count:,}. Give each one line per question."
        )
    return [line.removesuffix("\r") for line in lines]


def _gold(context: str, first: int, last: int) -> Gold:
    """The text from token `first` to token `last`; empty if the span runs backwards or past the end."""
    tokens = list(islice(_TOKEN.finditer(context), last + 1))
    if not first <= last < len(tokens):
        return Gold("", 0)
    start = tokens[first].start()
    return Gold(context[start : tokens[last].end()], start)
