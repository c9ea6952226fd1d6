"""Reading files with clear errors, and writing them so that a kill never leaves half of one."""

import difflib
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from squad_reader.errors import UserError
from squad_reader.limits import MAX_FILE_BYTES

_BLOCK_BYTES = 1 << 20
_PARTIAL = ".partial-"


def nearest(word: str, choices: Iterable[str]) -> str:
    """A hint to append to a message: " Did you mean X?", or "" if no choice is close."""
    matches = difflib.get_close_matches(word, list(choices), n=1)
    return f" Did you mean {matches[0]}?" if matches else ""


def user_path(text: str | Path) -> Path:
    """A path as a user typed it, with "~" for their home. `Path.expanduser` fails on a name such as "~data"."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


@contextmanager
def reading(path: Path, *keywords: str) -> Iterator[None]:
    """Turn a failure to read `path` into a `UserError`. `keywords` are words that a user may give in its place."""
    try:
        yield
    except FileNotFoundError:
        hint = nearest(path.name, [*keywords, *(sibling.name for sibling in path.parent.glob("*") if sibling.exists())])
        raise UserError(f"{path} does not exist.{hint or ' Check the path.'}") from None
    except IsADirectoryError:
        raise UserError(f"{path} is a folder. Name a file in it.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}. Check the path and its permissions.") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make the parents of `path`, and turn a failure to write it into a `UserError`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror or error}. Check the path, its permissions and free disk space."
        ) from None


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a UTF-8 or UTF-16 file or pipe of at most `limit` bytes, with its line ends kept."""
    content = bytearray()
    with reading(path), path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size  # A pipe says 0, and is measured as it is read.
        while size <= limit and (block := file.read(_BLOCK_BYTES)):
            content += block
            size = len(content)
    if size > limit:
        raise UserError(f"{path} is larger than the limit of {limit:,} bytes. Split it into smaller files.")
    try:
        return content.decode(json.detect_encoding(content), "surrogatepass")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: not UTF-8 or UTF-16 text. Save it as plain text in UTF-8.") from None


def fingerprint(path: Path) -> str:
    """A short key from a file's size, modification time and first megabyte. A plain copy gets a new key."""
    with reading(path), path.open("rb") as file:
        status = os.fstat(file.fileno())
        summary = f"{status.st_size} {status.st_mtime_ns} ".encode() + file.read(_BLOCK_BYTES)
    return hashlib.sha256(summary).hexdigest()[:16]


def cached(path: Path, build: Callable[[Path], None]) -> Path:
    """Return `path`. If it is absent, one process calls `build` to make that folder or file, while others wait."""
    if not path.exists():
        with writing(path), _locked(path.with_name(f".{path.name}.lock")):
            if not path.exists():
                with atomic_path(path) as temporary:
                    build(temporary)
    return path


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary sibling of `path`, with the same suffix. Make a file or a folder there: it replaces `path`.

    If the block fails, `path` stays as it was. A device or a pipe, such as /dev/stdout, is yielded itself.
    """
    if path.is_char_device() or path.is_fifo():
        yield path
        return
    with writing(path):
        target = Path(os.path.realpath(path))
        clear_leftovers(target.parent)
        lock = target.with_name(f"{_PARTIAL}{secrets.token_hex(4)}.lock")
        new, old = (lock.with_name(f"{lock.stem}.{role}.{target.name}") for role in ("new", "old"))
        with _locked(lock):
            try:
                yield new
                for written in (*new.rglob("*"), new):
                    _sync(written)
                if new.is_dir() and target.is_dir():
                    target.rename(old)  # A folder cannot be renamed over another.
                new.replace(target)
                _sync(target.parent)
            finally:
                _settle(lock)


def clear_leftovers(folder: Path) -> None:
    """Tidy up after writes into `folder` that were killed. A write that is still running holds its lock."""
    for lock in folder.glob(f"{_PARTIAL}*.lock"):
        with suppress(OSError), _locked(lock, wait=False):
            _settle(lock)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _settle(lock: Path) -> None:
    """Remove one write's temporary paths. A folder that it moved aside, but did not replace, goes back."""
    for leftover in list(lock.parent.glob(f"{lock.stem}.*.*")):
        role, name = leftover.name.removeprefix(f"{lock.stem}.").split(".", 1)
        if role == "old" and not lock.with_name(name).exists():
            leftover.rename(lock.with_name(name))
        else:
            remove(leftover)


@contextmanager
def _locked(lock: Path, wait: bool = True) -> Iterator[None]:
    """Hold a lock between processes, and leave no lock file behind."""
    from filelock import FileLock  # Slow to import, and only writers need it.

    with FileLock(lock, timeout=-1 if wait else 0):
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()


def _sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
