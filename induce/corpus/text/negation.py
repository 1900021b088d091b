"""The negation words and affixes of the common languages, from conf/negation.yml. They seed what a corpus teaches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

import regex
import yaml

from induce.run.config.shipped import CONF

_BEFORE_HYPHEN = regex.compile(r"(?<![\w-])(\p{L}{2,4}+)-(?=\p{Ll}{3})")
_WITH_APOSTROPHE = regex.compile(r"(?<![\w'’])\p{L}++['’]\p{L}++(?![\w'’])")


@dataclass(frozen=True)
class NegationSeeds:
    """The seeds of one language. conf/negation.yml explains each field."""

    negators: tuple[str, ...] = ()
    particles: tuple[str, ...] = ()
    partners: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    contractions: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def _endings(self) -> tuple[str, ...]:
        return tuple(word[1:] for word in self.negators if word.startswith("-"))

    def is_negator(self, word: str) -> bool:
        return word in self.negators or word.endswith(self._endings)

    def expanded(self, text: str, is_usual: Callable[[str], bool]) -> str:
        """Return a text with contractions written out and prefixes joined, but for those that are usual words."""

        def written_out(found: regex.Match[str]) -> str:
            word, plain = found[0], found[0].lower().replace("’", "'")
            ending = self.contractions.get(f"-{plain[-3:]}")
            full = self.contractions.get(plain) or (ending and plain[:-3] + ending)
            if not full or is_usual(word):
                return word
            return full.upper() if word.isupper() else word[0] + full[1:]

        def joined(found: regex.Match[str]) -> str:
            is_prefix = found[1].lower() in self.prefixes and found[1].lower() not in self.negators
            return found[1] if is_prefix and not is_usual(found[1]) else found[0]

        return _BEFORE_HYPHEN.sub(joined, _WITH_APOSTROPHE.sub(written_out, text))


@cache
def negation_seeds() -> dict[str, NegationSeeds]:
    """Return the seeds of each language that has any, by its code."""
    listed = yaml.load((CONF / "negation.yml").read_bytes(), yaml.BaseLoader)  # which reads `no` as a word
    for seeds in listed.values():
        seeds.update({name: tuple(words.split()) for name, words in seeds.items() if isinstance(words, str)})
    return {language: NegationSeeds(**seeds) for language, seeds in listed.items()}
