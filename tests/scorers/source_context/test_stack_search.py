"""The stack decoder with every source-context model, against all derivations, scored from definitions."""

import math
import random
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest

from induce.corpus.sample import sample_corpus
from induce.decode.extra_phrases import Candidate, ExtraPhrases
from induce.decode.search import OutputRequest, SearchSettings
from induce.decode.stack.decoder import StackDecoder
from induce.decode.stack.options import with_candidates
from tests.scorers.source_context.definitions import Definitions

pytestmark = pytest.mark.slow

SOURCES = [row.source.split() for row in sample_corpus()["dev"]]


@pytest.fixture(scope="module")
def system(system_with_models):
    return system_with_models("system=phrase")


def orientation(before, after):
    if before[1] == after[0]:
        return 0
    return 1 if after[1] == before[0] else 2 if after[0] > before[1] else 3


def every_path(table, sentence, left):
    if not left:
        yield []
    for entry in range(len(table)):
        for start in left:
            words = set(range(start, start + len(table.source[entry])))
            if words <= left and sentence[start : max(words) + 1] == table.source[entry]:
                yield from (
                    [(start, max(words) + 1, entry), *rest] for rest in every_path(table, sentence, left - words)
                )


def values_of(path, table, orientations, defined, length):
    values = Counter()
    for start, end, entry in path:
        links = table.links[table.target.offsets[entry] : table.target.offsets[entry + 1]].tolist()
        symbols = [[place] for place in range(start, end)]
        values.update(defined.of_rule(start, end, symbols, list(zip(table.target[entry], links, strict=True))))
    for first, second in combinations(path, 2):
        if second[0] < first[0]:
            values.update(defined.of_swap(range(*second[:2]), range(*first[:2])))
    for before, after in pairwise([(-1, 0, None), *path, (length, length + 1, None)]):
        kind = orientation(before, after)
        values.update({"AdjacentSwaps": kind == 1, "Jumps": kind > 1})
        values["OrientationBefore"] += 0 if after[2] is None else orientations[0, after[2], kind]
        values["OrientationAfter"] += 0 if before[2] is None else orientations[1, before[2], kind]
    return values


@pytest.mark.parametrize("seed", range(5))
def test_without_pruning_search_equals_brute_force(system, seed):
    draw, source_context = random.Random(seed), system.source_context()
    sentences = [words[start : start + draw.randint(2, 4)] for start, words in enumerate(draw.sample(SOURCES, 2))]
    copies = {(word,): [Candidate((word,), {"PassThrough": 1})] for words in sentences for word in words}
    table = with_candidates(system.model.table(sentences), copies, ["PassThrough"], "copy")
    decoder = StackDecoder(table, None, SearchSettings(0, pass_through=False), [], source_context=source_context)
    names = [name for name in decoder.feature_names[decoder.feature_names.index("RuleWords") :] if name != "Distortion"]
    weights = {name: draw.uniform(-1, 1) for name in names}
    lists = decoder.search(list(map(decoder.match, sentences)), weights, OutputRequest(30))
    for sentence, found in zip(sentences, lists, strict=True):
        best, defined, orientations = {}, Definitions(source_context, sentence), source_context.orientations(table)
        for path in every_path(table, sentence, set(range(len(sentence)))):
            values = values_of(path, table, orientations, defined, len(sentence))
            words = tuple(word for *_, entry in path for word in table.target[entry])
            best[words] = max(best.get(words, -math.inf), sum(weights[name] * values[name] for name in names))
        assert found.scores == pytest.approx(sorted(best.values(), reverse=True)[:30], abs=1e-4)
        assert found.scores == pytest.approx([best[tuple(words)] for words in found.translations], abs=1e-4)
        assert found.scores == pytest.approx(
            found.features @ [weights.get(n, 0) for n in decoder.feature_names], abs=1e-4
        )


@pytest.mark.parametrize("pop_limit", [1, 20])
def test_pruned_search_finishes_each_sentence_as_it_would_alone(system, pop_limit):
    sentences = [*SOURCES[:4], [], ["zebra"], SOURCES[0] * 20]
    decoder = system.open(system.language_model(), SearchSettings(pop_limit, distortion_limit=20), None)(
        sentences, ExtraPhrases()
    )
    weights = system.first_weights()
    together = decoder.search(list(map(decoder.match, sentences)), weights, OutputRequest(5))
    for sentence, found in zip(sentences, together, strict=True):
        [alone] = decoder.search([decoder.match(sentence)], weights, OutputRequest(5))
        assert found.translations and found.translations == alone.translations
        assert np.array_equal(found.features, alone.features)
