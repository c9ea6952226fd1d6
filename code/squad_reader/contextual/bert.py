"""BERT's forward pass (Devlin et al. 2019), with frozen weights.

States are kept flat, as [batch × length, width]: TensorFlow then fuses each dense layer with its bias and activation.
"""

import tensorflow as tf

from squad_reader.contextual.pretrained import Affine, Block, Weights

MASKED = -1e4  # Zero after a softmax.


class Bert:
    """The embeddings and transformer blocks of a BERT-family encoder, computed in `dtype`."""

    def __init__(self, weights: Weights, heads: int, epsilon: float, dtype: tf.DType) -> None:
        self.heads = heads
        self.epsilon = epsilon
        self.dtype = dtype
        self.width = weights.pieces.shape[1]
        # Tensors made outside a graph are passed to it by reference, not copied into it.
        self.pieces = tf.constant(weights.pieces)
        self.positions = tf.constant(weights.positions)
        self.embedding_norm, self.blocks = tf.nest.map_structure(
            lambda array: tf.cast(tf.constant(array), dtype), (weights.embedding_norm, weights.blocks)
        )

    def __call__(self, piece_ids: tf.Tensor, mask: tf.Tensor) -> list[tf.Tensor]:
        """Every layer's states [batch × length, width], embeddings first, for ids and a mask [batch, length]."""
        embedded = tf.gather(self.pieces, piece_ids) + self.positions[: tf.shape(piece_ids)[1]]
        embedded = tf.cast(tf.reshape(embedded, [-1, self.width]), self.dtype)
        padding = tf.cast(tf.where(mask, 0.0, MASKED), self.dtype)[:, None, None, :]  # [batch, 1, 1, key]
        states = [self._normalise(embedded, self.embedding_norm)]
        for block in self.blocks:
            states.append(self._transform(states[-1], padding, block))
        return states

    def _transform(self, states: tf.Tensor, padding: tf.Tensor, block: Block[Affine]) -> tf.Tensor:
        attended = _dense(self._attend(states, padding, block), block.attention_output)
        states = self._normalise(states + attended, block.attention_norm)
        expanded = tf.nn.gelu(_dense(states, block.expand))  # [batch × length, 4 × width]
        return self._normalise(states + _dense(expanded, block.contract), block.output_norm)

    def _attend(self, states: tf.Tensor, padding: tf.Tensor, block: Block[Affine]) -> tf.Tensor:
        """Multi-head scaled dot-product attention (Vaswani et al. 2017)."""
        head_width = self.width // self.heads
        by_head = [-1, tf.shape(padding)[-1], self.heads, head_width]
        queries, keys, values = (  # Each [batch, head, length, head_width].
            tf.transpose(tf.reshape(_dense(states, part), by_head), [0, 2, 1, 3])
            for part in (block.query, block.key, block.value)
        )
        scores = tf.matmul(queries, keys, transpose_b=True) * head_width**-0.5 + padding  # [batch, head, query, key]
        attended = tf.matmul(tf.nn.softmax(scores), values)  # [batch, head, query, head_width]
        return tf.reshape(tf.transpose(attended, [0, 2, 1, 3]), [-1, self.width])

    def _normalise(self, states: tf.Tensor, norm: Affine) -> tf.Tensor:
        """Layer normalisation, written as a batch normalisation with one channel per row.

        That is the form that TensorFlow turns into a single kernel, which keeps its statistics in float32.
        """
        rows = tf.shape(states)[0]
        standardised, _, _ = tf.compat.v1.nn.fused_batch_norm(
            tf.reshape(states, [1, rows, self.width, 1]),
            scale=tf.fill([rows], 1.0),
            offset=tf.fill([rows], 0.0),
            epsilon=self.epsilon,
            data_format="NCHW",
        )
        return tf.reshape(standardised, tf.shape(states)) * norm.weight + norm.bias


def _dense(inputs: tf.Tensor, layer: Affine) -> tf.Tensor:
    return tf.nn.bias_add(tf.matmul(inputs, layer.weight, transpose_b=True), layer.bias)
