"""The frozen encoder: its arithmetic, windows, files, errors and cache. Nothing here uses the network."""

import errno
import json
import logging
import math
import re
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import huggingface_hub
import ml_dtypes
import numpy as np
import pytest
from huggingface_hub import errors
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from squad_reader.contextual import batches, hub
from squad_reader.contextual.cache import cached_features
from squad_reader.contextual.encoder import Encoder
from squad_reader.data.windows import place_windows
from squad_reader.errors import UserError
from tiny_encoder import HEADS, POSITIONS, WIDTH, write_tiny_encoder

Arrays = dict[str, np.ndarray]

LAYERS = (0, 1, 3)
LONG_TEXT = " ".join(f"the cat{number} sat on {'m' * (number % 9)}at." for number in range(25))
TEXTS = ["Who sat on the mat?", "", "The cat was sitting, in 1887.", LONG_TEXT, "a", "Who sat on the cat?"]


def words(text: str, pattern: str = r"\w+|[^\w\s]") -> np.ndarray:
    return np.array([match.span() for match in re.finditer(pattern, text)], np.int32).reshape(-1, 2)


SPANS = [words(text) for text in TEXTS]


def encode(encoder: Encoder, text: str, spans: np.ndarray | None = None) -> np.ndarray:
    (features,) = encoder.encode([text], [words(text) if spans is None else spans])
    return features


def encode_all(encoder: Encoder) -> np.ndarray:
    return np.concatenate(list(encoder.encode(TEXTS, SPANS)))


def assert_close(actual: np.ndarray, expected: np.ndarray, tolerance: float = 0.005) -> None:
    np.testing.assert_allclose(actual.astype(np.float32), expected.astype(np.float32), atol=tolerance, strict=True)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory: pytest.TempPathFactory) -> Encoder:
    return Encoder(str(write_tiny_encoder(tmp_path_factory.mktemp("encoder"))), LAYERS)


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    """A copy of the encoder's files, for a test to change."""
    return write_tiny_encoder(tmp_path / "copy")


def edit_config(folder: Path, **changes: object) -> None:
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def edit_weights(folder: Path, edit: Callable[[Arrays], Arrays]) -> None:
    save_file(edit(load_file(folder / "model.safetensors")), folder / "model.safetensors")


def rename_weights(folder: Path, renames: dict[str, str]) -> None:
    def rename(name: str) -> str:
        for pattern, replacement in renames.items():
            name = re.sub(pattern, replacement, name)
        return name

    edit_weights(folder, lambda weights: {rename(name): array for name, array in weights.items()})


# The arithmetic


def numpy_bert(weights: Arrays, piece_ids: list[int]) -> np.ndarray:
    """The hidden states [length, LAYERS, width], straight from the paper's equations."""

    def dense(inputs: np.ndarray, name: str) -> np.ndarray:
        return inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalise(inputs: np.ndarray, name: str) -> np.ndarray:
        standardised = (inputs - inputs.mean(-1, keepdims=True)) / inputs.std(-1, keepdims=True)
        return standardised * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": piece_ids, "position": range(len(piece_ids)), "token_type": [0]}
    embedded = sum(weights[f"embeddings.{kind}_embeddings.weight"][list(rows[kind])] for kind in rows)
    layers = [normalise(np.asarray(embedded), "embeddings")]
    for index in range(max(LAYERS)):
        states, block = layers[-1], f"encoder.layer.{index}"
        queries, keys, values = (
            dense(states, f"{block}.attention.self.{part}").reshape(len(states), HEADS, -1)
            for part in ("query", "key", "value")
        )
        scores = np.exp(np.einsum("qhd,khd->hqk", queries, keys) / math.sqrt(WIDTH / HEADS))
        attended = np.einsum("hqk,khd->qhd", scores / scores.sum(-1, keepdims=True), values).reshape(states.shape)
        states = normalise(states + dense(attended, f"{block}.attention.output.dense"), f"{block}.attention.output")
        expanded = dense(states, f"{block}.intermediate.dense")
        expanded = expanded * (1 + np.vectorize(math.erf)(expanded / math.sqrt(2))) / 2
        layers.append(normalise(states + dense(expanded, f"{block}.output.dense"), f"{block}.output"))
    return np.stack([layers[layer] for layer in LAYERS], axis=1)


