"""What changes as a run goes on: the learning rate, and the length of the training windows."""

import math
from dataclasses import dataclass

from squad_reader.models.config import Settings

WARM_UP_STEPS = 100


@dataclass(frozen=True)
class Schedule:
    """The steps from `begin` up to `end`, or without end if that is 0. A lengthened run begins a new schedule."""

    settings: Settings
    begin: int
    end: int

    @staticmethod
    def length(settings: Settings, steps_per_epoch: int) -> int:
        """How many steps the whole run takes; 0 if it has no end."""
        return settings.max_steps or (
            settings.num_epochs and max(settings.num_epochs * steps_per_epoch, settings.min_steps)
        )

    def is_over(self, step: int) -> bool:
        """Whether nothing is left to do after `step` steps."""
        return 0 < self.end <= step

    def learning_rate(self, step: int) -> float:
        """A short warm-up, then a straight line down to zero."""
        if not self.end:
            return self.settings.learning_rate
        warm_up = min(WARM_UP_STEPS, math.ceil((self.end - self.begin) / 10))
        return self.settings.learning_rate * min((step - self.begin + 1) / warm_up, 1) * (1 - self._progress(step))

    def window(self, step: int) -> int:
        """How many tokens of context an example may have. Short windows teach most of the task, for less."""
        is_early = self.end and self._progress(step) < self.settings.short_share
        return min(self.settings.short_len, self.settings.context_len) if is_early else self.settings.context_len

    def _progress(self, step: int) -> float:
        return (step - self.begin) / (self.end - self.begin)
