"""Scores of translations against references, all in percent.

BLEU (Papineni and others, 2002) and chrF (Popović, 2015) are sacrebleu's (Post, 2018).
"""

import importlib.util
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import zip_longest

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from induce.errors import InputError
from induce.metrics.bleu import Bleu
from induce.metrics.chrf import Chrf
from induce.metrics.metric import CorpusScore, Metric
from induce.metrics.word_rates import RATES, WordRate

log = logging.getLogger(__name__)

# sacrebleu's other tokenizers download a model.
TOKENIZERS = ("none", "13a", "intl", "zh", "char", "ja-mecab", "ko-mecab")
SCORES = ("bleu", "chrf", "chrf++", *RATES)


@dataclass(frozen=True)
class Scores:
    """The scores of one translation of a test set."""

    bleu: float
    chrf: float
    chrf_plus_plus: float
    precision: float
    recall: float
    wer: float  # word error rate
    ser: float  # sentence error rate
    signature: str  # sacrebleu's record of how BLEU was computed

    def named(self, prefix: str = "") -> dict[str, float | str]:
        """Return the scores under the names that a run's metrics use, such as `chrf++`, each after `prefix`."""
        return {prefix + name.replace("_plus", "+"): value for name, value in asdict(self).items()}


class Scorer:
    """A scorer of translations of one test set. `references[i]` holds those of sentence i; blank ones are dropped."""

    def __init__(self, references: Sequence[Sequence[str]], tokenizer: str) -> None:
        if tokenizer not in TOKENIZERS:
            raise InputError(f"there is no tokenizer {tokenizer!r}. Choose from {', '.join(TOKENIZERS)}")
        module = {"ja-mecab": "MeCab", "ko-mecab": "mecab_ko"}.get(tokenizer)
        if module and not importlib.util.find_spec(module):
            raise InputError(f"the tokenizer {tokenizer} needs: pip install 'sacrebleu[{tokenizer[:2]}]'")
        self._bleu = BLEU(tokenize=tokenizer, force=True)
        self._by_word = tokenizer == "13a"
        self._references = [[line for line in row if line.strip()] or [""] for row in references]
        self.reference_words = [[self.words(line) for line in row] for row in self._references]
        # sacrebleu takes one list for each set of references, with None where a sentence has fewer.
        self._reference_sets: list[list[str]] = [list(column) for column in zip_longest(*self._references)]

    def __len__(self) -> int:
        return len(self.reference_words)

    def warn_if_too_short(self, name: str) -> None:
        if all(len(words) < 4 for row in self.reference_words for words in row):
            log.warning(
                "%s has no 4-grams, so its BLEU is 0 or near it, however good the translations. Read chrF", name
            )

    def words(self, line: str) -> list[str]:
        """Split a line into words with BLEU's tokenizer."""
        line = line.rstrip()
        if self._by_word:  # 13a never looks across a space, and caches its results, so words are faster
            return " ".join(map(self._bleu.tokenizer, line.split(" "))).split()
        return str(self._bleu.tokenizer(line)).split()

    def scores(self, hypotheses: Sequence[str]) -> Scores:
        """Score the test set. Precision, recall and WER use each sentence's closest reference by edit distance."""
        rates = {name: self.corpus_score(name) for name in RATES}
        totals = rates["wer"].by_sentence(hypotheses).sum(axis=0)  # all the rates have the same statistics
        return Scores(
            bleu=self._bleu.corpus_score(hypotheses, self._reference_sets).score,
            chrf=CHRF().corpus_score(hypotheses, self._reference_sets).score,
            chrf_plus_plus=CHRF(word_order=2).corpus_score(hypotheses, self._reference_sets).score,
            signature=str(self._bleu.get_signature()),
            **{name: rate.exact(totals).item() for name, rate in rates.items()},
        )

    def metric(self, name: str) -> Metric:
        """Return the `Metric` named `bleu`, `chrf` or `chrf++` on this test set, for tuning."""
        if name == "bleu":
            return Bleu(self.reference_words, self.words)
        return Chrf(self._references, word_order=2 if name == "chrf++" else 0)

    def corpus_score(self, name: str) -> CorpusScore:
        """Return one of `SCORES` on this test set, for significance tests."""
        return WordRate(name, self.reference_words, self.words) if name in RATES else self.metric(name)


def line_scores(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
    """Return the sentence-level chrF of each hypothesis. Unlike BLEU, chrF is informative for short sentences."""
    chrf = Chrf([[line for line in row if line.strip()] or [""] for row in references], word_order=0)
    return [chrf.exact(chrf.statistics(number, [line])).item() for number, line in enumerate(hypotheses)]


def signature_of(score: str, bleu_signature: str) -> str:
    """Return the name and signature of one of `SCORES`, given sacrebleu's signature of BLEU on the same set."""
    fields = dict(field.partition(":")[::2] for field in bleu_signature.split("|"))
    shared = f"nrefs:{fields['nrefs']}|case:{fields['case']}"
    if score in RATES:
        return f"words|{shared}|tok:{fields['tok']}"
    if score == "bleu":
        return f"BLEU|{bleu_signature}"
    pluses = score.removeprefix("chrf")
    return f"chrF2{pluses}|{shared}|eff:yes|nc:6|nw:{len(pluses)}|space:no|version:{fields['version']}"


def tokenizer_in(signature: str) -> str:
    """Return the name of the tokenizer in a sacrebleu signature."""
    return next(name for name in TOKENIZERS if f"|tok:{name}" in signature)
