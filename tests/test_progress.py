import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from tqdm import tqdm

from induce.progress import progress, showing_progress

ITEMS = [1, 2, 3]


def counted():
    return progress(ITEMS, "Counting", "numbers")


def test_there_is_no_bar_and_no_need_of_tqdm_unless_progress_is_asked_for(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm", None)
    assert counted() is ITEMS


def test_progress_can_be_an_occasional_plain_line(monkeypatch, capsys):
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    monkeypatch.setattr("time.monotonic", iter([0, 10, 31, 31, 40]).__next__)
    with showing_progress(as_lines=True):
        assert list(counted()) == ITEMS
    monkeypatch.undo()
    assert capsys.readouterr().err == "Counting: 2 of 3 numbers\n"


def test_bars_are_shown_within_the_block_alone():
    with pytest.raises(ZeroDivisionError), showing_progress():
        with showing_progress(False):
            assert counted() is ITEMS
        with ThreadPoolExecutor(1) as other_thread:
            assert other_thread.submit(counted).result() is ITEMS
        bar = counted()
        assert isinstance(bar, tqdm) and list(bar) == ITEMS
        raise ZeroDivisionError
    assert counted() is ITEMS
