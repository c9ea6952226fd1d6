"""Span search, against slow and plain versions of it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_reader.data.windows import place_windows
from squad_reader.inference.spans import SpanLogits, best_spans, independent_span
from squad_reader.layers.pointers import following

sizes = st.integers(1, 25)
seeds = st.integers(0, 2**32 - 1)


def random_logits(seed, length, limit):
    start, end = np.random.default_rng(seed).normal(0, 2, (2, length)).astype(np.float32)
    spans = start[:, None] + np.asarray(following(end[None], limit))[0]
    return SpanLogits(start, end, spans, np.zeros((length, 1)))


def algorithm_1(p_start, p_end):
    """Guo's single pass, which remembers the likeliest start so far."""
    likeliest_start, best = 0, (0, 0)
    for end in range(len(p_end)):
        if p_start[end] > p_start[likeliest_start]:
            likeliest_start = end
        if p_start[likeliest_start] * p_end[end] > p_start[best[0]] * p_end[best[1]]:
            best = likeliest_start, end
    return best


@given(seeds, sizes, sizes, st.integers(1, 12))
def test_equals_brute_force(seed, length, limit, count):
    logits = random_logits(seed, length, limit)
    weights = {
        (first, last): np.exp(np.float64(logits.start[first] + logits.end[last]))
        for first in range(length)
        for last in range(first, min(first + limit, length))
    }
    expected = sorted(weights, key=weights.get, reverse=True)[:count]
    found = best_spans(logits, count)
    assert [span[:2] for span in found] == expected
    assert [span.probability for span in found] == pytest.approx(
        [weights[span] / sum(weights.values()) for span in expected], rel=1e-4
    )


@given(seeds, sizes)
def test_equals_algorithm_1_without_a_limit(seed, length):
    logits = random_logits(seed, length, length)
    assert best_spans(logits, 1)[0][:2] == algorithm_1(np.exp(logits.start), np.exp(logits.end))


def test_independent_argmaxes_may_cross_where_the_search_does_not():
    start, end = np.float32([[1, 0, 5], [9, 0, 0]])
    logits = SpanLogits(start, end, start[:, None] + np.asarray(following(end[None], 3))[0], np.zeros((3, 1)))
    assert independent_span(logits)[:2] == (2, 0)
    assert best_spans(logits, 1)[0][:2] == (0, 0)


@given(st.integers(1, 3000), st.integers(1, 400))
def test_windows_keep_each_token_once(length, size):
    windows = list(place_windows(length, size))
    assert [position for _, kept in windows for position in range(length)[kept]] == list(range(length))
    for read, kept in windows:
        assert read.start <= kept.start <= kept.stop <= read.stop <= read.start + size
