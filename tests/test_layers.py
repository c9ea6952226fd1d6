"""The one test that every layer passes. A new layer needs a row in `CASES`, and its equation in `references.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import keras
import numpy as np
import pytest
import tensorflow as tf

import references
from squad_reader import layers
from squad_reader.layers.base import EXCLUDED
from squad_reader.layers.embeddings import best_cosines, exact_matches
from squad_reader.layers.pointers import following
from tensors import UNITS, WIDTH, assert_close, mask_of, normal, outputs_and_gradients, randomize, with_unknown_lengths

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # how Keras reports a lost mask or an unbuilt layer

ALPHABET, WORD_LENGTH, SPAN_LENGTH = 9, 4, 3


@dataclass(frozen=True)
class Case:
    layer: type[keras.layers.Layer]
    options: dict
    arguments: tuple[str, ...]  # the keys of `Batch.tensors` that the layer is called with
    reference: Callable

    def __str__(self):
        return "-".join(map(str, [self.layer.__name__, *self.options.values()]))


ONE_TEXT = ("context", "context_mask")
TWO_TEXTS = ("context", "question", "context_mask", "question_mask")
BIGRU, BILSTM = (partial(references.bidirectional, rnn) for rnn in (references.gru, references.lstm))

CASES = [
    Case(layers.Dense, {"units": UNITS, "activation": "relu"}, ("context",), references.dense),
    Case(layers.CharacterEncoder, {"units": UNITS, "alphabet": ALPHABET}, ("words",), references.character_encoder),
    Case(layers.ScalarMix, {}, ("stack",), references.scalar_mix),
    Case(layers.BidirectionalRNN, {"units": UNITS, "cell": "gru"}, ONE_TEXT, BIGRU),
    Case(layers.BidirectionalRNN, {"units": UNITS, "cell": "lstm"}, ONE_TEXT, BILSTM),
    Case(layers.BidirectionalRNN, {"units": UNITS, "cell": "gru", "stock": True}, ONE_TEXT, BIGRU),
    Case(layers.DotAttention, {}, TWO_TEXTS, references.dot_attention),
    Case(layers.BiDAF, {}, TWO_TEXTS, references.bidaf),
    Case(layers.AttentionFlow, {"trilinear": True}, TWO_TEXTS, references.attention_flow),
    Case(layers.AttentionFlow, {"trilinear": False}, TWO_TEXTS, references.attention_flow),
    Case(layers.AdditiveSelfAttention, {"size": UNITS}, ONE_TEXT, references.additive_self_attention),
    Case(layers.ScaledDotSelfAttention, {"size": UNITS}, ONE_TEXT, references.scaled_dot_self_attention),
    Case(layers.Pointer, {}, ONE_TEXT, references.pointer),
    Case(layers.QuestionPointer, {}, (*ONE_TEXT, "question", "question_mask"), references.question_pointer),
    Case(
        layers.JointSpanScorer,
        {"max_length": SPAN_LENGTH},
        ("context", "ends", "context_mask"),
        partial(references.joint_span_scorer, SPAN_LENGTH),
    ),
]
ABSTRACT = {layers.SelfAttention}

every_layer = pytest.mark.parametrize("case", CASES, ids=str)


class Batch:
    """Seeded examples of the given lengths, padded with noise of the size `padding`."""

    def __init__(self, context_lengths=(7, 3, 1), question_lengths=(1, 4, 2), padding=0):
        self.context_lengths, self.question_lengths = context_lengths, question_lengths
        context_mask, question_mask = mask_of(context_lengths), mask_of(question_lengths)

        def vectors(mask, seed):
            return normal(*mask.shape, WIDTH, seed=seed) * np.where(mask, 1, padding)[..., None].astype("float32")

        random = np.random.default_rng(0)
        words = random.integers(1, ALPHABET, (*context_mask.shape, WORD_LENGTH), dtype="int32")
        words *= np.arange(WORD_LENGTH) <= random.integers(WORD_LENGTH, size=(*context_mask.shape, 1))
        self.tensors = {
            "context": vectors(context_mask, seed=1),
            "question": vectors(question_mask, seed=2),
            "ends": vectors(context_mask, seed=3),
            "stack": [vectors(context_mask, seed) for seed in (4, 5, 6)],
            "words": words if padding else words * context_mask[..., None],
            "context_mask": context_mask,
            "question_mask": question_mask,
        }

    def inputs(self, case):
        return [self.tensors[name] for name in case.arguments]

    def example(self, case, row):
        """The inputs of one row, without padding or masks."""

        def unpadded(name):
            length = (self.question_lengths if name == "question" else self.context_lengths)[row]
            return keras.tree.map_structure(lambda tensor: tensor[row, :length], self.tensors[name])

        return [unpadded(name) for name in case.arguments if not name.endswith("_mask")]


def build(case, dtype="float32"):
    layer = case.layer(**case.options, dtype=dtype)
    layer(*symbolic(Batch().inputs(case)))
    randomize(layer)
    return layer


def symbolic(inputs):
    return keras.tree.map_structure(lambda x: keras.Input((None, *x.shape[2:]), dtype=x.dtype.name), inputs)


def assert_follows_equation(case, layer, batch, outputs, tolerance=1e-4):
    for row, length in enumerate(batch.context_lengths):
        actual = np.asarray(outputs[row, :length], "float32")
        expected = case.reference(layer.get_weights(), *batch.example(case, row))
        excluded = np.isneginf(expected)
        np.testing.assert_array_equal(actual <= EXCLUDED, excluded)
        assert_close([actual[~excluded]], [expected[~excluded]], tolerance)


def test_every_layer_has_a_case():
    assert {case.layer for case in CASES} | ABSTRACT == {getattr(layers, name) for name in layers.__all__}


@every_layer
@pytest.mark.parametrize(
    "batch",
    [
        pytest.param(Batch(), id="padded with zeros"),
        pytest.param(Batch(padding=1e6), id="padded with noise"),
        pytest.param(Batch([7], [4]), id="batch of one"),
        pytest.param(Batch([1, 1, 1], [1, 1, 1]), id="length one"),
    ],
)
def test_each_row_follows_the_equation_on_its_own_tokens(case, batch):
    layer = build(case)
    assert_follows_equation(case, layer, batch, layer(*batch.inputs(case)))


@every_layer
def test_padding_changes_no_gradient(case):
    layer = build(case)

    def gradients(batch):
        def on_tokens(*inputs):
            outputs = tf.boolean_mask(layer(*inputs), batch.tensors["context_mask"])
            return tf.where(outputs > EXCLUDED, outputs, 0)  # A softmax sends no gradient to an excluded score.

        return outputs_and_gradients(on_tokens, batch.inputs(case), layer.trainable_weights)[1:]

    assert_close(gradients(Batch(padding=1e6)), gradients(Batch(padding=0)))


@every_layer
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("mixed_bfloat16", 5e-2)])
def test_a_graph_for_any_length_follows_the_equation_with_finite_gradients(case, dtype, tolerance):
    layer, batch = build(case, dtype), Batch()
    inputs = batch.inputs(case)
    step = with_unknown_lengths(lambda *inputs: outputs_and_gradients(layer, inputs, layer.trainable_weights), inputs)

    outputs, *gradients = step(*inputs)

    assert_follows_equation(case, layer, batch, outputs, tolerance)
    for gradient in gradients:
        assert np.isfinite(gradient).all()
        assert np.any(gradient)


@every_layer
def test_config_round_trip(case):
    config = case.layer(**case.options, dtype="mixed_bfloat16").get_config()
    assert case.options.items() <= config.items()
    assert case.layer.from_config(config).get_config() == config


@every_layer
def test_save_round_trip_in_a_functional_model(case, tmp_path):
    layer, batch = build(case), Batch()
    inputs = symbolic(batch.inputs(case))
    keras.Model(keras.tree.flatten(inputs), layer(*inputs)).save(tmp_path / "model.keras")

    loaded = keras.saving.load_model(tmp_path / "model.keras")
    outputs = loaded(keras.tree.flatten(batch.inputs(case)))

    assert loaded.output.shape == (None, None, *outputs.shape[2:])
    assert_follows_equation(case, layer, batch, outputs)


def test_layers_stack_without_losing_a_mask():
    context, question, context_mask, question_mask = (Batch().tensors[name] for name in TWO_TEXTS)
    encoder = layers.BidirectionalRNN(UNITS)
    context, question = encoder(context, context_mask), encoder(question, question_mask)
    merged = layers.BiDAF()(context, question, context_mask, question_mask)
    states = layers.ScaledDotSelfAttention(UNITS)(merged, context_mask)

    logits = layers.QuestionPointer()(states, context_mask, question, question_mask)
    pair_logits = layers.JointSpanScorer(SPAN_LENGTH)(states, states, context_mask)

    np.testing.assert_array_equal(logits > EXCLUDED, context_mask)
    np.testing.assert_array_equal(pair_logits > EXCLUDED, following(logits, SPAN_LENGTH) > EXCLUDED)


def test_attention_returns_its_weights_on_request():
    context, question, context_mask, question_mask = (Batch(padding=1).tensors[name] for name in TWO_TEXTS)
    _, weights = layers.DotAttention()(context, question, context_mask, question_mask, return_attention_scores=True)
    scores = np.where(question_mask[:, None], context @ question.transpose(0, 2, 1), -np.inf)
    assert_close([weights], [references.softmax(scores)])


def test_exact_matches_ignore_padding():
    context, question = tf.constant([[5, 6, 7, 8]]), tf.constant([[8, 5, 7]])
    in_question, in_context = exact_matches(context, question, tf.sequence_mask([3], 4), tf.sequence_mask([2], 3))
    np.testing.assert_array_equal(in_question[0, :3], [1, 0, 0])
    np.testing.assert_array_equal(in_context[0, :2], [0, 1])


def test_best_cosines_ignore_padding_and_accept_zero_vectors():
    context, question = tf.constant([[[3.0, 4], [0, 0], [2, 0]]]), tf.constant([[[2.0, 0], [3, 4]]])
    for_context, for_question = best_cosines(context, question, tf.sequence_mask([2], 3), tf.sequence_mask([1], 2))
    assert_close([for_context[0, :2], for_question[0, :1]], [np.array([0.6, 0]), np.array([0.6])])
