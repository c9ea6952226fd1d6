"""Running the real command line."""

import os
import subprocess
import sys
from pathlib import Path

CODE = Path(__file__).resolve().parents[1] / "code"
SAMPLE_DEV = CODE / "squad_reader" / "data" / "sample" / "dev-v1.1.json"
# A network that trains in moments, with no download.
TINY = ("--data_dir=sample", "--embeddings=learned", "--hidden_size=16", "--batch_size=16")
# The quickest to start, for tests of the loop and not of the network.
PLAIN = (*TINY, "--model=baseline", "--embedding_size=16", "--context_len=64", "--eval_size=20")


def command(*flags):
    return [sys.executable, str(CODE / "main.py"), *map(str, flags)]


def run(*flags, status=0, env=None, **options):
    """Run to the end, and check the exit status unless it is None."""
    result = subprocess.run(
        command(*flags), capture_output=True, encoding="utf-8", env=os.environ | (env or {}), timeout=600, **options
    )
    assert status is None or result.returncode == status, result.stderr
    return result


def refusal(*flags, **options):
    """The one `error:` line of a command that must fail."""
    lines = run(*flags, status=1, **options).stderr.splitlines()
    assert [line for line in lines if line.startswith(("error:", "Traceback"))] == lines[-1:], lines
    return lines[-1]


def start(*flags, env=None, **options):
    """Start a command in the background. The caller ends it."""
    return subprocess.Popen(
        command(*flags), stderr=subprocess.PIPE, encoding="utf-8", env=os.environ | (env or {}), **options
    )


def wait_for_line(process, text):
    """Read a started command's log until a line holds `text`."""
    lines = []
    for line in process.stderr:
        if text in line:
            return
        lines.append(line)
    raise AssertionError("".join(lines))


def contents(folder):
    """Every file of an experiment but its log, to show that a command changed nothing."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name not in ("log.txt", ".lock"))
    return {path: path.read_bytes() for path in files}
