"""What an architecture reads: its features for some texts, and the form of its batches."""

from pathlib import Path
from typing import Any

import tensorflow as tf

from squad_reader import runtime
from squad_reader.data.features import Features, Tokens
from squad_reader.data.texts import Texts
from squad_reader.data.vocabulary import Vocabulary
from squad_reader.errors import UserError
from squad_reader.models.checkpoint import Header


class Featurizer:
    """Describes texts for the network of a checkpoint, with its contextual encoder if it has one."""

    def __init__(self, header: Header, vocabulary: Vocabulary, precision: str = "float32") -> None:
        self._config = config = header.architecture
        self._vocabulary = vocabulary
        self.encoder = None
        if config.contextual_model:
            from squad_reader.contextual.encoder import Encoder  # Slow to import, and most presets do without.

            precision = runtime.choose_precision(precision)
            self.encoder = Encoder(config.contextual_model, config.contextual_layers, precision=precision)
            if header.encoder_fingerprint not in ("", self.encoder.fingerprint):
                raise UserError(
                    f"{config.contextual_model} is not the encoder that this reader was trained with. "
                    "Name the right one with --contextual_model; a hub id may end in @REVISION."
                )

    def __call__(self, texts: Texts, cache_dir: Path | None = None) -> Features:
        """Contextual features are kept in memory, unless there is a `cache_dir`."""
        contextual = None
        if self.encoder:
            from squad_reader.contextual.cache import cached_features, computed_features

            arguments = self.encoder, texts.strings, [texts.spans_of(index) for index in range(len(texts))]
            contextual = cached_features(*arguments, cache_dir) if cache_dir else computed_features(*arguments)
        return Features(
            texts,
            self._vocabulary,
            stems=self._config.match_features,
            characters=bool(self._config.char_size),
            contextual=contextual,
        )


def signature(example: Any) -> Any:
    """The `TensorSpec`s of a batch like this one, with any number of rows and, for tokens, any length."""
    if isinstance(example, Tokens):
        return Tokens(*(tf.TensorSpec([None, None, *field.shape[2:]], field.dtype) for field in example))
    if isinstance(example, tuple):
        return type(example)(*map(signature, example))
    return tf.TensorSpec([None, *example.shape[1:]], example.dtype)
