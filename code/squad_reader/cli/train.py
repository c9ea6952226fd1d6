"""--mode=train: start an experiment, or resume it."""

import time
from contextlib import ExitStack

import msgspec

from squad_reader import runtime
from squad_reader.cli.logs import logging_to
from squad_reader.cli.options import Command
from squad_reader.errors import UserError
from squad_reader.training import cluster
from squad_reader.training.preparation import prepare
from squad_reader.training.resolution import resolve


def run(command: Command) -> None:
    """Check all that can be checked before TensorFlow is loaded, and then train."""
    began, experiment = time.monotonic(), command.experiment()
    runtime.check_gpu_flag(command.options.gpu)
    # A wrong flag leaves no folder behind.
    resolve(experiment, command.given).sources.check(needs_vectors=not experiment.has_checkpoint)
    with ExitStack() as stack:
        if cluster.is_chief():
            stack.enter_context(experiment.locked())
            stack.enter_context(logging_to(experiment.log_path))
        settings = resolve(experiment, command.given)
        prepared = prepare(experiment, settings)
        width = prepared.start.header.architecture.embedding_size
        if command.given.get("embedding_size", width) != width:
            raise UserError(f"{settings.glove_path} has vectors of width {width}. Leave out --embedding_size.")
        settings = msgspec.structs.replace(settings, embedding_size=width)

        runtime.start(command.options.gpu)
        from squad_reader.training.loop import Run

        with runtime.reporting_failures():
            Run(experiment, settings, prepared, command.options.precision, began).train()
