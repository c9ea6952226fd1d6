"""--mode=show_examples: dev questions, each with the true and the predicted answer marked in its context."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from squad_reader.analysis.outcomes import Outcome, evaluate, scorable
from squad_reader.analysis.question_types import QUESTION_TYPES, question_type
from squad_reader.cli.loading import dev_examples, load_reader, named_checkpoint
from squad_reader.cli.marking import describe, key
from squad_reader.cli.options import Command, Options
from squad_reader.cli.printing import has_colour, print_text
from squad_reader.errors import UserError
from squad_reader.examples import Example
from squad_reader.files import nearest
from squad_reader.metrics import has_unanswerable

if TYPE_CHECKING:
    from squad_reader.inference.reader import Reader

SEARCH_BATCH = 100  # questions answered at a time, in the search for wrong answers


def run(command: Command) -> None:
    """Print a random sample of the questions that pass the filters. It is the same for every reader."""
    options = command.options
    location = named_checkpoint(command)
    examples = scorable(dev_examples(command, location))
    candidates = _filtered(examples, options)
    random.Random(command.given.get("seed", 0)).shuffle(candidates)

    reader = load_reader(command, location)
    outcomes = list(islice(_outcomes(reader, candidates, options, has_unanswerable(examples)), options.num_examples))
    if not outcomes:
        print("The reader is right on every question that passes the filters.")
        return
    checkpoint, colour = reader.checkpoint, has_colour()
    has_vectors = checkpoint.header.architecture.embeddings != "none"
    knows = checkpoint.vocabulary.knows if has_vectors else lambda _: True
    print_text(key(colour))
    for outcome in outcomes:
        print_text(describe(outcome, knows, colour))


def _filtered(examples: Sequence[Example], options: Options) -> list[Example]:
    kept = list(examples)
    if options.question_id:
        kept = [example for example in kept if example.id == options.question_id]
        if not kept:
            hint = nearest(options.question_id, (example.id for example in examples))
            raise UserError(f"No dev question has the id {options.question_id}.{hint or ' Check it, or --dev_path.'}")
    if wanted := options.question_type.capitalize():
        if wanted not in QUESTION_TYPES:
            hint = nearest(wanted, QUESTION_TYPES)
            raise UserError(f"--question_type={options.question_type} is not one of {', '.join(QUESTION_TYPES)}.{hint}")
        kept = [example for example in kept if question_type(example.question) == wanted]
        if not kept:
            raise UserError(f"None of the chosen questions has the type {wanted}. Change or leave out --question_type.")
    return kept


def _outcomes(reader: Reader, examples: Sequence[Example], options: Options, version_2: bool) -> Iterator[Outcome]:
    """Answer no more questions than are needed."""
    size = SEARCH_BATCH if options.wrong_only else options.num_examples
    for start in range(0, len(examples), size):
        for outcome in evaluate(reader, examples[start : start + size], version_2=version_2):
            if not (options.wrong_only and outcome.exact_match):
                yield outcome
