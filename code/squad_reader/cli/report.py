"""--mode=report: one page of curves, error analysis and comparison."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from squad_reader.analysis.outcomes import evaluate, scorable
from squad_reader.analysis.runs import Cost, Run
from squad_reader.cli.loading import dev_examples, experiment_of, load_reader
from squad_reader.cli.options import Command
from squad_reader.errors import UserError
from squad_reader.examples import Example
from squad_reader.files import atomic_path
from squad_reader.metrics import has_unanswerable
from squad_reader.models.checkpoint import load_checkpoint
from squad_reader.training.experiment import Experiment
from squad_reader.training.history import read_history

logger = logging.getLogger(__name__)

REPORT_FILE = "report.html"


class _Subject(NamedTuple):
    """A run before it is scored."""

    run: Run
    folder: Path
    checkpoint: str | Path | None


def run(command: Command) -> None:
    """Score each experiment on the first one's dev questions, and write the page into the first one's folder."""
    subjects = _subjects(command)
    from squad_reader.analysis.report import render_report  # Slow to import, and a mistake should be reported at once.

    locations = [subject.checkpoint for subject in subjects if subject.checkpoint]
    examples = scorable(dev_examples(command, locations[0])) if locations else []
    path = subjects[0].folder / REPORT_FILE
    with atomic_path(path) as temporary:  # Entered first, so that a read-only folder is refused at once.
        runs: list[Run] = []
        for subject in subjects:
            runs.append(_scored(command, subject, examples, inspect=not any(run.outcomes for run in runs)))
        temporary.write_bytes(render_report(runs))
    print(f"Report: {path.absolute()}")


def _subjects(command: Command) -> list[_Subject]:
    if location := command.options.ckpt_load_dir:
        if experiment := experiment_of(location):
            return [_Subject(_recorded(experiment, experiment.name), experiment.folder, location)]
        header = load_checkpoint(location).header
        return [_Subject(Run(name=location, preset=header.preset, settings=header.architecture), Path(), location)]

    experiments = list({experiment.folder.resolve(): experiment for experiment in command.experiments()}.values())
    names_clash = len({experiment.name for experiment in experiments}) < len(experiments)
    return [
        _Subject(
            _recorded(e, str(e.folder) if names_clash else e.name), e.folder, e.folder if e.has_checkpoint else None
        )
        for e in experiments
    ]


def _recorded(experiment: Experiment, name: str) -> Run:
    """What training has written so far."""
    if experiment.folder.exists() and not experiment.flags_path.exists():
        raise UserError(f"{experiment.folder} is not an experiment's folder. For a checkpoint, use --ckpt_load_dir.")
    settings = experiment.read_settings()
    history = read_history(experiment.folder)
    cost = _cost(experiment, history[-1]["step"]) if history else None
    return Run(name=name, preset=settings.model, settings=settings, history=history, cost=cost)


def _cost(experiment: Experiment, step: float) -> Cost | None:
    """None unless the run finished at this step. One that was later extended still has its old result."""
    try:
        cost = msgspec.json.decode(experiment.result_path.read_bytes(), type=Cost)
    except FileNotFoundError, msgspec.DecodeError:
        return None
    return cost if cost.steps == step else None


def _scored(command: Command, subject: _Subject, examples: Sequence[Example], inspect: bool) -> Run:
    """The run with its answers and, if asked, what the network saw in a few of them."""
    from squad_reader.analysis.heat_maps import typical

    if subject.checkpoint is None:
        logger.warning("%s has no checkpoint yet, so only its training is shown", subject.run.name)
        return subject.run
    reader = load_reader(command, subject.checkpoint)
    logger.info("Answering %s questions with %s", f"{len(examples):,}", subject.run.name)
    outcomes = list(evaluate(reader, examples, version_2=has_unanswerable(examples)))
    chosen = typical(outcomes) if inspect else []
    return dataclasses.replace(
        subject.run,
        step=reader.checkpoint.header.step,
        parameters=reader.checkpoint.parameters,
        outcomes=outcomes,
        inspections=[(o, reader.inspect(o.example.question, o.example.context)) for o in chosen],
    )
