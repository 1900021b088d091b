"""Filling PO and XLIFF files, which other tools must then accept."""

import gzip
import random
import re
from dataclasses import replace

import polib
import pytest
from translate.storage import xliff, xliff2

from induce.cli.translate import translate
from induce.errors import InputError
from induce.formats.catalogues.xliff import read_xliff
from induce.localise.translator import Translator
from induce.run.config.commands import TranslateConfig
from tests.formats.test_filled_po import TEMPLATE, random_entry
from tests.formats.xliff_documents import version_1
from tests.localise.conftest import po_of

pytestmark = pytest.mark.slow

OLD = """<?xml version='1.0' encoding='{}'?>
<!-- kept --><xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
 <file original='a' source-language="en-US" datatype="plaintext"><body><group id="g">
  <trans-unit id="1">
   <source>Open the <g id="1" ctype='bold'>red</g> file <x id="2"/>. Close the text &amp; chart.</source>
   <alt-trans><target>kept</target></alt-trans>
  </trans-unit>
  <trans-unit id="2">
   <source>Save
    <bpt id="1">&lt;b></bpt>the text<ept id="1">&lt;/b></ept>.</source><target state='new'/>
  </trans-unit>
  <trans-unit id="3" translate="no"><source>Open the file.</source></trans-unit>
  <trans-unit id="4"><source>Deleted <ph id="1">%d</ph></source>
   <target state="final">Effacé <ph id="1">%d</ph></target></trans-unit>
 </group></body></file></xliff>
"""
NEW = """<?xml version="1.0" encoding="{}"?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"><file id="f">
 <unit id="1"><originalData><data id="d">%s</data></originalData>
  <segment><source>Open the <pc id="1">red</pc> file <ph id="2" dataRef="d"/>.</source></segment>
  <ignorable><source> </source></ignorable>
  <segment state="initial"><source>Save <sc id="3"/>the text<ec startRef="3"/>.</source>
   <target></target></segment></unit>
 <unit id="4"><originalData><data id="d">%d</data></originalData>
  <segment state="final"><source>Deleted <ph id="1" dataRef="d"/></source>
   <target>Effacé <ph id="1" dataRef="d"/></target></segment></unit>
</file></xliff>
"""


@pytest.fixture
def fill(trained, tmp_path):
    def fill(name, content, **keys):
        (path := tmp_path / name).write_bytes(content)
        run = trained("data.memory=true", "data.repeats=0.4")
        translate(TranslateConfig(run=str(run), input=str(path), workers=1, **{"output": str(path)} | keys))
        return path

    return fill


def test_po_entries_carry_their_match_and_an_empty_one_is_named(fill, caplog):
    rows = [("Thursday", "T"), ("Tuesday", "T"), ("", "Open the zebra."), ("", "Zorp qux blib"), ("", "Open the ☃.")]
    content = po_of([(*row, "") for row in rows]).replace("UTF-8", "ISO-8859-1").replace("☃", "chart «%s»")
    path = fill("fr.po.gz", gzip.compress(content.encode("latin-1")), min_confidence=0.4)
    entries = polib.pofile(gzip.decompress(path.read_bytes()).decode("latin-1"))
    assert [entry.msgstr for entry in entries[:4]] == ["Je", "Ma", "Ouvrir le zebra.", ""]
    assert entries[0].tcomment == "induce: confidence 1.00; exact match" and entries[0].fuzzy
    assert re.fullmatch(r"induce: confidence 0\.\d\d; near match; unknown words: zebra", entries[2].tcomment)
    assert re.search(r"line 15: 'Zorp qux blib' stays empty: its confidence, 0\.\d\d, is below", caplog.text)


def test_an_exact_match_with_other_placeholders_gives_way(fill):
    path = fill("fr.po", po_of([("", "Print the page.", "")]).encode())
    assert polib.pofile(str(path))[0].msgstr == "Imprimer la page."


def test_the_charset_is_named_as_the_reason(fill, caplog):
    fill(
        "fr.po",
        po_of([("", "Print the selected zebra.", "")]).replace("UTF-8", "KOI8-R").replace("zebra", "text").encode(),
    )
    assert "stays empty: the file's charset, KOI8-R, lacks the 'é'" in caplog.text


def test_every_kind_of_format_string_passes_msgfmt(fill, shared, msgfmt):
    path = fill("fr.po", (shared / "data/formats/placeholders.po").read_bytes())
    assert not msgfmt(path.read_bytes())
    [empty] = polib.pofile(str(path)).untranslated_entries()
    assert "no files" in empty.msgid  # this run has never seen "no", and would lose the negation


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
def test_xliff_1_gains_targets_and_nothing_else_changes(fill, encoding):
    before = OLD.format(encoding).replace("\n", "\r\n")
    path = fill("fr.xlf", before.encode(encoding))
    after, units = path.read_bytes().decode(encoding), xliff.xlifffile.parsestring(path.read_bytes()).units
    assert 'Ouvrir le fichier <g id="1" ctype=\'bold\'>rouge</g> <x id="2"/>. Fermer le texte &amp; ' in after
    assert 'Enregistrer <bpt id="1">&lt;b></bpt>le texte<ept id="1">&lt;/b></ept>.</target>' in after
    assert [unit.isreview() for unit in units] == [True, True, False, False] and "confidence" in units[0].getnotes()
    added = r'(\r\n +)?<target state="needs-review-translation".*?</note>| target-language="fr"'
    assert re.sub(added, "", after, flags=re.DOTALL) == before.replace("<target state='new'/>", "")
    pairs = read_xliff(path, "fr", "en")
    assert (pairs.sources, pairs.targets, pairs.left_out) == (["Effacé %d"], ["Deleted %d"], {"unfinished segments": 2})


