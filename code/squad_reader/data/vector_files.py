"""The text format of GloVe, fastText and word2vec: on each line a word, then its numbers."""

import io
import json
import logging
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from squad_reader.errors import UserError
from squad_reader.files import reading
from squad_reader.limits import MAX_VECTOR_LINE_CHARACTERS

logger = logging.getLogger(__name__)

_BLOCK_NUMBERS = 500_000
_HEADER = re.compile(r"\s*(\d{1,12})\s+([1-9]\d{0,5})")  # rows, width
_FIELD = re.compile(r"[^ \t]+")  # Other whitespace, such as a no-break space, belongs to a word.
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


def read_blocks(path: Path) -> Iterator[tuple[list[str], np.ndarray]]:
    """Stream a file's rows, some thousands at a time, as words and a float32 array [words, width]."""
    lines = _lines(path)
    first = next(lines, None)
    if first is None:
        return
    if header := _HEADER.fullmatch(first[1]):
        width = int(header[2])
    else:
        width = max(len(_FIELD.findall(first[1])) - 1, 1)
        lines = chain([first], lines)

    rows = 0
    while block := list(islice(lines, _BLOCK_NUMBERS // width + 1)):
        rows += len(block)
        try:
            parsed = _parse([text for _, text in block], width)
        except ValueError:
            number = next(number for number, text in block if not _is_row(text, width))
            raise UserError(
                f"{path}, line {number}: expected a word and then {width} finite numbers, with spaces between. "
                "Correct the line or, if the file is cut off, get it again."
            ) from None
        yield parsed
    if header and int(header[1]) != rows:
        logger.warning("%s has %d rows, but its first line says %s: it may be cut off.", path, rows, header[1])


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, after its number."""
    with reading(path), path.open("rb") as file:
        text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)))
        lines = iter(lambda: text.readline(MAX_VECTOR_LINE_CHARACTERS + 1), "")
        size = path.stat().st_size
        try:
            with tqdm(desc=path.name, total=size, unit="B", unit_scale=True, leave=False, disable=None) as bar:
                for number, line in enumerate(lines, 1):
                    if len(line) > MAX_VECTOR_LINE_CHARACTERS:
                        raise UserError(
                            f"{path}, line {number}: longer than {MAX_VECTOR_LINE_CHARACTERS:,} characters. "
                            "Use a text file of vectors, with one word on each line."
                        )
                    bar.update(len(line))
                    if stripped := line.rstrip(" \t\n"):
                        yield number, stripped
        except UnicodeError:
            raise UserError(f"{path} is not UTF-8 or UTF-16 text. Unpack it, or save it as text in UTF-8.") from None


def _parse(lines: list[str], width: int) -> tuple[list[str], np.ndarray]:
    """Parse lines, or raise `ValueError`."""
    words, numbers = zip(*(_split(line, width) for line in lines), strict=True)
    table = np.loadtxt(numbers, np.float32, delimiter=" ", comments=None, ndmin=2)
    if table.shape != (len(words), width) or not np.isfinite(table).all():
        raise ValueError("a number is missing or not finite")
    return list(words), table


def _split(line: str, width: int) -> tuple[str, str]:
    """A line's word, and the text of its `width` numbers. The word may hold spaces, as some of glove.840B's do."""
    if line.count(" ") == width and "\t" not in line:
        word, _, numbers = line.partition(" ")
        return word, numbers
    fields = _FIELD.findall(line)
    parts = fields[:-width]
    if not parts or (len(parts) > 1 and _NUMBER.fullmatch(parts[-1])):
        raise ValueError("too few or too many numbers")
    return " ".join(parts), " ".join(fields[-width:])


def _is_row(line: str, width: int) -> bool:
    try:
        _parse([line], width)
    except ValueError:
        return False
    return True
