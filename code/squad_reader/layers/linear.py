"""A dense layer for sequences, as one flat matrix product in each direction."""

import keras
import tensorflow as tf
from keras import ops

from squad_reader.layers.base import register
from squad_reader.layers.bias import add_bias


def linear(inputs: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor | None = None) -> tf.Tensor:
    """`inputs @ kernel + bias` over the last axis."""
    outputs = tf.matmul(tf.reshape(inputs, [-1, kernel.shape[0]]), kernel)
    if bias is not None:
        outputs = add_bias(outputs, tf.convert_to_tensor(bias))
    return ops.reshape(outputs, (*ops.shape(inputs)[:-1], kernel.shape[1]))


@register
class Dense(keras.layers.Dense):
    """`keras.layers.Dense`, whose gradient on a [batch, length, width] input takes no product per row of the batch."""

    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        return self.activation(linear(inputs, tf.convert_to_tensor(self.kernel), self.bias))
