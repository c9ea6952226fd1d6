"""Training batches. Each is a function of the seed and the step, so a resumed run needs no more than those."""

import math
from typing import Any, NamedTuple

import numpy as np

from squad_reader.data.features import Batch
from squad_reader.models.config import Settings
from squad_reader.training.dataset import Dataset
from squad_reader.training.distractors import CHOICES, NONE, find_distractors

POOL_BATCHES = 100  # How many batches are sorted by length together.
CONTEXT_MULTIPLE, QUESTION_MULTIPLE = 16, 8
ABSENT = -1


class Labelled(NamedTuple):
    """A batch, with what the loss needs."""

    batch: Batch
    first: Any  # [rows], the answer's first token in its window, or ABSENT
    last: Any  # [rows]
    weight: Any  # [rows]; over all devices they add up to 1, and a row that only fills the batch has 0


class Batches:
    """The batches of a run, over the examples of `data` that `indices` names."""

    def __init__(self, data: Dataset, indices: np.ndarray, settings: Settings) -> None:
        self._data, self._indices, self._settings = data, indices, settings
        self._distractors = find_distractors(data) if settings.distractors else np.full((len(data.source), 1), NONE)
        self._distractable = indices[self._distractors[indices, 0] != NONE]
        self._extra = round(settings.distractors * len(self._distractable))
        self.size = min(settings.batch_size, len(indices) + self._extra)
        self.steps_per_epoch = math.ceil((len(indices) + self._extra) / self.size)
        self._planned: tuple[int, list[np.ndarray]] = -1, []

    def make(self, step: int, window: int, replica: int = 0, replicas: int = 1, multiple: int = 1) -> Labelled:
        """One replica's share of a step's batch, with contexts cut to `window` and rows filled up to a `multiple`."""
        data = self._data
        questions, contexts = self._plan(step // self.steps_per_epoch)[step % self.steps_per_epoch].T
        has_answer = contexts == data.source.context_of[questions]
        first, last = data.answers[questions].T
        lengths = data.source.contexts.lengths[contexts]

        # Any window that holds the answer is as likely as any other, or as much of the answer as fits.
        latest = np.maximum(lengths - window, 0)
        highest = np.where(has_answer, np.minimum(first, latest), latest)
        lowest = np.where(has_answer, np.clip(last + 1 - window, 0, highest), 0)
        starts = np.random.default_rng([self._settings.seed, 1, step]).integers(lowest, highest + 1)

        count = math.ceil(self.size / (replicas * multiple)) * multiple
        places = np.arange(count) * replicas + replica
        rows = places % len(questions)
        asked = np.minimum(data.source.questions.lengths[questions[rows]], self._settings.question_len)
        return Labelled(
            Batch(
                data.contexts.gather(contexts[rows], starts[rows], np.minimum(lengths[rows], window), CONTEXT_MULTIPLE),
                data.questions.gather(questions[rows], np.zeros_like(rows), asked, QUESTION_MULTIPLE),
            ),
            np.where(has_answer, first - starts, ABSENT)[rows].astype(np.int32),
            np.where(has_answer, np.minimum(last - starts, window - 1), ABSENT)[rows].astype(np.int32),
            ((places < len(questions)) / len(questions)).astype(np.float32),
        )

    def _plan(self, epoch: int) -> list[np.ndarray]:
        """An epoch's batches, each [rows, 2]: a question, and the context that it is asked of."""
        if self._planned[0] != epoch:
            source, random = self._data.source, np.random.default_rng([self._settings.seed, 0, epoch])
            distracted = random.choice(self._distractable, self._extra, replace=False)
            others = self._distractors[distracted, random.integers(CHOICES, size=self._extra)]
            pairs = np.stack([np.r_[self._indices, distracted], np.r_[source.context_of[self._indices], others]], 1)
            pairs = random.permutation(pairs)
            pools = np.arange(len(pairs)) // (POOL_BATCHES * self.size)
            padded = -(
                -np.minimum(source.contexts.lengths[pairs[:, 1]], self._settings.context_len) // CONTEXT_MULTIPLE
            )
            pairs = pairs[np.lexsort([source.questions.lengths[pairs[:, 0]] > 2 * QUESTION_MULTIPLE, padded, pools])]
            order = random.permutation(self.steps_per_epoch) * self.size
            self._planned = epoch, [pairs[start : start + self.size] for start in order]
        return self._planned[1]
