"""Attention from the context to itself: [batch, N, width] → [batch, N, width]."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from squad_reader.layers.additive import additive_scores
from squad_reader.layers.base import Shape, dot_products, masked_softmax, register
from squad_reader.layers.linear import linear


class SelfAttention(keras.layers.Layer):
    """Gives each token a weighted sum of all tokens. A subclass scores the pairs of projected queries and keys.

    Args:
        size: The width of the queries and keys.
    """

    def __init__(self, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size
        self.supports_masking = True

    def build(self, inputs_shape: Shape) -> None:
        self.kernel = self.add_weight((inputs_shape[-1], 2 * self.size), "glorot_uniform", name="kernel")

    def call(self, inputs: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        queries, keys = ops.split(linear(inputs, self.kernel), 2, axis=-1)  # [batch, N, size] each
        return self.attend(queries, keys, mask) @ inputs

    def attend(self, queries: tf.Tensor, keys: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """The weights, [batch, N, N]."""
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"size": self.size}


@register
class AdditiveSelfAttention(SelfAttention):
    """R-Net's self-matching attention (Wang et al., 2017): e_ij = wᵀ tanh(W₁v_j + W₂v_i).

    Example:
        >>> attended = AdditiveSelfAttention(75)(states, mask=mask)
    """

    def build(self, inputs_shape: Shape) -> None:
        super().build(inputs_shape)
        self.score_weights = self.add_weight((self.size,), "glorot_uniform", name="score", autocast=False)

    def attend(self, queries: tf.Tensor, keys: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        scores = additive_scores(*(ops.cast(x, "float32") for x in (queries, keys, self.score_weights)))
        return ops.cast(masked_softmax(scores, mask[:, None]), self.compute_dtype)


@register
class ScaledDotSelfAttention(SelfAttention):
    """Scaled dot products (Vaswani et al., 2017), where no token attends to itself unless it is alone.

    Example:
        >>> attended = ScaledDotSelfAttention(64)(states, mask=mask)
    """

    def attend(self, queries: tf.Tensor, keys: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        scores = dot_products(queries * self.size**-0.5, keys)
        # The diagonal ranks below every other token, and above the padding.
        scores = tf.linalg.set_diag(scores, ops.full(ops.shape(mask), -1e4, scores.dtype))
        return masked_softmax(scores, mask[:, None])
