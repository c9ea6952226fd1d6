"""Attention from each context token to the question. N is the context's length and M the question's."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from squad_reader.layers.base import Shape, dot_products, exclude, masked_softmax, register


@register
class DotAttention(keras.layers.Layer):
    """The starter's attention: [c; a], where a is the question, weighted by a softmax of unscaled dot products.

    Other attention layers subclass it, and replace `similarity`, `merge` or both.

    Example:
        >>> merged = DotAttention()(context, question, context_mask, question_mask)  # [batch, N, 2 × width]
    """

    def call(
        self,
        context: tf.Tensor,
        question: tf.Tensor,
        context_mask: tf.Tensor,
        question_mask: tf.Tensor,
        return_attention_scores: bool = False,
    ) -> tf.Tensor | tuple[tf.Tensor, tf.Tensor]:
        similarity = exclude(self.similarity(context, question), question_mask[:, None])  # [batch, N, M]
        weights = tf.nn.softmax(similarity)  # [batch, N, M]
        merged = self.merge(context, weights @ question, similarity, context_mask)
        return (merged, weights) if return_attention_scores else merged

    def similarity(self, context: tf.Tensor, question: tf.Tensor) -> tf.Tensor:
        """[batch, N, width] and [batch, M, width] → [batch, N, M]."""
        return dot_products(context, question)

    def merge(self, context: tf.Tensor, attended: tf.Tensor, similarity: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """Joins each context token to the question as that token sees it, both [batch, N, width]."""
        return ops.concatenate([context, attended], axis=-1)

    def compute_mask(self, context: tf.Tensor, previous_mask: tf.Tensor | None) -> tf.Tensor | None:
        return previous_mask


@register
class BiDAF(DotAttention):
    """Bidirectional attention flow (Seo et al., 2016): [c; a; c∘a; c∘c'], [batch, N, 4 × width].

    c' is the sum of the context's tokens, weighted by how well each matches its best question token.

    Args:
        trilinear: Whether the similarity is wᵀ[c; q; c∘q] or the dot product.
    """

    def __init__(self, trilinear: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.trilinear = trilinear

    def build(self, context_shape: Shape) -> None:
        if self.trilinear:
            # It starts as the dot product. From small random weights, it takes epochs to learn that like words match.
            dot_product = keras.initializers.Constant([[0.0], [0.0], [1.0]])
            self.similarity_weights = self.add_weight((3, context_shape[-1]), dot_product, name="similarity")

    def similarity(self, context: tf.Tensor, question: tf.Tensor) -> tf.Tensor:
        if not self.trilinear:
            return super().similarity(context, question)
        # w₁·c + w₂·q + w₃·(c∘q) = c·(w₁ + w₃∘q) + w₂·q, which needs nothing of size N × M × width.
        for_context, for_question, for_both = ops.unstack(self.similarity_weights)
        question_term = question @ for_question[:, None]  # [batch, M, 1]
        return dot_products(context, for_context + for_both * question) + ops.transpose(question_term, [0, 2, 1])

    def merge(self, context: tf.Tensor, attended: tf.Tensor, similarity: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        salience = masked_softmax(ops.max(similarity, axis=-1), mask)  # [batch, N]
        return ops.concatenate([context, attended, context * attended, context * self.flow(context, salience)], -1)

    def flow(self, context: tf.Tensor, salience: tf.Tensor) -> tf.Tensor:
        """What flows from the question to the context: c', [batch, 1, width]."""
        return salience[:, None] @ context

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"trilinear": self.trilinear}


@register
class AttentionFlow(BiDAF):
    """BiDAF as Guo's Model 2 prints it: each position is scaled by its own weight, where BiDAF sums them."""

    def flow(self, context: tf.Tensor, salience: tf.Tensor) -> tf.Tensor:
        return salience[..., None] * context  # [batch, N, width]
