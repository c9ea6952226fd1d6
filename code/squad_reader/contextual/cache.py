"""Features computed once and kept on disk, at one byte each.

The file is one record for each token, and is only ever appended to: after a kill, its length says how much is done.
"""

import hashlib
import logging
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from squad_reader.contextual.encoder import Encoder
from squad_reader.errors import UserError
from squad_reader.files import cached, reading

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1  # Raise it when the records or the features in them change.
LARGEST_VALUE = 127
BLOCK_TOKENS = 1024  # How much of a long text is held in float32 at once.


class FeatureCache:
    """The features of many texts' tokens, concatenated in order."""

    def __init__(self, records: np.ndarray) -> None:
        self._records = np.asarray(records)

    def __len__(self) -> int:
        return len(self._records)

    def take(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The int8 values [..., layers, width] and float32 scales [..., layers, 1] whose product is these rows."""
        return self._records["values"][rows], self._records["scales"][rows]


def computed_features(encoder: Encoder, texts: Sequence[str], spans: Sequence[np.ndarray]) -> FeatureCache:
    """What `cached_features` would give, held in memory."""
    records, filled = np.empty(sum(map(len, spans)), _record_type(len(encoder.layers), encoder.width)), 0
    for features in encoder.encode(texts, spans):
        records[filled : filled + len(features)] = _quantise(features, records.dtype)
        filled += len(features)
    return FeatureCache(records)


def cached_features(
    encoder: Encoder, texts: Sequence[str], spans: Sequence[np.ndarray], cache_dir: Path
) -> FeatureCache:
    """Map `encoder.encode(texts, spans)` into memory, first computing whatever `cache_dir` lacks of it."""
    record = _record_type(len(encoder.layers), encoder.width)
    tokens = sum(map(len, spans))
    if not tokens:
        return FeatureCache(np.empty(0, record))
    path = cache_dir / f"features-{_key(encoder, texts, spans)}.int8"

    def build(target: Path) -> None:
        unfinished = path.with_suffix(".unfinished")
        _append_missing(unfinished, record, encoder, texts, spans)
        unfinished.replace(target)

    cached(path, build)
    with reading(path):
        if path.stat().st_size != tokens * record.itemsize:
            raise UserError(f"The feature cache {path} is damaged. Delete it, and the next run will rebuild it.")
        return FeatureCache(np.memmap(path, record, mode="r"))


def _record_type(layers: int, width: int) -> np.dtype:
    return np.dtype([("scales", "<f4", (layers, 1)), ("values", "i1", (layers, width))])


def _key(encoder: Encoder, texts: Sequence[str], spans: Sequence[np.ndarray]) -> str:
    digest = hashlib.sha256(f"{FORMAT_VERSION} {encoder.fingerprint} {encoder.layers} {encoder.precision}".encode())
    for text, text_spans in zip(texts, spans, strict=True):
        digest.update(f" {len(text)} {len(text_spans)} {text}".encode(errors="surrogatepass"))
        digest.update(text_spans.astype("<i4").tobytes())
    return digest.hexdigest()[:16]


def _append_missing(
    path: Path, record: np.dtype, encoder: Encoder, texts: Sequence[str], spans: Sequence[np.ndarray]
) -> None:
    """Keep the whole texts that `path` already holds, and add the rest."""
    offsets = np.cumsum([0, *map(len, spans)]) * record.itemsize  # [texts + 1], in bytes
    with path.open("ab") as file:
        finished = int(offsets.searchsorted(file.tell(), side="right")) - 1
        file.truncate(offsets[finished])
        _announce(path.parent, written=offsets[finished], total=offsets[-1])
        for features in encoder.encode(texts[finished:], spans[finished:]):
            file.write(_quantise(features, record).tobytes())
        file.flush()
        os.fsync(file.fileno())


def _announce(folder: Path, written: int, total: int) -> None:
    """Log the cache's size, or refuse it if it cannot fit."""
    needed, free = total - written, shutil.disk_usage(folder).free
    if needed > free:
        raise UserError(
            f"The feature cache needs {_size(needed)}, but {folder} has {_size(free)} free. "
            "Make room there, or use a folder on another disk."
        )
    resuming = f", of which {_size(written)} is already written" if written else ""
    logger.info("Caching contextual features in %s: %s%s", folder, _size(total), resuming)


def _size(size: int) -> str:
    return tqdm.format_sizeof(size, suffix="B")


def _quantise(features: np.ndarray, record: np.dtype) -> np.ndarray:
    """Records [tokens] for features [tokens, layers, width]."""
    records = np.empty(len(features), record)
    for start in range(0, len(features), BLOCK_TOKENS):
        block, target = features[start : start + BLOCK_TOKENS].astype(np.float32), records[start : start + BLOCK_TOKENS]
        target["scales"] = scales = np.abs(block).max(axis=-1, keepdims=True) / LARGEST_VALUE
        target["values"] = np.rint(block / np.where(scales > 0, scales, 1))
    return records
