"""Inducing a PCFG: several small grammars are steered by span evidence, and a last one learns their consensus.

1. Each restart trains a grammar on the words, without punctuation. It first learns from trees that are drawn from the
   evidence alone. Then it chooses its own trees, with the evidence weakened. Each restart weighs the sources anew.
2. The restarts' span marginals are averaged, and each sentence gets the tree with the highest sum of them.
3. Punctuation is attached to those trees, and the last grammar is trained on them, with its symbols latent.

So only the last grammar is kept, and it parses a sentence with no evidence. An encoder takes no part in training.
"""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import repeat

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Floats, Ints, Mask, offsets_of, ranges
from induce.cluster.backend import HOST, Backend
from induce.cluster.checkpoint import State
from induce.cluster.fit import Seeds, Snapshot
from induce.cluster.pcfg import brackets
from induce.cluster.pcfg.attention import AttentionScores
from induce.cluster.pcfg.batch import chart_batches
from induce.cluster.pcfg.evidence import Evidence, TrainingText
from induce.cluster.pcfg.learner import Learner
from induce.cluster.pcfg.lexicon import normalised
from induce.cluster.pcfg.parser import Parser
from induce.cluster.pcfg.punctuation import Words
from induce.corpus.text.spans import Phrases, Spans
from induce.corpus.text.text import Text
from induce.errors import InputError

log = logging.getLogger(__name__)

_SHORT = 30  # words; the restarts learn from sentences of up to so many
_DRAWN = 0.15  # the first part of a restart's steps, in which its trees are drawn from the evidence
_STRENGTH = 0.65  # of the evidence after that; at full strength a grammar can collapse to branching one way
_SPREAD = 0.5  # a restart's weight for a source is uniform within this of 1
_MOST_SCORE = 10.0  # nats, either way, from one source for one span
_MOST_ON_HOST = 64  # nonterminals; such restarts run on the CPU's cores, as a GPU would spend its time on launches


