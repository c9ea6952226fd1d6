"""Where a run's data comes from."""

import os
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from squad_reader.data.datasets import find_split, read_examples
from squad_reader.data.downloads import SOURCES, ensure_glove, ensure_squad
from squad_reader.data.vectors import Vectors, load_vectors
from squad_reader.errors import UserError
from squad_reader.examples import Example
from squad_reader.files import nearest, reading

SAMPLE = "sample"  # As a data folder, this names the bundled sample.
SAMPLE_DIR = Path(__file__).with_name("sample")
HELD_OUT_SHARE = 0.1


def home() -> Path:
    """The folder that holds data/ and experiments/: the checkout or, for an installed package, the current folder."""
    checkout = Path(__file__).resolve().parents[3]
    return checkout if (checkout / "code" / "squad_reader").is_dir() else Path.cwd()


@dataclass(frozen=True, kw_only=True)
class Sources:
    """The paths that a user gave, each "" if they gave none."""

    data_dir: str = ""
    train_path: str = ""
    dev_path: str = ""
    glove_path: str = ""

    @property
    def downloads(self) -> Path:
        """Where missing files are put."""
        return home() / "data" if self.data_dir in ("", SAMPLE) else Path(self.data_dir)

    @property
    def _folder(self) -> Path:
        return SAMPLE_DIR if self.data_dir == SAMPLE else self.downloads

    @property
    def cache_dir(self) -> Path:
        """Where parsed vectors and contextual features are kept: beside the data, unless that is read-only."""
        read_only = self.downloads.exists() and not os.access(self.downloads, os.W_OK)
        return (home() / "data" if read_only else self.downloads) / "cache"

    def check(self, needs_vectors: bool) -> None:
        """Refuse a file that is not there, or a mistyped folder, before any slow work or download."""
        for path in map(Path, filter(None, (self.train_path, self.dev_path, self.glove_path * needs_vectors))):
            with reading(path):
                if path.is_dir():
                    raise IsADirectoryError
                path.stat()
        if self.data_dir and not (folder := self._folder).exists():
            others = [SAMPLE, *(sibling.name for sibling in folder.parent.glob("*/"))]
            if hint := nearest(folder.name, others):
                raise UserError(f"--data_dir={folder} does not exist.{hint} To download into it, make it first.")

    def files(self) -> tuple[Path, Path | None]:
        """The training file and, unless paragraphs are to be held out from it, the dev file."""
        dev = Path(self.dev_path) if self.dev_path else None
        if self.train_path:
            return Path(self.train_path), dev
        folder = self._folder
        train = ensure_squad(folder, "train")
        is_squad = train.stat().st_size == SOURCES["train-v1.1.json"][0].size
        return train, dev or (ensure_squad(folder, "dev") if is_squad else find_split(folder, "dev"))

    def splits(self) -> tuple[list[Example], list[Example]]:
        """The training and dev examples."""
        train, dev = self.files()
        return (read_examples(train), read_examples(dev)) if dev else hold_out(read_examples(train))

    def dev_examples(self) -> list[Example]:
        """The dev examples, without reading the training file if they have their own."""
        found = None if self.train_path else find_split(self._folder, "dev")
        dev = Path(self.dev_path) if self.dev_path else found or self.files()[1]
        return read_examples(dev) if dev else self.splits()[1]

    def vectors(self, size: int) -> Vectors:
        """The user's vectors, or else GloVe's of this size."""
        path = Path(self.glove_path) if self.glove_path else ensure_glove(self.downloads, size)
        vectors = load_vectors(path, self.cache_dir)
        if not self.glove_path and vectors.table.shape[1] != size:
            raise UserError(f"{path} has vectors of width {vectors.table.shape[1]}, not {size}. Use --glove_path.")
        return vectors


def hold_out(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Split off a tenth of the paragraphs, always the same ones. A single paragraph has to serve on both sides."""
    contexts = list(dict.fromkeys(example.context for example in examples))
    random.Random(0).shuffle(contexts)
    held = set(contexts[: max(1, round(len(contexts) * HELD_OUT_SHARE))])
    dev = [example for example in examples if example.context in held]
    return [example for example in examples if example.context not in held] or dev, dev
