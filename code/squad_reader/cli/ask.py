"""--mode=ask: answer questions from the user's own text."""

import dataclasses
import json
import re
import sys
from collections.abc import Iterator

from squad_reader.cli.loading import load_reader, named_checkpoint
from squad_reader.cli.options import Command, Options
from squad_reader.cli.terminal import printable
from squad_reader.data.sentences import sentence_borders
from squad_reader.errors import UserError
from squad_reader.files import read_text, user_path
from squad_reader.inference.answers import Answer
from squad_reader.limits import MAX_CONTEXT_CHARACTERS, check_lengths
from squad_reader.models.checkpoint import BUNDLED

SURROUNDING_CHARACTERS = 200  # of the sentence, at most, on each side of the answer


def run(command: Command) -> None:
    """Answer --question or, without one, each line of standard input."""
    options = command.options
    context = _read_context(options)
    check_lengths(options.question or "", context)
    reader = load_reader(command, named_checkpoint(command, default=BUNDLED))
    for question in _prompt() if options.question is None else [options.question]:
        answers = reader.answer(question, context, options.top_k)
        if options.json:
            print(json.dumps([dataclasses.asdict(answer) for answer in answers]), flush=True)
        else:
            _show(answers, context)


def _read_context(options: Options) -> str:
    if (options.context is None) == (not options.context_path):
        raise UserError("--mode=ask needs one text to answer from. Give either --context_path=FILE or --context=TEXT.")
    if options.context is not None:
        return options.context
    path = user_path(options.context_path)
    text = read_text(path, limit=4 * MAX_CONTEXT_CHARACTERS)
    if "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise UserError(f"{path} is not plain text. Save it as plain text in UTF-8.")
    return text


def _prompt() -> Iterator[str]:
    """Until the input ends. The prompt goes to stderr, so that stdout holds only answers."""
    while True:
        if sys.stdin.isatty():
            print("Question (Ctrl-D to stop): ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.buffer.readline()):
            return
        if question := line.decode(sys.getfilesystemencoding(), "replace").strip("\ufeff \t\r\n"):
            yield question


def _show(answers: list[Answer], context: str) -> None:
    """Each answer, and its sentence. Where there is no colour, brackets mark the answer."""
    from rich.text import Text  # Slow to import, and --json does without.

    from squad_reader.cli.printing import has_colour, print_text

    for answer in answers:
        if not answer.text:
            print("No answer was found.")
            continue
        start, end = max(answer.start - SURROUNDING_CHARACTERS, 0), answer.end + SURROUNDING_CHARACTERS
        borders = [start, *sentence_borders(context, start, end), end]
        before = context[max(border for border in borders if border <= answer.start) : answer.start]
        after = context[answer.end : min(border for border in borders if border >= answer.end)]
        text = _one_line(answer.text)
        marked = (text, "black on yellow") if has_colour() else f"[{text}]"
        print_text(Text.assemble((text, "bold"), f"  (score {answer.score:.2f})"))
        print_text(Text.assemble("  ", _one_line(before).lstrip(), marked, _one_line(after).rstrip()))
    sys.stdout.flush()


def _one_line(text: str) -> str:
    return printable(re.sub(r"\s+", " ", text))
