"""Reading data sets in each format, whole and damaged."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from file_strategies import any_text, damaged
from squad_reader import limits
from squad_reader.data.datasets import find_split, read_examples, require_unique_ids
from squad_reader.errors import UserError
from squad_reader.examples import Example, Gold

CONTEXT = "Zoë dug the\u2028well in 1902."
EXAMPLES = [
    Example("who", "Who dug it?", CONTEXT, (Gold("Zoë", 0),), "Wells"),
    Example("when", "When?", CONTEXT, (Gold("1902", 20), Gold("in 1902", 17)), "Wells"),
]
QUESTIONS = [
    {"id": id_, "question": question, "answers": [{"text": text, "answer_start": start} for text, start in golds]}
    for id_, question, _, golds, _ in EXAMPLES
]
ROWS = [
    example._asdict()
    | {"answers": {"text": [text for text, _ in example.answers], "answer_start": [at for _, at in example.answers]}}
    for example in EXAMPLES
]


def squad(*questions, context=CONTEXT):
    return {"version": "1.1", "data": [{"title": "Wells", "paragraphs": [{"context": context, "qas": questions}]}]}


LAYOUTS = {
    "squad": json.dumps(squad(*QUESTIONS), indent=1, ensure_ascii=False),
    "articles": json.dumps(squad(*QUESTIONS)["data"]),
    "lines": "".join(json.dumps(row, ensure_ascii=False) + "\n\n" for row in ROWS),
    "rows": json.dumps(ROWS),
    "rows under data": json.dumps({"data": ROWS}),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Read bytes, text, or a value as JSON, from a file named data.json."""
    path = tmp_path_factory.mktemp("datasets") / "data.json"

    def read(content):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_examples(path)

    return read


def read_starter(folder, **files):
    for suffix, text in ({"context": "a b c\n", "question": "what ?\n", "span": "1 2\n"} | files).items():
        (folder / f"dev.{suffix}").write_bytes(text.encode())
    return read_examples(folder / "dev.context")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_layout_and_encoding_gives_the_same_examples(read, layout, encoding, line_end):
    first, second = read(LAYOUTS[layout].replace("\n", line_end).encode(encoding))
    assert [first, second] == EXAMPLES
    assert first.context is second.context


def test_one_row_is_enough(read):
    assert read(ROWS[0]) == EXAMPLES[:1]


def test_loose_types_and_extra_keys_are_accepted(read):
    answers = [{"text": "a", "answer_start": "7"}, {"text": "b", "answer_start": 8.0}, {"text": "c"}]
    examples = read(squad({"id": 5, "question": "?", "answers": answers, "note": None}, {"id": "007", "question": ""}))
    assert [example.id for example in examples] == ["5", "007"]
    assert examples[0].answers == (Gold("a", 7), Gold("b", 8), Gold("c", 0))


