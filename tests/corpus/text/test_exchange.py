import random

import numpy as np

from induce.corpus.text.exchange import word_classes
from induce.corpus.text.signatures import SignatureVocabulary
from induce.corpus.text.text import Text


def likelihood(text, classes):
    """Return the class bigram model's log-likelihood, less the part that does not depend on the classes."""
    pairs = np.zeros((classes.max() + 2,) * 2)
    for words in text:
        path = [-1, *(classes[text.ids[word]] for word in words), -1]
        np.add.at(pairs, (path[:-1], path[1:]), 1)
    return (pairs * np.log(pairs.clip(1))).sum() - 2 * pairs.sum(axis=1) @ np.log(pairs.sum(axis=1).clip(1))


def test_no_single_move_raises_the_likelihood():
    draw = random.Random(0)
    text = Text.of(draw.choices("abcdefghijkl", range(1, 13), k=draw.randrange(1, 7)) for _ in range(60))
    classes = word_classes(text, 4)
    for word in range(len(classes)):
        for other in range(4):
            moved = np.where(np.arange(len(classes)) == word, other, classes)
            assert likelihood(text, moved) <= likelihood(text, classes) + 1e-6


def test_planted_classes_are_recovered():
    draw = random.Random(0)
    text = Text.of([f"{tag}{draw.randrange(8)}" for tag in draw.choice(["dnv", "dnvdn"])] for _ in range(300))
    found = {(word[0], number) for word, number in zip(text.vocabulary, word_classes(text, 3), strict=True)}
    assert len(found) == len({number for _, number in found}) == 3


def test_an_unknown_word_stands_for_its_shape_and_ending():
    spellings = SignatureVocabulary.of(Text.of([["the", f"{letter}alking", f"{letter}9"] for letter in "abcdefghijkl"]))
    names = [spellings.names[number] for number in spellings.numbers(["the", "running", "42", "¿"])]
    assert names == ["the", " a ing", " 9", " "]
