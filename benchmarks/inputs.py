"""Inputs of other sizes, made from SQuAD."""

import json
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path

from squad_reader.examples import Example


def write_questions(path: Path, examples: Iterable[Example]) -> Path:
    """As JSON Lines."""
    with path.open("w", encoding="ascii") as file:
        for example in examples:
            answers = [{"text": gold.text, "answer_start": gold.start} for gold in example.answers or ()]
            file.write(json.dumps(example._asdict() | {"answers": answers}) + "\n")
    return path


def write_multiplied(path: Path, source: Path, times: int) -> Path:
    """A SQuAD file, many times over. Each copy's texts differ a little, so that none of the work is shared."""
    articles = []
    for copy in range(times):
        for article in json.loads(source.read_bytes())["data"]:
            for paragraph in article["paragraphs"]:
                paragraph["context"] += f" {copy}"
                for question in paragraph["qas"]:
                    question["id"] += f"-{copy}"
            articles.append(json.dumps(article))
    path.write_text('{"data": [' + ",".join(articles) + "]}", encoding="ascii")
    return path


def write_document(path: Path, examples: Iterable[Example], words: int) -> Path:
    """Paragraphs end to end."""
    text = " ".join(dict.fromkeys(example.context for example in examples))
    path.write_text(" ".join(islice(cycle(text.split()), words)), encoding="utf-8")
    return path
