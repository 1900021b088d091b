import subprocess
import sys

import pytest

from induce.corpus import align as module
from induce.corpus.align import ALIGNERS
from induce.corpus.sample import sample_corpus
from induce.corpus.symmetrize import align_every_word, by_vote, grow_diag_final_and
from induce.corpus.text.text import Text
from induce.formats.alignments.pharaoh import parse_alignment

pytestmark = pytest.mark.slow

PAIRS = sample_corpus()["train"][:400]
# The library reserves the word NULL.
SOURCES = [["NULL" if word == "ka" else word for word in pair.source.split()] for pair in PAIRS]
TARGETS = [pair.target.split() for pair in PAIRS]


def align(sources, targets, *how, **named):
    return list(module.align(Text.of(sources), Text.of(targets), *how, **named))


def test_grow_diag_final_and():
    forward, backward = [(0, 0), (1, 1), (4, 4), (0, 6)], [(0, 0), (2, 1), (4, 5), (7, 7)]
    assert grow_diag_final_and(forward, backward) == [(0, 0), (1, 1), (2, 1), (4, 4), (7, 7)]


@pytest.mark.parametrize("aligner", ALIGNERS)
def test_alignments_are_mostly_right_and_stay_on_their_lines(aligner):
    found = align([[], ["a"] * 2000, *SOURCES], [["a"], ["a"], *TARGETS], aligner, seed=1, workers=1)
    assert found[:2] == [[], []]
    true = [parse_alignment(pair.links) for pair in PAIRS]

    def f1(alignments):
        right = sum(len(set(a) & set(b)) for a, b in zip(alignments, true, strict=True))
        return 2 * right / sum(map(len, alignments + true))

    diagonal = [[(i, i * len(e) // len(f)) for i in range(len(f))] for f, e in zip(SOURCES, TARGETS, strict=True)]
    assert f1(found[2:]) > max(0.6, 2 * f1(diagonal))


def test_alignments_depend_on_the_seed_and_not_on_workers():
    first, second, other = (align(SOURCES, TARGETS, "eflomal", *how) for how in ((1, 1), (1, 2), (2, 1)))
    assert first == second != other


def test_a_large_corpus_is_aligned_in_even_shards(monkeypatch):
    sources, targets = [*SOURCES[:99], []], [*TARGETS[:99], ["a"]]
    alone = align(sources, targets, "fast_align", 1, 1)
    monkeypatch.setattr(module, "_PIECE_WORDS", sum(map(len, sources + targets)) + 50)
    assert align(sources * 2, targets * 2, "fast_align", 1, 2) == alone * 2


def test_a_vote_keeps_majority_links_and_adds_minority_links_for_unaligned_words():
    alignments = [
        [(0, 0), (1, 1), (2, 2)],
        [(0, 0), (1, 1), (2, 2)],
        [(0, 0), (1, 1), (0, 1)],
        [(0, 0), (0, 1)],
        [(5, 5)],
    ]
    assert by_vote(alignments) == [(0, 0), (1, 1), (2, 2)]


def test_stems_align_forms_that_each_occur_once():
    nouns = [f"{letter}noun" for letter in "abcdefgh"]
    pairs = [(one, two) for one in nouns for two in nouns if one != two]
    sources = [[f"{one}{n}x", f"{two}{n}y"] for n, (one, two) in enumerate(pairs)]
    targets = [[one.upper(), two.upper()][:: (-1) ** n] for n, (one, two) in enumerate(pairs)]
    expected = [[(0, n % 2), (1, 1 - n % 2)] for n in range(len(pairs))]
    assert align(sources, targets, "eflomal", 1, 1, stems=[4, 5]) == expected


def test_an_entry_of_a_dictionary_has_every_word_aligned():
    assert align_every_word([], 1, 2) == [(0, 0), (0, 1)]
    assert align_every_word([(1, 0), (2, 2)], 4, 3) == [(0, 0), (1, 0), (1, 1), (2, 2), (3, 2)]


INTERRUPTED = """
import os, signal, sys, threading
from induce.corpus.align import align
from induce.corpus.text.text import Text
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs inherit it as ignored
text = Text.of([str(row * column % 997) for column in range(20)] for row in range(5000))
timer = threading.Timer(1, os.killpg, (0, signal.SIGINT))
timer.start()
try:
    list(align(text, text, "eflomal", 0, 2, stems=[1, 2, 3]))
except KeyboardInterrupt:
    sys.exit("interrupted")
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_ctrl_c_ends_aligning_with_no_traceback():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, start_new_session=True, timeout=60)
    assert done.stderr == b"interrupted\n"
