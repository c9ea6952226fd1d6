"""The tuned recurrent loop for CPUs. `BidirectionalRNN` is its only caller, and changing a model never needs it.

Three things make it several times faster than Keras's own loop:

- Only the recurrent product stays in the loop. The inputs' projection and the weights' gradients are large matrix
  products outside it.
- The forward loop keeps each gate's slope, so the backward loop is a few multiplications and one product a step.
- XLA compiles each loop whole. It compiles once per shape, so a loop runs over the first part of buffers whose
  length is a power of two.

Tensors are time-major here. A padded step zeroes the state, so the reverse direction starts from zero at each row's
last token.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import tensorflow as tf

from squad_reader.layers.bias import column_sums

Tensors = Sequence[tf.Tensor]

SMALLEST_BUFFER = 512  # steps × rows; one question at a time then compiles once for every ordinary length


class Cell(Protocol):
    """One step and its derivative, in float32, with the gates in Keras's order."""

    states: int
    slopes: int

    def step(
        self, projected: tf.Tensor, recurrent: tf.Tensor, state: Tensors, keep: tf.Tensor
    ) -> tuple[Tensors, Tensors]:
        """The next state, output first, and the slopes that `step_back` needs. `keep` is 0 on padding, else 1."""

    def step_back(self, slopes: Tensors, d_state: Tensors) -> tuple[list[Tensors], Tensors]:
        """The gates' gradients, and the earlier state's but for what flows through the recurrent product.

        The gates' come for `projected` and then, only if they differ, for `recurrent`.
        """


# The cells write a sigmoid as (1 + tanh(x / 2)) / 2, and take one tanh of several gates side by side. XLA then gives it
# a loop of its own, which it vectorises; fused with the rest of the step, it runs four times slower.


class LSTM:
    states, slopes = 2, 6

    def step(
        self, projected: tf.Tensor, recurrent: tf.Tensor, state: Tensors, keep: tf.Tensor
    ) -> tuple[Tensors, Tensors]:
        halves = tf.repeat([0.5, 0.5, 1, 0.5], state[0].shape[-1])
        write, forget, candidate, read = tf.split(tf.tanh(halves * (projected + recurrent)), 4, axis=-1)
        write, forget, read = (0.5 * write + 0.5) * keep, (0.5 * forget + 0.5) * keep, 0.5 * read + 0.5
        memory = forget * state[1] + write * candidate
        squashed = tf.tanh(memory)
        output = read * squashed
        return [output, memory], [
            candidate * write * (1 - write),
            state[1] * forget * (1 - forget),
            write * (1 - candidate * candidate),
            output * (1 - read),
            read * (1 - squashed * squashed),
            forget,
        ]

    def step_back(self, slopes: Tensors, d_state: Tensors) -> tuple[list[Tensors], Tensors]:
        write, forget, candidate, read, memory, kept = slopes
        d_output = d_state[0]
        d_memory = d_state[1] + d_output * memory
        d_gates = [d_memory * write, d_memory * forget, d_memory * candidate, d_output * read]
        return [d_gates], [tf.zeros_like(d_output), d_memory * kept]


class GRU:
    """The form that cuDNN computes: the reset gate comes after the recurrent product."""

    states, slopes = 1, 5

    def step(
        self, projected: tf.Tensor, recurrent: tf.Tensor, state: Tensors, keep: tf.Tensor
    ) -> tuple[Tensors, Tensors]:
        sizes = [2 * state[0].shape[-1], state[0].shape[-1]]
        (gates, candidate), (recurrent_gates, recalled) = (tf.split(x, sizes, axis=-1) for x in (projected, recurrent))
        update, reset = tf.split(0.5 * tf.tanh(0.5 * (gates + recurrent_gates)) + 0.5, 2, axis=-1)
        candidate = tf.tanh(candidate + reset * recalled)
        kept, written = update * keep, (1 - update) * keep
        candidate_slope = written * (1 - candidate * candidate)
        return [kept * state[0] + written * candidate], [
            (state[0] - candidate) * update * written,
            candidate_slope * recalled * reset * (1 - reset),
            candidate_slope,
            candidate_slope * reset,
            kept,
        ]

    def step_back(self, slopes: Tensors, d_state: Tensors) -> tuple[list[Tensors], Tensors]:
        update, reset, candidate, recalled, kept = (d_state[0] * slope for slope in slopes)
        return [[update, reset, candidate], [update, reset, recalled]], [kept]


CELLS: dict[str, Cell] = {"lstm": LSTM(), "gru": GRU()}


