"""--mode=explore."""

import json
import lzma
import re

import pytest

from commands import refusal, run
from made_up_runs import example_of
from squad_reader.analysis.histograms import data_plots
from squad_reader.analysis.statistics import DataStatistics, Limits, data_tables
from squad_reader.data.datasets import read_examples
from squad_reader.data.vocabulary import Vocabulary
from squad_reader.examples import Example

MILL, BAY = "Ada built the mill in 1871.", "Ships sail."  # 7 and 3 tokens
ROWS = [
    {"id": name, "question": question, "context": context, "answers": [{"text": text, "answer_start": start}]}
    for name, question, context, text, start in (
        ("moved", "Who built it?", MILL, "Ada", 9),
        ("long", "What did Ada build?", MILL, "the mill", 10),
        ("absent", "What sails?", BAY, "Boats", 0),
    )
]


@pytest.fixture
def own_file(tmp_path):
    path = tmp_path / "own.jsonl"
    path.write_text("\n".join(map(json.dumps, ROWS)))
    return path


def row(output, name):
    return re.search(rf"^{re.escape(name)}  +(.*)", output, re.MULTILINE)[1].split()


def test_own_file_without_tensorflow_or_a_download(own_file, tmp_path):
    data, plots = tmp_path / "data", tmp_path / "plots"
    limits = "--context_len=6", "--question_len=4", "--max_answer_len=1"
    flags = "--mode=explore", f"--train_path={own_file}", f"--data_dir={data}", f"--plots_dir={plots}", *limits
    result = run(*flags, env={"PYTHONPROFILEIMPORTTIME": "1", "COLUMNS": "80"})

    assert "matplotlib" in result.stderr and "tensorflow" not in result.stderr
    assert "coverage is left out" in result.stdout and not data.exists()
    assert row(result.stdout, "Contexts") == ["2"]
    assert row(result.stdout, "Context, train") == ["5.67", "1.89", "3", "7", "7", "7", "7", "7"]
    assert row(result.stdout, "What") == ["2", "66.67"]
    assert [row(result.stdout, name) for name in (*limits, "All three")] == [["33.33"], ["66.67"], ["50.00"], ["33.33"]]
    assert "1 (moved)" in result.stdout and "answer not in context: 1 (absent)" in result.stdout
    assert str(plots) in result.stdout
    assert len(list(plots.glob("*.png"))) == len(list(plots.glob("*.pdf"))) == 6
    assert (plots / "context-length.png").read_bytes().startswith(b"\x89PNG")


def test_vectors_that_are_there_are_measured(own_file, tmp_path):
    (tmp_path / "glove.6B.2d.txt").write_text("ada 1 2\n? 3 4\nzebra 5 6\n")
    flags = f"--train_path={own_file}", f"--data_dir={tmp_path}", "--embedding_size=2", f"--plots_dir={tmp_path}"
    output = run("--mode=explore", *flags).stdout
    assert row(output, "Tokens") == [f"{100 * 5 / 22:.2f}"]


def test_a_missing_file_is_refused(tmp_path):
    assert "does not exist" in refusal("--mode=explore", f"--dev_path={tmp_path / 'none.json'}")


def test_answer_positions():
    split = DataStatistics([example_of("a", "Who?", MILL, "Ada"), example_of("b", "When?", MILL, "in 1871")])
    assert (split.answer_starts.tolist(), split.answer_lengths.tolist()) == ([0, 4], [1, 2])
    assert list(split.position_shares().values()) == [50, 0, 50, 0, 0]
    assert split.held_whole(Limits(7, 2, 0))["All three"] == 100


def test_a_file_with_no_answers_and_no_text():
    splits, limits = {"dev": DataStatistics([Example("a", "", "")])}, Limits(300, 30, 20)
    assert data_tables(splits, limits, Vocabulary(["mill"]))[-1].rows[0] == ["Tokens", None]
    assert all(plot.render("svg") for plot in data_plots(splits, limits))


def test_squad_agrees_with_pearson_within_the_tokenisers_difference(shared, tmp_path):
    path = tmp_path / "train.json"
    path.write_bytes(lzma.decompress((shared / "squad" / "train-v1.1.json.xz").read_bytes()))
    lengths = data_tables({"train": DataStatistics(read_examples(path)[::11])}, Limits(0, 0, 0), None)[1]
    measured = [[line[lengths.header.index(name)] for name in ("Mean", "Median", "Deviation")] for line in lengths.rows]
    assert measured[0] == pytest.approx([138, 127, 57], rel=0.05)
    assert measured[1] == pytest.approx([11.3, 11, 3.71], rel=0.05)
