"""The loop's own records, which each checkpoint carries in its header."""

import msgspec

from squad_reader.models.checkpoint import Checkpoint
from squad_reader.training.evaluation import Evaluation


class Progress(msgspec.Struct, kw_only=True):
    """With the step, the weights and the optimizer's state, this is all that an exact resume needs."""

    digests: dict[str, str]  # of the data
    schedule: tuple[int, int] = (0, 0)  # its first step, and its end
    lengthened_at: tuple[int, ...] = ()  # the steps at which a resumed run began a schedule of another length
    seconds: float = 0.0
    peak_memory: int = 0
    hardware: str = ""
    smoothed_loss: float | None = None
    sample_scores: Evaluation | None = None  # of this step, on a sample of dev, if it was evaluated
    whole_scores: Evaluation | None = None  # and on all of dev

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Progress:
        """The records that a saved checkpoint carries."""
        return msgspec.convert(checkpoint.header.notes, cls)
