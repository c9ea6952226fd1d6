"""--mode=official_eval: answer every question of a file, into predictions.json."""

import json
import logging

from squad_reader.cli.loading import load_reader, named_checkpoint
from squad_reader.cli.options import Command
from squad_reader.data.datasets import first_few, read_examples, require_unique_ids
from squad_reader.errors import UserError
from squad_reader.files import atomic_path, user_path
from squad_reader.metrics import has_unanswerable, score

logger = logging.getLogger(__name__)


def run(command: Command) -> None:
    """Write the predictions and, if the file has answers, print their scores."""
    location = named_checkpoint(command)
    if not command.options.json_in_path:
        raise UserError("--mode=official_eval needs questions. Add --json_in_path=FILE.")
    source, target = (user_path(path) for path in (command.options.json_in_path, command.options.json_out_path))
    examples = read_examples(source)
    require_unique_ids(examples, source)
    if target.is_dir() or (target.is_file() and target.samefile(source)):
        raise UserError(f"--json_out_path={target} is a folder or the questions' own file. Name another file.")

    with atomic_path(target) as temporary:  # Entered first, so that a path that cannot be written fails at once.
        answers = load_reader(command, location).answer_batch((e.question, e.context) for e in examples)
        predictions = {example.id: best.text for example, (best,) in zip(examples, answers, strict=True)}
        # Half of a surrogate pair has no UTF-8 form, and its backslash escape is valid JSON.
        temporary.write_bytes(json.dumps(predictions, ensure_ascii=False).encode(errors="backslashreplace") + b"\n")
    logger.info("Wrote %s answers to %s", f"{len(predictions):,}", target)

    if blank := [example.id for example in examples if not (example.question.strip() and example.context.strip())]:
        logger.warning("Questions that are blank, or whose context is, get an empty answer: %s", first_few(blank))
    if has_unanswerable(examples):
        logger.warning("This file has unanswerable questions. The reader cannot abstain, so it answers those too.")
    if any(example.answers is not None for example in examples):
        print(json.dumps(score(examples, predictions, out_of=100)._asdict()))
