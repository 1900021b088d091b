import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from induce.corpus.tanaka import CHECKSUMS, download_missing
from induce.errors import InputError
from induce.formats.text import open_bytes

SUM = hashlib.sha256(b"text\n").hexdigest()


@pytest.fixture
def origin(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "train.ja").write_bytes(b"text\n")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_only_missing_files_are_downloaded(origin, tmp_path):
    folder = tmp_path / "corpus"
    folder.mkdir()
    for name in ("dev.ja", "test.ja.gz"):
        (folder / name).write_text("mine")
    download_missing(folder, origin, dict.fromkeys(["train.ja", "dev.ja", "test.ja"], SUM))
    found = {path.name: path.read_text() for path in folder.iterdir()}
    assert found == {"train.ja": "text\n", "dev.ja": "mine", "test.ja.gz": "mine"}


@pytest.mark.parametrize(
    ("checksums", "message"),
    [({"train.ja": "0" * 64}, "not the expected"), ({"dev.ja": SUM}, "put dev.ja into")],
)
def test_a_failed_download_leaves_nothing(origin, tmp_path, checksums, message):
    with pytest.raises(InputError, match=message):
        download_missing(tmp_path / "corpus", origin, checksums)
    assert not list((tmp_path / "corpus").iterdir())


def test_the_checksums_are_those_of_the_corpus(shared):
    for name, checksum in CHECKSUMS.items():
        with open_bytes(shared / f"data/tanaka-ja-en/{name}.gz") as stream:
            assert hashlib.sha256(stream.read()).hexdigest() == checksum
