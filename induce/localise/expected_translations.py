"""What it costs to drop a word that is nearly always translated.

A source word's *witnesses* are target words, one of which is in nearly every translation of a sentence that has it:
"nicht" or "kein" for "cannot". They are alternatives, which seldom occur together. Its *companions*, such as "kann",
are linked to it too, but come with a witness. A word is dropped if the translation has no witness, and links it to
nothing but companions. A link to any other word may be to a synonym.

Only the frequent words with many witnesses count, since no one rule is sure of those; and the words that share their
main witness, as "cannot" may with "not". To insist on the others too loses BLEU.

    cost(word) = -log10 P(the translation has no witness | the source has the word)
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from induce.arrays import Arrays, Floats, Mask
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE
from induce.decode.extra_phrases import without_offers
from induce.decode.search import NBest

_LEAST_SENTENCES, _MOST_SENTENCES = 20, 1000  # of a word; and those of them that are read
_FREQUENT = 0.03  # of all sentences
_VARIED, _SENTENCES_A_WITNESS = 6, 200  # witnesses; a word with few sentences cannot show so many
_CANDIDATES, _MOST_WITNESSES = 40, 20
_LEAST_LIFT, _LEAST_GAIN, _MOST_TOGETHER = 4.0, 0.004, 0.25
_MOST_MISSED, _LEAST_COMPANY = 0.35, 0.05


def plain_word(word: str) -> str:
    return word.strip(GLUE).casefold()


def without_case(text: Text) -> Text:
    ids: dict[str, int] = {}
    numbers = np.array([ids.setdefault(plain_word(word), len(ids)) for word in text.vocabulary], np.int32)
    return Text(list(ids), numbers[text.tokens], text.offsets)


def fit_expected_translations(corpus: ParallelCorpus) -> Arrays:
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
        if not any(map(str.isalpha, source.vocabulary[word])):
            continue
        sentences = sentences_of.indices[sentences_of.indptr[word] : sentences_of.indptr[word + 1]]
        seen = has_target[sentences[:: len(sentences) // _MOST_SENTENCES + 1]]
        # The candidates are the words that it is linked to, and that are far commoner with it than without.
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
            is_varied = len(chosen) >= min(_VARIED, 1 + len(sentences) // _SENTENCES_A_WITNESS)
            grave.update(rows[-1][1:2] if is_varied and len(sentences) >= _FREQUENT * len(source) else ())
    kept = [number for number, row in enumerate(rows) if row[1] in grave]
    arrays = Text.of(rows[each] for each in kept).to_arrays("rows") | Text.of(company[each] for each in kept).to_arrays(
        "companions"
    )
    return arrays | {"costs": np.array(costs)[kept]}


def _cover(present: Mask) -> tuple[list[int], float]:
    """Greedily, from [sentences, candidates]. Also the share of new sentences that they are likely to miss."""
    chosen, covered = list[int](), np.zeros(len(present), bool)
    while len(chosen) < _MOST_WITNESSES and present.size and not covered.all():
        gains, together = present[~covered].sum(axis=0), present[covered].sum(axis=0) / max(covered.sum(), 1)
        gains[together > _MOST_TOGETHER * gains / (~covered).sum()] = 0
        if gains.max() < max(2, _LEAST_GAIN * len(present)):
            break
        chosen.append(int(gains.argmax()))
        covered |= present[:, chosen[-1]]
    return chosen, ((~covered).sum() + len(chosen) + 1) / (len(present) + 2)


@dataclass(frozen=True, eq=False)
class ExpectedTranslations:
    """From the arrays of `fit_expected_translations`. With none, no word has any."""

    arrays: Arrays

    @cached_property
    def _by_word(self) -> dict[str, tuple[float, frozenset[str], frozenset[str]]]:
        """Its cost, its witnesses and its companions."""
        if not self.arrays:
            return {}
        rows, company = (Text.from_arrays(self.arrays, name) for name in ("rows", "companions"))
        words = zip(rows, company, self.arrays["costs"].tolist(), strict=True)
        return {word: (cost, frozenset(own), frozenset(others)) for (word, *own), others, cost in words}

    def costs(self, source: Sequence[str], found: NBest) -> Floats:
        """[translations, source words that have witnesses]: a word's cost, where a translation has dropped it.

        A word that a memory has an offer for may be translated in a new way, and has none.
        """
        free, plain = set(without_offers(source)), {word: plain_word(word) for word in set().union(*found.translations)}
        wanted = [
            (at, *self._by_word[word])
            for at, word in enumerate(map(plain_word, source))
            if word in self._by_word and source[at] in free
        ]
        costs = np.zeros((len(found.translations), len(wanted)))
        for row, (tokens, links) in enumerate(zip(found.translations, found.sources, strict=True)):
            words = [plain[token] for token in tokens]
            for column, (place, cost, witnesses, companions) in enumerate(wanted):
                if witnesses.isdisjoint(words):
                    linked = (word for word, own in zip(words, links, strict=False) if place in own)
                    costs[row, column] = cost * all(word in companions or not word[:1].isalnum() for word in linked)
        return costs
