"""evaluate.py through its command line, and the error reporting that all commands share."""

import json
import lzma
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given

from file_strategies import any_text
from squad_reader.cli.errors import reporting_errors
from squad_reader.cli.terminal import printable
from squad_reader.errors import UserError

SCRIPT = Path(__file__).parents[1] / "code" / "evaluate.py"
MILL = {"id": "mill", "question": "What?", "answers": [{"text": "the old mill", "answer_start": 0}]}
IMPOSSIBLE = {"id": "none", "question": "Who?", "answers": [], "is_impossible": True}


def evaluate(*arguments, stdout=subprocess.PIPE, **environment):
    command = [sys.executable, SCRIPT, *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=os.environ | environment)


def write_files(folder, questions, predictions):
    dataset = {"data": [{"paragraphs": [{"context": "the old mill", "qas": questions}]}]}
    (folder / "dataset.json").write_text(json.dumps(dataset))
    (folder / "predictions.json").write_text(json.dumps(predictions))
    return folder / "dataset.json", folder / "predictions.json"


@pytest.mark.parametrize(
    ("name", "exact_match", "f1"),
    [
        ("bert-ensemble", 86.20624408703878, 92.19557978351145),
        ("match-lstm-ensemble", 67.63481551561021, 76.75556184979695),
        ("logistic-regression", 40.14191106906339, 50.98153647324461),
    ],
)
def test_published_scores_to_the_last_digit(shared, squad_dev, tmp_path, name, exact_match, f1):
    (tmp_path / name).write_bytes(lzma.decompress((shared / "squad" / "published" / f"{name}.json.xz").read_bytes()))
    assert json.loads(evaluate(squad_dev, tmp_path / name).stdout) == {"exact_match": exact_match, "f1": f1}


def test_version_2(tmp_path):
    result = evaluate(*write_files(tmp_path, [MILL, IMPOSSIBLE], {"mill": "old ox", "none": ""}))
    assert (result.returncode, result.stdout, result.stderr) == (0, '{"exact_match": 50.0, "f1": 75.0}\n', "")


def test_missing_predictions_are_counted_in_any_locale(tmp_path):
    files = write_files(tmp_path, [MILL, MILL | {"id": "é\x1b[2J"}], {"mill": "old mill"})
    result = evaluate(*files, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert json.loads(result.stdout) == {"exact_match": 50.0, "f1": 50.0}
    assert "no prediction score 0: 1 (" in result.stderr and "\x1b" not in result.stderr


def test_heavy_libraries_are_not_imported(tmp_path):
    result = evaluate(*write_files(tmp_path, [MILL], {"mill": ""}), PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "msgspec" in imported and not imported & {"tensorflow", "keras", "numpy", "pooch"}


@pytest.mark.parametrize(
    ("questions", "predictions", "message"),
    [
        ([{"id": "q", "question": "What?"}], {}, "dataset.json has no answers"),
        ([MILL], ["old mill"], "predictions.json does not hold predictions"),
        ([MILL], {"mill": None}, 'predictions.json: the value of "mill" is not text'),
    ],
)
def test_bad_input_gets_one_line(tmp_path, questions, predictions, message):
    result = evaluate(*write_files(tmp_path, questions, predictions))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert result.stderr.startswith("error: ") and message in result.stderr


def test_missing_arguments_get_the_usage():
    result = evaluate()
    assert result.returncode == 1 and result.stderr.endswith("evaluate.py DATASET PREDICTIONS\n")


def test_a_closed_pipe_is_quiet(tmp_path):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end) as pipe:
        result = evaluate(*write_files(tmp_path, [MILL], {"mill": ""}), stdout=pipe)
    assert (result.returncode, result.stderr) == (141, "")


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (UserError("two\nlines \x1b[2J"), 1, "error: two lines \ufffd[2J\n"),
        (OSError(28, "No space left"), 1, "error: [Errno 28] No space left\n"),
        (MemoryError(), 1, "error: Out of memory. Close other programs, or use a smaller input or batch size.\n"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_reporting_errors(capsys, error, status, message):
    with pytest.raises(SystemExit) as stopped, reporting_errors():
        raise error
    assert (stopped.value.code, capsys.readouterr().err) == (status, message)


def test_a_bug_keeps_its_traceback():
    with pytest.raises(KeyError), reporting_errors():
        raise KeyError


def test_printable():
    assert printable("é\t🎉\r\n\x1b\x9b\u202e\ud83c") == "é\t🎉 \n" + "\ufffd" * 4


@given(any_text)
def test_printable_keeps_offsets_and_leaves_no_controls(text):
    shown = printable(text)
    assert len(shown) == len(text)
    assert all(character in "\n\t" or unicodedata.category(character) not in ("Cc", "Cs") for character in shown)