def test_xliff_2_gains_targets_states_and_notes(fill):
    path = fill("fr.xliff", NEW.format("UTF-8").encode())
    after = path.read_text("utf-8")
    assert '<target>Ouvrir le fichier <pc id="1">rouge</pc> <ph id="2" dataRef="d"/>.</target>' in after
    assert '<target>Enregistrer <sc id="3"/>le texte<ec startRef="3"/>.</target>' in after
    assert (
        after.count('state="initial" subState="induce:needs-review"') == after.count("<note ") == 2
        and 'trgLang="fr"' in after
    )
    assert [unit.isfuzzy() for unit in xliff2.Xliff2File.parsestring(path.read_bytes()).units] == [True, True, False]
    assert read_xliff(path, "en", "fr").targets == ["Effacé %d"]
    with pytest.raises(InputError, match="translates en into fr"):
        read_xliff(path, "en", "de")


@pytest.mark.parametrize(
    ("content", "message"),
    [("<tmx/>", "is not XLIFF"), ("<xliff>", "well-formed"), ('<!DOCTYPE x [<!ENTITY a "b">]><xliff/>', "entity")],
)
def test_what_is_not_xliff_is_refused_and_left_alone(fill, tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        fill("a.xlf", content.encode())
    assert (tmp_path / "a.xlf").read_text() == content


EMPTY = po_of([("", "Open the file.", "")]).encode()


@pytest.fixture
def on_translating(monkeypatch):
    """Pass each translation through a function."""

    def patch(change, original=Translator.translate):
        monkeypatch.setattr(Translator, "translate", lambda *own, **keys: (change(t) for t in original(*own, **keys)))

    return patch


@pytest.mark.parametrize(
    ("name", "content", "output", "beside"),
    [
        ("fr.po", EMPTY, "fr.po", "fr.induce-2.po"),
        ("app.pot", EMPTY, "fr.po", "fr.induce-2.po"),
        ("lines.txt", b"Open the file.\n", "out", "out.induce-1"),
    ],
)
def test_a_save_meanwhile_survives_and_so_does_our_work(fill, on_translating, tmp_path, name, content, output, beside):
    (tmp_path / "fr.induce-1.po").write_text("earlier")
    on_translating(lambda found: (tmp_path / output).write_text("theirs") and found)
    with pytest.raises(InputError, match=f"saved by someone else.*The result is in .*{beside}"):
        fill(name, content, output=str(tmp_path / output))
    assert (tmp_path / output).read_text() == "theirs" and (tmp_path / "fr.induce-1.po").read_text() == "earlier"
    assert "Ouvrir le fichier." in (tmp_path / beside).read_text()


@pytest.mark.parametrize("output", ["fr.po", "fr.po.bak"])
@pytest.mark.parametrize(("name", "content"), [("app.pot", EMPTY), ("lines.txt", b"Open the file.\n")])
def test_another_catalogue_is_replaced_only_with_overwrite(fill, tmp_path, name, content, output):
    (output := tmp_path / output).write_text(theirs := po_of([("", "Open", "Ouvrez")]))
    with pytest.raises(InputError, match="overwrite=true"):
        fill(name, content, output=str(output))
    assert output.read_text() == theirs
    fill(name, content, output=str(output), overwrite=True)
    assert "Ouvrir le fichier." in output.read_text()


def test_a_catalogue_of_another_language_is_left_alone(fill, tmp_path):
    with pytest.raises(InputError, match="into de, and the run translates into fr"):
        fill("a.po", german := EMPTY.replace(b"Language: fr", b"Language: de"))
    assert (tmp_path / "a.po").read_bytes() == german


def test_exact_only_searches_nothing(fill, monkeypatch, caplog):
    monkeypatch.setattr(Translator, "_written", lambda *_: pytest.fail("a segment was searched"))
    rows = [("", "Open the file.", ""), ("", "Open the zebra.", ""), ("", "Open the file. Close the zebra.", "")]
    path = fill("fr.po", po_of(rows).encode(), exact_only=True)
    assert [entry.msgstr for entry in polib.pofile(str(path))] == ["Ouvrir le fichier.", "", ""]
    assert "'Open the zebra.' stays empty: the memory has no exact match" in caplog.text
    with pytest.raises(InputError, match="exact_only=true leaves"):
        TranslateConfig(run="run", exact_only=True).check()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"faults": ("it adds a negation",)}, "fails the check: it adds a negation"),
        ({"lines": ["Ouvrir %s", "Ouvrir"]}, "adds %s"),
        ({"lines": [""]}, "is blank"),
    ],
)
def test_a_faulty_translation_leaves_its_entry_empty(fill, on_translating, caplog, change, reason):
    on_translating(lambda found: replace(found, **change))
    assert fill("fr.po", EMPTY).read_bytes() == EMPTY
    assert re.search(f"line 4: 'Open the file.' stays empty: .*{reason}", caplog.text)


