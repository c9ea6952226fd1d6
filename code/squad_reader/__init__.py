"""Extractive question answering: given a passage and a question, find the answer's span."""

import importlib
from typing import TYPE_CHECKING, Any

from squad_reader.errors import UserError

if TYPE_CHECKING:
    from squad_reader.inference.reader import Answer, Reader

__all__ = ["Answer", "Reader", "UserError"]


def __getattr__(name: str) -> Any:
    """Import the reader on first use, since evaluate.py does without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("squad_reader.inference.reader"), name)
