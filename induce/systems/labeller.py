"""Lines in, labelled spans out, by a run's fitted model."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from induce.cluster.labeller import Labeller
from induce.cluster.stored import load_labeller
from induce.corpus.occurrences import label_name
from induce.corpus.text.spans import Spans, all_spans
from induce.corpus.text.splitting import whole_words
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizer, Tokenizers, WordTokenizer
from induce.decode.search import in_groups
from induce.errors import InputError
from induce.formats.storage.archive import read_arrays
from induce.run import files
from induce.run.damage import require_intact
from induce.run.folder import RunFolder
from induce.run.stages import STAGES
from induce.systems.by_name import system_of

_BATCH_WORDS = 10_000


class LabelledSpan(NamedTuple):
    """A stretch of a line's tokens, with its category.

    Attributes:
        start: The place of its first token, from 0.
        end: The place after its last token.
        label: The name of its cluster, such as "X3".
        probability: The model's posterior for that cluster.
        phrase: Its tokens, joined by spaces.
    """

    start: int
    end: int
    label: str
    probability: float
    phrase: str


@dataclass(frozen=True, eq=False)
class RunLabeller:
    """A run's labeller, with the tokenizer of the language that it was fitted on."""

    model: Labeller
    tokens: Callable[[str], list[str]]
    max_length: int
    tokenizer: Tokenizer | None = None

    @classmethod
    def open(cls, run: RunFolder) -> "RunLabeller":
        """Open the fitted model of a run. A run that has none is refused."""
        require_intact(
            run, unread=[name for stage in STAGES if stage.name not in ("data", "labels") for name in stage.files]
        )
        system = system_of(run)
        graph, model = system.config.graph, system.config.model
        if not system.induces_labels:
            raise InputError(f"system={system.name} induces no labels. Train with +experiment=phrase_labels")
        if not run.is_done("labels"):
            raise InputError(f"{run.path} stopped before it had labels. Train it again without stop_after")
        if "cluster/objective" not in run.metrics():
            raise InputError(f"model={model.name} fits nothing that could label new text. Try model=phrase_labels")
        tokenizers = Tokenizers() if graph.file else system.tokenizers
        tokens = tokenizers.source_tokens if graph.side == "source" else tokenizers.target_tokens
        tokenizer = tokenizers.source if graph.side == "source" else tokenizers.target
        return cls(load_labeller(read_arrays(run / files.MODEL)), tokens, graph.max_phrase_length, tokenizer)

    def label(self, lines: Iterable[str], max_length: int | None = None) -> Iterator[list[LabelledSpan]]:
        """Yield every span of each line, up to a length, by start and then by end. Spans are of whole words."""
        for sentences in in_groups(map(self.tokens, lines), len, _BATCH_WORDS):
            text = pieces = Text.of(sentences)
            starts = np.arange(len(pieces.tokens) + 1)  # of each word, among the pieces
            if isinstance(self.tokenizer, WordTokenizer) and self.tokenizer.splitter:
                joined = list(map(whole_words, sentences))
                sentences, text = [words for words, _ in joined], Text.of(words for words, _ in joined)
                starts = np.append(0, np.concatenate([np.diff(own) for _, own in joined]).cumsum())
            spans = all_spans(text, max_length or self.max_length)
            labels, probabilities = self.model.label(pieces, Spans(starts[spans.start], starts[spans.end]))
            rows = zip(spans.start.tolist(), spans.end.tolist(), labels.tolist(), probabilities.tolist(), strict=True)
            bounds = spans.start.searchsorted(text.offsets).tolist()
            for number, (words, at) in enumerate(zip(sentences, text.offsets.tolist(), strict=False)):
                yield [
                    LabelledSpan(i - at, j - at, label_name(label), probability, " ".join(words[i - at : j - at]))
                    for i, j, label, probability in islice(rows, bounds[number + 1] - bounds[number])
                ]
