"""Seeded inputs and comparisons for the layers' tests."""

import keras
import numpy as np
import tensorflow as tf

# XLA compiles once per shape, so the tests share these sizes.
WIDTH, UNITS = 6, 5


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("float32")


def mask_of(lengths):
    return np.arange(max(lengths)) < np.array(lengths)[:, None]


def randomize(layer):
    """Replaces every weight, since those that start at zero or one would hide a term of the equation."""
    layer.set_weights([0.5 * normal(*weight.shape, seed=seed) for seed, weight in enumerate(layer.weights, 100)])


def outputs_and_gradients(function, inputs, weights=()):
    """`function(*inputs)`, followed by its gradients for each float input and each weight, all in float32."""
    inputs = keras.tree.map_structure(tf.convert_to_tensor, list(inputs))
    floats = [tensor for tensor in keras.tree.flatten(inputs) if tensor.dtype.is_floating]
    with tf.GradientTape() as tape:
        tape.watch(floats)
        outputs = tf.cast(function(*inputs), tf.float32)
    # A different factor for each output: the gradient of a plain sum would hide outputs that had changed places.
    upstream = tf.random.stateless_normal(tf.shape(outputs), seed=[0, 0])
    gradients = tape.gradient(outputs, [*floats, *weights], upstream)
    return [outputs, *map(tf.convert_to_tensor, gradients)]


def with_unknown_lengths(function, inputs):
    """`function` as a graph for tensors like `inputs`, of any batch size and length."""
    specs = keras.tree.map_structure(lambda x: tf.TensorSpec([None, None, *x.shape[2:]], x.dtype), list(inputs))
    return tf.function(function, input_signature=specs, autograph=False)


def assert_close(actual, expected, tolerance=1e-4):
    """Compares two lists of tensors, each to within a share of its largest entry."""
    for one, other in zip(actual, expected, strict=True):
        assert one.shape == other.shape
        np.testing.assert_allclose(one, other, rtol=0, atol=tolerance * max(1, np.abs(other).max()), equal_nan=False)
