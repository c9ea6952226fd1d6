"""A tiny BERT with random weights, saved as the Hugging Face hub would hold it."""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers.implementations import BertWordPieceTokenizer

WIDTH, HEADS, DEPTH, POSITIONS = 16, 2, 3, 64
CHARACTERS = string.ascii_lowercase + string.digits
WORDS = "the a of in is was and to who what when where cat sat on mat ##ing ##ed"
VOCABULARY = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
    *sorted({*WORDS.split(), *CHARACTERS, *string.punctuation, *(f"##{character}" for character in CHARACTERS)}),
]


def write_tiny_encoder(folder: Path, seed: int = 0) -> Path:
    """Write config.json, tokenizer.json and model.safetensors into `folder`, and return it."""
    folder.mkdir(parents=True, exist_ok=True)
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "hidden_size": WIDTH,
        "intermediate_size": 4 * WIDTH,
        "num_attention_heads": HEADS,
        "num_hidden_layers": DEPTH,
        "max_position_embeddings": POSITIONS,
        "vocab_size": len(VOCABULARY),
        "layer_norm_eps": 1e-12,
    }
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer = BertWordPieceTokenizer({piece: index for index, piece in enumerate(VOCABULARY)})
    tokenizer.enable_truncation(8)  # Published tokenizers store such settings too, and we must ignore them.
    tokenizer.enable_padding(length=8)
    tokenizer.save(str(folder / "tokenizer.json"))
    save_file(_random_weights(np.random.default_rng(seed)), folder / "model.safetensors")
    return folder


def _random_weights(random: np.random.Generator) -> dict[str, np.ndarray]:
    weights = {
        f"embeddings.{kind}_embeddings.weight": random.normal(0, deviation, (rows, WIDTH))
        for kind, rows, deviation in [
            ("word", len(VOCABULARY), 1),
            ("position", POSITIONS, 0.3),
            ("token_type", 2, 0.3),
        ]
    }
    shapes: dict[str, tuple[int, ...]] = {"embeddings.LayerNorm": (WIDTH,)}
    for index in range(DEPTH):
        block = f"encoder.layer.{index}"
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{block}.attention.{part}"] = (WIDTH, WIDTH)
        shapes[f"{block}.intermediate.dense"] = (4 * WIDTH, WIDTH)
        shapes[f"{block}.output.dense"] = (WIDTH, 4 * WIDTH)
        shapes[f"{block}.attention.output.LayerNorm"] = shapes[f"{block}.output.LayerNorm"] = (WIDTH,)
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal(1 if name.endswith("LayerNorm") else 0, 0.15, shape)
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0])
    return {name: array.astype(np.float32) for name, array in weights.items()}
