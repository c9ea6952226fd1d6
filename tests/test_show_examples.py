"""--mode=show_examples."""

import re

import pytest

from commands import SAMPLE_DEV, refusal, run
from made_up_runs import answer_of, example_of
from squad_reader.analysis.outcomes import judge
from squad_reader.cli.marking import END_STYLE, START_STYLE, TRUE_STYLE, describe
from squad_reader.cli.printing import print_text
from squad_reader.data.datasets import read_examples

CONTEXT = "Ada Reyes built the mill."


def described(true, predicted, *, colour=False, context=CONTEXT):
    example = example_of("q", "Did Reyes build it?", context, true)
    return describe(judge(example, answer_of(example, predicted)), lambda word: word != "Reyes", colour)


def field(output, name):
    return re.findall(rf"^ *{name}: (.*)", output, re.MULTILINE)


@pytest.mark.parametrize(
    ("true", "predicted", "expected"),
    [
        ("Ada Reyes", "Ada Reyes", "[[<<Ada _Reyes_>>]] built the mill."),
        ("Ada", "Ada Reyes", "<<[[Ada]] _Reyes_>> built the mill."),
        ("Ada Reyes", "Reyes built", "[[Ada <<_Reyes_]] built>> the mill."),
        ("mill", ".", "Ada _Reyes_ built the [[mill]]<<.>>"),
        ("absent", "", "Ada _Reyes_ built the mill."),
    ],
)
def test_plain_marks(true, predicted, expected):
    output = described(true, predicted).plain
    assert field(output, "CONTEXT") == [expected]
    assert field(output, "QUESTION") == ["Did _Reyes_ build it?"]


def test_colours():
    text = described("Ada Reyes", "built the mill", colour=True)
    styled = {}
    for span in text.spans:
        styled[span.style] = styled.get(span.style, "") + text.plain[span.start : span.end]
    assert styled == {TRUE_STYLE: "Ada Reyes", START_STYLE: "built", END_STYLE: "mill"}


@pytest.mark.parametrize("no_color", ["", "1"])
def test_no_color_is_obeyed_on_a_terminal(no_color, monkeypatch, capsys):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": no_color}.items():
        monkeypatch.setenv(name, value)
    print_text(described("Ada", "the mill", colour=True))
    assert ("\x1b[45m" in capsys.readouterr().out) == (not no_color)


def test_a_passage_cannot_command_the_terminal():
    output = described("Ada", "\x1b[2J", context="\x1b[2J [red]\r\n\ud83d Ada").plain
    assert "\x1b" not in output and "[red] \n\ufffd [[Ada]]" in output


def test_ten_examples_in_plain_text_when_piped(experiment):
    result = run("--mode=show_examples", f"--train_dir={experiment}")
    for name in ("QUESTION", "TRUE ANSWER", "PREDICTED ANSWER", "F1 SCORE ANSWER", "EM SCORE"):
        assert len(field(result.stdout, name)) == 10
    assert all("[[" in context and "<<" in context for context in field(result.stdout, "CONTEXT"))
    assert "\x1b" not in result.stdout and not result.stderr


def test_count_type_and_wrong_only(experiment):
    filters = "--num_examples=3", "--question_type=what", "--wrong_only"
    output = run("--mode=show_examples", f"--ckpt_load_dir={experiment / 'best_checkpoint'}", *filters).stdout
    assert field(output, "EM SCORE") == ["False"] * 3
    assert all("what" in question.lower() for question in field(output, "QUESTION"))


def test_one_question_by_its_id(experiment):
    wanted = read_examples(SAMPLE_DEV)[7].id
    output = run("--mode=show_examples", f"--train_dir={experiment}", f"--question_id={wanted}").stdout
    assert field(output, "ID") == [wanted]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--question_id=sample-051-1x"], "Did you mean sample-051-1?"),
        (["--question_type=Whence"], "not one of When, Where"),
        (["--question_id=sample-051-1", "--question_type=Why"], "has the type Why"),
    ],
)
def test_filters_that_leave_nothing_are_refused(experiment, flags, expected):
    assert expected in refusal("--mode=show_examples", f"--train_dir={experiment}", *flags)
