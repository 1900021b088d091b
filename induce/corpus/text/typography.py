"""A language's quotation marks and no-break spaces, as its training text has them. Tokens do not keep the latter."""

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
_USUAL = 0.02  # the share of quotations from which a pair of marks is left as it is


@dataclass(frozen=True)
class Typography:
    """The default knows nothing, and only makes quotation marks match."""

    pairs: tuple[str, ...] = ()  # the usual ones, commonest first
    inside: tuple[str, ...] = ()  # the usual space within each
    before: tuple[tuple[str, str], ...] = ()  # the marks that follow a no-break space, each with that space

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
        """The inverse of `str`."""
        stored = json.loads(text)
        return cls(tuple(stored["pairs"]), tuple(stored["inside"]), tuple(map(tuple, stored["before"])))

    def applied(self, translation: str, source: str) -> str:
        """An odd number of marks in the source means inches or a part of a quotation, and those are left alone."""
        own = _QUOTE.findall(source)
        if len(own) % 2 == 0:
            translation = self._matched(translation, "".join(own[:2]))
        spaces = dict(self.before)
        return (
            _MARK.sub(lambda found: spaces.get(found[2], found[1]) + found[2], translation) if spaces else translation
        )

    def quoted(self, text: str, pair: str) -> str:
        """Between that pair of marks, if it is usual, and otherwise between the commonest."""
        if pair not in (self.pairs or PAIRS):
            pair = (*self.pairs, '""')[0]
        space = dict(zip(self.pairs, self.inside, strict=False)).get(pair, "")
        return f"{pair[0]}{space}{text.strip()}{space}{pair[1]}"

    def _matched(self, text: str, own: str) -> str:
        parts = re.split(f"([{QUOTES}])", text)  # the marks are at the odd places
        if len(parts) == 1 or _is_nested(parts[1::2]):
            return text
        if len(parts) % 4 == 3:  # the last mark lacks its partner
            before, after = parts[-3], parts[-1]
            parts[-3:] = [before + after.lstrip() if before.endswith(" ") else before + after]
            parts[-1] = re.sub(r" (?=[.,]|$)", "", parts[-1])
        for place in range(1, len(parts), 4):
            pair = parts[place] + parts[place + 2]
            parts[place : place + 3] = (
                "",
                self.quoted(parts[place + 1], pair if pair in PAIRS or self.pairs else own),
                "",
            )
        return "".join(parts)


def _is_nested(marks: list[str]) -> bool:
    """Whether one quotation is within another, and both are closed."""
    return len(marks) == 4 and marks[0] + marks[3] in PAIRS and marks[1] + marks[2] in PAIRS and len(set(marks)) > 2
