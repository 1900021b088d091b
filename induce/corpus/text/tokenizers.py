"""Trainable tokenizers, which convert between a user's raw lines and the tokens that models see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from induce.arrays import Arrays
from induce.corpus.text.casing import Casing
from induce.corpus.text.splitting import Splitter
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import LOWER, SPACE, detokenize, is_spaceless, tokenize
from induce.corpus.text.typography import Typography
from induce.formats.languages import base_language
from induce.formats.text import split_tokens
from induce.parts import Part


class Tokenizer(Part):
    """A fitted part that turns the raw lines of one language into tokens, and tokens back into a line."""

    role = "tokenizer"
    language: str

    @classmethod
    def fit(cls, language: str, lines: Sequence[str]) -> tuple[Self, Text]:
        """Fit a tokenizer to training lines. Return it with the tokenized lines, which fitting computes anyway."""
        raise NotImplementedError

    def tokens(self, line: str) -> list[str]:
        raise NotImplementedError

    def line(self, tokens: Sequence[str]) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class WordTokenizer(Tokenizer):
    """A truecasing tokenizer that splits into words and punctuation, or into characters in scripts without spaces.

    In a morphologically rich language, it may also split compounds and suffixes.
    """

    kind = "words"

    language: str
    unspaced: bool = False
    casing: Casing | None = None
    splitter: Splitter | None = None
    typography: Typography | None = None

    @classmethod
    def fit(cls, language: str, lines: Sequence[str], splits: bool | None = False) -> tuple[Self, Text]:
        """Fit a tokenizer, and return it with the tokenized lines.

        `splits` says whether to split compounds and suffixes. None splits them if the text has many word forms.
        """
        language = base_language(language)
        sample = [token for line in lines[:: len(lines) // 1000 + 1] for token in tokenize(line, language)]
        unspaced = 2 * sum(map(is_spaceless, sample)) > len(sample)
        text = Text.of(tokenize(line, language, unspaced) for line in lines)
        learnt = Splitter.learn({} if splits is False else text.counts())
        splitter = learnt if splits or learnt.has_many_forms(len(text.tokens)) else None
        text = Text.of(map(splitter.split, text)) if splitter else text
        casing, typography = Casing.learn(text, language), Typography.learn(lines[:: len(lines) // 20_000 + 1])
        text = Text.of(map(casing.remove, text)) if casing else text
        return cls(language, unspaced, casing, splitter, typography), text

    def words(self, text: str) -> list[str]:
        """Tokenize a text without splitting words or truecasing."""
        return tokenize(text, self.language, self.unspaced)

    def pieces(self, text: str) -> list[str]:
        """Tokenize a text and split its words, without truecasing, as for a fragment inside a sentence."""
        return self.splitter.split(self.words(text)) if self.splitter else self.words(text)

    def tokens(self, line: str) -> list[str]:
        return self.casing.remove(self.pieces(line)) if self.casing else self.pieces(line)

    def line(self, tokens: Sequence[str]) -> str:
        cased = self.casing.restore(tokens) if self.casing else tokens
        return detokenize([token for token in cased if token != LOWER], self.unspaced)

    def to_arrays(self) -> Arrays:
        arrays = {"language": np.array(self.language), "unspaced": np.array(self.unspaced)}
        if self.casing:
            arrays["lower_case_words"] = np.array(" ".join(sorted(self.casing.common)))
        if self.splitter:
            arrays["word_counts"] = np.array(str(self.splitter))
        if self.typography:
            arrays["typography"] = np.array(str(self.typography))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        language = str(arrays["language"])
        typography = Typography.parse(str(arrays["typography"])) if "typography" in arrays else None
        common = arrays.get("lower_case_words")
        casing = None if common is None else Casing(frozenset(str(common).split()), language)
        splitter = Splitter.parse(str(arrays["word_counts"])) if "word_counts" in arrays else None
        return cls(language, bool(arrays["unspaced"]), casing, splitter, typography)


def _to_json(tokenizer: Tokenizer) -> dict[str, Any]:
    return {name: array.tolist() for name, array in tokenizer.save().items()}


def _from_json(stored: dict[str, Any]) -> Tokenizer:
    return Tokenizer.load({name: np.array(value) for name, value in stored.items() if value is not None})


def without_spaces(tokens: list[str]) -> list[str]:
    """Drop the SPACE tokens of a source sentence. It is never detokenized, so they would only break up phrases."""
    return [token for token in tokens if token != SPACE] if SPACE in tokens else tokens


@dataclass(frozen=True)
class Tokenizers:
    """The tokenizers of both sides. The default is for pre-tokenized text, which is only split and joined at spaces."""

    bleu_tokenizer: str = "none"  # the sacrebleu tokenizer that suits the output of `detokenize`
    source: Tokenizer | None = None
    target: Tokenizer | None = None

    def source_tokens(self, line: str) -> list[str]:
        return without_spaces(self.source.tokens(line)) if self.source else split_tokens(line)

    def target_tokens(self, line: str) -> list[str]:
        return self.target.tokens(line) if self.target else split_tokens(line)

    def detokenize(self, tokens: Sequence[str], source_line: str) -> str:
        """Join the target tokens into a line. If the target tokenizer gives an empty line, return `source_line`."""
        if not self.target:
            return " ".join(tokens)
        # A translation may consist of marks alone, and no sentence is to be left without output.
        return self.target.line(tokens) or " ".join(source_line.split())

    def to_json(self) -> dict[str, Any]:
        sides = {"source": self.source, "target": self.target}
        stored = {name: _to_json(side) for name, side in sides.items() if side}
        return {"bleu_tokenizer": self.bleu_tokenizer, **stored}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Tokenizers":
        source, target = (_from_json(stored[name]) if name in stored else None for name in ("source", "target"))
        return cls(stored["bleu_tokenizer"], source, target)
