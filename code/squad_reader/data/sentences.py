"""Where sentences end."""

import re

SENTENCE_RULE = (
    "A sentence ends at a blank line, and at a full stop, question mark or exclamation mark that comes before a space "
    "and anything but a lower-case letter. A stop after a single letter, or after a title such as Dr, ends none."
)
_SENTENCE_END = re.compile(
    r"""(?: (?<!\b[A-Za-z]) (?<!\b(?:Mr|Ms|Dr|St|Mt|No)) (?<!\bMrs) \. | [?!] ) ["'”’)\]]* \s+ (?=[^a-z\s])
        | \n \r? \n""",
    re.VERBOSE,
)


def sentence_borders(text: str, start: int, end: int) -> list[int]:
    """The offsets at which a new sentence begins, between `start` and `end`."""
    return [found.end() for found in _SENTENCE_END.finditer(text, start, end)]
