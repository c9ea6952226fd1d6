"""Adam (Kingma and Ba, 2015) and Muon (Jordan et al., 2024), applied once to the sum of all devices' gradients."""

from collections import defaultdict

import numpy as np
import tensorflow as tf

from squad_reader.models.checkpoint import Arrays
from squad_reader.models.config import Settings

Tensors = dict[str, tf.Tensor]

ADAM_DECAYS, ADAM_EPSILON = (0.9, 0.98), 1e-8
MUON_MOMENTUM = 0.9
NEWTON_SCHULZ = [(3.4445, -4.7750, 2.0315)] * 5  # A polynomial for each pass; together they take (0, 1] to about 1.
ADAM_TYPICAL_STEP = 0.2  # Muon's steps are scaled to this root mean square, so that one rate serves both.


class Optimizer:
    """Updates the weights, and keeps their moving average if the settings ask for one.

    Args:
        weights: By name.
        settings: The hyperparameters.
        precision: The type in which Muon multiplies.
    """

    def __init__(self, weights: dict[str, tf.Variable], settings: Settings, precision: str) -> None:
        self._weights, self._settings, self._precision = weights, settings, precision
        self._matrices = [
            name
            for name, weight in weights.items()
            if len(weight.shape) == 2 and min(weight.shape) >= 8 and not name.endswith("embeddings")
        ]
        muon_names = self._matrices if settings.optimizer == "muon" else []
        self._muon_groups = defaultdict(list)  # Matrices of one shape are orthogonalised together.
        for name in muon_names:
            self._muon_groups[tuple(weights[name].shape)].append(name)
        self._first = {name: tf.Variable(tf.zeros(weight.shape)) for name, weight in weights.items()}
        self._second = {name: tf.Variable(tf.zeros(w.shape)) for name, w in weights.items() if name not in muon_names}
        self._average = {name: tf.Variable(w.numpy()) for name, w in weights.items() if settings.weight_averaging}

    def apply(self, gradients: Tensors, rate: tf.Tensor, step: tf.Tensor) -> None:
        """Take step number `step`, which counts from 1."""
        directions = {name: self._adam(name, gradients[name], step) for name in self._second}
        for names in self._muon_groups.values():
            directions.update(zip(names, self._muon(names, gradients), strict=True))
        forgetting = 1 - tf.minimum(self._settings.weight_averaging, step / (step + 9))  # The average warms up.
        for name, weight in self._weights.items():
            shrinking = self._settings.weight_decay if name in self._matrices else 0
            value = (weight * (1 - rate * shrinking) if shrinking else weight) - rate * directions[name]
            weight.assign(value)
            if self._average:
                self._average[name].assign_add(forgetting * (value - self._average[name]))

    def _adam(self, name: str, gradient: tf.Tensor, step: tf.Tensor) -> tf.Tensor:
        first_decay, second_decay = ADAM_DECAYS
        first = _decay(self._first[name], gradient, first_decay) / (1 - first_decay**step)
        second = _decay(self._second[name], tf.square(gradient), second_decay) / (1 - second_decay**step)
        return first * tf.math.rsqrt(second + ADAM_EPSILON**2)

    def _muon(self, names: list[str], gradients: Tensors) -> list[tf.Tensor]:
        ahead = [  # Nesterov's momentum
            gradients[name] * (1 / MUON_MOMENTUM - 1) + _decay(self._first[name], gradients[name], MUON_MOMENTUM)
            for name in names
        ]
        directions = orthogonalise(tf.stack(ahead), self._precision)
        return tf.unstack(directions * (ADAM_TYPICAL_STEP * max(directions.shape[1:]) ** 0.5))

    def export(self) -> tuple[Arrays, Arrays]:
        """The weights to predict with, and the state to resume from."""
        weights, state = (
            {name: np.array(variable.numpy()) for name, variable in part.items()} for part in self._parts()
        )
        return weights, state

    def restore(self, weights: Arrays, state: Arrays) -> None:
        """Take back what `export` gave."""
        for part, arrays in zip(self._parts(), (weights, state), strict=True):
            for name, variable in part.items():
                variable.assign(arrays[name])

    def _parts(self) -> tuple[dict[str, tf.Variable], dict[str, tf.Variable]]:
        groups = {"first": self._first, "second": self._second, "raw": self._weights if self._average else {}}
        state = {f"{kind}/{name}": variable for kind, group in groups.items() for name, variable in group.items()}
        return self._average or self._weights, state


def orthogonalise(matrices: tf.Tensor, precision: str) -> tf.Tensor:
    """[count, rows, columns] → the same, with each matrix's singular values moved to about 1."""
    is_tall = matrices.shape[1] > matrices.shape[2]
    x = tf.cast(tf.math.l2_normalize(matrices, axis=[1, 2], epsilon=1e-24), precision)
    identity = tf.eye(min(matrices.shape[1:]), dtype=precision)
    for a, b, c in NEWTON_SCHULZ:
        gram = tf.matmul(x, x, transpose_a=is_tall, transpose_b=not is_tall)  # on the smaller side
        polynomial = gram @ (c * gram + b * identity) + a * identity
        x = x @ polynomial if is_tall else polynomial @ x
    return tf.cast(x, tf.float32)


def _decay(average: tf.Variable, value: tf.Tensor, decay: float) -> tf.Tensor:
    updated = decay * average + (1 - decay) * value
    average.assign(updated)
    return updated
