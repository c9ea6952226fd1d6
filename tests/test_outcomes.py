"""Question types, kinds of error, and the bootstrap."""

import numpy as np
import pytest

from made_up_runs import answer_of, example_of
from squad_reader.analysis.bootstrap import paired_interval
from squad_reader.analysis.error_kinds import Kind
from squad_reader.analysis.outcomes import judge, scorable
from squad_reader.analysis.question_types import question_type
from squad_reader.errors import UserError
from squad_reader.examples import Example
from squad_reader.inference.answers import NO_ANSWER

CONTEXT = 'In 1871, Dr. J. Reyes built the old stone mill, i.e. "the Works." It burned in 1902. Farmers rebuilt it.'


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("WHEN did it open?", "When"),
        ("In which year?", "Which"),
        ("To whom was it sold?", "Who"),
        ("Whose mill is it?", "Who"),
        ("What's burned when it is cold?", "What"),
        ("Name the whole show, somehow.", "Other"),
        ("", "Other"),
    ],
)
def test_a_question_has_the_type_of_its_first_question_word(question, expected):
    assert question_type(question) == expected


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        ("the old stone mill,", Kind.RIGHT),
        ("built the old stone mill", Kind.TOO_LONG),
        ("stone", Kind.TOO_SHORT),
        ("built the old", Kind.OVERLAPPING),
        ("1871", Kind.RIGHT_SENTENCE),
        ("Works", Kind.RIGHT_SENTENCE),
        ('Works." It burned', Kind.RIGHT_SENTENCE),
        ("It burned", Kind.WRONG_SENTENCE),
        ("Farmers", Kind.WRONG_SENTENCE),
    ],
)
def test_kinds_of_error(predicted, expected):
    example = example_of("q", "What was built?", CONTEXT, "old stone mill")
    assert judge(example, answer_of(example, predicted)).kind is expected


@pytest.mark.parametrize(("predicted", "kind"), [("1902. Farmers", Kind.TOO_LONG), ("1902", Kind.RIGHT)])
def test_the_nearest_true_answer_decides(predicted, kind):
    example = example_of("q", "When?", CONTEXT, "1871", "in 1902", "1902")
    outcome = judge(example, answer_of(example, predicted))
    assert (outcome.kind, CONTEXT[slice(*outcome.true_span)]) == (kind, "1902")


@pytest.mark.parametrize(("question", "true_texts"), [("When?", []), ("When?", ["1066"]), (" ", ["1871"])])
def test_an_answer_with_no_span_to_compare(question, true_texts):
    example = example_of("q", question, CONTEXT, *true_texts)
    outcome = judge(example, answer_of(example, "mill") if question.strip() else NO_ANSWER)
    assert (outcome.kind, outcome.true_span, outcome.f1) == (Kind.NO_SPAN, None, 0)


def test_questions_without_known_answers_are_not_scored():
    unknown, unanswerable = Example("a", "When?", CONTEXT), Example("b", "When?", CONTEXT, ())
    assert scorable([unknown, unanswerable]) == [unanswerable]
    with pytest.raises(UserError, match="--dev_path"):
        scorable([unknown])


def test_the_interval_equals_that_from_resampling_the_questions():
    random = np.random.default_rng(1)
    differences = random.choice([-1, -0.25, 0, 0.5, 1], 500, p=[0.1, 0.1, 0.5, 0.1, 0.2])
    means = random.choice(differences, (5000, 500)).mean(axis=1)
    assert paired_interval(differences) == pytest.approx(np.percentile(means, [2.5, 97.5]), abs=0.006)


def test_equal_readers_have_an_empty_interval():
    assert paired_interval(np.zeros(7)) == (0, 0)
