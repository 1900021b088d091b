import numpy as np
import pytest

from induce.cluster.fit import fit
from induce.corpus.text.spans import all_spans
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.graph.annotators import WordClasses, spelled
from induce.graph.slots import Slots
from induce.metrics.labels import contingency, many_to_one
from induce.run.config.clustering import GraphConfig
from induce.run.config.slots import PLACES
from tests.cluster.graphs import FUSED
from tests.cluster.models import MODELS, planted, slot_graph


def test_each_place_has_its_word_and_never_one_from_another_sentence():
    text = Text.of([list("abcdefg"), [], ["h"], list("ij")])
    spans, word_of = all_spans(text, 7), dict(zip(spelled("word", text) + 1, "abcdefghij", strict=True))
    places, found = Slots([*(f"word@{place}" for place in PLACES), "length"], []).read(text, spans)
    values = np.stack([place.combinations[column, 0] for place, column in zip(places, found.T, strict=True)], axis=1)
    read = {
        "abcdefghij"[start:end]: "".join(word_of.get(value, "_") for value in row[:-1]) + str(row[-1])
        for start, end, row in zip(spans.start, spans.end, values, strict=True)
    }
    expected = {"cde": "abcddefg3", "b": "_ab__bcd1", "abcdefg": "__abfg__5", "h": "__h__h__1", "ij": "__ijij__2"}
    assert expected.items() <= read.items()


@pytest.mark.parametrize(
    ("annotation", "same", "other"),
    [
        ("suffix3", "sing", "walks"),
        ("prefix2", "was", "talking"),
        ("shape", "dog", "Walking"),
        ("word", "walking", "a"),
    ],
)
def test_a_spelled_value_means_the_same_in_every_text(annotation, same, other):
    [known], found = spelled(annotation, Text.of([["walking"]])), spelled(annotation, Text.of([[other, same]]))
    assert found[0] != known == found[1]


def test_an_unknown_word_goes_by_its_lower_case_and_then_by_its_spelling_and_neighbours():
    text = Text.of(line.split() for line in ("is walking", "is talking", "is singing", "the cats", "the dogs"))
    known = [{"is": 0, "the": 1}.get(word, 2 + word.endswith("s")) for word in text.vocabulary]
    classes = WordClasses.of(text, [4], [np.array(known)])
    lines = {"is CATS": 3, "eating": 2, "rats": 3, "is zebra": 2, "the zebra": 3}
    new = Text.of(map(str.split, lines))
    assert classes.annotate(new)["class4"][new.offsets[1:] - 1].tolist() == list(lines.values())


@pytest.mark.parametrize("name", ["em", "pr", "vb", "pitman_yor"])
def test_the_old_models_learn_from_slots(name):
    phrases = planted(100)
    graph, edge = slot_graph(phrases, ["prefix1@first", "class4@first"])
    truth = np.array(["danv".index(word[0]) for word in phrases.text.vocabulary])[phrases.text.tokens]
    labels = fit(MODELS[name], graph, FUSED, 6, 30, 4).labels[edge]
    assert many_to_one(contingency(truth[phrases.spans.start], labels)) > 98


@pytest.mark.parametrize(
    ("slots", "message"),
    [
        (["class24"], "class24@PLACE"),
        (["class24@middle"], "one of: left2"),
        (["tag@left"], "annotation from: word"),
        (["class0@left"], "annotation from"),
        (["state900@left"], "limit is state500"),
        ([], "has 0 slots"),
        (["encoder@first"], "graph.encoder"),
    ],
)
def test_a_mistaken_slot_is_named(slots, message):
    with pytest.raises(InputError, match=message):
        GraphConfig(slots=slots).check()
