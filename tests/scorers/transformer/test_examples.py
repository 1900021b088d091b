"""What the Transformer is trained on: subwords, masks, batches and synthetic pairs."""

from collections import Counter

import numpy as np
import pytest

from induce.corpus.occurrences import Labelling, find_occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.sample import sample_corpus
from induce.corpus.text.text import Text
from induce.scorers.transformer.batch import COPY, END, PADDING
from induce.scorers.transformer.examples import Examples
from induce.scorers.transformer.subwords import Subwords
from induce.scorers.transformer.synthetic import Synthesiser


def corpus_of(rows):
    source, target = (Text.of(row[side].split() for row in rows) for side in (0, 1))
    links = [
        (source.offsets[pair] + int(i), target.offsets[pair] + int(j))
        for pair, row in enumerate(rows)
        for i, j in (link.split("-") for link in row[2].split())
    ]
    return ParallelCorpus(source, target, np.array(links))


def linked_words(corpus):
    sides = zip((corpus.source, corpus.target), corpus.links.T, strict=True)
    return set(zip(*([text.vocabulary[word] for word in text.tokens[at]] for text, at in sides), strict=True))


@pytest.fixture(scope="module")
def corpus():
    return corpus_of([(row.source, row.target, row.links) for row in sample_corpus()["train"][:300]])


@pytest.fixture(scope="module")
def subwords(corpus):
    return Subwords.from_arrays(Subwords.fit(corpus.source, corpus.target, merges=40).to_arrays())


def test_subwords_spell_any_word(subwords):
    words = ["the", "unheard", "ψ日本", "<unk>", "</s>", "ｆｕｌｌ"]
    assert subwords.joined(subwords.split(Text.of([words]))[0].tokens.tolist()).split() == words


def test_words_that_training_cannot_have_taught_are_copied(subwords):
    assert list(map(subwords.is_copied, ["the", "tehe", "ψ", "%s", "1984", "a" * 61, "▁"])) == [False] * 2 + [True] * 5


def test_a_copied_word_is_masked_on_both_sides_and_aligned():
    corpus = corpus_of([("open %s in %d", "%d ouvre %s", "0-1")])
    examples = Examples.of(corpus, Subwords.fit(corpus.source, corpus.target), np.random.default_rng(0))
    source, target = (np.flatnonzero(text.tokens == COPY) for text in (examples.source, examples.target))
    assert len(source) == len(target) == 2
    assert examples.aligned[1, target].tolist() == (source[::-1] + 1).tolist()


def test_batches_have_every_pair_once_with_its_alignment(corpus, subwords):
    generator = np.random.default_rng(0)
    examples, found = Examples.of(corpus, subwords, generator), Counter()
    for batch in examples.batches(np.array([16, 16]), 128, generator):
        for source, target, aligned in zip(batch.source, batch.target, batch.aligned.swapaxes(0, 1), strict=True):
            starts = [np.append(0, np.flatnonzero(side == END) + 1) for side in (source, target)]
            assert (source[starts[0][-1] :] == PADDING).all()
            for i, j, k, m in zip(starts[0][:-1], starts[0][1:] - 1, starts[1][:-1], starts[1][1:] - 1, strict=True):
                found[tuple(source[i:j]), tuple(target[k:m]), tuple(aligned[:, k:m].ravel() - i)] += 1
    sources, targets = (np.split(text.tokens, text.offsets[1:-1]) for text in (examples.source, examples.target))
    links = (own.ravel() for own in np.split(examples.aligned, examples.target.offsets[1:-1], axis=1))
    assert found == Counter(tuple(map(tuple, pair)) for pair in zip(sources, targets, links, strict=True))


@pytest.fixture(scope="module")
def synthesiser(corpus):
    occurrences = find_occurrences(corpus, 10)
    return Synthesiser(
        corpus, occurrences, Labelling(labels=occurrences.target.lengths, names=[f"X{n}" for n in range(11)])
    )


def test_a_synthetic_pair_has_another_phrase_of_the_same_label_on_both_sides(corpus, synthesiser):
    pairs = synthesiser.pairs(synthesiser.draw(200, np.random.default_rng(3)))
    for number, sample in enumerate(synthesiser.samples(200, 3)):
        real = [(*before, *old, *after) for before, old, _, after in (sample["source"], sample["target"])]
        assert any(real == [tuple(corpus.source[n]), tuple(corpus.target[n])] for n in range(len(corpus)))
        for side in ("source", "target"):
            before, _, new, after = sample[side]
            assert getattr(pairs, side)[number] == [*before, *new, *after]
        assert len(sample["target"][1]) == len(sample["target"][2])  # which is the label here
    assert linked_words(pairs) <= linked_words(corpus)
    assert (pairs.source.sentence_of(pairs.links[:, 0]) == pairs.target.sentence_of(pairs.links[:, 1])).all()


def test_rare_words_are_put_in_more_often_than_they_are_taken_out(corpus, synthesiser):
    drawn, counts = synthesiser.draw(2000, np.random.default_rng(0)), np.bincount(corpus.source.tokens)
    replaced, inserted = (counts[corpus.source.tokens[synthesiser.occurrences.source.start[rows]]] for rows in drawn)
    assert inserted.mean() < 0.9 * replaced.mean()
