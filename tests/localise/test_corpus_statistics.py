"""What the safeguards learn from a corpus, and what they know of text."""

import numpy as np
import pytest

from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.accelerators import Accelerator, pair_without_accelerators, without_accelerator
from induce.corpus.text.protected_tokens import keys_in
from induce.corpus.text.tokenizers import WordTokenizer
from induce.corpus.text.typography import Typography
from induce.decode.search import NBest
from induce.localise.expected_translations import ExpectedTranslations, fit_expected_translations
from induce.localise.number_conversions import NumberConversions, fit_conversions
from induce.systems.search import Sentence


def corpus_of(*pairs):
    """Each word is linked to the one in its place."""
    sides = [[pair[side].split() for pair in pairs] for side in (0, 1)]
    return ParallelCorpus.of(
        *sides, [[(n, n) for n in range(min(map(len, pair)))] for pair in zip(*sides, strict=True)]
    )


def test_a_number_may_take_other_separators_and_digits():
    assert {tuple(keys_in(each.split())) for each in ("1,000.5", "1.000,5", "1 000,5", "1000.5", "۱۰۰۰٫۵")} == {
        ("1000.5",)
    }
    assert keys_in(["1.5"]) != keys_in(["15"]) and keys_in(["Sheet1"]) == keys_in(["Feuille1"]) != keys_in(["F1"])


def test_only_attested_conversions_are_allowed():
    pairs = [("三 人", "3 people"), ("1 月", "January"), ("returns 5", "renvoie 5")] * 4 + [
        ("returns 17", "renvoie 1974")
    ]
    pairs += [(f"{number} 万", f"{number}0,000") for number in range(1, 10)]
    conversions = NumberConversions.from_arrays(fit_conversions(corpus_of(*pairs)))
    allows = conversions.allows
    assert conversions.protected(["7", "人", "7", "万", "%s"]) == [True, False, False, False, True]
    for source, target in (("三", "3"), ("二 十 三", "23"), ("1 月", "January"), ("12 万", "120,000")):
        assert allows(source.split(), target.split())
    for source, target in (
        ("17", "1974"),
        ("三", "4"),
        ("1 万", "1,000"),
        ("returns 5", "renvoie"),
        ("a", "%s"),
        ("%s", "%d"),
    ):
        assert not allows(source.split(), target.split())


def test_a_word_that_comes_with_the_witness_is_none():
    pairs = [("cannot open", "nicht kann öffnen")] * 20 + [("cannot open", "kann nicht öffnen")] * 10
    pairs += [("cannot open", "kein kann")] * 5 + [("can", "kann")] * 9 + [("open", "öffnen")] * 300
    pairs[0:3] = [("cannot open", "nicht öffnen")] * 3
    pairs += [("cannot", "nicht")] * 10
    found = NBest(
        [["nicht"], ["kein"], ["unmöglich"], ["kann"], ["öffnen"]],
        np.zeros((5, 0)),
        np.zeros(5),
        [((0,),)] * 4 + [((),)],
        [""] * 5,
    )
    costs = (
        ExpectedTranslations(fit_expected_translations(corpus_of(*pairs))).costs(Sentence(["Cannot"]), found).ravel()
    )
    assert not costs[:3].any() and costs[3] == costs[4] > 1


def test_turkish_capitals_keep_their_dots():
    tokenizer, _ = WordTokenizer.fit("tr", ["Dosyayı indir", "İndir", "Işık", "Bu ışık"])
    assert tokenizer.tokens("İndir") + tokenizer.tokens("Işık") == ["indir", "ışık"]
    assert [tokenizer.line([word]) for word in ("indir", "ışık")] == ["İndir", "Işık"]


@pytest.mark.parametrize(
    ("translation", "source", "expected"),
    [
        ('“Fermer !"', "“Close!”", "«\u00a0Fermer\u202f!\u00a0»"),
        ("Voir « a » et b ».", 'See "a" and b.', "Voir «\u00a0a\u00a0» et b."),
        ('5" : oui', '5": yes', '5" : oui'),
        ("«\u00a0a “b” c\u00a0»", "\"a 'b' c\"", "«\u00a0a “b” c\u00a0»"),
    ],
)
def test_quotes_match_and_follow_training(translation, source, expected):
    typography = Typography.parse(str(Typography.learn(["Un «\u00a0mot\u00a0»\u202f!"])))
    assert typography.applied(translation, source) == expected


def test_a_rarer_pair_keeps_its_own_spaces():
    assert Typography.learn(['"a"'] * 9 + ["« a »"]).applied("«b»", "'b'") == "« b »"


def test_accelerators_are_told_from_names():
    for text in ("R&D", "file_name", "a &amp; b", "&A &B", "Tom & Jerry"):
        assert without_accelerator(text, {"exit"}.__contains__) == (text, None)
    assert without_accelerator("e&xit", {"exit"}.__contains__) == ("exit", ("&", "x"))
    assert Accelerator("&", "o").put_into("開く...", bool) == "開く(&O)..."
    assert pair_without_accelerators("E_xit", "_Quitter") == ("Exit", "Quitter")
    assert pair_without_accelerators("&Open", "開く(&O)") == ("Open", "開く")
    assert pair_without_accelerators("a my_name", "un my_name") == ("a my_name", "un my_name")
