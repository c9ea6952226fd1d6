"""Finding, repairing and skipping training answers."""

import lzma

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from file_strategies import any_text
from squad_reader.data.alignment import locate_answers
from squad_reader.data.datasets import read_examples
from squad_reader.examples import Example, Gold


def locate(context, *golds):
    return locate_answers([Example("q", "What?", context, tuple(Gold(*gold) for gold in golds))])


@pytest.mark.parametrize(
    ("marked", "text", "start", "repaired"),
    [
        ("[Rome] fell", "Rome", 0, False),
        ("in [Rome] today", " Rome ", 2, False),
        ("Rome to [Rome]", "Rome", 8, False),
        ("[40]km", "40", 0, False),
        ("Rome to [Rome]", "Rome", 6, True),
        ("[Rome] to Rome", "Rome", 2, True),
        ("[Rome] to Rome", "Rome", -4, True),
        ("Rome to [Rome]", "Rome", 10**30, True),
        ("rome to [Rome]", "rome", 8, True),
        ("a\r\nb\r\n[Rome]", "Rome", 4, True),
        ("[old\r\nRome]", "old\nRome", 0, True),
        ("İİİİ near [ROME] now", "rome", 0, True),
        ("to [İzmir] now", "izmir", 0, True),
        ("to [İzmir] now", "İzmir".lower(), 3, True),
        ("Maß [Straße] 5", "STRASSE", 0, True),
        ("a [cafe\u0301\xa0bar] here", "café bar", 2, True),
    ],
)
def test_the_answer_lands_on_the_marked_span(marked, text, start, repaired):
    located = locate(marked.replace("[", "").replace("]", ""), (text, start))
    assert located.spans.tolist() == [[marked.index("["), marked.index("]") - 1]]
    assert located.repaired == ["q"] * repaired


def test_the_first_usable_answer_is_taken():
    assert locate("in Rome", (" ", 0), ("Oslo", 0), ("Rome", 3), ("in", 0)).spans.tolist() == [[3, 7]]


def test_skipped_questions_are_counted_by_reason():
    good = Example("good", "Where?", "in Rome", (Gold("Rome", 0),))
    changes = {
        "blank question": {"question": " "},
        "blank context": {"context": "\n"},
        "no answers": {"answers": None},
        "unanswerable": {"answers": ()},
        "blank answer": {"answers": (Gold(" ", 2),)},
        "answer not in context": {"context": "in Oslo"},
    }
    located = locate_answers([*(good._replace(id=reason, **change) for reason, change in changes.items()), good])
    assert located.examples == [good]
    assert located.skipped == {reason: [reason] for reason in changes}
    assert located.summary()[:2] == [
        "Kept 1 of 7 questions",
        "Repaired, by moving the answer to its nearest occurrence: 1 (good)",
    ]


def test_nothing_kept():
    located = locate_answers(Example(f"q{number}", "Why?", "text", ()) for number in range(7))
    assert (located.spans.shape, located.spans.dtype) == ((0, 2), np.int32)
    assert located.summary()[1] == "Skipped, unanswerable: 7 (q0, q1, q2, q3, q4, ...)"


@given(any_text, any_text.filter(str.strip), any_text, st.integers())
def test_an_answer_that_occurs_is_kept_whatever_its_offset(before, text, after, offset):
    context = before + text + after
    ((start, end),) = locate(context, (text, offset)).spans
    assert context[start:end].lower() == text.strip().lower()


@given(st.text("iİıIßsSσςΣﬁf¨\u0307\u0308 \r\n"), st.text("iİßsσf¨\u0307 \r", max_size=3), st.integers(-2, 9))  # noqa: RUF001
def test_a_span_is_never_empty_padded_or_outside_its_context(context, text, offset):
    for start, end in locate(context, (text, offset)).spans:
        assert 0 <= start < end <= len(context)
        assert context[start:end] == context[start:end].strip()


def test_shared_cases(shared):
    located = locate_answers(read_examples(shared / "cases" / "train.json"))
    found = {
        example.id: Gold(example.context[start:end], start)
        for example, (start, end) in zip(located.examples, located.spans, strict=True)
    }
    assert found["padded-answer"] == found["other-case"] == Gold("Lisbon", 15)
    assert found["second-occurrence"] == Gold("Oslo", 44)
    assert located.repaired == ["off-by-three", "crlf-offsets", "other-case"]
    assert located.skipped == {"answer not in context": ["not-in-context"], "unanswerable": ["impossible"]}


def test_every_training_question_is_kept(shared, tmp_path):
    (tmp_path / "train.json").write_bytes(lzma.decompress((shared / "squad" / "train-v1.1.json.xz").read_bytes()))
    assert locate_answers(read_examples(tmp_path / "train.json")).summary() == ["Kept 87,599 of 87,599 questions"]
