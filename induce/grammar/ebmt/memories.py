"""EBMT's four memories (Gough and Way, 2004): sentences, chunks, templates and words.

Every span of the input is looked up in the memories in that order, from most context to least.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from induce.arrays import Ints, best_of, distinct, find_sorted
from induce.corpus.text.spans import Spans
from induce.grammar.counted_pairs import CountedPairs, IndexedCorpus
from induce.grammar.ebmt.examples import Examples
from induce.grammar.ebmt.hybrids import merge_origins
from induce.grammar.phrase_pairs import PhrasePairs
from induce.grammar.phrase_table import KINDS, PhraseTable, Query, concatenate

_FILLERS = 3  # marker pairs that are tried in a template
_TEMPLATES = 10  # the most that are kept for one source side


def count_memories(
    index: IndexedCorpus, examples: Examples, ebmt: bool, phrases: PhrasePairs | None
) -> dict[str, CountedPairs]:
    """Index EBMT's memories by name, from its own chunks and words if `ebmt`, from SMT's `phrases`, or from both.

    The templates of each tag are a separate memory, with a name such as `<DET>`.
    """
    # SMT's phrases of one source word join the words, and the others join the chunks.
    none = examples.chunks[np.zeros(0, int)]
    phrases = none if phrases is None else phrases
    single = phrases.source.lengths == 1
    own_chunks, own_words = (examples.chunks, examples.words) if ebmt else (none, none)
    chunks, chunk_features = merge_origins(own_chunks, examples.confidence if ebmt else 0, phrases[~single])
    words, word_features = merge_origins(own_words, 0, phrases[single])
    return {
        "sentences": CountedPairs.of(index, examples.sentences, "sentence"),
        "chunks": CountedPairs.of(index, chunks, "chunk", **chunk_features),
        "words": CountedPairs.of(index, words, "word", **word_features),
    } | {f"<{tag}>": CountedPairs.of(index, rests, "template") for tag, rests in examples.templates(chunks).items()}


class Memories:
    """EBMT's translation model. If `strict`, a span that one memory holds is not looked up in the later ones."""

    def __init__(self, examples: Examples, memories: dict[str, CountedPairs], strict: bool) -> None:
        self._examples, self._strict = examples, strict
        self._sentences, self._chunks, self._words = (memories[name] for name in ("sentences", "chunks", "words"))
        self._templates = {name[1:-1]: pairs for name, pairs in memories.items() if pairs.kind == "template"}

    def sizes(self) -> dict[str, int]:
        """Return the number of distinct entries, in all and in each memory."""
        memories = {"sentences": [self._sentences], "chunks": [self._chunks], "templates": [*self._templates.values()]}
        sizes = {name: sum(len(each.entries) for each in parts) for name, parts in memories.items()}
        sizes["words"] = len(self._words.entries)
        return {"entries": sum(sizes.values())} | sizes

    def listing(self) -> Iterator[tuple[str, str, str, str, int]]:
        """Yield the memory, tag, source, target and first training pair (from 1) of each chunk, template and word."""
        source, target = self._examples.source, self._examples.target
        templates = [("template", tag, memory) for tag, memory in self._templates.items()]
        for kind, slot, memory in [("chunk", None, self._chunks), *templates, ("word", None, self._words)]:
            pairs = memory.entries
            prefix = f"<{slot}> " if slot else ""
            tags = [slot] * len(pairs) if slot else source.tags[source.marker_positions(pairs.source)].tolist()
            sources = map(" ".join, source.text.slices(pairs.source.start, pairs.source.lengths))
            targets = map(" ".join, target.text.slices(pairs.target.start, pairs.target.lengths))
            numbers = (source.text.sentence_of(pairs.source.start) + 1).tolist()
            for tag, source_side, target_side, number in zip(tags, sources, targets, numbers, strict=True):
                yield kind, tag or "LEX", prefix + source_side, prefix + target_side, number

    def table(self, sentences: Sequence[Sequence[str]]) -> PhraseTable:
        """Return the entries that match some span of the sentences, from all the memories."""
        corpus = self._examples.corpus
        query = Query.of(sentences, corpus.source)
        keys, first = np.unique(query.keys, return_index=True)
        parts: list[PhraseTable] = []

        def unanswered() -> Ints:
            """Return the indices into `keys` of the spans to look up in the next memory."""
            answered = distinct(keys[:0], *(part.source_keys for part in parts if self._strict))
            return np.flatnonzero(find_sorted(answered, keys) < 0)

        parts.append(self._sentences.table(keys, contexts=True))
        parts.append(self._chunks.table(keys[unanswered()], contexts=True))
        parts += self._filled_templates(query, query.spans[first[unanswered()]])
        parts.append(self._words.table(keys[unanswered()], contexts=True))
        table = concatenate(parts)
        # A feature for each memory counts the source words that it translates.
        words = {f"{name.title()}Words": (table.kind == n) * table.source.lengths for n, name in enumerate(KINDS[:4])}
        return table.with_features(**words).for_input(sentences, corpus.source, corpus.target)

    def _filled_templates(self, query: Query, spans: Spans) -> Iterator[PhraseTable]:
        """Yield, for each tag, the templates that match the spans, with a pair of markers in their slot."""
        source, target = self._examples.source, self._examples.target
        spans = spans[(spans.lengths > 1) & (query.text.tokens[spans.start] >= 0)]
        tags = source.word_tags[query.text.tokens[spans.start]]
        for tag, memory in self._templates.items():
            tagged = spans[tags == tag]
            marker_keys = query.keys_of(Spans(tagged.start, tagged.start + 1))
            rest_keys = query.keys_of(Spans(tagged.start + 1, tagged.end))
            # Find the templates for what follows each span's marker.
            templates = memory.table(rest_keys, most=_TEMPLATES)
            span, template = templates.find(rest_keys)
            # Fill each with the translations of that marker.
            fillers = _fillers(self._words.table(marker_keys[span]), target.word_tags == tag)
            match, filler = fillers.find(marker_keys[span])
            yield templates.select(template[match]).prefixed_with(fillers.select(filler))


def _fillers(words: PhraseTable, has_tag: Ints) -> PhraseTable:
    """Return the most probable entries whose target is one marker, with only the features that add along a phrase."""
    target = words.target
    usable = np.flatnonzero((target.lengths == 1) & has_tag[target.tokens[target.offsets[:-1]]])
    best, _ = best_of(words.source.tokens[usable], -words.features["EgivenF"][usable], _FILLERS)
    chosen = words.select(usable[best])
    return replace(chosen, features={name: values for name, values in chosen.features.items() if "given" in name})
