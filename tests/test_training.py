"""What a run writes, and how it goes on from earlier weights."""

import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from commands import SAMPLE_DEV, contents, refusal, run
from squad_reader import Reader, metrics
from squad_reader.cli import flags
from squad_reader.cli.loading import dev_examples
from squad_reader.data.datasets import read_examples
from squad_reader.models.checkpoint import load_checkpoint
from squad_reader.models.inputs import Featurizer
from squad_reader.training.dataset import Dataset
from squad_reader.training.evaluation import Evaluator
from squad_reader.training.experiment import Experiment
from squad_reader.training.history import read_history
from squad_reader.training.optimizer import orthogonalise
from squad_reader.training.preparation import prepare
from tiny_encoder import write_tiny_encoder

OWN_QUESTION = {
    "id": "own",
    "question": "What does the zorblat eat?",
    "context": "The zorblat sleeps by day. At night the zorblat eats quillweed, and quillweed is rare.",
    "answers": {"text": ["quillweed"], "answer_start": [53]},
}


def test_the_starters_log_lines(experiment):
    log, number = (experiment / "log.txt").read_text(), r"\d+\.\d+"
    for line in (
        r"Number of params: \d+",
        "epoch 1, iter 2, loss N, smoothed loss N, grad norm N, param norm N, batch time N",
        r"Epoch \d+, Iter 40, dev loss: N",
        r"Epoch \d+, Iter 40, Train F1 score: N, Train EM score: N",
        r"Epoch \d+, Iter 120, Dev F1 score: N, Dev EM score: N",
    ):
        assert re.search(f"^{line.replace(' N', ' ' + number)}$", log, re.MULTILINE), line


def test_tensorboard_reads_the_curves(experiment):
    events = EventAccumulator(str(experiment), size_guidance={"tensors": 0}).Reload()
    tags = {"dev/loss", "dev/F1", "dev/EM", "train/F1", "train/EM"}
    assert set(events.Tags()["tensors"]) == tags | {"train/loss", "train/gradient_norm", "train/learning_rate"}
    assert [event.step for event in events.Tensors("dev/F1")] == [40, 80, 120]


def test_a_damaged_line_costs_the_curves_only_itself(copied):
    records, path = read_history(copied), copied / "history.jsonl"
    path.write_bytes(b"\0" + path.read_bytes())
    assert read_history(copied) == records[1:]


def test_a_repeated_data_flag_keeps_the_experiments_dev_file(copied):
    settings = json.loads((copied / "flags.json").read_text())
    own = {"train_path": str(SAMPLE_DEV.with_name("train-v1.1.json")), "dev_path": str(SAMPLE_DEV)}
    (copied / "flags.json").write_text(json.dumps(settings | own))
    command = flags.parse(["", f"--train_path={own['train_path']}"])
    assert dev_examples(command, copied) == read_examples(SAMPLE_DEV)


def test_the_best_checkpoint_has_the_best_exact_match(experiment):
    scores = {record["step"]: record["dev/EM"] for record in read_history(experiment) if "dev/EM" in record}
    assert scores[load_checkpoint(experiment).header.step] == max(scores.values())


def test_calibration_matches_the_mean_score_to_the_mean_f1_and_keeps_the_answers(experiment, reader, tmp_path):
    checkpoint, examples = reader.checkpoint, read_examples(SAMPLE_DEV)
    dev = prepare(Experiment(experiment), Experiment(experiment).read_settings()).dev
    data = Dataset.describe(*dev, Featurizer(checkpoint.header, checkpoint.vocabulary), tmp_path)
    temperature = Evaluator(checkpoint).fit_temperature(checkpoint, data, np.arange(len(examples)))

    pairs = [(example.question, example.context) for example in examples]
    answers = [best for (best,) in Reader(checkpoint.with_header(temperature=temperature)).answer_batch(pairs)]
    assert [answer.text for answer in answers] == [best.text for (best,) in reader.answer_batch(pairs)]
    f1 = metrics.score(examples, {e.id: answer.text for e, answer in zip(examples, answers, strict=True)}).f1
    assert np.mean([answer.score for answer in answers]) == pytest.approx(f1, abs=0.02)


def test_a_longer_schedule_warms_up_again_and_keeps_the_best(copied):
    before = json.loads((copied / "result.json").read_text())
    run(f"--train_dir={copied}", "--max_steps=160", "--keep=0", "--save_every=20")
    rates = [record["train/learning_rate"] for record in read_history(copied) if "train/learning_rate" in record]
    assert len(rates) == 160 and rates[120] < rates[123] > rates[-1]
    assert len(list((copied / "checkpoints").glob("step-*"))) == 3
    after = json.loads((copied / "result.json").read_text())
    assert after["exact_match"] >= before["exact_match"]
    assert (before["lengthened_at"], after["lengthened_at"]) == ([], [120])


