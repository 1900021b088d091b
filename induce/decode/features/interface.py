"""The interface of a decoder feature: real-valued scores for each application of a rule to a span of the input.

A translation's value of a feature is the sum over the rule applications of its derivation, and its model score is the
weighted sum of those values. The phrase-based decoder treats a phrase pair as a rule with no nonterminals.

Search scores thousands of applications at once, from several sentences, so a feature works on NumPy arrays.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from induce.arrays import Floats, Ints, Mask
from induce.corpus.occurrences import Labelling, Occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.grammar.phrase_table import PhraseTable
from induce.grammar.rules import Grammar
from induce.parts import Part, check_options


@dataclass(frozen=True, eq=False)
class LabelledCorpus:
    """The training data that a decoder feature is fitted on.

    Attributes:
        corpus: The word-aligned training pairs.
        occurrences: Every occurrence of a phrase pair in them.
        labelling: The category of each occurrence.
        seed: The run's seed, for anything random.
        device: The run's device, such as "cpu" or "cuda:0".
    """

    corpus: ParallelCorpus
    occurrences: Occurrences
    labelling: Labelling
    seed: int
    device: str


@dataclass(frozen=True, eq=False)
class Rules:
    """All the rules that one decoder can apply, numbered as in `Applications.rule`.

    Attributes:
        target_words: The words of the rules, with the input's that may pass through. Each decoder numbers them anew.
        target_symbols: The target sides, end to end. A symbol is an index into `target_words`, or -1 for the source's
            first nonterminal, or -2 for its second.
        target_offsets: [rules + 1]: rule r has the symbols from `target_offsets[r]` up to `target_offsets[r + 1]`.
        target_links: For each target symbol, bit s says that it is aligned to the rule's source symbol s.
        is_glue: [rules]: whether it is one of the glue rules S -> <s> X, S -> S X and Goal -> S </s>.
        swapped: [rules]: whether the source's second nonterminal comes first on the target side.
        grammar: In the SCFG decoder, the first `len(grammar)` rules, with their source sides and labels. The glue
            and pass-through rules follow them, and then any that swap two spans or delete a word.
        table: In the phrase-based decoder, an entry for each rule.
    """

    target_words: list[str]
    target_symbols: Ints
    target_offsets: Ints
    target_links: Ints
    is_glue: Mask
    swapped: Mask
    grammar: Grammar | None = None
    table: PhraseTable | None = None

    def __len__(self) -> int:
        return len(self.is_glue)

    def added_with(self, gaps: int) -> Mask:
        """Return a mask of the SCFG decoder's own rules that delete a word (`gaps` is 1) or swap two spans (2)."""
        found, first = np.zeros(len(self), bool), len(self) if self.grammar is None else len(self.grammar)
        starts, sizes = self.target_offsets[first:-1], np.diff(self.target_offsets[first:])
        found[first:] = (sizes * (self.target_symbols[starts] < 0) == gaps) & ~self.is_glue[first:]
        return found

    def sum_over_target_words(self, values: ArrayLike) -> Floats:
        """Return the sum over each rule's target words, given a value for each of `target_words`."""
        rule = np.arange(len(self)).repeat(np.diff(self.target_offsets))
        is_word = self.target_symbols >= 0
        return np.bincount(rule[is_word], np.asarray(values)[self.target_symbols[is_word]], len(self))


@dataclass(frozen=True, eq=False)
class Applications:
    """A batch of applications of rules to spans of the input. Arrays have them on their last axis.

    Attributes:
        rule: [applications]: an index into the `Rules`.
        is_glue: [applications]: whether that is a glue rule. Its span starts at word 0, and may be of any length.
        sentence: [applications]: an index into `sentences` and `sentence_data`.
        span: [applications]: the words [start, end) that the rule covers in all, counted within the sentence.
        gaps: [2, applications]: the span of each nonterminal, in source order. An absent one is empty: [0, 0).
        child_states: [2, applications]: this feature's `state` for each nonterminal's child; 0 for an absent one.
        sentences: The sentences that are being searched together.
        sentence_data: [sentences, ...]: what `prepare` gave for each, with every axis padded with zeros at its end.
        rule_data: What `prepare_rules` gave.
    """

    rule: Ints
    is_glue: Mask
    sentence: Ints
    span: Spans
    gaps: Spans
    child_states: Ints
    sentences: Text
    sentence_data: Any
    rule_data: Any

    def __len__(self) -> int:
        return len(self.rule)


class DecoderFeature(Part):
    """One or more scores of a rule application, each with a weight that is tuned like any other.

    A subclass gives `starting_weights` and `score`. The other methods are optional. Only `fit` may change a feature,
    since one feature serves many decoders, and is copied to worker processes.
    """

    role = "decoder feature"

    @property
    def starting_weights(self) -> Mapping[str, float]:
        """The name of each score, with the weight that tuning starts from. It may be a class attribute."""
        return {}

    @classmethod
    def fit(cls, training: LabelledCorpus, **options: Any) -> Self:
        """Learn from the training data. By default nothing is learnt, and the options go to the constructor."""
        check_options("decoder.options", cls, 0, options)
        return cls(**options)

    def prepare(self, sentence: Sequence[str]) -> ArrayLike | None:
        """Return an array of numbers about an input sentence, such as one for each word or each span.

        The array is computed once, however often tuning translates the sentence, and comes back in
        `Applications.sentence_data`. A line of over 100 tokens is prepared, and searched, in pieces.
        """
        return None

    def prepare_rules(self, rules: Rules) -> Any:
        """Return any data about a decoder's rules, such as a number for each, for `Applications.rule_data`."""
        return None

    def score(self, applications: Applications) -> ArrayLike:
        """Return finite values as [names, applications], in the order of `starting_weights`, or 1-D for one name.

        An application's values must not depend on which others are scored with it.
        """
        raise InputError(f"the {self.role} {self.kind} needs a method score(self, applications)")

    def state(self, applications: Applications) -> ArrayLike:
        """Return an integer for each application that holds all that later rules' scores need to know of its result.

        The state comes back in `Applications.child_states`. Hypotheses recombine only if their states are equal, so
        fewer states make search better. Only the SCFG decoder takes a feature that overrides this.
        """
        return np.zeros(len(applications), np.int64)

    @property
    def is_stateful(self) -> bool:
        """Whether the class overrides `state`."""
        return type(self).state is not DecoderFeature.state


class BuiltInFeature(DecoderFeature):
    """A feature that a system makes from what it already stores, and that `decoder.features` cannot name."""

    role = "built-in decoder feature"
