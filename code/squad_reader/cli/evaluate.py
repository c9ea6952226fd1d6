"""Print the exact match and F1 of a predictions file, in percent, as SQuAD's official script does."""

import argparse
import json
import sys
from pathlib import Path
from typing import NoReturn

from squad_reader.cli.errors import reporting_errors
from squad_reader.cli.terminal import printable
from squad_reader.data.datasets import first_few, read_examples
from squad_reader.data.json_files import read_predictions
from squad_reader.errors import UserError
from squad_reader.metrics import score


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. Run: {self.prog} DATASET PREDICTIONS")


def main() -> None:
    """Run the command."""
    parser = _Parser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="questions with answers: SQuAD 1.1 or 2.0 JSON, or JSON Lines")
    parser.add_argument("predictions", type=Path, help="one JSON object that maps question ids to answers")
    with reporting_errors():
        arguments = parser.parse_args()
        _evaluate(arguments.dataset, arguments.predictions)


def _evaluate(dataset_path: Path, predictions_path: Path) -> None:
    examples = read_examples(dataset_path)
    unknown = [example.id for example in examples if example.answers is None]
    if len(unknown) == len(examples):
        raise UserError(f"{dataset_path} has no answers to score against. Use a data set that has them.")
    predictions = read_predictions(predictions_path)
    missing = [example.id for example in examples if example.answers is not None and example.id not in predictions]
    _warn("Questions with no known answer are left out", unknown)
    _warn("Questions with no prediction score 0", missing)
    print(json.dumps(score(examples, predictions, out_of=100)._asdict()))


def _warn(problem: str, ids: list[str]) -> None:
    if ids:
        print(printable(f"warning: {problem}: {first_few(ids)}"), file=sys.stderr)
