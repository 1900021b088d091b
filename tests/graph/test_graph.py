import random
from itertools import combinations

import numpy as np
import pytest

from induce.corpus.occurrences import find_occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.errors import InputError
from induce.formats.alignments.pharaoh import parse_alignment
from induce.graph.concordance import context_names, phrase_names
from induce.graph.graph import build_graph
from induce.metrics.labels import conditional_entropy, contingency
from induce.pipeline.data import prepare_dataset, read_inputs
from induce.run.config.data import DataConfig


def test_the_papers_sentence_pair_gives_its_phrases_and_contexts():
    source, target = "今天 有 棒球 比赛 吗 ?", "are there any baseball games today ?"
    corpus = ParallelCorpus.of([source.split()], [target.split()], [parse_alignment("1-0 1-1 1-2 2-3 3-4 0-5 4-6 5-6")])
    graph, _ = build_graph(corpus, find_occurrences(corpus, 10), "both", 2)
    edges = dict(zip(phrase_names(graph, graph.phrase), context_names(graph, graph.context), strict=True))
    assert edges.items() >= {
        (
            "今天 有 棒球 比赛 <SPLIT> are there any baseball games today",
            "<s> <s> <PHRASE> 吗 ? <SPLIT> <s> <s> <PHRASE> ? </s>",
        ),
        ("今天 <SPLIT> today", "<s> <s> <PHRASE> 有 棒球 <SPLIT> baseball games <PHRASE> ? </s>"),
        ("有 <SPLIT> are there any", "<s> 今天 <PHRASE> 棒球 比赛 <SPLIT> <s> <s> <PHRASE> baseball games"),
        ("比赛 <SPLIT> games", "有 棒球 <PHRASE> 吗 ? <SPLIT> any baseball <PHRASE> today ?"),
    }


@pytest.mark.parametrize("longest", [1, 3, 10])
def test_occurrences_equal_brute_force(longest):
    draw = random.Random(longest)
    sizes = [(draw.randrange(8), draw.randrange(8)) for _ in range(200)]
    links = [[(i, j) for i in range(m) for j in range(n) if draw.random() < 0.15] for m, n in sizes]
    corpus = ParallelCorpus.of([["s"] * m for m, _ in sizes], [["t"] * n for _, n in sizes], links)
    expected = []
    for sentence, ((m, n), pairs) in enumerate(zip(sizes, links, strict=True)):
        for a, b in combinations(range(m + 1), 2):
            for c, d in combinations(range(n + 1), 2):
                consistent = all((a <= i < b) == (c <= j < d) for i, j in pairs)
                tight = {a, b - 1} <= {i for i, _ in pairs} and {c, d - 1} <= {j for _, j in pairs}
                if consistent and tight and max(b - a, d - c) <= longest:
                    expected.append((sentence, a, b, c, d))
    found = find_occurrences(corpus, longest)
    source, target = corpus.source.offsets[found.sentence], corpus.target.offsets[found.sentence]
    columns = [found.source.start - source, found.source.end - source]
    columns += [found.target.start - target, found.target.end - target]
    assert len(expected) > 50
    assert list(zip(found.sentence, *columns, strict=True)) == expected


def test_a_corpus_with_no_phrase_pair_is_refused():
    corpus = ParallelCorpus.of([["a"]], [["b", "c"]], [[(0, 0), (0, 1)]])
    with pytest.raises(InputError, match="max_phrase_length"):
        build_graph(corpus, find_occurrences(corpus, 1))


@pytest.mark.slow
def test_the_tanaka_graph_has_the_known_counts(shared):
    config = DataConfig(source="ja", target="en", dir=str(shared / "data/tanaka-ja-en"))
    dataset = prepare_dataset(read_inputs(config, 1, False), config, 1, 1)
    occurrences = find_occurrences(dataset.train, 10)
    graph, edge = build_graph(dataset.train, occurrences)
    assert graph.counts.is_coalesced()
    assert (len(edge), *graph.counts.shape, len(graph.count)) == (588_480, 247_758, 93_885, 407_924)
    assert graph.count.sum() == 588_480
    table = contingency(dataset.syntax.category_of(occurrences.target), np.zeros(len(edge), int))
    assert (table.sum(), np.count_nonzero(table)) == (324_556, 62)
    assert conditional_entropy(table) == pytest.approx(4.106, abs=5e-4)
