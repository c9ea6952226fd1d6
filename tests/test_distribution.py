"""One loop on several devices and several workers: with dropout off, each gives one device's weights."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from commands import CODE, PLAIN, refusal, run, start, wait_for_line
from squad_reader.models.checkpoint import load_checkpoint
from squad_reader.training.history import read_history

STEPS = 40
# 15 rows do not divide between two replicas, and the last batch of an epoch is smaller still.
FLAGS = (*PLAIN, "--batch_size=15", "--dropout=0", "--precision=float32", "--gpu=none", f"--max_steps={STEPS}")
ON_TWO_DEVICES = """
import tensorflow as tf
from squad_reader.cli.main import main

(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
main()
"""


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one_device")
    run(f"--train_dir={folder}", *FLAGS)
    return load_checkpoint(folder / "checkpoints").weights


def assert_trained_alike(folder, expected):
    for name, weight in load_checkpoint(folder / "checkpoints").weights.items():
        if name not in ("start/bias", "end/bias"):  # A softmax ignores these, so their gradient is rounding error.
            np.testing.assert_allclose(weight, expected[name], atol=2e-4, err_msg=name)
    assert [record["step"] for record in read_history(folder) if "train/loss" in record] == list(range(1, STEPS + 1))


@contextmanager
def cluster(*folders):
    """A worker on loopback for each folder."""
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in folders]
    with ExitStack() as stack:
        workers = []
        for index, folder in enumerate(folders):
            addresses = [f"127.0.0.1:{port}" for port in ports]
            config = {"cluster": {"worker": addresses}, "task": {"type": "worker", "index": index}}
            environment = {"TF_CONFIG": json.dumps(config), "no_proxy": "127.0.0.1"}
            workers.append(stack.enter_context(start(f"--train_dir={folder}", *FLAGS, env=environment)))
            stack.callback(workers[-1].kill)
        yield workers


def finish(workers, status):
    logs = [worker.communicate(timeout=300)[1] for worker in workers]
    assert [worker.returncode for worker in workers] == [status] * len(workers), logs
    return logs


def test_two_devices(tmp_path, expected):
    arguments = [sys.executable, "-c", ON_TWO_DEVICES, f"--train_dir={tmp_path}", *FLAGS]
    result = subprocess.run(arguments, cwd=CODE, capture_output=True, text=True)
    assert result.returncode == 0 and "2 replicas" in result.stderr, result.stderr
    assert_trained_alike(tmp_path, expected)


def test_two_workers_stop_together_and_resume(tmp_path, expected):
    shared, other = tmp_path / "shared", tmp_path / "other"
    with cluster(shared, shared) as workers:
        wait_for_line(workers[0], "batch time")
        workers[1].send_signal(signal.SIGTERM)
        finish(workers, status=130)
    with cluster(shared, other) as workers:
        assert all("different steps" in log for log in finish(workers, status=1))
    assert not other.exists()  # Only the chief writes.
    with cluster(shared, shared) as workers:
        assert all("Resuming after step" in log for log in finish(workers, status=0))
    assert_trained_alike(shared, expected)


def test_a_worker_that_dies_stops_the_other_with_a_message(tmp_path):
    with cluster(tmp_path, tmp_path) as (chief, other):
        wait_for_line(chief, "batch time")
        other.kill()
        assert "Another worker has stopped" in finish([chief], status=1)[0]


def test_refusals(tmp_path):
    assert "TF_CONFIG is not valid" in refusal(f"--train_dir={tmp_path}", *PLAIN, env={"TF_CONFIG": "{}"})
    assert "names GPU 99" in refusal(f"--train_dir={tmp_path}", *PLAIN, "--gpu=0,99")
