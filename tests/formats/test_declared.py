"""Readers obey what PO and XML files declare: charsets, escapes, plural rules, languages and inline codes."""

import gettext
import gzip
import random
import subprocess

import pytest

from induce.corpus.files import CorpusFiles
from induce.decode.lm.arpa import read_arpa
from induce.errors import InputError
from induce.formats.bilingual.tbx import read_tbx
from induce.formats.bilingual.tmx import read_tmx
from induce.formats.catalogues.filling import Filling
from induce.formats.catalogues.po import PoFile, read_po
from induce.formats.catalogues.po_filling import Catalogue
from induce.run.config.data import DataConfig
from tests.decode.definitions import sentence_score

RULES = {
    "ru": "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);",
    "ar": "nplurals=6; plural=(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5);",
    "ja": "nplurals=1; plural=0;",
}


def header(language="", charset="UTF-8"):
    rule = RULES.get(language, "nplurals=2; plural=n!=1;")
    fields = f"Language: {language}", f"Content-Type: text/plain; charset={charset}", f"Plural-Forms: {rule}"
    return 'msgid ""\nmsgstr ""\n' + "".join(f'"{field}\\n"\n' for field in fields) + "\n"


def pairs(bitext):
    return list(zip(bitext.sources, bitext.targets, strict=True))


@pytest.mark.parametrize(
    ("charset", "text"), [("ISO-8859-1", "Café"), ("CP1251", "Кафе"), ("KOI8-R", "Кафе"), ("Shift_JIS", "表示")]
)
def test_a_file_is_in_the_charset_that_it_declares(tmp_path, charset, text):
    (tmp_path / "a.po").write_bytes(f'{header("", charset)}msgid "a"\nmsgstr "{text}"\n'.encode(charset))
    assert read_po(tmp_path / "a.po", "en", "xx").targets == [text]
    unit = f'<tu><tuv lang="en"><seg>a</seg></tuv><tuv lang="xx"><seg>{text}</seg></tuv></tu>'
    (tmp_path / "a.tmx").write_bytes(f'<?xml version="1.0" encoding="{charset}"?><tmx>{unit}</tmx>'.encode(charset))
    assert read_tmx(tmp_path / "a.tmx", "en", "xx").targets == [text]


STRINGS = '"a"', '"a" "b"', '""\n"c"', r'"Caf\303\251"', r'"\303" "\251"', r'"\x41 \"q\" \\n\t"', '"é"', '"x\\\ny"'
FAULTS = '"a', r'"\q"', "a", '"a" b', '"a"\nmsgstr "b"', '"a"\nmsgstr[0] "b"', ""
COMMENTS = (
    "",
    "",
    "#comment\n",
    "#,fuzzy\n",
    "#, c-format , fuzzy\n",
    "#\n",
    '#, fuzzy\n#~ msgid "old{}"\n#~ msgstr "x"\n',
)


