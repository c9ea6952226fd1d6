"""Parsing and caching word vectors."""

import gzip
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given

from file_strategies import damaged
from squad_reader.data import vector_files, vectors
from squad_reader.data.vectors import load_vectors
from squad_reader.errors import UserError

PLAIN = 'of 1 2.5\n# -3 4e-1\n" 5 6\nnan 7 8\n“ 9 0\n1902 1 1\n'
WORDS = ["of", "#", '"', "nan", "“", "1902"]
TABLE = np.array([[1, 2.5], [-3, 0.4], [5, 6], [7, 8], [9, 0], [1, 1]], np.float32)


def load(folder, content, name="vectors.txt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_vectors(folder / name, folder / "cache")


@pytest.fixture(autouse=True, scope="module")
def small_blocks():
    """Make even these files span several blocks."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vector_files, "_BLOCK_NUMBERS", 6)
        yield


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.rstrip(),
        PLAIN.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace(" ", "\t"),
        PLAIN.replace(" ", "  "),
        "6 2\n" + PLAIN.replace("\n", " \n"),
        PLAIN + "of 0 0\n",
    ],
    ids=["plain", "no last newline", "windows", "utf-16", "tabs", "two spaces", "header", "duplicate"],
)
def test_every_form_gives_the_same_vectors(tmp_path, content):
    loaded = load(tmp_path, content)
    assert loaded.words == WORDS
    np.testing.assert_array_equal(loaded.table, TABLE, strict=True)
    assert isinstance(loaded.table, np.memmap) and not loaded.table.flags.writeable
    assert sorted(path.name for path in loaded.folder.iterdir()) == ["vectors.npy", "words.json"]


def test_words_may_hold_whitespace(tmp_path):
    words = ["<unk>", "at home", ". . .", "5\xa0km", "\x85", "\u2028"]
    assert load(tmp_path, "".join(f"{word} 1 2\n" for word in words)).words == words


def test_a_header_that_counts_other_rows_gets_a_warning(tmp_path, caplog):
    assert load(tmp_path, "9 2\n" + PLAIN).words == WORDS
    assert "has 6 rows, but its first line says 9" in caplog.text


@pytest.mark.parametrize("row", ["ox", "ox 1", "ox 1 2 3", "ox 1 x", "ox 1 nan", "ox inf 1", "ox 1 1e99", "ox 1,5 2"])
def test_a_bad_row_is_refused_by_its_line(tmp_path, row):
    with pytest.raises(UserError, match=r"vectors\.txt, line 8: expected a word and then 2 finite numbers"):
        load(tmp_path, f"{PLAIN}\n{row}\nmill 1 2\n")
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "holds no vectors"),
        ("6 2\n", "holds no vectors"),
        ("x" * 1_000_001, "line 1: longer than 1,000,000"),
        (gzip.compress(PLAIN.encode(), mtime=0), "not UTF-8"),
    ],
    ids=["empty", "header alone", "endless line", "compressed"],
)
def test_a_wrong_file_is_refused(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, content)


def test_a_missing_file_gets_a_hint(tmp_path):
    load(tmp_path, PLAIN)
    with pytest.raises(UserError, match=r"Did you mean vectors\.txt"):
        load_vectors(tmp_path / "vector.txt", tmp_path / "cache")


def test_a_file_is_parsed_once(tmp_path, monkeypatch):
    load(tmp_path, PLAIN)
    monkeypatch.delattr(vectors, "read_blocks")
    assert load_vectors(tmp_path / "vectors.txt", tmp_path / "cache").words == WORDS


def test_a_changed_file_replaces_its_own_cache_only(tmp_path):
    other = load(tmp_path, PLAIN, "other.txt")
    load(tmp_path, PLAIN)
    changed = load(tmp_path, PLAIN.replace("of", "to"))
    assert changed.words[0] == "to"
    assert set((tmp_path / "cache").iterdir()) == {other.folder, changed.folder}


@pytest.mark.parametrize("name", ["vectors.npy", "words.json"])
def test_a_damaged_cache_is_named(tmp_path, name):
    path = load(tmp_path, PLAIN).folder / name
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(UserError, match=r"damaged.*Delete that folder"):
        load_vectors(tmp_path / "vectors.txt", tmp_path / "cache")


@given(damaged(PLAIN.encode()))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, content):
    with suppress(UserError):
        loaded = load(tmp_path_factory.mktemp("vectors"), content)
        assert len(set(loaded.words)) == len(loaded.table) and np.isfinite(loaded.table).all()


@pytest.mark.parametrize(
    ("name", "more_words"),
    [
        ("plain.txt", []),
        ("crlf.txt", []),
        ("header.vec", []),
        ("spaced-words.txt", [". . .", ".\xa0."]),
        ("own-unk.txt", ["<unk>"]),
    ],
)
def test_shared_cases(shared, tmp_path, name, more_words):
    loaded = load_vectors(shared / "cases" / "vectors" / name, tmp_path)
    assert loaded.words == ["the", "mill", "”", "nan", *more_words]
    assert loaded.table[0] == pytest.approx([0.1, 0.2, 0.3])


def test_shared_cut_row(shared, tmp_path):
    with pytest.raises(UserError, match=r"cut-row\.txt, line 5"):
        load_vectors(shared / "cases" / "vectors" / "cut-row.txt", tmp_path)
