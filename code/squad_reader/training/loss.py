"""The training loss."""

import tensorflow as tf

from squad_reader.models.config import Settings
from squad_reader.models.network import Logits
from squad_reader.training.batches import ABSENT


def answer_loss(logits: Logits, first: tf.Tensor, last: tf.Tensor, settings: Settings) -> tf.Tensor:
    """-log p(answer) for each row: of its start and of its end or, with the joint head, of the pair."""

    def cross_entropy(scores: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
        if settings.distractors:  # "No answer here" is one more choice, whose logit is 0.
            scores, target = tf.pad(scores, [[0, 0], [1, 0]]), tf.where(first == ABSENT, 0, target + 1)
        return tf.nn.sparse_softmax_cross_entropy_with_logits(target, scores)

    if settings.span_head == "independent":
        return cross_entropy(logits.start, first) + cross_entropy(logits.end, last)
    band = settings.max_answer_len  # A longer answer is cut to it.
    spans = tf.reshape(logits.spans, [tf.shape(first)[0], -1])
    return cross_entropy(spans, first * band + tf.minimum(last - first, band - 1))
