"""The cost of dropping a source word that is nearly always translated.

Such a word's *expected translations* are target words, one of which is in nearly every translation of a sentence that
has it: "nicht" or "kein" for "cannot". They are alternatives, which seldom occur together. Its *collocates*, such as
"kann", are aligned to it too, but come with one of those. The word is dropped if a translation has none of them, and
aligns it to nothing but collocates. Any other aligned word may be a synonym.

Only frequent words with many expected translations count, since no one rule is sure of those; and the words that share
their main one, as "cannot" may with "not". To insist on the others too loses BLEU.

    cost(word) = -log10 P(no expected translation | the source has the word)
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex

from induce.arrays import Arrays, Floats, Mask
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.text import Text
from induce.decode.search import NBest
from induce.localise.pair_aligner import plain_word, without_case
from induce.systems.search import Sentence

_LEAST_SENTENCES, _MOST_SENTENCES = 20, 1000  # of a word; and those of them that are read
_FREQUENT = 0.03  # of all sentences
_VARIED, _SENTENCES_EACH = 6, 200  # expected translations; a word with few sentences cannot show so many
_LETTER = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")  # whose tokens are letters, and so no words
_CANDIDATES, _MOST_EXPECTED = 40, 20
_LEAST_LIFT, _LEAST_GAIN, _MOST_TOGETHER = 4.0, 0.004, 0.25
_MOST_MISSED, _LEAST_COMPANY = 0.35, 0.05


def fit_expected_translations(corpus: ParallelCorpus) -> Arrays:
    """Learn the expected translations of source words from an aligned corpus."""
    from scipy.sparse import csr_array  # translating does without

    source, target = without_case(corpus.source), without_case(corpus.target)
    has_source, has_target = (
        csr_array(
            (np.ones(len(text.tokens), bool), text.tokens.copy(), text.offsets.copy()),
            (len(text), len(text.vocabulary)),
        )
        for text in (source, target)
    )
    for table in (has_source, has_target):
        table.sum_duplicates()
    sentences_of, sentences_with = has_source.tocsc(), np.bincount(has_target.indices, minlength=len(target.vocabulary))
    linked = source.tokens[corpus.links[:, 0]], target.tokens[corpus.links[:, 1]]
    links = csr_array((np.ones(len(corpus.links)), linked), (len(source.vocabulary), len(target.vocabulary)))
    is_word = np.array([any(map(str.isalpha, word)) for word in target.vocabulary], bool)

    rows, company, costs, grave = [], [], [], set[str]()
    for word in np.flatnonzero(np.diff(sentences_of.indptr) >= _LEAST_SENTENCES).tolist():
        if not any(map(str.isalpha, source.vocabulary[word])) or _LETTER.match(source.vocabulary[word]):
            continue
        sentences = sentences_of.indices[sentences_of.indptr[word] : sentences_of.indptr[word + 1]]
        seen = has_target[sentences[:: len(sentences) // _MOST_SENTENCES + 1]]
        # The candidates are the words that it is aligned to, and that are far commoner with it than without.
        own = links.indices[links.indptr[word] : links.indptr[word + 1]]
        share = np.bincount(seen.indices, minlength=len(is_word))[own] / seen.shape[0]
        elsewhere = (sentences_with[own] - share * len(sentences)) / max(len(source) - len(sentences), 1)
        order = (-share).argsort(kind="stable")
        candidates = own[order[(is_word[own] & (share > _LEAST_LIFT * elsewhere))[order]][:_CANDIDATES]]
        chosen, missed = _cover(seen[:, candidates].toarray())
        if missed <= _MOST_MISSED:
            rows.append([source.vocabulary[word], *(target.vocabulary[each] for each in candidates[chosen].tolist())])
            covered = seen[np.flatnonzero(seen[:, candidates[chosen]].sum(axis=1))]
            is_common = np.bincount(covered.indices, minlength=len(is_word))[own] >= _LEAST_COMPANY * covered.shape[0]
            company.append([target.vocabulary[each] for each in own[is_common].tolist()])
            costs.append(-math.log10(missed))
            is_varied = len(chosen) >= min(_VARIED, 1 + len(sentences) // _SENTENCES_EACH)
            grave.update(rows[-1][1:2] if is_varied and len(sentences) >= _FREQUENT * len(source) else ())
    kept = [number for number, row in enumerate(rows) if row[1] in grave]
    arrays = Text.of(rows[each] for each in kept).to_arrays("rows") | Text.of(company[each] for each in kept).to_arrays(
        "companions"
    )
    return arrays | {"costs": np.array(costs)[kept]}


def _cover(present: Mask) -> tuple[list[int], float]:
    """Cover [sentences, candidates] greedily. Return the chosen, and the share of new sentences that they will miss."""
    chosen, covered = list[int](), np.zeros(len(present), bool)
    while len(chosen) < _MOST_EXPECTED and present.size and not covered.all():
        gains, together = present[~covered].sum(axis=0), present[covered].sum(axis=0) / max(covered.sum(), 1)
        gains[together > _MOST_TOGETHER * gains / (~covered).sum()] = 0
        if gains.max() < max(2, _LEAST_GAIN * len(present)):
            break
        chosen.append(int(gains.argmax()))
        covered |= present[:, chosen[-1]]
    return chosen, ((~covered).sum() + len(chosen) + 1) / (len(present) + 2)


@dataclass(frozen=True, eq=False)
class ExpectedTranslations:
    """The table that `fit_expected_translations` makes. With no arrays, no word has any."""

    arrays: Arrays

    @cached_property
    def _by_word(self) -> dict[str, tuple[float, frozenset[str], frozenset[str]]]:
        """For each source word: the cost of dropping it, its expected translations and its collocates."""
        if not self.arrays:
            return {}
        rows, company = (Text.from_arrays(self.arrays, name) for name in ("rows", "companions"))
        words = zip(rows, company, self.arrays["costs"].tolist(), strict=True)
        return {word: (cost, frozenset(own), frozenset(others)) for (word, *own), others, cost in words}

    def costs(self, sentence: Sentence, found: NBest) -> Floats:
        """Return, as [translations, source words of the table], the cost of each word that a translation drops.

        A word of a fuzzy-match phrase may be translated in a new way, and has no cost.
        """
        source, free = sentence.tokens, set(sentence.tokens_outside_fuzzy_phrases())
        plain = {word: plain_word(word) for word in set().union(*found.translations)}
        wanted = [
            (at, *self._by_word[word])
            for at, word in enumerate(map(plain_word, source))
            if word in self._by_word and source[at] in free
        ]
        costs = np.zeros((len(found.translations), len(wanted)))
        for row, (tokens, links) in enumerate(zip(found.translations, found.sources, strict=True)):
            words = [plain[token] for token in tokens]
            for column, (place, cost, expected, collocates) in enumerate(wanted):
                if expected.isdisjoint(words):
                    aligned = (word for word, own in zip(words, links, strict=False) if place in own)
                    costs[row, column] = cost * all(word in collocates or not word[:1].isalnum() for word in aligned)
        return costs
