"""Processing a corpus in blocks gives the same result as processing it whole."""

import hashlib

import numpy as np
import pytest

from induce.arrays import pieces
from induce.corpus import occurrences
from induce.corpus.occurrences import Labelling, find_occurrences, format_spans
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.sample import sample_corpus
from induce.corpus.text import text
from induce.corpus.text.text import Text
from induce.formats.alignments.pharaoh import parse_alignment
from induce.pipeline.data import checksums_of

PAIRS = [
    (pair.source.split(), pair.target.split(), parse_alignment(pair.links)) for pair in sample_corpus()["train"][:40]
]
PAIRS = [([], [], []), *PAIRS[:20], ([], [], []), *PAIRS[20:], ([], [], [])]


def test_pieces_cover_the_items_within_the_limit():
    assert [(each.start, each.stop) for each in pieces(np.array([2, 0, 3, 9, 1, 1]), 5)] == [(0, 3), (3, 4), (4, 6)]


@pytest.mark.parametrize("size", [1, 30])
def test_phrases_and_sentences_do_not_depend_on_the_size_of_a_piece(monkeypatch, size):
    corpus = ParallelCorpus.of(*zip(*PAIRS, strict=True))

    def lines():
        found = find_occurrences(corpus, 5)
        return list(format_spans(corpus, found, Labelling.numbered(np.arange(len(found)) % 7, 7)))

    whole = lines()
    monkeypatch.setattr(occurrences, "_BLOCK_SIZE", size)
    monkeypatch.setattr(text, "_BLOCK_SIZE", size)
    assert lines() == whole and list(map(bool, whole)) == [bool(pair[0]) for pair in PAIRS]
    assert list(corpus.source) == [pair[0] for pair in PAIRS]


def test_emptying_sentences_gives_the_text_that_never_had_them():
    sentences, kept = [pair[1] for pair in PAIRS], np.arange(len(PAIRS)) % 5 == 3
    expected = Text.of(words * keep for words, keep in zip(sentences, kept.tolist(), strict=True)).to_arrays("")
    np.testing.assert_equal(Text.of(sentences).only(kept).to_arrays(""), expected)


def test_a_long_files_checksum_is_that_of_its_text():
    lines = list(map(str, range(25_000)))
    assert checksums_of({"a": lines}) == {"a": hashlib.sha256("\n".join(lines).encode()).hexdigest()}
