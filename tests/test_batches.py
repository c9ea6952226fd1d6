"""The training batches."""

from collections import Counter

import msgspec
import numpy as np
import pytest

from commands import SAMPLE_DEV
from squad_reader.data.alignment import locate_answers
from squad_reader.data.datasets import read_examples
from squad_reader.data.features import Features
from squad_reader.data.questions import QuestionSet
from squad_reader.data.vocabulary import Vocabulary
from squad_reader.models.presets import PRESETS
from squad_reader.training.batches import ABSENT, Batches
from squad_reader.training.dataset import Dataset
from squad_reader.training.distractors import NONE, find_distractors


@pytest.fixture(scope="module")
def data():
    located = locate_answers(read_examples(SAMPLE_DEV.with_name("train-v1.1.json")))
    source, vocabulary = QuestionSet(located.examples), Vocabulary(["the"])
    features = (
        Features(texts, vocabulary, stems=False, characters=False, contextual=None)
        for texts in (source.questions, source.contexts)
    )
    return Dataset(source, source.answer_tokens(located), *features)


def batches(data, **changes):
    settings = msgspec.structs.replace(PRESETS["baseline"], batch_size=15, **changes)
    return Batches(data, np.arange(len(data.source)), settings)


def examples(labelled):
    """The words of each real row's question and answer."""
    context, question, _ = labelled.batch
    for row in np.flatnonzero(labelled.weight):
        first, last = labelled.first[row], labelled.last[row]
        answer = () if first == ABSENT else tuple(context.word[row, first : last + 1])
        yield tuple(question.word[row][question.mask[row]]), answer


@pytest.mark.parametrize(("window", "replicas"), [(600, 1), (24, 1), (24, 4)])
def test_an_epoch_has_each_question_once_with_its_answer(data, window, replicas):
    expected = Counter(
        (tuple(data.questions.stems(index)), tuple(data.contexts.stems(context)[first : last + 1][:window]))
        for index, (context, (first, last)) in enumerate(zip(data.source.context_of, data.answers, strict=True))
    )
    plan, found = batches(data), Counter()
    for step in range(plan.steps_per_epoch):
        shares = [plan.make(step, window, replica, replicas, multiple=2) for replica in range(replicas)]
        assert sum(share.weight.sum() for share in shares) == pytest.approx(1)
        found.update(example for share in shares for example in examples(share))
    assert found == expected


def test_a_batch_depends_only_on_the_seed_and_the_step(data):
    used = batches(data)
    used.make(100, 24)
    np.testing.assert_equal(used.make(3, 24), batches(data).make(3, 24))
    assert set(examples(used.make(3, 24))) != set(examples(batches(data, seed=1).make(3, 24)))


def test_distractors_lack_the_answer(data):
    found = find_distractors(data)
    assert (found != NONE).any()
    for example, contexts in zip(data.source.examples, found, strict=True):
        assert not any(example.answers[0].text in data.source.contexts.strings[c] for c in contexts if c != NONE)


def test_held_out_questions_share_no_paragraph_with_training(data):
    trained, held = data.hold_out(20)
    assert 0 < len(held) <= 20 and len(trained) + len(held) == len(data.source)
    assert not set(data.source.context_of[trained]) & set(data.source.context_of[held])
