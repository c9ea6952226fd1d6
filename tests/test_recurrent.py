"""The tuned paths against the plain ones: the recurrent loop, and the attention that avoids a large tensor."""

from functools import partial

import keras
import pytest
import tensorflow as tf

from squad_reader.layers import AdditiveSelfAttention, BiDAF, BidirectionalRNN
from squad_reader.layers.additive import BLOCK, additive_scores
from squad_reader.layers.scan import SMALLEST_BUFFER
from tensors import UNITS, WIDTH, assert_close, mask_of, normal, outputs_and_gradients, randomize, with_unknown_lengths

KERAS_LAYERS = {"gru": keras.layers.GRU, "lstm": keras.layers.LSTM}
LENGTHS = (7, 3, 1, 6)

both_cells = pytest.mark.parametrize("cell", KERAS_LAYERS)
# Keras 3.16 warns that its own RNNs lose the mask, which they obey.
keras_warns = pytest.mark.filterwarnings("ignore:Layer .* was passed an input with a mask")


def built(layer):
    layer.build((None, None, WIDTH))
    randomize(layer)
    return layer


def keras_bidirectional(cell):
    return built(keras.layers.Bidirectional(KERAS_LAYERS[cell](UNITS, return_sequences=True)))


def padded_batch(lengths):
    return normal(len(lengths), max(lengths), WIDTH), mask_of(lengths)


def run(layer, inputs, mask, training=True):
    """The layer's outputs, and their gradients for the inputs and every weight."""
    return outputs_and_gradients(partial(layer, mask=mask, training=training), [inputs], layer.trainable_weights)


@keras_warns
@both_cells
@pytest.mark.parametrize(
    ("lengths", "training"),
    [
        pytest.param(LENGTHS, True, id="training"),
        pytest.param(LENGTHS, False, id="predicting"),
        pytest.param(LENGTHS[:3], False, id="fewer rows than the buffer"),
        pytest.param((1, 1, 1, 1), True, id="one step"),
    ],
)
def test_scan_agrees_with_keras(cell, lengths, training):
    ours, theirs = built(BidirectionalRNN(UNITS, cell, stock=False)), keras_bidirectional(cell)
    batch = padded_batch(lengths)
    assert_close(run(ours, *batch, training), run(theirs, *batch, training))


@keras_warns
def test_one_graph_agrees_with_keras_at_any_length():
    ours, theirs = (
        with_unknown_lengths(partial(run, layer), padded_batch(LENGTHS))
        for layer in (built(BidirectionalRNN(UNITS, "gru", stock=False)), keras_bidirectional("gru"))
    )
    fills_buffer = SMALLEST_BUFFER // len(LENGTHS)
    for longest in (fills_buffer, fills_buffer + 1):
        batch = padded_batch([longest, *LENGTHS[1:]])
        assert_close(ours(*batch), theirs(*batch))


@both_cells
def test_no_mask_means_no_padding(cell):
    layer = built(BidirectionalRNN(UNITS, cell, stock=False))
    inputs, mask = padded_batch([7, 7, 7, 7])
    assert_close([layer(inputs)], [layer(inputs, mask)])


@both_cells
def test_bfloat16_stays_close_to_float32(cell):
    reduced, full = (
        built(BidirectionalRNN(UNITS, cell, stock=False, dtype=dtype)) for dtype in ("mixed_bfloat16", "float32")
    )
    batch = padded_batch(LENGTHS)
    assert_close(run(reduced, *batch), run(full, *batch), tolerance=3e-2)


@both_cells
def test_weights_saved_from_the_stock_path_give_the_same_results_on_the_scan(cell, tmp_path):
    stock, tuned = (
        keras.Sequential([keras.Input((None, WIDTH)), BidirectionalRNN(UNITS, cell, stock=stock)])
        for stock in (True, False)
    )
    randomize(stock)
    stock.save_weights(tmp_path / "stock.weights.h5")

    tuned.load_weights(tmp_path / "stock.weights.h5")

    batch = padded_batch(LENGTHS)
    assert_close(run(tuned.layers[0], *batch), run(stock.layers[0], *batch))


@both_cells
@pytest.mark.parametrize("dtype", ["float32", "mixed_bfloat16"])
def test_keras_chooses_cudnn_where_there_is_a_gpu(cell, dtype, monkeypatch):
    """The graph is traced and never run, so a pretended GPU is enough for Keras to apply its own conditions."""
    for devices in ("get_visible_devices", "list_logical_devices"):
        monkeypatch.setattr(tf.config, devices, lambda kind: [kind])
    layer = built(BidirectionalRNN(UNITS, cell, dtype=dtype))

    graph = with_unknown_lengths(partial(run, layer), padded_batch(LENGTHS)).get_concrete_function().graph

    operations = [operation.type for operation in graph.get_operations()]
    assert operations.count("CudnnRNNV3") == operations.count("CudnnRNNBackpropV3") == 2


def naive_additive_scores(queries, keys, weights):
    return tf.reduce_sum(weights * tf.tanh(queries[:, :, None] + keys[:, None]), axis=-1)


@pytest.mark.parametrize("length", [1, BLOCK, 2 * BLOCK + 3])
def test_additive_scores_and_gradients_equal_autodiff_of_the_formula(length):
    inputs = normal(3, length, UNITS, seed=1), normal(3, length, UNITS, seed=2), normal(UNITS, seed=3)
    assert_close(outputs_and_gradients(additive_scores, inputs), outputs_and_gradients(naive_additive_scores, inputs))


def largest_tensor(function, *inputs):
    """The most entries of any tensor in the graph of `function` and its gradient, inner functions included."""
    traced = tf.function(lambda *inputs: outputs_and_gradients(function, inputs), autograph=False)
    graph = traced.get_concrete_function(*inputs).graph.as_graph_def(add_shapes=True)
    nodes = [*graph.node, *(node for inner in graph.library.function for node in inner.node_def)]
    shapes = [tf.TensorShape(shape) for node in nodes for shape in node.attr["_output_shapes"].list.shape]
    return max(shape.num_elements() or 0 for shape in shapes)


def test_additive_attention_never_holds_a_vector_for_each_pair():
    batch, length, size = 2, 16 * BLOCK, 32
    states, mask = normal(batch, length, size), mask_of([length] * batch)
    whole = batch * length * length * size
    assert largest_tensor(naive_additive_scores, states, states, normal(size)) == whole
    assert largest_tensor(AdditiveSelfAttention(size), states, mask) == whole * BLOCK // length


def test_trilinear_similarity_never_holds_a_vector_for_each_pair():
    batch, context_length, question_length, width = 2, 50, 30, 16
    context, question = normal(batch, context_length, width), normal(batch, question_length, width)
    masks = mask_of([context_length] * batch), mask_of([question_length] * batch)
    output_size = 4 * context.size
    assert largest_tensor(BiDAF(), context, question, *masks) == output_size < context.size * question_length
