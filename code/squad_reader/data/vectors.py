"""Word vectors: parsed once into a cache, and mapped into memory from then on."""

import hashlib
import json
import logging
import os
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np

from squad_reader.data.vector_files import read_blocks
from squad_reader.errors import UserError
from squad_reader.files import cached, fingerprint, remove

logger = logging.getLogger(__name__)

WORDS_FILE = "words.json"
TABLE_FILE = "vectors.npy"
CHECKED_BYTES = 100_000_000


@dataclass(frozen=True)
class Vectors:
    """Words in their file's order, each once, and a row of the table for each."""

    words: list[str]
    table: np.ndarray  # float32 [words, width], a read-only memory map
    folder: Path  # holds WORDS_FILE and TABLE_FILE

    @cached_property
    def checksum(self) -> str:
        """Of the size and the commonest words: all of a small table, and no slower for one of gigabytes."""
        rows = CHECKED_BYTES // self.table[0].nbytes
        described = f"{self.table.shape} {' '.join(self.words[:rows])}".encode(errors="surrogatepass")
        return f"{zlib.crc32(self.table[:rows].data, zlib.crc32(described)):08x}"


def load_vectors(path: Path, cache_dir: Path) -> Vectors:
    """Load a text file of vectors through its cache, which is rebuilt when the file changes."""
    if path.is_fifo():
        raise UserError(f"{path} is a pipe, which cannot be cached. Save the vectors to a file.")
    source = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:8]
    folder = cache_dir / f"vectors-{source}-{fingerprint(path)}"
    cached(folder, lambda temporary: _convert(path, temporary))
    for stale in set(cache_dir.glob(f"vectors-{source}-*")) - {folder}:
        remove(stale)
    try:
        return open_vectors(folder)
    except UserError as error:
        raise UserError(f"{error} Delete that folder, and it will be rebuilt from {path}.") from None


def open_vectors(folder: Path) -> Vectors:
    """Open the two files of a cache, or copies of them."""
    try:
        words = json.loads((folder / WORDS_FILE).read_bytes())
        table = np.load(folder / TABLE_FILE, mmap_mode="r")
        if not isinstance(words, list) or not table.size or table.shape[:-1] != (len(words),):
            raise ValueError(f"{WORDS_FILE} does not match {TABLE_FILE}")
    except (OSError, EOFError, ValueError) as error:
        raise UserError(f"The vectors in {folder} are damaged ({error}).") from None
    return Vectors(words, table, folder)


def _convert(path: Path, folder: Path) -> None:
    """Write the cache a block at a time, so that the table is never all in memory."""
    logger.info("Parsing %s; later runs will use a cache", path)
    folder.mkdir()
    seen: dict[str, None] = {}  # An ordered set.
    with (folder / TABLE_FILE).open("wb") as file:
        _write_header(file, 0, 0)
        for words, table in read_blocks(path):
            is_new = []
            for word in words:
                is_new.append(word not in seen)
                seen[word] = None
            file.write(table[is_new].astype("<f4").tobytes())
        if not seen:
            raise UserError(f"{path} holds no vectors. Check that it is the right file.")
        _write_header(file, len(seen), table.shape[1])
    (folder / WORDS_FILE).write_text(json.dumps(list(seen)), encoding="ascii")


def _write_header(file: BinaryIO, rows: int, width: int) -> None:
    """Write, or rewrite, a .npy file's header. NumPy pads it to the same 128 bytes for any two-axis shape."""
    file.seek(0)
    np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (rows, width)})
