"""What all the layers share."""

import keras
import tensorflow as tf
from keras import ops

Shape = tuple[int | None, ...]

EXCLUDED = -1e30  # the score of padding: finite in float32 and bfloat16, even when a few are added up

register = keras.saving.register_keras_serializable("squad_reader")


def exclude(scores: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """`scores`, with those that `mask` leaves out so low that a softmax or a maximum ignores them."""
    return scores + ops.cast(ops.where(mask, 0.0, max(EXCLUDED, scores.dtype.min / 2)), scores.dtype)


def masked_softmax(scores: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """A softmax over the last axis that gives no weight where `mask` is false."""
    return tf.nn.softmax(exclude(scores, mask))


def dot_products(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """Every pair's dot product: [batch, n, width] and [batch, m, width] → [batch, n, m]."""
    return tf.matmul(left, right, transpose_b=True)
