"""Whatever a translator proposes, a filled PO file passes msgfmt. Nothing here trains."""

import random
import re

import polib
import pytest

from induce.errors import InputError
from induce.formats.catalogues.direction import for_direction
from induce.formats.catalogues.directives import format_error
from induce.formats.catalogues.filling import Filling
from induce.formats.catalogues.plurals import usual_rule
from induce.formats.catalogues.po_filling import Catalogue

TEMPLATE = r"""# SOME DESCRIPTIVE TITLE.
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: PACKAGE VERSION\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Content-Transfer-Encoding: ENCODING\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

"""
HEADERS = [
    TEMPLATE,
    TEMPLATE.replace("CHARSET", "ASCII").replace("Language: ", "Language: en"),
    TEMPLATE.replace("CHARSET", "ISO-8859-1").replace("INTEGER", "2").replace("EXPRESSION", "n != 1"),
    'msgid ""\nmsgstr ""\n\n',
    "",
]
PLURAL = 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
PRINTF = ["%s", "%d", "%5d", "%.2f", "%%", "%1$s", "%2$d", "%1$d"]
DIRECTIVES = dict.fromkeys(["php", "perl", "awk", "tcl", "lua", "javascript", "elisp", "librep", "java-printf"], PRINTF)
DIRECTIVES |= {
    "c": [*PRINTF, "%i", "%lu", "%<PRIu64>", "%.*s", "%m", "% d"],
    "possible-c": PRINTF,
    "objc": [*PRINTF, "%@"],
    "python": [*PRINTF, "%(a)s", "%(b)d", "%(a b)5d", "%r"],
    "ruby": [*PRINTF, "%{a}", "%<b>d", "%<c>5.2f"],
    "boost": [*PRINTF, "%1%", "%2%", "%|1$s|"],
    "gcc-internal": ["%s", "%d", "%qs", "%<a%>", "%1$s", "%2$d"],
    "object-pascal": ["%s", "%d", "%0:s", "%1:d"],
    "python-brace": ["{a}", "{0}", "{}", "{b:>5}", "{a.b}", "{{", "}}", "{a:{b}}"],
    "csharp": ["{0}", "{1}", "{2:N2}", "{0,-5}", "{{", "}}"],
    "java": ["{0}", "{1}", "{2,number}", "''", "'{'", "'", "{0,choice,0#no|1#one {1}|1<{0} more}"],
    "perl-brace": ["{a}", "{b}"],
    "sh": ["$a", "${b}", "$c_d"],
    **dict.fromkeys(["qt", "kde", "ycp", "smalltalk"], ("%1", "%2", "%3", "%L1", "%%")),
    "qt-plural": ["%n", "%Ln", "%1"],
    "kde-kuit": ["%1", "%2", "<b>a</b>", "&amp;"],
    **dict.fromkeys(["lisp", "scheme"], ("~A", "~D", "~%", "~:P", "~{~A~}")),
}
NOISE = [*"%{}$~'<&|\\\"\n\4é", "l'an", "% d", "%s", "{0}", "{x}", "$x", "%1", "%n", "~A"]


