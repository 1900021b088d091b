"""What looks like code comes out whole, and prose is still translated."""

import gzip
import random

import pytest

from induce.api import Run
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import tokenize
from induce.decode.search import OutputRequest
from induce.formats.catalogues.filling import Message
from induce.localise.markup import Break, MarkupReader, Protected
from induce.localise.opening import open_translator
from induce.localise.recasing import Recaser, fit_recaser
from induce.run.folder import RunFolder

WORDS = "open save the file table text name filename size page and/or more line Ctrl Shift"
READER = MarkupReader(Recaser(fit_recaser(Text.of([tokenize(WORDS)]), False), "en"), in_sentences=True)
SYNTAXES = """%#@W@ %W %W% :W @W %(W-V)d %(W·V)s %<W>5.2f {W:·>10} {W·V} <W·V> =W(2.5;15000) ${W.V} $W{V} #{W}
{{·W·|·V·}} {%·W·%} <%=·W·%> <?W·V?> [[W]] [W] W::V W->V W.V() W(V,·1); W[V] W<V> --W-V --W=V /W/V.txt ./W C:\\W\\V
W/V/W.V ~/W W_V
__W__ $W $(W) #W W++ W=V W&&V !W *W **W .W W.V.W @{W} %%W%% $$W$$ ##W## W|V W@V.org \\W{V} &W; W:V W^2 `W·V` wV %1$W"""


def protected_in(text):
    return [item.items[0].text for item in READER.read(text) if isinstance(item, Protected)]


@pytest.mark.parametrize(
    "text",
    [
        "50% off",
        "a < b, and c > d",
        "Note: this costs $5 (or 10-15%), i.e. more!",
        "Save the file(s) and/or the text... Ctrl+Shift",
        "“Open” the &file - or don't",
        "3D view, 32-bit, 10:30, #1, +5",
        "打开文件，然后保存。",
        "فائل/متن",
    ],
)
def test_prose_has_no_protected_span(text):
    assert protected_in(text) == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("(see %name%).", "%name%"),
        ('Open "%(file name)s", please', "%(file name)s"),
        ("Open {size: >10}:", "{size: >10}"),
        ("Use =MAX(2.5; 15000).", "=MAX(2.5; 15000)"),
        ("打开%name%文件", "%name%"),
        ("Open the _name file.", "_name"),
        ("Open file_name", "file_name"),
        (r"Open C:\new\table and more", r"C:\new\table"),
        ('Open <span translate="no">the file</span>.', '<span translate="no">the file</span>'),
    ],
)
def test_code_ends_where_the_punctuation_of_its_sentence_starts(text, code):
    assert protected_in(text) == [code]


def test_sentences_and_written_line_breaks_part_segments():
    items = READER.read(r"Ask Dr. Who, e.g. Tom. Then save the file.  Is it 3.5? Yes\nline\n\nMore")
    assert [item.text for item in items if isinstance(item, Break)] == ["  ", " ", r"\n", r"\n\n"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "template",
    [
        "{n, plural, offset:1\n  =0 {A}\n  one {B #}\n  other {A}\n}",
        "{kind, select, file {{n, plural, one {A} other {B}}} other {B}}",
        "{0,choice,0#A|1#B|1<A}",
        "{n, plural, one {A '{'} other {B '{the file}'}}",
        "A '{'",
        r"A\nB",
        "A\n```\nopen the file\n```\nB",
        "A<script>open(the, file)</script>",
    ],
)
def test_only_the_text_within_a_syntax_is_translated(trained, template):
    def filled(first, second):
        return template.replace("A", first).replace("B", second)

    translator = open_translator(RunFolder(trained("system=scfg")))
    [found] = translator.translate([Message(filled("Open the file", "Save the table"))], OutputRequest())
    assert (found.best, found.faults) == (filled("Ouvrir le fichier", "Enregistrer le tableau"), ())


@pytest.mark.slow
@pytest.mark.parametrize("system", ["system=scfg", "system=phrase"])
def test_random_code_in_real_sentences_comes_out_whole(trained, shared, system):
    draw, known = random.Random(1), ["file", "table", "text", "open", "folder", "chart", "red", "zebra"]
    with gzip.open(shared / "data/libreoffice-en-fr/dev.en.gz", "rt", encoding="utf-8") as lines:
        sentences = [line.split() for line in lines if 4 < line.count(" ") < 12 and line.strip()[-1] == "."]
    cases = []
    for syntax in SYNTAXES.split() * 3:
        first, second = draw.sample(known, 2)
        code = syntax.replace("wV", first + second.title()).replace("W", first).replace("V", second).replace("·", " ")
        words = draw.choice([draw.choice(sentences), ["You", "cannot", "open", "the", "red", "file."]])
        place = draw.randrange(1, len(words))
        cases.append(
            (code, " ".join([*words[:place], draw.choice(["{}", "{},", "({})"]).format(code), *words[place:]]))
        )
    found = Run(trained(system)).translate([line for _, line in cases])
    assert [(code, text) for (code, _), text in zip(cases, found, strict=True) if code not in text] == []
