"""A line as the clauses that are translated, and the way to put their translations together again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import regex

from induce.corpus.text.accelerators import Accelerator, without_accelerator
from induce.corpus.text.casing import upper
from induce.corpus.text.tokenizers import Tokenizers, WordTokenizer
from induce.corpus.text.tokens import detokenize, tokenize
from induce.corpus.text.typography import PAIRS, QUOTES, Typography
from induce.decode.search import Sources
from induce.formats.placeholders import PLACEHOLDER, in_source_order
from induce.localise.markup import Break, Item, Tag, Unit, literal, read_markup, stand_in
from induce.localise.recasing import Recaser, is_in_capitals
from induce.localise.tags import Wrap, width_of, wrapped

_DEEPEST = 50  # pairs of tags; further ones are breaks
_STAND_IN = regex.compile(r"\{_(\d+)_\}")
_KEPT = regex.compile(
    rf"(?a:{PLACEHOLDER.pattern})|(?<![\w.+-])[\w.+-]++(?:://|@)\S+|www\.\S+|\b[^\W_]++_\w+", regex.VERBOSE
)
_LAYOUT = regex.compile(r"(^\s+|(?<!\s)\s*[\n\r\t]\s*|(?<!\s)\s+$)")
_ICU_SYNTAX = regex.compile(r"(?<!')'(?=\{|#|$)")  # where an apostrophe would start a quotation


@dataclass(eq=False)
class Clause:
    """A stretch that is translated as a whole. Its text has no paired tags, and a stand-in for each unit."""

    text: str
    units: "list[list[str | Clause]]" = field(default_factory=list)
    wraps: list[Wrap] = field(default_factory=list)
    accelerator: Accelerator | None = None
    in_capitals: bool = False
    quotes: str = ""  # the pair that encloses all of it
    is_inner: bool = False  # a branch within a sentence, which gains no capital

    @property
    def is_plain(self) -> bool:
        """Whether nothing was taken from it."""
        return not (self.units or self.wraps or self.accelerator or self.in_capitals or self.quotes)


@dataclass(frozen=True)
class Plan:
    """Literal text, and clauses."""

    pieces: list[str | Clause]

    @classmethod
    def of_lines(cls, text: str) -> "Plan":
        """A clause for each line, whatever markup it has."""
        parts = _LAYOUT.split(text)
        return cls([Clause(part) if part and not place % 2 else part for place, part in enumerate(parts)])

    def clauses(self) -> Iterator[Clause]:
        """Those within a unit follow the clause that has it."""
        for piece in self.pieces:
            if isinstance(piece, Clause):
                yield piece
                for unit in piece.units:
                    yield from Plan(unit).clauses()

    def assembled(self, translations: dict[Clause, str], in_icu: bool = False) -> str:
        """From the `Planner.finished` translation of each clause."""
        parts = []
        for piece in self.pieces:
            if isinstance(piece, str):
                parts.append(piece)
                continue
            has_icu = in_icu or any(len(unit) > 1 for unit in piece.units)
            text = _ICU_SYNTAX.sub("''", translations[piece]) if has_icu else translations[piece]
            units = [Plan(unit).assembled(translations, in_icu=True) for unit in piece.units]
            parts.append(_STAND_IN.sub(lambda found, own=units: own[int(found[1])], text) if units else text)  # type: ignore[misc]
        return "".join(parts)


@dataclass(frozen=True)
class Planner:
    """For one run's languages."""

    tokenizers: Tokenizers
    recaser: Recaser

    def plan(self, line: str, in_sentences: bool) -> Plan:
        """Unless `in_sentences`, it is a line of plain text, whose outer spaces mean nothing."""
        items = read_markup(line if in_sentences else line.rstrip(), in_sentences)
        pieces = list(self._pieces(items))
        if not any(isinstance(piece, Clause) for piece in pieces) and all(isinstance(item, str) for item in items):
            return Plan([Clause(line)]) if not in_sentences else Plan(pieces)  # as punctuation alone may be translated
        is_indented = (
            not in_sentences and isinstance(items[0], str) and isinstance(pieces[0], str) and pieces[0].isspace()
        )
        return Plan(pieces[is_indented:])

    def _pieces(self, items: list[Item]) -> Iterator[str | Clause]:
        stretch: list[Item] = []
        for item in [*_paired(items), Break("")]:
            if isinstance(item, Break):
                yield from filter(None, (*self._clause(stretch), item.text))
                stretch = []
            else:
                stretch.append(item)

    def _clause(self, items: list[Item]) -> list[str | Clause]:
        """With the spaces before and after it."""
        if not any(isinstance(item, str) and any(map(str.isalpha, _KEPT.sub("", item))) for item in items):
            return [piece for item in items for piece in self._verbatim(item)]
        clause, parts, width = Clause(""), list[str](), 0
        open_wraps = [Wrap("", 0, children=clause.wraps)]
        for item in items:
            if isinstance(item, Tag) and item.closes:
                wrap = open_wraps.pop()
                wrap.closing, wrap.end = item.text, width
            elif isinstance(item, Tag):
                open_wraps[-1].children.append(wrap := Wrap(item.text, width))
                open_wraps.append(wrap)
            else:
                parts.append(item if isinstance(item, str) else stand_in(len(clause.units)))
                clause.units += [] if isinstance(item, str) else [self._verbatim(item)]
                width += width_of(parts[-1])
        whole = "".join(parts)
        clause.text = whole.strip()
        self._simplify(clause)
        return [whole[: len(whole) - len(whole.lstrip())], clause, whole[len(whole.rstrip()) :]]

    def _verbatim(self, item: Item) -> list[str | Clause]:
        if not isinstance(item, Unit):
            return [item if isinstance(item, str) else item.text]
        pieces = list(self._pieces(item.items))
        for piece in pieces:
            if isinstance(piece, Clause):
                piece.is_inner = not piece.text[0].isupper()
        return pieces

    def _simplify(self, clause: Clause) -> None:
        """Take away its accelerator, the quotation marks around it, and its unusual case."""
        text, side = clause.text, self.tokenizers.source
        if not isinstance(side, WordTokenizer):
            return
        if not clause.wraps:  # their places count every character
            if text[0] + text[-1] in PAIRS and sum(mark in QUOTES for mark in text) == 2:
                clause.quotes, text = text[0] + text[-1], text[1:-1].strip()
            plain, accelerator = without_accelerator(text, self.recaser.knows)
            if accelerator and not self._is_known_only_with_mark(text, plain):
                text, clause.accelerator = plain, accelerator
        tokens = tokenize(text, side.language, side.unspaced)
        if (recased := self.recaser.recased(tokens)) != tokens:
            clause.in_capitals = is_in_capitals(tokens)
            text = detokenize(side.casing.restore(recased) if side.casing else recased, side.unspaced)
        clause.text = text

    def _is_known_only_with_mark(self, marked: str, plain: str) -> bool:
        """As in a run whose training text kept its accelerators."""
        unknown = [sum(not self.recaser.knows(token) for token in tokenize(text)) for text in (marked, plain)]
        return unknown[0] < unknown[1]

    def finished(self, clause: Clause, text: str, tokens: Sequence[str], links: Sources, source: list[int]) -> str:
        """The translation of a clause, with all that was taken from it but its units.

        `text` is what the `tokens` spell, and `source` has the `token_bounds` of the clause.
        """
        side = self.tokenizers.target if isinstance(self.tokenizers.target, WordTokenizer) else None
        text = in_source_order(clause.text, text)
        text = tokens[0][0] + text[1:] if clause.is_inner and tokens and tokens[0][0].islower() else text
        marks = list[str]()
        if clause.wraps:  # for now each tag is a stand-in too, so that nothing below changes it
            hidden = _hidden(clause.wraps, marks)
            text = wrapped(text, tokens, links, source, hidden, is_raw=bool(self.tokenizers.target))
        if side and clause.in_capitals:
            text = _outside_units(text, side.language)
        if side:
            typography = side.typography or Typography()
            text = typography.applied(text, clause.text)
            text = typography.quoted(text, clause.quotes) if clause.quotes else text
        if clause.accelerator:
            kept = {place for found in _KEPT.finditer(text) for place in range(*found.span())}
            text = clause.accelerator.put_into(text, lambda place: place not in kept)
        return regex.sub(r"\{\0(\d+)\}", lambda found: marks[int(found[1])], text) if marks else text


