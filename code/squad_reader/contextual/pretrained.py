"""Read an encoder's configuration, tokenizer and weights, whichever BERT family it belongs to."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, which some weight files hold)
import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from squad_reader.contextual.hub import model_file
from squad_reader.errors import UserError


class Block[Part](NamedTuple):
    """The parts of one transformer block: their names in a file, or their weights."""

    query: Part
    key: Part
    value: Part
    attention_output: Part
    attention_norm: Part
    expand: Part
    contract: Part
    output_norm: Part


class Affine(NamedTuple):
    """A dense layer's `weight` [outputs, inputs] or a normalisation's gain [outputs], and a `bias` [outputs]."""

    weight: np.ndarray
    bias: np.ndarray


class Weights(NamedTuple):
    """The embeddings and the first blocks of an encoder."""

    pieces: np.ndarray  # [vocabulary, width]
    positions: np.ndarray  # [longest, width], with the first segment's embedding added
    embedding_norm: Affine
    blocks: list[Block[Affine]]


class Family(NamedTuple):
    """What a family calls things. The defaults are BERT's."""

    width: str = "hidden_size"
    depth: str = "num_hidden_layers"
    heads: str = "num_attention_heads"
    activation: str = "hidden_act"
    blocks: str = "encoder.layer"
    parts: Block[str] = Block(
        *("attention.self.query", "attention.self.key", "attention.self.value"),
        *("attention.output.dense", "attention.output.LayerNorm"),
        *("intermediate.dense", "output.dense", "output.LayerNorm"),
    )
    has_segments: bool = True
    positions_follow_padding_id: bool = False


FAMILIES = {
    "bert": Family(),
    "roberta": Family(positions_follow_padding_id=True),
    "xlm-roberta": Family(positions_follow_padding_id=True),
    "distilbert": Family(
        width="dim",
        depth="n_layers",
        heads="n_heads",
        activation="activation",
        blocks="transformer.layer",
        parts=Block(
            *("attention.q_lin", "attention.k_lin", "attention.v_lin"),
            *("attention.out_lin", "sa_layer_norm"),
            *("ffn.lin1", "ffn.lin2", "output_layer_norm"),
        ),
        has_segments=False,
    ),
}
PIECE_EMBEDDINGS = "embeddings.word_embeddings.weight"
SAMPLES, SAMPLE_BYTES = 512, 4096  # How much of the weights a fingerprint reads.


class Pretrained:
    """An encoder as a folder or a hub id holds it. The weights are read on request."""

    def __init__(self, name: str) -> None:
        self.name = name
        # The configuration comes first, so that an unsupported model is refused before its weights are downloaded.
        with _reading(model_file(name, "config.json")) as path:
            config = json.loads(path.read_bytes())
            self._family = family = _supported_family(name, config)
            self.width, self.depth, self.heads = (
                int(config[key]) for key in (family.width, family.depth, family.heads)
            )
            if self.heads < 1 or self.width % self.heads:
                raise ValueError(f"{self.heads} heads cannot share a width of {self.width}")
            self.epsilon = float(config.get("layer_norm_eps", 1e-12))
            self._first_position = config.get("pad_token_id", 1) + 1 if family.positions_follow_padding_id else 0
        with _reading(model_file(name, "tokenizer.json")) as self._tokenizer_path:
            self.tokenizer = _load_tokenizer(self._tokenizer_path)
        self._weights_path = model_file(name, "model.safetensors")

    def read_weights(self, depth: int) -> Weights:
        """The embeddings and the first `depth` blocks."""
        with _reading(self._weights_path) as path, safe_open(path, framework="numpy") as file:
            stored = set(file.keys())
            # A model saved with a task's head has a prefix on its encoder's names, such as "bert.".
            prefix = next((key.removesuffix(PIECE_EMBEDDINGS) for key in stored if key.endswith(PIECE_EMBEDDINGS)), "")

            def tensor(name: str) -> np.ndarray:
                return file.get_tensor(prefix + name).astype(np.float32, copy=False)

            def affine(name: str) -> Affine:
                fields = ("gamma", "beta") if f"{prefix}{name}.gamma" in stored else Affine._fields  # Older files.
                return Affine(*(tensor(f"{name}.{field}") for field in fields))

            pieces = tensor(PIECE_EMBEDDINGS)
            if self.tokenizer.get_vocab_size() > len(pieces) or self.width != pieces.shape[1]:
                raise ValueError("its embeddings do not fit the tokenizer and configuration beside it")
            positions = tensor("embeddings.position_embeddings.weight")[self._first_position :]
            if self._family.has_segments:
                positions = positions + tensor("embeddings.token_type_embeddings.weight")[0]
            blocks = [
                Block(*(affine(f"{self._family.blocks}.{index}.{part}") for part in self._family.parts))
                for index in range(depth)
            ]
            return Weights(pieces, positions, affine("embeddings.LayerNorm"), blocks)

    def fingerprint(self, salt: str) -> str:
        """A digest of `salt` and the model's content, wherever it is kept. It samples the weights, to stay cheap."""
        digest = hashlib.sha256(f"{salt} {self.heads} {self.epsilon} {self._first_position}".encode())
        digest.update(b"".join(self._tokenizer_path.read_bytes().split()))  # Whatever its indentation and line ends.
        size = self._weights_path.stat().st_size
        with self._weights_path.open("rb") as file:
            for offset in range(0, size, max(size // SAMPLES, SAMPLE_BYTES)):
                file.seek(offset)
                digest.update(file.read(SAMPLE_BYTES))
        return digest.hexdigest()[:16]


def _supported_family(name: str, config: dict) -> Family:
    family = FAMILIES.get(config.get("model_type", ""))
    if family is None:
        raise UserError(
            f"The encoder {name} has the unsupported architecture {config.get('model_type')!r}. "
            f"Choose a model of type {', '.join(FAMILIES)}."
        )
    required = {family.activation: "gelu", "position_embedding_type": "absolute", "is_decoder": False}
    for key, value in required.items():
        if config.get(key, value) != value:
            raise UserError(f"The encoder {name} has {key}={config[key]!r}. Choose a model with {value!r}.")
    return family


def _load_tokenizer(path: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_buffer(path.read_bytes())
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # A "[SEP]" in a passage is ordinary text.
    if len(tokenizer.encode("")) != 2:
        raise ValueError("it does not put one marker at each end of a text")
    return tokenizer


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    """Blame this file for whatever goes wrong while it is read."""
    try:
        yield path
    except (OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise UserError(f"Cannot use {path}: {cause}. Replace the file or choose another encoder.") from error
