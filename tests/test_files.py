"""Reading text, atomic writes, caches and limits."""

import errno
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import squad_reader
from squad_reader import limits
from squad_reader.errors import UserError
from squad_reader.files import atomic_path, cached, clear_leftovers, fingerprint, nearest, read_text

TEXT = "Zoë\r\nran 🎉\nhome\r"


def start_python(program, *arguments):
    """Run `program` in another process, with the module's names at hand."""
    preamble = "import os, signal, sys, time\nfrom squad_reader.files import *\npath = Path(sys.argv[1])\n"
    environment = {**os.environ, "PYTHONPATH": str(Path(squad_reader.__file__).parents[1])}
    return subprocess.Popen([sys.executable, "-c", preamble + program, *arguments], env=environment)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def make_folder(path, name="new"):
    path.mkdir()
    (path / name).touch()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_read_text_decodes_and_keeps_line_ends(tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes(TEXT.encode(encoding))
    assert read_text(tmp_path / "a.txt") == TEXT


def test_read_text_reads_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[TEXT.encode()], daemon=True).start()
    assert read_text(tmp_path / "pipe") == TEXT


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("note.txt", r"note.txt does not exist. Did you mean notes.txt\?"),
        ("absent/x", "does not exist. Check the path"),
        ("notes.txt/x", "Cannot read .*Not a directory"),
        (".", "is a folder"),
        ("notes.txt", "notes.txt, line 2: not UTF-8"),
        ("/dev/zero", "larger than the limit of 100 bytes"),
    ],
)
def test_read_text_names_the_cause(tmp_path, name, message):
    (tmp_path / "notes.txt").write_bytes("The\ncafé is open".encode("latin-1"))
    with pytest.raises(UserError, match=message):
        read_text(tmp_path / name, limit=100)


def test_the_size_limit_is_inclusive(tmp_path):
    (tmp_path / "a").write_text("12345")
    assert read_text(tmp_path / "a", limit=5) == "12345"
    with pytest.raises(UserError, match="larger than"):
        read_text(tmp_path / "a", limit=4)


def test_check_lengths():
    limits.check_lengths("q" * limits.MAX_QUESTION_CHARACTERS, "word " * 500_000)
    with pytest.raises(UserError, match="question has 50,001 characters"):
        limits.check_lengths("q" * (limits.MAX_QUESTION_CHARACTERS + 1), "")
    with pytest.raises(UserError, match="context has 5,000,001 characters"):
        limits.check_lengths("", "c" * (limits.MAX_CONTEXT_CHARACTERS + 1))


def test_nearest():
    assert nearest("basline", ["fast", "baseline"]) == " Did you mean baseline?"
    assert nearest("zzz", ["fast", "baseline"]) == ""


def test_fingerprint_follows_the_file(tmp_path):
    path = tmp_path / "a"
    path.write_text("one")
    before, status = fingerprint(path), path.stat()
    assert fingerprint(path) == before
    path.write_text("two")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fingerprint(path) != before


def test_atomic_path_makes_parents_and_an_ordinary_file(tmp_path):
    path = tmp_path / "a" / "b" / "out.json"
    with atomic_path(path) as temporary:
        temporary.write_text("new")
        assert (temporary.parent, temporary.suffix, path.exists()) == (path.parent, ".json", False)
    (tmp_path / "ordinary").touch()
    assert path.read_text() == "new"
    assert path.stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    assert names(path.parent) == ["out.json"]


def test_atomic_path_replaces_a_folder(tmp_path):
    make_folder(tmp_path / "best", "old")
    with atomic_path(tmp_path / "best") as temporary:
        make_folder(temporary)
    assert (names(tmp_path), names(tmp_path / "best")) == (["best"], ["new"])


def test_atomic_path_never_replaces_a_folder_with_a_file(tmp_path):
    make_folder(tmp_path / "work", "old")
    with pytest.raises(UserError, match="Is a directory"), atomic_path(tmp_path / "work") as temporary:
        temporary.touch()
    assert (names(tmp_path), names(tmp_path / "work")) == (["work"], ["old"])


def test_atomic_path_keeps_links_and_pipes(tmp_path):
    (tmp_path / "link").symlink_to("real")
    with atomic_path(tmp_path / "link") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "new"
    os.mkfifo(tmp_path / "pipe")
    with atomic_path(tmp_path / "pipe") as temporary:
        assert temporary == tmp_path / "pipe"


@pytest.mark.parametrize(
    ("failure", "seen"), [(OSError(errno.ENOSPC, "No space left"), UserError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failed_write_keeps_the_old_file(tmp_path, failure, seen):
    (tmp_path / "out").write_text("old")
    with pytest.raises(seen), atomic_path(tmp_path / "out") as temporary:
        temporary.write_text("half")
        raise failure
    assert (names(tmp_path), (tmp_path / "out").read_text()) == (["out"], "old")


def test_a_write_clears_killed_writes_but_not_running_ones(tmp_path):
    program = "with atomic_path(path) as new:\n new.mkdir(); os.kill(os.getpid(), signal.SIGKILL)"
    with atomic_path(tmp_path / "running") as running:
        running.touch()
        assert start_python(program, tmp_path / "killed").wait() == -signal.SIGKILL
        with atomic_path(tmp_path / "next") as temporary:
            temporary.touch()
    assert names(tmp_path) == ["next", "running"]


def test_a_folder_comes_back_after_a_kill_between_the_two_renames(tmp_path):
    make_folder(tmp_path / "best", "old")
    program = "Path.replace = lambda *_: os.kill(os.getpid(), signal.SIGKILL)\nwith atomic_path(path) as p: p.mkdir()"
    assert start_python(program, tmp_path / "best").wait() == -signal.SIGKILL
    clear_leftovers(tmp_path)
    assert (names(tmp_path), names(tmp_path / "best")) == (["best"], ["old"])


def test_processes_that_share_a_cold_cache_build_it_once(tmp_path):
    program = """
def build(folder):
    (path.parent / f"builder-{os.getpid()}").touch()
    folder.mkdir()
    time.sleep(0.5)
    (folder / "whole").touch()
assert (cached(path, build) / "whole").exists()
"""
    processes = [start_python(program, tmp_path / "cache") for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert [name.split("-")[0] for name in names(tmp_path)] == ["builder", "cache"]


def test_a_failed_build_leaves_nothing(tmp_path):
    def build(folder):
        make_folder(folder)
        raise UserError("bad input")

    with pytest.raises(UserError, match="bad input"):
        cached(tmp_path / "cache", build)
    assert names(tmp_path) == []
    assert names(cached(tmp_path / "cache", make_folder)) == ["new"]
