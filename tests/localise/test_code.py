"""What looks like code comes out whole, and prose is still translated."""

import gzip
import random
import re
import time

import pytest

from induce.api import Run
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import tokenize
from induce.decode.search import OutputRequest
from induce.formats.catalogues.filling import Message
from induce.formats.placeholders import placeholder_error
from induce.localise.code_spans import may_be_prose
from induce.localise.markup import VERBATIM, Break, MarkupReader, Protected, Tag, apostrophe_of
from induce.localise.opening import open_translator
from induce.localise.recasing import Recaser, fit_recaser
from induce.localise.segments import Layout, Segment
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
        "50% d, 50 % s",
        "Use '{name}' here",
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
        *(
            (f"Open {code} now.", code)
            for code in (
                *(r"%APPDATA%\new", r"..\new", r"file\name", r"file\temp.txt", "[user name]", r"\(file name)"),
                *("$t(common.the file)", "<your full user name here>", "% s", "% d", r"key=\"value\"", "''{0}''"),
                *("=A1 + 2.5", "=SUM(A1 * 2.5) / B2", "f(g(a, b), c)", "{a {b {c d}}}"),
            )
        ),
        ("=A1 - the first cell", "=A1"),
        ("It isn''t '{name}'", "'{name}'"),
        (r"Open C:\new\table and more", r"C:\new\table"),
        ('Open <span translate="no">the file</span>.', '<span translate="no">the file</span>'),
    ],
)
def test_code_ends_where_the_punctuation_of_its_sentence_starts(text, code):
    assert protected_in(text) == [code]


def test_sentences_and_written_line_breaks_part_segments():
    items = READER.read(r"Ask Dr. Who, e.g. Tom. Then save the file.  Is it 3.5? Yes\nline\n\nMore")
    assert [item.text for item in items if isinstance(item, Break)] == ["  ", " ", r"\n", r"\n\n"]


@pytest.mark.parametrize(
    "text",
    [
        r"Cannot open the file.\nCheck the name.",
        r"Saved to %s.\nDo not close.",
        r"Name:\n%s\nSize:\n%d",
        r"Open file.txt\nClose the table",
        r"line\nfrobnicate",
    ],
)
def test_a_written_line_break_is_no_path(text):
    assert [item.text for item in READER.read(text) if isinstance(item, Break)] == [r"\n"] * text.count(r"\n")


@pytest.mark.parametrize(
    ("opening", "closing"), [(r"\"", r"\""), (r"\'", r"\'"), ("[b]", "[/b]"), ("[url=a]", "[/url]")]
)
def test_escaped_quotes_and_bbcode_are_tags_around_prose(opening, closing):
    items = [item for item in READER.read(f"Open {opening}the table{closing}.") if item]
    assert [(item.text,) if isinstance(item, Tag) else item for item in items] == [
        "Open ",
        (opening,),
        "the table",
        (closing,),
        ".",
    ]


@pytest.mark.parametrize("apostrophe", ["'", r"\'", "''"])
def test_a_translation_escapes_apostrophes_as_its_source_does(apostrophe):
    text = "The user's file isn't empty.".replace("'", apostrophe)
    assert READER.read(text) == ["The user's file isn't empty."]
    segment = Segment((), text=text)
    filled = Layout([segment], apostrophe_of(text)).filled({segment: "<a b='c'>Il</a> n'est pas vide."})
    assert filled == f"<a b='c'>Il</a> n{apostrophe}est pas vide."


@pytest.mark.parametrize(
    ("spans", "is_flagged"),
    [
        ("Open&save *Open file(ies) file.Open Open...the [open] file/table", True),
        ("{file} %file% $file `file` file.text file_name /file ./file --file :file open() &file; zebra/file", False),
    ],
)
def test_copied_words_are_flagged_unless_they_have_the_syntax_of_code(spans, is_flagged):
    assert [span for span in spans.split() if may_be_prose(span, READER.vocabulary.knows) != is_flagged] == []


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("The {name} {n, plural, one {is} other {are}} open.", ["The {name} is open.", "The {name} are open."]),
        ("Open the file{n, plural, one {} other {s}}\n", ["Open the file", "Open the files"]),
        ("Open {n, plural, one {a file} other {# files}}", ["a file", " files"]),
        ("Open %s {n, plural, one {file} other {files}}", ["file", "files"]),
    ],
)
def test_branches_of_bare_words_take_in_their_sentence(text, prose):
    [argument] = [item for item in READER.read(text) if isinstance(item, Protected)]
    assert [item for item in argument.items if item and isinstance(item, str)] == prose


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("[X0X]Open[X7X] the[X12X][X15X] file", [0, 7]),
        ("[X0X]Save [X8X] now.[X15X]", [0, 15]),
        ("[X0X]Open [X8X]it[X13X][X17X]", [0, 8, 13, 17]),
        ("[X0X]px by [X8X]px", []),
        ("[X0X]s left ([X9X])", []),
        ("[X0X] of [X6X]", []),
    ],
)
def test_weblates_placeholders_hide_no_word_and_are_tags_if_they_enclose_words(text, tags):
    found = [item.text for item in READER.read(text) if isinstance(item, Tag)]
    assert found == [f"[X{number}X]" for number in tags]
    assert sorted(found + protected_in(text)) == sorted(re.findall(r"\[X\d+X\]", text))


def test_weblates_placeholders_must_be_kept():
    assert placeholder_error("[X0X] of [X6X]", "[X0X] sur 6") == "lacks [X6X]"


def test_an_amount_is_no_placeholder():
    assert [found[0] for found in VERBATIM.finditer("$1,500 or $2.50 for $1, $2.")] == ["$1", "$2"]


@pytest.mark.parametrize("unit", ["{", "a(", "{a", "'{", "a(b,"])
def test_unclosed_brackets_are_read_quickly(unit):
    start = time.process_time()
    READER.read(unit * 5000)
    assert time.process_time() - start < 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "word"),
    [("file.Open",) * 2, ("&Zyx",) * 2, ("_Zyx",) * 2, ("Zy~xe…", "Zy~xe"), ("zyx zyx", "zyx"), ("Zyx, Zyx.", "Zyx")],
)
def test_a_line_that_is_all_copied_words_is_flagged_and_has_no_confidence(trained, line, word):
    translator = open_translator(RunFolder(trained("system=scfg")))
    [found] = translator.translate([line], OutputRequest(), confidence=True)
    assert (found.best.count(word), found.unknown, found.confidence) == (line.count(word), (word,), 0)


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
