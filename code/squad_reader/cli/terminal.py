"""Making text from a file safe to show on a terminal."""

import re

_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f"  # control characters, but for tab and newline
    r"\u202a-\u202e\u2066-\u2069"  # overrides of the text's direction
    r"\ud800-\udfff]"  # halves of surrogate pairs
)


def printable(text: str) -> str:
    """Replace what a terminal would obey, or cannot show, one character for one, so that offsets still hold."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r", " "))
