"""A language's conventions for quotation marks and no-break spaces, learnt from its training text."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass

QUOTES = '"“”„«»「」'
PAIRS = ("«»", "“”", "„“", "„”", "””", "»«", "「」", '""')

_NO_BREAK = "\u00a0\u202f"
_SPACE = f"[ {_NO_BREAK}]"
_QUOTED = re.compile(f"([{QUOTES}])({_SPACE}?)[^{QUOTES}]+([{QUOTES}])")
_QUOTE = re.compile(f"[{QUOTES}]")
_MARK = re.compile(rf"(?<=[\w)\]}}»])({_SPACE}?)([!?:;%])(?=[\s{QUOTES})!?]|$)")
_USUAL = 0.02  # a pair of marks counts as usual above this share of all quotations


@dataclass(frozen=True)
class Typography:
    """The quotation marks and no-break spaces of a language. The default instance only makes quotation marks match."""

    pairs: tuple[str, ...] = ()  # the usual pairs of quotation marks, commonest first
    inside: tuple[str, ...] = ()  # for each pair, the space just inside the marks, or ""
    before: tuple[tuple[str, str], ...] = ()  # (punctuation mark, the no-break space that precedes it)

    @classmethod
    def learn(cls, lines: Iterable[str]) -> "Typography":
        text = "\n".join(lines)
        found = [(a + b, space) for line in text.split("\n") for a, space, b in _QUOTED.findall(line) if a + b in PAIRS]
        pairs = [
            pair for pair, count in Counter(pair for pair, _ in found).most_common() if count > _USUAL * len(found)
        ]
        inside = (Counter(space for own, space in found if own == pair).most_common(1)[0][0] for pair in pairs)
        spaces = {mark: space for (space, mark), _ in Counter(_MARK.findall(text)).most_common()[::-1]}
        before = tuple((mark, space) for mark, space in sorted(spaces.items()) if space and space in _NO_BREAK)
        return cls(tuple(pairs), tuple(inside), before)

    def __str__(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def parse(cls, text: str) -> "Typography":
        """Rebuild the conventions from their `str` form, which is JSON."""
        stored = json.loads(text)
        return cls(tuple(stored["pairs"]), tuple(stored["inside"]), tuple(map(tuple, stored["before"])))

    def applied(self, translation: str, source: str) -> str:
        """Give a translation the language's quotation marks and no-break spaces, which tokenization does not keep.

        Quotation marks are left alone if the source has an odd number of them, as for inches or a partial quotation.
        """
        own = _QUOTE.findall(source)
        if len(own) % 2 == 0:
            translation = self._matched(translation, "".join(own[:2]))
        spaces = dict(self.before)
        return (
            _MARK.sub(lambda found: spaces.get(found[2], found[1]) + found[2], translation) if spaces else translation
        )

    def quoted(self, text: str, pair: str) -> str:
        """Put a text between the quotation marks `pair` if the language uses them, or else its commonest pair."""
        if pair not in (self.pairs or PAIRS):
            pair = (*self.pairs, '""')[0]
        space = dict(zip(self.pairs, self.inside, strict=False)).get(pair, "")
        return f"{pair[0]}{space}{text.strip()}{space}{pair[1]}"

    def _matched(self, text: str, own: str) -> str:
        parts = re.split(f"([{QUOTES}])", text)  # the marks are at the odd indices
        if len(parts) == 1 or _is_nested(parts[1::2]):
            return text
        if len(parts) % 4 == 3:  # the last mark lacks its partner
            before, after = parts[-3], parts[-1]
            parts[-3:] = [before + after.lstrip() if before.endswith(" ") else before + after]
            parts[-1] = re.sub(r" (?=[.,]|$)", "", parts[-1])
        for index in range(1, len(parts), 4):
            pair = parts[index] + parts[index + 2]
            if not self.pairs and pair in PAIRS and pair[0] != pair[1]:
                continue  # nothing says that its spaces are wrong
            quoted = self.quoted(parts[index + 1], pair if pair in PAIRS or self.pairs else own)
            parts[index : index + 3] = "", quoted, ""
        return "".join(parts)


def _is_nested(marks: list[str]) -> bool:
    """Return whether the quotation marks form one closed quotation inside another."""
    return len(marks) == 4 and marks[0] + marks[3] in PAIRS and marks[1] + marks[2] in PAIRS and len(set(marks)) > 2
