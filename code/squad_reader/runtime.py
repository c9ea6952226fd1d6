"""Starting TensorFlow: quietly, on the chosen devices, and set up for small recurrent networks."""

import logging
import os
import platform
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from squad_reader.errors import UserError

logger = logging.getLogger(__name__)


def cores() -> int:
    """How many processor cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def import_tensorflow() -> None:
    """Import TensorFlow without its start-up chatter. A program that already has it keeps it as it is."""
    if "tensorflow" not in sys.modules:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        os.environ["KERAS_BACKEND"] = "tensorflow"
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # Take a GPU's memory only as it is needed.
        instructions = _processor("flags").split()
        if "avx2" in instructions:
            # By itself TensorFlow picks oneDNN only on newer processors. It brings an allocator that reuses memory;
            # without that, a third of a step goes to page faults.
            os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
        if "avx512f" in instructions:
            os.environ.setdefault("XLA_FLAGS", "--xla_cpu_prefer_vector_width=512")
        with _stderr_hidden():
            import tensorflow as tf

            tf.config.list_physical_devices()
        tf.get_logger().setLevel(logging.ERROR)
        tf.config.experimental.enable_tensor_float_32_execution(False)  # So that float32 means the same on a GPU.


def check_gpu_flag(gpu: str) -> None:
    """Refuse anything but "0", "0,1" and the like, "all", "none", or "" for the first GPU if there is one."""
    if not re.fullmatch(r"|all|none|[0-9]+(,[0-9]+)*", gpu):
        raise UserError(f"--gpu={gpu} is not valid. Give a number such as 0, several such as 0,1, all, or none.")


def start(gpu: str) -> None:
    """Set TensorFlow up for a whole process, on the GPUs that the flag names."""
    check_gpu_flag(gpu)
    import_tensorflow()
    import tensorflow as tf

    # These networks' operations are too small to share between cores. Each core takes its own rows instead.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(cores())
    found = tf.config.list_physical_devices("GPU")
    tf.config.set_visible_devices([found[index] for index in _gpu_indices(gpu, len(found))], "GPU")
    if not found and gpu != "none" and shutil.which("nvidia-smi"):
        logger.warning('TensorFlow cannot use this machine\'s GPU. Install the cuda extra: pip install -e ".[cuda]"')


def gpus() -> list[dict]:
    """The details of each GPU in use."""
    import tensorflow as tf

    return [tf.config.experimental.get_device_details(gpu) for gpu in tf.config.get_visible_devices("GPU")]


def concurrent_batches() -> int:
    """How many batches to predict at once: one on each core, or just enough to keep a GPU busy."""
    return 2 if gpus() else cores()


def choose_precision(wanted: str) -> str:
    """For "auto", bfloat16 where the device has instructions for it. Elsewhere it would be slower than float32."""
    if wanted != "auto":
        return wanted
    if found := gpus():
        is_native = all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in found)
    else:
        has_instructions = {"avx512_bf16", "amx_bf16"} & set(_processor("flags").split())
        is_native = bool(has_instructions) and os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
    return "bfloat16" if is_native else "float32"


def describe_hardware() -> str:
    """The devices in use, in words."""
    names = [gpu.get("device_name", "GPU") for gpu in gpus()]
    processor = _processor("model name") or platform.machine()
    return ", ".join(names) or f"{cores()} CPU core{'s' * (cores() > 1)} ({processor})"


def peak_memory() -> int:
    """The most memory that this process has held, in bytes; 0 on Windows."""
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


@contextmanager
def reporting_failures() -> Iterator[None]:
    """Turn the failures of TensorFlow that a user can remedy into ordinary errors."""
    import tensorflow as tf

    try:
        yield
    except tf.errors.ResourceExhaustedError as error:
        raise MemoryError from error
    except (tf.errors.UnavailableError, tf.errors.AbortedError) as error:
        raise UserError("Another worker has stopped or is out of reach. Start them all again to resume.") from error


def _gpu_indices(gpu: str, count: int) -> list[int]:
    if gpu in ("all", "none"):
        return list(range(count if gpu == "all" else 0))
    if gpu in ("", "0"):  # The starter's default, which also runs without a GPU.
        return [0][:count]
    indices = sorted({int(index) for index in gpu.split(",")})
    if indices[-1] >= count:
        raise UserError(f"--gpu={gpu} names GPU {indices[-1]}, but TensorFlow finds {count}. Choose others, or none.")
    return indices


def _processor(field: str) -> str:
    """A field of Linux's description of the processor, or ""."""
    with suppress(OSError):
        if match := re.search(rf"^{field}\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"), re.MULTILINE):
            return match[1]
    return ""


@contextmanager
def _stderr_hidden() -> Iterator[None]:
    """TensorFlow's C++ writes to the descriptor before it reads its log level."""
    original = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
