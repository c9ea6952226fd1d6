"""The one network: embed → encode → attend → mix → model → self-attend → decode → point.

Shapes name their axes: N is the context's length, M the question's, and h the hidden size.
"""

from typing import NamedTuple

import keras
import tensorflow as tf
from keras import ops

from squad_reader import layers
from squad_reader.data.features import Batch
from squad_reader.errors import UserError
from squad_reader.layers.pointers import following
from squad_reader.models.checkpoint import Arrays
from squad_reader.models.config import Architecture
from squad_reader.models.dropout import Dropout
from squad_reader.models.embedder import Embedder, per_question
from squad_reader.models.slots import make_attention


class Logits(NamedTuple):
    """The network's output, in float32. Padding has a score so low that a softmax ignores it."""

    start: tf.Tensor  # [batch, N]
    end: tf.Tensor  # [batch, N]
    spans: tf.Tensor  # [batch, N, longest answer]: entry (i, k) scores the span from token i to token i + k
    attention: tf.Tensor  # [batch, N, M], weights


class Network(keras.layers.Layer):
    """A reader, with the layers that `config` chooses for its slots.

    Args:
        config: The architecture.
        words: How many words the vocabulary has from the training data.
        precision: "float32" or "bfloat16", to compute in. Weights are always float32.
    """

    def __init__(self, config: Architecture, words: int, precision: str = "float32") -> None:
        super().__init__(
            dtype="mixed_bfloat16" if precision == "bfloat16" else "float32", autocast=False, name="reader"
        )
        self.config, policy = config, self.dtype_policy

        def rnn(name: str, units: int = config.hidden_size, cell: str = config.cell) -> layers.BidirectionalRNN:
            return layers.BidirectionalRNN(units, cell, dtype=policy, name=name)

        def dense(name: str, units: int, activation: str) -> layers.Dense:
            return layers.Dense(units, activation, dtype=policy, name=name)

        self.embedder = Embedder(config, words, dtype=policy, name="embedder")
        self.encoder = rnn("encoder")
        self.attention = make_attention(config.attention, dtype=policy, name="attention")
        if config.mix != "none":
            self.mix = dense("mix", config.mixed_size, config.mix)
        self.modeling = [rnn(f"modeling_{index}") for index in range(config.modeling_layers)]

        size = config.self_attention_size
        if config.self_attention == "rnet":
            self.self_attention = layers.AdditiveSelfAttention(size, dtype=policy, name="self_attention")
            self.self_rnn = rnn("self_rnn", size, "gru")
        elif config.self_attention == "scaled_dot":
            self.self_attention = layers.ScaledDotSelfAttention(size, dtype=policy, name="self_attention")
            self.self_mix = dense("self_mix", config.mixed_size, "relu")
            self.self_rnn = rnn("self_rnn")

        if config.decoder == "dense":
            self.decoder = dense("decoder", config.hidden_size, "relu")
        elif config.decoder != "none":
            self.decoder = rnn("decoder", config.mixed_size // 2 if config.decoder == "rnn" else config.hidden_size)
        pointer = layers.QuestionPointer if config.pointer == "question" else layers.Pointer
        self.start_pointer, self.end_pointer = (pointer(dtype=policy, name=name) for name in ("start", "end"))
        if config.span_head == "joint":
            self.joint = layers.JointSpanScorer(config.max_answer_len, dtype=policy, name="joint")
        self.built = True

    def call(self, batch: Batch, drop: Dropout, training: bool = False) -> Logits:
        mask, question_mask = per_question(batch.context.mask, batch), batch.question.mask
        context, question = self._encode(batch, mask, drop)  # [batch, N, 2h], [batch, M, 2h]
        blended, attention = self.attention(context, question, mask, question_mask, return_attention_scores=True)
        blended = drop.inputs(blended)  # [batch, N, 4h or 8h]
        if self.config.mix != "none":
            blended = self.mix(blended)  # [batch, N, mix size]
        states = blended
        for rnn in self.modeling:
            states = drop(rnn(states, mask=mask))  # [batch, N, 2h]
        if self.config.self_attention != "none":
            states = drop(self.self_rnn(self._self_attend(states, blended, mask), mask=mask))
        starts, ends = self._decode(states, blended, mask, drop)

        consulted = (question, question_mask) if self.config.pointer == "question" else ()
        start, end = self.start_pointer(starts, mask, *consulted), self.end_pointer(ends, mask, *consulted)
        spans = start[..., None] + following(end, self.config.max_answer_len or tf.shape(end)[1])
        if self.config.span_head == "joint":
            spans += self.joint(starts, ends, mask)
        return Logits(start, end, spans, ops.cast(attention, "float32"))

    def _encode(self, batch: Batch, mask: tf.Tensor, drop: Dropout) -> tuple[tf.Tensor, tf.Tensor]:
        """One encoder reads both texts. They lose the same units to dropout, so that they still compare."""
        context, question = map(drop.shared().inputs, self.embedder.embed(batch))
        if self.config.match_features:
            context = self.encoder(context, mask=mask)
        else:  # The context knows nothing of the question yet, so it is encoded once for all its questions.
            context = per_question(self.encoder(context, mask=batch.context.mask), batch)
        drop_both = drop.shared()
        return drop_both(context), drop_both(self.encoder(question, mask=batch.question.mask))

    def _self_attend(self, states: tf.Tensor, blended: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """The input of the RNN that follows self-attention."""
        attended = self.self_attention(states, mask=mask)  # as wide as the states
        if self.config.self_attention == "rnet":
            return ops.concatenate([states, attended], axis=-1)
        update = self.self_mix(ops.concatenate([states, attended, states * attended], axis=-1))
        return update if self.config.mix == "none" else blended + update

    def _decode(
        self, states: tf.Tensor, blended: tf.Tensor, mask: tf.Tensor, drop: Dropout
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """What the start pointer and the end pointer read."""
        if self.config.decoder == "none":
            return states, states
        if self.config.decoder == "dense":
            states = self.decoder(states)
            return states, states
        later = drop(self.decoder(states, mask=mask))
        if self.config.decoder == "rnn":
            return drop(states), later
        blended = drop(blended)
        return ops.concatenate([blended, states], axis=-1), ops.concatenate([blended, later], axis=-1)

    def predict(self, batch: Batch) -> Logits:
        """The logits, with no dropout, for a batch of arrays or tensors."""
        return self(tf.nest.map_structure(tf.convert_to_tensor, batch), drop=Dropout())

    def make_weights(self, example: Batch) -> None:
        """Each layer takes its widths from what it is given, so run once on a batch."""
        self.predict(example)

    @property
    def weights_are_made(self) -> bool:
        """Whether the network has run."""
        return self.end_pointer.built

    def describe(self) -> str:
        """The layers in order, each with its kind and its number of weights."""
        parts = [part for value in vars(self).values() for part in (value if isinstance(value, list) else [value])]
        found = dict.fromkeys(part for part in parts if isinstance(part, keras.layers.Layer))
        return ", ".join(f"{layer.name} ({type(layer).__name__}, {layer.count_params():,})" for layer in found)

    def named_weights(self) -> dict[str, keras.Variable]:
        """The weights, by the names that a checkpoint gives them."""
        return {weight.path.removeprefix(f"{self.name}/"): weight for weight in self.weights}

    def load(self, arrays: Arrays) -> None:
        """Take every weight's value from a checkpoint."""
        weights = self.named_weights()
        if odd := {(name, w.shape) for name, w in arrays.items()} ^ {(n, tuple(w.shape)) for n, w in weights.items()}:
            raise UserError(f"The checkpoint and the code differ in {min(odd)[0]}. Use the layers it was trained with.")
        for name, weight in weights.items():
            weight.assign(arrays[name])
