"""A trained Transformer, which translates tokens and scores translations. It imports torch when it is first used."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import regex

from induce.arrays import Arrays, Floats, Ints, pieces, ranges
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE
from induce.decode.extra_phrases import Terms
from induce.decode.search import MAX_PIECE, Sources
from induce.formats.storage.archive import prefixed, under
from induce.scorers.transformer.batch import END, PADDING
from induce.scorers.transformer.hypotheses import Hypothesis
from induce.scorers.transformer.subwords import COPY_MARK, Subwords, masked

if TYPE_CHECKING:
    from induce.scorers.transformer.network import Network

TRANSFORMER = "Transformer"  # the feature: log10 P(translation | source)

_SEARCHED_TOGETHER, _SCORED_TOGETHER = 10_000, 2_000  # subwords of all hypotheses in one batch
_MASKED = regex.compile(f"({GLUE}?{COPY_MARK}{GLUE}?)")


@dataclass(frozen=True, eq=False)
class Transformer:
    """The subwords and the weights of a Transformer, which runs on `device`."""

    subwords: Subwords
    weights: Arrays
    device: str = "cpu"

    @cached_property
    def _network(self) -> "Network":
        from induce.scorers.transformer.network import Network

        return Network.of(self.weights, self.subwords.outputs).to(self.device)

    def translate(self, sentences: Sequence[Sequence[str]], beam: int, terms: Terms) -> list[list[Hypothesis]]:
        """Return the distinct translations that beam search finds for each sentence, in no order.

        A sentence with no word to translate is copied, since the network would make some up.
        """
        searched = zip(sentences, self._searched(sentences, beam), strict=True)
        return [self._hypotheses(sentence, targets, terms) for sentence, targets in searched]

    def _hypotheses(self, sentence: Sequence[str], targets: list[list[str]], terms: Terms) -> list[Hypothesis]:
        """Score, align and unmask the translations of one sentence."""
        copied, found = self._copied(sentence), dict[tuple[str, ...], Hypothesis]()
        has_words = any(char.isalpha() for at, word in enumerate(sentence) if at not in copied for char in word)
        if not has_words:
            targets = [[masked(word) if at in copied else word for at, word in enumerate(sentence)]]
        for target, (score, attention) in zip(targets, self._forced(sentence, targets), strict=True):
            links = _links(target, attention, copied) if has_words else list(range(len(sentence)))
            words, sources = _unmasked(target, sentence, links, terms)
            found.setdefault(tuple(words), Hypothesis(words, score, sources))
        return list(found.values())

    def greedy(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Translate quickly: greedily, with copied words in the source's order, and only a long sentence's start."""
        sentences, translations = [sentence[:MAX_PIECE] for sentence in sentences], []
        for sentence, [target, *_] in zip(sentences, self._searched(sentences, 1), strict=True):
            copied = iter(self._copied(sentence))
            links = [next(copied) if COPY_MARK in word else -1 for word in target]
            translations.append(_unmasked(target, sentence, links, {})[0])
        return translations

    def log_probabilities(self, sentence: Sequence[str], translations: Sequence[list[str]], terms: Terms) -> Floats:
        """Return log10 P(translation | sentence) for translations from anywhere."""
        copies = [terms.get(sentence[at]) or (sentence[at].strip(GLUE),) for at in self._copied(sentence)]
        targets = [_with_masks(words, copies) for words in translations]
        return np.array([score for score, _ in self._forced(sentence, targets)])

    def _copied(self, sentence: Sequence[str]) -> list[int]:
        return [at for at, word in enumerate(sentence) if self.subwords.is_copied(word)]

    def _split_sources(self, sentences: Sequence[Sequence[str]]) -> tuple[Text, Ints]:
        text = Text.of(sentences)
        vocabulary = [masked(word) if self.subwords.is_copied(word) else word for word in text.vocabulary]
        return self.subwords.split(Text(vocabulary, text.tokens, text.offsets))

    def _searched(self, sentences: Sequence[Sequence[str]], beam: int) -> list[list[list[str]]]:
        """Return each sentence's translations, as words with the copied ones masked."""
        from induce.scorers.transformer.search import beam_search

        source, found = self._split_sources(sentences)[0], dict[int, list[list[int]]]()
        order = source.lengths.argsort(kind="stable")
        for rows in (order[part] for part in pieces(beam * (source.lengths[order] + 1), _SEARCHED_TOGETHER)):
            found.update(zip(rows.tolist(), beam_search(self._network, _padded(source, rows), beam), strict=True))
        return [[_words(self.subwords.joined(ids)) for ids in found[row]] for row in range(len(sentences))]

    def _forced(self, sentence: Sequence[str], targets: Sequence[list[str]]) -> list[tuple[float, Floats]]:
        """Return the score of each masked translation, and its alignment as [target words, source words + 1].

        No other sentence is in the batch, so none changes the rounding. The last column is for no word.
        """
        from induce.scorers.transformer.search import forced

        source, source_starts = self._split_sources([sentence])
        words, results = Text.of(targets), []
        target, starts = self.subwords.split(words)
        for part in pieces(target.lengths + 1, _SCORED_TOGETHER):
            rows = np.arange(part.start, part.stop)
            scores, attention = forced(self._network, _padded(source, np.zeros(1, np.int64)), _padded(target, rows))
            for row, score, own in zip(rows, scores, np.add.reduceat(attention, source_starts, axis=2), strict=True):
                own_starts = starts[words.offsets[row] : words.offsets[row + 1] + 1] - target.offsets[row]
                results.append((score / math.log(10), np.add.reduceat(own, own_starts)[:-1]))
        return results

    def to_arrays(self) -> Arrays:
        return prefixed("subwords", self.subwords.to_arrays()) | prefixed("weights", self.weights)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Transformer":
        return cls(Subwords.from_arrays(under("subwords", arrays)), under("weights", arrays))

    def __reduce__(self) -> tuple[object, ...]:
        """Send a worker process the arrays alone."""
        return Transformer.from_arrays, (self.to_arrays(),)