@pytest.mark.usefixtures("msgfmt")
@pytest.mark.parametrize("seed", range(60))
def test_po_is_read_as_msgfmt_reads_it(tmp_path, seed):
    draw, text = random.Random(seed).choice, header()
    for number in range(4):
        space, target = draw([" ", "", "\t", "\n"]), draw(STRINGS * 6 + FAULTS)
        context = draw(["", f"msgctxt{space}{draw(STRINGS)}\n"])
        text += f'{draw(COMMENTS).format(number)}{context}msgid{space}"{number}" {draw(STRINGS)}{draw([" ", chr(10)])}'
        text += f"msgstr{space}{target}" + draw(["\n", "\n\n", " # note\n"])
    (tmp_path / "a.po").write_text(text, "utf-8")
    if subprocess.run(["msgfmt", "a.po"], cwd=tmp_path, capture_output=True).returncode:
        with pytest.raises(InputError, match="not valid PO"):
            PoFile.read(tmp_path / "a.po")
        return
    with (tmp_path / "messages.mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    for entry in PoFile.read(tmp_path / "a.po").entries:
        found = compiled.pgettext(entry.context, entry.source) if entry.context else compiled.gettext(entry.source)
        assert found == (entry.source if "fuzzy" in entry.flags else entry.targets[0])


@pytest.mark.parametrize(
    ("language", "singular", "sources", "paired"),
    [
        ("ru", "one file", "PPP", [0, 1, 2]),
        ("ru", "%d file", "SPP", [0, 1, 2]),
        ("ar", "one file", "PSPPPP", [1, 3, 4, 5]),
        ("ja", "%d file", "P", [0]),
        ("de", "one file", "SP", [0, 1]),
    ],
)
def test_plural_forms_follow_the_rule(tmp_path, language, singular, sources, paired):
    sources = [singular if each == "S" else "%d files" for each in sources]
    start = f'{header(language)}msgid "{singular}"\nmsgid_plural "%d files"\n'
    (tmp_path / "a.po").write_text(start + 'msgstr[0] ""\nmsgstr[1] ""\n')
    catalogue = Catalogue.read(tmp_path / "a.po")
    [wanted] = catalogue.untranslated()
    assert [message.text for message in wanted.messages] == sources
    content = catalogue.filled({wanted: Filling(tuple(f"form {n}" for n in range(len(sources))), 1, "exact")})
    (tmp_path / "a.po").write_bytes(content.replace(b"#, fuzzy\n", b""))
    assert pairs(read_po(tmp_path / "a.po", "en", language)) == [(sources[n], f"form {n}") for n in paired]


@pytest.mark.parametrize(("name", "language", "target"), [("a", "zh_TW", "zh-CN"), ("pt_PT", "", "pt-BR")])
def test_another_region_is_refused(tmp_path, name, language, target):
    (tmp_path / f"{name}.po").write_text(f'{header(language)}msgid "a"\nmsgstr "b"\n')
    with pytest.raises(InputError, match="which is neither"):
        read_po(tmp_path / f"{name}.po", "en", target)


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ("Deleted <ph>%d</ph> files", "Deleted %d files"),
        ("one<ph>&lt;br/></ph>two<ph/>.", "one two."),
        ("one<ph>\\n</ph>two <ph>{0}</ph>", "one two {0}"),
        ("<bpt>&lt;b></bpt>B<ept>&lt;/b></ept>old<ept>&lt;/li></ept><bpt>&lt;li></bpt>Next", "Bold Next"),
    ],
)
def test_tmx_keeps_placeholders_and_glues_no_words(tmp_path, segment, text):
    (tmp_path / "a.tmx").write_text(
        f'<tmx><tu><tuv lang="en"><seg>{segment}</seg></tuv><tuv lang="fr"><seg>x</seg></tuv></tu></tmx>'
    )
    assert read_tmx(tmp_path / "a.tmx", "en", "fr").sources == [text]


@pytest.mark.parametrize("names", ["termEntry langSet tig", "conceptEntry langSec termSec"])
def test_tbx_gives_each_source_term_its_preferred_translation(tmp_path, names):
    concept, language, term = names.split()

    def side(code, *terms):
        own = "".join(f"<{term}><term>{text}</term><termNote>{note}</termNote></{term}>" for text, note in terms)
        return f'<{language} xml:lang="{code}">{own}</{language}>'

    french = side(
        "fr-FR", ("répertoire", "deprecatedTerm-admn-sts"), ("classeur", ""), ("dossier", "preferredTerm-admn-sts")
    )
    concepts = side("en", ("folder", "noun"), ("directory", "")) + french, side("en", ("alone", ""))
    (tmp_path / "a.tbx").write_text(
        "<tbx>" + "".join(f"<{concept}>{each}</{concept}>" for each in concepts) + "</tbx>", "utf-8"
    )
    assert pairs(read_tbx(tmp_path / "a.tbx", "en", "fr")) == [("folder", "dossier"), ("directory", "dossier")]


def test_a_folder_or_a_pattern_gives_its_files_in_the_order_of_their_paths(tmp_path):
    (tmp_path / "b").mkdir()
    for name, language in (("b/fr.po", "fr"), ("de.po", "de"), ("en.po", "en"), ("it.po", ""), (".hidden.po", "fr")):
        (tmp_path / name).write_text(f'{header(language)}msgid "{name}"\nmsgstr "x"\n')
    (tmp_path / "A.TSV.GZ").write_bytes(gzip.compress(b"en\tfr\ntable\tx\n"))
    for name, text in (("c.en", "lines"), ("c.fr", "x"), ("README", "no pairs")):
        (tmp_path / name).write_text(text)

    def sources(name):
        return [
            files.source.lines[0] for files in CorpusFiles(DataConfig(source="en", target="fr", train=name)).training()
        ]

    assert sources(str(tmp_path)) == ["table", "b/fr.po", "lines"]
    assert sources(f"{tmp_path}/**/*.po") == ["b/fr.po"]
    with pytest.raises(InputError, match="holds no pairs"):
        sources(f"{tmp_path}/d*.po")


def test_unk_in_capitals_is_the_unknown_word_unless_there_is_another(tmp_path):
    for more, score in (([], -3), (["-5 <unk>"], -5)):
        lines = ["-1 <s>", "-1 </s>", "-3 <UNK>", "-2 a", *more]
        (tmp_path / "lm").write_text("\n".join(["\\data\\", f"ngram 1={len(lines)}", "\\1-grams:", *lines, "\\end\\"]))
        model = read_arpa(tmp_path / "lm")
        assert (sentence_score(model, ["new"]), sentence_score(model, ["a"]), sentence_score(model, ["<UNK>"])) == (
            score - 1,
            -3,
            -4,
        )
