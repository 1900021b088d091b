"""Between a user's lines and the tokens that models see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from induce.formats.text import split_tokens


@dataclass(frozen=True)
class Codec:
    """The default is for tokenised text, which is only split and joined at spaces."""

    bleu_tokenizer: str = "none"  # the sacrebleu tokeniser that suits the output of `detokenize`

    def source_tokens(self, line: str) -> list[str]:
        return split_tokens(line)

    def target_tokens(self, line: str) -> list[str]:
        return split_tokens(line)

    def detokenize(self, tokens: Sequence[str], source_line: str) -> str:
        """The translation of `source_line`, as the user would write it."""
        return " ".join(tokens)

    def to_json(self) -> dict[str, Any]:
        return {"bleu_tokenizer": self.bleu_tokenizer}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Codec":
        return cls(stored["bleu_tokenizer"])
