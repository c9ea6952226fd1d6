"""Tokens are slices of the text that they came from."""

from hypothesis import given
from hypothesis import strategies as st

from squad_reader.data.texts import Texts

TEXT = st.text() | st.text("ab1,.'’s \n\u0301😀")


@given(st.lists(TEXT, max_size=5))
def test_spans_cut_out_the_tokens_and_leave_only_space(strings):
    texts = Texts(strings)
    for index, text in enumerate(strings):
        slices = [text[start:end] for start, end in texts.spans_of(index)]
        assert slices == [texts.spellings[kind] for kind in texts.types[texts.positions(index)]]
        assert "".join(slices) == "".join(text.split())
        assert texts.spans_of(index, slice(1, 3)).tolist() == texts.spans_of(index)[1:3].tolist()


def test_numbers_and_possessives():
    text = "Ada's 1,250.5 km-long  road."
    slices = [text[start:end] for start, end in Texts(["Another text", text]).spans_of(1)]
    assert slices == ["Ada", "'s", "1,250.5", "km", "-", "long", "road", "."]
