from induce.corpus.sample import SIZES, sample_corpus
from induce.formats.alignments.pharaoh import check_alignment, parse_alignment
from induce.formats.treebanks.trees import parse_tree


def test_the_sample_is_fixed_and_consistent():
    parts = sample_corpus()
    assert parts == sample_corpus()
    assert {name: len(pairs) for name, pairs in parts.items()} == SIZES
    pairs = [pair for part in parts.values() for pair in part]
    assert len({pair.source for pair in pairs}) == len(pairs)
    for pair in pairs:
        assert parse_tree(pair.tree).leaves == pair.target.split()
        check_alignment(parse_alignment(pair.links), len(pair.source.split()), len(pair.target.split()))