def scan(
    cell: str,
    projected: tf.Tensor,
    kernel: tf.Tensor,
    bias: tf.Tensor,
    mask: tf.Tensor,
    *,
    reverse: bool,
    training: bool,
) -> tf.Tensor:
    """Runs one direction of an RNN.

    Args:
        cell: A key of `CELLS`.
        projected: [time, batch, gates], the inputs times their kernel.
        kernel: [units, gates], the recurrent weights.
        bias: [gates], added to the recurrent product.
        mask: [time, batch], false on the padding at the end of each row.
        reverse: Whether to start from the last step.
        training: Whether to keep the slopes now. Otherwise a gradient runs the forward loop again.

    Returns:
        [time, batch, units], zero on padding.
    """
    steps, rows = tf.unstack(tf.shape(mask))
    buffer_rows = rows if training else _power_of_two(rows)
    buffer_steps = _power_of_two(tf.maximum(steps, SMALLEST_BUFFER // buffer_rows))
    units, gates = kernel.shape

    def grow(x: tf.Tensor) -> tf.Tensor:
        unread = tf.raw_ops.Empty(shape=[buffer_steps - steps, buffer_rows, x.shape[-1]], dtype=x.dtype)
        return tf.concat([tf.pad(x, [[0, 0], [0, buffer_rows - rows], [0, 0]]), unread], axis=0)

    def shrink(x: tf.Tensor) -> tf.Tensor:
        return tf.slice(x, [0, 0, 0], [steps, rows, x.shape[-1]])

    @tf.custom_gradient
    def run(projected: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        # An eager tape would otherwise record the compiled loop too, and XLA cannot compile what that adds.
        projected, kernel, bias = map(tf.stop_gradient, (projected, kernel, bias))
        keep = grow(tf.cast(mask, tf.float32)[..., None])
        inputs = grow(projected), kernel, bias, keep, steps, tf.constant(reverse)
        outputs, *slopes = _forward(cell, training, *inputs)
        outputs = shrink(outputs)

        def gradient(d_outputs: tf.Tensor) -> Tensors:
            known_slopes = slopes or _forward(cell, True, *inputs)[1:]
            d_gates = _backward(cell, known_slopes, grow(d_outputs), kernel, steps, tf.constant(not reverse))
            d_projected, d_recurrent = shrink(d_gates[0]), shrink(d_gates[-1])
            earlier, later = (outputs[1:], d_recurrent[:-1]) if reverse else (outputs[:-1], d_recurrent[1:])
            d_kernel = tf.matmul(tf.reshape(earlier, [-1, units]), tf.reshape(later, [-1, gates]), transpose_a=True)
            return d_projected, d_kernel, column_sums(d_recurrent)

        return outputs, gradient

    return run(projected, kernel, bias)


def _power_of_two(number: tf.Tensor) -> tf.Tensor:
    powers = tf.constant([2**exponent for exponent in range(31)])
    return tf.reduce_min(tf.where(powers >= number, powers, powers[-1]))


def _loop(body: Callable, initial: Any, steps: tf.Tensor, reverse: tf.Tensor) -> Any:
    """Folds `body(time, carried)` over the steps. The direction is a tensor, so that one compilation serves both."""

    def advance(done: tf.Tensor, carried: Any) -> tuple[tf.Tensor, Any]:
        return done + 1, body(tf.where(reverse, steps - 1 - done, done), carried)

    return tf.while_loop(lambda done, _: done < steps, advance, (0, initial))[1]


def _at(buffer: tf.Tensor, time: tf.Tensor) -> tf.Tensor:
    """One step, in float32. With `buffer[time]`, XLA would take the length for a constant and compile for each."""
    return tf.cast(tf.gather(buffer, time), tf.float32)


def _buffer(like: tf.Tensor, width: int) -> tf.TensorArray:
    return tf.TensorArray(like.dtype, size=tf.shape(like)[0], element_shape=[None, width])


def _stacked(buffers: Sequence[tf.TensorArray]) -> Tensors:
    return [buffer.stack() for buffer in buffers]


@tf.function(jit_compile=True, autograph=False)
def _forward(
    name: str,
    keep_slopes: bool,
    projected: tf.Tensor,
    kernel: tf.Tensor,
    bias: tf.Tensor,
    keep: tf.Tensor,
    steps: tf.Tensor,
    reverse: tf.Tensor,
) -> Tensors:
    """The outputs, followed by the slopes if they are asked for: each [time, batch, units]."""
    cell, dtype, units = CELLS[name], projected.dtype, kernel.shape[0]

    def body(time: tf.Tensor, carried: Any) -> Any:
        state, buffers = carried
        recurrent = tf.matmul(tf.cast(state[0], dtype), kernel, output_type=tf.float32) + tf.cast(bias, tf.float32)
        state, slopes = cell.step(_at(projected, time), recurrent, state, _at(keep, time))
        results = zip(buffers, [state[0], *slopes], strict=False)
        return state, [buffer.write(time, tf.cast(result, dtype)) for buffer, result in results]

    state = [tf.zeros([tf.shape(projected)[1], units])] * cell.states
    buffers = [_buffer(projected, units) for _ in range(1 + keep_slopes * cell.slopes)]
    return _stacked(_loop(body, (state, buffers), steps, reverse)[1])


@tf.function(jit_compile=True, autograph=False)
def _backward(
    name: str, slopes: Tensors, d_outputs: tf.Tensor, kernel: tf.Tensor, steps: tf.Tensor, reverse: tf.Tensor
) -> Tensors:
    """The gradients that `Cell.step_back` gives for the gates: each [time, batch, gates]."""
    cell, dtype, (units, gates) = CELLS[name], d_outputs.dtype, kernel.shape
    transposed = tf.transpose(kernel)

    def body(time: tf.Tensor, carried: Any) -> Any:
        d_state, buffers = carried
        d_state = [d_state[0] + _at(d_outputs, time), *d_state[1:]]
        d_gates, d_state = cell.step_back([_at(slope, time) for slope in slopes], d_state)
        joined = [tf.concat([tf.cast(gate, dtype) for gate in side], axis=-1) for side in d_gates]
        d_state = [d_state[0] + tf.matmul(joined[-1], transposed, output_type=tf.float32), *d_state[1:]]
        return d_state, [buffer.write(time, side) for buffer, side in zip(buffers, joined, strict=True)]

    d_state = [tf.zeros([tf.shape(d_outputs)[1], units])] * cell.states
    sides, _ = cell.step_back(d_state[:1] * cell.slopes, d_state)
    return _stacked(_loop(body, (d_state, [_buffer(d_outputs, gates) for _ in sides]), steps, reverse)[1])
