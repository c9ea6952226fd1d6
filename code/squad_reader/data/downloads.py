"""Getting SQuAD and GloVe when they are missing. A file that is already there is used as it is."""

import logging
import shutil
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from squad_reader.data.datasets import find_split
from squad_reader.errors import UserError
from squad_reader.files import cached

logger = logging.getLogger(__name__)


class Source(NamedTuple):
    """An address, and the file that it should give."""

    url: str
    size: int
    sha256: str


GLOVE_ARCHIVE = "glove.6B.zip"
GLOVE_SIZES = (50, 100, 200, 300)
STALL_SECONDS = 30.0
SOURCES = {  # A file's addresses are tried in order.
    "train-v1.1.json": [
        Source(
            "https://rajpurkar.github.io/SQuAD-explorer/dataset/train-v1.1.json",
            30_288_272,
            "3527663986b8295af4f7fcdff1ba1ff3f72d07d61a20f487cb238a6ef92fd955",
        )
    ],
    "dev-v1.1.json": [
        Source(
            "https://rajpurkar.github.io/SQuAD-explorer/dataset/dev-v1.1.json",
            4_854_279,
            "95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9",
        )
    ],
    GLOVE_ARCHIVE: [
        Source(
            "https://huggingface.co/stanfordnlp/glove/resolve/main/glove.6B.zip",
            862_182_753,
            "6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837",
        ),
        Source(
            "https://nlp.stanford.edu/data/glove.6B.zip",
            862_182_613,
            "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
        ),
    ],
}
_SAMPLE_COMMAND = "squad-reader --mode=train --experiment_name=sample --data_dir=sample --embeddings=learned"


class _FetchError(Exception):
    """Why one address did not give its file, in a few words."""


def ensure_squad(data_dir: Path, split: str) -> Path:
    """The file that holds "train" or "dev", downloaded if need be."""
    return find_split(data_dir, split) or _download(data_dir, f"{split}-v1.1.json", others=_missing(data_dir))


def ensure_glove(data_dir: Path, size: int) -> Path:
    """The file of GloVe vectors of width `size`, unpacked or downloaded if need be. The archive is kept."""
    path = data_dir / f"glove.6B.{size}d.txt"
    if path.exists():
        return path
    if size not in GLOVE_SIZES:
        raise UserError(
            f"GloVe has no vectors of size {size}. Set --embedding_size to one of "
            f"{', '.join(map(str, GLOVE_SIZES))}, or name your own file with --glove_path."
        )
    archive = _download(data_dir, GLOVE_ARCHIVE, others=[])
    return cached(path, lambda temporary: _unpack(archive, path.name, temporary))


def _missing(data_dir: Path) -> list[str]:
    """The files that a default run would download."""
    names = [f"{split}-v1.1.json" for split in ("train", "dev") if not find_split(data_dir, split)]
    return names if any(data_dir.glob("glove.6B.*")) else [*names, GLOVE_ARCHIVE]


def _download(data_dir: Path, name: str, others: list[str]) -> Path:
    """Get `name` from its first address that works. An error lists `others` too, to save a second trip."""

    def build(temporary: Path) -> None:
        failures = []
        for source in SOURCES[name]:
            logger.info("Downloading %s (%.0f MB)", source.url, source.size / 1e6)
            try:
                return _fetch(source, temporary)
            except _FetchError as error:
                failures.append(f"{source.url}: {error}")
        wanted = " and ".join(SOURCES[file][0].url for file in dict.fromkeys([name, *others]))
        raise UserError(
            f"Cannot download {name} ({'; '.join(failures)}). Try again, or fetch {wanted} yourself into {data_dir}. "
            f"To train on the bundled sample, with no download, run ./get_started.sh or: {_SAMPLE_COMMAND}"
        )

    return cached(data_dir / name, build)


def _fetch(source: Source, path: Path) -> None:
    """Download one address to `path`, and verify it."""
    import pooch  # Slow to import, and seldom needed.
    import requests

    try:
        with tqdm(total=source.size, unit="B", unit_scale=True, leave=False, disable=None) as bar:
            download = pooch.HTTPDownloader(progressbar=bar, chunk_size=1 << 16, timeout=STALL_SECONDS)
            download(source.url, str(path), None)
    except requests.HTTPError as error:
        raise _FetchError(str(error).partition(" for url")[0]) from None
    except requests.exceptions.ChunkedEncodingError:
        raise _FetchError("cut off") from None
    except requests.RequestException:
        raise _FetchError(f"no connection, or no data for {STALL_SECONDS:g} seconds") from None
    if pooch.file_hash(str(path)) != source.sha256:
        raise _FetchError("wrong checksum")


def _unpack(archive: Path, name: str, path: Path) -> None:
    logger.info("Unpacking %s from %s", name, archive)
    try:
        with zipfile.ZipFile(archive) as members, members.open(name) as packed, path.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    except zipfile.BadZipFile, zlib.error, EOFError, KeyError:
        raise UserError(f"{archive} is damaged or lacks {name}. Delete it, and it will be downloaded again.") from None
