"""Dropout as a function of a seed, so that a resumed run drops what an unbroken one would have."""

import copy
from itertools import count, repeat

import tensorflow as tf


class Dropout:
    """Drops units of [batch, length, width] tensors, the same ones all along a sequence (Gal and Ghahramani, 2016).

    Args:
        rate: The share dropped.
        seed: Two integers. Each call draws the next mask that they determine.
        inputs: Whether the method `inputs` drops too.
    """

    def __init__(self, rate: float = 0.0, seed: tf.Tensor | None = None, inputs: bool = True) -> None:
        self._rate, self._seed, self._inputs = rate, seed, inputs
        self._draws: count[int] | repeat[int] = count()

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        if not self._rate:
            return x
        seed = tf.random.experimental.stateless_fold_in(self._seed, next(self._draws), alg="philox")
        kept = tf.random.stateless_uniform([tf.shape(x)[0], 1, x.shape[-1]], seed) >= self._rate
        return x * tf.cast(tf.cast(kept, tf.float32) / (1 - self._rate), x.dtype)

    def inputs(self, x: tf.Tensor) -> tf.Tensor:
        """Drop from something other than an RNN's output, which not every preset does."""
        return self(x) if self._inputs else x

    def shared(self) -> Dropout:
        """A dropout that uses one mask for all its calls."""
        other = copy.copy(self)
        other._draws = repeat(next(self._draws))
        return other
