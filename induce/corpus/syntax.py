"""A text's parse trees as a table of labelled spans, and the POS and SAMT labels that they give to any span."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from induce.arrays import Arrays, Ints, find_sorted, group_rows
from induce.corpus.occurrences import Labelling
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.formats.treebanks.trees import Tree

NO_CATEGORY = "X"


@dataclass(frozen=True, eq=False)
class Syntax:
    """The tag of each word of a `Text`, and the category of each of its constituents."""

    names: list[str]
    tags: Ints  # an index into `names` for each position; -1 in a sentence with no tree
    span_keys: Ints  # sorted: start * (positions + 1) + end
    categories: Ints  # an index into `names` for each of `span_keys`

    @classmethod
    def of(cls, text: Text, trees: Iterable[Tree | None]) -> "Syntax":
        """Index one tree for each sentence of `text`. The trees of emptied sentences are left out."""
        ids: dict[str, int] = defaultdict(count().__next__)
        tags = np.full(len(text.tokens), -1, np.int32)
        bounds, categories, starts = array("q"), array("i"), array("q")
        for tree, start, length in zip(trees, text.offsets.tolist(), text.lengths.tolist(), strict=False):
            if tree and length:
                tags[start : start + length] = [ids[tag] for tag in tree.tags]
                bounds.extend(chain.from_iterable(tree.categories))
                categories.extend(map(ids.__getitem__, tree.categories.values()))
                starts.extend([start] * len(tree.categories))
        spans = np.array(bounds, np.int64).reshape(-1, 2) + np.array(starts, np.int64)[:, None]
        keys = spans[:, 0] * (len(tags) + 1) + spans[:, 1]
        order = keys.argsort()
        return cls(list(ids), tags, keys[order], np.array(categories, np.int32)[order])

    def to_arrays(self) -> Arrays:
        return vars(self) | {"names": pack_strings(self.names)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Syntax":
        return cls(unpack_strings(arrays["names"]), arrays["tags"], arrays["span_keys"], arrays["categories"])

    @property
    def constituents(self) -> Spans:
        """The span of each constituent, in the order of `categories`: by start, and then by end."""
        return Spans(*np.divmod(self.span_keys, len(self.tags) + 1))

    def trees(self, text: Text, sentences: Ints | None = None) -> Iterator[Tree]:
        """Yield the trees of some sentences of the text, which must have trees. By default they are all."""
        for sentence in range(len(text)) if sentences is None else sentences.tolist():
            bounds = text.offsets[sentence : sentence + 2]
            own = slice(*self.span_keys.searchsorted(self.keys_of(Spans(bounds, bounds))))
            starts, ends = (part - bounds[0] for part in np.divmod(self.span_keys[own], len(self.tags) + 1))
            rows = zip(starts.tolist(), ends.tolist(), self.categories[own].tolist(), strict=True)
            tags = [self.names[tag] for tag in self.tags[slice(*bounds)].tolist()]
            yield Tree(text[sentence], tags, {(start, end): self.names[category] for start, end, category in rows})

    def keys_of(self, spans: Spans) -> Ints:
        """Encode spans as integers, in the same way as `span_keys`."""
        return spans.start.astype(np.int64) * (len(self.tags) + 1) + spans.end

    def category_of(self, spans: Spans) -> Ints:
        """Return the category of each span as an index into `names`, or -1 if the span is not a constituent."""
        return np.append(self.categories, -1)[find_sorted(self.span_keys, self.keys_of(spans))]


def pos_categories(spans: Spans, syntax: Syntax) -> Labelling:
    """Label each one-word span with its POS tag, and each longer span with the tags of its first and last word."""
    first, last = syntax.tags[spans.start], syntax.tags[spans.end - 1]
    form = np.where(first < 0, 0, np.where(spans.lengths == 1, 1, 2))
    return _named(syntax, [NO_CATEGORY, "{0}", "{0}-{1}"], form, first, last)


def samt_categories(spans: Spans, syntax: Syntax) -> Labelling:
    r"""Label each span as in SAMT (after Zollmann and Venugopal, 2006), with the first of these forms that fits:

        A      a constituent
        A+B    two constituents side by side
        A/B    an A that lacks a B on its right
        A\B    an A that lacks a B on its left
        X      anything else

    Where a form fits in several ways, the shortest B wins.
    """
    first = syntax.category_of(spans)
    second = np.full(len(first), -1)
    form = (first >= 0).astype(int)
    searches = [
        (syntax, spans, -1),  # A+B
        (syntax, spans, 1),  # A/B
        (_mirrored_syntax(syntax), _mirrored(spans, len(syntax.tags)), 1),  # A\B is A/B, read from the right
    ]
    for number, (trees, wanted, step) in enumerate(searches, 2):
        rows = np.flatnonzero(form == 0)
        first[rows], second[rows] = _nearest_pair(trees, wanted[rows], step)
        form[rows[first[rows] >= 0]] = number
    return _named(syntax, [NO_CATEGORY, "{0}", "{0}+{1}", "{0}/{1}", "{0}\\{1}"], form, first, second)


def _nearest_pair(syntax: Syntax, spans: Spans, step: int) -> tuple[Ints, Ints]:
    """Find a constituent A that starts with each span, and a constituent B that lies between their two ends.

    The spans must not be constituents. A is longer than the span if `step` is 1, and shorter if it is -1.
    Returns the categories of A and of the shortest B, or -1 for both.
    """
    first, second = np.full((2, len(spans.start)), -1)
    constituents = syntax.constituents
    starts = np.append(constituents.start, -1)  # a step off either end of the table lands on this -1

    # Constituents with one start are neighbours in the table, so walk outwards from where the span would be.
    rows = np.arange(len(spans.start))
    indices = syntax.span_keys.searchsorted(syntax.keys_of(spans)) + min(step, 0)
    while len(rows):
        same_start = starts[indices] == spans.start[rows]
        rows, indices = rows[same_start], indices[same_start]
        ends = spans.end[rows], constituents.end[indices]
        between = syntax.category_of(Spans(np.minimum(*ends), np.maximum(*ends)))
        found = between >= 0
        first[rows[found]] = syntax.categories[indices[found]]
        second[rows[found]] = between[found]
        rows, indices = rows[~found], indices[~found] + step
    return first, second


def _mirrored(spans: Spans, positions: int) -> Spans:
    return Spans(positions - spans.end, positions - spans.start)


def _mirrored_syntax(syntax: Syntax) -> Syntax:
    """Return the same trees over the reversed text."""
    keys = syntax.keys_of(_mirrored(syntax.constituents, len(syntax.tags)))
    order = keys.argsort()
    return Syntax(syntax.names, syntax.tags[::-1], keys[order], syntax.categories[order])


def _named(syntax: Syntax, forms: list[str], form: Ints, first: Ints, second: Ints) -> Labelling:
    """Label each span by filling its form with the names of its two categories."""
    group, rows = group_rows([form, first + 1, second + 1])
    categories = [*syntax.names, ""]
    texts = [forms[form[row]].format(categories[first[row]], categories[second[row]]) for row in rows.tolist()]
    names, label = np.unique(np.array(texts, object), return_inverse=True)
    return Labelling(names.tolist(), label[group])
