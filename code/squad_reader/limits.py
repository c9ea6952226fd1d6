"""Limits on input. Each lies far above real use, and turns a wrong file into a quick refusal."""

from squad_reader.errors import UserError

MAX_FILE_BYTES = 1_000_000_000  # SQuAD's training file has 30 million. Vectors are streamed, and may be larger.
MAX_JSON_DEPTH = 500  # SQuAD has 9 levels. The parser gives up somewhere past this, at Python's recursion limit.
MAX_CONTEXT_CHARACTERS = 5_000_000  # About 800,000 words.
MAX_QUESTION_CHARACTERS = 50_000  # One of SQuAD's training questions is padded with spaces to 25,651.
MAX_VECTOR_LINE_CHARACTERS = 1_000_000  # A row of 300 numbers has about 3,000.


def check_lengths(question: str, context: str) -> None:
    """Refuse a question or a context that is past its limit."""
    for name, text, limit in (
        ("question", question, MAX_QUESTION_CHARACTERS),
        ("context", context, MAX_CONTEXT_CHARACTERS),
    ):
        if len(text) > limit:
            raise UserError(f"The {name} has {len(text):,} characters, and the limit is {limit:,}. Split it up.")
