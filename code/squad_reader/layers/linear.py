"""A dense layer for sequences, as one flat matrix product in each direction."""

from collections.abc import Callable

import keras
import tensorflow as tf
from keras import ops

from squad_reader.layers.base import register


def linear(inputs: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor | None = None) -> tf.Tensor:
    """`inputs @ kernel + bias` over the last axis."""
    outputs = tf.matmul(tf.reshape(inputs, [-1, kernel.shape[0]]), kernel)
    if bias is not None:
        outputs = _add_bias(outputs, tf.convert_to_tensor(bias))
    return ops.reshape(outputs, (*ops.shape(inputs)[:-1], kernel.shape[1]))


def column_sums(x: tf.Tensor) -> tf.Tensor:
    """Sums over all axes but the last, as a product: in bfloat16 it is faster and more exact than `reduce_sum`."""
    flat = tf.reshape(x, [-1, x.shape[-1]])
    return tf.matmul(tf.ones([1, tf.shape(flat)[0]], x.dtype), flat)[0]


@tf.custom_gradient
def _add_bias(inputs: tf.Tensor, bias: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    return tf.nn.bias_add(inputs, bias), lambda upstream: (upstream, column_sums(upstream))


@register
class Dense(keras.layers.Dense):
    """`keras.layers.Dense`, whose gradient on a [batch, length, width] input takes no product per row of the batch."""

    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        return self.activation(linear(inputs, tf.convert_to_tensor(self.kernel), self.bias))
