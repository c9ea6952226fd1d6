"""The bidirectional encoder."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from squad_reader.layers.base import Shape, register
from squad_reader.layers.linear import linear
from squad_reader.layers.scan import scan

_KERAS_LAYERS = {"gru": keras.layers.GRU, "lstm": keras.layers.LSTM}


@register
class BidirectionalRNN(keras.layers.Layer):
    """A biGRU or biLSTM: [batch, length, width] → [batch, length, 2 × units], zero on padding.

    The weights belong to two stock Keras layers, so they are the same on every device. On a GPU those layers run, on
    cuDNN. On a CPU a compiled loop computes the same thing from their weights.

    Args:
        units: The hidden size per direction.
        cell: `"gru"` or `"lstm"`.
        stock: Whether to run the Keras layers themselves. By default, only where there is a GPU.

    Example:
        >>> states = BidirectionalRNN(64, "lstm")(vectors, mask=mask)  # padding comes last in each row
    """

    def __init__(self, units: int, cell: str = "gru", stock: bool | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.cell, self.stock = units, cell, stock
        self.supports_masking = True

    def build(self, inputs_shape: Shape) -> None:
        self.directions = [
            # Float32 under any policy, so that the state is never rounded. Keras and cuDNN would accept bfloat16.
            _KERAS_LAYERS[self.cell](self.units, return_sequences=True, go_backwards=back, dtype="float32", name=name)
            for name, back in (("forward", False), ("backward", True))
        ]
        for direction in self.directions:
            direction.build(inputs_shape)
            direction.supports_masking = True  # or Keras 3.16 warns about the mask, although it obeys it

    def call(self, inputs: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False) -> tf.Tensor:
        mask = ops.ones(ops.shape(inputs)[:2], "bool") if mask is None else mask
        if bool(tf.config.get_visible_devices("GPU")) if self.stock is None else self.stock:
            forward, backward = (direction(inputs, mask=mask, training=training) for direction in self.directions)
            states = ops.concatenate([forward, ops.flip(backward, axis=1)], axis=-1)
            return ops.cast(ops.where(mask[..., None], states, 0), self.compute_dtype)

        inputs, mask = ops.transpose(inputs, [1, 0, 2]), ops.transpose(mask)  # [length, batch, ...]
        halves = [self._scan(direction, inputs, mask, bool(training)) for direction in self.directions]
        return ops.transpose(ops.concatenate(halves, axis=-1), [1, 0, 2])

    def _scan(self, direction: keras.layers.RNN, inputs: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        kernel, recurrent_kernel, bias = (ops.cast(weight, self.compute_dtype) for weight in direction.weights)
        input_bias, bias = ops.unstack(bias) if self.cell == "gru" else (None, bias)
        projected = linear(inputs, kernel, input_bias)
        return scan(
            self.cell, projected, recurrent_kernel, bias, mask, reverse=direction.go_backwards, training=training
        )

    def compute_output_shape(self, inputs_shape: Shape) -> Shape:
        return (*inputs_shape[:-1], 2 * self.units)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "cell": self.cell, "stock": self.stock}
