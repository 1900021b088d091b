"""Writing a table with its notes in Markdown or LaTeX, escaped so that no text is read as markup."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from induce.formats.tables import Rows

# An underscore inside a word is not markup, and neither is a < before a space.
_MARKDOWN_MARKS = re.compile(r"[\\`*|>&~$\[\]]|<(?! )|(?<![^\W_])_|_(?![^\W_])")
_LATEX_MARKS = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}"}
    | {"±": r"$\pm$", "Δ": r"$\Delta$", "\N{MINUS SIGN}": "$-$", "†": r"$^\dagger$", "‡": r"$^\ddagger$"}
)
_LIGATURES = re.compile(r"([-`',])(?=\1)|[!?](?=`)")  # the first of two marks that TeX would set as one


@dataclass(frozen=True)
class PaperTable:
    """A table, with the sentences and the signature that go below it."""

    rows: Rows
    notes: list[str]
    signature: str

    def markdown(self) -> Iterator[str]:
        headings, *rows = (f"| {' | '.join(map(_markdown_text, row))} |" for row in self.rows)
        yield from (headings, "|---" * len(self.rows[0]) + "|", *rows, "")
        if self.notes:
            yield from (*map(_markdown_text, self.notes), "")
        yield f"Signature: `{self.signature.replace('`', '')}`"

    def latex(self) -> Iterator[str]:
        """Yield a `tabular` and a paragraph of notes, for the inside of a `table`. They need no package."""
        headings, *rows = (" & ".join(map(_latex_text, row)) + r" \\" for row in self.rows)
        yield rf"\begin{{tabular}}{{{'l' * len(self.rows[0])}}}"
        yield from (r"\hline", headings, r"\hline", *rows, r"\hline", r"\end{tabular}")
        yield r"\par\smallskip{\footnotesize\raggedright"
        yield from map(_latex_text, self.notes)
        breakable = _latex_text(self.signature).replace(r"\textbar{}", r"\textbar\allowbreak{}")
        yield rf"Signature: \texttt{{{breakable}}}\par}}"


def _markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", " ".join(text.split()))


def _latex_text(text: str) -> str:
    return _LIGATURES.sub(r"\g<0>{}", " ".join(text.split()).translate(_LATEX_MARKS))
