"""Compare our encoder's outputs with the transformers library's. Needs the peers' extra.

python benchmarks/check_encoder.py sentence-transformers/all-MiniLM-L6-v2 FacebookAI/roberta-base
"""

import argparse
import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

TEXTS = [
    "Who designed the Eiffel Tower?",
    "Yes",
    "Gustave Eiffel's firm built it in 1887–89; at 330 m (1,083 ft), it's still the tallest structure in Paris.",
    "Naïve café-goers in 東京 paid ¥1,200.50  for\nantidisestablishmentarian crêpes 🙂.",
    "The Normans were the people who gave their name to Normandy, a region in France. " * 12,
]
SPANS = [np.array([match.span() for match in re.finditer(r"\w+|[^\w\s]", text)], np.int32) for text in TEXTS]
TOLERANCE = 0.01  # Our features are float16, whose steps are 0.004 for a value of 4 to 8.


def their_features(name: str, layers: tuple[int, ...]) -> np.ndarray:
    """Every token's mean hidden states [tokens, layers, width], according to transformers."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
    features = []
    for text, spans in zip(TEXTS, SPANS, strict=True):
        inputs = tokenizer(text, return_offsets_mapping=True, return_tensors="pt")
        piece_starts, piece_ends = inputs.pop("offset_mapping")[0].numpy().T
        with torch.no_grad():
            states = model(**inputs, output_hidden_states=True).hidden_states
        pieces = np.stack([states[layer][0].numpy() for layer in layers], axis=1)
        features += [pieces[(piece_starts < end) & (piece_ends > start)].mean(axis=0) for start, end in spans]
    return np.stack(features)


def compare(name: str) -> bool:
    """Print the differences, in standard deviations of each feature, and say whether float32 agrees."""
    from squad_reader.contextual.encoder import Encoder

    exact, fast = Encoder(name), Encoder(name, precision="bfloat16")
    # PyTorch gets a process of its own: its native libraries can clash with TensorFlow's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as peer:
        theirs = (peer.submit(their_features, name, exact.layers).result() - exact.mean) / exact.deviation
    differences = {
        precision: np.abs(np.concatenate(list(encoder.encode(TEXTS, SPANS))) - theirs)
        for precision, encoder in [("float32", exact), ("bfloat16", fast)]
    }
    for precision, difference in differences.items():
        print(f"{name} {exact.layers} {precision}: largest {difference.max():.4f}, mean {difference.mean():.5f}")
    return bool(differences["float32"].max() <= TOLERANCE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", help="Hugging Face ids or folders")
    if failed := [name for name in parser.parse_args().models if not compare(name)]:
        sys.exit(f"These differ from transformers by more than {TOLERANCE}: {', '.join(failed)}")


if __name__ == "__main__":
    main()
