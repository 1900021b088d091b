import polib
import pytest

from induce.errors import InputError
from induce.formats.catalogues.filling import Filling
from induce.formats.catalogues.po_filling import Catalogue
from induce.formats.placeholders import same_placeholders

BEFORE = r"""msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\nLanguage: fr\n"

# A note,  oddly   spaced
#: a.c:1
msgctxt "menu"
msgid ""
"one "
"file"
msgstr ""

#, c-format
#| msgid "old"
msgid "one file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
#, fuzzy
msgid "%d files"
msgstr  ""
""

msgid "done"
msgstr "fini"

msgid "hopeless"
msgstr ""

#, c-format
#~ msgid "one file"
#~ msgstr ""
msgid "one file"
msgstr "" """
NOTE = "# induce: confidence 0.50; machine translation\n"
CHANGES = [
    ("#: a.c:1", f"{NOTE}#: a.c:1"),
    ("#, fuzzy\n", f"{NOTE}#, fuzzy\n"),
    ('msgctxt "menu"', '#, fuzzy\nmsgctxt "menu"'),
    ('"file"\nmsgstr ""', '"file"\nmsgstr "un \\"été\\""'),
    ("#, c-format\n#|", f"{NOTE}#, fuzzy, c-format\n#|"),
    ('[0] ""', '[0] "un \\"été\\""'),
    ('[1] ""', '[1] "%d fichiers"'),
    ('msgstr  ""', 'msgstr  "%d fichiers"'),
    ('msgid "one file"\nmsgstr "" ', f'{NOTE}#, fuzzy\nmsgid "one file"\nmsgstr "un \\"été\\"" '),
]
TRANSLATIONS = {"one file": 'un "été"', "%d files": "%d fichiers", "done": "no"}


def filled(path, translations):
    catalogue = Catalogue.read(path)
    entries = catalogue.untranslated()
    texts = {entry: tuple(translations.get(message.text) for message in entry.messages) for entry in entries}
    return catalogue.filled({entry: Filling(own, 0.5, "machine") for entry, own in texts.items() if all(own)})


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        lambda text: text.replace("UTF-8", "CHARSET").encode(),
    ],
)
def test_filling_changes_the_empty_entries_and_no_other_byte(tmp_path, saved):
    (tmp_path / "in.po").write_bytes(saved(BEFORE))
    after = BEFORE
    for old, new in CHANGES:
        assert after.count(old) == 1
        after = after.replace(old, new)
    assert filled(tmp_path / "in.po", TRANSLATIONS) == saved(after)


def test_a_real_catalogue_keeps_its_translations(shared, tmp_path):
    path = shared / "data/formats/appetite.po"
    catalogue = Catalogue.read(path)
    assert catalogue.filled({}) == path.read_bytes()
    emptied = polib.pofile(str(path))
    for entry in emptied[::2]:
        entry.msgstr = ""
    emptied.save(str(tmp_path / "in.po"))
    content = filled(tmp_path / "in.po", {entry.msgid: "x" for entry in emptied})
    for before, after in zip(emptied, polib.pofile(content.decode()), strict=True):
        if not (before.obsolete or before.msgid_plural):
            assert (after.msgstr, after.fuzzy) == ((before.msgstr, before.fuzzy) if before.msgstr else ("x", True))


def test_a_broken_catalogue_is_refused(tmp_path):
    (tmp_path / "in.po").write_text('msgid "a"\nmsgstr "b\n')
    with pytest.raises(InputError, match="line 2: this is not valid PO"):
        Catalogue.read(tmp_path / "in.po")


@pytest.mark.parametrize(
    ("source", "translation", "same"),
    [
        ("%s of %d", "%s sur %d", True),
        ("%s of %d", "%d sur %s", False),
        ("%1$s of %2$d", "%2$d sur %1$s", True),
        ("%(a)s {b} $(ARG1) %1 %NAME", "%NAME %1 $(ARG1) {b} %(a)s", True),
        ("%(name)s", "%(nom)s", False),
        ("{} {:d}", "{:d} {}", False),
        ("{name}", "{ name}", False),
        ("100%%", "100 %", False),
        ("100% done", "100 % fait", True),
        ("<b>a</b>", "<b>a", False),
        ("<b>a</b>", "</b> <b>a", False),
        ("%1", "%1 %1", True),
        ("%s of %d", "%2$d sur %1$s", True),
        ("%s of %d", "%d sur %s", False),
        ("%5d rows", "%i lignes", True),
        ("%d%%", "%d %", False),
        ("50% off", "50 % de rabais", True),
        ("%(page-count)d", "%(compte)d", False),
        ("%<count>5.2f", "%<compte>5.2f", False),
        ("%<count>5.2f", "a %<count>5.2f", True),
        ("%name% %arg", "%name% %argument", False),
        ("%dpx", "%d px", True),
        ("%#@files@", "%#@fichiers@", False),
        ("The :attribute of @table", "Le :attribut de @table", False),
        ("{file name}", "{nom}", False),
        ("$NAME", "$NAMEn", True),
        ("<No name>", "<Sans nom>", True),
        ('<a title="Open">a</a>', '<a title="Ouvrir">a</a>', True),
        ("{n, plural, one {row} other {# rows}}", "{n, plural, one {ligne} many {{n} l} other {# l}}", True),
        ("{n, plural, one {row} other {# rows}}", "{x, plural, one {ligne} other {# lignes}}", False),
        ("a", "%s", False),
        ("Open :file now", "Ouvrir :files", False),
        ("Open :file now", "Ouvrir :file.", True),
        (r"Open\nClose", "Ouvrir Fermer", False),
        (r"Open it\nnow", r"Ouvrir\nmaintenant", True),
        ("__name__", "__nom__", False),
        (r"\(name)", r"\(nom)", False),
        ("$t(key)", "$t(cle)", False),
        ("Open ^1", "Ouvrir", False),
        ("x^2", "x²", True),
        ('<x id="A"/>', '<x id="B"/>', False),
        ('<x id="A"/> <x id="B"/>', "<x id='B'/> <x id='A' />", True),
        ("{n, plural, one {a} other {b}}", "{n, plural, un {a} other {b}}", False),
        ("{n, plural, one {a} other {b}}", "{n, plural, one {a} autre {b}}", False),
        ("{n, plural, one {a} other {b}}", "{n, plural, one {a} other {b}", False),
        ("{n, plural, offset:1 =0 {a} one {a} other {b}}", "{n, plural, offset:1 other {b}}", True),
        ("{n, select, male {a} other {b}}", "{n, select, homme {a} other {b}}", False),
        ("{n, plural, other {{a} of {b}}}", "{n, plural, other {{a} de {c}}}", False),
        ("{n, plural, other {a, by {user}}}", "{n, plural, other {a par {user}}}", True),
        ("{0,choice,0#none|1#{1} rows}", "{0,choice,0#aucune|1#{1} lignes}", True),
        ("Use '{' and '}'", "Utilisez '{' et '}'", True),
        ("Use '{}' or '{name}'", "Utilisez « {} » ou « {name} »", True),
        ("{{ name }}", "{{name}}", True),
        ("costs $1,500", "coûte $1\u202f500", True),
        ("costs $5", "coûte 5 $", True),
        ("Open $1", "Ouvrir 1 $", False),
    ],
)
def test_placeholders(source, translation, same):
    assert same_placeholders(source, translation) == same
