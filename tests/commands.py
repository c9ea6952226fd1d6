"""Running the real command line."""

import os
import subprocess
import sys
from pathlib import Path

CODE = Path(__file__).resolve().parents[1] / "code"
SAMPLE_DEV = CODE / "squad_reader" / "data" / "sample" / "dev-v1.1.json"
# A network that trains in moments, with no download.
TINY = ("--data_dir=sample", "--embeddings=learned", "--hidden_size=16", "--batch_size=16")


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