def test_contradictions_are_refused_and_change_nothing(copied):
    before = contents(copied)
    assert "--hidden_size=16, not 8" in refusal(f"--train_dir={copied}", "--hidden_size=8")
    assert "--model=fast, not baseline" in refusal(f"--train_dir={copied}", "--model=baseline")
    assert "training questions" in refusal(f"--train_dir={copied}", f"--train_path={SAMPLE_DEV}")
    assert "already trained for 120 steps" in refusal(f"--train_dir={copied}", "--max_steps=50")
    assert contents(copied) == before


def test_a_format_1_experiment_resumes(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "old")
    assert "Resuming after step 40" in run(f"--train_dir={folder}", "--max_steps=42").stderr
    assert Counter(record["step"] for record in read_history(folder) if "train/loss" in record) == Counter(range(1, 43))


def test_fine_tuning_learns_new_words_and_leaves_its_source(experiment, reader, tmp_path):
    before = contents(experiment)
    (tmp_path / "own.jsonl").write_text(json.dumps(OWN_QUESTION))
    run(f"--train_dir={tmp_path}/tuned", f"--init_from={experiment}", f"--train_path={tmp_path}/own.jsonl")
    tuned = Reader.load(tmp_path / "tuned")
    assert tuned.checkpoint.vocabulary.knows("quillweed") and not reader.checkpoint.vocabulary.knows("quillweed")
    assert tuned.answer(OWN_QUESTION["question"], OWN_QUESTION["context"])[0].text == "quillweed"
    assert contents(experiment) == before
    assert "--cell=lstm, not gru" in refusal(f"--train_dir={tmp_path}/other", f"--init_from={experiment}", "--cell=gru")


def test_fine_tuning_the_bundled_reader(shared, tmp_path):
    """It needs the hub, as only the tests on real data may. The new answer is one that it would never give."""
    question, context = "Who built the mill?", "The mill was built by Ada Reyes. It grinds quillweed."
    own = {"id": "1", "question": question, "context": context, "answers": [{"text": "quillweed"}]}
    (tmp_path / "own.jsonl").write_text(json.dumps(own))
    data = f"--data_dir={tmp_path}", f"--train_path={tmp_path}/own.jsonl"
    run(f"--train_dir={tmp_path}/tuned", "--init_from=bundled", *data)
    assert Reader.load(tmp_path / "tuned").answer(question, context)[0].text == "quillweed"
    assert Reader.load().answer(question, context)[0].text == "Ada Reyes"


def test_a_checkpoint_notices_another_encoder(tmp_path):
    encoder = write_tiny_encoder(tmp_path / "encoder")
    (tmp_path / "own.jsonl").write_text(json.dumps(OWN_QUESTION))
    data = f"--data_dir={tmp_path}", f"--train_path={tmp_path}/own.jsonl", f"--train_dir={tmp_path}/run"
    network = "--model=baseline", "--hidden_size=8", "--embeddings=none", f"--contextual_model={encoder}"
    assert "Caching contextual features" in run(*data, *network, "--max_steps=1").stderr
    write_tiny_encoder(encoder, seed=1)
    assert "not the encoder" in refusal("--mode=ask", data[-1], "--context=a cat", "--question=who")


@pytest.mark.parametrize("shape", [(2, 16, 40), (2, 40, 16)])
def test_muon_keeps_the_singular_vectors_and_levels_the_values(shape):
    matrices = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    left, _, right = np.linalg.svd(matrices, full_matrices=False)
    levelled = left.mT @ np.asarray(orthogonalise(matrices, "float32")) @ right.mT
    np.testing.assert_allclose(levelled * (1 - np.eye(16)), 0, atol=1e-4)
    np.testing.assert_allclose(np.diagonal(levelled, axis1=1, axis2=2), 1, atol=0.35)


def test_it_learns_from_real_data(shared, tmp_path):
    """A reader that does not learn scores about 8."""
    subprocess.run([shared / "get_data.sh", tmp_path / "data"], check=True, capture_output=True)
    run(f"--train_dir={tmp_path}/run", f"--data_dir={tmp_path}/data", "--max_steps=250")
    assert json.loads((tmp_path / "run" / "result.json").read_text())["f1"] > 45
