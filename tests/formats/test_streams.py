"""Input that is not plain text, and output that is not a plain file."""

import errno
import os
import shutil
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
        ("a.md", "Text.\n" * 20_000 + "```python\nprint(table)\n```\n", "line 20001: .*fenced block.*Weblate"),
        ("a", "- Run:\n  ~~~ {.sh}\n  open file\n  ~~~\n", "fenced block.*Weblate"),
        ("a.md", "---\r\ntitle: Open\r\n---\r\nText.\r\n", "front matter.*Weblate"),
        ("a.md", '+++\ntitle = "Open"\n+++\n', "front matter.*Weblate"),
        ("a", "en:\n  open: Open the file\n", "YAML.*Weblate"),
        ("a", '/* Menu */\n"open" = "Open the file";\n', "strings.*Weblate"),
        ("a.ini", "text", "Weblate"),
        ("a", "; Menus\n[Main menu]\nOpen = Open the file\n", "keys and values.*Weblate"),
        ("a", "# Menus\nfile.open: Open the \\\n  red \\\n  file\n", "keys and values.*Weblate"),
        ("a", "open=Open the file\nclose = Close it\n", "keys and values.*Weblate"),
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


@pytest.mark.parametrize(
    "content",
    [
        "max_length=5 is the default.",
        "x = 1 is one.\ny = 2 is two.\nTotal = price + tax",
        "error: no such file\nwarning: the disk is full",
        "[Music]\nJohn: Hello there.\nMary: Hello.",
        "---\nNote that this is a rule.\n---",
        "Type ``` to open a block.\n```code``` is inline.\n~~~ Welcome ~~~\n``` opens a block.",
        "(a) Open the file (or not).\n(b) Close it.",
    ],
)
def test_ordinary_sentences_are_never_refused(tmp_path, content):
    (tmp_path / "a").write_text(content)
    assert list(input_groups(str(tmp_path / "a"), reads_trees=True)) == [content.split("\n")]


@pytest.mark.parametrize(
    "content",
    [
        "( (S (NP (-NONE- *))\n   (VP (VB Open) (NN it))))\n((NN Tea))\n",
        "# sent_id = 1\n1\tOpen\t_\tVERB\t_\t_\t0\t_\t_\t_\n2\tit\t_\tPRON\t_\t_\t1\t_\t_\t_\n\n1\tTea" + "\t_" * 8,
    ],
    ids=["treebank", "conllu"],
)
def test_labelling_reads_the_sentences_of_trees_from_a_file_and_standard_input(tmp_path, monkeypatch, content):
    (tmp_path / "a").write_text(content)
    with (tmp_path / "a").open() as file:
        monkeypatch.setattr("sys.stdin", file)
        for name in (str(tmp_path / "a"), None):
            assert [line for group in input_groups(name, reads_trees=True) for line in group] == ["Open it", "Tea"]


@posix
@pytest.mark.parametrize("fails_at", ["growing", "overwriting"])
def test_a_full_disk_leaves_a_linked_file_intact_or_our_whole_copy(tmp_path, monkeypatch, fails_at):
    def copy_until_full(source, target, copy=shutil.copyfileobj):
        if bool(target.tell()) == (fails_at == "growing"):
            target.write(source.read(2))
            raise OSError(errno.ENOSPC, "No space left on device")
        copy(source, target)

    (tmp_path / "a").write_text("old\n")
    (tmp_path / "b").hardlink_to(tmp_path / "a")
    monkeypatch.setattr(shutil, "copyfileobj", copy_until_full)
    with pytest.raises(OSError, match="No space left") as failure:
        write_output(str(tmp_path / "a"), ["new and longer"])
    others = [path for path in tmp_path.iterdir() if path.name not in ("a", "b")]
    if fails_at == "growing":
        assert (tmp_path / "a").read_text() == "old\n" and not others
    else:
        assert others[0].read_text() == "new and longer\n" and str(others[0]) in str(failure.value)
