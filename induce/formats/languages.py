"""Language codes and names as files give them: `en`, `EN-us`, `pt_BR`, `French (France)`. The names are CLDR's."""

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import regex
from babel import Locale, localedata
from babel.core import get_global

# Besides a corpus's own two, the languages in which a heading may be written.
_HEADING_LANGUAGES = ("en", "de", "es", "fr", "it", "ja", "pt", "ru", "zh")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_SUBTAG = regex.compile("[-_@.]")


class _Tag(NamedTuple):
    """A parsed language tag, in lower case. A missing subtag is blank."""

    language: str
    script: str
    region: str

    @property
    def likely_script(self) -> str:
        likely = get_global("likely_subtags")
        whole = likely.get(f"{self.language}_{self.region.upper()}") or likely.get(self.language) or "_"
        return self.script or str(whole).split("_")[1].lower()

    def fits(self, other: "_Tag") -> bool:
        """Return whether two tags are compatible: pt and pt-BR are, but not pt-PT and pt-BR, nor zh-Hans and zh-TW."""
        if self.language != other.language or (self.region and other.region and self.region != other.region):
            return False
        return not all(tag.script or tag.region for tag in (self, other)) or self.likely_script == other.likely_script


@lru_cache(maxsize=1024)
def _tag(code: str) -> _Tag:
    language, *rest = _SUBTAG.split(code.strip().lower())
    if len(language) > 3 or not language.isascii():
        language = language_names(()).get(words_of(language), language).split("-")[0]
    language = str(get_global("language_aliases").get(language, language)).split("_")[0]
    script = next((part[:3] + part[-1] for part in rest if len(part) == 4 or part == "latin"), "")
    region = next((part for part in rest if len(part) == 2 or part.isdigit()), "")
    return _Tag("no" if language == "nb" else language, script, region)


def base_language(code: str) -> str:
    """Return a language's code without region or script: `pt` for `pt_BR`, and `fr` for `fra` or `French`."""
    return _tag(code).language


def usual_script(code: str) -> str:
    """Return the ISO 15924 code of a language's script in lower case, such as `latn`, or "" if CLDR has none."""
    return _tag(code).likely_script


def usual_code(code: str) -> str:
    """Return the BCP 47 tag that translators' tools know a language by: `fr` for `fr_FR`, `zh-Hans` for `zh_CN`.

    A script or a region that goes without saying is left out. Neither of Portuguese's two regions does.
    """
    if not is_language_code(code):
        return code.replace("_", "-")
    tag, likely = _tag(code), get_global("likely_subtags")
    script = tag.likely_script if tag.language == "zh" and (tag.script or tag.region) else tag.script
    script = "" if tag.language != "zh" and script == usual_script(tag.language) else script
    whole = likely.get(f"{tag.language}_{script.title()}") or likely.get(tag.language) or ""
    region = "" if tag.language != "pt" and str(whole).endswith(f"_{tag.region.upper()}") else tag.region
    language = "nb" if code.lower().startswith("nb") else tag.language
    return "-".join(filter(None, (language, script.title(), region.upper())))


def english_name(code: str) -> str:
    return str(Locale("en").languages.get(base_language(code), code))


def is_language_code(text: str) -> bool:
    """Return whether a text is a code such as `de` or `pt_BR`, for a language that CLDR names."""
    shaped = regex.fullmatch(r"[A-Za-z]{2,3}(?:[-_@][A-Za-z0-9]{2,8})*", text)
    return bool(shaped) and base_language(text) in Locale("en").languages


def fitting_languages(wanted: str, other: str, codes: Sequence[str]) -> list[int]:
    """Return the indices of the codes that best match the language `wanted`, except exact matches for `other`."""
    own, others, tags = _tag(wanted), _tag(other), [_tag(code) if code else None for code in codes]
    spelled = [index for index, code in enumerate(codes) if _spelling(code) == _spelling(wanted)]
    free = [(index, tag) for index, tag in enumerate(tags) if tag and _spelling(codes[index]) != _spelling(other)]
    exact = [index for index, tag in free if tag == own]
    return spelled or exact or [index for index, tag in free if tag != others and tag.fits(own)]


@lru_cache(maxsize=1024)
def find_language(wanted: str, other: str, codes: tuple[str, ...]) -> int | None:
    """Return the index of the first code that best matches the language `wanted` and not `other`, or None."""
    return next(iter(fitting_languages(wanted, other, codes)), None)


def _spelling(code: str) -> str:
    return code.strip().lower().replace("_", "-")


def words_of(text: str) -> tuple[str, ...]:
    """Split a text into words, dropping case, accents and punctuation."""
    return tuple(_WORD.findall(regex.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))))


def _locales(languages: tuple[str, ...]) -> list[Locale]:
    """Return the locales in which headings are read, from the lowest priority to the highest."""
    return [Locale(code) for code in dict.fromkeys((*_HEADING_LANGUAGES[::-1], *languages)) if localedata.exists(code)]


@cache
def language_names(languages: tuple[str, ...]) -> dict[tuple[str, ...], str]:
    """Map the words of each language's name to its code. Names are in `languages` and in widely used languages."""
    names = (pair for locale in _locales(languages) for pair in locale.languages.items())
    return {words_of(name): _spelling(code) for code, name in names}


@cache
def qualifier_names(languages: tuple[str, ...]) -> dict[tuple[str, ...], str]:
    """Map the words of each region's or script's name to its code. A code also maps to itself."""
    pairs = [pair for locale in _locales(languages) for pair in (*locale.scripts.items(), *locale.territories.items())]
    codes = {(code.lower(),): code.lower() for code, _ in pairs}
    return {words_of(name): code.lower() for code, name in pairs} | codes | {("uk",): "gb", ("usa",): "us"}
