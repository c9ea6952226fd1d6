"""Every preset, and every slot, through the same test."""

import json
import re
import shutil

import msgspec
import numpy as np
import pytest

from commands import SAMPLE_DEV, refusal, run
from squad_reader import Reader, metrics
from squad_reader.data.datasets import read_examples
from squad_reader.data.features import Batch
from squad_reader.data.texts import Texts
from squad_reader.data.vectors import Vectors
from squad_reader.data.vocabulary import Vocabulary, common_words
from squad_reader.models.checkpoint import Header
from squad_reader.models.inputs import Featurizer
from squad_reader.models.network import Network
from squad_reader.models.presets import PRESETS
from tiny_encoder import write_tiny_encoder

EXAMPLES = read_examples(SAMPLE_DEV)[:16]
SMALL = ("--hidden_size=16", "--mix_size=32", "--self_attention_size=8", "--context_len=64", "--learning_rate=0.01")
CASES = {name: [f"--model={name}"] for name in PRESETS} | {
    "slots": [
        *("--model=baseline", "--cell=lstm", "--attention=flow_trilinear", "--self_attention=scaled_dot"),
        *("--span_head=joint", "--weight_averaging=0.9"),
    ]
}


def write_inputs(folder, preset):
    """Questions, and the vectors or the encoder that the preset reads. Returns their flags."""
    folder.mkdir()
    records = [
        {"id": e.id, "question": e.question, "context": e.context}
        | {"answers": {"text": [e.answers[0].text], "answer_start": [e.answers[0].start]}}
        for e in EXAMPLES
    ]
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, records)))
    flags = [f"--data_dir={folder}", *(f"--{split}_path={folder}/questions.jsonl" for split in ("train", "dev"))]
    if preset.contextual_model:
        return [
            *flags,
            f"--contextual_model={write_tiny_encoder(folder.with_name('encoder'))}",
            "--contextual_layers=1,2",
            "--precision=float32",  # as in prediction
        ]
    words, random = common_words([Texts([e.question + " " + e.context for e in EXAMPLES])]), np.random.default_rng(0)
    (folder / "vectors.txt").write_text("".join(f"{w} {' '.join(map(str, random.normal(size=12)))}\n" for w in words))
    return [*flags, f"--glove_path={folder}/vectors.txt"]


@pytest.mark.parametrize("case", CASES)
def test_train_save_load_predict(case, tmp_path):
    inputs = write_inputs(tmp_path / "data", PRESETS.get(case, PRESETS["baseline"]))
    log = run(f"--train_dir={tmp_path}/run", *CASES[case], *SMALL, *inputs, "--max_steps=60").stderr
    losses = [float(loss) for loss in re.findall(r"iter \d+, loss ([\d.]+)", log)]
    assert np.mean(losses[-5:]) < 0.8 * np.mean(losses[:5])

    # The checkpoint alone, in another place, gives the score that training reported.
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    shutil.move(tmp_path / "run" / "best_checkpoint", tmp_path / "moved")
    shutil.rmtree(tmp_path / "run")
    shutil.rmtree(tmp_path / "data")
    reader = Reader.load(tmp_path / "moved")
    together = reader.answer_batch((e.question, e.context) for e in EXAMPLES)
    predictions = {example.id: best.text for example, (best,) in zip(EXAMPLES, together, strict=True)}
    assert metrics.score(EXAMPLES, predictions, out_of=100).f1 == pytest.approx(result["f1"], abs=0.01)

    # Alone, a question shares its paragraph's encoding with no other, and has no padding from any other.
    for example, (best,) in zip(EXAMPLES[::5], together[::5], strict=True):
        (alone,) = reader.answer(example.question, example.context)
        assert (alone.text, alone.score) == (best.text, pytest.approx(best.score, abs=1e-4))


@pytest.mark.parametrize(
    ("preset", "width", "expected", "tolerance"),
    [
        ("baseline", 100, 521_802 + 1_200, 0),  # The starter's, and the biases that cuDNN's GRU adds.
        ("baseline", 50, 461_802 + 1_200, 0),
        ("mix_2d", 100, 480_000, 5_000),
        ("mix_4d", 100, 1_280_000, 5_000),
        ("flow_dot", 100, 1_120_000, 6_000),
        ("flow_trilinear", 100, 1_120_000, 6_000),
    ],
)
def test_parameter_counts(preset, width, expected, tolerance, tmp_path):
    config = msgspec.structs.replace(PRESETS[preset], embedding_size=width).architecture
    vocabulary = Vocabulary([], Vectors(["a"], np.ones((1, width), np.float32), tmp_path))
    features = Featurizer(Header(preset=preset, architecture=config), vocabulary)(Texts(["a"]))
    tokens = features.gather(*np.array([[0], [0], [1]]), multiple=1)
    network = Network(config, 0)
    network.make_weights(Batch(tokens, tokens))
    assert network.count_params() == pytest.approx(expected, abs=tolerance)


def test_no_preset_of_a_paper_has_our_features():
    ours = {name for name, p in PRESETS.items() if p.match_features or p.word_features or p.tuned_words or p.char_size}
    assert ours == {"fast", "accurate", "contextual"}


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--embeddings=none"], "no words to read"),
        (["--span_head=joint", "--max_answer_len=0"], "needs a width"),
        (["--model=flow_dot", "--modeling_layers=0"], "--modeling_layers=1"),
        (["--model=mix_2d", "--mix_size=201"], "even"),
        (["--model=contextual", "--contextual_layers=1,2,3,4"], "up to three"),
        (["--model=contextual", "--contextual_layers=1,1"], "different"),
        (["--contextual_model=./no_such_encoder"], "does not exist"),
        (["--train_path=~no_such_user/train.json"], "does not exist"),
        (["--train_path=caf\udce9.json"], "not valid text"),
        (["--contextual_layers=3"], "Add --contextual_model"),
    ],
)
def test_impossible_combinations(flags, reason, tmp_path):
    assert reason in refusal(f"--train_dir={tmp_path}/run", *flags)
    assert not (tmp_path / "run").exists()
