import math
import random
from collections import Counter
from dataclasses import replace

import pytest

from induce.corpus.parallel import ParallelCorpus
from induce.errors import InputError
from induce.grammar.counted_pairs import CountedPairs, IndexedCorpus
from induce.grammar.ebmt.hybrids import PhraseModel
from induce.grammar.moses import format_table, read_table
from induce.grammar.phrase_pairs import consistent_pairs
from induce.grammar.word_table import WordModel, word_tables


def phrase_model(corpus, max_length, most_occurrences=0):
    index = replace(IndexedCorpus.of(corpus), most_occurrences=most_occurrences)
    counted = CountedPairs.of(index, consistent_pairs(corpus, max_length), "phrase")
    return PhraseModel(CountedPairs.from_arrays(counted.to_arrays(), index))


def random_pairs(seed):
    draw, pairs = random.Random(seed), []
    for _ in range(12):
        source, target = (draw.choices(words, k=draw.randint(1, 6)) for words in ("abc", "xyz"))
        links = {(draw.randrange(len(source)), draw.randrange(len(target))) for _ in range(draw.randint(1, 4))}
        pairs.append((source, target, sorted(links)))
    return pairs


def by_definition(pairs, longest):
    def spans(words):
        return [range(i, j) for i in range(len(words)) for j in range(i + 1, min(i + longest, len(words)) + 1)]

    return Counter(
        (tuple(source[i] for i in one), tuple(target[j] for j in two))
        for source, target, links in pairs
        for one in spans(source)
        for two in spans(target)
        if any(i in one for i, _ in links) and all((i in one) == (j in two) for i, j in links)
    )


def entries_of(table):
    return {
        (tuple(table.source[entry]), tuple(table.target[entry])): {
            name: float(values[entry]) for name, values in table.features.items()
        }
        for entry in range(len(table))
    }


@pytest.mark.parametrize("seed", range(8))
def test_phrase_pairs_and_their_frequencies_follow_the_definition(seed):
    pairs = random_pairs(seed)
    corpus, counts = ParallelCorpus.of(*zip(*pairs, strict=True)), by_definition(pairs, 3)
    model = phrase_model(corpus, 3)
    entries = entries_of(model.table(list(corpus.source)))
    assert entries.keys() == counts.keys() and model.sizes() == {"entries": len(counts)}
    for (source, target), features in entries.items():
        of_source = sum(count for pair, count in counts.items() if pair[0] == source)
        of_target = sum(count for pair, count in counts.items() if pair[1] == target)
        assert features["EgivenF"] == pytest.approx(math.log10(of_source / counts[source, target]), abs=1e-3)
        assert features["FgivenE"] == pytest.approx(math.log10(of_target / counts[source, target]), abs=1e-3)
        assert features["LooseLinks"] == 0
    assert entries_of(model.table([pairs[0][0]])).items() <= entries.items()


def test_a_table_holds_only_the_words_of_its_entries_and_of_the_input():
    pairs = [([f"s{number}"], [f"t{number}"], [(0, 0)]) for number in range(20)]
    corpus = ParallelCorpus.of(*zip(*pairs, strict=True))
    for model in (phrase_model(corpus, 3), WordModel(corpus, word_tables(corpus))):
        table = model.table([["s7", "t3", "new"]])
        assert (table.source.vocabulary, table.target.vocabulary) == (["s7"], ["t3", "t7"])
        assert table.as_in_contexts(table.target, 1).tokens.tolist() == [7]


def test_a_word_has_fertilities_and_takes_insertions_that_were_seen_before_it():
    pairs = [
        (["not", "do"], ["ne", "pas"], [(0, 0), (0, 1)]),
        (["not", "cats"], ["non", "les", "chats"], [(0, 0), (1, 2)]),
    ]
    corpus = ParallelCorpus.of(*zip(*pairs, strict=True))
    entries = entries_of(WordModel(corpus, word_tables(corpus)).table([["do", "not", "cats"]]))
    assert {(" ".join(source), " ".join(target)) for source, target in entries} == {
        *(("not", target) for target in ("ne", "pas", "non", "ne pas")),
        *(("do", ""), ("cats", "chats"), ("cats", "les chats")),
    }
    assert entries[("not",), ("ne", "pas")]["LexEgivenF"] == pytest.approx(2 * math.log10(3), abs=1e-3)
    assert entries[("cats",), ("les", "chats")]["Inserted"] == entries[("do",), ()]["Deleted"] == 1


def test_a_table_survives_a_round_trip_with_words_that_look_like_markup(tmp_path):
    corpus = ParallelCorpus.of(
        [["|||", "[X]", "a"]] * 2, [["<s>", "|||", "b"], ["c", "d", "e"]], [[(0, 1), (1, 0)]] * 2
    )
    table = phrase_model(corpus, 7).table(list(corpus.source))
    (tmp_path / "table").write_text("\n".join(format_table(table)))
    again = read_table(tmp_path / "table")
    assert again.links.tolist() == table.links.tolist()
    for (pair, features), (other, read) in zip(entries_of(table).items(), entries_of(again).items(), strict=True):
        assert pair == other
        assert {name: read.get(name, 0) for name in features} == pytest.approx(features, abs=1e-5)


def test_tables_of_moses_are_read_in_their_old_and_new_forms(tmp_path):
    (tmp_path / "old").write_text("das haus ||| the house ||| 0.1 0.01 1 0 2.718\n\n")
    (tmp_path / "new").write_text("das haus ||| the house ||| 0.1 0.01 1 0 ||| 0-0 1-1 ||| 3 2 1 ||| ||| {{Tree x}}\n")
    scores = {"FgivenE": 1, "LexFgivenE": 2, "EgivenF": 0, "LexEgivenF": 43}
    pair = ("das", "haus"), ("the", "house")
    assert entries_of(read_table(tmp_path / "new"))[pair] == pytest.approx(scores)
    assert entries_of(read_table(tmp_path / "old"))[pair] == pytest.approx(scores | {"PhraseModel_4": -0.43425}, 1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no phrase pairs"),
        ("a ||| b", "line 1: expected source"),
        ("a ||| b ||| 1 1\na ||| c ||| 1", "line 2: expected 2 scores"),
        ("a ||| b ||| -2.5", "not their logarithms"),
        ("a ||| b ||| 0,5", "is not a number"),
        ("a ||| b ||| 1 ||| 0-1", "out of range"),
        ("a [X] ||| b [X] ||| 1", "hierarchical"),
        ("a " * 31 + "||| b ||| 1", "limit of 30 words"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, message):
    (tmp_path / "table").write_text(text)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "table")


def test_a_frequent_phrase_is_counted_on_a_sample_and_scaled_up():
    targets = [["x"]] * 300 + [["y"]] * 100 + [["z"]] * 3
    corpus = ParallelCorpus.of([["a"]] * 400 + [["b"]] * 3, targets, [[(0, 0)]] * 403)
    exact, sampled = (phrase_model(corpus, 1, most).table([["a", "b"]]) for most in (0, 20))
    assert list(sampled.target) == list(exact.target) and len(exact) == 3
    for name, values in exact.features.items():
        assert sampled.features[name] == pytest.approx(values), name