def test_the_note_carries_remarks_on_one_line(fill, on_translating):
    on_translating(lambda found: replace(found, unknown=("file",), remarks=("it is for\nanother context",)))
    [entry] = polib.pofile(str(fill("fr.po", EMPTY)))
    assert entry.tcomment.endswith("; unknown words: file; it is for another context")


def test_each_plural_form_is_the_memorys_or_is_flagged(fill, tmp_path, msgfmt):
    def catalogue(**nouns):
        text = po_of([]).replace("nplurals=2; plural=n>1", "nplurals=3; plural=n==1 ? 0 : n%10>1 && n%10<5 ? 1 : 2")
        for noun, forms in nouns.items():
            text += f'#, c-format\nmsgid "%d {noun}"\nmsgid_plural "%d {noun}s"\n'
            text += "".join(f'msgstr[{form}] "{target}"\n' for form, target in enumerate(forms))
        return text.encode()

    files, tables = ["%d plik", "%d pliki", "%d plików"], ["%d tabela", "%d tabele", "%d tabel"]
    (tmp_path / "memory.po").write_bytes(catalogue(file=files, table=tables))
    content = catalogue(file=["", ""], table=["", "%d ours", ""], chart=["", "", ""])
    path = fill("fr.po", content, memory=str(tmp_path / "memory.po"))
    entries = polib.pofile(str(path))
    assert [[*entry.msgstr_plural.values()] for entry in entries[:2]] == [files, [tables[0], "%d ours", tables[2]]]
    assert ["forms need inflecting" in entry.tcomment for entry in entries] == [False, False, True]
    assert not msgfmt(path.read_bytes())


def test_directives_that_are_masked_for_the_decoder_still_match_the_memory(fill, tmp_path):
    entry = '#, c-format\nmsgid "Read %<PRIu64> rows"\nmsgstr "{}"\n'
    (tmp_path / "memory.po").write_text(po_of([]) + entry.format("%<PRIu64> lignes lues"))
    path = fill("fr.po", (po_of([]) + entry.format("")).encode(), memory=str(tmp_path / "memory.po"), exact_only=True)
    assert polib.pofile(str(path))[0].msgstr == "%<PRIu64> lignes lues"


def test_sources_with_stand_alone_codes_match_the_memory(fill, tmp_path):
    pairs = {
        'Hello <x id="1" equiv-text="{{ name }}"/>!': '<x id="1" equiv-text="{{ name }}"/>, salut !',
        '<ph id="1">%s</ph> of <ph id="2">%s</ph>': '<ph id="1">%s</ph> sur <ph id="2">%s</ph>',
        'Move <x id="1"/> to <x id="2"/>': 'Vers <x id="2"/>, bouger <x id="1"/>',
        'First line<x id="1" ctype="lb"/>second line': 'Ligne un<x id="1" ctype="lb"/>ligne deux',
        '<x id="1"/>Go on.<x id="2"/>': '<x id="1"/>Continuez.<x id="2"/>',
        'Run <mrk mtype="protected">the file</mrk> now': 'Lancez <mrk mtype="protected">the file</mrk> vite',
    }

    def document(has_targets):
        units = (f"<source>{source}</source>" + f"<target>{pairs[source]}</target>" * has_targets for source in pairs)
        return version_1(*units).encode()

    (tmp_path / "memory.xlf").write_bytes(document(True))
    after = fill("fr.xlf", document(False), memory=str(tmp_path / "memory.xlf"), exact_only=True).read_text()
    assert re.findall('"exact-match">(.*?)</target>', after) == list(pairs.values())


def test_angulars_codes_are_a_pair(fill):
    bold = '<x id="START_BOLD_TEXT" equiv-text="&lt;b>"/>{}<x id="CLOSE_BOLD_TEXT" equiv-text="&lt;/b>"/>'
    after = fill("fr.xlf", version_1(f"<source>Open the {bold.format('red')} file.</source>").encode()).read_text()
    assert f">Ouvrir le fichier {bold.format('rouge')}.</target>" in after


def test_random_format_strings_pass_msgfmt_once_translated(fill, msgfmt):
    rng = random.Random(0)
    entries = (random_entry(rng, number).replace("word", "Open the red file") for number in range(60))
    content = fill("app.pot", (TEMPLATE + "\n".join(entries)).encode()).read_bytes()
    assert not msgfmt(content) and content.count(b"# induce") > 40