def numpy_features(encoder: Encoder, text: str, spans: np.ndarray) -> np.ndarray:
    """What `encode` should give, one piece and one token at a time."""
    weights = load_file(Path(encoder.name, "model.safetensors"))
    tokenizer = Tokenizer.from_file(str(Path(encoder.name, "tokenizer.json")))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    start_marker, end_marker = tokenizer.encode("").ids
    encoding = tokenizer.encode(text, add_special_tokens=False)
    pieces: list[np.ndarray] = []
    for read, kept in place_windows(len(encoding), POSITIONS - 2):
        states = numpy_bert(weights, [start_marker, *encoding.ids[read], end_marker])
        pieces += [states[1 + piece - read.start] for piece in range(kept.start, kept.stop)]
    features = np.zeros((len(spans), len(LAYERS), WIDTH))
    for token, (start, end) in enumerate(spans):
        offsets = enumerate(encoding.offsets)
        if overlapping := [pieces[piece] for piece, (left, right) in offsets if left < end and right > start]:
            features[token] = (np.mean(overlapping, axis=0) - encoder.mean) / encoder.deviation
    return features


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        pytest.param("The cat was sitting, in 1887.", r"\w+|[^\w\s]", id="words of several pieces"),
        pytest.param(" the cat  sat ", r".", id="pieces of several tokens, and tokens of no piece"),
        pytest.param("the cat sat on the mat", r"cat|mat", id="pieces of no token"),
        pytest.param(LONG_TEXT, r"\w+|[^\w\s]", id="words across window borders"),
        pytest.param(LONG_TEXT, r".", id="characters in windows"),
        pytest.param(LONG_TEXT, r"^the|at\.$", id="windows of no token"),
        pytest.param(LONG_TEXT, r".{1,300}", id="tokens longer than a window"),
        pytest.param("\u200b", r".", id="no pieces"),
        pytest.param("", r".", id="empty"),
    ],
)
def test_features_equal_numpy(encoder: Encoder, text: str, pattern: str) -> None:
    spans = words(text, pattern)
    features = encode(encoder, text, spans)
    assert features.dtype == np.float16
    assert_close(features, numpy_features(encoder, text, spans))


def test_reduced_precision_is_close(encoder: Encoder) -> None:
    assert_close(encode_all(Encoder(encoder.name, LAYERS, precision="bfloat16")), encode_all(encoder), tolerance=0.2)


def test_outlier_dimensions_are_standardised(folder: Path) -> None:
    outlier = 100 * np.eye(WIDTH, dtype=np.float32)[0]
    edit_weights(folder, lambda weights: weights | {"embeddings.LayerNorm.bias": outlier})
    assert np.abs(encode_all(Encoder(str(folder), [0]))).max() < 6


def test_lone_surrogates_keep_their_offsets(encoder: Encoder) -> None:
    assert_close(encode(encoder, "the \ud800 cat"), encode(encoder, "the \ufffd cat"))


def test_markers_in_a_text_are_plain_text(encoder: Encoder) -> None:
    assert_close(encode(encoder, "the [SEP] cat"), encode(encoder, "the [sep] cat"))


# Windows and batches


@pytest.mark.parametrize("pieces", [0, 1, 20, 21, 35, 36, 1000])
def test_each_piece_comes_from_its_most_central_window(pieces: int) -> None:
    windows = list(place_windows(pieces, size=20))
    assert [piece for _, kept in windows for piece in range(pieces)[kept]] == list(range(pieces))
    assert len(windows) <= 1 + pieces / 15
    centres = np.array([(read.start + read.stop - 1) / 2 for read, _ in windows])
    for centre, (read, kept) in zip(centres, windows, strict=True):
        for piece in range(pieces)[kept]:
            assert read.start <= piece < read.stop
            assert abs(piece - centre) == np.abs(piece - centres).min()


