"""Additive attention scores, computed a few rows at a time in both directions."""

from collections.abc import Callable, Sequence
from functools import cache

import tensorflow as tf

BLOCK = 16  # rows of the batch × N × N × size tensor that exist at once


@tf.custom_gradient
def additive_scores(queries: tf.Tensor, keys: tf.Tensor, weights: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    """scores[b, i, j] = weights · tanh(queries[b, i] + keys[b, j]), in float32.

    `queries` and `keys` are [batch, N, size]. The gradient computes each block again, in place of keeping it.
    """
    queries, keys, weights = map(tf.stop_gradient, (queries, keys, weights))  # or an eager tape keeps every block
    length = tf.shape(queries)[1]
    blocks = _split(queries)
    scores = tf.map_fn(lambda block: _compiled(_score)(block, keys, weights), blocks, parallel_iterations=1)

    def gradient(upstream: tf.Tensor) -> Sequence[tf.Tensor]:
        d_blocks, d_keys, d_weights = tf.map_fn(
            lambda pair: _compiled(_score_gradient)(*pair, keys, weights),
            (_split(upstream), blocks),
            fn_output_signature=(tf.float32,) * 3,
            parallel_iterations=1,
        )
        d_queries = tf.ensure_shape(_join(d_blocks, length), queries.shape)
        return d_queries, tf.reduce_sum(d_keys, axis=0), tf.reduce_sum(d_weights, axis=0)

    return _join(scores, length), gradient


def _score(queries: tf.Tensor, keys: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.tanh(queries[:, :, None] + keys[:, None]) * weights, axis=-1)  # [batch, BLOCK, N]


def _score_gradient(
    upstream: tf.Tensor, queries: tf.Tensor, keys: tf.Tensor, weights: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    hidden = tf.tanh(queries[:, :, None] + keys[:, None])  # [batch, BLOCK, N, size]
    weighted = upstream[..., None] * hidden
    d_sums = upstream[..., None] - weighted * hidden
    return tf.reduce_sum(d_sums, 2) * weights, tf.reduce_sum(d_sums, 1) * weights, tf.reduce_sum(weighted, [0, 1, 2])


@cache
def _compiled(function: Callable) -> Callable:
    """A CPU needs the fusion; on a GPU it does not repay a compilation for each length."""
    return tf.function(function, jit_compile=not tf.config.get_visible_devices("GPU"), autograph=False)


def _split(x: tf.Tensor) -> tf.Tensor:
    """[batch, N, width] → [blocks, batch, BLOCK, width], filled up with zeros."""
    batch, length, width = tf.unstack(tf.shape(x))
    padded = tf.pad(x, [[0, 0], [0, -length % BLOCK], [0, 0]])
    return tf.transpose(tf.reshape(padded, [batch, -1, BLOCK, width]), [1, 0, 2, 3])


def _join(blocks: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
    _, batch, _, width = tf.unstack(tf.shape(blocks))
    return tf.reshape(tf.transpose(blocks, [1, 0, 2, 3]), [batch, -1, width])[:, :length]
