"""Scores of translations against references, all in percent."""

import importlib.util
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.helpers import extract_all_word_ngrams

from induce.arrays import Floats
from induce.errors import InputError

ORDER = 4
# sacrebleu's other tokenisers download a model.
TOKENIZERS = ("none", "13a", "intl", "zh", "char", "ja-mecab", "ko-mecab")


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    precision: float
    recall: float
    wer: float
    ser: float
    signature: str


class Scorer:
    """Scores one test set. `references[i]` are those of sentence i; blank ones are dropped."""

    def __init__(self, references: Sequence[Sequence[str]], tokenizer: str) -> None:
        if tokenizer not in TOKENIZERS:
            raise InputError(f"there is no tokeniser {tokenizer!r}. Choose from {', '.join(TOKENIZERS)}")
        module = {"ja-mecab": "MeCab", "ko-mecab": "mecab_ko"}.get(tokenizer)
        if module and not importlib.util.find_spec(module):
            raise InputError(f"the tokeniser {tokenizer} needs: pip install 'sacrebleu[{tokenizer[:2]}]'")
        self._bleu = BLEU(tokenize=tokenizer, force=True)
        self._references = [[line for line in row if line.strip()] or [""] for row in references]
        self.reference_words = [[self.words(line) for line in row] for row in self._references]
        # sacrebleu takes one list for each set of references, with None where a sentence has fewer.
        most = max(map(len, self._references), default=0)
        self._sets: list[list[str]] = list(
            map(list, zip(*(row + [None] * (most - len(row)) for row in self._references), strict=True))
        )

    def __len__(self) -> int:
        return len(self.reference_words)

    def words(self, line: str) -> list[str]:
        return str(self._bleu.tokenizer(line.rstrip())).split()

    def scores(self, hypotheses: Sequence[str]) -> Scores:
        """Precision, recall and WER count words against the reference at the least edit distance."""
        matches = edits = wrong = hypothesis_words = reference_words = 0
        for hypothesis, references in zip(hypotheses, self.reference_words, strict=True):
            words = self.words(hypothesis)
            distance, closest = min((Levenshtein.distance(words, other), other) for other in references)
            matches += (Counter(words) & Counter(closest)).total()
            edits += distance
            wrong += distance > 0
            hypothesis_words += len(words)
            reference_words += len(closest)
        return Scores(
            bleu=self._bleu.corpus_score(hypotheses, self._sets).score,
            chrf=CHRF().corpus_score(hypotheses, self._sets).score,
            precision=100 * matches / max(hypothesis_words, 1),
            recall=100 * matches / max(reference_words, 1),
            wer=100 * edits / max(reference_words, 1),
            ser=100 * wrong / len(hypotheses),
            signature=str(self._bleu.get_signature()),
        )

    def statistics(self, sentence: int, hypotheses: Sequence[str]) -> Floats:
        """A row of BLEU's counts for each translation: matches 1-4, totals 1-4, reference length."""
        allowed: Counter[tuple[str, ...]] = Counter()
        for reference in self.reference_words[sentence]:
            allowed |= extract_all_word_ngrams(" ".join(reference), 1, ORDER)[0]
        lengths = sorted(map(len, self.reference_words[sentence]))
        rows = []
        for hypothesis in hypotheses:
            ngrams, length = extract_all_word_ngrams(" ".join(self.words(hypothesis)), 1, ORDER)
            matches = [0] * ORDER
            for ngram in ngrams.keys() & allowed.keys():
                matches[len(ngram) - 1] += min(ngrams[ngram], allowed[ngram])
            closest = min((abs(other - length), other) for other in lengths)[1]
            rows.append([*matches, *(max(length - n, 0) for n in range(ORDER)), closest])
        return np.array(rows, np.float64).reshape(-1, 2 * ORDER + 1)


def tokenizer_in(signature: str) -> str:
    return next(name for name in TOKENIZERS if f"|tok:{name}" in signature)


def smoothed_bleu(statistics: Floats) -> Floats:
    """BLEU of summed `Scorer.statistics` along the last axis.

    A tenth is added to every n-gram count, so that a set with no 4-gram, or no match, still has a slope.
    """
    matches, totals, reference = statistics[..., :ORDER], statistics[..., ORDER:-1], statistics[..., -1]
    precision = np.log((matches + 0.1) / (totals + 0.1)).sum(axis=-1) / ORDER
    brevity = np.minimum(0, 1 - reference / np.maximum(totals[..., 0], 0.1))
    bleu: Floats = 100 * np.exp(precision + brevity)
    return bleu
