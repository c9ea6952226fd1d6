"""Layers that describe a token before any RNN reads it."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from squad_reader.layers.base import Shape, dot_products, exclude, register
from squad_reader.layers.linear import linear


@register
class CharacterEncoder(keras.layers.Layer):
    """A convolution over a word's characters, max-pooled: [..., characters] ids → [..., units]. Id 0 is padding.

    Example:
        >>> spelling = CharacterEncoder(units=48, alphabet=256)(character_ids)
    """

    WIDTH, SPAN = 16, 3  # of a character's vector, and of the convolution

    def __init__(self, units: int, alphabet: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.alphabet = units, alphabet

    def build(self, characters_shape: Shape) -> None:
        self.table = self.add_weight((self.alphabet, self.WIDTH), "random_normal", name="embeddings", autocast=False)
        self.kernel = self.add_weight((self.SPAN * self.WIDTH, self.units), "glorot_uniform", name="kernel")

    def call(self, characters: tf.Tensor) -> tf.Tensor:
        words = ops.reshape(characters, (-1, characters.shape[-1]))
        padded = ops.pad(words, [[0, 0], [self.SPAN // 2, self.SPAN // 2]])
        windows = tf.signal.frame(padded, self.SPAN, 1)  # [words, characters, SPAN]
        table = self.table * ops.cast(ops.arange(self.alphabet)[:, None] > 0, "float32")
        vectors = ops.reshape(tf.gather(table, windows), (-1, words.shape[1], self.SPAN * self.WIDTH))
        filtered = linear(ops.cast(vectors, self.compute_dtype), self.kernel)  # [words, characters, units]
        pooled = ops.relu(ops.max(exclude(filtered, words[..., None] > 0), axis=1))
        return ops.reshape(pooled, (*ops.shape(characters)[:-1], self.units))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "alphabet": self.alphabet}


@register
class ScalarMix(keras.layers.Layer):
    """ELMo's mix of a language model's layers (Peters et al., 2018): scale · Σ_l softmax(s)_l h_l.

    Takes one [batch, length, width] tensor for each layer, and returns one.

    Example:
        >>> mixed = ScalarMix()([third_layer, fourth_layer, fifth_layer])
    """

    def build(self, states_shape: list[Shape]) -> None:
        self.logits = self.add_weight((len(states_shape),), "zeros", name="logits", autocast=False)
        self.scale = self.add_weight((), "ones", name="scale", autocast=False)

    def call(self, states: list[tf.Tensor]) -> tf.Tensor:
        shares = ops.cast(self.scale * ops.softmax(self.logits), self.compute_dtype)
        flat = ops.reshape(ops.stack(states), (len(states), -1))
        return ops.reshape(shares[None] @ flat, ops.shape(states[0]))


def exact_matches(
    context: tf.Tensor, question: tf.Tensor, context_mask: tf.Tensor, question_mask: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """For the ids of each text, [batch, N] and [batch, M]: 1 where the other text has that id too, else 0."""
    same = ops.cast(context[:, :, None] == question[:, None], "float32")  # [batch, N, M]
    return _best_of_other(same, context_mask, question_mask)


def best_cosines(
    context: tf.Tensor, question: tf.Tensor, context_mask: tf.Tensor, question_mask: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """For the vectors of each text: the highest cosine with a vector of the other text."""
    context_norms, question_norms = (
        tf.math.rsqrt(ops.sum(ops.square(ops.cast(text, "float32")), axis=-1) + 1e-6) for text in (context, question)
    )
    cosines = ops.cast(dot_products(context, question), "float32") * context_norms[..., None] * question_norms[:, None]
    return _best_of_other(ops.stop_gradient(cosines), context_mask, question_mask)


def _best_of_other(pairs: tf.Tensor, context_mask: tf.Tensor, question_mask: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    return (
        ops.max(exclude(pairs, question_mask[:, None]), axis=2),
        ops.max(exclude(pairs, context_mask[..., None]), axis=1),
    )
