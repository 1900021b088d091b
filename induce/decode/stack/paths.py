"""The best paths of a lattice that differ in their words.

A pass from the goals gives each hypothesis its best completion. A pass from the starts then extends paths stack by
stack, and ranks each by the best whole translation that it leads to. Paths with the same words into the same
hypothesis merge.
"""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints, best_of, offsets_of, ranges, ranks_in_runs, scramble
from induce.corpus.text.span_keys import powers
from induce.decode.search import UNLIMITED
from induce.decode.stack.stacks import Arcs, Lattice

_NO_ARC = -1


@dataclass(frozen=True, eq=False)
class Paths:
    """Whole translations, by sentence and best first. Path p has the steps [offsets[p], offsets[p + 1])."""

    sentence: Ints
    score: Floats
    offsets: Ints
    steps: Arcs


def best_paths(lattice: Lattice, keys: Ints, lengths: Ints, count: int, exact: bool) -> Paths:
    """Return the `count` best paths of each sentence that differ in their words.

    `keys` and `lengths` are the hash and the number of each option's words. Unless `exact`, a stack keeps 2 * `count`
    paths of each sentence.
    """
    completion = _completions(lattice)
    stacks = []
    for arcs in lattice.stacks:
        reaches_goal = completion.take(arcs.head) > -np.inf
        stacks.append(Arcs(*(column[reaches_goal] for column in arcs)))

    # Hypothesis h has the paths [first[h], first[h] + held[h]). Path 0 is the empty one, which all starts share.
    first, held = np.zeros(len(completion), np.int64), np.ones(len(completion), np.int64)
    # For each path: its score, a polynomial hash of its words, and the power that the next word's hash is raised by.
    score, key, power = np.zeros(1), np.zeros(1, np.uint64), np.ones(1, np.uint64)
    previous, last_arc, arcs_before = [np.zeros(1, np.int64)], [np.full(1, _NO_ARC)], 0  # back pointers, by stack
    option_power = powers(int(lengths.max(initial=0))).take(lengths)
    for arcs in stacks:
        # 1. Extend each path by each arc, and rank the results by their best completions.
        arc, path = ranges(first.take(arcs.tail), held.take(arcs.tail))
        head, scores = arcs.head.take(arc), score.take(path) + arcs.gain.take(arc)
        beam = head if exact else lattice.sentence.take(head)
        order, _ = best_of(beam, scores + completion.take(head), UNLIMITED if exact else 8 * count)

        # 2. Keep the best path of each string into each hypothesis, and only the best of those in each beam.
        ranked_path, ranked_option = path.take(order), arcs.option.take(arc.take(order))
        new_keys = key.take(ranked_path) + power.take(ranked_path) * keys.take(ranked_option)
        _, distinct = np.unique(new_keys + scramble(~head.take(order)), return_index=True)
        distinct.sort()
        kept = distinct[ranks_in_runs(beam.take(order.take(distinct))) < 2 * count]
        kept = kept.take(head.take(order.take(kept)).argsort(kind="stable"))  # by hypothesis
        new_keys, kept = new_keys.take(kept), order.take(kept)
        arc, path = arc.take(kept), path.take(kept)

        # 3. Store them.
        held[arcs.head] = 0
        heads, starts, counts = np.unique(head.take(kept), return_index=True, return_counts=True)
        first[heads], held[heads] = len(score) + starts, counts
        score, key = np.append(score, scores.take(kept)), np.append(key, new_keys)
        power = np.append(power, power.take(path) * option_power.take(arcs.option.take(arc)))
        previous.append(path)
        last_arc.append(arcs_before + arc)
        arcs_before += len(arcs.tail)

    goal, path = ranges(first[lattice.goals], held[lattice.goals])
    sentence = lattice.sentence[lattice.goals[goal]]
    order = np.lexsort((-score[path], sentence))
    order = order[ranks_in_runs(sentence[order]) < count]
    offsets, steps = _traced(path[order], np.concatenate(previous), np.concatenate(last_arc), stacks)
    return Paths(sentence[order], score[path[order]], offsets, steps)


def _completions(lattice: Lattice) -> Floats:
    """Return the best score from each hypothesis to a goal, or -inf where it reaches none."""
    completion = np.full(len(lattice.sentence), -np.inf)
    completion[lattice.goals] = 0
    for arcs in reversed(lattice.stacks):
        np.maximum.at(completion, arcs.tail, arcs.gain + completion.take(arcs.head))
    return completion


def _traced(paths: Ints, previous: Ints, last_arc: Ints, stacks: list[Arcs]) -> tuple[Ints, Arcs]:
    """Follow the back pointers, and return where each path's steps start, and the steps."""
    trail = [paths]
    while trail[-1].any():
        trail.append(previous[trail[-1]])
    taken = last_arc[np.array(trail[::-1]).T]  # [paths, depth], padded in front with _NO_ARC
    is_step = taken != _NO_ARC
    steps = Arcs(*(np.concatenate(columns)[taken[is_step]] for columns in zip(*stacks, strict=True)))
    return offsets_of(is_step.sum(axis=1)), steps
