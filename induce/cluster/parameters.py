"""A fitted model's parameters as arrays with named rows. Does not import torch.

A labeller finds its rows by hashes. So the words and phrases that they stand for are stored beside it, and hashed
again when the parameters are asked for.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from induce.arrays import Arrays, Floats, Ints, find_sorted
from induce.cluster.labeller import FactorLabeller, Labeller
from induce.cluster.mixture_labeller import MixtureLabeller
from induce.cluster.pcfg.parser import Parser
from induce.cluster.tagger import Tagger
from induce.corpus.occurrences import label_name
from induce.corpus.text.signatures import shape
from induce.corpus.text.spans import Phrases
from induce.corpus.text.text import Text
from induce.formats.storage.archive import pack_strings, prefixed, read_arrays, under, unpack_strings
from induce.graph.annotators import WordClasses, spelled
from induce.graph.slots import Slots
from induce.graph.view import View
from induce.piecewise import bincount
from induce.run.config.slots import LENGTH, annotation_of, family_of

if TYPE_CHECKING:
    from induce.graph.graph import Graph

_GROUP = "rows"  # the prefix of these arrays among the labeller's
_MOST_NAMED = 2**20  # phrases; of more, only the most frequent keep their text
_BLOCK = 2**18  # phrases
_WINDOW = {1: ("left", "right"), 2: ("left2", "left", "right", "right2")}


def row_arrays(labeller: object, graph: "Graph | Phrases", vocabulary: list[str]) -> Arrays:
    """Return the text and the counts of the rows of a labeller that has hashes, given what it was fitted on."""
    if type(labeller) is MixtureLabeller:
        return prefixed(_GROUP, {"words": pack_strings(vocabulary)})
    if type(labeller) is not FactorLabeller or isinstance(graph, Phrases):
        return {}
    view, factors = graph.views[-1], labeller.factors
    words = dict.fromkeys([*vocabulary, *view.phrases.vocabulary, *view.context_names()])
    arrays: Arrays = {"words": pack_strings(list(words))}

    # The most frequent phrases, and the expected count of each cluster: the sum of n_p P(z | p).
    counts = bincount(view.phrase, len(view.phrases), bincount(graph.phrase, len(view.phrase), graph.count))
    least = counts.min()
    while np.count_nonzero(counts >= least) > _MOST_NAMED:
        least = 1.2 * least + 1e-6
    named, offsets = np.flatnonzero(counts >= least), view.phrases.offsets
    arrays |= view.phrases.slices(offsets[named], offsets[named + 1] - offsets[named]).to_arrays("phrases")
    arrays["sizes"] = np.zeros(len(labeller.prior))
    for start in range(0, len(counts), _BLOCK):
        block = np.arange(start, min(start + _BLOCK, len(counts)))
        rows = find_sorted(factors["phrase"].keys, replace(view, phrase=block).phrase_features()["phrase"])
        arrays["sizes"] += counts[block] @ factors["phrase"].values(rows)

    # The count of each value of each slot.
    counts = bincount(graph.context, len(view.context), graph.count)
    for name, keys in view.context_features().items():
        if name in factors and name != "context":
            arrays[f"counts.{name}"] = np.bincount(find_sorted(factors[name].keys, keys), counts)
    if "context" in factors and not labeller.slots:
        arrays |= {"contexts": view.context, "context_words": pack_strings(view.context_vocabulary)}
    return prefixed(_GROUP, arrays)


def stored_rows(path: Path) -> Arrays:
    """Read what `row_arrays` gave from the file of a model."""
    return read_arrays(path, f"{_GROUP}.")


def parameters(labeller: Labeller, stored: Arrays) -> Arrays:
    """Return a labeller's tables by name. `stored` is what `row_arrays` gave; a row that it lacks is named ""."""
    rows = under(_GROUP, stored)
    words = unpack_strings(rows["words"]) if rows else []
    if isinstance(labeller, FactorLabeller):
        return dict(_of_factors(labeller, rows, words)) | _word_classes(labeller.slots)
    if isinstance(labeller, MixtureLabeller):
        return dict(_of_mixtures(labeller, words)) | _word_classes(labeller.slots)
    if isinstance(labeller, Tagger):
        tables = {name: getattr(labeller, name).copy() for name in ("emissions", "transitions", "labels")}
        return {"words": _strings(labeller.vocabulary.names)} | tables
    if isinstance(labeller, Parser):
        return _of_grammar(labeller)
    return {name: np.array(array) for name, array in labeller.to_arrays().items()}


