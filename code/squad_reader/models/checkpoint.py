"""A trained reader on disk: one safetensors file and, beside it, the frozen vectors if it has any.

The file holds the weights, and a JSON header with everything else. Nothing in it is a pickle or depends on a device.
"""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from squad_reader.data.vectors import TABLE_FILE, WORDS_FILE, Vectors, open_vectors
from squad_reader.data.vocabulary import Vocabulary
from squad_reader.errors import UserError
from squad_reader.files import atomic_path, cached, reading, user_path
from squad_reader.models.config import ADJUSTABLE, Architecture, misfits

FORMAT_VERSION = 1
MODEL_FILE = "model.safetensors"
VECTORS_DIR = "vectors"
BEST_DIR, LATEST_DIR = "best_checkpoint", "checkpoints"  # in an experiment's folder
BUNDLED = "bundled"
BUNDLED_DIR = Path(__file__).parents[1] / "inference" / "bundled"
_STATE = "training/"  # starts the names of the tensors that only a resumed run needs

Arrays = dict[str, np.ndarray]


class Header(msgspec.Struct, frozen=True, kw_only=True):
    """What a checkpoint says of itself."""

    preset: str
    architecture: Architecture
    encoder_fingerprint: str = ""  # of the contextual model that it was trained with
    temperature: float = 1.0  # divides the spans' logits, so that a score is a calibrated probability
    step: int = 0
    notes: dict = {}  # the training loop's own records


@dataclass(frozen=True)
class Checkpoint:
    """All that prediction needs and, in `state`, what an optimizer needs to go on."""

    header: Header
    vocabulary: Vocabulary
    weights: Arrays
    state: Arrays

    @property
    def parameters(self) -> int:
        """The number of trained weights."""
        return sum(weight.size for weight in self.weights.values())

    def with_header(self, **changes: object) -> Checkpoint:
        """A copy with these fields of the header replaced."""
        return replace(self, header=msgspec.structs.replace(self.header, **changes))

    def adjusted(self, flags: dict) -> Checkpoint:
        """A copy with those of the flags that may change a trained reader. One that contradicts it is refused."""
        if found := misfits(self.header.architecture, flags):
            raise UserError(f"The checkpoint has {found}. Leave out what differs.")
        if flags.get("model", self.header.preset) != self.header.preset:
            raise UserError(f"The checkpoint has --model={self.header.preset}, not {flags['model']}. Leave that out.")
        changes = {name: flags[name] for name in flags.keys() & ADJUSTABLE}
        architecture = msgspec.structs.replace(self.header.architecture, **changes)
        architecture.check()
        return self.with_header(architecture=architecture)


def save_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    """Replace the file at `path` in one step. The vectors are stored once for all the files in its folder."""
    if vectors := checkpoint.vocabulary.vectors:
        cached(path.with_name(VECTORS_DIR), lambda folder: _store_vectors(vectors, folder))
    tensors = checkpoint.weights | {_STATE + name: array for name, array in checkpoint.state.items()}
    metadata = {
        "format_version": str(FORMAT_VERSION),
        "header": msgspec.json.encode(checkpoint.header).decode(),
        "words": " ".join(checkpoint.vocabulary.words).encode("unicode_escape").decode(),
    } | ({"vectors": vectors.checksum} if vectors else {})
    with atomic_path(path) as temporary:
        temporary.write_bytes(save(tensors, metadata | {"checksum": _checksum(tensors, metadata)}))


def load_checkpoint(location: str | Path) -> Checkpoint:
    """Open "bundled", a checkpoint's folder or file, or an experiment's folder."""
    path = find_checkpoint(location)
    with _blaming(path), safe_open(path, framework="numpy") as file:
        metadata = dict(file.metadata() or {})
        if (version := int(metadata["format_version"])) > FORMAT_VERSION:
            raise UserError(
                f"{path} has checkpoint format {version}, and this release reads up to format {FORMAT_VERSION}. "
                "Upgrade squad-reader."
            )
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        if metadata.pop("checksum") != _checksum(tensors, metadata):
            raise ValueError("its checksum is wrong")
        header = msgspec.json.decode(metadata["header"], type=Header)
        words = metadata["words"].encode().decode("unicode_escape").split()
    vectors = open_vectors(path.with_name(VECTORS_DIR)) if header.architecture.embeddings == "glove" else None
    if vectors and vectors.checksum != metadata.get("vectors"):
        raise UserError(f"The vectors in {vectors.folder} are damaged, or are another run's. Restore them from a copy.")
    state = {name.removeprefix(_STATE): tensors.pop(name) for name in list(tensors) if name.startswith(_STATE)}
    return Checkpoint(header, Vocabulary(words, vectors), tensors, state)


def find_checkpoint(location: str | Path) -> Path:
    """The file that a location stands for. For an experiment that is its best, or its latest if none was scored."""
    path = BUNDLED_DIR if location == BUNDLED else user_path(location)
    with reading(path, BUNDLED):
        path.stat()
    candidates = path, path / MODEL_FILE, path / BEST_DIR / MODEL_FILE
    for candidate in (*candidates, *step_files(path / LATEST_DIR)[-1:], *step_files(path)[-1:]):
        if candidate.is_file():
            return candidate
    raise UserError(f"{path} holds no checkpoint. Name an experiment's {BEST_DIR} folder, or train for longer first.")


def step_file(folder: Path, step: int) -> Path:
    """Where the checkpoint of a step belongs."""
    return folder / f"step-{step:09d}.safetensors"


def step_files(folder: Path) -> list[Path]:
    """The checkpoints of single steps in a folder, oldest first."""
    return sorted(folder.glob(f"step-{'[0-9]' * 9}.safetensors"))


def _store_vectors(vectors: Vectors, folder: Path) -> None:
    """Hard links take no room, and outlive the cache that they point into. Not every disk has them."""
    folder.mkdir()
    for name in (WORDS_FILE, TABLE_FILE):
        try:
            os.link(vectors.folder / name, folder / name)
        except OSError:
            shutil.copyfile(vectors.folder / name, folder / name)


def _checksum(tensors: Arrays, metadata: dict[str, str]) -> str:
    checksum = zlib.crc32(msgspec.json.encode(metadata, order="sorted"))
    for name, tensor in sorted(tensors.items()):
        checksum = zlib.crc32(name.encode() + tensor.tobytes(), checksum)
    return f"{checksum:08x}"


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        with reading(path):
            yield
    except (SafetensorError, KeyError, ValueError, TypeError, msgspec.DecodeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise UserError(
            f"{path} is damaged, or is not a squad-reader checkpoint ({cause}). Restore it from a copy, or use another."
        ) from None
