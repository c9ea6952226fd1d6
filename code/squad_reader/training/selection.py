"""Keeping the best checkpoint."""

import dataclasses
import logging
from collections.abc import Callable

import msgspec

from squad_reader.models.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from squad_reader.training.evaluation import Evaluation
from squad_reader.training.experiment import Experiment
from squad_reader.training.progress import Progress

logger = logging.getLogger(__name__)


def keep_if_best(
    experiment: Experiment,
    candidate: Checkpoint,
    score_whole: Callable[[Checkpoint], Evaluation],
    calibrate: Callable[[Checkpoint], float],
) -> None:
    """Save an evaluated checkpoint as the best, if it beats the best so far on the same questions.

    The dev sample decides until one of the two has been scored on all of dev. Doing this twice changes nothing, so a
    run that was killed half way through simply does it again.
    """

    def with_whole_scores(checkpoint: Checkpoint) -> tuple[Checkpoint, Evaluation]:
        progress = Progress.of(checkpoint)
        progress.whole_scores = progress.whole_scores or score_whole(checkpoint)
        return checkpoint.with_header(notes=msgspec.to_builtins(progress)), progress.whole_scores

    if experiment.best_path.exists():
        best = load_checkpoint(experiment.best_path)
        new, old = Progress.of(candidate), Progress.of(best)
        assert new.sample_scores and old.sample_scores
        wins = new.sample_scores.beats(old.sample_scores)
        if old.whole_scores if wins else new.whole_scores:  # The side that the sample rejects has a better measure.
            (candidate, new_scores), (best, old_scores) = with_whole_scores(candidate), with_whole_scores(best)
            wins = new_scores.beats(old_scores)
            if not wins and not old.whole_scores:
                save_checkpoint(best, experiment.best_path)
        if not wins:
            return
    candidate = dataclasses.replace(candidate, state={}).with_header(temperature=calibrate(candidate))
    save_checkpoint(candidate, experiment.best_path)
    logger.info("Saved the best checkpoint so far to %s", experiment.best_path.parent)
