"""Input that is not plain text, and output that is not a plain file."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from induce.cli.streams import input_groups, write_output
from induce.errors import InputError

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, pipes and modes")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", '# note\nmsgid ""\nmsgstr ""\n', "is a PO file"),
        ("a.txt", '\ufeff<?xml version="1.0"?>\n<xliff/>', "is XML"),
        ("a", '{\n "title": "Open"\n}', "is JSON"),
        ("a", "1\r\n00:00:01,000 --> 00:00:02,000\r\n", "subtitles"),
        ("A.TMX", "text", "not plain text"),
        ("a.txt", "one\rtwo\r", "CR alone"),
        ("a.txt", "one\rtwo\r" * 200_000, "CR alone"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_not_plain_text_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content.encode())
    with pytest.raises(InputError, match=message):
        input_groups(str(tmp_path / name))


def test_text_with_markup_in_it_is_plain_and_a_large_file_comes_in_groups(tmp_path):
    lines = ["<b>Open</b> {name}", "# A heading", *["some words " * 10] * 20_000]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    groups = list(input_groups(str(tmp_path / "a.txt")))
    assert len(groups) > 1 and [line for group in groups for line in group] == lines


@posix
def test_output_goes_through_links_and_keeps_the_mode(tmp_path):
    real = tmp_path / "real"
    real.write_text("old")
    real.chmod(0o640)
    (tmp_path / "soft").symlink_to(real)
    write_output(str(tmp_path / "soft"), ["one"])
    assert (
        real.read_text() == "one\n" and (tmp_path / "soft").is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
    )
    (tmp_path / "hard").hardlink_to(real)
    write_output(str(tmp_path / "hard"), ["two"])
    with pytest.raises(ZeroDivisionError):
        write_output(str(tmp_path / "hard"), (str(1 / number) for number in (1, 0)))
    assert real.read_text() == "two\n" and len(list(tmp_path.iterdir())) == 3


@posix
def test_output_goes_through_a_pipe_and_a_descriptor(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as reader:
        heard = reader.submit(pipe.read_text)
        write_output(str(pipe), ["one"])
        assert heard.result() == "one\n" and pipe.is_fifo()
    with (tmp_path / "log").open("a") as file:
        print("before", file=file, flush=True)
        write_output(f"/dev/fd/{file.fileno()}", ["after"])
    assert (tmp_path / "log").read_text() == "before\nafter\n"
