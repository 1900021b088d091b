"""A request finds its run, however it spells the languages."""

from dataclasses import dataclass

import pytest

from induce.cli.server.languages import Languages
from induce.errors import InputError

WORDS = {"en": "the file is open", "de": "die Datei ist offen", "nl": "de file is open"}


@dataclass
class Run:
    languages: tuple[str, str]

    def knows(self, side, word):
        return word in WORDS[self.languages[side]].split()


def from_english(*targets):
    return Languages([Run(("en", target)) for target in targets])


@pytest.mark.parametrize("codes", ["zh_CN zh_TW pt_BR pt_PT", "zh-Hans zh-Hant pt-BR pt", "zh zh_TW pt-br pt"])
def test_each_spelling_finds_its_run(codes):
    targets = codes.split()
    wanted = {"zh-Hans": 0, "zh_CN": 0, "zh_Hans": 0, "zh-Hant": 1, "zh-TW": 1, "pt-BR": 2, "pt_BR": 2, "pt-PT": 3}
    for order in (targets, targets[::-1]):
        found = {code: order[from_english(*order).run_for("en", code)] for code in wanted}
        assert found == {code: targets[run] for code, run in wanted.items()}


@pytest.mark.parametrize(("own", "asked"), [("zh_CN", "zh-Hant"), ("zh-Hant", "zh_CN"), ("pt_PT", "pt-BR")])
def test_another_script_or_region_is_refused(own, asked):
    with pytest.raises(InputError, match="is not supported"):
        from_english(own).run_for("en", asked)


@pytest.mark.parametrize(
    ("own", "weblates"),
    [
        ("zh_CN", "zh-Hans"),
        ("zh_TW", "zh-Hant"),
        ("pt_BR", "pt-BR"),
        ("pt-br", "pt-BR"),
        ("fr_FR", "fr"),
        ("sr@latin", "sr-Latn"),
        ("nb_NO", "nb"),
        ("deu", "de"),
        ("fr_CA", "fr-CA"),
    ],
)
def test_a_language_is_listed_under_the_code_that_weblate_looks_for(own, weblates):
    languages = from_english(own)
    assert weblates in [each["code"] for each in languages.listing()] and languages.run_for("en", weblates) == 0


def test_auto_chooses_among_runs_by_the_words_or_asks():
    languages = Languages([Run(("en", "de")), Run(("nl", "de"))])
    assert languages.identify(["de file zyx"]) == {"nl": 37.5, "en": 12.5, "de": 0.0}
    assert [languages.likeliest_run(languages.identify([text]), "de") for text in ("the file", "de file")] == [0, 1]
    with pytest.raises(InputError, match="could be in en or nl"):
        languages.likeliest_run(languages.identify(["file is open"]), "de")
