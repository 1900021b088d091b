"""A corpus that looks wrong gets warnings, and a correct one gets none."""

from pathlib import Path

import pytest

from induce.corpus.dataset import HeldOut, Lines, TrainingFiles
from induce.corpus.sanity_checks import warn_of_mistakes
from induce.formats.text import read_lines

CORPORA = ["libreoffice-en-fr", "libreoffice-en-fi", "chromium-ur-en", "tatoeba-zh-en", "kyoto-ja-en", "tanaka-ja-en"]


@pytest.fixture
def warnings(caplog):
    def warnings(source, target, languages=("en", "fr"), **parts):
        caplog.clear()
        parts = {name: HeldOut(own, [[line] for line in other]) for name, (own, other) in parts.items()}
        warn_of_mistakes([TrainingFiles(Lines(Path("s"), source), Lines(Path("t"), target))], parts, languages, None)
        return caplog.text

    return warnings


def sides(shared, name, part="train"):
    return [list(read_lines(shared / "data" / name / f"{part}.{code}.gz")) for code in name.split("-")[1:]]


@pytest.mark.parametrize("name", CORPORA)
def test_real_corpora_get_no_warning(shared, warnings, name):
    assert warnings(*sides(shared, name), tuple(name.split("-")[1:]), dev=sides(shared, name, "dev")) == ""


def test_each_mistake_is_named_with_a_count(shared, warnings):
    en, fr = (side[:1000] for side in sides(shared, "libreoffice-en-fr"))
    assert "of 1,000 training pairs seem to have their sides swapped" in warnings(fr, en)
    assert "of 1,000 training pairs seem to have their sides swapped" in warnings(
        en[:900] + fr[900:], fr[:900] + en[900:]
    )
    assert "of 100 dev pairs seem to have their sides" in warnings(
        en[100:], fr[100:], ("de", "nl"), dev=(fr[:100], en[:100])
    )
    assert "About 400 of 999 pairs of s and t seem to be shifted by 1, from near line 501" in warnings(
        en[:-1], fr[:500] + fr[501:]
    )
    assert "seem to be shifted" in warnings(en, fr[::-1])
    assert "have a target that is not in the script of ru" in warnings(en, fr, ("en", "ru"))
    assert "30 of 50 test pairs are also in training" in warnings(en[20:], fr[20:], test=(en[:50], fr[:50]))
