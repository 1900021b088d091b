"""A translation keeps its source's polarity and numbers, or is flagged. The corpus has the traps of a real one."""

from itertools import product

import pytest

from induce.api import Run
from induce.decode.search import OutputRequest
from induce.errors import InputError
from induce.formats.catalogues.filling import Message
from induce.localise.conventions import Conventions
from induce.localise.opening import open_translator
from induce.localise.polarity import Negations, Polarity, Translations
from induce.localise.user_files import UserFiles
from induce.run.folder import RunFolder

pytestmark = pytest.mark.slow

NOUNS = {"row": "ligne", "cell": "cellule", "page": "page", "column": "colonne", "note": "remarque", "key": "clé"}
VERBS = {"install": "installer", "select": "sélectionner", "insert": "insérer", "delete": "supprimer", "add": "ajouter"}
DONE = {"deleted": "supprimée", "removed": "retirée", "encrypted": "chiffrée"}


def pairs():
    for number, ((noun, nom), (verb, verbe)) in enumerate(product(NOUNS.items(), VERBS.items())):
        yield f"{verb.title()} the {noun}.", f"{verbe.title()} la {nom}."
        yield f"You should {verb} this {noun}.", f"Vous devriez {verbe} cette {nom}."
        yield f"You should not {verb} this {noun}.", f"Vous ne devriez pas {verbe} cette {nom}."
        yield (
            f"You cannot {verb} the {noun}.",
            f"Impossible de {verbe} la {nom}.".replace("de i", "d'i").replace("de a", "d'a"),
        )
        yield f"{verb.title()} {number + 2} {noun}s.", f"{verbe.title()} {number + 2} {nom}s."
        yield f"{verb.title()} {noun}s.", f"{verbe.title()} des {nom}s."
        yield f"{verb.title()} {noun} {number}.", f"{verbe.title()} la {nom} {number}."
        yield f"{verb.title()} the image.", f"{verbe.title()} l'image."
    for (noun, nom), (done, fait) in product(NOUNS.items(), DONE.items()):
        yield from [(f"No {noun} was {done}.", f"Aucune {nom} n'a été {fait}.")] * 3  # "was" is mostly "n'a été"
        yield f"The {noun} is {done}.", f"La {nom} est {fait}."
        yield f"The {noun} is not {done}.", f"La {nom} n'est pas {fait}."
    for noun, nom in NOUNS.items():
        yield from [(f"One {noun}", f"Une {nom}"), (f"The {noun} is empty.", f"La {nom} est vide.")]
        yield from [(f"Invalid {noun}", f"{nom.title()} non valide"), (f"Valid {noun}", f"{nom.title()} valide")]
        yield f"The {noun} and the text", f"La {nom} et le texte"
    yield "The page was deleted.", "La page a été supprimée."
    for words in (NOUNS, VERBS, DONE):
        yield from list(words.items()) * 3


