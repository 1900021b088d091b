import random
from itertools import product

import numpy as np
import pytest

from induce.corpus.parallel import ParallelCorpus
from induce.decode.chart.decoder import ChartDecoder
from induce.decode.extra_phrases import Candidate
from induce.decode.search import OutputRequest, SearchSettings
from induce.decode.source_context import SourceContext
from induce.decode.stack.decoder import StackDecoder
from induce.grammar.moses import read_table
from induce.grammar.text_format import read_grammar
from induce.scorers.oov.candidates import OovTranslator, fit_oov_translator
from induce.scorers.oov.glosses import Glosses
from induce.scorers.oov.mining import mine

LATIN, CYRILLIC = "abvgdeziklmnoprstuf", "абвгдезиклмнопрстуф"


def words(count, seed, letters=LATIN):
    draw = random.Random(seed)
    return ["".join(draw.choices(letters, k=draw.randint(5, 9))) for _ in range(count)]


def in_cyrillic(word):
    return word.translate(str.maketrans(LATIN, CYRILLIC)).replace("ф", "пх")


def corpus_of(pairs):
    sources, targets = ([pair[side].split() for pair in pairs] for side in (0, 1))
    return ParallelCorpus.of(sources, targets, [[(0, j) for j in range(len(target))] for target in targets])


@pytest.fixture(scope="module")
def finnish():
    known = {"tiedosto": "file", "tiedostoa": "file", "kuva": "image", "työkalurivi": "tool bar", "valikko": "menu"}
    for stem, gloss in (("ikkuna", "window"), ("kansio", "folder"), ("solu", "cell")):  # which attest the endings
        known |= {stem + ending: gloss for ending in ("", "ssa", "ja", "llä", "a", "ton")}
    known |= {"epäkelpo": "invalid"}
    others = zip(words(40, 1), words(40, 2), strict=True)
    names = [(word.title() + "X",) * 2 for word in words(40, 3)]
    return OovTranslator(fit_oov_translator(corpus_of([*known.items()] * 3 + [*others, *names])))


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("tiedostossa", "file"),
        ("Valikko", "menu"),
        ("valikkotiedostoja", "menu file"),
        ("työkalurivillä", "tool bar"),
        ("valikko￭", "menu"),
    ],
)
def test_a_form_or_a_compound_is_translated_by_its_known_pieces(finnish, word, expected):
    assert finnish(word)[0].words == tuple(expected.split())


@pytest.mark.parametrize("word", ["tiedosto2", "%TIEDOSTO", "kuva_tiedosto", "<kuva>", "qwyxhj", "ä", "kuva" * 100])
def test_there_is_no_candidate_for_a_number_a_placeholder_or_an_unrelated_word(finnish, word):
    assert finnish(word) == []


@pytest.mark.parametrize("word", ["epätiedosto", "kelpo", "tiedostoton", "tiedostoxyz", "kuvaqwyxhj"])
def test_no_prefix_and_no_ending_that_is_not_inflectional_is_left_out(finnish, word):
    assert finnish(word) == []


def test_a_word_that_looks_like_those_that_were_copied_has_odds_for_copying(finnish):
    assert finnish._odds_against_copying("GalidorX") < -1 < 1 < finnish._odds_against_copying("galidor")


def test_a_word_is_glossed_only_where_it_is_a_phrase_pair():
    links = [[(0, 0), (0, 2), (1, 1)], [(0, 0), (0, 1), (1, 2)]]
    glosses = Glosses.of(
        ParallelCorpus.of([["Not", "go"], ["not", "17"]], [["ne", "va", "pas"], ["ne", "pas", "17"]], links)
    )
    assert {word: glosses.of_word(n) for n, word in enumerate(glosses.words)} == {
        "go": [(("va",), 1)],
        "not": [(("ne", "pas"), 1)],
    }


def test_mining_keeps_the_transliterations_among_twice_as_many_translations():
    names = [(word, in_cyrillic(word)) for word in words(100, 1)]
    mined = dict(mine([*names, *zip(words(200, 2), words(200, 3, CYRILLIC), strict=True)]))
    assert len(mined) <= 102 and all("".join(mined[word]) == spelled for word, spelled in names)
    assert all(mined[word] == list(spelled) for word, spelled in names if "f" not in word)


def test_a_new_name_is_spelled_in_the_other_script():
    pairs = [(in_cyrillic(word), word) for word in words(150, 1, LATIN[:-1])]
    oov_translator = OovTranslator(
        fit_oov_translator(corpus_of([*pairs, *zip(words(150, 2, CYRILLIC), words(150, 3), strict=True)]))
    )
    assert next(each.words for each in oov_translator("Марлен") if "Spelling" in each.features) == ("Marlen",)
    assert oov_translator("Μαρλεν") == []


@pytest.mark.parametrize("pairs", [[("1", "2")], [("word", "mot")]])
def test_the_least_corpus_gives_a_translator(pairs):
    assert OovTranslator(fit_oov_translator(corpus_of(pairs)))("zebra") == []


@pytest.mark.parametrize("kind", ["chart", "stack"])
def test_candidates_compete_with_copies_but_never_with_a_known_words_rules(tmp_path, kind):
    def oov_candidates(word):
        return [
            Candidate((f"{word}1", f"{word}2"), {"Assembly": 1, "AssemblyChance": -0.5}),
            Candidate((f"{word}3",), {"Spelling": 1}),
        ]

    source_context, settings, path = (
        SourceContext(oov_candidates=oov_candidates),
        SearchSettings(0, distortion_limit=0),
        tmp_path / "rules",
    )
    if kind == "chart":
        path.write_text("[X] ||| a ||| x ||| Cost=0 ||| 0-0\n")
        decoder = ChartDecoder(read_grammar(path), None, settings, "abc", source_context=source_context)
    else:
        path.write_text("a ||| x ||| 1 1 1 1 ||| 0-0\n")
        decoder = StackDecoder(read_table(path), None, settings, "abc", source_context=source_context)
    weights = {"Assembly": 1, "AssemblyChance": 0.2, "Spelling": 0.3, "PassThrough": -1}
    [found] = decoder.search([decoder.match("bac")], weights, OutputRequest(50, links=True))
    choices = [{f"{word}1 {word}2": 0.9, f"{word}3": 0.3, word: -1} for word in "bc"]
    every = product(choices[0].items(), {"x": 0, "a": -1}.items(), choices[1].items())
    expected = {" ".join(text for text, _ in row): sum(score for _, score in row) for row in every}
    assert dict(zip(map(" ".join, found.translations), found.scores, strict=True)) == pytest.approx(expected)
    assert found.scores == pytest.approx(found.features @ np.array([weights.get(n, 0) for n in decoder.feature_names]))
    assert found.sources[0] == ((0,), (0,), (1,), (2,), (2,))
