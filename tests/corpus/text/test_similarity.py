import random

import pytest
from rapidfuzz.distance import Levenshtein

from induce.corpus.text.similarity import SimilaritySearch
from induce.corpus.text.text import Text


@pytest.mark.parametrize("count", [1, 8, 500])
def test_the_index_finds_what_comparing_every_sentence_finds(count):
    draw = random.Random(count)
    sentences = [draw.choices("aaabbcdefgh", k=draw.randint(0, 12)) for _ in range(400)]
    search = SimilaritySearch.from_arrays(SimilaritySearch.of(Text.of(sentences)).to_arrays())
    for query in [[], ["unknown"], *(draw.choices("aabcdexy", k=draw.randint(1, 12)) for _ in range(40))]:
        scores = [(row, Levenshtein.normalized_similarity(query, each)) for row, each in enumerate(sentences) if each]
        assert search.closest(query, count) == sorted((s for s in scores if s[1]), key=lambda s: -s[1])[:count]
