"""The training loop."""

import logging
import math
import time
from contextlib import closing, nullcontext

import msgspec
import numpy as np
from tqdm import tqdm

from squad_reader import runtime
from squad_reader.errors import UserError
from squad_reader.models.checkpoint import Checkpoint, load_checkpoint
from squad_reader.models.config import Settings
from squad_reader.models.inputs import Featurizer
from squad_reader.training import cluster
from squad_reader.training.batches import Batches
from squad_reader.training.dataset import Dataset
from squad_reader.training.evaluation import Evaluation, Evaluator
from squad_reader.training.experiment import Experiment
from squad_reader.training.history import History
from squad_reader.training.interruption import deferring_signals
from squad_reader.training.preparation import Prepared
from squad_reader.training.progress import Progress
from squad_reader.training.result import describe_result
from squad_reader.training.schedule import Schedule
from squad_reader.training.selection import keep_if_best
from squad_reader.training.trainer import Report, Trainer

logger = logging.getLogger(__name__)

SMOOTHING = 0.99
TRAIN_SAMPLE = 1000  # questions, for the scores on the training data


class Run:
    """Trains from a prepared start to the end of the schedule. Every worker trains, and the chief does the rest.

    Args:
        began: The `time.monotonic` from which this process's work counts.
    """

    def __init__(
        self, experiment: Experiment, settings: Settings, prepared: Prepared, precision: str, began: float
    ) -> None:
        strategy = cluster.make_strategy()  # A cluster must be joined before any other use of TensorFlow.
        self._experiment, self._settings, self._start = experiment, settings, prepared.start
        self._step = prepared.start.header.step
        self._progress = Progress.of(prepared.start) if self._step else Progress(digests=prepared.digests)
        self._began = began - self._progress.seconds

        featurize = Featurizer(prepared.start.header, prepared.start.vocabulary, precision)
        self._fingerprint = featurize.encoder.fingerprint if featurize.encoder else ""
        self._train = Dataset.describe(*prepared.train, featurize, settings.sources.cache_dir)
        self._dev = Dataset.describe(*prepared.dev, featurize, settings.sources.cache_dir)
        trained_on, self._held_out = self._train.hold_out(settings.calibration_size)
        self._batches = Batches(self._train, trained_on, settings)

        end = Schedule.length(settings, self._batches.steps_per_epoch)
        if end != self._progress.schedule[1] and not 0 < end <= self._step:
            self._progress.schedule = self._step, end
            if self._step:
                self._progress.lengthened_at += (self._step,)
        elif end != self._progress.schedule[1]:
            raise UserError(
                f"{experiment.folder} has already trained for {self._step:,} steps. Ask for more than that."
            )
        self._schedule = Schedule(settings, *self._progress.schedule)

        precision = runtime.choose_precision(precision)
        self._trainer = Trainer(prepared.start, settings, self._batches, strategy, precision)
        self._evaluator = Evaluator(prepared.start)
        logger.info("Model: %s. Layers: %s", settings.model, self._trainer.network.describe())
        logger.info("Number of params: %d", self._trainer.network.count_params())
        where = "" if runtime.gpus() else "No GPU is in use. "
        replicas = f", {strategy.num_replicas_in_sync} replicas" * (strategy.num_replicas_in_sync > 1)
        logger.info("%sTraining on %s, in %s%s", where, runtime.describe_hardware(), precision, replicas)

    def train(self) -> None:
        """Raises KeyboardInterrupt, once a checkpoint is saved, if the user stopped the run."""
        is_chief = cluster.is_chief()
        self._trainer.check_workers_agree(self._step)
        if is_chief:
            self._experiment.write_settings(self._settings)
        if self._step:
            logger.info("Resuming after step %d", self._step)
            if is_chief and self._progress.sample_scores:
                self._keep_if_best(self._start)
        feed = self._trainer.feed(self._schedule, self._step)
        with (
            closing(History(self._experiment.folder, self._step)) if is_chief else nullcontext() as history,
            deferring_signals() as stop_requested,
            tqdm(
                total=self._schedule.end or None, initial=self._step, unit="step", smoothing=0.02, disable=None
            ) as bar,
        ):
            while not self._schedule.is_over(self._step):
                began, rate = time.monotonic(), self._schedule.learning_rate(self._step)
                report = self._trainer.step(feed, self._step, rate, stop_requested.is_set())
                self._advance(report)
                bar.set_postfix_str(f"epoch {self._epoch}, loss {self._progress.smoothed_loss:.3f}", refresh=False)
                bar.update()
                if history:
                    self._record(history, report, rate, time.monotonic() - began)
                    self._evaluate_and_save(history, report.stop)
                if report.stop and not self._schedule.is_over(self._step):
                    logger.info("Stopped, and saved step %d. Run the same command to resume.", self._step)
                    raise KeyboardInterrupt
        if is_chief:
            self._finish()

    @property
    def _epoch(self) -> int:
        return math.ceil(self._step / self._batches.steps_per_epoch)

    def _advance(self, report: Report) -> None:
        if not all(map(math.isfinite, report)):
            raise UserError(
                f"The loss is not finite at step {self._step + 1}; any earlier checkpoint is kept. "
                "Start another experiment with a lower --learning_rate, and --init_from to go on from that checkpoint."
            )
        self._step += 1
        progress = self._progress
        earlier = report.loss if progress.smoothed_loss is None else progress.smoothed_loss
        progress.smoothed_loss = SMOOTHING * earlier + (1 - SMOOTHING) * report.loss
        progress.sample_scores = progress.whole_scores = None

    def _record(self, history: History, report: Report, rate: float, seconds: float) -> None:
        if self._step % self._settings.print_every == 0:
            logger.debug(
                "epoch %d, iter %d, loss %.5f, smoothed loss %.5f, grad norm %.5f, param norm %.5f, batch time %.3f",
                *(self._epoch, self._step, report.loss, self._progress.smoothed_loss),
                *(report.gradient_norm, report.weight_norm, seconds),
            )
            values = {
                "train/loss": report.loss,
                "train/gradient_norm": report.gradient_norm,
                "train/learning_rate": rate,
            }
            history.add(self._now() | values)

    def _evaluate_and_save(self, history: History, is_stopping: bool) -> None:
        is_last = self._schedule.is_over(self._step)
        is_evaluating = is_last or self._step % self._settings.eval_every == 0
        if is_evaluating:
            self._evaluate(history, is_last)
        if is_evaluating or is_stopping or self._step % self._settings.save_every == 0:
            checkpoint = self._snapshot()
            self._experiment.save_latest(checkpoint, self._settings.keep)
            if is_evaluating:
                self._keep_if_best(checkpoint)

    def _evaluate(self, history: History, is_last: bool) -> None:
        checkpoint, progress, sample = self._snapshot(), self._progress, self._dev.sample(self._settings.eval_size)
        train = self._evaluator.score(checkpoint, self._train, self._train.sample(TRAIN_SAMPLE))
        dev = progress.sample_scores = self._evaluator.score(checkpoint, self._dev, sample)
        if len(sample) == len(self._dev.source):
            progress.whole_scores = dev
        elif is_last:
            dev = progress.whole_scores = self._score_whole(checkpoint)
        at = f"Epoch {self._epoch}, Iter {self._step}"
        logger.info("%s, dev loss: %f", at, dev.loss)
        logger.info("%s, Train F1 score: %f, Train EM score: %f", at, train.f1, train.exact_match)
        logger.info("%s, Dev F1 score: %f, Dev EM score: %f", at, dev.f1, dev.exact_match)
        values = {"train/F1": train.f1, "train/EM": train.exact_match, "dev/F1": dev.f1, "dev/EM": dev.exact_match}
        history.add(self._now() | values | {"dev/loss": dev.loss})

    def _score_whole(self, checkpoint: Checkpoint) -> Evaluation:
        return self._evaluator.score(checkpoint, self._dev, np.arange(len(self._dev.source)))

    def _keep_if_best(self, checkpoint: Checkpoint) -> None:
        def calibrate(best: Checkpoint) -> float:
            if not len(self._held_out):
                return best.header.temperature
            return self._evaluator.fit_temperature(best, self._train, self._held_out)

        keep_if_best(self._experiment, checkpoint, self._score_whole, calibrate)

    def _snapshot(self) -> Checkpoint:
        self._progress.seconds = self._now()["seconds"]
        self._progress.peak_memory = max(self._progress.peak_memory, runtime.peak_memory())
        self._progress.hardware = runtime.describe_hardware()
        header = msgspec.structs.replace(
            self._start.header,
            encoder_fingerprint=self._fingerprint,
            step=self._step,
            notes=msgspec.to_builtins(self._progress),
        )
        return Checkpoint(header, self._start.vocabulary, *self._trainer.optimizer.export())

    def _finish(self) -> None:
        best, last = load_checkpoint(self._experiment.best_path), self._experiment.latest()
        assert last
        result = describe_result(self._settings, best, last, self._batches.steps_per_epoch)
        self._experiment.write_result(result)
        logger.info(
            "Finished after %(steps)d steps and %(minutes).1f minutes: dev F1 %(f1).2f, EM %(exact_match).2f. "
            "To train on, raise --num_epochs.",
            result,
        )

    def _now(self) -> dict[str, float]:
        return {"step": self._step, "seconds": round(time.monotonic() - self._began, 3)}
