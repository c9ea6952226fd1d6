"""Rebuild the tables of docs/results.md from the records in docs/results/.

python benchmarks/results.py [EXPERIMENT_FOLDER ...]

Each finished experiment that is named first has its result.json copied there, under the experiment's name.
"""

import json
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from squad_reader.models.presets import PRESETS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "results.md"
RECORDS = PAGE.with_suffix("")
PUBLISHED = {
    "baseline": "43.6 / 34.4",
    "selfattn": "63.9 / 52.1",
    "bidaf_selfattn": "70.8 / 60.6",
    "mix_2d": "28 / 19",
    "mix_4d": "30 / 21",
    "flow_dot": "52 / 38",
    "flow_trilinear": "35 / 24",
}

Record = dict[str, Any]

COLUMNS: dict[str, Callable[[Record], str]] = {
    "Run": lambda r: f"[{r['name']}](results/{r['name']}.json)",
    "F1 / EM": lambda r: f"{r['f1']:.2f} / {r['exact_match']:.2f}",
    "Published": lambda r: PUBLISHED.get(r["preset"], ""),
    "Parameters": lambda r: f"{r['parameters']:,}",
    "Epochs": lambda r: f"{r['epochs']:g}",
    "Minutes": lambda r: f"{r['minutes']:.1f}",
    "Peak GB": lambda r: f"{r['peak_memory_gb']:.1f}",
    "Device": lambda r: r["hardware"],
    "Flags": lambda r: f"`{r['flags']}`" + "".join(f", lengthened at step {s}" for s in r.get("lengthened_at", ())),
    "Independent argmaxes": lambda r: f"{r['independent_f1']:.2f} / {r['independent_exact_match']:.2f}",
    "F1 that the search adds": lambda r: f"{r['f1'] - r['independent_f1']:+.1f}",
    "Change in F1": lambda r: f"{r['f1'] - read(RECORDS / 'fast.json')['f1']:+.1f}",
}
COST = "Parameters", "Epochs", "Minutes", "Peak GB", "Device", "Flags"
# Which records each table has, and which columns.
TABLES: dict[str, tuple[Callable[[Record], bool], tuple[str, ...]]] = {
    "presets": (lambda r: not r["name"].startswith("fast_"), ("Run", "F1 / EM", "Published", *COST)),
    "search": (
        lambda r: r["name"] in PRESETS and "joint" not in r["flags"] and PRESETS[r["name"]].span_head != "joint",
        ("Run", "F1 / EM", "Independent argmaxes", "F1 that the search adds"),
    ),
    "variants": (lambda r: r["name"].startswith("fast_"), ("Run", "F1 / EM", "Change in F1", *COST)),
}


def read(path: Path) -> Record:
    return json.loads(path.read_bytes()) | {"name": path.stem}


def table(name: str) -> str:
    belongs, columns = TABLES[name]
    records = sorted(map(read, RECORDS.glob("*.json")), key=lambda r: (list(PRESETS).index(r["preset"]), r["name"]))
    rows = [[COLUMNS[column](record) for column in columns] for record in records if belongs(record)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [columns, ["---"] * len(columns), *rows]) if rows else ""


def rebuilt() -> str:
    """The page, with a fresh table after each line such as <!-- presets -->."""
    page = PAGE.read_text(encoding="utf-8")
    return re.sub(r"(<!-- (\w+) -->\n)(\|.*\n)*", lambda match: match[1] + table(match[2]), page)


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        shutil.copyfile(folder / "result.json", RECORDS / f"{folder.name}.json")
    PAGE.write_text(rebuilt(), encoding="utf-8")
