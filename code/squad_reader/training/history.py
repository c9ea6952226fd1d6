"""A run's curves: history.jsonl, and the same points as TensorBoard events."""

import json
from contextlib import suppress
from pathlib import Path

from squad_reader.files import atomic_path

HISTORY_FILE = "history.jsonl"
EVENT_FILES = "events.out.tfevents.*"

# "step", "seconds" since the run began, and some of: train/loss, train/gradient_norm, train/learning_rate, train/F1,
# train/EM, dev/loss, dev/F1, dev/EM. Scores are fractions.
Record = dict[str, float]


def read_history(folder: Path) -> list[Record]:
    """The records so far. A line that is half written, by a run that is live or was killed, is left out."""
    records = []
    with suppress(FileNotFoundError), (folder / HISTORY_FILE).open("rb") as file:
        for line in file:
            with suppress(ValueError):
                records.append(json.loads(line))
    return records


class History:
    """Writes records, from `step` on. Those of later steps, which a killed run did not save, are dropped first."""

    def __init__(self, folder: Path, step: int) -> None:
        from tensorboard.summary import Writer  # Slow to import, and readers do without.

        kept = [record for record in read_history(folder) if record["step"] <= step]
        with atomic_path(folder / HISTORY_FILE) as path:
            path.write_text("".join(json.dumps(record) + "\n" for record in kept), encoding="ascii")
        for events in folder.glob(EVENT_FILES):
            events.unlink()
        self._file = (folder / HISTORY_FILE).open("a", buffering=1, encoding="ascii")
        self._events = Writer(str(folder))
        for record in kept:
            self._add_events(record)

    def add(self, record: Record) -> None:
        """Append one record."""
        self._file.write(json.dumps(record) + "\n")
        self._add_events(record)

    def close(self) -> None:
        """Flush and close both files."""
        self._events.close()
        self._file.close()

    def _add_events(self, record: Record) -> None:
        for tag, value in record.items():
            if "/" in tag:
                self._events.add_scalar(tag, value, int(record["step"]))