def _padded(text: Text, sentences: Ints) -> Ints:
    """Return some sentences as the rows of a table, each followed by END."""
    lengths = text.lengths[sentences]
    table = np.full((len(sentences), lengths.max() + 1), PADDING)
    table[ranges(0, lengths)] = text.chosen(sentences).tokens
    table[np.arange(len(sentences)), lengths] = END
    return table


def _words(line: str) -> list[str]:
    """Split a masked translation into words. Each COPY is a word, even where the network joined it to another."""
    return [part for word in line.split() for part in _MASKED.split(word) if part.strip(GLUE)]


def _links(target: list[str], attention: Floats, copied: list[int]) -> list[int]:
    """Return the source word of each target word, or -1. The masked words of the two sides are linked one to one."""
    from scipy.optimize import linear_sum_assignment

    links = attention.argmax(axis=1)
    links[links == attention.shape[1] - 1] = -1
    if copied:
        places = np.flatnonzero([COPY_MARK in word for word in target])
        rows, columns = linear_sum_assignment(attention[places][:, copied], maximize=True)
        links[places[rows]] = np.take(copied, columns)
    return list(links.tolist())


def _unmasked(target: list[str], sentence: Sequence[str], links: list[int], terms: Terms) -> tuple[list[str], Sources]:
    """Return a translation with its copied words and terms put in, and the source words of each of its words."""
    words, sources = list[str](), list[tuple[int, ...]]()
    for word, link in zip(target, links, strict=True):
        own = [word]
        if COPY_MARK in word:
            own = list(terms.get(sentence[link]) or [word.replace(COPY_MARK, sentence[link].strip(GLUE))])
        words += own
        sources += [(link,) if link >= 0 else ()] * len(own)
    return words, tuple(sources)


def _with_masks(words: list[str], copies: list[tuple[str, ...]]) -> list[str]:
    """Return a translation with each of the source's copied words and terms masked once, if it has them."""
    words = list(words)
    for copy in copies:
        bare, wanted = [word.strip(GLUE) for word in words], [word.strip(GLUE) for word in copy]
        if (at := next((at for at in range(len(words)) if bare[at : at + len(copy)] == wanted), None)) is not None:
            words[at : at + len(copy)] = [masked(words[at])]
    return words
