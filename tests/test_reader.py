"""The Python API, and the properties that hold for any text."""

import dataclasses
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from squad_reader import Answer, Reader, UserError
from squad_reader.data.tokens import tokenize
from squad_reader.limits import MAX_CONTEXT_CHARACTERS
from squad_reader.models import checkpoint

FORMAT_1 = Path(__file__).with_name("format_1")
CONTEXT = "The mill at Harrow was built in 1821 by Edith Vane.  It burned down in 1893."

# Any string that JSON can hold, halves of surrogate pairs included.
texts = st.lists(st.text(st.characters(), max_size=8) | st.sampled_from(CONTEXT.split(" ")), max_size=12).map(" ".join)


@given(texts)
def test_tokens_are_slices_that_cover_all_but_the_spaces(text):
    tokens, spans = tokenize(text)
    assert tokens == [text[start:end] for start, end in spans]
    assert "".join(tokens) == "".join(text.split())


@settings(max_examples=30)
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=4))
def test_answers_are_distinct_slices_whatever_their_batch(reader, pairs):
    for (question, context), answers in zip(pairs, reader.answer_batch(pairs, top_k=3), strict=True):
        assert all(answer.text == context[answer.start : answer.end] for answer in answers)
        assert bool(answers[0].text) == bool(question.strip() and context.strip())
        assert len({(answer.start, answer.end) for answer in answers}) == len(answers)
        scores = [answer.score for answer in answers]
        assert scores == sorted(scores, reverse=True) and 0 <= sum(scores) <= 1.0001
        alone = reader.answer(question, context, top_k=3)
        assert [answer.score for answer in alone] == pytest.approx(scores, abs=1e-4)
        if len(scores) > 1 and scores[0] - scores[1] > 2e-4:
            assert alone[0].text == answers[0].text


def test_one_softmax_spans_all_windows(reader):
    context = " ".join([CONTEXT] * 45)  # several windows
    answers = reader.answer("When was the mill built?", context, top_k=10**5)
    assert sum(answer.score for answer in answers) == pytest.approx(1, abs=1e-3)
    assert {answer.start for answer in answers} == set(tokenize(context)[1][:, 0].tolist())


def test_blank_text_and_one_token(reader):
    assert reader.answer("", CONTEXT) == reader.answer("When?", " \n") == [Answer("", 0, 0, 0.0)]
    assert reader.answer("Where?", " Lisbon ", top_k=10) == [Answer("Lisbon", 1, 7, 1.0)]
    assert reader.answer_batch([]) == []


def test_refusals(reader):
    with pytest.raises(UserError, match="limit"):
        reader.answer("When?", "a" * (MAX_CONTEXT_CHARACTERS + 1))
    with pytest.raises(UserError, match="top_k"):
        reader.answer("When?", CONTEXT, top_k=0)


def test_further_questions_do_not_read_the_context_again(reader, monkeypatch):
    read = []
    monkeypatch.setattr("squad_reader.data.texts.tokenize", lambda text: read.append(text) or tokenize(text))
    context = f"{CONTEXT} Nobody rebuilt it."
    for question in ("Who built it?", "When?"):
        reader.answer(question, context)
    assert read == [context, "Who built it?", "When?"]


def test_format_1_opens_and_answers_as_it_did():
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    answers = Reader.load(FORMAT_1).answer(expected["question"], expected["context"], top_k=3)
    assert list(map(dataclasses.asdict, answers)) == [pytest.approx(a, abs=1e-4) for a in expected["answers"]]


def test_a_newer_format_is_refused_by_name(tmp_path, monkeypatch):
    loaded = checkpoint.load_checkpoint(FORMAT_1)
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "FORMAT_VERSION", 99)
        checkpoint.save_checkpoint(loaded, tmp_path / checkpoint.MODEL_FILE)
    with pytest.raises(UserError, match="format 99"):
        Reader.load(tmp_path)


def test_changed_vectors_are_refused(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "best_checkpoint", tmp_path / "checkpoint")
    np.load(folder / "vectors" / "vectors.npy", mmap_mode="r+")[-1, -1] += 1
    with pytest.raises(UserError, match=r"vectors .* are damaged"):
        Reader.load(folder)


def test_scores_that_are_not_finite_are_refused(reader):
    broken = dataclasses.replace(reader.checkpoint, weights=reader.checkpoint.weights | {"end/bias": np.array(np.nan)})
    with pytest.raises(UserError, match="not finite"):
        Reader(broken).answer("When?", CONTEXT)


@settings(max_examples=60)
@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_damaged_checkpoint_is_refused(tmp_path_factory, share, is_cut):
    folder = shutil.copytree(FORMAT_1 / "best_checkpoint", tmp_path_factory.mktemp("damaged") / "checkpoint")
    content = bytearray((folder / checkpoint.MODEL_FILE).read_bytes())
    place = int(share * len(content))
    content[place] ^= 1
    (folder / checkpoint.MODEL_FILE).write_bytes(content[:place] if is_cut else content)
    with pytest.raises(UserError, match=checkpoint.MODEL_FILE):
        checkpoint.load_checkpoint(folder)
