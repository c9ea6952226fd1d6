"""Runs that are stopped, killed or starved, and then go on. Set TEST_KILLS for more kills than two."""

import os
import random
import resource
import signal
import time

import numpy as np

from commands import PLAIN, contents, refusal, run, start, wait_for_line
from squad_reader.models.checkpoint import load_checkpoint
from squad_reader.training.history import read_history

KILLS = int(os.environ.get("TEST_KILLS", "2"))
STEPS = 12 * (KILLS + 3)
# A save at every step, so that most kills land in one.
FLAGS = (
    *PLAIN,
    f"--max_steps={STEPS}",
    "--save_every=1",
    "--eval_every=9",
    "--optimizer=muon",
    "--weight_averaging=0.9",
)


def curves(folder):
    return [{tag: value for tag, value in record.items() if tag != "seconds"} for record in read_history(folder)]


def test_a_run_that_is_stopped_and_killed_ends_like_one_left_alone(tmp_path):
    calm, troubled = tmp_path / "calm", tmp_path / "troubled"
    run(f"--train_dir={calm}", *FLAGS)

    for number in (signal.SIGINT, signal.SIGTERM):
        with start(f"--train_dir={troubled}", *FLAGS, "--save_every=1000") as process:
            wait_for_line(process, "batch time")
            process.send_signal(number)
            log = process.stderr.read()
        assert process.returncode == 130, log
        assert f"saved step {load_checkpoint(troubled / 'checkpoints').header.step}." in log

    chance = random.Random(0)
    for _ in range(KILLS):
        with start(f"--train_dir={troubled}", *FLAGS) as process:
            for _ in range(chance.randint(1, 8)):
                wait_for_line(process, "batch time")
            time.sleep(chance.uniform(0, 0.03))
            process.kill()
        load_checkpoint(troubled)
    run(f"--train_dir={troubled}")

    for part in ("checkpoints", "best_checkpoint"):
        expected, found = load_checkpoint(calm / part), load_checkpoint(troubled / part)
        np.testing.assert_equal((found.weights, found.state), (expected.weights, expected.state))
    assert curves(troubled) == curves(calm)
    assert not list(troubled.rglob(".partial*"))


def test_a_second_process_is_refused(tmp_path):
    with start(f"--train_dir={tmp_path}", *PLAIN, "--num_epochs=0") as process:
        try:
            wait_for_line(process, "Training data")
            assert "Another process is training" in refusal(f"--train_dir={tmp_path}", *PLAIN)
        finally:
            process.kill()


def test_a_full_disk_keeps_the_last_good_state(copied):
    def cap_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2)

    before = contents(copied / "checkpoints") | contents(copied / "best_checkpoint")
    assert "Cannot write" in refusal(f"--train_dir={copied}", "--max_steps=125", preexec_fn=cap_file_size)
    assert contents(copied / "checkpoints") | contents(copied / "best_checkpoint") == before


def test_a_damaged_checkpoint_is_named_and_kept(copied):
    (latest,) = (copied / "checkpoints").glob("step-*")
    latest.write_bytes(latest.read_bytes()[:-100])
    before = contents(copied)
    assert f"{latest} is damaged" in refusal(f"--train_dir={copied}")
    assert contents(copied) == before


def test_a_loss_that_is_not_finite_leaves_finite_weights(tmp_path):
    assert "not finite" in refusal(f"--train_dir={tmp_path}", *PLAIN, "--learning_rate=1e30", "--save_every=1")
    assert all(np.isfinite(weight).all() for weight in load_checkpoint(tmp_path).weights.values())


def test_an_allocation_that_fails(tmp_path):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (16 * 2**30,) * 2)

    assert "Out of memory" in refusal(f"--train_dir={tmp_path}", *PLAIN, "--hidden_size=500000", preexec_fn=cap_memory)
