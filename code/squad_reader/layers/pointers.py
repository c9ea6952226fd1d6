"""Scores for the answer's first and last token, always in float32."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from squad_reader.layers.base import EXCLUDED, Shape, dot_products, exclude, masked_softmax, register
from squad_reader.layers.linear import linear


@register
class Pointer(keras.layers.Layer):
    """A logit for each token, wᵀx + u: [batch, N, width] → [batch, N].

    Example:
        >>> start_logits = Pointer()(states, mask)
    """

    def build(self, states_shape: Shape) -> None:
        self.kernel = self.add_weight((states_shape[-1], 1), "glorot_uniform", name="kernel")
        self.bias = self.add_weight((), "zeros", name="bias", autocast=False)

    def call(self, states: tf.Tensor, states_mask: tf.Tensor) -> tf.Tensor:
        return self._finish(linear(states, self.kernel), states_mask)

    def _finish(self, scores: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        return exclude(ops.cast(ops.squeeze(scores, -1), "float32") + self.bias, mask)

    def compute_mask(self, states: tf.Tensor, previous_mask: tf.Tensor | None) -> None:
        """None: the scores themselves exclude the padding."""


@register
class QuestionPointer(Pointer):
    """A pointer that also consults the question, as in DrQA: wᵀx + xᵀWq + u, where q is the attention-pooled question.

    Example:
        >>> start_logits = QuestionPointer()(states, mask, question, question_mask)
    """

    def build(self, states_shape: Shape, question_shape: Shape) -> None:  # type: ignore[override]
        super().build(states_shape)
        self.pool = self.add_weight((question_shape[-1], 1), "glorot_uniform", name="pool")
        self.bilinear = self.add_weight((question_shape[-1], states_shape[-1]), "zeros", name="bilinear")

    def call(  # type: ignore[override]
        self, states: tf.Tensor, states_mask: tf.Tensor, question: tf.Tensor, question_mask: tf.Tensor
    ) -> tf.Tensor:
        weights = masked_softmax(ops.squeeze(linear(question, self.pool), -1), question_mask)  # [batch, M]
        probe = linear(weights[:, None] @ question, self.bilinear) + ops.transpose(self.kernel)  # [batch, 1, width]
        return self._finish(dot_products(states, probe), states_mask)


@register
class JointSpanScorer(keras.layers.Layer):
    """The term b_iᵀWb_j that ties a span's start to its end (Pearson et al., section 5.1).

    The output is [batch, N, max_length]: entry (i, k) is for the span from token i to token i + k.

    Example:
        >>> pair_logits = JointSpanScorer(20)(start_states, end_states, mask)
    """

    def __init__(self, max_length: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.max_length = max_length

    def build(self, starts_shape: Shape, ends_shape: Shape) -> None:
        self.kernel = self.add_weight((starts_shape[-1], ends_shape[-1]), "glorot_uniform", name="kernel")

    def call(self, starts: tf.Tensor, ends: tf.Tensor, ends_mask: tf.Tensor) -> tf.Tensor:
        pairs = ops.cast(dot_products(linear(starts, self.kernel), ends), "float32") * ends.shape[-1] ** -0.5
        return band(exclude(pairs, ends_mask[:, None]), self.max_length)

    def compute_mask(self, starts: tf.Tensor, previous_mask: tf.Tensor | None) -> None:
        """None: the scores themselves exclude the padding."""

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"max_length": self.max_length}


def band(pairs: tf.Tensor, width: int) -> tf.Tensor:
    """[batch, N, N] → [batch, N, width], whose entry (i, k) is entry (i, i + k), or excluded past the last token."""
    batch, length, _ = ops.shape(pairs)
    # Read in rows that are one entry longer, each row starts one column further to the right.
    flat = ops.reshape(tf.pad(pairs, [[0, 0], [0, 0], [0, width]], constant_values=EXCLUDED), (batch, -1))
    sheared = ops.reshape(tf.pad(flat, [[0, 0], [0, length]]), (batch, length, length + width + 1))
    return tf.slice(sheared, [0, 0, 0], [-1, -1, width])


def following(logits: tf.Tensor, width: int) -> tf.Tensor:
    """[batch, N] → [batch, N, width], whose entry (i, k) is entry i + k, or excluded past the last token."""
    positions = tf.range(tf.shape(logits)[1])[:, None] + tf.range(width)
    return tf.gather(tf.pad(logits, [[0, 0], [0, width]], constant_values=EXCLUDED), positions, axis=1)
