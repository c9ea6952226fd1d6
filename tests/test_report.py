"""--mode=report: what the page holds. test_report_browser.py tests what it does."""

import html
import json
import lzma
import re
import shutil

import pytest

from commands import SAMPLE_DEV, refusal, run
from made_up_runs import example_of, run_of
from squad_reader import metrics
from squad_reader.analysis.breakdowns import breakdowns, error_table
from squad_reader.analysis.comparison import difference_table, disagreement_table, settings_table
from squad_reader.analysis.curves import curve_plots
from squad_reader.analysis.report import render_report
from squad_reader.data.datasets import read_examples
from squad_reader.data.json_files import read_predictions


def table(page, name):
    """A table's rows by their first cells, with every digit."""
    rows = json.loads(html.unescape(re.search(rf"data-name=\"{name}\"\s+data-rows='(.*?)'", page)[1]))
    return {row[0]: row[1:] for row in rows}


def copy_without(experiment, folder, *patterns):
    return shutil.copytree(experiment, folder, ignore=shutil.ignore_patterns(*patterns))


def test_finished_running_and_barely_started_experiments(experiment, tmp_path):
    finished = copy_without(experiment, tmp_path / "finished")
    unevaluated = copy_without(experiment, tmp_path / "unevaluated", "best_checkpoint", "result.json")
    started = copy_without(experiment, tmp_path / "started", "*checkpoint*", "result.json")
    steps = [line for line in (experiment / "history.jsonl").read_text().splitlines() if "dev/" not in line]
    (unevaluated / "history.jsonl").write_text("\n".join([*steps, '{"step": 12']))

    result = run("--mode=report", f"--train_dir={finished},{unevaluated},{started}")
    page = (finished / "report.html").read_text(encoding="utf-8")
    assert str(finished / "report.html") in result.stdout
    assert "unevaluated has not finished" in page and "started has no checkpoint" in page
    assert "unevaluated − finished" in table(page, "differences")
    for name in ("loss-by-step", "f1-by-time", "em-by-step", "gradient-norm-by-step", "attention-wrong-sentence"):
        assert f'data-name="{name}"' in page

    answers = tmp_path / "predictions.json"
    run("--mode=official_eval", f"--train_dir={finished}", f"--json_in_path={SAMPLE_DEV}", f"--json_out_path={answers}")
    official = metrics.score(read_examples(SAMPLE_DEV), read_predictions(answers), out_of=100)
    summary = table(page, "experiments")
    assert (summary["EM"][0], summary["F1"][0]) == pytest.approx(official, abs=1e-9)
    assert summary["F1"][1] is not None and summary["F1"][2] is None
    assert summary["Parameters"][0] == json.loads((finished / "result.json").read_text())["parameters"]


def test_a_checkpoint_alone_is_reported_in_the_current_folder(experiment, tmp_path):
    shutil.copytree(experiment / "best_checkpoint", tmp_path / "reader")
    run("--mode=report", "--ckpt_load_dir=reader", f"--dev_path={SAMPLE_DEV}", cwd=tmp_path)
    summary = table((tmp_path / "report.html").read_text(encoding="utf-8"), "experiments")
    assert summary["F1"][0] > 0 and summary["Steps trained"] == [None]


def test_an_experiment_that_has_only_its_settings(experiment, tmp_path):
    shutil.copy(experiment / "flags.json", tmp_path)
    assert "no checkpoint yet" in run("--mode=report", f"--train_dir={tmp_path}").stderr
    assert "No training has been recorded" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_folder_that_is_no_experiment_is_refused(experiment, tmp_path):
    assert "does not exist" in refusal("--mode=report", f"--train_dir={experiment},{tmp_path / 'none'}")
    assert "not an experiment" in refusal("--mode=report", f"--train_dir={tmp_path}")
    assert not list(tmp_path.iterdir())


def test_the_whole_dev_set_is_small_and_scored_as_the_official_script_does(shared, squad_dev):
    examples = read_examples(squad_dev)
    published = json.loads(lzma.decompress((shared / "squad/published/match-lstm-ensemble.json.xz").read_bytes()))
    page = render_report([run_of("a", examples, [published[example.id] for example in examples])])
    assert len(page) < 2_500_000  # Curves and heat maps add 1.5 million, whatever the data.
    summary = table(page.decode(), "experiments")
    assert summary["EM"] + summary["F1"] == pytest.approx([67.63481551561021, 76.75556184979695], abs=1e-9)


@pytest.fixture
def runs():
    short, long = "Ada Reyes built it in 1871.", "Ships sail" + " far" * 98
    examples = [
        example_of("1", "Who built it?", short, "Ada Reyes"),
        example_of("2", "When?", short, "1871"),
        example_of("3", "Who sails?", long, "Ships"),
    ]
    return [
        run_of("a", examples, ["Ada", "1871", "far"], steps=200),
        run_of("b", examples, ["Ada Reyes", "Ada", "Ships"], preset="accurate"),
    ]


def test_scores_by_group(runs):
    by_type, by_answer, by_context = (
        breakdown.table(runs) for breakdown in breakdowns([outcome.example for outcome in runs[0].outcomes])
    )
    assert by_type.header == ["", "Questions", "F1, a", "F1, b", "EM, a", "EM, b"]
    assert by_type.rows == [["When", 1, 100, 0, 100, 0], ["Who", 2, pytest.approx(100 / 3), 100, 0, 100]]
    assert [row[:2] for row in by_answer.rows] == [["1", 2], ["2", 1]]
    assert [row[:2] for row in by_context.rows] == [["0 to 99", 2], ["100 to 149", 1]]


def test_counts_by_kind(runs):
    counts = {row[0]: row[1] for row in error_table(runs).rows if row[1]}
    assert counts == {"Right": 1, "Too short": 1, "Right sentence": 1}


def test_comparison(runs):
    differences = difference_table(runs)
    row = dict(zip(differences.header, *differences.rows, strict=True))
    assert disagreement_table(runs).rows == [["b − a", 2, 1]]
    assert row["EM low"] < row["EM"] == pytest.approx(100 / 3) and row["EM"] < row["EM high"]
    differing = [row[0] for row in settings_table(runs).rows]
    assert "model" in differing and "seed" not in differing


def test_a_diverged_run_can_be_drawn(runs):
    runs[0].history[-1].update({"train/loss": float("nan"), "dev/loss": float("inf")})
    assert curve_plots(runs)["time"][0].render("svg")