@pytest.mark.parametrize(
    ("fields", "alone", "among_answered"),
    [
        ({}, None, None),
        ({"answers": []}, None, ()),
        ({"answers": {"text": [], "answer_start": []}}, None, ()),
        ({"answers": [], "is_impossible": True}, (), ()),
    ],
)
def test_unknown_answers_differ_from_unanswerable(read, fields, alone, among_answered):
    question = {"id": "q", "question": "Why?", **fields}
    assert read(squad(question))[0].answers == alone
    assert read(squad(question, *QUESTIONS))[0].answers == among_answered


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no questions"),
        ({"data": []}, "holds no questions"),
        ({"q1": "an answer"}, "line 1: .*missing required field `paragraphs`"),
        (squad(QUESTIONS[0], {"id": "q2"}), "entry 1, paragraph 1, question q2: .*missing required field `question`"),
        (squad(QUESTIONS[0], context=None), r"entry 1: Expected `str`, got `null` - at `\$.paragraphs\[0\].context`"),
        (ROWS[0] | {"answers": {"text": ["a"], "answer_start": [1, 2]}}, "question who: .* differ in length"),
        (LAYOUTS["lines"] + '{"id": "q3", "context": ""}', "line 5, question q3: .*`question`"),
        (LAYOUTS["lines"] + '{"id": "q', "line 5, column 8: not valid JSON"),
        ('{\n"data": [\n', "line 3, column 1: not valid JSON"),
        ("[" * 200_000, "nested over 500 levels"),
        (ROWS[0] | {"\ud83c": "in a key"}, "question who: .*surrogates"),
        ("9" * 5000, "number too long"),
        (ROWS[0] | {"question": "?" * (limits.MAX_QUESTION_CHARACTERS + 1)}, "question who: The question has"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_file_the_place_and_the_cause(read, content, message):
    with pytest.raises(UserError, match=f"data.json.*{message}"):
        read(content)


def test_nesting_up_to_the_limit_is_read(read):
    depth = limits.MAX_JSON_DEPTH - 1
    assert read('{"note": ' + "[" * depth + "]" * depth + ", " + json.dumps(ROWS[0])[1:]) == EXAMPLES[:1]


def test_half_of_a_surrogate_pair_is_kept(read):
    row = {"id": "\ud83c", "question": "\ud83c", "context": "\ud83c", "answers": {"text": ["\ud83c"]}}
    assert read(row) == [Example("\ud83c", "\ud83c", "\ud83c", (Gold("\ud83c", 0),))]


@given(any_text)
def test_any_text_is_kept(read, text):
    (example,) = read(squad({"id": text, "question": text}, context=text))
    assert example.id == example.question == example.context == json.loads(json.dumps(text))


@given(st.one_of([damaged(text.encode()) for text in LAYOUTS.values()]))
def test_a_damaged_file_is_read_or_refused(read, content):
    with suppress(UserError):
        read(content)


@given(
    st.sampled_from([*ROWS[0], "data", "is_impossible"]),
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | any_text,
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["text", "answer_start", "id"]), inner),
        max_leaves=4,
    ),
)
def test_a_field_of_any_type_is_read_or_refused(read, key, value):
    with suppress(UserError):
        read(ROWS[0] | {key: value})


def test_starter_spans_are_inclusive_token_positions(tmp_path):
    first, second = read_starter(
        tmp_path, context="5\xa0km to\u2028go now\r\n" * 2 + "\r\n", question="far ?\r\n\r\n", span="0 0\r\n1 2"
    )
    assert first == Example("dev-1", "far ?", "5\xa0km to\u2028go now", (Gold("5\xa0km", 0),))
    assert second == Example("dev-2", "", first.context, (Gold("to\u2028go now", 5),))
    assert first.context is second.context


@pytest.mark.parametrize("span", ["2 1", "1 3"])
def test_a_starter_span_that_does_not_fit_gives_a_blank_answer(tmp_path, span):
    assert read_starter(tmp_path, span=span)[0].answers == (Gold("", 0),)


@pytest.mark.parametrize(
    ("files", "message"),
    [({"span": "1 x"}, "dev.span, line 1: not a span"), ({"question": "a\nb\n"}, "dev.question has 2 lines, but")],
)
def test_starter_refusals(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        read_starter(tmp_path, **files)


def test_find_split_prefers_json(tmp_path):
    assert find_split(tmp_path, "dev") is None
    for name in ("dev.context", "dev-v1.1.json"):
        (tmp_path / name).touch()
        assert find_split(tmp_path, "dev") == tmp_path / name


def test_repeated_ids_are_named(tmp_path):
    require_unique_ids(EXAMPLES, tmp_path)
    with pytest.raises(UserError, match=r"more than once: 1 \(who\)"):
        require_unique_ids([*EXAMPLES, EXAMPLES[0]], tmp_path)


@pytest.mark.parametrize("name", ["clean-bom-crlf.json", "clean-utf16.json", "clean.jsonl"])
def test_shared_clean_files(shared, name):
    examples = read_examples(shared / "cases" / name)
    assert len(examples) == 3 and examples == read_examples(shared / "cases" / "clean.json")


def test_shared_starter_files(shared):
    examples = read_examples(find_split(shared / "cases" / "starter", "train"))
    assert [example.answers[0].text for example in examples] == ["1871", "the river tane"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("duplicate-ids.json", "q1"), ("no-question.json", "q2.*`question`"), ("cut-off.json", "line 14")],
)
def test_shared_refusals(shared, name, message):
    path = shared / "cases" / name
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        require_unique_ids(read_examples(path), path)
