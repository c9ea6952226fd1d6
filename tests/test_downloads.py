"""Downloads, against a server on loopback. Every real address is replaced before each test."""

import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from squad_reader.data import downloads
from squad_reader.data.downloads import Source, ensure_glove, ensure_squad
from squad_reader.errors import UserError


def zipped(name, text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return buffer.getvalue()


FILES = {
    "train-v1.1.json": b"training questions",
    "dev-v1.1.json": b"dev questions",
    "glove.6B.zip": zipped("glove.6B.50d.txt", "ox 1 2\n"),
}


class Handler(BaseHTTPRequestHandler):
    """Serves /BEHAVIOUR/NAME."""

    def do_GET(self):
        _, behaviour, name = self.path.split("/")
        self.server.asked.append(behaviour)
        content = FILES[name]
        if behaviour == "missing":
            self.send_error(404)
        elif behaviour == "silent":
            self.server.finished.wait()
        elif behaviour != "hang-up":
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write({"whole": content, "altered": content[::-1]}.get(behaviour, content[:5]))
            if behaviour == "stalled":
                self.server.finished.wait()

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def serve(monkeypatch):
    """A function that gives each file one address per behaviour, and returns the list of behaviours asked for."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.finished = [], threading.Event()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def serve(*behaviours):
        root = f"http://127.0.0.1:{server.server_port}"
        sources = {
            name: [Source(f"{root}/{how}/{name}", len(data), hashlib.sha256(data).hexdigest()) for how in behaviours]
            for name, data in FILES.items()
        }
        monkeypatch.setattr(downloads, "SOURCES", sources)
        if {"silent", "stalled"} & set(behaviours):
            monkeypatch.setattr(downloads, "STALL_SECONDS", 0.3)
        return server.asked

    serve("missing")
    yield serve
    server.finished.set()
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once_and_quietly(serve, tmp_path, capfd):
    asked = serve("whole")
    for _ in range(2):
        assert ensure_squad(tmp_path / "data", "dev").read_bytes() == FILES["dev-v1.1.json"]
    assert asked == ["whole"]
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["dev-v1.1.json"]
    assert capfd.readouterr() == ("", "")


def test_the_users_own_files_are_used_as_they_are(serve, tmp_path):
    asked = serve("whole")
    for name in ("train-v1.1.json", "dev.context", "glove.6B.7d.txt"):
        (tmp_path / name).write_text("mine")
    paths = ensure_squad(tmp_path, "train"), ensure_squad(tmp_path, "dev"), ensure_glove(tmp_path, 7)
    assert [path.read_text() for path in paths] == ["mine"] * 3
    assert asked == []


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("cut", "cut off"),
        ("altered", "wrong checksum"),
        ("missing", "404 Client Error"),
        ("hang-up", "no connection"),
        ("silent", "no data for 0.3 seconds"),
        ("stalled", "no data for 0.3 seconds"),
    ],
)
def test_a_failure_is_named_and_leaves_nothing(serve, tmp_path, behaviour, cause):
    serve(behaviour)
    with pytest.raises(UserError, match=cause):
        ensure_squad(tmp_path, "train")
    assert not list(tmp_path.iterdir())


def test_the_error_says_how_to_go_on_offline(tmp_path):
    with pytest.raises(UserError) as raised:
        ensure_squad(tmp_path, "train")
    for part in (*FILES, str(tmp_path), "./get_started.sh", "--data_dir=sample --embeddings=learned"):
        assert part in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("behaviour", ["cut", "altered", "missing"])
def test_the_second_address_is_tried(serve, tmp_path, behaviour):
    asked = serve(behaviour, "whole")
    assert ensure_glove(tmp_path, 50).read_text() == "ox 1 2\n"
    assert asked == [behaviour, "whole"]


def test_an_archive_fetched_by_hand_is_unpacked(tmp_path):
    (tmp_path / "glove.6B.zip").write_bytes(zipped("glove.6B.100d.txt", "mine"))
    assert ensure_glove(tmp_path, 100).read_text() == "mine"


@pytest.mark.parametrize("content", [FILES["glove.6B.zip"][:40], zipped("other.txt", "")], ids=["cut", "other"])
def test_a_wrong_archive_is_named(tmp_path, content):
    (tmp_path / "glove.6B.zip").write_bytes(content)
    with pytest.raises(UserError, match=r"glove\.6B\.zip is damaged or lacks glove\.6B\.50d\.txt"):
        ensure_glove(tmp_path, 50)


def test_a_size_that_glove_lacks_is_refused_before_any_download(serve, tmp_path):
    asked = serve("whole")
    with pytest.raises(UserError, match="50, 100, 200, 300"):
        ensure_glove(tmp_path, 64)
    assert asked == []