@pytest.fixture(scope="module", params=["system=scfg", "system=phrase"])
def path(request, tmp_path_factory, train_here):
    home, rows = tmp_path_factory.mktemp("meaning"), list(pairs())
    for name, own in {"train": rows, "dev": rows[::40], "test": rows[:2]}.items():
        (home / f"{name}.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in own), "utf-8")
    data = (
        "data=files",
        "data.source=en",
        "data.target=fr",
        *(f"data.{name}={home / name}.tsv" for name in ("train", "dev", "test")),
    )
    quick = "model=hiero", "decoder.models=[unknown_words]", "rescoring.models=[]", "tune.rounds=0", "workers=1"
    train_here(home / "run", *data, *quick, "data.split_words=none", request.param)
    return home / "run"


def translations(path, lines, **keys):
    translator = open_translator(RunFolder(path), **keys)
    return list(translator.translate(lines, OutputRequest(), confidence=True))


def test_negation_and_numbers_are_kept_both_ways(path):
    cases = {
        "You shouldn't delete this row.": "Vous ne devriez pas supprimer cette ligne.",
        "The cell isn’t empty.": "La cellule n'est pas vide.",
        "THE CELL ISN'T EMPTY.": "LA CELLULE N'EST PAS VIDE.",
        "One row was deleted.": "Une ligne a été supprimée.",
        "The column was removed.": "La colonne a été retirée.",
        "No note was removed.": "Aucune remarque n'a été retirée.",
        "You cannot delete the note.": "Impossible de supprimer la remarque.",
        "Invalid key": "Clé non valide",
        "%d pages": "%d pages",
        "%d page": "%d page",
        "Insert 1 row.": "Insérer 1 ligne.",
        "%(count)s pages": "%(count)s pages",
        "Insert 1,500 rows.": "Insérer 1\u00a0500 lignes.",
        "{n, plural, other {Add # cells.}}": "{n, plural, other {Ajouter # cellules.}}",
    }
    found = translations(path, list(cases))
    assert dict(zip(cases, (each.best for each in found), strict=True)) == cases
    assert not any(each.faults for each in found)
    [control] = translations(path, ["The column was removed."], safeguards=False)
    assert "n'a" in control.best  # so the corpus has the trap


def test_an_unknown_word_is_translated_whole_or_copied_and_flagged(path):
    words = ["Uninstall", "Deselect", "Unencrypted", "Keyless", "Reinstall"]
    for word, found in zip(words, translations(path, [f"{word} the page." for word in words]), strict=True):
        assert word in found.best and word in found.unknown
    [hyphenated, inflected] = translations(path, ["De-select the page.", "The images"])
    assert "Deselect" in hyphenated.unknown and "images" in inflected.unknown


def test_a_word_that_stays_untranslated_is_flagged_unless_the_corpus_copies_it(path):
    lines = ["and", "None", "page"]
    for line, found in zip(lines, translations(path, lines), strict=True):
        assert (line in found.unknown) == (line.lower() in found.best.lower() and line != "page")


def test_a_lost_negation_fails_closed_and_the_log_says_why(path, caplog):
    [(text, confidence)] = Run(path).translate_with_confidence(["Never delete the row."])
    assert (text, confidence) == ("Never supprimer la ligne.", 0)
    assert 'Line 1 fails the last check: it loses the negation of "never"' in caplog.text


def test_each_negation_needs_a_rendering_of_its_own_and_a_negative_word_needs_a_trace():
    negative = {"unused": Translations(negative=frozenset({"inutilisé"}))}
    english = Negations(frozenset({"not"}), renderings=frozenset({"pas", "ni", "non"}), negative_words=negative)
    polarity, source = Polarity(english, Negations()), ["do", "not", "save", "and", "do", "not", "close"]
    assert (
        polarity.sentence_error(source, ["ne", "pas", "enregistrer", "et", "fermer"]) == 'loses the negation of "not"'
    )
    assert polarity.sentence_error(source, ["ne", "pas", "enregistrer", "ni", "fermer"]) == ""
    dropped = {"les styles": [1], "les styles inutilisés": [], "les styles non utilisés": []}
    assert {text: english.dropped(["the", "unused", "styles"], text.split()) for text in dropped} == dropped


def test_a_negator_that_is_glued_into_another_word_is_none():
    finnish = Negations(frozenset({"ei", "eivät", "￭matta"}))
    read = {"ei ole": "ei ole", "ei ￭vät": "eivät ￭vät", "ei ￭lle": "eille ￭lle", "tuo ￭matta": "tuo ￭matta"}
    assert {text: " ".join(finnish.as_read(text.split())) for text in read} == read


def test_a_version_keeps_its_point_where_a_fraction_takes_a_comma():
    conventions = Conventions(decimals={"version .": [0, 9], "returns .": [30, 30], "a.": [30, 39]})
    tokens = ["version", "1.250", "returns", "0.5", "in", "version", "1.2"]
    assert conventions.decimal_forms(tokens) == {"1.250": "1.250", "0.5": "0,5"}


def test_a_term_is_found_in_a_possessive_and_its_article_is_elided(path, tmp_path):
    (tmp_path / "terms.tsv").write_text("en\tfr\nrow\tardoise\n")
    run = Run(path, glossary=tmp_path / "terms.tsv")
    elided, possessive = run.translate(["Delete the row.", "Delete the row's note."])
    assert elided == "Supprimer l'ardoise." and "ardoise" in possessive


def test_a_word_is_elided_only_before_the_letters_that_training_shows(path, tmp_path):
    (tmp_path / "terms.tsv").write_text("en\tfr\nimage\tgrillage\ninsert\tsupprimer\n")
    lines = ["Delete the image.", "You cannot insert the row."]
    for found in translations(path, lines, user=UserFiles([str(tmp_path / "terms.tsv")])):
        assert "'" not in found.best and ("grillage" in found.best or "de supprimer" in found.best)


def test_a_term_in_capitals_matches_capitals_only_and_a_correction_outranks_a_term(path, tmp_path):
    (tmp_path / "terms.tsv").write_text("en\tfr\nAND\tCONJONCTION\nrow\trang de tableau\n")
    run = Run(path, glossary=tmp_path / "terms.tsv")
    run.correct("Delete each row.", "Supprimer tous les rangs de tableau.")
    assert run.translate(["The cell and the text", "The cell AND the text", "AND", "Delete each row."]) == [
        "La cellule et le texte",
        "La cellule CONJONCTION le texte",
        "CONJONCTION",
        "Supprimer tous les rangs de tableau.",
    ]


def test_an_exact_match_needs_its_placeholders_and_is_less_sure_in_another_context(path, tmp_path, caplog):
    (tmp_path / "memory.po").write_text(
        'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: fr\\n"\n\n'
        'msgid "Delete %(name)s."\nmsgstr "Effacer %(nom)s."\n\n'
        'msgctxt "menu"\nmsgid "Add the key."\nmsgstr "Adjoindre la clé."\n\n'
        'msgid "Delete the note."\nmsgstr "Effacer la remarque."\n',
        "utf-8",
    )
    texts = [
        "Delete %(name)s.",
        Message("Add the key.", "menu"),
        Message("Add the key.", "button"),
        "Delete the <b>note</b>.",
    ]
    broken, same, other, tagged = translations(path, texts, user=UserFiles(memory=[str(tmp_path / "memory.po")]))
    assert "%(name)s" in broken.best and broken.match != "exact" and "lacks %(name)s" in caplog.text
    assert (same.confidence, same.remarks) == (1, ()) and other.confidence < 1 and "menu" in other.remarks[0]
    assert (tagged.best, tagged.match) == ("Effacer la <b>remarque</b>.", "exact")
    with pytest.raises(InputError, match=r"lacks %\(name\)s"):
        Run(path).correct("Add %(name)s.", "Ajouter %(nom)s.")