def _hidden(wraps: list[Wrap], marks: list[str]) -> list[Wrap]:
    """The same pairs with a number for each tag, which is its place in `marks`."""
    hidden = []
    for wrap in wraps:
        marks += [wrap.opening, wrap.closing]
        first, second = (f"{{\0{number}}}" for number in range(len(marks) - 2, len(marks)))
        hidden.append(Wrap(first, wrap.start, second, wrap.end, _hidden(wrap.children, marks)))
    return hidden


def _outside_units(text: str, language: str) -> str:
    """In capitals."""
    parts, place = [], 0
    for found in _KEPT.finditer(text):
        parts += [upper(text[place : found.start()], language), found[0]]
        place = found.end()
    return "".join([*parts, upper(text[place:], language)])


def _paired(items: list[Item]) -> list[Item]:
    """Only the tags that pair within one clause, around something, stay tags.

    Others with a partner, or that lack their opening one, become breaks, and so keep their order. The rest are units.
    """
    result, opened, last_break = list(items), list[int](), -1
    for place, item in enumerate(items):
        if isinstance(item, Tag) and not item.closes and len(opened) < _DEEPEST:
            opened.append(place)
            result[place] = literal(item.text)
        elif isinstance(item, Tag):
            own = [at for at in opened if item.closes and getattr(items[at], "name", "") == item.name]
            if not own:
                result[place], last_break = Break(item.text), place
                continue
            first, opened = own[-1], opened[: opened.index(own[-1])]
            opening = items[first]
            assert isinstance(opening, Tag)
            if last_break > first:
                result[first], result[place], last_break = Break(opening.text), Break(item.text), place
            elif all(isinstance(each, str) and not each.strip() for each in result[first + 1 : place]):
                between = "".join(map(str, result[first + 1 : place]))
                result[first : place + 1] = [literal(opening.text + between + item.text), *[""] * (place - first)]
            else:
                result[first] = opening
        elif isinstance(item, Break):
            last_break = place
    return result
