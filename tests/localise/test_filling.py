"""Filling PO and XLIFF files, which other tools must then accept."""

import gzip
import re
import shutil
import subprocess

import polib
import pytest
from translate.storage import xliff, xliff2

from induce.cli.translate import translate
from induce.errors import InputError
from induce.formats.catalogues.xliff import read_xliff
from induce.run.config.commands import TranslateConfig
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
        translate(
            TranslateConfig(
                run=str(trained("data.memory=true", "data.repeats=0.4")),
                input=str(path),
                output=str(path),
                workers=1,
                **keys,
            )
        )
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


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="msgfmt is not installed")
def test_every_kind_of_format_string_passes_msgfmt(fill, shared):
    path = fill("fr.po", (shared / "data/formats/placeholders.po").read_bytes())
    subprocess.run(["msgfmt", "-c", "--use-fuzzy", "-o", path.with_suffix(".mo"), path], check=True)
    assert b'msgstr ""\n\n' not in path.read_bytes()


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
    assert after.count('state="translated" subState="induce:') == after.count("<note ") == 2 and 'trgLang="fr"' in after
    assert all(unit.target for unit in xliff2.Xliff2File.parsestring(path.read_bytes()).units)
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
