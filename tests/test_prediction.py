"""official_eval and ask, through the command line."""

import dataclasses
import json
import subprocess
import sys

import pytest

from commands import CODE, SAMPLE_DEV, refusal, run
from squad_reader import Reader
from squad_reader.data.datasets import read_examples

CONTEXT = "Harrow lies on the Wend. Its mill was built in 1821 by Edith Vane.\r\nIt burned down in 1893."


def official_eval(location, source, target, *flags, **options):
    paths = f"--ckpt_load_dir={location}", f"--json_in_path={source}", f"--json_out_path={target}"
    return run("--mode=official_eval", *paths, *flags, **options), json.loads(target.read_bytes())


def test_official_eval_agrees_with_training_evaluate_and_the_api(experiment, reader, tmp_path):
    result, predictions = official_eval(experiment / "best_checkpoint", SAMPLE_DEV, tmp_path / "out.json")
    assert predictions == {e.id: reader.answer(e.question, e.context)[0].text for e in read_examples(SAMPLE_DEV)}
    assert result.stderr.splitlines() == [f"Wrote {len(predictions)} answers to {tmp_path}/out.json"]
    evaluated = subprocess.check_output([sys.executable, CODE / "evaluate.py", SAMPLE_DEV, tmp_path / "out.json"])
    assert json.loads(result.stdout) == json.loads(evaluated)
    recorded = json.loads((experiment / "result.json").read_text())
    assert json.loads(evaluated)["f1"] == pytest.approx(recorded["f1"], abs=0.01)

    result, _ = official_eval(experiment, SAMPLE_DEV, tmp_path / "out.json", "--span_search=independent")
    assert json.loads(result.stdout)["f1"] == pytest.approx(recorded["independent_f1"], abs=0.01)


def test_every_id_is_answered_in_any_locale(experiment, tmp_path):
    questions = [
        {"id": "blank", "question": " ", "context": CONTEXT, "answers": {"text": ["1821"], "answer_start": [47]}},
        {"id": "impossible", "question": "Who sold it?", "context": CONTEXT},
        {"id": "é", "question": "What?", "context": "\ud83d"},
    ]
    lines = (json.dumps({"answers": {"text": [], "answer_start": []}} | question) for question in questions)
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result, predictions = official_eval(experiment, tmp_path / "in.jsonl", tmp_path / "out.json", env=ascii_locale)
    assert (predictions["blank"], predictions["é"]) == ("", "\ud83d")
    assert predictions["impossible"] and predictions["impossible"] in CONTEXT
    assert "cannot abstain" in result.stderr and result.stderr.count("empty answer") == 1


def test_a_refusal_keeps_earlier_predictions(experiment, tmp_path):
    (target := tmp_path / "out.json").write_text("earlier")
    (source := tmp_path / "in.jsonl").write_text('{"id": "q1", "question": "Who?", "context": "Ada"}\n' * 2)
    flags = "--mode=official_eval", f"--json_out_path={target}"
    good = f"--ckpt_load_dir={experiment}", f"--json_in_path={SAMPLE_DEV}"
    assert "q1" in refusal(*flags, good[0], f"--json_in_path={source}")
    assert "needs a reader" in refusal(*flags, good[1])
    assert "holds no checkpoint" in refusal(*flags, f"--ckpt_load_dir={tmp_path}", good[1])
    assert "--hidden_size=16, not 32" in refusal(*flags, *good, "--hidden_size=32")
    assert target.read_text() == "earlier" and set(tmp_path.iterdir()) == {source, target}


def test_ask_loops_and_gives_the_apis_answers(experiment, reader, tmp_path):
    (tmp_path / "text.txt").write_bytes(CONTEXT.encode("utf-16"))
    questions = ["When was the mill built?", "Who built it?"]
    flags = f"--train_dir={experiment}", f"--context_path={tmp_path}/text.txt", "--json", "--top_k=2"
    result = run("--mode=ask", *flags, input="\n\n".join(questions))
    assert result.stderr == ""
    assert list(map(json.loads, result.stdout.splitlines())) == [
        [pytest.approx(dataclasses.asdict(answer), abs=1e-4) for answer in reader.answer(question, CONTEXT, 2)]
        for question in questions
    ]


def test_ask_shows_text_as_text(experiment):
    context = "\x1b]0;title\x07 [bold]Ada[/bold] \x9b2J won"
    flags = f"--train_dir={experiment}", f"--context={context}", "--question=Who won?", "--top_k=200"
    shown = run("--mode=ask", *flags).stdout
    assert not {"\x1b", "\x07", "\x9b"} & set(shown)
    assert "[bold][Ada][/bold]" in shown


def test_ask_refusals(tmp_path):
    (tmp_path / "paper.pdf").write_bytes(b"%PDF-1.7\n")
    assert "--context_path=FILE or --context=TEXT" in refusal("--mode=ask", "--question=Who?")
    assert "not plain text" in refusal("--mode=ask", f"--context_path={tmp_path}/paper.pdf")
    assert "Did you mean paper.pdf?" in refusal("--mode=ask", f"--context_path={tmp_path}/papr.pdf")


def test_the_bundled_reader_on_the_shared_cases(shared, tmp_path):
    """This downloads the encoder, so it runs only beside the real data."""
    examples, reader = read_examples(shared / "cases" / "predict.json"), Reader.load()
    result, predictions = official_eval("bundled", shared / "cases" / "predict.json", tmp_path / "out.json")
    assert predictions["answer-past-600"] == "1893"
    assert result.stderr.count("warning:") == 1
    for example in examples:
        answers = reader.answer(example.question, example.context, top_k=10)
        assert predictions[example.id] == answers[0].text == example.context[answers[0].start : answers[0].end]
        assert bool(answers[0].text) == bool(example.question.strip() and example.context.strip())
        assert len({(answer.start, answer.end) for answer in answers}) == len(answers)
        assert len(answers) == 1 or example.id != "one-token"
