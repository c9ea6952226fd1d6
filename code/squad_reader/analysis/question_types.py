"""Guo's question types."""

import re

QUESTION_TYPES = ("When", "Where", "Who", "Why", "Which", "How", "What", "Other")
TYPE_RULE = "A question's type is its first question word. Whom and whose count as Who."

_QUESTION_WORD = re.compile(r"\b(when|where|who|why|which|how|what)(?:(?<=who)m|(?<=who)se)?\b")


def question_type(question: str) -> str:
    """One of QUESTION_TYPES, by TYPE_RULE."""
    found = _QUESTION_WORD.search(question.lower())
    return found[1].capitalize() if found else "Other"
