"""Hypothesis strategies for what files can hold."""

from hypothesis import strategies as st

any_text = st.text(st.characters(exclude_categories=()))  # Surrogates too.


@st.composite
def damaged(draw: st.DrawFn, content: bytes) -> bytes:
    """`content` with a stretch cut out, and perhaps other bytes in its place."""
    start = draw(st.integers(0, len(content)))
    length = draw(st.sampled_from([0, 1, 2, 5, len(content)]))
    patch = draw(st.binary(max_size=4) | st.text(' \t\r\n\x0c"[]{},:.-019e', max_size=4).map(str.encode))
    return content[:start] + patch + content[start + length :]
