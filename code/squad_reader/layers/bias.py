"""Adding a bias, with a gradient that suits bfloat16."""

from collections.abc import Callable

import tensorflow as tf


def column_sums(x: tf.Tensor) -> tf.Tensor:
    """Sums over all axes but the last, as a product: in bfloat16 it is faster and more exact than `reduce_sum`."""
    flat = tf.reshape(x, [-1, x.shape[-1]])
    return tf.matmul(tf.ones([1, tf.shape(flat)[0]], x.dtype), flat)[0]


@tf.custom_gradient
def add_bias(inputs: tf.Tensor, bias: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    """`inputs + bias`."""
    return tf.nn.bias_add(inputs, bias), lambda upstream: (upstream, column_sums(upstream))