@pytest.mark.parametrize("group_pieces", [1, 100, 10_000])
def test_features_do_not_depend_on_the_batch(
    encoder: Encoder, monkeypatch: pytest.MonkeyPatch, group_pieces: int
) -> None:
    alone = [encode(encoder, text) for text in TEXTS]
    monkeypatch.setattr(batches, "GROUP_PIECES", group_pieces)
    for together, expected in zip(encoder.encode(TEXTS, SPANS), alone, strict=True):
        assert_close(together, expected)


def test_texts_are_read_a_group_at_a_time(encoder: Encoder, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(batches, "GROUP_PIECES", 30)
    texts = iter(["the cat sat"] * 1000)
    next(encoder.encode(Mock(__iter__=lambda _: texts), [words("the cat sat")] * 1000))
    assert len(list(texts)) > 980


def test_no_texts(encoder: Encoder) -> None:
    assert list(encoder.encode([], [])) == []


# Model files


@pytest.mark.parametrize(("depth", "layers"), [(1, (0, 1)), (3, (1, 2, 3)), (6, (3, 4, 5)), (12, (7, 8, 9))])
def test_default_layers(folder: Path, depth: int, layers: tuple[int, ...]) -> None:
    edit_config(folder, num_hidden_layers=depth)
    edit_weights(
        folder,
        lambda weights: {
            name.replace(".0.", f".{block}."): array for name, array in weights.items() for block in range(depth)
        },
    )
    assert Encoder(str(folder)).layers == layers


def test_deeper_layers_need_not_exist(encoder: Encoder, folder: Path) -> None:
    edit_weights(folder, lambda weights: {name: weights[name] for name in weights if not re.search("[12]", name)})
    assert_close(encode_all(Encoder(str(folder), [1, 0])), encode_all(encoder)[:, [1, 0]])
    with pytest.raises(UserError, match=r"model\.safetensors.*encoder\.layer\.1"):
        Encoder(str(folder), [2])


def as_older_bert(folder: Path) -> None:
    rename_weights(folder, {"^": "bert.", r"Norm\.weight": "Norm.gamma", r"Norm\.bias": "Norm.beta"})


def as_roberta(folder: Path) -> None:
    name = "embeddings.position_embeddings.weight"
    edit_config(folder, model_type="roberta", pad_token_id=1)
    edit_weights(folder, lambda weights: weights | {name: np.pad(weights[name], [(2, 0), (0, 0)])})
    rename_weights(folder, {"^": "roberta."})


def as_distilbert(folder: Path) -> None:
    def without_segments(weights: Arrays) -> Arrays:
        name = "embeddings.position_embeddings.weight"
        positions = weights[name] + weights.pop("embeddings.token_type_embeddings.weight")[0]
        return weights | {name: positions}

    config = {"model_type": "distilbert", "dim": WIDTH, "n_heads": HEADS, "n_layers": 3}
    (folder / "config.json").write_text(json.dumps(config))
    edit_weights(folder, without_segments)
    renames = {
        "^encoder": "transformer",
        r"self\.(.)\w+": r"\1_lin",
        "attention.output.dense": "attention.out_lin",
        "attention.output.LayerNorm": "sa_layer_norm",
        "intermediate.dense": "ffn.lin1",
        "output.dense": "ffn.lin2",
        "output.LayerNorm": "output_layer_norm",
    }
    rename_weights(folder, renames)


@pytest.mark.parametrize("convert", [as_older_bert, as_roberta, as_distilbert])
def test_families_give_the_same_features(encoder: Encoder, folder: Path, convert: Callable[[Path], None]) -> None:
    convert(folder)
    assert_close(encode_all(Encoder(str(folder), LAYERS)), encode_all(encoder))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_half_precision_files(encoder: Encoder, folder: Path, dtype: type) -> None:
    edit_weights(folder, lambda weights: {name: array.astype(dtype) for name, array in weights.items()})
    assert_close(encode_all(Encoder(str(folder), LAYERS)), encode_all(encoder), tolerance=0.1)


def test_fingerprint_follows_the_model(encoder: Encoder, folder: Path) -> None:
    assert Encoder(str(folder), [0], precision="bfloat16").fingerprint == encoder.fingerprint
    assert Encoder(str(write_tiny_encoder(folder, seed=1)), [0]).fingerprint != encoder.fingerprint


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "gpt2"}, "unsupported architecture 'gpt2'"),
        ({"model_type": "distilbert"}, "lacks 'dim'"),
        ({"hidden_act": "relu"}, "hidden_act='relu'"),
        ({"position_embedding_type": "relative_key"}, "relative_key"),
        ({"hidden_size": 32}, "do not fit"),
        ({"num_attention_heads": 5}, "5 heads"),
    ],
)
def test_unusable_configurations(folder: Path, changes: dict[str, object], message: str) -> None:
    edit_config(folder, **changes)
    with pytest.raises(UserError, match=message):
        Encoder(str(folder))


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_damaged_and_missing_files(folder: Path, file: str) -> None:
    path = folder / file
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(UserError, match=f"Cannot use .*{file}"):
        Encoder(str(folder))
    path.unlink()
    with pytest.raises(UserError, match=f"has no {file}"):
        Encoder(str(folder))


