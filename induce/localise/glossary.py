"""Terms that must be translated as given. The leftmost and then the longest match wins, whatever its case."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from induce.corpus.text.casing import upper
from induce.corpus.text.splitting import whole_words
from induce.corpus.text.tokenizers import Tokenizers, WordTokenizer
from induce.corpus.text.tokens import GLUE, SPACE, detokenize
from induce.decode.extra_phrases import term_token

_LONGEST = 100  # characters of a term, without its spaces


class Glossary:
    """Of several entries for one term, the first counts, unless another has the case of the text."""

    def __init__(self, entries: Iterable[tuple[str, str]], tokenizers: Tokenizers) -> None:
        self._tokenizers, self._language = tokenizers, tokenizers.source.language if tokenizers.source else ""
        self._entries: dict[str, list[tuple[str, str]]] = {}
        for source, target in entries:
            if source.strip() and target.strip():
                self._entries.setdefault(self._key("".join(source.split())), []).append((source, target))

    def _key(self, text: str) -> str:
        return upper(text, self._language).replace("’", "'")

    @cached_property
    def _longest(self) -> int:
        return min(max(map(len, self._entries), default=0), _LONGEST)

    def applied(self, tokens: Sequence[str]) -> list[str]:
        """The tokens, with a `term_token` in place of each term. A term starts and ends where a word does."""
        words, starts = whole_words(tokens) if self._tokenizers.source else (list(tokens), list(range(len(tokens) + 1)))
        spelled = [word.strip(GLUE).replace(SPACE, "") for word in words]
        keys, result, first = list(map(self._key, spelled)), list[str](), 0
        while first < len(words):
            key, found = "", None
            for last in range(first, len(words)):
                if len(key := key + keys[last]) > self._longest:
                    break
                if key in self._entries and (target := self._target(key, spelled[first : last + 1])):
                    found = last + 1, target
            end = found[0] if found else first + 1
            own = tokens[starts[first] : starts[end]]
            result += [term_token(own, found[1])] if found else own
            first = end
        return result

    def is_kept(self, tokens: Sequence[str], translation: str) -> bool:
        """Whether a translation has the target of each term among the tokens."""
        targets = (token.partition("\t")[2].split(" ") for token in self.applied(tokens) if "\t" in token)
        return all(
            "".join(detokenize(own).casefold().split()) in "".join(translation.casefold().split()) for own in targets
        )

    def _target(self, key: str, words: list[str]) -> list[str]:
        """None where the letters are the term's, but its words are not, as with "no table" and "notable"."""
        entries = [each for each in self._entries[key] if len(self._words(each[0])) == len(words)]
        _, target = next(
            (each for each in entries if "".join(each[0].split()) == "".join(words)), (*entries, ("", ""))[0]
        )
        side = self._tokenizers.target
        return side.pieces(target) if isinstance(side, WordTokenizer) else self._tokenizers.target_tokens(target)

    def _words(self, term: str) -> list[str]:
        side = self._tokenizers.source
        return [word for word in side.words(term) if word != SPACE] if isinstance(side, WordTokenizer) else term.split()