class Pcfg:
    """A neural PCFG with `clusters` nonterminals and twice as many preterminals, which are all labels.

    The restarts are trained in the first half of the iterations, and the last grammar in the second.
    """

    reads_text = True
    reads_encoder = True

    def __init__(
        self,
        phrases: Phrases,
        clusters: int,
        seeds: Seeds,
        backend: Backend,
        *,
        iterations: int,
        evidence: Sequence[str],
        restart_clusters: int,
        restart_steps: int,
        steps: int,
        batch: int,
        max_length: int,
        min_count: int,
        encoder: str | None = None,
    ) -> None:
        sources = {kind: Evidence.of_kind(kind)() for kind in evidence}
        self._attention = AttentionScores.of(encoder, str(backend.device)) if encoder else None
        self._phrases, self._seeds, self._backend, self._batch = phrases, seeds, backend, batch
        self._iterations, self._restart_steps, self._steps = iterations, restart_steps, steps
        self._done = torch.zeros((), dtype=torch.int64)  # iterations
        self._objectives: list[Tensor] = []  # of each grammar that the last iteration trained

        # The training sentences, with their punctuation and without.
        words, seed = Words.of(phrases.text), seeds[0][0]
        chosen = _chosen_sentences(words, max_length, batch * max(steps, restart_steps), seed)
        training, tokens = TrainingText(words, seed), normalised(phrases.text)
        self._words = Words.of(phrases.text.chosen(chosen))
        self._with_marks, self._without = tokens.chosen(chosen), training.lower_case.chosen(chosen)

        # The evidence for each of their spans, [sources, spans], and each restart's weights for it.
        spans = _spans_of(words.text, chosen)
        self._evidence = np.zeros((len(sources), len(spans.start)), np.float32)
        for row, (kind, source) in zip(self._evidence, sources.items(), strict=True):
            row[:] = _checked(kind, source.scores(training, spans), len(row))
        self._weights = [1 + np.random.default_rng(own).uniform(-_SPREAD, _SPREAD, len(sources)) for own in seeds]

        size, on_gpu = min(restart_clusters, clusters), backend.device != HOST
        place = Backend(HOST, "fused", backend.workers) if on_gpu and size <= _MOST_ON_HOST else backend
        self._threads = place.workers if place.device == HOST else 1

        def restart(own: tuple[int, int]) -> Learner:
            return Learner(training.lower_case, size, min_count, own, place, restart_steps)

        with ThreadPoolExecutor(self._threads) as pool:
            self._restarts = list(pool.map(restart, seeds))
        self._last = Learner(tokens, clusters, min_count, (seed, len(seeds)), backend, steps)

    def step(self) -> None:
        """Train the restarts, or else the last grammar, for one iteration's share of their steps."""
        done, half = int(self._done), self._iterations // 2
        if done < half:
            numbers = _share(self._restart_steps, done, half)
            with ThreadPoolExecutor(self._threads) as pool:
                self._objectives = list(
                    pool.map(lambda own: self._train_restart(own, numbers), range(len(self._seeds)))
                )
        else:
            self._objectives = [self._train_last(_share(self._steps, done - half, self._iterations - half))]
        self._done += 1

    def _train_restart(self, restart: int, numbers: range) -> Tensor:
        """Take the given steps of one restart, and return their mean objective."""
        text, learner, objectives = self._without, self._restarts[restart], []
        short, first_span = np.flatnonzero(text.lengths <= max(_SHORT, np.median(text.lengths))), self._first_span
        for number in numbers:
            random = np.random.default_rng((*self._seeds[restart], number))
            drawn = random.choice(short, self._batch)
            sentences, scores = text.chosen(drawn), self._scores(restart, _rows(first_span, drawn))
            if len(self._evidence) and number < _DRAWN * self._restart_steps:
                trees = brackets.sampled_trees(sentences.lengths, scores, random)
                objectives.append(learner.step(number, sentences, trees=trees))
            else:
                objectives.append(learner.step(number, sentences, scores=_STRENGTH * scores))
        return torch.stack(objectives).mean()

    def _train_last(self, numbers: range) -> Tensor:
        """Take the given steps of the last grammar, and return their mean objective."""
        text, objectives = self._with_marks, []
        first_span = brackets.span_offsets(text.lengths)
        for number in numbers:
            drawn = np.random.default_rng((self._seeds[0][0], len(self._seeds), number)).choice(len(text), self._batch)
            trees = self._consensus[_rows(first_span, drawn)]
            objectives.append(self._last.step(number, text.chosen(drawn), trees=trees))
        return torch.stack(objectives).mean()

    @cached_property
    def _consensus(self) -> Mask:
        """The trees of the restarts' mean marginals, with punctuation attached, as a mask over the spans of tokens."""
        text, trees = self._without, []
        with ThreadPoolExecutor(self._threads) as pool:
            for part in chart_batches(text.lengths, self._restarts[0].nonterminals):
                sentences = text.stretch(part)
                marginals = pool.map(Learner.marginals, self._restarts, repeat(sentences))
                trees.append(brackets.best_trees(sentences.lengths, np.mean(list(marginals), axis=0)))
        tree = self._words.with_punctuation(_spans_of(text, np.arange(len(text)))[np.concatenate(trees)])
        first_of_start = offsets_of(self._with_marks.room)
        in_tree = np.zeros(first_of_start[-1], bool)
        in_tree[first_of_start[tree.start] + tree.lengths - 1] = True
        return in_tree

    @cached_property
    def _first_span(self) -> Ints:
        return brackets.span_offsets(self._without.lengths)

    def _scores(self, restart: int, rows: Ints) -> Floats:
        scores: Floats = self._weights[restart] @ self._evidence[:, rows]
        return scores

    def snapshot(self) -> Snapshot:
        """Return the objective of the last iteration's batches. Occurrences are labelled only when training ends."""
        done = int(self._done)
        learners = self._restarts if done <= self._iterations // 2 else [self._last]
        labels = torch.zeros((len(learners), 0), dtype=torch.int64)
        if done == self._iterations:
            labels = torch.from_numpy(self._last.parser().label(self._phrases.text, self._phrases.spans)[0])[None]
        objectives = torch.stack(self._objectives).cpu().numpy()
        return Snapshot(objectives, None, None, labels, parsers=lambda restart: learners[restart].parser())

    def state(self) -> State:
        learners = enumerate([self._last, *self._restarts])
        tensors = {f"{number}.{name}": tensor for number, each in learners for name, tensor in each.state().items()}
        return State(tensors | {"done": self._done})

    def labeller(self, restart: int) -> Parser:
        """Return the last grammar, which all restarts have taught."""
        return replace(self._last.parser(), attention=self._attention)


def _chosen_sentences(words: Words, max_length: int, most: int, seed: int) -> Ints:
    """Return the sentences to train on: those with a word and at most `max_length` tokens, and at most `most`."""
    too_long = words.tokens.lengths > max_length
    if too_long.any():
        log.info(
            "Training leaves out %s sentences of over model.max_length=%d tokens", f"{too_long.sum():,}", max_length
        )
    chosen = np.flatnonzero((words.text.lengths > 0) & ~too_long)
    if not len(chosen):
        raise InputError(f"no sentence has a word and at most model.max_length={max_length} tokens. Give one a line")
    return np.sort(np.random.default_rng(seed).permutation(chosen)[:most])


def _checked(kind: str, scores: Floats, spans: int) -> Floats:
    """Return a source's scores within the range that the inside pass takes, or raise `InputError`."""
    if np.shape(scores) != (spans,) or np.isnan(scores).any():
        raise InputError(f"the span evidence {kind} must give a number, and not NaN, for each of the {spans:,} spans")
    return np.clip(scores, -_MOST_SCORE, _MOST_SCORE)


def _spans_of(text: Text, sentences: Ints) -> Spans:
    """Return every span of some sentences, in the order of `all_spans`."""
    starts = _rows(text.offsets, sentences)
    start, length = ranges(1, text.room[starts].astype(np.int64))
    return Spans(starts[start], starts[start] + length)


def _rows(offsets: Ints, sentences: Ints) -> Ints:
    """Return the rows of some sentences, given the first row of each."""
    return ranges(offsets[sentences], offsets[sentences + 1] - offsets[sentences])[1]


def _share(steps: int, part: int, parts: int) -> range:
    return range(steps * part // parts, steps * (part + 1) // parts)
