"""The layers' equations in plain NumPy, written for clarity alone.

Each function takes a layer's weights, in the layer's order, and one example with no padding and no batch axis.
"""

import numpy as np


def softmax(scores):
    exponentials = np.exp(scores - np.max(scores, axis=-1, keepdims=True))
    return exponentials / exponentials.sum(axis=-1, keepdims=True)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def relu(x):
    return np.maximum(x, 0)


def pairwise(score, rows, columns):
    return np.array([[score(row, column) for column in columns] for row in rows])


def dense(weights, inputs):
    kernel, bias = weights
    return relu(inputs @ kernel + bias)


def character_encoder(weights, words):
    table, kernel = weights
    blank = np.zeros(table.shape[1])

    def encode(word):
        letters = [blank, *(table[letter] for letter in word if letter), blank]
        windows = np.array([np.concatenate(letters[start : start + 3]) for start in range(len(letters) - 2)])
        return relu(windows @ kernel).max(axis=0)

    return np.array([encode(word) for word in words])


def scalar_mix(weights, states):
    logits, scale = weights
    return scale * sum(share * state for share, state in zip(softmax(logits), states, strict=True))


def gru(weights, inputs):
    kernel, recurrent_kernel, (bias, recurrent_bias) = weights
    output = np.zeros(len(recurrent_kernel))
    for token in inputs:
        update, reset, candidate = np.split(token @ kernel + bias, 3)
        recurrent_update, recurrent_reset, recalled = np.split(output @ recurrent_kernel + recurrent_bias, 3)
        update, reset = sigmoid(update + recurrent_update), sigmoid(reset + recurrent_reset)
        output = update * output + (1 - update) * np.tanh(candidate + reset * recalled)
        yield output


def lstm(weights, inputs):
    kernel, recurrent_kernel, bias = weights
    output = memory = np.zeros(len(recurrent_kernel))
    for token in inputs:
        write, forget, candidate, read = np.split(token @ kernel + output @ recurrent_kernel + bias, 4)
        memory = sigmoid(forget) * memory + sigmoid(write) * np.tanh(candidate)
        output = sigmoid(read) * np.tanh(memory)
        yield output


def bidirectional(rnn, weights, inputs):
    forward, backward = list(rnn(weights[:3], inputs)), list(rnn(weights[3:], inputs[::-1]))
    return np.hstack([forward, backward[::-1]])


def dot_attention(weights, context, question):
    return np.hstack([context, softmax(context @ question.T) @ question])


def similarity(weights, context, question):
    """Trilinear if there are weights, else the dot product."""
    if not weights:
        return context @ question.T
    return pairwise(lambda c, q: weights[0].ravel() @ np.concatenate([c, q, c * q]), context, question)


def bidaf(weights, context, question):
    scores = similarity(weights, context, question)
    attended, summary = softmax(scores) @ question, softmax(scores.max(axis=1)) @ context
    return np.hstack([context, attended, context * attended, context * summary])


def attention_flow(weights, context, question):
    scores = similarity(weights, context, question)
    attended, scaled = softmax(scores) @ question, softmax(scores.max(axis=1))[:, None] * context
    return np.hstack([context, attended, context * attended, context * scaled])


def additive_self_attention(weights, inputs):
    kernel, score_weights = weights
    queries, keys = np.hsplit(inputs @ kernel, 2)
    return softmax(pairwise(lambda query, key: score_weights @ np.tanh(query + key), queries, keys)) @ inputs


def scaled_dot_self_attention(weights, inputs):
    (kernel,) = weights
    queries, keys = np.hsplit(inputs @ kernel, 2)
    scores = queries @ keys.T / np.sqrt(keys.shape[1])
    if len(inputs) > 1:
        np.fill_diagonal(scores, -np.inf)
    return softmax(scores) @ inputs


def pointer(weights, states):
    kernel, bias = weights
    return states @ kernel.ravel() + bias


def question_pointer(weights, states, question):
    *pointer_weights, pool, bilinear = weights
    pooled = softmax(question @ pool.ravel()) @ question
    return pointer(pointer_weights, states) + states @ (pooled @ bilinear)


def joint_span_scorer(max_length, weights, starts, ends):
    """Minus infinity for a span that ends past the last token."""
    (kernel,) = weights

    def score(start, extent):
        if start + extent >= len(ends):
            return -np.inf
        return starts[start] @ kernel @ ends[start + extent] / np.sqrt(ends.shape[1])

    return pairwise(score, range(len(starts)), range(max_length))