def opened(path, text, target="fr", output=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return for_direction(Catalogue.read(path), path, output, "en", target)


def filled(catalogue, translate):
    texts = {entry: tuple(translate(own.text) for own in entry.messages) for entry in catalogue.untranslated()}
    return catalogue.filled({e: Filling(own, 1, "exact") for e, own in texts.items() if not e.why_unwritable(own)})


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(("language", "forms"), [("fr", 2), ("pt-BR", 2), ("ru", 3), ("ja", 1), ("ar", 6)])
def test_a_template_becomes_a_catalogue_of_the_language(tmp_path, msgfmt, header, language, forms):
    content = filled(opened(tmp_path / "app.pot", header + PLURAL, language), lambda text: "%d файл")
    po = polib.pofile(content.decode())
    assert not msgfmt(content) and not po.metadata_is_fuzzy
    assert (po.metadata["Language"], po.encoding) == (language.replace("-", "_"), "UTF-8")
    assert po.metadata["Plural-Forms"].startswith(f"nplurals={forms};")
    assert list(po[0].msgstr_plural.values()) == ["%d файл"] * forms


def test_french_has_gettexts_plural_rule():
    assert [usual_rule(code)[19:] for code in ("fr", "es", "pt_PT", "tgt")] == ["(n > 1);", *["(n != 1);"] * 3]


def random_entry(rng, number):
    name = rng.choice(list(DIRECTIVES))
    words = ["word", *rng.choices(DIRECTIVES[name], k=rng.randint(0, 3))]
    start, end = rng.choices(["", "\\n"], [5, 1], k=2)
    plural, singular = (start + " ".join(own) + end for own in (words, words[: rng.randint(1, 4)]))
    text = f"#, {name}-format{rng.choice(['', '', ', range: 0..1', ', range: 2..30'])}\n"
    text += f'msgctxt "{number}"\nmsgid "{singular}"\n'
    if rng.random() < 0.5:
        return text + 'msgstr ""\n'
    return text + f'msgid_plural "{plural}"\nmsgstr[0] ""\nmsgstr[1] "{rng.choice(["", "", "", plural, "bad"])}"\n'


def damaged(rng, text):
    words = text.split(" ")
    place, change = rng.randrange(len(words)), rng.randrange(10)
    if change == 0:
        rng.shuffle(words)
    elif change == 1:
        del words[place]
    elif change == 2:
        words.insert(place, rng.choice([*NOISE, *words]))
    elif change == 3:
        words[place] = rng.choice([words[place] + rng.choice(NOISE), rng.choice(NOISE) + words[place]])
    elif change == 4:
        return re.sub(r"(?<=[a-z]) (?=[a-z])", rng.choice(NOISE).replace("\\", ""), text, count=1)
    return " ".join(words) or "mot"


@pytest.mark.parametrize(("seed", "language"), list(enumerate(["fr", "ru", "ar", "ja"])))
def test_no_translation_that_msgfmt_refuses_is_written(tmp_path, msgfmt, seed, language):
    rng = random.Random(seed)
    header = TEMPLATE.replace("nplurals=INTEGER; plural=EXPRESSION;", usual_rule(language))
    text = header + "\n".join(random_entry(rng, number) for number in range(1500))
    content = filled(opened(tmp_path / "app.po", text, language), lambda text: damaged(rng, text))
    assert not msgfmt(content)
    assert content.count(b"# induce") > 500


@pytest.mark.parametrize(
    ("name", "source", "translation"),
    [
        ("c", "%s of %d", "%2$d de %1$s"),
        ("c", "%-10s: %d%%", "%-12s : %i %%"),
        ("python", "%(a)s of %(b)d", "%(b)d de %(a)s, %(a)s"),
        ("python-brace", "{a} of {b}", "{b} de {a}"),
        ("java", "{0} of {1}", "{1} d''{0}"),
        ("qt", "%1 of %2", "%2 à 5 % de %1"),
    ],
)
def test_what_translators_do_to_directives_is_accepted(name, source, translation):
    assert not format_error(source, translation, [f"{name}-format"], False)


@pytest.mark.parametrize(
    ("language", "flags", "directive", "expected"),
    [
        ("fr", "c-format", "%d", [True, False]),
        ("ru", "c-format", "%d", [False, False, False]),
        ("ru", "c-format, range: 1..10", "%d", [True, False, False]),
        ("ar", "c-format", "%d", [True, True, True, False, False, False]),
        ("ja", "c-format", "%d", [False]),
        ("fr", "python-format", "%d", [False, False]),
        ("fr", "python-format", "%(n)d", [True, False]),
        ("fr", "qt-format", "%1", [False, False]),
        ("fr", "kde-format", "%1", [True, False]),
        ("fr", "java-format", "{0}", [True, False]),
    ],
)
def test_a_form_may_omit_its_count_where_msgfmt_allows_it(tmp_path, msgfmt, language, flags, directive, expected):
    catalogue = opened(tmp_path / "a.pot", f"{TEMPLATE}#, {flags}\n{PLURAL.replace('%d', directive)}", language)
    [entry] = catalogue.untranslated()
    assert [message.may_omit_count for message in entry.messages] == expected
    for form, may_omit in enumerate(expected):
        texts = tuple("un" if own == form else directive for own in range(len(expected)))
        errors = msgfmt(catalogue.filled({entry: Filling(texts, 1, "exact")})), entry.why_unwritable(texts)
        assert [not error for error in errors] == [may_omit] * 2


def test_the_empty_forms_are_filled_and_no_form_is_lost(tmp_path):
    text = TEMPLATE.replace("nplurals=INTEGER; plural=EXPRESSION;", usual_rule("fr"))
    text += PLURAL.replace('[0] ""', '[0]  "%d à "\n"moi"') + 'msgctxt "more"\n' + PLURAL + 'msgstr[2] "kept"\n'
    content = filled(opened(tmp_path / "fr.po", text), str.title).decode()
    assert 'msgstr[0]  "%d à "\n"moi"\nmsgstr[1] "%D Files"\n' in content
    assert content.endswith(PLURAL + 'msgstr[2] "kept"\n')


def test_fuzzy_goes_on_the_line_of_flags_that_msgfmt_heeds(tmp_path):
    content = filled(opened(tmp_path / "fr.po", '#, fuzzy\n#, no-wrap\nmsgid "a"\nmsgstr ""\n'), str.upper)
    assert b'#, fuzzy, no-wrap\nmsgid "a"' in content


@pytest.mark.parametrize(
    ("name", "declared", "output"),
    [
        ("fr.po", "de_AT", None),
        ("a.pot", "German", None),
        *((name, "", None) for name in ("de.po", "app.de_DE.po", "de/LC_MESSAGES/fr.po", "de/app.po")),
        ("app.pot", "", "de.po"),
        ("en.po", "", "en.po"),
    ],
)
def test_another_language_is_refused(tmp_path, name, declared, output):
    with pytest.raises(InputError, match="and the run translates into fr"):
        text = TEMPLATE.replace("Language: ", f"Language: {declared}")
        opened(tmp_path / name, text, output=output and tmp_path / output)


@pytest.mark.parametrize(
    ("name", "declared", "language"),
    [("de.po", "fr", "fr"), ("in.po", "", "fr-FR"), ("de.pot", "", "fr-FR"), ("fr_CA.po", "", "fr-CA")],
)
def test_the_header_outranks_the_name_and_another_region_only_warns(tmp_path, caplog, name, declared, language):
    catalogue = opened(tmp_path / name, TEMPLATE.replace("Language: ", f"Language: {declared}"), "fr-FR")
    assert catalogue.po.language == language.replace("-", "_")
    assert ("The file is for the language fr_CA" in caplog.text) == (language == "fr-CA")
