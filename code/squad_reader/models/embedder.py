"""The network's first slot: from tokens to the vectors that the encoder reads."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from squad_reader.data.features import ALPHABET, SHAPES, SUFFIXES, Batch, Tokens
from squad_reader.layers import CharacterEncoder, Dense, ScalarMix
from squad_reader.layers.embeddings import best_cosines, exact_matches
from squad_reader.models.config import Architecture

FEATURE_SIZE = 12  # of the vectors for a word's shape and for its suffix


class Embedder(keras.layers.Layer):
    """Joins all that the architecture tells of each token. Contexts and questions share the weights.

    Args:
        config: The architecture.
        words: How many words the vocabulary has from the training data.
    """

    def __init__(self, config: Architecture, words: int, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.config, policy = config, self.dtype_policy
        if config.embeddings == "learned":
            self.words = self._table("words", 1 + words, config.embedding_size, 0.1)
        elif config.embeddings == "glove" and config.tuned_words:
            self.words = self._table("words", 1 + words, config.embedding_size, 0.0)
        if config.word_features:
            self.shapes = self._table("shapes", SHAPES, FEATURE_SIZE, 0.1)
            self.suffixes = self._table("suffixes", SUFFIXES, FEATURE_SIZE, 0.1)
        if config.char_size:
            self.characters = CharacterEncoder(config.char_size, ALPHABET, dtype=policy, name="characters")
        if config.contextual_model:
            self.mix = ScalarMix(dtype=policy, name="mix")
            self.projection = Dense(2 * config.hidden_size, dtype=policy, name="projection")
        self.built = True

    def embed(self, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        """The contexts' and the questions' vectors, [texts, length, width].

        With match features a context's vectors depend on the question, so there is a row for each question.
        """
        context_parts, context_meanings = self._describe(batch.context)
        question_parts, question_meanings = self._describe(batch.question)
        if self.config.match_features:
            context, question = batch.context, batch.question
            context = context._replace(
                **{name: per_question(getattr(context, name), batch) for name in ("mask", "word", "stem", "rarity")}
            )
            masks = context.mask, question.mask
            matches = [
                exact_matches(context.word, question.word, *masks),
                exact_matches(context.stem, question.stem, *masks),
                *(
                    best_cosines(per_question(left, batch), right, *masks)
                    for left, right in zip(context_meanings, question_meanings, strict=True)
                ),
            ]
            context_matches, question_matches = zip(*matches, strict=True)
            context_parts = [per_question(self._join(context_parts), batch), _stack(context_matches, context)]
            question_parts.append(_stack(question_matches, question))
        return self._join(context_parts), self._join(question_parts)

    def _describe(self, tokens: Tokens) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
        """The parts that depend on this text alone, and the vectors by which it is compared with the other one."""
        config, parts, meanings = self.config, [], []
        if config.embeddings != "none":
            vectors = [tokens.vector] if config.embeddings == "glove" else []
            vectors += [tf.gather(self.words, tokens.row)] if hasattr(self, "words") else []
            parts.append(tf.add_n(vectors))
            meanings.append(vectors[0])
        if config.contextual_model:
            layers = ops.cast(tokens.contextual, self.compute_dtype) * ops.cast(
                tokens.contextual_scale, self.compute_dtype
            )
            meanings.append(self.mix(ops.unstack(layers, axis=2)))
            parts.append(self.projection(meanings[-1]))
        if config.char_size:
            parts.append(self.characters(tokens.characters))
        if config.word_features:
            parts += [tf.gather(self.shapes, tokens.shape), tf.gather(self.suffixes, tokens.suffix)]
            parts.append(ops.stack([tokens.rarity, tokens.unknown], axis=-1))
        return parts, meanings

    def _join(self, parts: list[tf.Tensor]) -> tf.Tensor:
        return ops.concatenate([ops.cast(part, self.compute_dtype) for part in parts], axis=-1)

    def _table(self, name: str, rows: int, width: int, deviation: float) -> keras.Variable:
        return self.add_weight(
            (rows, width), keras.initializers.RandomNormal(stddev=deviation), autocast=False, name=f"{name}_embeddings"
        )


def per_question(contexts: tf.Tensor, batch: Batch) -> tf.Tensor:
    """Repeat the rows of contexts that several questions share."""
    return tf.gather(contexts, batch.context_of) if tf.is_tensor(batch.context_of) else contexts


def _stack(matches: tuple[tf.Tensor, ...], tokens: Tokens) -> tf.Tensor:
    """[texts, length, features]. The match of a rare stem says more than that of a common one."""
    return ops.stack([*matches, matches[1] * tokens.rarity], axis=-1)
