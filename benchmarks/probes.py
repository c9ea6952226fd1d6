"""Measurements from inside one of our processes. Prints one JSON object. `run.py` calls this.

python benchmarks/probes.py steps [--stock] TRAINING_FLAGS
python benchmarks/probes.py api CHECKPOINT DEV_FILE
"""

import json
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from squad_reader import runtime
from squad_reader.cli import flags
from squad_reader.data.datasets import read_examples
from squad_reader.training.experiment import Experiment
from squad_reader.training.preparation import prepare
from squad_reader.training.schedule import Schedule

EXAMPLES_TIMED = 2000


def steps(*arguments: str) -> dict[str, float]:
    """Whole training steps on contexts of full length. The same batches run twice, and the second time counts."""
    command = flags.parse(["", *(argument for argument in arguments if argument != "--stock")])
    settings = command.settings()
    with tempfile.TemporaryDirectory() as folder:
        prepared = prepare(Experiment(Path(folder)), settings)
    runtime.start(command.options.gpu)
    from squad_reader import layers
    from squad_reader.models.inputs import Featurizer
    from squad_reader.training import cluster
    from squad_reader.training.batches import Batches
    from squad_reader.training.dataset import Dataset
    from squad_reader.training.trainer import Trainer

    if "--stock" in arguments:
        layers.BidirectionalRNN = partial(layers.BidirectionalRNN, stock=True)
    precision = runtime.choose_precision(command.options.precision)
    featurize = Featurizer(prepared.start.header, prepared.start.vocabulary, precision)
    data = Dataset.describe(*prepared.train, featurize, settings.sources.cache_dir)
    batches = Batches(data, np.arange(len(data.source)), settings)
    trainer = Trainer(prepared.start, settings, batches, cluster.make_strategy(), precision)
    count = settings.max_steps or EXAMPLES_TIMED // batches.size
    for _ in range(2):
        feed, began = trainer.feed(Schedule(settings, 0, 0), 0), time.perf_counter()
        for step in range(count):
            trainer.step(feed, step, 1e-4, stop=False)
    return {"examples_per_second": count * batches.size / (time.perf_counter() - began)}


def api(checkpoint: str, dev_path: str) -> dict[str, float]:
    """A loaded `Reader`, on one new question and passage at a time, and then on a batch."""
    from squad_reader import Reader

    reader, pairs = Reader.load(checkpoint), [(e.question, e.context) for e in read_examples(Path(dev_path))]
    reader.answer("What warms it up?", "This sentence does.")
    times = []
    for pair in pairs[:: len(pairs) // 300]:
        began = time.perf_counter()
        reader.answer(*pair)
        times.append(time.perf_counter() - began)
    began = time.perf_counter()
    reader.answer_batch(pairs[:2000])
    return {
        "median_seconds": statistics.median(times),
        "longest_seconds": max(times),
        "questions_per_second": len(pairs[:2000]) / (time.perf_counter() - began),
    }


if __name__ == "__main__":
    print(json.dumps({"steps": steps, "api": api}[sys.argv[1]](*sys.argv[2:])))
