"""The code in docs/new-attention.md, run as the page prints it."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import keras
import numpy as np

from commands import CODE, PLAIN
from squad_reader.models.checkpoint import load_checkpoint

GUIDE = (CODE.parent / "docs" / "new-attention.md").read_text(encoding="utf-8")
LAYER, SLOT, OWN_MODEL = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
(COMMANDS,) = re.findall(r"```bash\n(.*?)```", GUIDE, re.DOTALL)


def follow_the_guide(checkout):
    """Copy the code there, and add the guide's file and line."""
    shutil.copytree(CODE, checkout / "code", ignore=shutil.ignore_patterns("bundled"))
    (checkout / re.search(r"Save this as `(.+?)`", GUIDE)[1]).write_text(LAYER, encoding="utf-8")
    slots = checkout / re.search(r"`ATTENTIONS` in \[`(.+?)`", GUIDE)[1]
    slots.write_text(slots.read_text(encoding="utf-8").replace("\n}\n", f"\n    {SLOT}}}\n"), encoding="utf-8")


def run_in(checkout, line, *flags):
    """Run one of the guide's commands, with further flags."""
    _python, *arguments = shlex.split(line)
    result = subprocess.run(
        [sys.executable, *arguments, *flags], cwd=checkout, capture_output=True, encoding="utf-8", timeout=600
    )
    assert result.returncode == 0, result.stderr
    return result


def test_the_new_attention_trains_and_answers(tmp_path):
    follow_the_guide(tmp_path)
    train, ask = COMMANDS.replace("\\\n", "").splitlines()

    log = run_in(tmp_path, train, *PLAIN, "--max_steps=40", "--learning_rate=0.01").stderr
    assert "attention (BilinearAttention" in log
    losses = [float(loss) for loss in re.findall(r"iter \d+, loss ([\d.]+)", log)]
    assert np.mean(losses[-5:]) < 0.9 * np.mean(losses[:5])
    kernel = load_checkpoint(tmp_path / "experiments" / "bilinear").weights["attention/kernel"]
    assert np.abs(kernel - np.eye(len(kernel))).max() > 0.01  # Only a gradient moves it from where it started.

    (answer,) = json.loads(run_in(tmp_path, ask).stdout)
    assert answer["text"] and answer["text"] == "The mill opened in 1871."[answer["start"] : answer["end"]]


def test_the_own_model_learns_and_loads_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keras.utils.set_random_seed(0)
    example = {}
    exec(OWN_MODEL, example)

    logits = keras.saving.load_model("pointer.keras").predict(example["inputs"], verbose=0)
    assert np.mean(logits.argmax(axis=1) == example["targets"]) > 0.9
    assert not np.exp(logits[:, 10:]).any()  # The padding.
