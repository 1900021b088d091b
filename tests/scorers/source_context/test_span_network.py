import numpy as np
import pytest

from induce.corpus.occurrences import Labelling, find_occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.scorers.sample import Sample
from induce.scorers.source_context.span_network import KEPT, SWAPPED, SpanNetwork
from induce.scorers.source_context.span_training import fit_span_network


def corpus_of(count):
    """A noun phrase, another, and a verb that goes between them. `x` is `P` after `a`, and `Q` after `b`."""
    generator, sources, targets = np.random.default_rng(0), [], []
    for first, second, verb in zip(
        *(generator.choice(list(words), count) for words in ("ab", "cd", "vw")), strict=True
    ):
        sources.append([first, "x", second, verb])
        targets.append([first.upper(), "P" if first == "a" else "Q", verb.upper(), second.upper()])
    return ParallelCorpus.of(sources, targets, [[(0, 0), (1, 1), (2, 3), (3, 2)]] * count)


def labelled(corpus):
    """Phrases that hold the verb have category 1."""
    occurrences = find_occurrences(corpus, 10)
    return occurrences, Labelling.numbered((occurrences.source.end % 4 == 0).astype(np.int32), 2)


@pytest.mark.slow
def test_the_stored_network_predicts_units_swaps_categories_and_words():
    corpus = corpus_of(1000)
    sample = Sample.of(corpus, 1)
    fitted = fit_span_network(sample, [], sample.categories(*labelled(corpus)), 1)
    network, words = SpanNetwork.from_arrays(fitted.to_arrays(), sample.vocabularies), sample.vocabularies
    reading = network.predict("bxcv")
    row = {span: row for row, span in enumerate(zip(reading.spans.start, reading.spans.end, strict=True))}
    assert [span for span in row if reading.span_odds[row[span]] < 0] == [(0, 3), (1, 3)]
    assert [span for span in row if reading.order[row[span], SWAPPED] > max(reading.order[row[span], KEPT], -1)] == [
        (2, 4)
    ]
    assert [reading.category[row[span]].argmax() for span in ((0, 2), (2, 3), (2, 4), (3, 4))] == [0, 0, 1, 1]
    p, q = network.choices.of(words.source.numbers(["x", "x"]), words.target.numbers(["P", "Q"]))
    assert reading.choice[1, q] > 0.5 > -2 > reading.choice[1, p]


def test_a_sample_keeps_the_links_and_the_categories_of_its_pairs(monkeypatch):
    monkeypatch.setattr("induce.scorers.sample.MOST_WORDS", 100)
    corpus = corpus_of(60)
    sample = Sample.of(corpus, 1)
    assert list(sample.corpus.source) == [corpus.source[row] for row in sample.rows] and len(sample.rows) == 25
    assert np.array_equal(sample.corpus.links, corpus_of(25).links)
    found, (occurrences, labelling) = sample.categories(*labelled(corpus)), labelled(sample.corpus)
    assert np.array_equal([found.source.start, found.source.end], [occurrences.source.start, occurrences.source.end])
    assert np.array_equal(found.category, labelling.labels)
