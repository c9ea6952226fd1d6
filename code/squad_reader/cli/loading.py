"""Finding the reader and the dev questions that a command names."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from squad_reader import runtime
from squad_reader.cli.options import Command
from squad_reader.data.sources import Sources
from squad_reader.errors import UserError
from squad_reader.examples import Example
from squad_reader.models.checkpoint import find_checkpoint, load_checkpoint
from squad_reader.training.experiment import Experiment

if TYPE_CHECKING:
    from squad_reader.inference.reader import Reader


def named_checkpoint(command: Command, default: str = "") -> str | Path:
    """The location that the flags give, if it holds a checkpoint."""
    options = command.options
    names_experiment = options.train_dir or options.experiment_name
    location = options.ckpt_load_dir or (command.experiment().folder if names_experiment else default)
    if not location:
        raise UserError(f"--mode={options.mode} needs a reader. Add --experiment_name=NAME or --ckpt_load_dir=FOLDER.")
    find_checkpoint(location)
    return location


def load_reader(command: Command, location: str | Path) -> Reader:
    """Load a checkpoint, and only then TensorFlow: check other input first, so that a mistake is reported at once."""
    checkpoint = load_checkpoint(location).adjusted(command.given)
    runtime.start(command.options.gpu)
    from squad_reader.inference.reader import Reader

    precision = "float32" if command.options.precision == "auto" else command.options.precision
    return Reader(checkpoint, precision=precision, span_search=command.options.span_search)


def dev_examples(command: Command, location: str | Path) -> list[Example]:
    """The dev questions of the checkpoint's experiment, if it lies in one, with the paths that the flags change."""
    given = {name: command.given[name] for name in command.given.keys() & {"data_dir", "train_path", "dev_path"}}
    experiment = experiment_of(location)
    return replace(experiment.read_settings().sources if experiment else Sources(), **given).dev_examples()


def experiment_of(location: str | Path) -> Experiment | None:
    """The experiment in which a checkpoint lies, if any."""
    experiment = Experiment(find_checkpoint(location).parent.parent)
    return experiment if experiment.flags_path.exists() else None