def _of_grammar(parser: Parser) -> Arrays:
    """Return a PCFG's tables, the names of its symbols and terminals, and the terminal of each training word."""
    tables = {name: getattr(parser, name).copy() for name in ("root", "left", "right", "emissions")}
    lexicon, symbols = parser.lexicon, list(map(label_name, range(len(parser.root))))
    names = {"symbols": symbols, "terminals": lexicon.names, "words": lexicon.words}
    return tables | {key: _strings(own) for key, own in names.items()} | {"word_terminals": lexicon.of_words.copy()}


def _of_factors(labeller: FactorLabeller, rows: Arrays, words: list[str]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield each factor's values and weights, and for a slot also P(value | z)."""
    names = {"word": _by_key(_one_word_each(words)), "phrase": {}, "context": {}}
    if rows:
        names["phrase"] = _by_key(Text.from_arrays(rows, "phrases"))
    if "contexts" in rows:
        view = View(Text.of([]), np.zeros(0, int), unpack_strings(rows["context_words"]), rows["contexts"])
        texts = map(" ".join, _strings(view.context_names())[view.context])
        names["context"] = dict(zip(view.context_features()["context"].tolist(), texts, strict=True))
    titles = {f"word{number}": f"word@{place}" for number, place in enumerate(_WINDOW.get(labeller.window, ()))}
    for name, factor in labeller.factors.items():
        title, weights = titles.get(name, name.removeprefix("slot_")), _normalised(factor.values(slice(None)), 1)
        known = _slot_names(title, factor.keys, words) if name.startswith("slot_") else names.get(name, names["word"])
        yield f"{title}.values", _strings([known.get(key, "") for key in factor.keys.tolist()])
        yield f"{title}.weights", weights
        if f"counts.{name}" in rows:  # Bayes's rule: P(value | z) is proportional to n(value) P(z | value)
            expected = rows[f"counts.{name}"][:, None] * _normalised(weights * rows["sizes"], 1)
            yield f"{title}.probabilities", _normalised(expected, 0)
    if classes := labeller.mapping.classes:
        yield "units.words", _strings(list(classes))
        yield "units.classes", np.array(list(classes.values()))


def _of_mixtures(labeller: MixtureLabeller, words: list[str]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield the label of each cluster of either mixture, and each slot's values and weighted log-probabilities."""
    for kind, mixture in (("words", labeller.words), ("phrases", labeller.phrases)):
        yield f"{kind}.labels", mixture.labels.copy()
        for slot, (keys, logs) in mixture.slots.items():
            known = _slot_names(slot, keys, words)
            yield f"{kind}.{slot}.values", _strings([known.get(key, "") for key in keys.tolist()])
            yield f"{kind}.{slot}.log_weights", logs.copy()


def _word_classes(slots: Slots | None) -> Arrays:
    """Return the words that the slots have classes for, and the class of each in each clustering."""
    tables: Arrays = {}
    for each in slots.annotators if slots else ():
        if isinstance(each, WordClasses):
            tables["classes.words"] = _strings(each.words)
            tables |= {f"classes.class{size}": own.copy() for size, own in zip(each.sizes, each.classes, strict=True)}
    return tables


def _slot_names(slot: str, keys: Ints, words: list[str]) -> dict[int, str]:
    """Return the text of a slot's values: a word, an affix, a shape, or the number of a class, state or code."""
    if slot == LENGTH:
        return {key: str(key) for key in keys.tolist()}
    family, size = family_of(annotation := annotation_of(slot))
    if family in ("word", "shape", "suffix", "prefix"):
        kept = slice(-size, None) if family == "suffix" else slice(size or None)
        texts = (shape(word) if family == "shape" else word[kept] for word in words)
        names = dict(zip((spelled(annotation, _one_word_each(words)) + 1).tolist(), texts, strict=True))
    else:
        names = {key: str(key - 1) for key in keys.tolist()}
    return names | {0: "<none>"}  # 0 stands for no word, so all other values are moved up by 1


def _by_key(phrases: Text) -> dict[int, str]:
    """Return the text of each phrase by its hash. That of one word is found by the word's own hash too."""
    if not len(phrases):
        return {}
    keys = View(phrases, np.arange(len(phrases)), [], np.zeros((0, 0), int)).phrase_features()
    texts, single = _strings(list(map(" ".join, phrases))), phrases.lengths == 1
    by_word = dict(zip(keys["first"][single].tolist(), texts[single], strict=True))
    return dict(zip(keys["phrase"].tolist(), texts, strict=True)) | by_word


def _one_word_each(words: list[str]) -> Text:
    return Text(words, np.arange(len(words)), np.arange(len(words) + 1))


def _normalised(table: Floats, axis: int) -> Floats:
    shares: Floats = table / table.sum(axis=axis, keepdims=True, dtype=np.float64).clip(min=1e-300)
    return shares


def _strings(names: list[str]) -> NDArray[Any]:
    """Return strings as an array of objects. NumPy's own strings would all be as long as the longest."""
    return np.array(names, object)
