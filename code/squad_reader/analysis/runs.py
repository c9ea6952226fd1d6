"""All that a report knows of one experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from squad_reader.analysis.outcomes import Outcome
from squad_reader.inference.answers import Inspection
from squad_reader.models.config import Architecture
from squad_reader.training.history import Record


class Cost(msgspec.Struct, frozen=True):
    """The part of a finished run's result.json that its history does not tell."""

    steps: int
    epochs: float
    minutes: float
    hardware: str


@dataclass(frozen=True, kw_only=True)
class Run:
    """An experiment's training and, once it has a checkpoint, its answers. All runs answer the same questions."""

    name: str
    preset: str
    settings: Architecture  # the whole `Settings`, but for a checkpoint that lies in no experiment
    history: Sequence[Record] = ()
    cost: Cost | None = None
    step: int | None = None  # of the checkpoint
    parameters: int | None = None
    outcomes: Sequence[Outcome] = ()
    inspections: Sequence[tuple[Outcome, Inspection]] = ()

    @cached_property
    def scores(self) -> dict[str, np.ndarray]:
        """Each question's "F1" and "EM", as fractions."""
        return {
            "F1": np.array([outcome.f1 for outcome in self.outcomes]),
            "EM": np.array([outcome.exact_match for outcome in self.outcomes]),
        }

    def series(self, tag: str, key: str = "") -> np.ndarray:
        """The recorded values of a tag such as "dev/F1", or else of another `key` in the same records."""
        return np.array([record[key or tag] for record in self.history if tag in record], float)
