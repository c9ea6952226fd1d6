"""The record that a finished run leaves in result.json."""

import shlex
from typing import Any

import msgspec

from squad_reader.data.sources import Sources
from squad_reader.models.checkpoint import Checkpoint
from squad_reader.models.config import Settings, replaced
from squad_reader.models.presets import find_preset
from squad_reader.training.progress import Progress


def describe_result(settings: Settings, best: Checkpoint, last: Checkpoint, steps_per_epoch: int) -> dict[str, Any]:
    """The best checkpoint's scores on all of dev, in percent, and what the whole run cost."""
    progress, scores = Progress.of(last), Progress.of(best).whole_scores
    assert scores
    return {
        "preset": settings.model,
        "flags": changed_flags(settings),
        **{name: round(100 * value, 2) for name, value in msgspec.structs.asdict(scores).items() if name != "loss"},
        "parameters": best.parameters,
        "epochs": round(last.header.step / steps_per_epoch, 2),
        "steps": last.header.step,
        "lengthened_at": progress.lengthened_at,
        "best_step": best.header.step,
        "minutes": round(progress.seconds / 60, 2),
        "peak_memory_gb": round(progress.peak_memory / 1e9, 2),
        "hardware": progress.hardware,
        "data": progress.digests,
    }


def changed_flags(settings: Settings) -> str:
    """The flags that make these settings from their preset, but for the data's place."""
    preset = find_preset(settings.model)
    changes = {
        name: value
        for name, value in msgspec.structs.asdict(settings).items()
        if value != getattr(preset, name) and name not in Sources.__dataclass_fields__
    }
    if settings.min_steps == replaced(preset, {"num_epochs": 0}).min_steps:  # It follows from either length flag.
        changes.pop("min_steps", None)
    return shlex.join(f"--{name}={_spelled(value)}" for name, value in ({"model": settings.model} | changes).items())


def _spelled(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
