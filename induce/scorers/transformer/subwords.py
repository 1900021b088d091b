"""One vocabulary of subwords for both languages, from SentencePiece's byte-pair encoding.

A word that must come out unchanged, such as a placeholder, is masked: on both sides it is the one subword COPY.
The word alignment then says which source word each COPY of a translation stands for (Jean and others, 2015).
"""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from induce.arrays import Arrays, Ints, distinct
from induce.corpus.text.protected_tokens import is_number, keys_of
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.scorers.transformer.batch import COPY, END, PADDING, UNKNOWN

COPY_MARK = "\ue000"  # how COPY is written. It is from Unicode's private use area
_WORD_START = "▁"  # SentencePiece's mark, which it cannot tell from the same character in a text
_UNSPELLABLE = frozenset((COPY_MARK, _WORD_START, " "))  # a glossary term's placeholder has a space
_BYTES, _LONGEST_WORD, _MOST_MERGES = 256, 60, 32_000
_USUAL_NUMBER = 5  # occurrences, from which a number is translated and not copied


def masked(word: str) -> str:
    """Return a word as COPY_MARK, with its own marks of touching its neighbours."""
    return word.replace(word.strip(GLUE), COPY_MARK, 1)


@dataclass(frozen=True, eq=False)
class Subwords:
    """The subwords of a corpus. Those of the target side have the lowest ids, and only those can be predicted.

    Attributes:
        model: The bytes of the SentencePiece model. It spells a character that it has not seen by its UTF-8 bytes.
        pieces: For each id, SentencePiece's own.
        outputs: The number of subwords that can be predicted.
        numbers: The source words with digits that are frequent enough to be translated.
    """

    model: Ints
    pieces: Ints
    outputs: int
    numbers: frozenset[str]

    @classmethod
    def fit(cls, source: Text, target: Text, merges: int | None = None) -> "Subwords":
        """Learn subwords from both sides. By default there are as many `merges` as word types."""
        source_counts = source.counts()
        counts = Counter(source_counts) + Counter(target.counts())
        merges = merges or min(len(counts), _MOST_MERGES)
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{count}" for word, count in counts.items()),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=COPY + 1 + _BYTES + len(set(_WORD_START).union(*counts)) + merges,
            hard_vocab_limit=False,
            character_coverage=1.0,
            byte_fallback=True,
            normalization_rule_name="identity",
            split_by_unicode_script=False,
            pad_id=PADDING,
            eos_id=END,
            unk_id=UNKNOWN,
            bos_id=-1,
            user_defined_symbols=[COPY_MARK],
            num_threads=1,
            minloglevel=2,
        )
        processor = SentencePieceProcessor(model_proto=model.getvalue())
        words = [*target.vocabulary, *set(map(masked, target.vocabulary))]
        outputs = distinct(np.arange(COPY + 1), np.fromiter(chain.from_iterable(processor.encode(words)), np.int64))
        pieces = np.append(outputs, np.setdiff1d(np.arange(len(processor)), outputs))
        usual = (word for word, count in source_counts.items() if count >= _USUAL_NUMBER and keys_of(word))
        numbers = frozenset(word for word in usual if all(map(is_number, keys_of(word))))
        return cls(np.frombuffer(model.getvalue(), np.uint8), pieces, len(outputs), numbers)

    @cached_property
    def _processor(self) -> SentencePieceProcessor:
        return SentencePieceProcessor(model_proto=self.model.tobytes())

    @cached_property
    def _ids(self) -> Ints:
        return self.pieces.argsort()

    def __len__(self) -> int:
        return len(self.pieces)

    def is_copied(self, word: str) -> bool:
        """Return whether a source word is masked: it is protected, or has a character that training lacked."""
        if len(word) > _LONGEST_WORD or not _UNSPELLABLE.isdisjoint(word):
            return True
        if keys_of(word) and word not in self.numbers:
            return True
        return any(map(self._processor.is_byte, self._processor.encode(word.strip(GLUE))))

    def split(self, text: Text) -> tuple[Text, Ints]:
        """Return a text as subwords, and the position at which each word starts, followed by the end of the last."""
        encoded = self._processor.encode(text.vocabulary, num_threads=1)
        lengths = np.array(list(map(len, encoded)), np.int64)
        spellings = Text(
            [], self._ids[np.fromiter(chain.from_iterable(encoded), np.int64)], np.append(0, lengths.cumsum())
        )
        by_word = spellings.slices(spellings.offsets[text.tokens], lengths[text.tokens])
        return Text([], by_word.tokens.astype(np.int32), by_word.offsets[text.offsets]), by_word.offsets

    def joined(self, ids: Sequence[int]) -> str:
        """Return the line of tokens that some subwords spell."""
        return str(self._processor.decode(self.pieces[list(ids)].tolist()))

    def to_arrays(self) -> Arrays:
        numbers = pack_strings(sorted(self.numbers))
        return {"model": self.model, "pieces": self.pieces, "outputs": np.array(self.outputs), "numbers": numbers}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Subwords":
        numbers = frozenset(unpack_strings(arrays["numbers"]))
        return cls(arrays["model"], arrays["pieces"], int(arrays["outputs"]), numbers)