@pytest.mark.parametrize("layers", [[4], [-1]])
def test_impossible_layers(encoder: Encoder, layers: list[int]) -> None:
    with pytest.raises(UserError, match="Choose from 0"):
        Encoder(encoder.name, layers)


def test_unknown_precision(encoder: Encoder) -> None:
    with pytest.raises(UserError, match="int8"):
        Encoder(encoder.name, precision="int8")


# The hub


@pytest.fixture
def download(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Mock:
    """A stand-in for the hub's download function, beside an empty hub cache."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", mock := Mock())
    return mock


def test_a_cached_model_needs_no_network(encoder: Encoder, download: Mock, tmp_path: Path) -> None:
    repository, commit = tmp_path / "models--owner--tiny", "0" * 40
    write_tiny_encoder(repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    assert Encoder("owner/tiny", [0]).fingerprint == encoder.fingerprint
    download.assert_not_called()


def test_an_unsupported_model_is_refused_before_its_weights_download(download: Mock, folder: Path) -> None:
    edit_config(folder, model_type="t5")
    download.side_effect = lambda _, file, revision: folder / file
    with pytest.raises(UserError, match="unsupported"):
        Encoder("owner/t5@v1")
    download.assert_called_once_with("owner/t5", "config.json", revision="v1")


def caused_by(error: Exception, cause: Exception) -> Exception:
    error.__cause__ = cause
    return error


def refusal(kind: type[errors.HfHubHTTPError], status: int) -> Exception:
    return kind("refused", response=Mock(status_code=status, headers={}))


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (refusal(errors.RepositoryNotFoundError, 401), "nor a public"),
        (caused_by(errors.LocalEntryNotFoundError(""), refusal(errors.HfHubHTTPError, 403)), "nor a public"),
        (refusal(errors.RemoteEntryNotFoundError, 404), "has no config.json"),
        (caused_by(errors.LocalEntryNotFoundError(""), errors.OfflineModeIsEnabled()), "Cannot reach"),
        (ConnectionResetError(errno.ECONNRESET, "reset"), "Cannot reach"),
        (OSError(errno.ENOSPC, "No space left"), "No space left"),
    ],
)
def test_download_failures(download: Mock, failure: Exception, message: str) -> None:
    download.side_effect = failure
    with pytest.raises(UserError, match=message):
        hub.model_file("owner/model", "config.json")


@pytest.mark.parametrize("name", ["./no/such/folder", "two words", ""])
def test_a_name_that_cannot_be_an_id(download: Mock, name: str) -> None:
    with pytest.raises(UserError, match="neither a folder nor"):
        hub.model_file(name, "config.json")
    download.assert_not_called()


# The cache


@pytest.fixture
def spy(encoder: Encoder) -> Mock:
    """The encoder, with a record of what it was asked to encode."""
    return Mock(wraps=encoder, layers=encoder.layers, width=encoder.width, fingerprint=encoder.fingerprint)


def read_cache(encoder: Encoder, folder: Path) -> np.ndarray:
    cache = cached_features(encoder, TEXTS, SPANS, folder)
    values, scales = cache.take(np.arange(len(cache)))
    return values * scales


def test_cache_holds_the_features(encoder: Encoder, tmp_path: Path) -> None:
    expected = encode_all(encoder)
    rows = np.array([[3, 0, 3], [len(expected) - 1, 7, 1]])
    values, scales = cached_features(encoder, TEXTS, SPANS, tmp_path / "new").take(rows)
    assert (values.dtype, values.shape) == (np.int8, (2, 3, len(LAYERS), WIDTH))
    assert (scales.dtype, scales.shape) == (np.float32, (2, 3, len(LAYERS), 1))
    assert (np.abs(values * scales - expected[rows]) <= 0.501 * scales).all()


def test_cache_of_zeros_or_nothing(encoder: Encoder, tmp_path: Path) -> None:
    values, scales = cached_features(encoder, [" "], [words(" ", ".")], tmp_path).take(np.array([0]))
    assert not (values * scales).any()
    assert len(cached_features(encoder, [""], [words("")], tmp_path)) == 0


def test_cache_is_built_once_even_by_rivals(spy: Mock, tmp_path: Path) -> None:
    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(read_cache, [spy] * 3, [tmp_path] * 3)
    assert all(np.array_equal(first, other) for other in others)
    spy.encode.assert_called_once()


def test_cache_is_keyed_by_model_layers_and_data(spy: Mock, tmp_path: Path) -> None:
    cached_features(spy, ["the cat"], [words("the cat")], tmp_path)
    cached_features(spy, ["the mat"], [words("the mat")], tmp_path)
    arguments = (spy, ["the mat"], [words("the mat", "the|at")], tmp_path)
    cached_features(*arguments)
    spy.layers = (0, 1, 2)
    cached_features(*arguments)
    spy.fingerprint = "another"
    cached_features(*arguments)
    assert spy.encode.call_count == 5


def test_cache_resumes_after_a_kill(encoder: Encoder, spy: Mock, tmp_path: Path) -> None:
    def interrupted(texts: list[str], spans: list[np.ndarray]) -> Iterator[np.ndarray]:
        yield from islice(encoder.encode(texts, spans), 3)
        raise KeyboardInterrupt

    spy.encode.side_effect = interrupted
    with pytest.raises(KeyboardInterrupt):
        read_cache(spy, tmp_path)
    (unfinished,) = tmp_path.glob("features-*")
    unfinished.write_bytes(unfinished.read_bytes() + b"part of the next text" * 10)

    spy.encode.side_effect = None
    assert_close(read_cache(spy, tmp_path), encode_all(encoder), tolerance=0.03)
    assert spy.encode.call_args.args[0] == TEXTS[3:]
    assert not unfinished.exists()


def test_cache_announces_its_size(encoder: Encoder, tmp_path: Path, caplog: pytest.LogCaptureFixture) -> None:
    with caplog.at_level(logging.INFO, "squad_reader.contextual.cache"):
        read_cache(encoder, tmp_path)
    (path,) = tmp_path.glob("features-*")
    assert f"{path.stat().st_size / 1000:.1f}kB" in caplog.text


def test_cache_refuses_a_full_disk(spy: Mock, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    with pytest.raises(UserError, match="has 100B free"):
        read_cache(spy, tmp_path)
    spy.encode.assert_not_called()


def test_a_damaged_cache_is_not_read(encoder: Encoder, tmp_path: Path) -> None:
    read_cache(encoder, tmp_path)
    (path,) = tmp_path.glob("features-*")
    path.write_bytes(b"cut short")
    with pytest.raises(UserError, match="damaged"):
        read_cache(encoder, tmp_path)
