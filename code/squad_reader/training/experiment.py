"""An experiment's folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from squad_reader.errors import UserError
from squad_reader.files import atomic_path, clear_leftovers, read_text, reading, remove, writing
from squad_reader.models.checkpoint import (
    BEST_DIR,
    LATEST_DIR,
    MODEL_FILE,
    VECTORS_DIR,
    Checkpoint,
    load_checkpoint,
    save_checkpoint,
    step_file,
    step_files,
)
from squad_reader.models.config import Settings
from squad_reader.training.history import EVENT_FILES


class Experiment:
    """The files of one run. Any process may read them, and the one that holds `locked` writes them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.resolve().name
        self.flags_path = folder / "flags.json"
        self.log_path = folder / "log.txt"
        self.result_path = folder / "result.json"
        self.best_path = folder / BEST_DIR / MODEL_FILE
        self._latest_dir = folder / LATEST_DIR

    @property
    def has_checkpoint(self) -> bool:
        """Whether there is any trained state to lose."""
        return self.best_path.exists() or bool(step_files(self._latest_dir))

    def check_is_ours(self) -> None:
        """Refuse another program's run, such as the course starter's, whose flags and curves would be overwritten."""
        if self.flags_path.exists():
            self.read_settings()
        elif any(self.folder.glob(EVENT_FILES)):
            raise UserError(f"{self.folder} holds another program's TensorBoard events. Use another name.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out, and tidy up after one that was killed."""
        from filelock import FileLock, Timeout  # Slow to import, and readers do without.

        lock = FileLock(self.folder / ".lock", timeout=0)
        with writing(self.flags_path):
            try:
                lock.acquire()
            except Timeout:
                raise UserError(f"Another process is training {self.folder}. Stop it, or use another name.") from None
        try:
            for folder in (self.best_path.parent, self._latest_dir):
                clear_leftovers(folder)
                if not self.has_checkpoint:  # The vectors of a run that saved nothing else may be other ones.
                    remove(folder / VECTORS_DIR)
            yield
        finally:
            lock.release()

    def read_settings(self) -> Settings:
        """The settings that the run was started with."""
        with reading(self.folder):
            self.folder.stat()
        try:
            return msgspec.json.decode(read_text(self.flags_path), type=Settings)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise UserError(
                f"{self.flags_path} does not hold this program's settings ({error}). Restore it, or use another name."
            ) from None

    def write_settings(self, settings: Settings) -> None:
        """Record the settings, for resuming."""
        _write_json(self.flags_path, settings)

    def write_result(self, result: dict) -> None:
        """Record what a finished run reached, and what it cost."""
        _write_json(self.result_path, result)

    def latest(self) -> Checkpoint | None:
        """The checkpoint to resume from, if there is one."""
        files = step_files(self._latest_dir)
        if not files and self.has_checkpoint:
            raise UserError(
                f"{self.folder} has a best checkpoint, but none in {LATEST_DIR}/ to resume from. "
                f"Use another name, with --init_from={self.folder} to go on from its weights."
            )
        return load_checkpoint(files[-1]) if files else None

    def save_latest(self, checkpoint: Checkpoint, keep: int) -> None:
        """Save a step, and only then delete all but the last `keep`."""
        save_checkpoint(checkpoint, step_file(self._latest_dir, checkpoint.header.step))
        for old in step_files(self._latest_dir)[:-keep] if keep else ():
            old.unlink()


def _write_json(path: Path, content: object) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(msgspec.json.format(msgspec.json.encode(content)) + b"\n")
