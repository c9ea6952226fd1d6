"""Exact match and F1, by the 1.1 and the 2.0 rules."""

import pytest
from hypothesis import given

from file_strategies import any_text
from squad_reader.examples import Example, Gold
from squad_reader.metrics import Scores, exact_match, f1, normalize, score


def example(question_id, *answers):
    return Example(question_id, "?", "", tuple(Gold(text, 0) for text in answers))


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("The  Mill,\nan ox.", "mill ox"),
        ("theatre and anthem", "theatre and anthem"),
        ("the-end", "theend"),
        ("“the” 1990–91", "“ ” 1990–91"),
    ],
)
def test_normalize(text, normal):
    assert normalize(text) == normal


@pytest.mark.parametrize(
    ("prediction", "golds", "by_version_1", "by_version_2"),
    [
        ("The Tane!", ["river", "tane"], (1, 1), (1, 1)),
        ("old mill", ["ox", "mill"], (0, 2 / 3), (0, 2 / 3)),
        ("ox ox ox", ["ox"], (0, 0.5), (0, 0.5)),
        ("", ["mill"], (0, 0), (0, 0)),
        ("", ["the"], (1, 0), (1, 1)),
        ("a", [".", "mill"], (1, 0), (0, 0)),
        ("", [], (1, 1), (1, 1)),
        ("mill", [], (0, 0), (0, 0)),
    ],
)
def test_one_question(prediction, golds, by_version_1, by_version_2):
    assert (exact_match(prediction, golds), f1(prediction, golds)) == pytest.approx(by_version_1)
    scores = exact_match(prediction, golds, version_2=True), f1(prediction, golds, version_2=True)
    assert scores == pytest.approx(by_version_2)


def test_a_missing_prediction_scores_0_and_unknown_answers_are_left_out():
    examples = [example("right", "ox"), example("missing", "ox"), Example("unknown", "?", "")]
    assert score(examples, {"right": "ox", "unknown": "ox", "extra": "ox"}) == Scores(0.5, 0.5)
    assert score([], {}) == Scores(0, 0)


def test_an_unanswerable_question_selects_the_version_2_rules():
    predictions = {"empty": "", "unanswerable": ""}
    assert score([example("empty", "the")], predictions) == Scores(1, 0)
    assert score([example("empty", "the"), example("unanswerable")], predictions) == Scores(1, 1)


@given(any_text, any_text)
def test_f1_is_symmetric_and_lies_between_exact_match_and_1(first, second):
    overlap = f1(first, [second], version_2=True)
    assert overlap == pytest.approx(f1(second, [first], version_2=True))
    assert exact_match(first, [second], version_2=True) <= overlap <= 1
