"""Find an encoder's files, in a folder or on the Hugging Face hub."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors

from squad_reader.errors import UserError
from squad_reader.files import user_path

logger = logging.getLogger(__name__)


def model_file(name: str, file: str) -> Path:
    """One file of a folder, or of a hub id that may end in @REVISION. Only a file that is not cached is fetched."""
    folder = user_path(name)
    if name and folder.is_dir():
        if not (folder / file).is_file():
            raise UserError(f"The encoder folder {name} has no {file}. Save the model there with that file.")
        return folder / file
    name, _, revision = name.partition("@")
    try:
        local = huggingface_hub.try_to_load_from_cache(name, file, revision=revision or None)
    except errors.HFValidationError as error:
        raise UserError(f"The encoder {name!r} is neither a folder nor a Hugging Face id. Check its name.") from error
    return Path(local if isinstance(local, str) else _download(name, file, revision or None))


def _download(name: str, file: str, revision: str | None) -> str:
    logger.info("Downloading %s of %s", file, name)
    try:
        with _quiet_hub():
            return huggingface_hub.hf_hub_download(name, file, revision=revision)
    except errors.RemoteEntryNotFoundError as error:
        raise UserError(f"The encoder {name} has no {file} on the hub. Choose a model that has one.") from error
    except Exception as error:  # The hub lets its HTTP client's own exceptions through, and that client changes.
        raise UserError(_explain(error, name)) from error


def _explain(error: Exception, name: str) -> str:
    """Why a download failed, and what to do about it."""
    response = getattr(error.__cause__ or error, "response", None)
    if isinstance(error, errors.RepositoryNotFoundError) or getattr(response, "status_code", 0) in (401, 403, 404):
        return (
            f"The encoder {name!r} is neither a folder nor a public Hugging Face model. "
            "Check its name, or run `hf auth login` if it is private."
        )
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
        return f"Cannot store the encoder {name} ({error.strerror}). Set HF_HOME to a writable folder with room."
    return (
        f"Cannot reach the Hugging Face hub to download the encoder {name}. "
        "Check the network and HF_HUB_OFFLINE, or give a folder that holds the model."
    )


@contextmanager
def _quiet_hub() -> Iterator[None]:
    """Hold back the hub's warnings about retries and tokens; its download bar stays."""
    verbosity = huggingface_hub.logging.get_verbosity()
    huggingface_hub.logging.set_verbosity_error()
    try:
        yield
    finally:
        huggingface_hub.logging.set_verbosity(verbosity)
