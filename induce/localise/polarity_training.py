"""Learning the tables of polarity.py from an aligned corpus, starting from each language's seeds.

A negator is enforced only if the corpus nearly always renders it by a word. So nothing is asked of a language that
negates by an affix, or of a pair of languages with no seeds.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from induce.arrays import Arrays, Ints, Mask
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.negation import NegationSeeds
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE
from induce.formats.storage.archive import pack_strings
from induce.localise.pair_aligner import without_case
from induce.localise.polarity import STEM, polarity_form

_OFTEN = 3  # sentences
_NEAR = (-1, 0, 1, 2)  # the words around a negator whose translations may render it
# The share of a word's sentences in which it alone must stand for a negator.
_RENDERS, _RENDERS_IF_RARE, _RENDERS_IF_PREFIXED = 0.15, 0.5, 0.03
_RELIABLE, _EVIDENCE = 0.75, 10  # the share of its sentences in which a negator is rendered; and how many show that
_NEARLY_ALL = 0.9
_MOSTLY, _USUAL = 0.6, 0.1  # shares of a word's alignment links
_FUNCTION_WORDS = 30  # the most frequent words


def fit_polarity(corpus: ParallelCorpus, source_seeds: NegationSeeds, target_seeds: NegationSeeds) -> Arrays:
    """Return the arrays of `Polarity`."""
    texts, seeds = (
        (without_case(corpus.source, polarity_form), without_case(corpus.target, polarity_form)),
        (source_seeds, target_seeds),
    )
    ways = _Direction(*texts, corpus.links), _Direction(*texts[::-1], corpus.links[:, ::-1])
    seeded = [
        set(filter(own.is_negator, {*text.vocabulary, *own.negators})) for text, own in zip(texts, seeds, strict=True)
    ]
    negators = [seeded[side] or ways[side].aligned_with(seeded[1 - side]) for side in (0, 1)]
    tables: list[dict[str, Any]] = []
    for side, way in enumerate(ways):
        own, other = seeds[side], seeds[1 - side]
        is_negative = way.negative_others(negators[1 - side], other)
        renderings = way.renderings(negators[side], is_negative, other.prefixes)
        enforced, idioms = way.reliable(negators[side], is_negative, renderings)
        licences = [*negators[1 - side], *renderings, *way.renderings(own.particles, is_negative, ())]
        tables.append(
            {"negators": enforced, "idioms": idioms, "renderings": [*negators[1 - side], *renderings]}
            | {"particles": own.particles if enforced else (), "partners": own.partners, "licences": licences}
        )
    for side, way in enumerate(ways):
        lexical = set(tables[1 - side]["renderings"]) - negators[side]
        opposites = way.opposites(
            lexical, (seeds[side].prefixes, seeds[1 - side].prefixes), negators[side], set(tables[side]["renderings"])
        )
        tables[side] = {name: sorted(set(words)) for name, words in tables[side].items()} | {"opposites": opposites}
    return {"tables": pack_strings(list(map(json.dumps, tables)))}


@dataclass(frozen=True, eq=False)
class _Direction:
    """An aligned corpus of plain words, seen from one of its sides."""

    own: Text
    other: Text
    links: Ints  # [links, 2]: a position in `own` and one in `other`

    @cached_property
    def _by_position(self) -> Ints:
        return self.links[self.links[:, 0].argsort(kind="stable")].T.copy()

    def _aligned(self, start: int, end: int) -> list[str]:
        """Return the other side's words that are aligned to a range of positions."""
        positions = self._by_position[1, slice(*self._by_position[0].searchsorted([start, end]))]
        return [self.other.vocabulary[word] for word in self.other.tokens[positions].tolist()]

    @cached_property
    def _translations(self) -> dict[str, Counter[str]]:
        """For each word, its alignment links to each word of the other side."""
        keys = self.own.tokens[self.links[:, 0]].astype(np.int64) << 32 | self.other.tokens[self.links[:, 1]]
        found = defaultdict[str, Counter[str]](Counter)
        for key, count in zip(*(each.tolist() for each in np.unique(keys, return_counts=True)), strict=True):
            found[self.own.vocabulary[key >> 32]][self.other.vocabulary[key & 0xFFFFFFFF]] = count
        return found

    def _places(self, words: Collection[str]) -> Iterator[tuple[int, int]]:
        """Yield the position and the sentence of each occurrence of some words."""
        positions = np.flatnonzero(_occurs(self.own, words))
        return zip(positions.tolist(), self.own.sentence_of(positions).tolist(), strict=True)

    def aligned_with(self, others: set[str]) -> set[str]:
        """Return the words that are often aligned to some words of the other side, and seldom occur without one."""
        counts, is_beside = self.own.counts(), _sentences_with(self.other, others)
        links = {word: sum(own[each] for each in others & own.keys()) for word, own in self._translations.items()}
        likely = (word for word, count in links.items() if count >= max(_OFTEN, _RENDERS * counts[word]))
        found = ((word, _sentences_with(self.own, [word])) for word in likely)
        return {word for word, own in found if len(own & is_beside) >= max(_EVIDENCE, _NEARLY_ALL * len(own))}

    def negative_others(self, negators: Collection[str], seeds: NegationSeeds) -> set[int]:
        """Return the sentences whose other side has a negator, or a particle with a partner."""
        found = [_sentences_with(self.other, words) for words in (negators, seeds.particles, seeds.partners)]
        return found[0] | (found[1] & found[2])

    def renderings(self, negators: Collection[str], is_negative: set[int], prefixes: tuple[str, ...]) -> Counter[str]:
        """Return the words that stand for a negator where the other side has none, by greedy cover, with counts."""
        sentences_of = defaultdict[str, set[int]](set)
        for position, sentence in self._places(negators):
            if sentence not in is_negative:
                first, last = self.own.offsets[sentence : sentence + 2].tolist()
                for word in self._aligned(max(position + _NEAR[0], first), min(position + _NEAR[-1] + 1, last)):
                    sentences_of[word].add(sentence)
        is_positive = ~np.isin(np.arange(len(self.other)), list(is_negative)).repeat(self.other.lengths)
        counts = np.bincount(self.other.tokens[is_positive], minlength=len(self.other.vocabulary))
        chosen, explained = Counter[str](), set[int]()
        totals = {
            word: counts[self.other.ids[word]]
            for word in sentences_of
            if word.strip(GLUE)[:1].isalpha() and word not in negators
        }
        for word in sorted(totals, key=lambda word: (-(len(sentences_of[word]) ** 2) / totals[word], word)):
            gain = len(sentences_of[word] - explained)
            share = (
                _RENDERS_IF_PREFIXED
                if _stem(word, prefixes, self.other)
                else _RENDERS
                if gain >= _OFTEN
                else _RENDERS_IF_RARE
            )
            if gain >= share * totals[word]:
                chosen[word] = gain
                explained |= sentences_of[word]
        return chosen

    def reliable(
        self, negators: set[str], is_negative: set[int], renderings: Counter[str]
    ) -> tuple[set[str], set[str]]:
        """Return the negators that the corpus nearly always renders, and the idioms in which it does not."""
        rendered = is_negative | _sentences_with(self.other, renderings)
        surely = is_negative | _sentences_with(self.other, [word for word in renderings if renderings[word] >= _OFTEN])
        uses = []
        for position, sentence in self._places(negators):
            words, at = self.own[sentence], position - int(self.own.offsets[sentence])
            uses.append((words[at], set(map(" ".join, pairwise(words[max(at - 1, 0) : at + 2]))), sentence))
        if sum(sentence in surely for *_, sentence in uses) < _MOSTLY * len(uses) or not (uses or is_negative):
            return set(), set()
        seen = Counter(pair for _, pairs, _ in uses for pair in pairs)
        missed = Counter(pair for _, pairs, sentence in uses if sentence not in rendered for pair in pairs)
        idioms = {pair for pair, count in missed.items() if count >= max(_OFTEN, seen[pair] / 2)}
        literal = [(word, sentence in rendered) for word, pairs, sentence in uses if idioms.isdisjoint(pairs)]
        seen, kept = Counter(word for word, _ in literal), Counter(word for word, is_kept in literal if is_kept)
        return {word for word in negators if seen[word] < _EVIDENCE or kept[word] >= _RELIABLE * seen[word]}, idioms

    def opposites(
        self,
        lexical: set[str],
        prefixes: tuple[tuple[str, ...], tuple[str, ...]],
        negators: set[str],
        renderings: set[str],
    ) -> dict[str, tuple[list[str], list[str]]]:
        """Return the opposites and the true translations of words with a negative sense.

        Such a word is one of the `lexical` renderings of the other side's negators, or a prefix and a known stem. An
        opposite of it is a translation that mostly comes with a negation, or else is the stem's own.
        `prefixes` are those of this side, and of the other.
        """
        stems = {word: stem for word in self.own.vocabulary if (stem := _stem(word, prefixes[0], self.own))}
        frequent = {word for word, _ in Counter(self.other.counts()).most_common(_FUNCTION_WORDS)}
        is_negative, has_negator = _sentences_with(self.other, renderings), _sentences_with(self.own, negators)
        uses = defaultdict[str, list[tuple[set[str], int]]](list)
        for position, sentence in self._places(lexical | stems.keys()):
            uses[self.own.vocabulary[self.own.tokens[position]]].append(
                (set(self._aligned(position, position + 1)), sentence)
            )
        found, of_family = {}, defaultdict[str, set[str]](set)  # the forms of a word share their opposites
        for word, own in sorted(uses.items()):
            of_stem = self._translations[stems[word]] if word in stems else Counter[str]()
            bare = {each[:STEM] for each, count in of_stem.items() if count >= _USUAL * of_stem.total()}
            seen = Counter(each for aligned, _ in own for each in aligned if each.strip(GLUE)[:1].isalpha())
            seen = Counter(
                {each: count for each, count in seen.items() if each not in frequent and each not in renderings}
            )
            negated = Counter(
                each for aligned, at in own if at in is_negative and at not in has_negator for each in aligned
            )
            suspects = {
                each
                for each in seen
                if each[:STEM] in bare
                or (word in lexical and negated[each] > max(_MOSTLY * seen[each], word not in stems))
            }
            suspects = {
                each for each in suspects if each[:STEM] != word[:STEM] and not _stem(each, prefixes[1], self.other)
            }
            true = seen.keys() - suspects
            # What often stands for the word with nothing to negate it is no opposite, as "moins" for "unless".
            alone = Counter(
                each for aligned, at in own if at not in is_negative and true.isdisjoint(aligned) for each in aligned
            )
            opposites = {each for each in suspects if alone[each] < max(_OFTEN, seen[each] / 2)}
            found[word] = opposites, seen.keys() - opposites
            of_family[word[: STEM + 2]] |= opposites
        return {
            word: (sorted(own | of_family[word[: STEM + 2]] - true), sorted(true))
            for word, (own, true) in found.items()
        }


def _stem(word: str, prefixes: tuple[str, ...], text: Text) -> str:
    """Return the word of a text that a word is made of after one of some prefixes, or "" if there is none."""
    stems = (word.removeprefix(prefix) for prefix in prefixes if word.startswith(prefix))
    return next((stem for stem in stems if len(stem) > 2 and stem in text.ids), "")


def _occurs(text: Text, words: Collection[str]) -> Mask:
    return np.isin(text.tokens, [text.ids[word] for word in words if word in text.ids])


def _sentences_with(text: Text, words: Collection[str]) -> set[int]:
    return set(text.sentence_of(np.flatnonzero(_occurs(text, words))).tolist())
