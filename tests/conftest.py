"""Fixtures and settings for every test."""

import lzma
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import commands
from squad_reader import Reader

# Property tests try the same inputs on every run, and never fail because the machine is busy.
settings.register_profile("seeded", settings.get_profile("ci"), max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of real data and awkward inputs beside the checkout. Tests that need it are skipped without it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "cases").is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture(scope="session")
def squad_dev(shared: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The official dev-v1.1.json."""
    path = tmp_path_factory.mktemp("squad") / "dev-v1.1.json"
    path.write_bytes(lzma.decompress((shared / "squad" / "dev-v1.1.json.xz").read_bytes()))
    return path


@pytest.fixture(scope="session")
def experiment(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A finished run of a tiny `fast` on the sample. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("experiments") / "tiny"
    commands.run("--mode=train", f"--train_dir={folder}", *commands.TINY, "--max_steps=120", "--eval_every=40")
    return folder


@pytest.fixture
def copied(experiment: Path, tmp_path: Path) -> Path:
    """A copy of that run, to change."""
    return shutil.copytree(experiment, tmp_path / "copy")


@pytest.fixture(scope="session")
def reader(experiment: Path) -> Reader:
    """That run's best checkpoint."""
    return Reader.load(experiment)
