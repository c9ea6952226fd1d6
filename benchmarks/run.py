"""Time squad-reader beside its peers, and print a Markdown table. Close other programs first.

python benchmarks/run.py --data_dir=data [--only=train,steps] [--peer_python=OTHER_VENV/bin/python]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from inputs import write_document, write_multiplied, write_questions

from squad_reader.data.datasets import read_examples
from squad_reader.models.presets import PRESETS

HERE = Path(__file__).resolve().parent
PARTS = ("train", "steps", "presets", "preparation", "official_eval", "api", "ask", "analysis", "scale")
STARTER_EXAMPLES_PER_SECOND = 22  # The course starter, on two Zen 5 cores. It needs Python 2, so it is not run here.
TURNS = 5
QUESTION = "--question=Who was the first to sail up the river?"


class Measured(NamedTuple):
    seconds: float
    gigabytes: float
    output: str

    @property
    def figures(self) -> dict[str, Any]:
        return json.loads(self.output)


def measure(*command: object) -> Measured:
    """Run a process to its end."""
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=log, text=True) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read()[-3000:]}")
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return Measured(time.perf_counter() - began, gigabytes, output)


def ours(*flags: str) -> Measured:
    return measure(sys.executable, HERE.parent / "code" / "main.py", *flags)


def probe(*arguments: object) -> Measured:
    return measure(sys.executable, HERE / "probes.py", *arguments)


def show(work: str, figure: str, run: Measured, comparison: str = "") -> None:
    print(f"| {work} | {figure} | {comparison} | {run.gigabytes:.1f} GB |", flush=True)


class Benchmark:
    """A method for each of PARTS. A peer is timed afresh in each part that compares with it."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch
        self.data = f"--data_dir={options.data_dir}"
        self.train_path, self.dev_path = (options.data_dir / f"{split}-v1.1.json" for split in ("train", "dev"))
        self.dev = read_examples(self.dev_path)
        self.small_path = write_questions(scratch / "small.jsonl", self.dev[::100])
        self.fast = options.experiment or scratch / "fast"

    def peer(self, *arguments: object) -> dict[str, float]:
        return measure(self.options.peer_python, HERE / "peers.py", *arguments).figures

    def train(self) -> None:
        if self.fast.exists():
            sys.exit(f"{self.fast} is already trained. Name a new --experiment, or leave train out of --only.")
        self.first_step(self.data)  # Fills the cache.
        twin = 3 * self.questions / self.peer("twin")["examples_per_second"]
        run = ours(f"--train_dir={self.fast}", self.data)
        f1 = json.loads((self.fast / "result.json").read_bytes())["f1"]
        comparison = f"{twin / run.seconds:.2f}x the twin's {twin:.0f} s for three epochs"
        show(f"`train`, to F1 {f1:.1f}", f"{run.seconds:.0f} s", run, comparison)

    def steps(self) -> None:
        """The twin and `fast` take turns, and each has its median: a shared machine's speed drifts."""
        turns = [(self.peer("twin")["examples_per_second"], self.step_rate()) for _ in range(TURNS)]
        twin, run = median(twin for twin, _ in turns), max((run for _, run in turns), key=lambda run: run.gigabytes)
        rate = median(run.figures["examples_per_second"] for _, run in turns)
        stock = self.step_rate("--stock", "--precision=float32", "--max_steps=15")
        others = {"the twin": twin, "stock Keras": stock.figures["examples_per_second"]}
        others["the Zen 5 starter"] = STARTER_EXAMPLES_PER_SECOND
        comparison = "; ".join(f"{rate / other:.2f}x {name}'s {other:.0f}" for name, other in others.items())
        show("Steps of `fast`", f"{rate:.0f} examples/s", run, comparison)
        run = self.step_rate("--precision=float32")
        rate = run.figures["examples_per_second"]
        show(
            "Steps of `fast` in float32",
            f"{rate:.0f} examples/s",
            run,
            f"{rate / others['stock Keras']:.2f}x stock Keras",
        )

    def presets(self) -> None:
        for name, preset in PRESETS.items():
            run = self.step_rate(f"--model={name}", "--embedding_size=50", f"--max_steps={600 // preset.batch_size}")
            show(f"Steps of `{name}`", f"{run.figures['examples_per_second']:.0f} examples/s", run)
        lengthened = (e._replace(context=" ".join([e.context] * 30)) for e in self.dev[:100])
        path = write_questions(self.scratch / "long.jsonl", lengthened)
        large = "--model=bidaf_selfattn", "--embedding_size=50", "--batch_size=100", "--context_len=600"
        run = probe("steps", self.data, *large, f"--train_path={path}", f"--dev_path={path}", "--max_steps=1")
        show("`bidaf_selfattn`, batch 100 × 600 tokens", f"{run.figures['examples_per_second']:.0f} examples/s", run)

    def preparation(self) -> None:
        (cold := self.scratch / "data").mkdir()
        for path in (self.train_path, self.dev_path, self.options.data_dir / "glove.6B.50d.txt"):
            (cold / path.name).symlink_to(path)
        for state in ("first run", "cached"):
            run, seconds = self.first_step(f"--data_dir={cold}")
            show(f"`train` up to its first step, {state}", f"{seconds:.1f} s", run)

    def official_eval(self) -> None:
        peer = self.peer("distilbert", self.dev_path)["questions_per_second"]
        for name, checkpoint in self.readers.items():
            flags = "--mode=official_eval", f"--ckpt_load_dir={checkpoint}", f"--json_out_path={self.scratch}/out.json"
            run = ours(*flags, f"--json_in_path={self.small_path}")
            show(f"`official_eval`, {name}, {len(self.dev[::100])} questions", f"{run.seconds:.1f} s", run)
            run = ours(*flags, f"--json_in_path={self.dev_path}")
            rate = len(self.dev) / run.seconds
            figure = f"{run.seconds:.1f} s, {rate:.0f} questions/s"
            show(f"`official_eval`, {name}, dev", figure, run, f"{rate / peer:.1f}x DistilBERT's {peer:.0f}")

    def api(self) -> None:
        peer = self.peer("distilbert", self.dev_path)["median_seconds"]
        for name, checkpoint in self.readers.items():
            run = probe("api", checkpoint, self.dev_path)
            typical, longest, rate = run.figures.values()
            figure = f"median {1000 * typical:.1f} ms, longest {1000 * longest:.0f} ms"
            show(f"`Reader.answer`, {name}", figure, run, f"{peer / typical:.1f}x DistilBERT's {1000 * peer:.0f} ms")
            show(f"`Reader.answer_batch`, {name}", f"{rate:.0f} questions/s", run)

    def ask(self) -> None:
        importing = min(measure(sys.executable, "-c", "import tensorflow").seconds for _ in range(3))
        for words in (150, 10_000, 100_000):
            path = write_document(self.scratch / "document.txt", self.dev, words)
            run = min(ours("--mode=ask", QUESTION, f"--context_path={path}") for _ in range(3 if words == 150 else 1))
            comparison = f"takes {run.seconds / importing:.2f}x the {importing:.1f} s of `import tensorflow`"
            show(f"`ask`, {words:,} words", f"{run.seconds:.1f} s", run, comparison if words == 150 else "")

    def analysis(self) -> None:
        small = f"--dev_path={self.small_path}"
        for name, flags in (("SQuAD", []), ("a small file", [f"--train_path={self.small_path}", small])):
            run = ours("--mode=explore", self.data, f"--plots_dir={self.scratch}/plots", *flags)
            show(f"`explore`, {name}", f"{run.seconds:.1f} s", run)
            run = ours("--mode=report", f"--train_dir={self.readers['`fast`']}", self.data, *flags)
            show(f"`report`, {name}", f"{run.seconds:.1f} s", run)

    def scale(self) -> None:
        flags = self.data, f"--dev_path={self.dev_path}", "--num_epochs=1"
        once = ours(f"--train_dir={self.scratch}/once", f"--train_path={self.train_path}", *flags)
        show("One epoch of `fast`, whole command", f"{once.seconds:.0f} s", once)
        path = write_multiplied(self.scratch / "tenfold.json", self.train_path, 10)
        run = ours(f"--train_dir={self.scratch}/tenfold", f"--train_path={path}", *flags)
        show(
            "The same on ten times SQuAD",
            f"{run.seconds:.0f} s",
            run,
            f"takes {run.seconds / once.seconds:.1f}x as long",
        )

    @cached_property
    def questions(self) -> int:
        return len(read_examples(self.train_path))

    @cached_property
    def readers(self) -> dict[str, Path | str]:
        if not self.fast.exists():
            ours(f"--train_dir={self.fast}", self.data)
        return {"`fast`": self.fast, "bundled": "bundled"}

    def step_rate(self, *flags: str) -> Measured:
        """On a share of the training set, so that a contextual model's features take little time to compute."""
        path = self.scratch / "share.jsonl"
        if not path.exists():
            write_questions(path, read_examples(self.train_path)[::20])
        return probe("steps", self.data, f"--train_path={path}", f"--dev_path={self.small_path}", *flags)

    def first_step(self, data: str) -> tuple[Measured, float]:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        run = ours(f"--train_dir={folder}", data, f"--dev_path={self.small_path}", "--max_steps=1")
        return run, json.loads((folder / "history.jsonl").read_text().splitlines()[0])["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data_dir", type=lambda text: Path(text).absolute(), default="data", help="SQuAD and GloVe")
    parser.add_argument("--only", default=",".join(PARTS), help="some of: %(default)s")
    parser.add_argument("--experiment", type=Path, help="the folder of a trained `fast`, or a new one to keep it in")
    parser.add_argument("--peer_python", default=sys.executable, help="a Python that has the peers' extra")
    options = parser.parse_args()
    if unknown := set(options.only.split(",")) - set(PARTS):
        parser.error(f"--only has no part {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options, Path(scratch))
        print("| Work | Measured | Comparison | Peak memory |\n|---|---|---|---|")
        for part in options.only.split(","):
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
