"""Finding and reading data sets, in any of their formats."""

import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from squad_reader.data.json_files import read_json_examples
from squad_reader.data.line_files import read_line_examples
from squad_reader.errors import UserError
from squad_reader.examples import Example
from squad_reader.limits import check_lengths

_IDS_SHOWN = 5


def read_examples(path: Path) -> list[Example]:
    """Read SQuAD 1.1 or 2.0 JSON, JSON Lines, or the starter's line files, which `X.context` stands for."""
    with _garbage_collection_paused():
        examples = read_line_examples(path) if path.suffix == ".context" else read_json_examples(path)
    if not examples:
        raise UserError(f"{path} holds no questions. Check that it is the right file.")
    for example in examples:
        try:
            check_lengths(example.question, example.context)
        except UserError as error:
            raise UserError(f"{path}, question {example.id}: {error}") from None
    return examples


def find_split(data_dir: Path, split: str) -> Path | None:
    """The file that holds "train" or "dev": SQuAD's JSON or else the starter's, if either is there."""
    candidates = data_dir / f"{split}-v1.1.json", data_dir / f"{split}.context"
    return next((path for path in candidates if path.exists()), None)


def require_unique_ids(examples: Sequence[Example], path: Path) -> None:
    """Refuse questions that share an id, because a predictions file has room for one answer to each."""
    counts = Counter(example.id for example in examples)
    if repeated := [question_id for question_id, count in counts.items() if count > 1]:
        raise UserError(
            f"{path}: answers would be lost, because ids are used more than once: {first_few(repeated)}. "
            "Give each question its own id."
        )


def first_few(ids: Sequence[str]) -> str:
    """A count and the first ids, for a message: "2 (q1, q7)"."""
    more = ", ..." if len(ids) > _IDS_SHOWN else ""
    return f"{len(ids):,} ({', '.join(ids[:_IDS_SHOWN])}{more})"


@contextmanager
def _garbage_collection_paused() -> Iterator[None]:
    """Records hold no cycles, and searching them for some would double the time that a file takes to read."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
