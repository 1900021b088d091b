"""Finding the source and target columns of a table. An ambiguous table is refused."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from induce.errors import InputError, excerpt
from induce.formats.bilingual.bitext import Bitext
from induce.formats.bilingual.column_contents import could_be_keys, non_text_kind
from induce.formats.bilingual.headings import SOURCE, TARGET, Heading
from induce.formats.languages import base_language, find_language, fitting_languages, is_language_code

log = logging.getLogger(__name__)

Row = tuple[int, list[str]]  # a line number, and the cells

HEADER_ROWS = 20  # a header may follow a title and notes

_SAMPLE_SIZE = 500  # rows that a column is judged by
_CODE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?")
_REMEDY = "Name two headings or numbers, as in data.columns=[2,3]"


def width(cells: Sequence[str]) -> int:
    """Return the number of cells in a row, up to the last one that is not blank."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)


class Header(NamedTuple):
    """A table's header row, with the candidate columns for the source and the target."""

    row: int  # an index into the rows that were searched
    sources: list[int]  # the columns that could be the source
    targets: list[int]
    languages: list[int]  # the two columns that name each row's languages, if the table has them


@dataclass(frozen=True)
class Columns:
    """The choice of a table's two columns: those headed with the two languages, unless the user has `chosen` two."""

    source: str
    target: str
    chosen: Sequence[str | int] | None = None  # headings, or numbers from 1
    any_text: bool = False  # trust a header whatever its column holds: a glossary's terms may look like keys

    def header(self, rows: Sequence[Row]) -> Header | None:
        """Return the first row that names both a source and a target column, or None if the table has no header."""
        for index, (_, cells) in enumerate(rows[:HEADER_ROWS]):
            if self.chosen and not self._numbers:
                names = [cell.strip().casefold() for cell in cells]
                wanted = [str(column).strip().casefold() for column in self.chosen]
                found = [[column for column, name in enumerate(names) if name == each] for each in wanted]
                headings = self._headings(cells) if all(found) else []
            else:
                headings = self._headings(cells)
                found = self._named_columns(headings)
            both = {*found[0], *found[1]}
            # Language codes that recur in a neighbouring row are data, not headings.
            if (
                all(found)
                and len(both) > 1
                and not any(_repeated(rows[at : at + 2], both) for at in (index, index - 1))
            ):
                sides = [heading.language_of for heading in headings]
                languages = [sides.index(side) for side in (SOURCE, TARGET)] if {SOURCE, TARGET} <= set(sides) else []
                return Header(index, found[0], found[1], languages)
        return None

    @property
    def _numbers(self) -> list[int]:
        """The 0-based indices of the two columns, if the user chose both by number. Otherwise an empty list."""
        numbers = [column - 1 for column in self.chosen or () if isinstance(column, int)]
        return numbers if len(numbers) == 2 else []

    def _headings(self, cells: Sequence[str]) -> list[Heading]:
        bases = base_language(self.source), base_language(self.target)
        return [Heading.of(cell, (self.source, self.target), bases) for cell in cells]

    def _named_columns(self, headings: Sequence[Heading]) -> list[list[int]]:
        """Return, for each side, the columns headed with its language, or else with a word such as "source"."""
        codes = [heading.language for heading in headings]
        by_side = [[column for column, each in enumerate(headings) if each.side == side] for side in (SOURCE, TARGET)]
        found = [fitting_languages(self.source, self.target, codes), fitting_languages(self.target, self.source, codes)]
        for own, language in zip(found, (self.source, self.target), strict=True):
            # A short code may be a word too, as No and ID are, so it does not outrank the language's name.
            names = [code if each.named else "" for code, each in zip(codes, headings, strict=True)]
            if all(codes[column] == language and not names[column] for column in own):
                own += fitting_languages(language, self.target if language == self.source else self.source, names)
        return by_side if all(by_side) and not all(found) else [a or b for a, b in zip(found, by_side, strict=True)]

    def read(self, bitext: Bitext, rows: Sequence[Row], further_columns: bool = False) -> None:
        """Add a table's pairs to `bitext`.

        A table with no header gives its first two columns, and may have more only if `further_columns` is set.
        """
        filled = [row for row in rows if width(row[1])]
        if not filled:
            return
        if header := self.header(filled):
            start, columns = filled[header.row][0] + 1, self._under_header(bitext, filled, header)
            if header.row:
                bitext.left_out["rows above the header"] += header.row
        else:
            start, columns = 0, self._without_header(bitext, filled, further_columns)
        for line, cells in rows:
            if line < start:
                continue
            if not width(cells):
                bitext.left_out["empty rows"] += 1
            elif header and cells == filled[header.row][1]:
                bitext.left_out["repeated headers"] += 1
            elif order := self._order(cells, header):
                source, target = (_cell(cells, column) for column in columns[::order])
                bitext.add(line, source, target, context="")  # so that the target's line breaks are kept
            else:
                bitext.left_out["rows in other languages"] += 1

    def _order(self, cells: Sequence[str], header: Header | None) -> int:
        """Return 1 for a row from the source language into the target, -1 for the reverse, and 0 for any other."""
        codes = tuple(_cell(cells, column).strip() for column in header.languages) if header else ()
        if not any(codes):
            return 1
        found = find_language(self.source, self.target, codes), find_language(self.target, self.source, codes)
        return 1 if found == (0, 1) else -1 if found == (1, 0) else 0

    def _under_header(self, bitext: Bitext, rows: Sequence[Row], header: Header) -> list[int]:
        if self._numbers:
            return self._chosen_by_number(bitext, rows[header.row :])
        (line, names), body = rows[header.row], rows[header.row + 1 :]
        columns = []
        for own, other in ((header.sources, header.targets), (header.targets, header.sources)):
            others = _sample(body, other[-1])
            kinds = {column: non_text_kind(_sample(body, column), others) for column in own}
            texts = [column for column in own if not kinds[column]]
            # Trust the heading if both columns hold the same kind of content, as in a table of figures.
            trusted = self.chosen or self.any_text or kinds[own[0]] == non_text_kind(others, _sample(body, own[0]))
            texts = own if trusted and len(own) == 1 else texts
            if len(texts) > 1:
                shown = " and ".join(f"{column + 1} ({excerpt(names[column], 20)})" for column in texts[:2])
                raise InputError.at(bitext.path, line, f"columns {shown} could both be the same side. {_REMEDY}")
            if not texts:
                problem = f"the column {excerpt(names[own[0]], 20)} holds {kinds[own[0]]}, and not text"
                raise InputError.at(bitext.path, line, f"{problem}. {_REMEDY}")
            columns += texts
        return columns

    def _chosen_by_number(self, bitext: Bitext, rows: Sequence[Row]) -> list[int]:
        if self._numbers and all(any(_cell(cells, column).strip() for _, cells in rows) for column in self._numbers):
            return self._numbers
        problem = f"data.columns={list(self.chosen or ())} is not in the table, which starts with {_shown(rows[0][1])}"
        raise InputError.at(bitext.path, rows[0][0], f"{problem}. {_REMEDY}")

    def _without_header(self, bitext: Bitext, rows: Sequence[Row], further_columns: bool) -> list[int]:
        """Return the first two non-empty columns of a table with no header, unless they are ambiguous."""
        if self.chosen:
            return self._chosen_by_number(bitext, rows)
        used = sorted({index for _, cells in rows for index, cell in enumerate(cells) if cell.strip()})
        line, top = next((row for row in rows if sum(map(bool, row[1])) > 1), rows[0])
        if len(used) < 2:
            problem = "the table has one column, and needs two. Check what separates its cells"
            raise InputError.at(bitext.path, line, problem)
        first, second = (_sample(rows, column) for column in used[:2])
        kind = non_text_kind(first, second) or non_text_kind(second, first)
        if len(used) > 2 and could_be_keys(first, second) and not self._is_attribution(_sample(rows, used[2])):
            kind = kind or "keys"
        if kind or (len(used) > 2 and not further_columns) or self._is_other_header(top):
            problem = f"no header says which of {_shown(top)} is {self.source} and which is {self.target}"
            problem += f", and one of the first two columns holds {kind}" if kind else ""
            raise InputError.at(bitext.path, line, f"{problem}. {_REMEDY}")
        log.info(
            "%s has no header with %s and %s, so its first pair is taken to be %s",
            *(bitext.path, self.source, self.target, _shown(top)),
        )
        return used[:2]

    @staticmethod
    def _is_attribution(cells: Sequence[str]) -> bool:
        """Return whether all cells of a column start alike, as in Tatoeba's column of attributions."""
        return len({cell[:5] for cell in cells}) == 1

    def _is_other_header(self, cells: Sequence[str]) -> bool:
        """Return whether a row is a header with other languages. `English` beside `Anglais` is an ordinary pair."""
        if all(_CODE.fullmatch(cell) and is_language_code(cell) for cell in cells[:2]):
            return True
        named = [base_language(heading.named) for heading in self._headings(cells) if heading.named]
        headed = [heading for heading in self._headings(cells) if heading.named and heading.language]
        is_ours = bool(headed) and named[0] in (base_language(self.source), base_language(self.target))
        return bool(headed) and (len(set(named)) > 1 or (len(named) == 1 and is_ours))


def _cell(cells: Sequence[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _sample(rows: Sequence[Row], column: int) -> list[str]:
    return [_cell(cells, column).strip() for _, cells in rows[:: len(rows) // _SAMPLE_SIZE + 1]]


def _repeated(rows: Sequence[Row], columns: set[int]) -> bool:
    """Return whether two rows agree in `columns` and differ elsewhere."""
    own = {tuple(_cell(cells, column) for column in columns) for _, cells in rows}
    return len(rows) == 2 and rows[0][1] != rows[1][1] and len(own) == 1


def _shown(cells: Sequence[str]) -> str:
    return ", ".join(excerpt(cell, 20) for cell in cells[:8])
