"""A training step, on one device or many."""

import ctypes
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from squad_reader import runtime
from squad_reader.errors import UserError
from squad_reader.models.checkpoint import Checkpoint
from squad_reader.models.config import Settings
from squad_reader.models.dropout import Dropout
from squad_reader.models.inputs import signature
from squad_reader.models.network import Network
from squad_reader.training.batches import Batches, Labelled
from squad_reader.training.loss import answer_loss
from squad_reader.training.optimizer import Optimizer
from squad_reader.training.schedule import Schedule

SMALLEST_SHARD = 8  # rows; a core would spend more on a smaller one's overhead than on its arithmetic


class Report(NamedTuple):
    """What a step measured, and whether any worker wants to stop."""

    loss: float
    gradient_norm: float
    weight_norm: float
    stop: bool


class Trainer:
    """A network and its optimizer.

    Each replica takes a share of the batch. On a CPU it splits that again, into a shard for each core.

    Args:
        start: The checkpoint to start from. It may have no optimizer state, and no weights either.
    """

    def __init__(
        self, start: Checkpoint, settings: Settings, batches: Batches, strategy: tf.distribute.Strategy, precision: str
    ) -> None:
        self._settings, self._batches, self._strategy = settings, batches, strategy
        rows = batches.size // strategy.num_replicas_in_sync
        cores = 1 if runtime.gpus() else runtime.cores() // len(strategy.extended.worker_devices)
        self._shards = max(min(cores, rows // SMALLEST_SHARD), 1)
        example = batches.make(0, window=1)
        self._signature = signature(example)

        keras.utils.set_random_seed(settings.seed)
        with strategy.scope():
            self.network = Network(start.header.architecture, len(start.vocabulary.words), precision)
            self.network.make_weights(example.batch)
            if start.weights:
                self.network.load(start.weights)
        self._weights = {name: weight.value for name, weight in self.network.named_weights().items()}
        self.optimizer = Optimizer(self._weights, settings, precision)
        if start.state:
            self.optimizer.restore(start.weights, start.state)
        self._shard_gradients = tf.function(self._gradients, autograph=False)
        self._graph = tf.function(self._step, autograph=False)

    def check_workers_agree(self, step: int) -> None:
        """Refuse to go on if the workers found different checkpoints, as they would without a shared folder."""
        steps = self._strategy.gather(self._strategy.run(tf.function(lambda: tf.fill([1], step))), axis=0).numpy()
        if (steps != step).any():
            raise UserError(
                f"The workers would resume from different steps: {', '.join(map(str, steps))}. "
                "Give them all the same --train_dir, on a disk that they share."
            )

    def feed(self, schedule: Schedule, step: int) -> Iterator:
        """The replicas' batches from `step` on, prefetched to their devices."""

        def dataset(context: tf.distribute.InputContext) -> tf.data.Dataset:
            replicas = context.num_replicas_in_sync
            local = np.split(np.arange(replicas), context.num_input_pipelines)[context.input_pipeline_id]

            def generate() -> Iterator[Labelled]:
                for at in range(step, schedule.end) if schedule.end else count(step):
                    for replica in local:
                        yield self._batches.make(at, schedule.window(at), replica, replicas, self._shards)

            return tf.data.Dataset.from_generator(generate, output_signature=self._signature).prefetch(2 * len(local))

        batches = iter(self._strategy.distribute_datasets_from_function(dataset))
        # Never free it. Doing so waits for tf.data's autotuning thread, which can miss the signal and sleep for a
        # minute, and no option reaches the iterators that tf.distribute makes for each device.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(batches))
        return batches

    def step(self, feed: Iterator, step: int, rate: float, stop: bool) -> Report:
        """Train on the next batch, which is that of `step`. `stop` tells the other workers to stop too."""
        loss, gradient_norm, weight_norm, stops = self._graph(feed, np.array([step, rate, stop])).numpy().tolist()
        return Report(loss, gradient_norm, weight_norm, stops > 0)

    def _step(self, feed: Iterator, inputs: tf.Tensor) -> tf.Tensor:
        step, rate, stop = tf.unstack(inputs)
        shares = self._strategy.run(
            self._replica_step, (next(feed), tf.cast(step, tf.int32), tf.cast(stop, tf.float32))
        )
        sizes = [weight.shape.num_elements() for weight in self._weights.values()]
        with tf.device(self._strategy.extended.worker_devices[0]):  # or the sum would be taken on the host
            loss, stops, flat = tf.split(self._strategy.reduce("SUM", shares, axis=None), [1, 1, -1])
        norm, limit = tf.sqrt(2 * tf.nn.l2_loss(flat)), self._settings.max_gradient_norm
        clipped = tf.split(flat * (limit / tf.maximum(norm, limit)), sizes)
        gradients = {
            name: tf.reshape(part, self._weights[name].shape) for name, part in zip(self._weights, clipped, strict=True)
        }
        weight_norm = tf.linalg.global_norm([tf.convert_to_tensor(weight) for weight in self._weights.values()])
        self.optimizer.apply(gradients, tf.cast(rate, tf.float32), tf.cast(step + 1, tf.float32))
        return tf.stack([loss[0], norm, weight_norm, stops[0]])

    def _replica_step(self, labelled: Labelled, step: tf.Tensor, stop: tf.Tensor) -> tf.Tensor:
        """The loss, the stop signal and all the gradients as one vector, so that one exchange sums them."""
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        pieces = [tf.split(field, self._shards) for field in tf.nest.flatten(labelled)]
        results = []
        for index, shard in enumerate(zip(*pieces, strict=True)):
            seed = tf.stack([self._settings.seed + (replica * self._shards + index) * 1_000_003, step])
            results.append(self._shard_gradients(tf.nest.pack_sequence_as(labelled, shard), seed, stop))
        return tf.add_n(results)

    def _gradients(self, shard: Labelled, seed: tf.Tensor, stop: tf.Tensor) -> tf.Tensor:
        drop = Dropout(self._settings.dropout, seed, self._settings.drop_inputs)
        with tf.GradientTape() as tape:
            logits = self.network(shard.batch, drop=drop, training=True)
            loss = tf.reduce_sum(shard.weight * answer_loss(logits, shard.first, shard.last, self._settings))
        gradients = tape.gradient(loss, list(self._weights.values()), unconnected_gradients="zero")
        return tf.concat([tf.reshape(tf.convert_to_tensor(x), [-1]) for x in (loss, stop, *gradients)], axis=0)
