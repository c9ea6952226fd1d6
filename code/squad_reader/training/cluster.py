"""The devices and machines that share a run."""

import os
from typing import TYPE_CHECKING

import msgspec

from squad_reader.errors import UserError

if TYPE_CHECKING:
    import tensorflow as tf


class _Task(msgspec.Struct):
    type: str
    index: int


class _Config(msgspec.Struct):
    cluster: dict[str, list[str]]
    task: _Task


def _config() -> _Config | None:
    if not os.environ.get("TF_CONFIG"):
        return None
    try:
        config = msgspec.json.decode(os.environ["TF_CONFIG"], type=_Config)
        if config.task.index not in range(len(config.cluster.get(config.task.type, []))):
            raise ValueError("its task is not in its cluster")
    except (msgspec.DecodeError, ValueError) as error:
        raise UserError(f"TF_CONFIG is not valid: {error}. Correct it, or unset it to train on one machine.") from None
    return config


def is_chief() -> bool:
    """Whether this process writes the experiment's files. Without a cluster, it does."""
    config = _config()
    return config is None or config.task == _Task("chief" if "chief" in config.cluster else "worker", 0)


def make_strategy() -> tf.distribute.Strategy:
    """A replica on each GPU in use or else on the CPU, on every machine that TF_CONFIG lists."""
    import tensorflow as tf

    if _config():
        return tf.distribute.MultiWorkerMirroredStrategy()
    return tf.distribute.MirroredStrategy(
        tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU"),
        tf.distribute.ReductionToOneDevice(),
    )
